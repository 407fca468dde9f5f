# SPDX-License-Identifier: GPL-3.0-or-later
"""What a job has done to the host, written down before it is done, so that it can be undone after a crash."""

from __future__ import annotations

import os
import re
import threading
from contextlib import suppress
from typing import Any

from ._text import from_json, read_text, to_json


class Ledger:
    """An append-only file of [table, key, value] lines. The last value counts, and null withdraws the key.

    Tables: job (token, boot, supervisor, damaged), folders (path: mount point), file_systems (path: id), started (step
    id), processes (step id: pid and start), receipts (kind and subject: receipt).
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._tables: dict[str, dict[str, Any]] = {}
        self._unwritten = b""
        self._lock = threading.Lock()
        # A power cut leaves NUL bytes in place of what had not reached the disk, right up against a whole line.
        for line in re.split("[\n\0]+", read_text(path)):
            with suppress(ValueError, TypeError):  # Torn by a crash or a full disk.
                self._apply(*from_json(os.fsencode(line)))

    def _apply(self, table: str, key: str, value: Any) -> None:
        self._tables.setdefault(table, {})[key] = value

    def table(self, name: str) -> dict[str, Any]:
        return {key: value for key, value in self._tables.get(name, {}).copy().items() if value is not None}

    def mentions(self, table: str, key: str) -> bool:
        """True also of a key that was withdrawn."""
        return key in self._tables.get(table, {})

    def note(self, table: str, key: str, value: Any) -> None:
        """Record what has happened. On a full disk it waits in memory for the next write."""
        with self._lock, suppress(OSError):
            self._apply(table, key, value)
            self._unwritten += b"\n" + to_json([table, key, value])
            self._write()

    def promise(self, table: str, key: str, value: Any) -> None:
        """Record what is about to happen, durably, or raise so that it does not happen."""
        self.note(table, key, value)
        try:
            with self._lock:
                self._write(durable=True)
        except OSError:
            self.note(table, key, None)
            raise

    def flush(self) -> None:
        with self._lock, suppress(OSError):
            self._write()

    def _write(self, durable: bool = False) -> None:
        with open(self._path, "ab") as file:
            file.write(self._unwritten)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        self._unwritten = b""
