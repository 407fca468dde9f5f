"""The finding `stalled`, from pauses, from a series or from the slowest request."""

from dataclasses import replace

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.model.measurement import Pause

from tests.support.judging import DISK1, doctor, fleet, judged, named, only

WRITE = {"host": "repo01", "target": DISK1, "test": "write"}
PAUSE = (Pause(target=DISK1, at=20, seconds=3),)
STALLED = [("stalled", "repo01", DISK1)]
RATE = 360e6


def disk(*, metrics=None, params=None, shares=None, **changes):
    """A write of 40 s."""
    changes |= {"metrics": lambda one: one.metrics | (metrics or {}), "ended": lambda one: one.started + 40}
    changes |= {"params": lambda one: one.params | (params or {})}
    changes |= {"series": tuple(RATE * share for share in shares)} if shares else {}
    return doctor(fleet("disk"), WRITE, **changes)


def test_a_stall_fails_the_disk_unless_it_is_waived():
    report = judged(disk(pauses=PAUSE))
    assert (report.verdict, named(report), only(report, "stalled").measured) == ("fail", STALLED, 3)
    assert judged(disk(pauses=PAUSE), waivers=[{"kind": "stalled", "reason": "Patrol read"}]).verdict == "pass"


@pytest.mark.parametrize(("cause", "found"), [("suspect", STALLED), ("retest", [])])
def test_only_a_retest_clears_it(cause, found):
    run = disk(pauses=PAUSE)
    (attempts,) = (own for own in run.attempts.values() if own[0].pauses)
    attempts.append(replace(attempts[0], pauses=(), attempt=2, cause=cause))
    assert named(judged(run)) == found


@pytest.mark.parametrize("gap", [[0, 0, 0], [0.5, 0, 0, 0.5], [0.1, 0.01, 0, 0.9]])
def test_zeros_in_the_middle_of_a_series(gap):
    finding = only(judged(disk(shares=[1] * 20 + gap + [1] * (20 - len(gap)))), "stalled")
    assert finding.measured == pytest.approx(3, abs=0.1)
    assert "after the start" in finding.message


@pytest.mark.parametrize("pauses", [None, ()])
def test_a_lone_request_that_waited(pauses):
    finding = only(judged(disk(metrics={"latency_max_s": 3.2}, pauses=pauses)), "stalled")
    assert (finding.measured, finding.metric) == (3.2, "latency_max_s")


@pytest.mark.parametrize(
    "healthy",
    [
        {"shares": [0, 0, 0] + [1] * 37},
        {"shares": [1] * 35 + [0, 0, 0, 0, 0.01]},
        {"shares": [1] * 20 + [0] + [1] * 19},
        {"shares": [1] * 20 + [0.3] * 5 + [1] * 15},
        {"pauses": PAUSE, "marks": ("cached",)},
        {"pauses": PAUSE, "metrics": {"latency_max_s": 0.02}},
        {"pauses": PAUSE, "metrics": {"bytes_per_s": 5e6, "latency_max_s": 3.4}, "params": {"block": 2**24}},
        {"pauses": (), "metrics": {"latency_max_s": 3}, "params": {"threads": 16}},
    ],
    ids=["start", "flush", "short", "slower", "buffered", "the tool rested", "large requests", "one of many waited"],
)
def test_healthy_things_are_no_stalls(healthy):
    assert "stalled" not in {finding.kind for finding in judged(disk(**healthy)).findings}


def test_a_criterion_can_limit_the_slowest_request():
    limit = {"stage": "disk", "metric": "latency_max_s", "max": "500ms"}
    assert named(judged(disk(metrics={"latency_max_s": 0.8}), criteria=[limit])) == [("criterion", "repo01", DISK1)]
