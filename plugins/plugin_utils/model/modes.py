# SPDX-License-Identifier: GPL-3.0-or-later
"""What each backup mode costs in I/O."""

from __future__ import annotations

from collections.abc import Iterable

from ..settings.stages import CustomMode

# A merge reads a block and writes it. A reverse incremental also writes the old block to the rollback file.
IOS_PER_BLOCK = {
    "active_full": 1,
    "synthetic_full": 2,
    "reverse_incremental": 3,
    "forever_forward": 2,
    "restore": 1,
    "source_read": 1,
}


def effective_rate(test: str, raw: float, modes: Iterable[CustomMode] = ()) -> float:
    """Data protected per second, from all bytes read and written per second. `modes` are the user's own."""
    costs = {**IOS_PER_BLOCK, **{mode.name: mode.ios_per_block for mode in modes}}
    return raw / costs[test]
