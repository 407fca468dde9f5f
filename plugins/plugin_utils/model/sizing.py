# SPDX-License-Identifier: GPL-3.0-or-later
"""The answers in backup terms. Rates are bytes per second, and times are seconds."""

from __future__ import annotations

from dataclasses import dataclass, field

from .measurement import Params


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """One mode on one target, over stream counts."""

    host: str
    target: str | None
    test: str
    params: Params  # Without the streams.
    points: tuple[tuple[float, float], ...]  # (streams, effective rate)
    enough: int | None  # Where gains stop. None while they are still rising.
    peak: int
    declines_at: int | None
    reading: str


@dataclass(frozen=True, kw_only=True)
class Chain:
    """From sources over the network to a repository's target, in one mode."""

    host: str
    target: str
    test: str
    sources: tuple[str, ...]
    limits: dict[str, float]  # By link: source, network, target. One that was not measured is absent.
    ceiling: float
    limited_by: str
    next_limit: str | None
    streams: int | None  # To configure.
    reading: str
    block: int | None = None
    # The limits and the ceiling are in data before reduction: network and target are as measured, times this.
    reduction: float = 1.0
    expected: float | None = None  # With `streams`. It can be a little under the ceiling, which takes every peak.
    measured: float | None = None  # The best rate of the real product, where it can only have used this chain.
    beaten: bool = False  # That rate is above the ceiling.


@dataclass(frozen=True, kw_only=True)
class Window:
    """What the workload takes on one target in one way of working. None: not applicable, or not measured."""

    host: str
    target: str
    test: str
    first_full_s: float | None
    nightly_s: float | None
    weekly_s: float | None
    restore_s: float | None
    peak_bytes: float
    window_s: float | None
    restore_target_s: float | None
    fits_window: bool | None
    fits_restore: bool | None
    fits_space: bool | None
    reading: str
    block: int | None = None
    merge_s: float | None = None  # The part of `nightly_s` that merges the oldest increment into the full.
    free_bytes: float | None = None
    unmeasured: tuple[str, ...] = ()  # Links of the chain that are not known, so that the times are best cases.


@dataclass(frozen=True, kw_only=True)
class Estate:
    """What the workload takes on all sources and repositories together, in one way of working."""

    mode: str
    block: int | None
    size: float  # All the data to protect.
    sources: dict[str, float]  # Each one's part of it.
    repositories: tuple[str, ...]  # Those that have a figure for this mode.
    first_full_s: float | None
    nightly_s: float | None
    merge_s: float | None
    weekly_s: float | None
    restore_s: float | None
    peak_bytes: float
    free_bytes: float | None
    window_s: float | None
    restore_target_s: float | None
    fits_window: bool | None
    fits_restore: bool | None
    fits_space: bool | None
    fits: bool | None  # All three at once, with the data in one place. None: there is no window, or a time is unknown.
    limited_by: str | None  # What sets the night's time: source, network or target.
    limit: str | None  # Those parts in words.
    limiting_hosts: tuple[str, ...]
    change: str | None  # The smallest that would make it fit.
    unmeasured: tuple[str, ...]  # As in a window.
    assumptions: tuple[str, ...]
    reading: str


@dataclass(frozen=True, kw_only=True)
class JobPoint:
    """The real backup product, in one variant at one count of tasks."""

    host: str
    variant: str
    tasks: int
    bytes_per_s: float
    duration_s: float
    cpu: float | None
    memory: float | None
    network_bytes_per_s: float | None
    ratio: float | None  # The first variant's rate over this one's, at the same count.
    load: dict[str, float] = field(default_factory=dict)  # Share in use of source, proxy, network and repository.
    bottleneck: str | None = None
    ceiling: float | None = None  # Of the chains that it can have used.
    beaten: bool = False  # Its rate is above that ceiling.
    reading: str = ""


@dataclass(frozen=True, kw_only=True)
class Sizing:
    sweeps: tuple[Sweep, ...] = ()
    chains: tuple[Chain, ...] = ()
    windows: tuple[Window, ...] = ()
    jobs: tuple[JobPoint, ...] = ()
    estate: tuple[Estate, ...] = ()
