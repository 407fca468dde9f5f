# SPDX-License-Identifier: GPL-3.0-or-later
"""One fleet through many runs. A run is referred to by its place in `Trend.runs`."""

from __future__ import annotations

from dataclasses import dataclass

from .measurement import Params
from .states import Verdict


@dataclass(frozen=True, kw_only=True)
class TrendRun:
    name: str
    started: float
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that differs from the last run that saw the part."""

    run: int
    what: str  # firmware, BIOS, kernel, place, drives, or the name of a tool or of an error counter
    before: str
    after: str


@dataclass(frozen=True, kw_only=True)
class Shift:
    """A change that is beyond the scatter of the runs."""

    change: float  # From the first run to the last, or across the step, as a share.
    step_at: int | None  # The first run at the new level. None for a drift.
    is_worse: bool
    reading: str


@dataclass(frozen=True, kw_only=True)
class Series:
    stage: str
    test: str
    tool: str
    params: Params
    way: str | None  # On a link: sends or receives.
    metric: str
    values: tuple[float | None, ...]  # For each run. None where it has no trusted figure.
    shift: Shift | None = None


@dataclass(frozen=True, kw_only=True)
class TrendPart:
    name: str  # Where it was last seen.
    serial: str | None  # Without one, it is followed by its name.
    events: tuple[Event, ...]
    series: tuple[Series, ...]


@dataclass(frozen=True, kw_only=True)
class Trend:
    format: int = 1
    summary: str
    threshold: float
    judged: int  # The parts with runs enough to show a shift.
    runs: tuple[TrendRun, ...]  # The oldest first.
    parts: tuple[TrendPart, ...]  # Those that got worse come first.
    gaps: tuple[str, ...] = ()  # Why a decline may have gone unseen.
    notes: tuple[str, ...] = ()
