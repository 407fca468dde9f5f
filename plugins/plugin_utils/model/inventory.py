# SPDX-License-Identifier: GPL-3.0-or-later
"""A host's hardware, also where a run holds no inspection of it."""

from __future__ import annotations

import re

from .hardware import Drive, DriveKind, Hardware, Unread
from .host import Disk, Facts

_VIRTUAL_NAME = re.compile(r"(loop|nbd|rbd|drbd|zd)\d+|x?vd[a-z]+")
_VIRTUAL_MODEL = re.compile(
    r"(?i)virtual|vmware|qemu|vbox|persistentdisk|elastic block|nvme_card|blockvolume|"
    r"virtio|pvdisk|vdisk|nvme accelerator"
)
IS_VIRTUAL = Unread(
    what="health", reason="It is virtual, and has none of its own.", cure="Inspect the machine that holds its data."
)


def looks_virtual(name: str, model: str | None) -> bool:
    return bool(_VIRTUAL_NAME.fullmatch(name) or _VIRTUAL_MODEL.search(model or ""))


def hardware_of(facts: Facts) -> Hardware:
    """Release 1.0.0 described only the drives beneath targets."""
    if facts.hardware:
        return facts.hardware
    drives = {disk.serial or disk.name or "": disk for volume in facts.volumes for disk in volume.disks}
    return Hardware(drives=tuple(_drive(key, disk) for key, disk in drives.items()), lists_all_drives=False)


def _drive(key: str, disk: Disk) -> Drive:
    name, counters = disk.name or key, dict(disk.smart or {})
    has_failed, is_virtual = counters.pop("failed", 0), looks_virtual(name, disk.model)
    unread = Unread(what="health", reason=f"{disk.smart_note or 'It gave no counters'}.", cure="Inspect the host.")
    return Drive(
        id=key,
        name=name,
        kind=DriveKind.VIRTUAL if is_virtual else DriveKind.PHYSICAL,
        model=disk.model,
        serial=disk.serial,
        firmware=disk.firmware,
        size=disk.size,
        devices=(name,),
        counters=counters,
        faults=("its SMART health is FAILED",) if has_failed else (),
        command=("smartctl", "-a", f"/dev/{name}"),
        unread=None if counters or has_failed else IS_VIRTUAL if is_virtual else unread,
    )
