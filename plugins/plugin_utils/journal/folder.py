# SPDX-License-Identifier: GPL-3.0-or-later
"""The run folder: making it, appending to its journal, and the checksums that cover it."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from ..errors import ShakedownError
from ..settings.schema import RunSettings
from .records import JOURNAL

CHECKSUMS = "SHA256SUMS"
PENDING = ".pending"  # The work in progress. It is gone once a campaign has ended.


def locate(settings: RunSettings) -> Path:
    results = Path(settings.results_dir).expanduser().absolute()
    if settings.run:
        return results / settings.run
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    names = (stamp, *(f"{stamp}-{number}" for number in range(2, 100)))
    return next(results / name for name in names if not (results / name).exists())


def append(folder: Path, lines: str) -> None:
    """Add to the journal, durably. A last line that was torn by a crash is dropped first."""
    with (folder / JOURNAL).open("a+b") as journal:
        if journal.tell():
            journal.seek(-1, os.SEEK_END)
            if journal.read(1) != b"\n":
                journal.seek(0)
                journal.truncate(journal.read().rfind(b"\n") + 1)
        journal.write(lines.encode())
        journal.flush()
        os.fsync(journal.fileno())


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(text.encode(errors="replace"))
    draft.replace(path)


def seal(folder: Path) -> None:
    """Write the checksums, in the form that `sha256sum --check` reads."""
    write_atomically(
        folder / CHECKSUMS, "".join(f"{_digest(folder / name)}  {name}\n" for name in sorted(_files(folder)))
    )


def require_intact(folder: Path) -> None:
    """Refuse a folder whose files have changed or gone since it was sealed. One in progress has no seal yet."""
    if (folder / PENDING).is_dir() or not (folder / JOURNAL).exists():
        return
    if not (folder / CHECKSUMS).exists():
        raise ShakedownError(f"{folder} has lost its {CHECKSUMS}: restore it from a copy")
    listed = dict(line.split("  ", 1)[::-1] for line in (folder / CHECKSUMS).read_text().splitlines() if "  " in line)
    present = set(_files(folder))
    faults = [f"{name} is missing" for name in listed if name not in present]
    faults += [f"{name} has changed" for name in listed if name in present and _digest(folder / name) != listed[name]]
    faults += [] if JOURNAL in listed else [f"{JOURNAL} is not listed"]
    if faults:
        raise ShakedownError(
            f"{folder} does not match its {CHECKSUMS}: {'; '.join(faults[:5])}: restore it from a copy"
        )


def _files(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != PENDING]
        prefix = Path(parent).relative_to(folder)
        yield from ((prefix / name).as_posix() for name in names if name != CHECKSUMS and not name.startswith("."))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
