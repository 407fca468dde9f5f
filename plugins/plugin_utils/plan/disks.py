# SPDX-License-Identifier: GPL-3.0-or-later
"""Stages disk and aggregate: each target by itself, then all of a host's targets at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from ..model.host import Host
from ..model.measurement import Case
from ..tools.base import DiskTool, DiskWork, Tool
from ..tools.registry import TOOLS
from . import tool_choice
from .fleet import Fleet, counters, paths, repeats
from .phase import Phase, PhaseBuilder, Place, StepGroup, Trial, grouped
from .rounds import into_rounds, shared_labels
from .targets import with_folder


def cases(fleet: Fleet, stage: str) -> list[Case]:
    planned, begun = [], _tools_so_far(fleet, stage)
    for host in fleet.group("disk_hosts"):
        tool = cast(DiskTool, begun.get(host.name) or tool_choice.choose([host], stage))
        tests = getattr(host.settings, stage).tests
        tests = [test for test in tests if test != "random_mixed" or host.facts.system == "windows"]
        work = _work(host, stage, paths(host), tests)
        extra = {"targets": len(work.folders)} if stage == "aggregate" else {}
        planned += [
            Case(
                stage=stage,
                test=test,
                tool=tool.name,
                host=host.name,
                target=target,
                params=tool.disk_params(work, test) | extra,
                repeat=repeat,
            )
            for repeat in repeats(host)
            for target in (paths(host) if stage == "disk" else [None])
            for test in tests
        ]
    return planned


def phases(fleet: Fleet, wanted: Sequence[Case]) -> list[Phase]:
    """One phase, unless hosts must take turns on shared storage."""
    built = []
    for round_ in storage_rounds(fleet, wanted):
        builder = PhaseBuilder()
        for (name, _, _), same in grouped(round_, lambda case: (case.host, case.repeat, case.target)).items():
            _add(builder, fleet, fleet.hosts[str(name)], same)
        built.append(builder.build())
    return built


def storage_rounds(fleet: Fleet, wanted: Sequence[Case]) -> list[list[Case]]:
    def claim(case: Case) -> tuple[str, frozenset[str]]:
        host = fleet.hosts[str(case.host)]
        return host.name, shared_labels(host, [case.target] if case.target else paths(host))

    rounds = into_rounds(grouped(wanted, claim).items(), lambda item: item[0][1])
    return [sorted((case for _, same in round_ for case in same), key=lambda case: case.repeat) for round_ in rounds]


def _tools_so_far(fleet: Fleet, stage: str) -> dict[str | None, Tool]:
    """A host goes on with the tool that it began with, even if another would be chosen for it today."""
    return {
        attempt.host: TOOLS[attempt.tool]
        for attempts in fleet.run.attempts.values()
        for attempt in attempts
        if attempt.stage == stage and attempt.fault not in ("unreachable", "missing_tool")
    }


def _add(builder: PhaseBuilder, fleet: Fleet, host: Host, same: Sequence[Case]) -> None:
    first = same[0]
    targets = [first.target] if first.target else paths(host)
    folders = [fleet.folder(host, target) for target in targets]
    work = _work(
        host, first.stage, folders, [case.test for case in same], direct=not fleet.has_met("no_direct_io", same)
    )
    places = tuple(_place(fleet, host, target) for target in targets) if first.stage == "aggregate" else ()
    used = builder.use(host, [with_folder(fleet, host, target) for target in targets])
    written: list[StepGroup] = []
    for action in cast(DiskTool, TOOLS[first.tool]).disk_actions(work):
        needs = tuple(step for part in written for step in part.steps)
        part = builder.act(host, action, first.tool, needs=needs, disks=counters(host, targets), targets=used)
        if measured := tuple(case for case in same if case.test in action.tests):
            builder.trials.append(Trial(cases=measured, parts=(part,), depends_on=tuple(written), places=places))
        if action.writes:
            written.append(part)


def _place(fleet: Fleet, host: Host, target: str) -> Place:
    own = _devices(host, target)
    return Place(
        target=target,
        folder=fleet.folder(host, target),
        counter=next(iter(counters(host, [target])), None),
        is_shared=any(own & _devices(host, other) for other in paths(host) if other != target),
    )


def _devices(host: Host, target: str) -> set[str]:
    volume = host.volume(target)
    names = [volume.device_id, volume.counter, *(disk.name for disk in volume.disks)] if volume else []
    return set(filter(None, names))


def _work(host: Host, stage: str, folders: Sequence[str], tests: Sequence[str], *, direct: bool = True) -> DiskWork:
    settings = host.settings.disk if stage == "disk" else host.settings.aggregate
    return DiskWork(
        host=host,
        stage=stage,
        folders=tuple(folders),
        tests=tuple(tests),
        size=settings.size,
        block=settings.block,
        threads=1 if stage == "disk" else host.settings.aggregate.threads,
        duration=settings.duration,
        direct=direct,
    )
