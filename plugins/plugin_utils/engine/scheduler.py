# SPDX-License-Identifier: GPL-3.0-or-later
"""One step of a stage: take in what the hosts sent, record what is finished, and say what they do next.

A stage is a series of waves. A wave measures the cases that are due, in one or more phases.
"""

from __future__ import annotations

import itertools
import time
from dataclasses import dataclass, replace
from pathlib import Path

from ..journal.records import Record, apply, read_run
from ..model import human
from ..model.measurement import Case, Measurement
from ..model.states import Cause, Fault, Status
from ..plan.fleet import Fleet, short_hash
from ..plan.obstacles import ruled_out
from ..plan.outline import expected_seconds
from ..plan.phase import Phase
from ..stages.registry import STAGES
from . import agenda, polling
from .assess import assess
from .outcomes import PhaseOutcomes
from .session import owner
from .state import Desk, Flight, Order, Reply, Track

# So that a wrong S3 key is not tried by each of a hundred clients in turn.
_MOST_SETBACKS = 3


@dataclass(frozen=True)
class Advance:
    records: list[Record]
    more: bool
    cycles: int  # How many exchanges the playbook should queue next.
    progress: str


class Scheduler:
    def __init__(self, folder: Path, forks: int, *, interrupted: bool) -> None:
        self._folder, self._forks, self._interrupted = folder, forks, interrupted
        self._run, self._desk = read_run(folder), Desk(folder)
        self._state = self._desk.state()
        self._records: list[Record] = []

    def advance(self, stage: str | None, obstacle: str | None = None) -> Advance:
        """With no stage, only see out what an earlier invocation left running. With an obstacle, fail what is due."""
        state = self._state
        if state.stage != stage:
            state.stage, state.cycles, state.setbacks = stage, 0, 0
        if state.landed and not stage:
            self._record_finished(state.landed)
        if state.flight:
            self._follow(state.flight)
        while not state.flight and self._launch_next(stage, obstacle):
            pass
        state.cycles += 1
        orders = self._orders(state.flight) if state.flight else {}
        self._desk.save(state)  # Before any order, so that no job can run that a resumed run would not know of.
        for name, order in orders.items():
            self._desk.put(name, order)
        # Includes nest with each batch, so batches grow, and the depth stays small however long a stage takes.
        return Advance(self._records, bool(state.flight), 2 + state.cycles // 8 * 2, self._progress(stage))

    def _fleet(self) -> Fleet:
        hosts = {name: self._run.hosts[name] for name in self._run.invocations[-1].hosts}
        dead = {name: replace(hosts[name], unreachable=reason) for name, reason in self._state.dead.items()}
        return Fleet(self._run, hosts | dead, self._state.wave)

    def _follow(self, current: Flight) -> None:
        state, now = self._state, time.time()
        for name in current.awaited():
            if current.tracks[name].is_asked:
                reply = self._desk.take(Reply, name) or Reply(state="dropped")
                polling.hear(current, self._run.hosts[name], reply, now, is_hurried=self._interrupted)
            if current.tracks[name].fault in (Fault.UNREACHABLE, Fault.HELD):
                state.dead[name] = str(current.tracks[name].reason)
        current.stopping |= self._interrupted
        self._record_finished(current)
        if not current.awaited():
            state.flight, state.landed = None, current
            if any(track.state == "lingering" for track in current.tracks.values()):
                state.keepers.append(replace(current, stopping=True))
            if not current.stopping:
                self._check_vital(current)

    def _record_finished(self, current: Flight) -> None:
        delivered = PhaseOutcomes(self._folder, current)
        # An interruption must not replace a figure that was only being confirmed.
        is_cut_short = current.stopping or not self._state.stage
        for trial, counts, causes in zip(current.phase.trials, current.attempts, current.causes, strict=True):
            owed = [self._attempts(case) <= count for case, count in zip(trial.cases, counts, strict=True)]
            if any(owed) and all(
                map(delivered.is_in, (*trial.parts, *trial.depends_on, *trial.observers, *trial.guards))
            ):
                for result, cause in itertools.compress(zip(assess(trial, delivered), causes, strict=True), owed):
                    if not (is_cut_short and result.fault == Fault.INTERRUPTED):
                        self._record(result, cause, current.invocation)

    def _check_vital(self, landed: Flight) -> None:
        """If a preparation failed, the cases that need that host fail, and the others go into a new wave."""
        failures = PhaseOutcomes(self._folder, landed).failed_preparations()
        if not failures:
            return
        self._state.setbacks += 1
        waiting = [case for phase in self._state.queue for trial in phase.trials for case in trial.cases]
        self._state.queue = []
        for case in waiting:
            culprits = [name for name in case.hosts if name in failures]
            if culprits or self._state.setbacks >= _MOST_SETBACKS:
                failed = case.result(status=Status.FAILED, **failures[(culprits or list(failures))[0]])
                self._record(failed, self._state.causes.get(repr(case.key)))

    def _launch_next(self, stage: str | None, obstacle: str | None) -> bool:
        """False when the stage is over."""
        state = self._state
        if self._interrupted:
            state.queue = []
        if state.queue:
            state.flight = self._take_off(str(stage), state.queue.pop(0))
        elif state.keepers:
            state.flight = state.keepers.pop()
        else:
            return bool(stage) and not self._interrupted and self._plan_wave(str(stage), obstacle)
        return True

    def _plan_wave(self, stage: str, obstacle: str | None) -> bool:
        """First what has no figure yet, then further streams, and last the figures that need confirming."""
        state = self._state
        state.wave += 1
        fleet = self._fleet()
        causes = agenda.due(fleet, stage)
        for case in [self._run.cases[key] for key in causes]:
            blocked = case.result(status=Status.FAILED, reason=obstacle) if obstacle else None
            if result := ruled_out(fleet, case) or blocked:
                self._record(result, causes.pop(case.key))
        if not causes and (further := list(STAGES[stage].more_cases(fleet))):
            self._add(*further)
            return True
        if not causes and not obstacle and state.setbacks < _MOST_SETBACKS:
            causes = agenda.doubted(fleet, stage)
        chosen = agenda.with_companions(fleet, stage, causes) if causes else []
        state.queue = STAGES[stage].phases(fleet, [case for case, _ in chosen]) if chosen else []
        state.causes = {repr(case.key): cause for case, cause in chosen if cause}
        return bool(chosen)

    def _take_off(self, stage: str, phase: Phase) -> Flight:
        state, fleet = self._state, self._fleet()
        state.jobs += 1
        jobs = {
            name: replace(job, id=f"{state.jobs:03}-{stage}-{short_hash(name)}") for name, job in phase.jobs.items()
        }
        cases = [case for trial in phase.trials for case in trial.cases]
        lead = polling.lead([fleet.hosts[name] for name in jobs], self._forks) if phase.together else 0
        tracks = {name: Track(offset=fleet.hosts[name].clock.offset) for name in jobs}
        for name in tracks.keys() & state.dead.keys():
            tracks[name] = Track(state="gone", reason=state.dead[name], fault=Fault.UNREACHABLE)
        return Flight(
            phase=replace(phase, jobs=jobs),
            tracks=tracks,
            attempts=[[self._attempts(case) for case in trial.cases] for trial in phase.trials],
            causes=[[state.causes.get(repr(case.key)) for case in trial.cases] for trial in phase.trials],
            invocation=len(self._run.invocations),
            start=time.time() + lead * (2 if fleet.has_met(Fault.LATE, cases) else 1),
        )

    def _attempts(self, case: Case) -> int:
        return len(self._run.attempts.get(case.key, ()))

    def _orders(self, current: Flight) -> dict[str, Order]:
        own_store = current.phase.generated_keys
        template = Order(action="", job_id="", run=self._run.header.id, owner=owner(self._folder), own_store=own_store)
        orders = dict(polling.orders(current, time.time(), template))
        for name, track in current.tracks.items():
            track.is_asked = name in orders
        return orders

    def _record(self, result: Measurement, cause: Cause | None = None, invocation: int | None = None) -> None:
        attempt = self._attempts(result) + 1
        cause = cause or (Cause.RETRY if attempt > 1 else None)
        self._add(replace(result, attempt=attempt, cause=cause, invocation=invocation or len(self._run.invocations)))

    def _add(self, *records: Record) -> None:
        for record in records:
            apply(self._run, record)
            self._records.append(record)

    def _progress(self, stage: str | None) -> str:
        state = self._state
        if not stage:
            return "Collecting what the interrupted run left on the hosts" if state.flight else ""
        own = [case for case in self._run.cases.values() if case.stage == stage]
        done = f"{stage}: {sum(case.key in self._run.attempts for case in own)} of {len(own)} measured"
        later = list(state.estimates)[list(state.estimates).index(stage) + 1 :]
        left = expected_seconds(state.queue) + sum(state.estimates[name] for name in later)
        if state.flight:
            left += max(state.flight.start + state.flight.phase.seconds - time.time(), 1)
            done += f", {len(state.causes)} of them once more" if state.causes else ""
        return f"{done}; about {human.duration(round(left))} left in the campaign" if left >= 1 else done
