# SPDX-License-Identifier: GPL-3.0-or-later
"""Which tool wrote a text, and what it states."""

from __future__ import annotations

import math
from typing import Protocol

from ..model.refusal import RefusalError
from ..model.stated import Stated
from .readers import dd, diskspd, fio, iozone, iperf2, iperf3, warp


class Reader(Protocol):
    def recognises(self, text: str) -> bool: ...

    def runs(self, text: str) -> list[str]: ...

    def read(self, run: str, file_name: str) -> list[Stated]:
        """Raises RefusalError for a run that failed."""


READERS: dict[str, Reader] = {
    "dd": dd,
    "diskspd": diskspd,
    "fio": fio,
    "iozone": iozone,
    "iperf2": iperf2,
    "iperf3": iperf3,
    "warp": warp,
}


def tools_of(text: str) -> list[str]:
    """A saved terminal may hold several."""
    return [name for name, reader in READERS.items() if reader.recognises(text)]


def stated_in(text: str, tool: str, file_name: str) -> list[Stated]:
    """One run that failed refuses all, since the others are then a chosen few."""
    reader, found, place = READERS[tool], [], ""
    try:
        runs = reader.runs(text)
        for number, run in enumerate(runs, 1):
            place = f"run {number} of {len(runs)}: " if len(runs) > 1 else ""
            found += reader.read(run, file_name)
    except RefusalError as refusal:
        raise RefusalError(f"{place}{refusal}") from None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise RefusalError(f"{place}it is damaged, or not in a form that {tool} is known to write") from None
    if not found or not all(math.isfinite(value) and value >= 0 for one in found for value in one.metrics.values()):
        raise RefusalError("it holds no figure that can be true")
    return found
