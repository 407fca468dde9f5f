# SPDX-License-Identifier: GPL-3.0-or-later
"""QEMU's monitor, through which hardware is changed from outside the guest."""

from __future__ import annotations

import json
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from ..system import LabError


@dataclass(frozen=True)
class Monitor:
    path: Path

    def execute(self, command: str, **arguments: object) -> Any:
        """Run a QMP command. QEMU serves one client at a time, so no connection is kept."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(60)
            connection.connect(str(self.path))
            with connection.makefile("rw") as stream:
                _ask(stream, "qmp_capabilities", {})
                return _ask(stream, command, arguments)

    def human(self, line: str) -> None:
        """Run a command that QMP lacks. These tell of failure only in prose."""
        answer = self.execute("human-monitor-command", **{"command-line": line}).strip()
        if answer and not answer.startswith("OK"):
            raise LabError(f"QEMU refused {line}: {answer}")


def _ask(stream: TextIO, command: str, arguments: dict[str, object]) -> Any:
    print(json.dumps({"execute": command, "arguments": arguments}), file=stream, flush=True)
    for message in map(json.loads, stream):  # The greeting and events come in between.
        if "error" in message:
            raise LabError(f"QEMU refused {command}: {message['error']['desc']}")
        if "return" in message:
            return message["return"]
    raise LabError(f"QEMU ended before it answered {command}")
