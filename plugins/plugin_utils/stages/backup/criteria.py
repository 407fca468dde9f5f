# SPDX-License-Identifier: GPL-3.0-or-later
"""Hold the backup window's times and space to the user's criteria."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from ...judge.identity import identity
from ...judge.limits import Applied, asks_for_speed, limits_of, requirement, unchecked, why_doubted
from ...judge.selection import criteria_for, label, selects
from ...judge.subjects import Subject
from ...model import human
from ...model.findings import CRITERION
from ...model.host import Host
from ...model.measurement import Case
from ...model.report import Finding
from ...model.sizing import Estate, Window
from ...settings.rules import Criterion

WINDOW_METRICS = ("first_full_s", "nightly_s", "weekly_s", "restore_s", "peak_bytes")


def check_windows(
    hosts: Mapping[str, Host], subjects: Iterable[Subject], windows: Iterable[Window], applied: Applied
) -> None:
    sources = {(*one.target_id, one.typical.test): one for one in subjects if one.typical.stage == "backup"}
    for window in windows:
        case = Case(stage="backup", test=window.test, tool="", host=window.host, target=window.target)
        metrics = {name: value for name in WINDOW_METRICS if (value := getattr(window, name)) is not None}
        for criterion in criteria_for(hosts, case):
            results = {"metrics": metrics}.copy
            if criterion.metric in metrics and selects(criterion, hosts, case, results):
                applied.hosts.setdefault(criterion, {})[window.host] = None
                applied.parts.setdefault(criterion, set()).add((window.host, window.target))
                applied.findings += _window_findings(hosts[window.host], case, criterion, metrics[criterion.metric])
                source = sources.get((window.host, window.target, window.test))
                if source and asks_for_speed(criterion):
                    source.has_limit = not source.unverified
                    if source.unverified:
                        message = f"{human.subject(case)}: {label(criterion)} cannot be checked, because "
                        applied.findings.append(unchecked(criterion, case, f"{message}{why_doubted(source)}"))


def check_estates(hosts: Mapping[str, Host], estates: Iterable[Estate], applied: Applied) -> None:
    """Only where the user has said how the data lies, and for criteria that pick no part."""
    for estate in (one for one in estates if any(hosts[name].settings.source_size for name in one.sources)):
        case = Case(stage="backup", test=estate.mode, tool="", host=None, members=estate.repositories)
        for criterion in criteria_for(hosts, case):
            value = getattr(estate, criterion.metric) if criterion.metric in WINDOW_METRICS else None
            if value is not None and not (criterion.class_ or criterion.group or criterion.where):
                applied.findings += _window_findings(None, case, criterion, value)


def _window_findings(host: Host | None, case: Case, criterion: Criterion, value: float) -> Iterator[Finding]:
    who = human.subject(case) if host else "the whole estate"
    for limit, upper in limits_of(criterion):
        if value > limit.value if upper else value < limit.value:
            measured, required = (human.quantity(criterion.metric, amount) for amount in (value, limit.value))
            yield CRITERION.finding(
                host=case.host,
                target=case.target,
                stage=case.stage,
                test=case.test,
                metric=criterion.metric,
                measured=value,
                required=limit.value,
                part=identity(host, case.target) if host else None,
                check=label(criterion),
                message=f"Criterion missed by {who}: {criterion.metric} with {case.test} is "
                f"{measured}, and {requirement(required, upper)}.",
            )
