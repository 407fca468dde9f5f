# SPDX-License-Identifier: GPL-3.0-or-later
"""A run's figures, turned into answers in backup terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ...model.run import Run
from ...model.sizing import Chain, Sizing, Window
from .backup_window import window_of
from .chains import RESTORES, chain_of
from .estate.answer import estates
from .rates import MeasuredRates

_WITHOUT_STREAMS = ("fast_clone", "fast_clone_restore")


def size_up(measured: MeasuredRates) -> Sizing:
    chains = [
        chain_of(measured, sweep)
        for sweep in measured.sweeps
        if sweep.target and sweep.test != "source_read" and not sweep.params.get("cached")
    ]
    return Sizing(
        sweeps=tuple(sweep for sweep in measured.sweeps if sweep.test not in _WITHOUT_STREAMS),
        chains=tuple(chains),
        windows=tuple(_windows(measured.run, chains)),
        estate=tuple(estates(measured, chains)),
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
