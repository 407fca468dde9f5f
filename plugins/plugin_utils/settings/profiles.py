# SPDX-License-Identifier: GPL-3.0-or-later
"""The profiles, written as a user would write them. Each stage's mapping is merged over these."""

from __future__ import annotations

from typing import Any

_MODES = ["active_full", "synthetic_full", "reverse_incremental", "forever_forward", "restore"]

PROFILES: dict[str, dict[str, Any]] = {
    "smoke": {
        "repeats": 1,
        "disk": {"size": "128MiB", "duration": "3s"},
        "aggregate": {"size": "64MiB", "threads": 2, "duration": "3s"},
        "network": {"tests": ["throughput"], "duration": "2s", "streams": 2},
        "s3": {"duration": "3s", "object_sizes": ["1MB"], "concurrency": 4, "objects": 32},
        "backup": {"tests": _MODES, "streams": [1], "size": "128MiB", "duration": "3s"},
    },
    "quick": {
        "repeats": 1,
        "disk": {"size": "2GiB", "duration": "15s"},
        "aggregate": {"size": "1GiB", "threads": 4, "duration": "15s"},
        "network": {"tests": ["throughput", "latency"], "duration": "10s", "streams": 8},
        "s3": {"duration": "30s", "object_sizes": ["1MB"], "concurrency": 16, "objects": 500},
        "backup": {"tests": [*_MODES, "verify", "fast_clone"], "streams": [1, 2, 4], "size": "4GiB", "duration": "15s"},
    },
    "acceptance": {
        "repeats": 3,
        "disk": {"size": "10000MiB", "duration": "2m"},
        "aggregate": {"size": "16GiB", "threads": 16, "duration": "2m"},
        "network": {"tests": ["throughput", "latency", "fan_in"], "duration": "30s", "streams": 20},
        "s3": {"duration": "5m", "object_sizes": ["256KiB", "1MB", "4MiB"], "concurrency": 32, "objects": 2500},
        "backup": {
            "tests": [*_MODES, "verify", "fast_clone"],
            "streams": [1, 2, 4],
            "size": "100GiB",
            "duration": "1h",
        },
    },
}
