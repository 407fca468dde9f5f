# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a row of figures drifts or steps, by more than runs scatter."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from ..compare.inference import special

FEWEST_RUNS = 4
RISK = 0.04  # Of naming any part of a steady fleet.
GROSS = 0.25  # The last run against the median of the others.
_MEDIAN_STEP = 0.6745 * math.sqrt(2)  # Between two draws of a normal distribution with a deviation of 1.
_MOST_BORROWED = 8  # Degrees of freedom that like parts lend. More would blame a part for scattering more than they.
_LEAST_SCATTER = 0.002

Points = Sequence[tuple[int, float]]  # A run's number, and the logarithm of its figure.


class Scatter(NamedTuple):
    deviation: float
    freedom: int


class Fit(NamedTuple):
    change: float  # A logarithm.
    step_at: int | None
    residue: float  # The sum of squares that it leaves.
    weight: float  # The variance of `change` is that of a point, over this.


def scatter_of(alike: Sequence[Points]) -> Scatter:
    """From one run to the next, so that neither a step nor one odd part counts."""
    steps = [abs(later - earlier) for points in alike for (_, earlier), (_, later) in pairwise(points)]
    return Scatter(median(steps) / _MEDIAN_STEP, min((len(steps) - len(alike[0]) + 1) // 3, _MOST_BORROWED))


def shift_in(points: Points, scatter: Scatter, *, tests: int, threshold: float) -> Fit | None:
    """The line or step that fits best, if chance cannot explain it in any of so many `tests`, or a gross change."""
    line, steps = _fit(points, [at for at, _ in points], None), list(_steps(points))
    best = min([line, *steps], key=lambda fit: fit.residue)
    borrowed = max(scatter.freedom, 0)
    freedom = len(points) - 2 + borrowed
    variance = max((best.residue + borrowed * scatter.deviation**2) / freedom, _LEAST_SCATTER**2)
    chance = 2 * special().stdtr(freedom, -abs(best.change) * math.sqrt(best.weight / variance))
    is_sure = chance * tests * 2 * (1 if best is line else len(steps)) < RISK
    if is_sure and abs(math.expm1(best.change)) >= threshold:
        return best
    # A part that comes and goes scatters so much that no fit is sure.
    last = points[-1][1] - median(value for _, value in points[:-1])
    return Fit(last, points[-1][0], 0, 0) if abs(math.expm1(last)) >= max(GROSS, threshold) else None


def _steps(points: Points) -> Iterator[Fit]:
    for start, _ in points[1:]:
        yield _fit(points, [at >= start for at, _ in points], start)


def _fit(points: Points, shape: Sequence[float], step_at: int | None) -> Fit:
    span, middle, level = max(shape) - min(shape), fmean(shape), fmean(value for _, value in points)
    pairs = [((x - middle) / span, value - level) for x, (_, value) in zip(shape, points, strict=True)]
    weight = sum(x * x for x, _ in pairs)
    change = sum(x * y for x, y in pairs) / weight
    return Fit(change, step_at, sum((y - change * x) ** 2 for x, y in pairs), weight)
