# SPDX-License-Identifier: GPL-3.0-or-later
"""What a device served: one record for each 100 ms in which it finished something."""

from __future__ import annotations

import contextlib
import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .model import Service

STEP = 0.1
_KINDS = ("read", "write", "flush")
_COUNTERS = 5  # Bytes, requests, seeks, busy seconds, and bytes times position.
_SUMS = len(_KINDS) * _COUNTERS
_RECORD = struct.Struct(f"{2 + _SUMS}d")  # The times of the first and last completion, then the sums.


@dataclass(frozen=True)
class Work:
    bytes: float
    requests: float
    seeks: float
    busy: float
    position: float

    @property
    def rate(self) -> float:
        """Bytes per second of busy time."""
        return self.bytes / self.busy if self.busy else 0.0


@dataclass(frozen=True)
class Served:
    start: float
    end: float
    read: Work
    write: Work
    flush: Work
    steps: tuple[Served, ...] = ()

    @property
    def busy(self) -> float:
        return self.read.busy + self.write.busy + self.flush.busy

    @property
    def rate(self) -> float:
        """Bytes of both directions per second of busy time, flushes included."""
        return (self.read.bytes + self.write.bytes) / self.busy if self.busy else 0.0


class Writer:
    """Rewrites the newest record in place, so that a reader never has to wait for it."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        self._offset = -_RECORD.size
        self._first = -STEP
        self._sums = [0.0] * _SUMS

    def add(self, when: float, kind: str, length: int, position: float, service: Service) -> None:
        if when // STEP != self._first // STEP:
            self._offset += _RECORD.size
            self._first, self._sums = when, [0.0] * _SUMS
        amounts = (length, 1, service.is_seek, service.busy, length * position)
        for index, amount in enumerate(amounts, _KINDS.index(kind) * _COUNTERS):
            self._sums[index] += amount
        with contextlib.suppress(OSError):  # A lab that is out of RAM must still serve reads.
            os.pwrite(self._file, _RECORD.pack(self._first, when, *self._sums), self._offset)


def read(path: Path, start: float, end: float) -> Served:
    """A record that lies across `start` or `end` counts in proportion."""
    data = path.read_bytes()
    steps, totals = [], [0.0] * _SUMS
    for first, last, *sums in _RECORD.iter_unpack(data[: len(data) - len(data) % _RECORD.size]):
        if last < start or first > end:
            continue
        share = (min(last, end) - max(first, start)) / (last - first) if last > first else 1.0
        sums = [amount * share for amount in sums]
        totals = [total + amount for total, amount in zip(totals, sums, strict=True)]
        opening = first // STEP * STEP
        steps.append(_served(max(opening, start), min(opening + STEP, end), sums))
    return _served(start, end, totals, tuple(steps))


def _served(start: float, end: float, sums: Sequence[float], steps: tuple[Served, ...] = ()) -> Served:
    reads, writes, flushes = (_work(*sums[index : index + _COUNTERS]) for index in range(0, _SUMS, _COUNTERS))
    return Served(start, end, reads, writes, flushes, steps)


def _work(moved: float, requests: float, seeks: float, busy: float, weighted: float) -> Work:
    return Work(moved, requests, seeks, busy, weighted / moved if moved else 0.0)
