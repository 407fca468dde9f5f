# SPDX-License-Identifier: GPL-3.0-or-later
"""The outcomes of a flight's steps, and what it means when one did not end by itself."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..journal import raw
from ..model import human
from ..model.job import Outcome, Step
from ..model.refusal import RefusalError
from ..model.states import Fault, Status, StepEnd
from ..plan.phase import StepGroup
from ..tools.base import output_tail, require_success
from ..tools.registry import TOOLS
from .state import Flight


class PhaseOutcomes:
    def __init__(self, folder: Path, flight: Flight) -> None:
        self._folder, self._flight = folder, flight
        self._steps = {(host, step.id): step for host, job in flight.phase.jobs.items() for step in job.steps}
        self._have = {host: set(track.have) for host, track in flight.tracks.items()}

    def is_in(self, part: StepGroup) -> bool:
        """Whether all that will ever be known of the part is known."""
        return self._flight.tracks[part.host].state in ("done", "gone") or self._have[part.host].issuperset(part.steps)

    def step(self, part: StepGroup) -> Step:
        return self._steps[part.host, part.steps[0]]

    def offset(self, part: StepGroup) -> float:
        return self._flight.tracks[part.host].offset

    def raw_path(self, part: StepGroup) -> str | None:
        if part.steps[0] not in self._have[part.host]:
            return None
        return raw.output_path(part.host, self._flight.phase.jobs[part.host].id, part.steps[0])

    def outcomes(self, part: StepGroup) -> list[Outcome]:
        """Raises RefusalError if the host never delivered them."""
        if not self._have[part.host].issuperset(part.steps):
            track = self._flight.tracks[part.host]
            status = Status.SKIPPED if track.fault == Fault.INTERRUPTED else Status.FAILED
            reason = track.reason or "the runner could not keep the result: is its work folder full?"
            raise RefusalError(reason, status=status, fault=track.fault)
        job = self._flight.phase.jobs[part.host].id
        return [
            replace(raw.load(self._folder, part.host, job, step), argv=self._steps[part.host, step].argv)
            for step in part.steps
        ]

    def finished(self, part: StepGroup) -> list[Outcome]:
        """Raises RefusalError unless every step ended by itself."""
        outcomes = self.outcomes(part)
        for outcome in outcomes:
            if outcome.end != "exited":
                raise _cut_short(outcome, self._steps[part.host, outcome.id])
            if outcome.exit_code and "No space left on device" in outcome.stderr + outcome.stdout:
                raise RefusalError(f"the disk filled up: {output_tail(outcome)}", fault=Fault.NO_SPACE)
        return outcomes

    def require_targets(self, part: StepGroup) -> None:
        """Raises RefusalError if steps that only watch saw a target go. A host that fell silent saw nothing."""
        for outcome in self.outcomes(part) if self._have[part.host].issuperset(part.steps) else ():
            if outcome.end == "target_lost":
                raise _cut_short(outcome, self.step(part))

    def failed_preparations(self) -> dict[str, dict[str, str | None]]:
        """For each host whose vital steps went wrong, the fields of a measurement that say how."""
        failures: dict[str, dict[str, str | None]] = {}
        for part in self._flight.phase.preparations:
            try:
                self.check(part)
            except RefusalError as refusal:
                reason = f"{part.host} could not prepare the test: {refusal}"
                found = {"fault": refusal.fault, "culprit": part.host, "reason": reason, "raw": self.raw_path(part)}
                failures.setdefault(part.host, found)
        return failures

    def check(self, part: StepGroup) -> None:
        """Raises RefusalError unless a preparation went well."""
        if not self.step(part).argv:
            self.require_targets(part)
            return
        for outcome in self.finished(part):
            (TOOLS[part.tool].check if part.tool else require_success)(outcome)


def _cut_short(outcome: Outcome, step: Step) -> RefusalError:
    match outcome.end:
        case StepEnd.DEADLINE:
            reason = f"it hung, and was ended after {human.duration(step.deadline)}: {output_tail(outcome)}"
            return RefusalError(reason, fault=Fault.HUNG)
        case StepEnd.NO_SPACE:
            return RefusalError("it was ended because the disk was filling up", fault=Fault.NO_SPACE)
        case StepEnd.TARGET_LOST:
            return RefusalError(str(outcome.trouble), fault=Fault.TARGET_LOST)
        case StepEnd.LATE:
            return RefusalError("the host missed the shared start", status=Status.INVALID, fault=Fault.LATE)
        case StepEnd.ERROR:
            return RefusalError(f"it could not start: {outcome.error}")
        case _:
            return RefusalError("the run was interrupted", status=Status.SKIPPED, fault=Fault.INTERRUPTED)
