# SPDX-License-Identifier: GPL-3.0-or-later
"""The way from a figure on the page to its repeats, its findings, its command and its raw output."""

from __future__ import annotations

import shlex
import subprocess
from collections.abc import Sequence
from pathlib import PurePosixPath
from statistics import median
from urllib.parse import quote

from ..model import words
from ..model.measurement import Measurement
from ..model.report import Figure, Finding, Report
from .blocks import Cell
from .results import Result, grouped, results
from .text import VERDICTS


class Evidence:
    """A report with indexes. It notes which figures the page cites, so that a huge page can list only those."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.results = results(report)
        self.cited: dict[int, Figure] = {}
        self.hosts = sorted(report.hosts, key=self.urgency)
        self._figures = grouped(report.figures, lambda figure: (figure.stage, figure.test, figure.host))
        self._measurements = grouped(report.measurements, lambda m: (m.stage, m.test, m.host, m.target, m.peer))
        self._findings = grouped(
            (finding for finding in report.findings if finding.severity != "info"),
            lambda finding: (finding.stage, finding.host),
        )

    def urgency(self, host: str | None) -> int:
        """Sorts hosts that did not pass first."""
        found = self.report.hosts.get(host or "")
        return VERDICTS.index(found.verdict) if found else len(VERDICTS)

    def stage(self, stage: str, *tests: str) -> list[Result]:
        return [r for r in self.results if r.worst.stage == stage and (not tests or r.worst.test in tests)]

    def figures(self, stage: str, test: str, host: str | None, target: str | None = None) -> list[Figure]:
        return [figure for figure in self._figures.get((stage, test, host), ()) if target in (None, figure.target)]

    def typical(self, figure: Figure) -> Measurement:
        return self.report.measurements[figure.index]

    def repeats(self, figure: Figure) -> list[Measurement]:
        alike = self._measurements[figure.stage, figure.test, figure.host, figure.target, figure.peer]
        return [item for item in alike if item.params == figure.params]

    def median(self, figure: Figure, metric: str) -> float | None:
        values = [item.metrics[metric] for item in self.repeats(figure) if metric in item.metrics]
        return median(values) if values else None

    def state(self, figure: Figure) -> str | None:
        """The severity of the worst finding that names this figure."""
        found = self._findings.get((figure.stage, figure.host), ())
        return next((finding.severity for finding in found if names(finding, figure)), None)

    def link(self, figure: Figure) -> str:
        self.cited[figure.index] = figure
        return f"#m{figure.index}"

    def cell(self, figure: Figure, note: str = "") -> Cell:
        note = ", ".join(filter(None, (note, "" if figure.settled else "unsettled")))
        value = words.quantity(figure.metric, figure.median, figure.stage)
        return Cell(value, note, self.link(figure), self.state(figure))

    def command(self, host: str | None, argv: Sequence[str]) -> str:
        """As it is typed on that host."""
        found = self.report.hosts.get(host or "")
        return subprocess.list2cmdline(argv) if found and found.facts.system == "windows" else shlex.join(argv)


def names(finding: Finding, figure: Figure) -> bool:
    return (
        (finding.stage, finding.host) == (figure.stage, figure.host)
        and finding.test in (None, figure.test)
        and finding.target in (None, figure.target)
        and finding.peer in (None, figure.peer)
    )


def raw_link(path: str | None) -> str | None:
    """A link that cannot leave the run folder."""
    if not path or path.startswith("/") or ".." in PurePosixPath(path).parts:
        return None
    return quote(path, errors="replace")


def reading(item: Measurement) -> str:
    """What one attempt gave, or why it gave nothing."""
    metric = words.headline(item.metrics)
    if metric in item.metrics:
        return words.quantity(metric, item.metrics[metric], item.stage)
    return f"{item.status}: {item.reason}" if item.reason else item.status
