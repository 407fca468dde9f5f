# SPDX-License-Identifier: GPL-3.0-or-later
"""The stage's tests."""

from __future__ import annotations

from ...model.definition import LATENCIES, Direction, PartKind, Test

_METRICS = ("bytes_per_s", "iops", *LATENCIES)

TESTS = (
    Test(name="write", part=PartKind.TARGET, direction=Direction.WRITE, metrics=_METRICS, has_one_worker=True),
    Test(name="read", part=PartKind.TARGET, direction=Direction.READ, metrics=_METRICS, has_one_worker=True),
)
