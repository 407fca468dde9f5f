# SPDX-License-Identifier: GPL-3.0-or-later
"""Blame from the link matrix."""

from __future__ import annotations

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.judge.matrix import culprits

from tests.support.judging import doctor, fleet, judged, named, not_passed, only, refit, scale
from tests.support.simulate import LINK, Fault


@pytest.mark.parametrize("hosts", [3, 4, 20])
@pytest.mark.parametrize(
    ("fault", "side"),
    [("slow_nic", "sending and receiving"), ("slow_sender", "sending"), ("slow_receiver", "receiving")],
)
def test_a_slow_host_is_named_with_its_direction_and_not_its_partners(hosts, fault, side):
    report = judged(fleet("network", Fault(fault, 1), hosts=hosts, noise=0.01))
    assert named(report) == [("slow_nic", "repo02")]
    assert f"when {side} on" in only(report, "slow_nic").message
    assert not_passed(report) == {"repo02": "fail"}


def test_a_path_that_is_bad_both_ways_is_one_finding():
    report = judged(fleet("network", Fault("slow_path", 0, peer=2, factor=0.7), Fault("slow_path", 2, peer=0), hosts=3))
    assert named(report) == [("slow_link", "repo01", "repo03")]


def test_many_faults_at_once_are_each_named():
    faults = [Fault("slow_nic", 0, factor=0.5), Fault("slow_receiver", 1), Fault("slow_path", 2, peer=3, factor=0.6)]
    report = judged(fleet("network", *faults, Fault("dead", 5), hosts=6))
    expected = [("slow_nic", "repo01"), ("slow_link", "repo03", "repo04"), ("slow_nic", "repo02")]
    assert named(report) == [*expected, ("unreachable", "repo06")]


def test_a_host_with_one_partner_cannot_be_told_from_the_path():
    (culprit,) = culprits({("a", "s"): 0.5, ("s", "a"): 0.5}, [("b", "s"), ("s", "b")])
    assert {culprit.host, culprit.peer} == {"a", "s"}


def test_a_nic_that_negotiated_less_than_its_group_fails_unless_that_is_declared():
    run = fleet("network", Fault("negotiated", 3, factor=0.5))
    assert named(judged(run)) == [("nic_speed", "repo04")]
    assert judged(refit(run, "repo04", settings={"link_speed": LINK / 2})).verdict == "pass"


@pytest.mark.parametrize("hosts", [2, 4])
def test_a_fleet_that_is_slow_throughout_is_a_warning(hosts):
    report = judged(scale(fleet("network", hosts=hosts), 0.5, test="throughput"))
    assert (report.verdict, named(report, "warn")) == ("pass", [("under_link_speed",)])


def test_a_source_link_does_not_blame_again_what_the_network_stage_found():
    assert named(judged(fleet("network backup", Fault("slow_nic", 3)))) == [("slow_nic", "repo04")]


def probes_of(run, name, **metrics):
    return doctor(run, {"test": "latency"}, metrics=lambda one: one.metrics | (metrics if name in one.hosts else {}))


def test_a_port_that_drops_jumbo_frames_fails_its_host():
    assert named(judged(probes_of(fleet("network"), "repo02", path_mtu=1500))) == [("path_mtu", "repo02")]


def test_a_smaller_mtu_on_one_nic_is_a_warning():
    run = doctor(
        fleet("network"), {"test": "latency", "peer": "repo04"}, metrics=lambda one: one.metrics | {"path_mtu": 1500}
    )
    report = judged(refit(run, "repo04", nic={"mtu": 1500}))
    assert (report.verdict, named(report, "warn")) == ("pass", [("mtu_mismatch", "repo04")])


def test_loss_is_laid_at_the_host_that_all_lossy_paths_share():
    assert named(judged(probes_of(fleet("network"), "repo03", loss=0.05)), "warn") == [("packet_loss", "repo03")]
