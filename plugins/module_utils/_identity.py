# SPDX-License-Identifier: GPL-3.0-or-later
"""Which machine this is, and which of its boots."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress

from ._interface import Interface
from ._process import boot_id, inspect
from ._text import list_names, read_text

_FIRST_PID_NAMESPACE = "pid:[4026531836]"  # A constant of the kernel's interface.


def machine(sysfs: str = "/sys") -> str:
    """Clones share a machine id and may share a name, but not their MAC addresses. The id itself is confidential."""
    interfaces = [Interface(name, sysfs) for name in list_names(f"{sysfs}/class/net")]
    lasting = [each for each in interfaces if each.is_hardware()] or interfaces
    traits = [read_text("/etc/machine-id"), os.uname().nodename, *sorted({each.word("address") for each in lasting})]
    return hashlib.sha256(os.fsencode("\n".join(traits))).hexdigest()[:16]


def boot() -> str | None:
    """Containers share the kernel's boot id, so one of them is told by the start of its first process."""
    with suppress(OSError):
        if os.readlink("/proc/self/ns/pid") != _FIRST_PID_NAMESPACE and (first := inspect(1)):
            return f"{boot_id()}/{first.start}"
    return boot_id() or None
