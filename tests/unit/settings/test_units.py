# SPDX-License-Identifier: GPL-3.0-or-later
"""Quantities in their usual spellings."""

from __future__ import annotations

import contextlib
import math

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.settings import units
from hypothesis import given, settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
gaps = st.sampled_from(["", " ", "\u00a0", "\u202f"])
cases = st.sampled_from([str, str.lower, str.upper])
hundredths = st.integers(1, 99_999)
marks = st.sampled_from(".,")
READERS = (units.size, units.rate, units.link_speed, units.duration, units.share, units.ratio, units.count)


def decimal(amount, mark):
    return f"{amount // 100}{mark}{amount % 100:02}"


@seeded
@given(hundredths, marks, gaps, st.integers(1, 4), st.sampled_from([("B", 1000), ("iB", 1024), ("", 1024)]), cases)
def test_sizes(amount, mark, gap, power, suffix, case):
    typed = decimal(amount, mark) + gap + case("KMGT"[power - 1] + suffix[0])
    assert abs(units.size(typed) - amount * suffix[1] ** power / 100) <= 1


@seeded
@given(hundredths, marks, gaps, st.integers(1, 3), st.sampled_from(["bit", "bit/s", "bits/sec"]), cases)
def test_bits_are_an_eighth_of_bytes(amount, mark, gap, power, suffix, case):
    number, prefix = decimal(amount, mark) + gap, "KMG"[power - 1]
    expected = amount / 100 * 1000**power
    assert units.rate(f"{number}{prefix}B/s") == pytest.approx(expected)
    assert units.rate(number + case(prefix + suffix)) == pytest.approx(expected / 8)
    assert units.link_speed(number + case(prefix + suffix)) == pytest.approx(expected / 8)


@seeded
@given(st.integers(0, 99), st.integers(0, 59), st.integers(1, 59), gaps, cases)
def test_the_parts_of_a_duration_add_up(hours, minutes, seconds, gap, case):
    typed = case(gap.join(map(str, (hours, "h", minutes, "min", seconds, "s"))))
    assert units.duration(typed) == 3600 * hours + 60 * minutes + seconds


@seeded
@given(st.integers(0, 10_000), marks, gaps)
def test_percentages(amount, mark, gap):
    assert units.share(f"{decimal(amount, mark)}{gap}%") == pytest.approx(amount / 10_000)


@seeded
@given(st.integers(1, 999), st.integers(0, 999))
def test_a_comma_before_three_digits_is_never_guessed_at(whole, rest):
    for read, unit in ((units.size, "MB"), (units.rate, "MB/s"), (units.duration, "s"), (units.count, "")):
        with pytest.raises(ValueError, match="thousands or decimals"):
            read(f"{whole},{rest:03}{unit}")


@settings(seeded, max_examples=200)
@given(st.text("0123456789.,eE+-_ :/%xkMGiBbpshm²", max_size=8) | st.floats() | st.integers() | st.booleans())
def test_anything_gives_a_finite_amount_or_a_message(value):
    for read in READERS:
        with contextlib.suppress(ValueError):
            amount = read(value)
            assert math.isfinite(amount)
            assert amount > 0 or (read is units.share and amount == 0)


@pytest.mark.parametrize(
    ("read", "typed", "expected"),
    [
        (units.size, "1,5 GB", 1.5e9),
        (units.size, "1_000_000", 1e6),
        (units.size, "100B", 100),
        (units.rate, "25GbE", 25e9 / 8),
        (units.rate, "1 GigE", 1e9 / 8),
        (units.rate, "100mbps", 1e8 / 8),
        (units.rate, "100mib/s", 100 * 2**20),
        (units.rate, "350 MB/S", 350e6),
        (units.link_speed, "25gb", 25e9 / 8),
        (units.link_speed, "2,5G", 2.5e9 / 8),
        (units.duration, "250µs", 250e-6),
        (units.count, "010", 10),
    ],
)
def test_spellings(read, typed, expected):
    assert read(typed) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("read", "typed", "cause"),
    [
        (units.size, "10Gb", "bits or bytes"),
        (units.size, 10, "add the unit"),
        (units.size, "1024,4096", "whole number of bytes"),
        (units.size, "1 500 MB", "space between digits"),
        (units.size, "1.000,5MB", "thousands separators"),
        (units.size, "10²MB", "not a size"),
        (units.size, "1e30", "too large"),
        (units.rate, "10GBPS", "bits or bytes"),
        (units.rate, "10Gib/s", "bits or bytes"),
        (units.link_speed, 25_000_000_000, "bits or bytes"),
        (units.duration, "1h30", "not a duration"),
        (units.duration, "0s", "more than zero"),
        (units.count, -1, "not a number"),
        (units.count, 1.5, "whole number"),
    ],
)
def test_refusals_name_the_cause(read, typed, cause):
    with pytest.raises(ValueError, match=cause):
        read(typed)
