# SPDX-License-Identifier: GPL-3.0-or-later
"""Which cases of a stage are to be measured next, and why."""

from __future__ import annotations

import statistics
from collections.abc import Hashable, Iterator
from dataclasses import replace

from ..judge.remeasure import to_remeasure
from ..model.measurement import Case, Measurement
from ..model.run import Replaced, Run
from ..plan.fleet import Fleet
from ..plan.phase import grouped
from ..plan.stages import STAGES, ruled_out
from ..sizing.streams import next_streams

Causes = dict[Hashable, str | None]  # By case key: why it is measured again, or None for its first attempt.

_WORTH_A_RETRY = ("late", "no_direct_io", "port_taken", "blocked_port")
_FINAL = ("corruption", "unsupported")


def due(fleet: Fleet, stage: str) -> Causes:
    """The cases that still want a figure, of those that --limit leaves possible."""
    possible = (case for same in _occasions(fleet, stage) for case in same)
    replaced = fleet.run.replaced()
    return {case.key: cause for case in possible for cause in _wanted(fleet.run, case, replaced)}


def doubted(fleet: Fleet, stage: str) -> Causes:
    """The cases whose figures look wrong, and that can be measured again as they were the first time."""
    causes = {case.key: cause for case, cause in to_remeasure(fleet.run, stage)}
    return {
        case.key: causes[case.key]
        for same in (_occasions(fleet, stage) if causes else ())
        if not any(_has_figure(fleet.run, case) and ruled_out(fleet, case) for case in same)
        for case in same
        if case.key in causes
    }


def with_companions(fleet: Fleet, stage: str, causes: Causes) -> list[tuple[Case, str | None]]:
    """The cases, and those that can only run beside them. A companion that has just failed is not brought back."""
    chosen = []
    for same in _occasions(fleet, stage):
        if reasons := [causes[case.key] for case in same if case.key in causes]:
            shared = next(filter(None, reasons), "retry")
            able = (case for case in same if case.key in causes or _may_join(fleet, case))
            chosen += [(case, causes.get(case.key, shared)) for case in able]
    return chosen


def more_streams(fleet: Fleet) -> Iterator[Case]:
    """The next step of each `streams: auto` sweep that is still gaining."""

    def sweep(result: Measurement) -> Hashable:
        return replace(result, params=result.params | {"streams": 0}).subject

    results = [
        result
        for same in _occasions(fleet, "backup")
        for case in same
        if case.target and "streams" in case.params and case.test != "source_read"
        if not fleet.hosts[str(case.host)].settings.backup.streams and (result := fleet.run.latest(case))
    ]
    for same in grouped(results, sweep).values():
        if any(result.status != "ok" for result in same):
            continue
        by_count = grouped(same, lambda result: int(result.params["streams"]))
        points = [(count, statistics.median(r.metrics["bytes_per_s"] for r in own)) for count, own in by_count.items()]
        count, settings = next_streams(points), fleet.hosts[str(same[0].host)].settings.backup
        if count and settings.size >= 2 * count * max(settings.blocks):
            first = (fleet.run.cases[result.key] for result in by_count[min(by_count)])
            yield from (replace(case, params=case.params | {"streams": count}) for case in first)


def _wanted(run: Run, case: Case, replaced: Replaced) -> Iterator[str | None]:
    """Yields the cause, if the case is to be measured."""
    last = run.latest(case)
    if not last:
        yield None
    elif last.invocation < len(run.invocations):
        later = (invocation for invocation in run.invocations[last.invocation :] if case.stage in invocation.stages)
        if any(name in invocation.retest for invocation in later for name in case.hosts) or run.outdated_by(
            last, replaced
        ):
            yield "retest"
        elif last.status != "ok" and last.fault not in _FINAL:
            yield "resume"
    elif last.fault in _WORTH_A_RETRY and last.cause != "retry":
        # The backup modes have no way round a refusal of direct I/O, other than the cached variant.
        yield from [] if (last.fault, case.stage) == ("no_direct_io", "backup") else ["retry"]


def _occasions(fleet: Fleet, stage: str) -> list[list[Case]]:
    """The stage's cases, in the groups that must run together, where this invocation has all of a group's hosts."""
    groups = grouped((case for case in fleet.run.cases.values() if case.stage == stage), STAGES[stage].together)
    return [same for same in groups.values() if all(name in fleet.hosts for case in same for name in case.hosts)]


def _has_figure(run: Run, case: Case) -> bool:
    return bool((last := run.latest(case)) and last.status == "ok")


def _may_join(fleet: Fleet, case: Case) -> bool:
    last = fleet.run.latest(case)
    has_just_failed = last and last.status == "failed" and last.invocation == len(fleet.run.invocations)
    return not ruled_out(fleet, case) and not (has_just_failed and case.stage == "s3")
