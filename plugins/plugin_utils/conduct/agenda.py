# SPDX-License-Identifier: GPL-3.0-or-later
"""Which cases of a stage are to be measured next, and why."""

from __future__ import annotations

import statistics
from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace

from ..judge.again import again
from ..model.measurement import Case, Measurement
from ..plan.fleet import Fleet
from ..plan.phase import grouped
from ..plan.stages import STAGES
from ..sizing.streams import next_streams

_WORTH_A_RETRY = ("late", "no_direct_io", "port_taken", "blocked_port")
_FINAL = ("corruption", "unsupported")


def due(fleet: Fleet, stage: str, retest: Collection[str]) -> list[Case]:
    """First what has no figure yet. Only then, with all figures in, the ones to be confirmed."""
    wanted = {case.key for case in _own(fleet, stage) if cause(fleet, case, retest) != "done"}
    return _with_companions(fleet, stage, wanted)


def doubted(fleet: Fleet, stage: str) -> dict[Hashable, str]:
    """The cases whose figures look wrong, each with the cause to record."""
    causes = {STAGES[stage].together(case): why for case, why in again(fleet.run, stage)}
    wanted = {case.key for case in _own(fleet, stage) if STAGES[stage].together(case) in causes}
    return {case.key: causes[STAGES[stage].together(case)] for case in _with_companions(fleet, stage, wanted)}


def cause(fleet: Fleet, case: Case, retest: Collection[str]) -> str | None:
    """None for a first attempt, "done" if no more is needed, else why the case is to be measured again."""
    attempts, sitting = fleet.run.attempts.get(case.key), len(fleet.run.sittings)
    if not attempts:
        return None
    last = attempts[-1]
    if last.sitting < sitting:
        if set(case.hosts) & set(retest):
            return "retest"
        return "done" if last.status == "ok" or last.fault in _FINAL else "resume"
    if last.fault == "no_direct_io" and case.stage == "backup":
        return "done"  # The modes have no way round it, other than the cached variant.
    return "retry" if last.fault in _WORTH_A_RETRY and last.cause != "retry" else "done"


def more_streams(fleet: Fleet) -> Iterator[Case]:
    """The next step of each `streams: auto` sweep that is still gaining."""

    def sweep(result: Measurement) -> Hashable:
        return replace(result, params=result.params | {"streams": 0}).subject

    results = [
        result
        for case in _own(fleet, "backup")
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


def _own(fleet: Fleet, stage: str) -> list[Case]:
    return [case for case in fleet.run.cases.values() if case.stage == stage]


def _with_companions(fleet: Fleet, stage: str, keys: Collection[Hashable]) -> list[Case]:
    """The cases with those that can only run beside them, unless --limit leaves out a host that they need."""
    return [
        case
        for same in grouped(_own(fleet, stage), STAGES[stage].together).values()
        if any(case.key in keys for case in same) and all(name in fleet.hosts for case in same for name in case.hosts)
        for case in same
    ]
