# SPDX-License-Identifier: GPL-3.0-or-later
"""Disks: images in RAM behind loop devices, so that only the throttle or a model sets their speed.

They are mounted with `discard`, so the blocks of a deleted file go back to the machine.
"""

from __future__ import annotations

import os
from pathlib import Path

from .device import control
from .spec import Disk
from .system import call

# Lazy initialisation would write in the background during the first measurements.
_MKFS = {
    "ext4": "mkfs.ext4 -q -b 4096 -i 65536 -m 0 -J size=8 -E lazy_itable_init=0,lazy_journal_init=0",
    "xfs": "mkfs.xfs -q -m reflink=1",
}


def make_room(folder: Path) -> None:
    """With a limit, so that disks which outgrow the machine give I/O errors and do not wake the OOM killer."""
    folder.mkdir()
    call("mount", "-t", "tmpfs", "-o", "size=80%,mode=700", "tmpfs", folder)


def create(image: Path, disk: Disk) -> str:
    """Make the file system and return its device."""
    with image.open("wb") as file:
        file.truncate(disk.size)
    call(*_MKFS[disk.fs].split(), image)
    if disk.model:
        return control.attach(image, disk.model)
    return call("losetup", "--find", "--show", image).strip()


def cut_off(image: Path, device: str) -> None:
    """Shrink the device under its file system, so that the kernel fails every request with an I/O error."""
    os.truncate(image, 0)
    call("losetup", "--set-capacity", device)


def device_number(device: str) -> str:
    return Path("/sys/block", Path(device).name, "dev").read_text().strip()


def remove_all(folder: Path) -> None:
    for line in call("losetup", "--list", "--noheadings", "--output", "NAME,BACK-FILE").splitlines():
        device, _, image = line.partition(" ")
        if image.strip().startswith(f"{folder}/"):
            control.restore_queue(device, image.strip())
            call("losetup", "--detach", device)
    control.stop_all(folder)
    if not folder.exists():
        return
    for image_file in folder.iterdir():  # Another lab's hosts may hold a copy of the mount, and so its RAM.
        image_file.unlink()
    if folder.is_mount():
        call("umount", "--lazy", folder)
    folder.rmdir()
