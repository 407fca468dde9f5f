# SPDX-License-Identifier: GPL-3.0-or-later
"""A run's figures, turned into answers in backup terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..model import human
from ..model.report import Figure
from ..model.run import Run
from ..model.sizing import Chain, JobPoint, Sizing, Window
from .backup_window import window_of
from .chains import RESTORES, chain_of
from .jobs import chains_of_proxy, job_points
from .rates import MeasuredRates
from .streams import enough_streams

_WITHOUT_STREAMS = ("fast_clone", "fast_clone_restore")


def size_up(run: Run, figures: Sequence[Figure]) -> Sizing:
    measured = MeasuredRates(run, figures)
    chains = [
        chain_of(measured, sweep)
        for sweep in measured.sweeps
        if sweep.target and sweep.test != "source_read" and not sweep.params.get("cached")
    ]
    jobs = job_points(measured, chains)
    return Sizing(
        sweeps=tuple(sweep for sweep in measured.sweeps if sweep.test not in _WITHOUT_STREAMS),
        chains=tuple(_with_jobs(measured, chains, jobs)),
        windows=tuple(_windows(run, chains)),
        jobs=tuple(jobs),
    )


def _windows(run: Run, chains: Iterable[Chain]) -> Iterator[Window]:
    by_target: dict[tuple[str, str], list[Chain]] = defaultdict(list)
    for chain in chains:
        by_target[chain.host, chain.target].append(chain)
    for (name, _), own in by_target.items():
        host = run.hosts[name]
        for chain in own:
            if host.settings.workload and chain.test not in RESTORES:
                siblings = {other.test: other for other in own if other.block == chain.block}
                yield window_of(chain, siblings, host, host.settings.workload)


def _with_jobs(measured: MeasuredRates, chains: Sequence[Chain], jobs: Sequence[JobPoint]) -> list[Chain]:
    """Where the real product can only have used one chain, that chain says what it reached."""
    tried: dict[int, list[JobPoint]] = defaultdict(list)
    for proxy in dict.fromkeys(point.host for point in jobs):
        usable = chains_of_proxy(measured, proxy, chains)
        if len(usable) == 1:
            tried[id(usable[0])] += [point for point in jobs if point.host == proxy]
    return [_as_tried(chain, tried[id(chain)]) if id(chain) in tried else chain for chain in chains]


def _as_tried(chain: Chain, points: Sequence[JobPoint]) -> Chain:
    best = max(points, key=lambda point: point.bytes_per_s)
    curve = [
        (point.tasks, point.bytes_per_s) for point in points if (point.host, point.variant) == (best.host, best.variant)
    ]
    share = human.percent(best.bytes_per_s / chain.ceiling)
    reading = f"The real job reached {human.rate(best.bytes_per_s)}, {share} of the ceiling"
    if len(curve) > 1:
        reading += f", and is best run with {human.plural(enough_streams(curve) or best.tasks, 'task')}"
    reading += ": it beats its own ceiling, so one of the limits is understated." if best.beaten else "."
    return replace(chain, measured=best.bytes_per_s, beaten=best.beaten, reading=f"{chain.reading} {reading}")
