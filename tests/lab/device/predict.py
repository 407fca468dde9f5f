# SPDX-License-Identifier: GPL-3.0-or-later
"""The true rate of a pattern, found by playing it on the model with a client that takes no time."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import replace

from .model import LARGEST_REQUEST, Model, Timeline

Leg = tuple[str, bool]  # A direction, and whether it is random.

_ROUNDS = 400  # Enough that filling and emptying the queue costs under 0.3%.
_FILE_GAP = 2**50


def rate(
    model: Model,
    legs: Sequence[Leg],
    block: int,
    *,
    streams: int = 1,
    depth: int = 1,
    span: int | None = None,
    position: float = 0.0,
    is_drained: bool = False,
) -> float:
    """Raw bytes per second. Each stream keeps `depth` blocks in flight, and takes its legs in turn, a file for each."""
    timeline = Timeline(replace(model, cache=0) if is_drained else replace(model, drain=0.0))
    reach = min((span or 0) / model.size, 1 - position)
    blocks = _ROUNDS * streams * depth * len(legs)
    waiting = sorted((0.0, stream) for stream in range(streams) for _ in range(depth))
    issued = [0] * streams
    for number in range(blocks):
        now, stream = waiting[0]
        turn, leg = divmod(issued[stream], len(legs))
        issued[stream] += 1
        direction, is_random = legs[leg]
        offset = (stream * len(legs) + leg) * _FILE_GAP + (2 * turn + 1 if is_random else turn) * block
        end = _issue(timeline, now, direction, offset, block, position + reach * number / blocks)
        heapq.heapreplace(waiting, (end, stream))
    return blocks * block / max(waiting)[0]


def sync_latency(model: Model, block: int, *, is_random: bool = False, position: float = 0.0) -> float:
    """Seconds for one write and the flush after it."""
    timeline = Timeline(replace(model, drain=0.0))
    return timeline.flush(_issue(timeline, 0.0, "write", block if is_random else 0, block, position)).end


def _issue(timeline: Timeline, now: float, direction: str, offset: int, block: int, position: float) -> float:
    return max(
        timeline.transfer(now, direction, offset + done, min(LARGEST_REQUEST, block - done), position).end
        for done in range(0, block, LARGEST_REQUEST)
    )
