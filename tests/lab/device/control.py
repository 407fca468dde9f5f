# SPDX-License-Identifier: GPL-3.0-or-later
"""Starting and ending the servers of one lab, whose images share a folder."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from ..cgroup import Cgroup
from ..system import PROJECT, call, spawn, wait_until
from .files import Files
from .model import LARGEST_REQUEST, Model


def attach(image: Path, model: Model) -> str:
    """Serve an image, and return its loop device."""
    files, cgroup = Files(image), _cgroup(image.parent)
    files.save_model(model)
    files.mount_point.touch()
    cgroup.create()
    python = ("env", f"PYTHONPATH={PROJECT}", sys.executable, "-P", "-m", f"{__package__}.server")
    # Ahead of the load that it times.
    spawn(*cgroup.joined(), "nice", "-n", "-15", *python, image, log=files.errors)
    wait_until(
        lambda: str(files.mount_point) in _mounts(image.parent),
        lambda: f"the server of {image.name} did not start; it needs /dev/fuse: {files.errors.read_text()}",
        timeout=30,
    )
    device = call("losetup", "--find", "--show", "--direct-io=on", files.mount_point).strip()
    # The kernel must neither merge nor reorder, and may split only as the model expects.
    wanted = {"scheduler": "none", "nomerges": "2", "max_sectors_kb": str(LARGEST_REQUEST // 1024)}
    wanted["rotational"] = "1" if model.seek else "0"
    files.queue.write_text(json.dumps({name: _read_setting(device, name) for name in wanted}))
    _set_queue(device, wanted)
    return device


def hurry(folder: Path) -> None:
    """A host cannot end until its dirty pages are written, which would take minutes on a slow disk."""
    for model in folder.glob("*.model"):
        model.unlink()


def restore_queue(device: str, backing_file: str) -> None:
    """A loop device keeps its queue's settings for whoever uses it next."""
    saved = Files(Path(backing_file.removesuffix(".fuse"))).queue
    if saved.exists():
        _set_queue(device, json.loads(saved.read_text() or "{}"))


def stop_all(folder: Path) -> None:
    _cgroup(folder).remove()
    for mount_point in _mounts(folder):
        call("umount", "--lazy", "--no-canonicalize", mount_point)


def _cgroup(folder: Path) -> Cgroup:
    """Named unlike the hosts' groups, which end first and need their disks until then."""
    return Cgroup(f"{folder.name}+devices")


def _mounts(folder: Path) -> list[str]:
    """From the kernel's table, since a mount whose server has died cannot be looked at."""
    points = (line.split()[1] for line in Path("/proc/self/mounts").read_text().splitlines())
    return [point for point in points if point.startswith(f"{folder}/")]


def _setting(device: str, name: str) -> Path:
    return Path("/sys/block", Path(device).name, "queue", name)


def _read_setting(device: str, name: str) -> str:
    """A choice reads like "[none] kyber"."""
    return _setting(device, name).read_text().split("[")[-1].split("]")[0].strip()


def _set_queue(device: str, settings: dict[str, str]) -> None:
    for name, value in settings.items():
        if _read_setting(device, name) != value:
            _setting(device, name).write_text(value)
