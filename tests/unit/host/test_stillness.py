"""A disk's rests, from a look at its counters five times a second."""

import pytest
from ansible_collections.shakedown.fleet.plugins.module_utils._stillness import MOST_KEPT, DiskWatch


def rests(seconds, rate, is_looking=lambda _: True):
    watch, moved = DiskWatch("sda", 0, 500, 500), 500
    for tick in range(1, 5 * seconds + 1):
        moved += rate((tick - 1) / 5) // 5
        if is_looking(tick / 5):
            watch.see(tick / 5, 500, moved, moved - 500)
    return [(rest["started"], rest["seconds"]) for rest in watch.summary()["rests"]]


@pytest.mark.parametrize("trickle", [0, 20_000])
def test_three_seconds_in_an_hour_are_seen(trickle):
    assert rests(3600, lambda now: trickle if 1800 <= now < 1803 else 10**8) == [(1800, 3)]


def test_a_disk_that_has_finished_is_not_resting():
    assert rests(40, lambda now: 10**8 if now < 20 else 0) == []


def test_time_in_which_the_sampler_did_not_run_does_not_count():
    assert rests(40, lambda now: 0 if 20 <= now < 25 else 10**8, lambda now: not 20.2 < now < 24.8) == []


def test_the_longest_of_many_are_kept():
    found = rests(600, lambda now: 0 if now % 10 < 2 or 500 <= now < 505 else 10**8)
    assert (len(found), found[0]) == (MOST_KEPT, (500, 5))
