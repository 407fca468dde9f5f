# SPDX-License-Identifier: GPL-3.0-or-later
"""What a run did not test, and whether it is enough to sign on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model import human
from ..model.host import Host
from ..model.measurement import Measurement
from ..model.report import Unjudged
from ..model.run import Run
from ..model.states import Fault, Status
from ..settings.load import load_settings
from ..settings.schema import Settings
from ..stages.registry import STAGES
from .counters import has_counters
from .peers import some
from .subjects import attendance

_AMOUNTS = ("size", "duration", "threads", "streams", "concurrency", "objects")
_LISTS = ("tests", "object_sizes", "blocks")


def not_tested(run: Run, measurements: Sequence[Measurement]) -> Iterator[str]:
    planned = {case.stage for case in run.cases.values()}
    for stage in (stage for stage in STAGES if stage not in planned):
        criteria = any(one.stage == stage for host in run.hosts.values() for one in host.settings.criteria)
        yield f"Stage {stage}{' and its criteria' if criteria else ''}: {_why_not(run, stage)}."
    if names := _left_out(run):
        yield f"{human.plural(len(names), 'host')} left out by --limit: {some(names, 10)}."
    if names := [name for name in idle_hosts(run) if not run.hosts[name].unreachable]:
        yield f"{human.plural(len(names), 'host')} in no stage that ran: {some(names, 10)}."
    unsupported: dict[tuple[str, str | None], dict[str, None]] = {}
    for case in (one for one in measurements if one.fault == Fault.UNSUPPORTED):
        unsupported.setdefault((f"{case.stage} {case.test}", case.reason), {})[human.subject(case)] = None
    for (test, reason), parts in unsupported.items():
        yield f"Test {test} on {some(list(parts))}: {reason}"
    yield from (gap for stage in STAGES.values() for gap in stage.not_tested(run))
    yield from _without_counters(run, measurements)
    yield from _without_smart(run)


def unfit_because(run: Run, unjudged: Sequence[Unjudged], verdict_is_incomplete: bool) -> Iterator[str]:
    if verdict_is_incomplete:
        yield "Some of the evidence is missing or cannot be trusted."
    if unjudged:
        yield f"{human.plural(len(unjudged), 'part')} {'was' if len(unjudged) == 1 else 'were'} held to nothing."
    if others := sorted({host.settings.profile for host in run.hosts.values()} - {"acceptance"}):
        yield f"The profile is {' and '.join(others)}, not acceptance."
    full = load_settings({"profile": "acceptance"})
    cuts: dict[str, list[str]] = {}
    for host in (host for host in run.hosts.values() if host.settings.profile == "acceptance"):
        for setting in _cuts(host, full):
            cuts.setdefault(setting, []).append(host.name)
    for setting, names in cuts.items():
        yield f"shakedown_{setting} is cut below the acceptance profile on {some(names)}."
    yield from (reason for stage in STAGES.values() for reason in stage.unfit_because(run))
    tested = attendance(run.cases.values())
    for stage in STAGES.values():
        members = [host.name for host in run.hosts.values() if stage.group in host.groups]
        names = [name for name in members if (name, stage.name) not in tested]
        if names and len(members) >= stage.fewest_hosts:
            yield f"Stage {stage.name} was left out for {some(names)}."
    if names := _left_out(run):
        yield f"--limit left out {some(names)}."


def idle_hosts(run: Run) -> list[str]:
    """Hosts that took part in nothing. Servers take part without being any case's subject."""
    tested = attendance(run.cases.values())
    busy, serving = {name for name, _ in tested}, {STAGES[stage].server_group for _, stage in tested}
    return [name for name, host in run.hosts.items() if name not in busy and not serving.intersection(host.groups)]


def _left_out(run: Run) -> list[str]:
    return sorted({name for invocation in run.invocations for name in invocation.left_out} - run.hosts.keys())


def _why_not(run: Run, stage: str) -> str:
    if not any(stage in invocation.stages for invocation in run.invocations):
        return "left out by the tags or the playbook"
    group, fewest = STAGES[stage].group, STAGES[stage].fewest_hosts
    members = sum(group in host.groups for host in run.hosts.values())
    if not members:
        return f"not planned, because no host is in {group}"
    return f"it takes {fewest} hosts" if members < fewest else "nothing was planned for it"


def _without_counters(run: Run, measurements: Sequence[Measurement]) -> Iterator[str]:
    storage = (one for one in measurements if one.status == Status.OK and one.definition.loads_storage)
    parts = dict.fromkeys(human.subject(one) for one in storage if not has_counters(run.hosts[str(one.host)], one))
    if parts:
        yield f"Caches and other load on {some(list(parts))}: there are no device counters to check the tools against."


def _without_smart(run: Run) -> Iterator[str]:
    notes: dict[str, list[str]] = {}
    for host in run.hosts.values():
        for volume in host.facts.volumes:
            if not any(disk.smart is not None for disk in volume.disks):
                note = next((disk.smart_note for disk in volume.disks if disk.smart_note), "no disk reports them")
                notes.setdefault(note, []).append(f"{host.name} {volume.path}")
    return (f"SMART counters of {some(parts)}: {note}" for note, parts in notes.items())


def _cuts(host: Host, full: Settings) -> Iterator[str]:
    if host.settings.repeats < full.repeats:
        yield "repeats"
    for stage in (stage for stage in STAGES.values() if stage.profiles and stage.is_for(host)):
        given, wanted = vars(stage.settings(host)), vars(getattr(full, stage.name))
        for key in (*_AMOUNTS, *_LISTS):
            if key in wanted and _is_cut(key, given[key], wanted[key]):
                yield f"{stage.name}.{key}"


def _is_cut(key: str, given: object, wanted: object) -> bool:
    if isinstance(given, tuple) and isinstance(wanted, tuple):
        if key == "tests":
            return not set(wanted) <= set(given)
        return len(given) < len(wanted) or (key in _AMOUNTS and max(given) < max(wanted))
    return isinstance(given, int) and isinstance(wanted, int) and given < wanted
