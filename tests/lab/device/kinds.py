# SPDX-License-Identifier: GPL-3.0-or-later
"""Ready-made disks, in the words of a lab's description.

None passes 100 MB/s or about 1,500 requests a second, so that the server's CPU is never the limit.
"""

from __future__ import annotations

from typing import Any

_HDD = {"read": "40MB/s", "write": "40MB/s", "latency": "0.6ms", "seek": "8ms", "slope": 0.5, "flush": "8ms"}
_WIDE = {"read": "100MB/s", "write": "80MB/s", "slots": 16}

KINDS: dict[str, dict[str, Any]] = {
    "hdd": _HDD,
    "smr": _HDD | {"cache": "100MiB", "drain": "8MB/s"},
    "raid": _WIDE | {"lanes": 16, "latency": "10ms", "seek": "4ms", "flush": "8ms"},
    "nvme": _WIDE | {"latency": "11ms", "flush": "1ms"},
}
