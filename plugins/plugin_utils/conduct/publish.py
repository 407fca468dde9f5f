# SPDX-License-Identifier: GPL-3.0-or-later
"""From a run folder to its reports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..journal.folder import seal
from ..journal.records import read_run
from ..judge.verdict import judge
from ..model.report import Report
from ..render.write import write_reports

_MOST_LISTED = 20


def publish(folder: Path, rules_for: Callable[[str], Mapping[str, Any]] = lambda host: {}) -> Report:
    """`rules_for` gives the criteria, waivers and such that replace the ones a host was run with."""
    run = read_run(folder)
    run.hosts = {
        name: replace(host, settings=replace(host.settings, **rules_for(name))) for name, host in run.hosts.items()
    }
    report = judge(run)
    write_reports(report, folder)
    seal(folder)
    return report


def failing(summary: Mapping[str, Any], hosts: Sequence[str]) -> list[str]:
    """Which of a play's hosts Ansible should count as failed: those that did not pass, and at least one."""
    if summary["verdict"] == "pass":
        return []
    return [name for name in hosts if name in summary["not_passed"]] or list(hosts[:1])


def digest(report: Report, folder: Path) -> dict[str, Any]:
    """A summary that stays small for any fleet, for `set_stats`."""
    return {
        "run": report.run,
        "verdict": report.verdict,
        "fit_for_sign_off": report.fit_for_sign_off,
        "report": str(folder / "report.html"),
        "hosts": dict(Counter(host.verdict for host in report.hosts.values())),
        "findings": dict(Counter(finding.severity for finding in report.findings)),
        "not_passed": [name for name, host in report.hosts.items() if host.verdict != "pass"][:_MOST_LISTED],
    }
