# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a campaign stands. Each Ansible task runs in a new process, so this lives in the run folder."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from ..journal.folder import PENDING, write_atomically
from ..journal.raw import safe_name
from ..model.codec import decode, encode
from ..model.job import Job
from ..model.states import Cause, Fault
from ..plan.phase import Phase

_Saved = TypeVar("_Saved")


@dataclass(kw_only=True)
class Track:
    """One host's job."""

    state: str = "new"  # new, running, lingering, done, or gone: nothing more will come from it.
    offset: float = 0
    have: list[str] = field(default_factory=list)
    is_asked: bool = False  # An order is out, so the next step must find a reply.
    silent_since: float | None = None
    reason: str | None = None  # Why it is gone.
    fault: Fault | None = None


@dataclass(kw_only=True)
class Flight:
    """A phase under way."""

    phase: Phase
    start: float
    tracks: dict[str, Track]
    attempts: list[list[int]]  # By trial and case, how many there were before. The journal shows if this one is in.
    causes: list[list[Cause | None]]
    invocation: int
    stopping: bool = False

    def awaited(self) -> list[str]:
        """The hosts that have more to do."""
        waiting = ("new", "running", "lingering") if self.stopping else ("new", "running")
        return [name for name, track in self.tracks.items() if track.state in waiting]


@dataclass(kw_only=True)
class State:
    wave: int = 0
    jobs: int = 0
    cycles: int = 0  # In this stage.
    setbacks: int = 0  # In this stage: waves given up because something vital failed.
    stage: str | None = None
    queue: list[Phase] = field(default_factory=list)
    causes: dict[str, Cause] = field(default_factory=dict)  # Of the wave's cases that are measured again.
    flight: Flight | None = None
    landed: Flight | None = None  # Kept in case the controller dies before its measurements reach the journal.
    keepers: list[Flight] = field(default_factory=list)  # Lingering jobs, to be stopped when the wave ends.
    dead: dict[str, str] = field(default_factory=dict)
    estimates: dict[str, float] = field(default_factory=dict)  # Seconds, for the stages to come.
    controller: int | None = None  # The process that is conducting.


@dataclass(frozen=True, kw_only=True)
class Order:
    """What one host is to do in the next exchange. Times are on the controller's clock."""

    action: str  # start, collect or stop
    run: str
    owner: str
    job_id: str
    job: Job | None = None
    start: float | None = None  # For a start on the shared clock.
    offset: float = 0
    have: tuple[str, ...] = ()
    not_before: float = 0
    until: float = 0  # The host may keep its answer until then, if its job is still running.
    own_store: bool = False  # The S3 keys are the throwaway server's.


@dataclass(frozen=True, kw_only=True)
class Reply:
    state: str  # The job's, or: silent, refused, held or dropped.
    offset: float | None = None
    saved: tuple[str, ...] = ()
    reason: str | None = None


class Desk:
    """The files through which the conductor and the hosts' exchanges hand work to each other."""

    def __init__(self, folder: Path) -> None:
        self._pending = folder / PENDING

    def state(self) -> State:
        return self._read(State, "state.json") or State()

    def save(self, state: State) -> None:
        self._write("state.json", state)

    def put(self, host: str, message: Order | Reply) -> None:
        self._write(_name(type(message), host), message)

    def take(self, cls: type[_Saved], host: str) -> _Saved | None:
        message = self._read(cls, _name(cls, host))
        (self._pending / _name(cls, host)).unlink(missing_ok=True)
        return message

    def _write(self, name: str, value: object) -> None:
        write_atomically(self._pending / name, json.dumps(encode(value)))

    def _read(self, cls: type[_Saved], name: str) -> _Saved | None:
        path = self._pending / name
        return decode(cls, json.loads(path.read_bytes())) if path.exists() else None


def _name(cls: type, host: str) -> str:
    return f"{cls.__name__.lower()}-{safe_name(host)}.json"
