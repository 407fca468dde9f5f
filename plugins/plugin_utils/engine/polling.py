# SPDX-License-Identifier: GPL-3.0-or-later
"""A phase from its start to its end: when it starts, what each host is asked next, and when a host is given up."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model.host import Host
from ..model.states import Fault
from .state import Flight, Order, Reply, Track

_LONGEST_ANSWER = 8  # A host holds its answer for no longer, so that Ctrl-C is heeded soon.
_POLLS = (20, 300)
_OVERDUE = 180


def lead(hosts: Sequence[Host], forks: int) -> float:
    """The time to allow for handing a job to every host, `forks` at a time."""
    calls = sorted(map(_handover, hosts), reverse=True)
    batches = math.ceil(len(hosts) / forks)
    return 0.7 + 0.03 * len(hosts) + calls[0] + (batches - 1) * sum(calls) / len(calls) * 1.2


def orders(flight: Flight, now: float, template: Order) -> Iterator[tuple[str, Order]]:
    awaited = flight.awaited()
    working = [name for name in awaited if name not in flight.phase.watchers]
    starting = any(flight.tracks[name].state == "new" and not flight.tracks[name].silent_since for name in awaited)
    not_before = now if starting else _next_poll(flight, now, awaited)
    for name in awaited:
        track, job = flight.tracks[name], flight.phase.jobs[name]
        order = replace(template, job_id=job.id, not_before=not_before)
        if track.state == "new" and not flight.stopping:
            start = flight.start if flight.phase.together else None
            yield name, replace(order, action="start", job=job, start=start, offset=track.offset)
        elif flight.stopping or not working or name in working:
            action = "stop" if flight.stopping or not working else "collect"
            yield name, replace(order, action=action, have=tuple(track.have), until=not_before + _LONGEST_ANSWER)


def hear(flight: Flight, host: Host, reply: Reply, now: float, *, is_hurried: bool) -> None:
    track, job = flight.tracks[host.name], flight.phase.jobs[host.name]
    track.have += reply.saved
    # A call that breaks off half-way can look like a failure of the module, so only a refused start is final.
    if reply.state == "silent" or (reply.state == "refused" and track.state != "new"):
        track.silent_since = track.silent_since or now
        # While its job cannot be over, waiting for a silent host costs nothing.
        busy_until = (
            flight.start + flight.phase.least_seconds if track.state == "running" and not flight.stopping else 0
        )
        patience = min(host.settings.reconnect, 10) if is_hurried else host.settings.reconnect
        if now > max(track.silent_since + patience, busy_until):
            _give_up(track, f"the host stopped answering: {reply.reason}", Fault.UNREACHABLE)
        return
    track.silent_since = None
    track.offset = track.offset if reply.offset is None else reply.offset
    if reply.state in _ENDINGS:
        reason, fault = _ENDINGS[reply.state]
        _give_up(track, reason.format(reply.reason), fault)
    elif reply.state != "done" and now > flight.start + job.deadline + sum(s.deadline for s in job.undo) + _OVERDUE:
        _give_up(track, "its job hangs and cannot be ended: the storage may be stuck", Fault.HUNG)
    else:
        track.state = reply.state


_ENDINGS = {
    "held": ("another campaign holds this host ({})", Fault.HELD),
    "dropped": ("Ansible took the host out of the play: see its output for the task that failed", Fault.UNREACHABLE),
    "refused": ("the job could not be started: {}", None),
    "lost": ("the job vanished: the host restarted, or the runner was killed", Fault.LOST),
    "unknown": ("the run was interrupted", Fault.INTERRUPTED),
}


def _handover(host: Host) -> float:
    """Without a precise `date`, reading the clock takes a call. On Windows, a job starts a second PowerShell."""
    calls = 1 + (not host.clock.round_trip) + (host.facts.system == "windows")
    return calls * host.clock.call + 3 * host.clock.round_trip


def _give_up(track: Track, reason: str, fault: Fault | None) -> None:
    track.state, track.reason, track.fault = "gone", reason, fault


def _next_poll(flight: Flight, now: float, awaited: Sequence[str]) -> float:
    """Polls disturb a measurement, so they grow rarer as it goes on. One is under way when it can first end."""
    if all(flight.tracks[name].silent_since for name in awaited):
        return now + 3
    if flight.stopping:
        return now
    elapsed, shortest, longest = now - flight.start, *_POLLS
    if elapsed < flight.phase.least_seconds:
        return min(now + min(max(elapsed / 4, shortest), longest), flight.start + flight.phase.least_seconds - 0.2)
    return now + min((elapsed - flight.phase.least_seconds) / 10, longest) * (elapsed - flight.phase.least_seconds > 60)
