# SPDX-License-Identifier: GPL-3.0-or-later
"""The start of a sitting: from the hosts' surveys to a checked plan, and the records that open it."""

from __future__ import annotations

import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import SettingsError, ShakedownError
from ..journal import folder as run_folder
from ..journal.records import JOURNAL, Record, apply, read_run
from ..judge.criteria import unmatched
from ..judge.verdict import judge
from ..model.codec import encode
from ..model.host import Host
from ..model.measurement import Case
from ..model.report import FORMAT
from ..model.run import Header, Notice, Run, Sitting
from ..plan import minio, preflight
from ..plan.fleet import GROUPS, Fleet, paths
from ..plan.notices import notices
from ..plan.outline import expected_seconds, outline, rehearse
from ..plan.stages import STAGES
from ..settings.schema import RunSettings
from ..version import VERSION
from . import agenda
from .session import is_abandoned, is_conducting
from .state import Desk, Order, Reply, State

_METHOD = ("profile", "repeats", "disk", "aggregate", "network", "s3", "backup", "job")
_NOT_METHOD = ("ports", "open_firewall", "insecure", "timeout")


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What was learnt about one host. With bad settings there is no host."""

    host: Host | None = None
    problems: tuple[str, ...] = ()
    install: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Request:
    settings: RunSettings
    stages: tuple[str, ...]
    surveys: dict[str, Survey]
    inventory: dict[str, list[str]]  # Hosts by group, whatever the limit.
    is_limited: bool = False


@dataclass(kw_only=True)
class Opening:
    folder: Path
    fleet: Fleet
    cases: list[Case]
    retest: tuple[str, ...] = ()
    records: list[Record] = field(default_factory=list)

    @property
    def stages(self) -> list[str]:
        return [stage for stage in STAGES if any(case.stage == stage for case in self.cases)]

    @property
    def warnings(self) -> list[str]:
        return [record.message for record in self.records if isinstance(record, Notice) and record.severity == "warn"]


def prepare(request: Request) -> Opening:
    """Plan the sitting and write nothing. Raises SettingsError with every problem that there is."""
    folder = run_folder.locate(request.settings)
    run, records = _saved_or_new(folder, request.settings)
    hosts = {name: _free_of_dead_holds(survey.host) for name, survey in request.surveys.items() if survey.host}
    problems = [problem for survey in request.surveys.values() for problem in survey.problems]
    problems += [problem for host in hosts.values() for problem in _method_changes(run.hosts.get(host.name), host)]
    retest = _to_retest(run, hosts) if request.is_limited else ()
    members = dict.fromkeys(name for group in GROUPS for name in request.inventory.get(group, ()))
    left_out = tuple(name for name in members if name not in request.surveys)
    records += [Sitting(started=time.time(), stages=request.stages, hosts=tuple(hosts), left_out=left_out)]
    records += [_with_known_facts(host, run.hosts.get(name)) for name, host in hosts.items()]
    for record in records:
        apply(run, record)
    fleet = Fleet(run, hosts)
    if unplannable := list(preflight.settings_problems(fleet, request.stages, request.inventory)):
        raise SettingsError(*problems, *unplannable, *preflight.target_problems(fleet, request.stages))
    planned = len(records)
    records += _new_cases(fleet, request.stages)
    for record in records[planned:]:
        apply(run, record)
    cases = [case for stage in request.stages for case in agenda.due(fleet, stage, retest)]
    problems += preflight.fleet_problems(fleet, cases, check_room=not (folder / run_folder.PENDING).exists())
    problems += unmatched(run, list(run.cases.values())) if not problems else []
    if problems:
        raise SettingsError(*problems)
    return Opening(folder=folder, fleet=fleet, cases=cases, retest=retest, records=[*records, *notices(fleet, cases)])


def require_surveyed(request: Request) -> None:
    """What installing alone needs: sound settings, and hosts that answer."""
    problems = [problem for survey in request.surveys.values() for problem in survey.problems]
    hosts = (survey.host for survey in request.surveys.values() if survey.host)
    if problems := problems + [
        f"{host.name} does not answer: {host.unreachable}" for host in hosts if host.unreachable
    ]:
        raise SettingsError(*problems)


def describe(opening: Opening, request: Request) -> str:
    installs = {name: list(survey.install) for name, survey in request.surveys.items()}
    return outline(opening.fleet, request.stages, opening.cases, installs)


def begin(opening: Opening, controller: int) -> State:
    """Make the run folder, and set the desk up for this sitting."""
    is_new = isinstance(opening.records[0], Header)
    opening.folder.mkdir(parents=True, exist_ok=not is_new or not any(opening.folder.glob("[!.]*")))
    desk, fleet = Desk(opening.folder), opening.fleet
    earlier = desk.state()
    if earlier.flight:
        for name, track in earlier.flight.tracks.items():
            desk.take(Order, name)
            desk.take(Reply, name)
            if track.state == "new":
                track.state = "running"  # It may have started just as the controller died. Asking will tell.
            if name not in fleet.hosts or fleet.hosts[name].unreachable:
                track.state, track.fault, track.reason = "gone", "interrupted", "the run was interrupted"
    # The sitting number keeps job ids and folder names apart from those of earlier sittings.
    serial = 1000 * (len(fleet.run.sittings) - 1)
    state = State(
        wave=max(earlier.wave, serial),
        jobs=max(earlier.jobs, serial),
        flight=earlier.flight and replace(earlier.flight, phase=replace(earlier.flight.phase, vital=())),
        landed=earlier.landed,
        retest=opening.retest,
        estimates={stage: expected_seconds(rehearse(fleet, stage, opening.cases)) for stage in STAGES},
        controller=controller,
    )
    desk.save(state)
    return state


def store_layout(opening: Opening) -> dict[str, object]:
    """The variables of the role `minio`, if the run needs a throwaway server and all its hosts answer."""
    layout = minio.cluster(opening.fleet) if "s3" in opening.stages else None
    if not layout or any(opening.fleet.hosts[node.host].unreachable for node in layout.nodes):
        return {"hosts": []}
    lifetime = 3 * expected_seconds(rehearse(opening.fleet, "s3", opening.cases)) + 1800
    return {"hosts": [node.host for node in layout.nodes], "lifetime": round(lifetime), **encode(layout)}


def _saved_or_new(folder: Path, settings: RunSettings) -> tuple[Run, list[Record]]:
    if settings.resume and not settings.run:
        raise SettingsError("shakedown_resume is set without shakedown_run: name the run to continue")
    if settings.resume and (folder / JOURNAL).exists():
        run_folder.require_intact(folder)
        if (controller := Desk(folder).state().controller) and is_conducting(controller):
            raise ShakedownError(f"{folder} is in use by process {controller}: wait for that campaign to end")
        return read_run(folder), []
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise SettingsError(f"{folder} exists already: choose another shakedown_run, or set shakedown_resume=true")
    header = Header(format=FORMAT, name=folder.name, id=secrets.token_hex(4), version=VERSION, started=time.time())
    return Run(header=header), [header]


def _free_of_dead_holds(host: Host) -> Host:
    hold = host.facts.held_by
    if hold and not hold.busy and is_abandoned(hold.owner):
        return replace(host, facts=replace(host.facts, held_by=None))
    return host


def _with_known_facts(host: Host, earlier: Host | None) -> Host:
    """What was measured earlier keeps its hardware, even if the host does not answer now."""
    return replace(earlier, unreachable=host.unreachable) if host.unreachable and earlier else host


def _method_changes(earlier: Host | None, host: Host) -> Iterator[str]:
    if not earlier:
        return
    before, after = (_method(each) for each in (earlier, host))
    for name in before.keys() & after.keys():
        if before[name] != after[name]:
            change = f"{name} was {before[name]} and is now {after[name]}"
            yield f"{host.name}: cannot resume, because {change}: change it back, or start a new run"


def _method(host: Host) -> dict[str, object]:
    flat: dict[str, object] = {"shakedown_targets": paths(host)}
    for name in _METHOD:
        value = encode(getattr(host.settings, name))
        own = {f".{key}": item for key, item in value.items()} if isinstance(value, dict) else {"": value}
        flat |= {f"shakedown_{name}{key}": item for key, item in own.items() if key[1:] not in _NOT_METHOD}
    return flat | {f"the version of {tool}": version for tool, version in host.versions.items()}


def _to_retest(run: Run, hosts: dict[str, Host]) -> tuple[str, ...]:
    """Resuming a finished run with --limit tests the hosts that failed it again."""
    if not run.sittings or not run.sittings[-1].ended or run.sittings[-1].interrupted:
        return ()
    return tuple(name for name, host in judge(run).hosts.items() if name in hosts and host.verdict == "fail")


def _new_cases(fleet: Fleet, stages: Sequence[str]) -> list[Case]:
    """A resumed run keeps its plan, and adds to it only for hosts and stages that were left out before."""
    covered = {(case.stage, name) for case in fleet.run.cases.values() for name in case.hosts}
    return [
        case
        for stage in stages
        for case in STAGES[stage].cases(fleet, stage)
        if case.key not in fleet.run.cases and any((stage, name) not in covered for name in case.hosts)
    ]
