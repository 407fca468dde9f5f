# SPDX-License-Identifier: GPL-3.0-or-later
"""Student's t on the logarithms of figures, where a difference is a ratio and noise grows with the figure."""

from __future__ import annotations

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from ..errors import ShakedownError
from .samples import Location, Values

MOST_SAMPLES = 1000
_LEAST_NOISE = 0.001  # Samples that agree exactly do so by rounding or by a throttle. That is no certainty.


@dataclass(frozen=True)
class Estimate:
    mean: float
    variance: float  # Of the mean. Meaningless below two samples.
    count: int
    jackknifed: bool = False
    pooled_freedom: int | None = None  # Where the variance comes from more samples than its own.

    @property
    def freedom(self) -> int:
        return self.pooled_freedom or self.count - 1


@dataclass(frozen=True)
class Contrast:
    """The second side's mean logarithm less the first's."""

    value: float
    terms: tuple[Estimate, ...]  # Each side's, or one for differences host by host.
    basis: str
    tries: int = 1  # The number of tests that this was the best of.

    @property
    def count(self) -> int:
        return min(term.count for term in self.terms)

    def half_width(self, alpha: float) -> float:
        error, freedom = self._error_and_freedom()
        return float(-special().stdtrit(freedom, alpha / self.tries / 2) * error)

    def p_value(self) -> float:
        error, freedom = self._error_and_freedom()
        return float(2 * self.tries * special().stdtr(freedom, -abs(self.value) / error))

    def samples_to_narrow(self, width: float, alpha: float) -> int | None:
        """How many more a side would bring the half width under `width`, if they scatter like these."""
        more = bisect.bisect(range(MOST_SAMPLES), False, key=lambda n: self._with_more(n).half_width(alpha) < width)
        return more if more < MOST_SAMPLES else None

    def _with_more(self, more: int) -> Contrast:
        terms = (replace(t, variance=t.variance * t.count / (t.count + more), count=t.count + more) for t in self.terms)
        return replace(self, terms=tuple(terms))

    def _error_and_freedom(self) -> tuple[float, float]:
        variance = sum(term.variance for term in self.terms)
        # A link runs at the pace of its slower end, which skews the samples. Allow them the least freedom.
        if any(term.jackknifed for term in self.terms):
            return math.sqrt(variance), self.count - 1
        # With equal counts Welch's statistic is Student's, and his estimate of the freedom only costs power.
        if len({(term.count, term.freedom) for term in self.terms}) == 1:
            return math.sqrt(variance), sum(term.freedom for term in self.terms)
        return math.sqrt(variance), variance**2 / sum(term.variance**2 / term.freedom for term in self.terms)


def special() -> Any:
    try:
        import scipy.special
    except ImportError:
        raise ShakedownError(
            "comparing or following runs needs SciPy in the Python that runs Ansible: "
            "install it with `python3 -m pip install scipy`, or `pipx inject ansible-core scipy`"
        ) from None
    return scipy.special


def difference(first: Values, second: Values, alpha: float) -> Contrast:
    """Hosts are the samples. Only a side with one unit falls back on its repeats."""
    sides = _side(first), _side(second)
    value = sides[1].mean - sides[0].mean
    if min(units(first), units(second)) < 2:
        return Contrast(value, sides, "repeats")
    if first.keys() != second.keys():
        return Contrast(value, sides, "hosts")
    # Equal names may be one fleet, where pairing cancels what sets hosts apart, or two, where it only costs
    # freedom. So try both, at half the risk each.
    before, after = _levels(first), _levels(second)
    changes = _over_units({part: after[part] - before[part] for part in before})
    tests = Contrast(value, sides, "hosts", 2), Contrast(value, (changes,), "paired_hosts", 2)
    return min(tests, key=lambda test: test.half_width(alpha))


def level(values: Values) -> float:
    """The logarithm of the geometric mean."""
    return _side(values).mean


def units(parts: Iterable[Location]) -> int:
    """How many independent samples the parts amount to."""
    links = [part for part in parts if part.host and part.peer]
    if not links:
        return len({part.host for part in parts})
    busiest = max(Counter(end for link in links for end in (link.host, link.peer)).values())
    if busiest == len(links):  # They all share one host.
        return 1
    senders, receivers = {link.host for link in links}, {link.peer for link in links}
    return min(len(senders), len(receivers), 2 * len(links) // busiest)


def _side(values: Values) -> Estimate:
    return _over_units(_levels(values)) if units(values) > 1 else over_repeats(values)


def over_repeats(values: Values) -> Estimate:
    """Of parts that make up one unit."""
    levels = _levels(values)
    # Deviations from each part's own level, so that a repeat that lacks a slow part does not look fast.
    deviations: dict[int, list[float]] = defaultdict(list)
    for part, repeats in values.items():
        for repeat, value in repeats.items():
            deviations[repeat].append(math.log(value) - levels[part])
    return replace(_estimate([fmean(own) for own in deviations.values()]), mean=fmean(levels.values()))


def _levels(values: Values) -> dict[Location, float]:
    return {part: fmean([math.log(value) for value in repeats.values()]) for part, repeats in values.items()}


def _over_units(levels: Mapping[Location, float]) -> Estimate:
    by_host: dict[str | None, list[float]] = defaultdict(list)
    for part, value in levels.items():
        for name in filter(None, (part.host, part.peer)):
            by_host[name].append(value)
    if not any(part.peer for part in levels):
        return _estimate([fmean(own) for own in by_host.values()])
    # Links that share a host rise and fall with it. The jackknife leaves out each host with all its links.
    total, hosts = math.fsum(levels.values()), len(by_host)
    without = [(total - math.fsum(own)) / (len(levels) - len(own)) for own in by_host.values()]
    variance = _estimate([value * (hosts - 1) for value in without]).variance
    return Estimate(total / len(levels), variance, units(levels), jackknifed=True)


def _estimate(samples: Sequence[float]) -> Estimate:
    mean, count = fmean(samples), len(samples)
    scatter = math.fsum((sample - mean) ** 2 for sample in samples) / max(count - 1, 1)
    return Estimate(mean, max(scatter, _LEAST_NOISE**2) / count, count)
