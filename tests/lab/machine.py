# SPDX-License-Identifier: GPL-3.0-or-later
"""One running host: starting it, entering it, and looking at what is on it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import rootfs
from .cgroup import Cgroup
from .spec import Host
from .system import PROJECT, LabError, call, spawn, wait_until

_FAKETIME_FILES = ("faketime_shm_", "sem.faketime_sem_")
_WATCHED = ("mnt", "tmp", "var/tmp", "dev/shm", "root", "home")


@dataclass(frozen=True)
class Machine:
    host: Host
    folder: Path
    namespace: str

    @property
    def cgroup(self) -> Cgroup:
        return Cgroup(self.namespace)

    @property
    def root(self) -> Path:
        """The host's / as seen from outside."""
        return Path(f"/proc/{self._first_pid()}/root")

    def boot(self, devices: Mapping[str, str]) -> None:
        script, log = self.folder / "boot.sh", self.folder / "log"
        script.write_text(rootfs.boot_script(self.folder, self.host, devices))
        self.cgroup.create()
        isolated = ["nsenter", f"--net=/run/netns/{self.namespace}", "unshare", "--mount", "--uts", "--ipc"]
        spawn(*self.cgroup.joined(), *isolated, "--pid", "--fork", "sh", script, log=log)
        wait_until(self.is_up, lambda: f"{self.host.name} did not start: {log.read_text()}", timeout=30)

    def is_up(self) -> bool:
        try:
            return (self.root / rootfs.PID_FILE).exists()
        except LabError:
            return False

    def command(self, argv: Sequence[object], user: str = "root") -> list[str]:
        """A command line that runs argv on the host without its network, under its throttles and its clock."""
        variables = rootfs.environment(self.host) | {"HOME": rootfs.home(user), "USER": user}
        return [
            *self.cgroup.joined(),
            *("nsenter", f"--target={self._first_pid()}", "--mount", "--uts", "--ipc", "--net", "--pid"),
            *("setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"),
            *("env", "-i", *(f"{name}={value}" for name, value in variables.items())),
            *map(str, argv),
        ]

    def purge(self, packages: Sequence[str]) -> None:
        call(*self.command(["env", "DEBIAN_FRONTEND=noninteractive", "dpkg", "--purge", *packages]))

    def contents(self) -> list[str]:
        """Files, processes and listening ports, one to a line."""
        return sorted({*self._files(), *self._processes(), *self._ports()})

    def _first_pid(self) -> int:
        for pid in self.cgroup.pids():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                status = Path(f"/proc/{pid}/status").read_text().splitlines()
                if any(line.startswith("NSpid:") and line.endswith("\t1") for line in status):
                    return pid
        raise LabError(f"{self.host.name} is not running")

    def _files(self) -> Iterator[str]:
        root = self.root
        for watched in _WATCHED:
            for folder, folders, files in os.walk(root / watched):
                # The project is the machine's, and may lie in a home folder.
                inside = Path("/", Path(folder).relative_to(root))
                folders[:] = [name for name in folders if name != ".ansible" and inside / name != PROJECT]
                names = [name for name in folders + files if not name.startswith(_FAKETIME_FILES)]
                yield from (f"file /{Path(folder, name).relative_to(root)}" for name in names)

    def _processes(self) -> Iterator[str]:
        for process in (self.root / "proc").glob("[0-9]*"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                command = (process / "cmdline").read_text(errors="replace").replace("\0", " ").strip()
                if command and not (process / "comm").read_text().startswith("sshd"):
                    yield f"process {process.name} {command}"

    def _ports(self) -> Iterator[str]:
        for line in call("ss", "--net", self.namespace, "-Hlntu").splitlines():
            protocol, _state, _received, _sent, local, *_ = line.split()
            yield f"port {protocol} {local}"
