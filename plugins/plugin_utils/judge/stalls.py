# SPDX-License-Identifier: GPL-3.0-or-later
"""Disks that stood still in the middle of a test."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import quantiles

from ..model import human
from ..model.findings import STALLED
from ..model.host import Host
from ..model.measurement import Measurement
from ..model.report import Finding
from .counters import is_cached
from .subjects import Subject
from .suspects import seconds

SHORTEST_S = 2
QUEUE_TIMES = 3  # A stall outlasts this many turns of all the requests in flight, at the test's own rate.
_LEAST_QUEUE = 1024 * 1024  # Bytes. The runner takes a quarter of this for standing still.
_STILL, _WORKING = 0.05, 0.25  # Shares of a series' usual rate.


@dataclass(frozen=True)
class _Stall:
    attempt: Measurement
    target: str | None
    seconds: float
    at: float | None  # None if only the tool's slowest request tells of it.


def check_stalls(hosts: Mapping[str, Host], subjects: Sequence[Subject]) -> list[Finding]:
    """The longest first. An attempt that was replaced counts too: stalls come and go."""
    findings = []
    for subject in subjects:
        case = subject.typical
        if not case.definition.loads_storage:
            continue
        stalls = [stall for attempt in subject.attempts() for stall in _stalls(hosts, attempt)]
        for target in dict.fromkeys(stall.target for stall in stalls):
            findings.append(_finding(hosts, subject, [stall for stall in stalls if stall.target == target]))
    return sorted(findings, key=lambda finding: -(finding.measured or 0))


def _stalls(hosts: Mapping[str, Host], attempt: Measurement) -> list[_Stall]:
    longest = attempt.metrics.get("latency_max_s")
    if attempt.pauses is None:
        found = list(_gaps_in_series(attempt))
    else:
        # If no request waited, the pause was the tool's own.
        waited = (pause for pause in attempt.pauses if longest is None or longest >= pause.seconds / 2)
        found = [_Stall(attempt, pause.target, pause.seconds, pause.at) for pause in waited]
    found = list(filter(_is_too_long, found))
    # One of many requests can wait long on a disk that the counters show at work.
    if not found and longest and (attempt.pauses is None or (_workers(attempt) == 1 and _depth(attempt) <= 2)):
        found = list(filter(_is_too_long, [_Stall(attempt, attempt.target, longest, None)]))
    # The page cache leaves a disk idle, and holds writers up, as it sees fit.
    return [] if found and is_cached(hosts, attempt) else found


def _gaps_in_series(attempt: Measurement) -> Iterator[_Stall]:
    series = attempt.series
    if len(series) < 3 or min(series) >= _STILL * max(series):
        return
    usual, width = quantiles(series, method="inclusive")[-1], seconds(attempt) / len(series)
    working = [index for index, rate in enumerate(series) if rate > _WORKING * usual]
    for before, after in itertools.pairwise(working):
        if any(rate <= _STILL * usual for rate in series[before:after]):
            still = sum(rate <= _STILL * usual for rate in series[before:after])
            # It began and ended somewhere inside the slices around those.
            lost = sum(max(1 - rate / usual, 0) for rate in series[before : after + 1])
            yield _Stall(attempt, attempt.target, round(min(lost, still + 2) * width, 1), (before + 1) * width)


def _workers(attempt: Measurement) -> int:
    """On each target."""
    return int(attempt.params.get("threads") or attempt.params.get("streams") or 1)


def _depth(attempt: Measurement) -> float:
    """Of each worker. Where it was searched for, the result has it."""
    return float(attempt.metrics.get("depth") or attempt.params.get("depth", 1))


def _is_too_long(stall: _Stall) -> bool:
    if stall.seconds < SHORTEST_S:
        return False
    attempt, params = stall.attempt, stall.attempt.params
    mean = attempt.metrics.get("raw_bytes_per_s", attempt.metrics["bytes_per_s"]) / params.get("targets", 1)
    rate = attempt.parts.get(stall.target or "") or min(filter(None, attempt.parts.values()), default=mean)
    requests = _workers(attempt) * _depth(attempt) * attempt.definition.ios_per_block
    block = attempt.metrics.get("block_bytes") or params.get("block", 0)
    return bool(stall.seconds * rate >= QUEUE_TIMES * max(requests * block, _LEAST_QUEUE))


def _finding(hosts: Mapping[str, Host], subject: Subject, stalls: Sequence[_Stall]) -> Finding:
    worst = max(stalls, key=lambda stall: stall.seconds)
    attempt, length = worst.attempt, human.duration(worst.seconds)
    targets = hosts[str(attempt.host)].settings.targets
    target = worst.target or (targets[0].path if len(targets) == 1 else None)
    who = f"{attempt.host} {target}" if target else f"{attempt.host}: one or more of its targets"
    if worst.at is None:
        message = f"{who} kept a request waiting for {length} during {subject.test}."
    else:
        when = f"{human.duration(max(round(worst.at), 1))} after the start"
        message = f"{who} stood still for {length} during {subject.test}, {when}."
    if len(stalls) > 1:
        message += f" That is the longest of {len(stalls)} stalls."
    return subject.finding(
        hosts,
        STALLED,
        target=target,
        message=message,
        metric="latency_max_s" if worst.at is None else "stalled_s",
        measured=worst.seconds,
        peer_median=None,
        command=attempt.command,
        raw=attempt.raw,
    )
