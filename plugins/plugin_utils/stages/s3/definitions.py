# SPDX-License-Identifier: GPL-3.0-or-later
"""The stage's tests."""

from __future__ import annotations

from ...model.definition import LATENCIES, Direction, PartKind, Test

WAITS = (*LATENCIES, "ttfb_p50_s", "ttfb_p99_s")  # Each client has these, and a total has none.
_COUNTS = ("objects_per_s", "errors", *WAITS)
_RATES = ("bytes_per_s", *_COUNTS)

PUT = Test(name="put", part=PartKind.STORE, direction=Direction.WRITE, metrics=_RATES)
GET = Test(name="get", part=PartKind.STORE, direction=Direction.READ, metrics=_RATES)
TESTS = (
    PUT,
    GET,
    Test(
        name="delete", part=PartKind.STORE, direction=Direction.NONE, metrics=_COUNTS, is_steady=False, ends_early=True
    ),
    Test(name="list", part=PartKind.STORE, direction=Direction.NONE, metrics=_COUNTS, is_steady=False),
    Test(name="mixed", part=PartKind.STORE, direction=Direction.BOTH, metrics=_RATES),
)
