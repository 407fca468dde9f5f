# SPDX-License-Identifier: GPL-3.0-or-later
"""What one ansible-playbook command shares between its main process, where the callback runs, and its workers."""

from __future__ import annotations

import getpass
import json
import os
import re
import secrets
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import ShakedownError
from ..model.codec import decode, encode
from .ending import Ending

# Workers are forked, so they inherit this. It works when no disk has room for a file.
_FAILURE = "_SHAKEDOWN_CALLBACK_FAILURE"


class Session:
    def __init__(self, ansible_tmp: str) -> None:
        self._folder = Path(ansible_tmp) / "shakedown"

    def begin(self) -> None:
        os.environ.pop(_FAILURE, None)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._write("keys", {"access_key": "shakedown" + secrets.token_hex(5), "secret_key": secrets.token_hex(20)})
        self._write("controller", os.getpid())

    def require_callback(self) -> None:
        if not self._folder.is_dir():
            raise ShakedownError(
                "the callback shakedown.fleet.report is not loaded, so nothing would be recorded: run one of the "
                "collection's playbooks, or set ANSIBLE_CALLBACKS_ENABLED=shakedown.fleet.report"
            )
        if failure := os.environ.get(_FAILURE):
            raise ShakedownError(failure)

    def fail(self, reason: str) -> None:
        os.environ.setdefault(_FAILURE, reason)

    def interrupt(self) -> None:
        (self._folder / "interrupted").touch()

    @property
    def is_interrupted(self) -> bool:
        return (self._folder / "interrupted").exists()

    @property
    def controller(self) -> int:
        return int(self._read("controller"))

    @property
    def store_keys(self) -> dict[str, str]:
        """The throwaway MinIO's keys. They last as long as this command."""
        return dict(self._read("keys")) if self._folder.is_dir() else {}

    @property
    def ending(self) -> Ending:
        return decode(Ending, self._read("ending"))

    @ending.setter
    def ending(self, value: Ending) -> None:
        self._write("ending", encode(value))

    def _write(self, name: str, value: object) -> None:
        (self._folder / name).write_text(json.dumps(value))

    def _read(self, name: str) -> Any:
        return json.loads((self._folder / name).read_text())


def owner(folder: Path, controller: int | None = None) -> str:
    """How a campaign introduces itself to another that wants the same host."""
    user = "someone"
    with suppress(OSError, KeyError):
        user = getpass.getuser()
    return f"run {folder.name}, by {user} on {socket.gethostname()}, process {controller or os.getppid()}"


def is_abandoned(description: str) -> bool:
    """Whether the campaign that an `owner` text describes was conducted from this machine, and is no more."""
    match = re.search(r" on (\S+), process (\d+)$", description)
    return bool(match and match[1] == socket.gethostname() and not is_conducting(int(match[2])))


def is_conducting(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    with suppress(OSError):  # Process ids are reused, and a zombie has no command line.
        return b"ansible" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return True
