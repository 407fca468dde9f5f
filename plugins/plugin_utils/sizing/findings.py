# SPDX-License-Identifier: GPL-3.0-or-later
"""What the sizing has to say on page one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from ..model import human
from ..model.report import Finding
from ..model.sizing import Chain, JobPoint, Sizing, Window


def findings(sizing: Sizing) -> list[Finding]:
    return [
        *(finding for window in sizing.windows for finding in _misfits(window)),
        *_beaten_ceilings(sizing.jobs),
        *_limits(sizing.chains),
    ]


def _misfits(window: Window) -> Iterator[Finding]:
    warning = partial(
        Finding, severity="warn", host=window.host, target=window.target, stage="backup", test=window.test
    )
    checks = (
        ("window_missed", "nightly_s", window.fits_window, window.window_s, "a night's run takes", "allowed"),
        ("restore_too_slow", "restore_s", window.fits_restore, window.restore_target_s, "a restore takes", "allowed"),
        ("space_short", "peak_bytes", window.fits_space, window.free_bytes, "the backups need up to", "free"),
    )
    for kind, metric, fits, limit, needs, available in checks:
        if fits is False and limit is not None:
            needed = getattr(window, metric)
            message = f"{_place(window)}: {needs} {human.quantity(metric, needed)}"
            message += f", but only {human.quantity(metric, limit)} is {available}."
            yield warning(kind=kind, metric=metric, measured=needed, required=limit, message=message)


def _beaten_ceilings(points: Iterable[JobPoint]) -> Iterator[Finding]:
    fastest = {(point.host, point.variant): point for point in sorted(points, key=lambda point: point.bytes_per_s)}
    for point in fastest.values():
        if point.beaten and point.ceiling:
            yield Finding(
                kind="beats_ceiling",
                severity="warn",
                host=point.host,
                stage="job",
                test=point.variant,
                metric="bytes_per_s",
                measured=point.bytes_per_s,
                message=f"{point.host}: {point.variant} reached {human.rate(point.bytes_per_s)} with "
                f"{human.plural(point.tasks, 'task')}, {human.percent(point.bytes_per_s / point.ceiling - 1)} above "
                f"its chain's ceiling of {human.rate(point.ceiling)}. Either a limit is understated, or the job read "
                "from a cache, skipped data, or reduced it more than shakedown_workload says.",
            )


def _limits(chains: Iterable[Chain]) -> Iterator[Finding]:
    """One for each target, from its full backup. A chain of one link has no weakest."""
    fulls = (chain for chain in chains if chain.test == "active_full" and chain.next_limit)
    fastest = {(chain.host, chain.target): chain for chain in sorted(fulls, key=lambda chain: chain.ceiling)}
    for chain in fastest.values():
        yield Finding(
            kind="chain_limit",
            severity="info",
            host=chain.host,
            target=chain.target,
            stage="backup",
            test=chain.test,
            metric="bytes_per_s",
            measured=chain.ceiling,
            message=f"{_place(chain)}: {chain.reading}",
        )


def _place(answer: Window | Chain) -> str:
    block = f" at {human.size(answer.block)}" if answer.block else ""
    return f"{answer.host} {answer.target}, {answer.test.replace('_', ' ')}{block}"
