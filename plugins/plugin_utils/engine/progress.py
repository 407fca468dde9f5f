# SPDX-License-Identifier: GPL-3.0-or-later
"""A line that says how far a campaign is. The engine writes it into the run folder, and the callback shows it."""

from __future__ import annotations

from pathlib import Path

from ..journal.folder import PENDING, write_atomically
from ..judge.peers import some
from ..model import human
from ..plan.outline import with_overhead
from .state import State

_PROGRESS = "progress.txt"


def write_progress(folder: Path, state: State, now: float) -> None:
    write_atomically(folder / PENDING / _PROGRESS, _describe(state, now))


def read_progress(folder: Path) -> str:
    """What comes before any semicolon is the news. The time left follows it."""
    path = folder / PENDING / _PROGRESS
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _describe(state: State, now: float) -> str:
    stage, running = state.stage, state.running
    silent = [name for name, job in running.jobs.items() if job.silent_since and not job.is_over] if running else []
    trouble = f", no answer from {some(silent)}" if silent else ""
    trouble += f", gave up on {some(list(state.dead))}" if state.dead else ""
    if not stage.name:
        return f"Collecting what the interrupted run left on the hosts{trouble}" if running else ""
    done = f"{stage.name}: {stage.measured} of {stage.planned} measured"
    later = list(state.estimates)[list(state.estimates).index(stage.name) + 1 :]
    left = with_overhead(phase.seconds for phase in state.queue) + sum(state.estimates[name] for name in later)
    if running:
        left += max(running.start + running.seconds - now, 1)
        done += f", {stage.repeated} of them once more" if stage.repeated else ""
    return f"{done}{trouble}" + (f"; about {human.duration(round(left))} left in the campaign" if left >= 1 else "")
