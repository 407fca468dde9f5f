# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether every unit of one side beats every unit of the other. That needs no sample of the model, only repeats."""

from __future__ import annotations

import math
from dataclasses import replace

from ..model.grouping import grouped
from .inference import Contrast, Estimate, over_repeats, units
from .samples import Values


def lead_of_every_unit(first: Values, second: Values, alpha: float) -> int:
    """1 if the second side's figures are the higher, -1 if the first's are, and otherwise 0.

    The lead is claimed only if every pair shows it, so the pairs need not share `alpha` (Berger, 1982).
    """
    ones, others = _each_unit(first), _each_unit(second)
    if not ones or not others:
        return 0
    if _is_above(others, ones, alpha):
        return 1
    return -1 if _is_above(ones, others, alpha) else 0


def _is_above(high: list[Estimate], low: list[Estimate], alpha: float) -> bool:
    """Of units with as many repeats, only the one nearest to the other side can decide."""
    lowest = {one.count: one for one in sorted(high, key=lambda one: -one.mean)}.values()
    highest = {one.count: one for one in sorted(low, key=lambda one: one.mean)}.values()
    pairs = (Contrast(one.mean - other.mean, (one, other), "repeats") for one in lowest for other in highest)
    return all(pair.value > pair.half_width(alpha) for pair in pairs)


def _each_unit(values: Values) -> list[Estimate]:
    """Units of one side are alike, so all their repeats tell of one noise. Empty if none was repeated."""
    hosts = grouped(values, lambda part: (part.host, part.peer)).values() if units(values) > 1 else [list(values)]
    each = [over_repeats({part: values[part] for part in parts}) for parts in hosts]
    if not (freedom := sum(one.count - 1 for one in each)):
        return []
    noise = math.fsum(one.variance * one.count * (one.count - 1) for one in each) / freedom
    return [replace(one, variance=noise / one.count, pooled_freedom=freedom) for one in each]
