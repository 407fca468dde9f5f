# SPDX-License-Identifier: GPL-3.0-or-later
"""Raw output in the run folder: for each step, what it printed, and beside that how it went."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path

from ..model.codec import decode, encode
from ..model.job import Outcome
from .folder import write_atomically


def safe_name(name: str) -> str:
    """A name that can be one part of a path on any system. Different names stay different."""
    if re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        return name
    return (
        re.sub(r"[^A-Za-z0-9-]", "_", name)[:60] + "-" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    )


def output_path(host: str, job: str, step: str) -> str:
    return f"raw/{safe_name(host)}/{job}/{safe_name(step)}.txt"


def save(folder: Path, host: str, job: str, outcome: Outcome) -> None:
    path = folder / output_path(host, job, outcome.id)
    write_atomically(path, outcome.stdout + outcome.stderr)
    details = encode(replace(outcome, stdout="", stderr="")) | {"stdout_length": len(outcome.stdout)}
    write_atomically(path.with_suffix(".json"), json.dumps(details))


def load(folder: Path, host: str, job: str, step: str) -> Outcome:
    path = folder / output_path(host, job, step)
    details, text = json.loads(path.with_suffix(".json").read_bytes()), path.read_bytes().decode()
    split = details["stdout_length"]
    return replace(decode(Outcome, details), stdout=text[:split], stderr=text[split:])
