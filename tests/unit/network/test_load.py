# SPDX-License-Identifier: GPL-3.0-or-later
"""Enough load: several partners for a bond, and several processes for an iperf3 with one thread."""

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.render.index import ReportIndex
from ansible_collections.shakedown.fleet.plugins.plugin_utils.stages.network.links import processes
from ansible_collections.shakedown.fleet.plugins.plugin_utils.stages.network.report import network_section

from tests.support import fleets
from tests.unit.network.racks import BOND, GBIT, Rack, node, nodes

QUICK = {"profile": "quick"}


def fan_ins(fleet):
    return [(case.peer, case.network) for case in fleets.plan(fleet).cases if case.test == "fan_in"]


def bonded(count=4, **variables):
    return [node(1, cluster=BOND, **variables), *nodes(count, **variables)[1:]]


def test_a_bond_gets_a_fan_in_where_it_has_partners_and_no_tests_are_listed():
    assert fan_ins(bonded(**QUICK)) == [("h1", "cluster")]
    assert fan_ins(bonded(2, **QUICK)) == []
    assert fan_ins(bonded(**QUICK, network={"tests": ["throughput", "latency"]})) == []


def test_each_members_share_is_shown_and_the_method_repeats_the_test(tmp_path):
    rack = Rack(tmp_path, bonded(**QUICK))
    rack.counted = {("h1", "eth2"): 0.6, ("h1", "eth3"): 0.2}
    report = rack.sit()
    (fan_in,) = (one for one in report.measurements if one.test == "fan_in")
    assert fan_in.bond_shares == {"eth2": 0.75, "eth3": 0.25}
    assert "eth2 75%, eth3 25%" in str(network_section(ReportIndex(report)))
    method = {name.removeprefix("shakedown_"): value for name, value in report.method.variables.items()}
    assert fan_ins(bonded(**method)) == [("h1", "cluster")]


def test_one_member_without_counters_leaves_no_shares(tmp_path):
    rack = Rack(tmp_path, bonded(**QUICK))
    rack.counted = {("h1", "eth2"): 0.6}
    assert [one.bond_shares for one in rack.sit().measurements if one.test == "fan_in"] == [None]


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 3),
        ({"programs": {"iperf3": "iperf 3.16 (cJSON 1.7.15)"}}, 1),
        ({"network": {"processes": 2}}, 2),
        ({"networks": {"cluster": "198.51.100.0/24"}, "cluster": {"speed": None}, "facts": {"cpus": 4}}, 2),
        (
            {
                "networks": {"cluster": "198.51.100.0/24"},
                "cluster": {"speed": 10 * GBIT, "driver": "vmxnet3"},
                "facts": {"cpus": 32},
            },
            4,
        ),
    ],
)
def test_processes_follow_the_speed_of_that_network(options, count):
    opening = fleets.plan(nodes(2, **QUICK, **options))
    case = next(case for case in opening.cases if case.network == "cluster")
    assert processes(opening.fleet, case) == count


@pytest.mark.parametrize(("share", "cores", "is_marked"), [(0.5, 0.97, True), (0.5, 0.5, False), (1, 0.97, False)])
def test_a_full_core_on_a_link_with_room_is_a_lower_bound(tmp_path, share, cores, is_marked):
    rack = Rack(tmp_path, nodes(2))
    rack.slow, rack.cores = {"198.51.100.2": share}, {"h2": cores}
    report = rack.sit()
    marked = [(one.network, one.host) for one in report.measurements if "at_least" in one.marks]
    assert marked == [("cluster", "h1"), ("cluster", "h2")] * is_marked
    assert report.verdict == ("pass" if share == 1 else "incomplete" if is_marked else "fail")
