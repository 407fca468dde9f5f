# SPDX-License-Identifier: GPL-3.0-or-later
"""A control group: it limits a host's disks, and knows every process that the host started."""

from __future__ import annotations

import contextlib
import os
import signal
from dataclasses import dataclass
from pathlib import Path

from .system import wait_until

_V1 = Path("/sys/fs/cgroup/blkio")
_ROOT = _V1 if _V1.is_dir() else _V1.parent


@dataclass(frozen=True)
class Cgroup:
    name: str

    @staticmethod
    def starting_with(prefix: str) -> list[Cgroup]:
        return [Cgroup(path.name) for path in _ROOT.glob(f"{prefix}*")]

    @property
    def path(self) -> Path:
        return _ROOT / self.name

    def create(self) -> None:
        if _ROOT != _V1:
            (_ROOT / "cgroup.subtree_control").write_text("+io")
        self.path.mkdir(exist_ok=True)

    def joined(self) -> list[str]:
        """The start of a command line whose remainder runs in this group."""
        return ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(self.path / "cgroup.procs")]

    def pids(self) -> list[int]:
        try:
            return [int(pid) for pid in (self.path / "cgroup.procs").read_text().split()]
        except FileNotFoundError:
            return []

    def throttle(self, device: str, read: float, write: float) -> None:
        """Limit a device, given as major:minor, to so many bytes per second. Zero lifts the limit."""
        if _ROOT == _V1:
            (self.path / "blkio.throttle.read_bps_device").write_text(f"{device} {read:.0f}")
            (self.path / "blkio.throttle.write_bps_device").write_text(f"{device} {write:.0f}")
        else:
            (self.path / "io.max").write_text(f"{device} rbps={round(read) or 'max'} wbps={round(write) or 'max'}")

    def remove(self) -> None:
        """End every process, then the group."""
        if not self.path.exists():
            return
        self._kill()
        # A process cannot die while its I/O waits in the throttle.
        for device in self._throttled():
            self.throttle(device, 0, 0)
        wait_until(self._try_removing, lambda: f"processes {self.pids()} of {self.name} do not end")

    def _throttled(self) -> set[str]:
        rules = [*self.path.glob("blkio.throttle.*_bps_device"), *self.path.glob("io.max")]
        return {line.split()[0] for rule in rules for line in rule.read_text().splitlines()}

    def _kill(self) -> None:
        for pid in self.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def _try_removing(self) -> bool:
        self._kill()
        with contextlib.suppress(OSError):
            self.path.rmdir()
        return not self.path.exists()
