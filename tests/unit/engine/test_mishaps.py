"""Seeded mixtures of faults: every invocation ends, and a calm one afterwards leaves only true figures."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest

from tests.support.fleets import STORE, hosts, unreachable
from tests.unit.engine.runner import RATE, Crash, Site

GROUPS = {"disk": "disk_hosts", "network": "network_hosts", "s3": "s3_clients", "backup": "backup_repositories"}
SETTINGS = {
    "reconnect": 20,
    "network": {"tests": ["throughput", "fan_in"]},
    "s3": STORE | {"tests": ["put", "get"]},
    "backup": {"tests": ["restore"], "streams": "auto"},
}


def troubled(site, chance):
    """The site's methods, gone wrong at random."""
    victim, dies, interrupt = (f"h{chance.randint(1, 5)}", chance.randrange(60), chance.randrange(200))
    begun = site.moments
    faults = ({"exit_code": 1, "stdout": "", "stderr": "Input/output error"}, {"end": "deadline"}, {"stdout": "{"})
    return {
        "rate": lambda name, step: RATE * chance.choice([1, 1, 1, 0.5]),
        "delay": lambda name: 30 * (chance.random() < 0.1),
        "is_silent": lambda name, request: (name == victim and site.moments > begun + dies) or chance.random() < 0.05,
        "alter": lambda name, step, done: replace(done, **chance.choice(faults)) if chance.random() < 0.05 else done,
        "is_interrupted": lambda: site.moments > begun + interrupt,
        "crash_at": begun + chance.randrange(1, 200),
        "fleet": [unreachable(each) if chance.random() < 0.15 else each for each in site.fleet],
    }


@pytest.mark.parametrize(("stage", "seed"), [("disk", 0), ("network", 0), ("s3", 1), ("backup", 0)])
def test_any_mixture_of_faults_ends_and_can_be_made_up_for(tmp_path, stage, seed):
    chance = random.Random(f"{stage}{seed}")
    fleet = hosts(3, GROUPS[stage], repeats=chance.choice([1, 3]), **SETTINGS)
    site = Site(tmp_path, fleet, [stage])
    for invocation in range(2):
        mishaps = troubled(site, chance)
        vars(site).update(mishaps)
        with suppress(Crash):
            site.conduct(resume=bool(invocation), limit=chance.choice([None, None, ["h1", "h2"], ["h2", "h3"]]))
        for name in mishaps:
            delattr(site, name)
        site.fleet, site.crash_at = fleet, None
    measurements = site.conduct(resume=True).measurements()
    assert {name for each in measurements for name in each.hosts} == {"h1", "h2", "h3"}
    for each in measurements:
        assert each.status == "ok", each.reason
        assert 0.499 < each.metrics["bytes_per_s"] / RATE / (len(each.members) or 1) < 1.001
        assert not each.members or len(each.parts) == (len(each.members) if each.peer else 1)
        assert [attempt.attempt for attempt in (*each.earlier, each)] == list(range(1, each.attempt + 1))
