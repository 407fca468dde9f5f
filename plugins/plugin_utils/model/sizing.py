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


@dataclass(frozen=True, kw_only=True)
class Sizing:
    sweeps: tuple[Sweep, ...] = ()
    chains: tuple[Chain, ...] = ()
    windows: tuple[Window, ...] = ()
    jobs: tuple[JobPoint, ...] = ()
