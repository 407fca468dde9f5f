# SPDX-License-Identifier: GPL-3.0-or-later
"""When a disk moved next to nothing. Samples cannot tell: they add the disks up, and are thinned in a long step."""

from __future__ import annotations

from typing import Any

TRICKLE = 256 * 1024  # A file system's journal may still move this much.
SHORTEST = 1.0
LONGEST_UNSEEN = 1.5  # If the sampler itself was held up for longer, the tool may have been too.
MOST_KEPT = 20


class DiskWatch:
    def __init__(self, name: str, when: float, read: int, written: int) -> None:
        self._name, self._first, self._last = name, (read, written), (read, written)
        self._since, self._seen, self._moved, self._others = when, when, 0, 0
        self._rests: list[dict[str, float]] = []

    def moved(self, read: int, written: int) -> int:
        return read + written - sum(self._first)

    def see(self, when: float, read: int, written: int, by_all: int) -> None:
        """`by_all` is what all of the step's disks have moved."""
        if when <= self._seen:
            return
        moved = self.moved(read, written)
        if abs(moved - self._moved) > TRICKLE or when - self._seen > LONGEST_UNSEEN:
            self._end_rest()
            self._since, self._moved, self._others = when, moved, by_all - moved
        self._seen, self._last = when, (read, written)

    def summary(self) -> dict[str, Any]:
        """Without a rest that is still going on: the disk has finished."""
        read, written = (last - first for last, first in zip(self._last, self._first))
        return {"name": self._name, "read_bytes": read, "written_bytes": written, "rests": list(self._rests)}

    def _end_rest(self) -> None:
        seconds = self._seen - self._since
        if seconds >= SHORTEST:
            rest = {
                "started": self._since,
                "seconds": seconds,
                "after_bytes": self._moved,
                "others_bytes": self._others,
            }
            self._rests = sorted([*self._rests, rest], key=lambda each: -each["seconds"])[:MOST_KEPT]
