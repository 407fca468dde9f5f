# SPDX-License-Identifier: GPL-3.0-or-later
"""The lab's model of a device, against sums that can be done on paper. Nothing here is timed."""

from pathlib import Path

import pytest
from pytest import approx

from tests.lab import LabError
from tests.lab.device import log
from tests.lab.device.kinds import KINDS
from tests.lab.device.model import Model, Service, Timeline
from tests.lab.spec import parse
from tests.lab.truth import LiveDisk

MIB = 2**20
READ, WRITE = ("read", False), ("write", False)


def disk(**keys):
    (parsed,) = parse({"name": "x", "hosts": {"a": {"disks": [keys]}}}).hosts["a"].disks
    return LiveDisk.of(parsed, Path("image"), parsed.read, parsed.write)


def near(value):
    return approx(value, rel=0.003)


@pytest.mark.parametrize(("depth", "at_once"), [(1, 1), (4, 4), (16, 8)])
def test_requests_overlap_up_to_the_slots(depth, at_once):
    assert disk(latency="20ms", slots=8, read="1GB/s").true_rate("read", 4096, depth) == near(at_once * 4096 / 0.02)


def test_a_large_block_is_cut_into_requests_and_seeks_once():
    drive = disk(latency="1ms", seek="8ms")
    assert drive.true_rate("read", MIB) == near(MIB / (0.002 + MIB / 40e6))
    assert drive.true_rate("read", MIB, 32, is_random=True) == near(MIB / (0.010 + MIB / 40e6))


def test_inner_tracks_are_slower():
    drive = disk(slope=0.5)
    assert drive.true_rate("write", MIB, position=1.0) == near(20e6)
    assert drive.true_rate("write", MIB, span=drive.size) == near(20e6 / 0.6931)  # The mean of 1/rate gives ln 2.


def test_legs_and_streams_share_the_head():
    drive = disk(seek="8ms", write="20MB/s")
    assert drive.true_mixed_rate([READ], MIB) == near(40e6)
    assert drive.true_mixed_rate([READ], MIB, streams=2) == near(MIB / (0.008 + MIB / 40e6))
    assert drive.true_mixed_rate([READ, WRITE], MIB) == near(2 * MIB / (0.016 + MIB / 40e6 + MIB / 20e6))


def test_the_cache_fills_and_drains_only_when_idle():
    timeline = Timeline(Model(size=10**6, read=100, write=100, cache=200, drain=10))
    assert timeline.transfer(0, "write", 0, 300, 0).end == 2 + 10
    assert timeline.transfer(12, "read", 300, 100, 0).end == 13
    assert timeline.transfer(13, "write", 400, 100, 0).end == 23
    assert timeline.transfer(28, "write", 500, 100, 0).end == 28 + 0.5 + 5


def test_a_flush_waits_for_earlier_requests_and_holds_up_later_ones():
    timeline = Timeline(Model(size=10**6, read=100, write=100, slots=4, flush=3))
    timeline.transfer(0, "write", 0, 100, 0)
    assert timeline.flush(0) == Service(end=4, busy=3)
    assert timeline.transfer(0, "read", 100, 100, 0).end == 5
    assert disk(latency="2ms", flush="5ms").true_sync_latency(4096) == near(0.007 + 4096 / 40e6)


@pytest.mark.parametrize("kind", KINDS)
def test_no_kind_outruns_the_server(kind):
    assert disk(kind=kind).true_rate("read", MIB, 64) <= 100e6
    assert disk(kind=kind).true_rate("read", 4096, 64) / 4096 <= 1550


def test_the_kinds_have_their_habits():
    raid, smr = disk(kind="raid"), disk(kind="smr")
    assert raid.true_rate("read", MIB, 32) / raid.true_rate("read", MIB) == near(8)
    assert smr.true_rate("write", MIB) == disk(kind="hdd").true_rate("write", MIB)
    assert smr.drained_rate == near(MIB / (0.0012 + MIB / 8e6))
    assert disk(kind="smr", cache=0).drained_rate == smr.true_rate("write", MIB)


def test_a_plain_disk_has_only_its_two_limits():
    plain = disk(read="60MB/s", write="40MB/s")
    assert plain.model is None
    assert plain.true_rate("read", 4096, is_random=True) == 60e6
    assert plain.true_mixed_rate([READ, WRITE, WRITE], MIB) == 60e6
    with pytest.raises(LabError, match="plain disk"):
        plain.served()


@pytest.mark.parametrize(
    "keys", [{"kind": "tape"}, {"slots": 0}, {"lanes": 2}, {"slope": 0}, {"seek": "-1ms"}, {"cache": "1MiB"}]
)
def test_a_wrong_key_is_named(keys):
    with pytest.raises(LabError, match="|".join([*keys, "drain"])):
        disk(**keys)


def test_the_log_sums_what_lies_between_two_times(tmp_path):
    writer = log.Writer(tmp_path / "log")
    writer.add(10.01, "read", 100, 0.2, Service(0, 0.01, is_seek=True))
    writer.add(10.09, "read", 300, 0.6, Service(0, 0.03))
    writer.add(12.05, "write", 50, 0.0, Service(0, 0.05))
    writer.add(12.06, "flush", 0, 0.0, Service(0, 0.01))
    whole = log.read(tmp_path / "log", 10, 12.06)
    assert whole.read == log.Work(bytes=400, requests=2, seeks=1, busy=0.04, position=0.5)
    assert whole.rate == approx(450 / 0.1)
    assert [step.write.bytes for step in whole.steps] == [0, 50]
    assert log.read(tmp_path / "log", 10.05, 11).read.bytes == approx(200)
    assert log.read(tmp_path / "log", 11, 12).rate == 0
