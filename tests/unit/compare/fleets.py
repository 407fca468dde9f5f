# SPDX-License-Identifier: GPL-3.0-or-later
"""Reports of imaginary fleets whose true speeds are known, and trials on them."""

from __future__ import annotations

import itertools
import random
from dataclasses import dataclass, replace

from ansible_collections.shakedown.fleet.plugins.plugin_utils.compare.runs import compare
from ansible_collections.shakedown.fleet.plugins.plugin_utils.model.host import Facts
from ansible_collections.shakedown.fleet.plugins.plugin_utils.model.measurement import Measurement
from ansible_collections.shakedown.fleet.plugins.plugin_utils.model.report import HostReport, Method, Report
from ansible_collections.shakedown.fleet.plugins.plugin_utils.settings.compare import CompareSettings


def report(name, measurements, *, version="3.33", variables=None, verdict="pass"):
    host = HostReport(verdict=verdict, groups=(), link_speed=None, facts=Facts(), versions={"fio": version})
    return Report(
        run=name,
        verdict=verdict,
        version="1.0.0",
        profile="acceptance",
        started=0,
        ended=1,
        fit_for_sign_off=True,
        method=Method(fingerprint="f", variables=variables or {}, by_host={}, tools={"fio": (version,)}),
        hosts={name: host for measurement in measurements for name in measurement.hosts},
        findings=(),
        checks=(),
        figures=(),
        measurements=tuple(measurements),
    )


def measured(host, values, metric="bytes_per_s", **fields):
    """One measurement for each repeat's value."""
    common = {"stage": "backup", "test": "active_full", "tool": "fio", "status": "ok"} | fields
    return [Measurement(host=host, repeat=at, metrics={metric: value}, **common) for at, value in enumerate(values, 1)]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Two fleets, of which the second is `gain` faster in every test."""

    hosts: int = 4
    repeats: int = 5
    tests: int = 20
    noise: float = 0.03  # Of each reading.
    host_spread: float = 0  # Between hosts of one model.
    gain: float = 0
    same_fleet: bool = False
    same_names: bool = False
    mesh: bool = False

    def fleet(self, name, chance, talents, speed):
        names = [f"{'host' if self.same_fleet or self.same_names else name}{at}" for at in range(self.hosts)]
        measurements = []
        for test, talent in enumerate(talents):
            for ends in itertools.permutations(range(self.hosts), 2 if self.mesh else 1):
                level = 1e8 * speed * min(talent[end] for end in ends)
                values = [level * chance.gauss(1, self.noise) for _ in range(self.repeats)]
                peer = names[ends[1]] if self.mesh else None
                measurements += measured(names[ends[0]], values, peer=peer, params={"streams": test + 1})
        return report(name, measurements)

    def comparison(self, seed, **settings):
        chance = random.Random(seed)

        def talents():
            return [[chance.gauss(1, self.host_spread) for _ in range(self.hosts)] for _ in range(self.tests)]

        first = talents()
        second = first if self.same_fleet else talents()
        fleets = [self.fleet("a", chance, first, 1), self.fleet("b", chance, second, 1 + self.gain)]
        return compare(fleets, CompareSettings(runs=("a", "b"), **settings))

    def false_winners(self, trials):
        """The share of comparisons between fleets of one model that have a winner which is not true.

        Units that differ may truly beat each other, so among those only a winner for the model is false.
        """
        units_differ = self.host_spread and not self.same_fleet
        each = (replace(self, gain=0).comparison(seed).rows for seed in range(trials))
        false = ([row for row in rows if row.winner and (row.scope == "model" or not units_differ)] for rows in each)
        return sum(map(bool, false)) / trials

    def found(self, trials, gain=0.1):
        """The share of tests in which the faster fleet wins."""
        rows = [row for seed in range(trials) for row in replace(self, gain=gain).comparison(seed).rows]
        return sum(row.winner == "b" for row in rows) / len(rows)
