# SPDX-License-Identifier: GPL-3.0-or-later
"""A disk of a running lab: what it can do, and what it did."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .device import log, predict
from .device.files import Files
from .device.model import Model
from .spec import Disk
from .system import LabError


@dataclass(frozen=True)
class LiveDisk(Disk):
    """Rates are in bytes per second, and hold until a write cache fills."""

    image: Path

    @classmethod
    def of(cls, disk: Disk, image: Path, read: float, write: float) -> LiveDisk:
        model = disk.model and replace(disk.model, read=read, write=write)
        return cls(**vars(replace(disk, read=read, write=write, model=model)), image=image)

    def true_rate(
        self,
        direction: str,
        block: int,
        depth: int = 1,
        is_random: bool = False,
        span: int | None = None,
        position: float = 0.0,
    ) -> float:
        """Over `span` bytes that begin at `position`, the share of the way in from the outer edge."""
        return self._rate([(direction, is_random)], block, 1, depth, span, position)

    def true_mixed_rate(
        self, legs: Sequence[predict.Leg], block: int, streams: int = 1, position: float = 0.0
    ) -> float:
        """Raw bytes. Each stream issues one block of each leg in turn, each leg in a file of its own."""
        return self._rate(legs, block, streams, 1, None, position)

    def true_sync_latency(self, block: int, is_random: bool = False, position: float = 0.0) -> float:
        """Seconds for a write and one flush. A file system's journal comes on top, unless the write is in place."""
        return predict.sync_latency(self._modelled(), block, is_random=is_random, position=position)

    @property
    def drained_rate(self) -> float:
        """Of sequential 1 MiB writes, one at a time, once the cache is full."""
        return predict.rate(self._modelled(), [("write", False)], 2**20, is_drained=True)

    def served(self, start: float = 0.0, end: float = math.inf) -> log.Served:
        """What the device finished between two Unix times."""
        self._modelled()
        return log.read(Files(self.image).log, start, end)

    def _rate(
        self, legs: Sequence[predict.Leg], block: int, streams: int, depth: int, span: int | None, position: float
    ) -> float:
        counts = Counter(direction for direction, _ in legs)
        if not counts or not counts.keys() <= {"read", "write"}:
            raise LabError(f"{self.mount}: a direction is read or write, not {list(counts)}")
        if min(block, streams, depth) < 1 or not 0 <= position <= 1:
            raise LabError(f"{self.mount}: block, streams and depth start at 1, and position is from 0 to 1")
        if self.model is None:
            limits = {"read": self.read, "write": self.write}
            return min(limits[direction] * len(legs) / count for direction, count in counts.items())
        return predict.rate(self.model, legs, block, streams=streams, depth=depth, span=span, position=position)

    def _modelled(self) -> Model:
        if self.model is None:
            raise LabError(f"{self.mount} is a plain disk, which has only its two rates; give it a kind")
        return self.model
