# SPDX-License-Identifier: GPL-3.0-or-later
"""What a bond or team can carry, read from a made-up sysfs."""

from __future__ import annotations

import json

import pytest
from ansible_collections.shakedown.fleet.plugins.module_utils import _interface

from tests.unit.host.test_hardware import lay_out


def described(root, files, name="top"):
    """Gbit/s, ports and whether it spreads, of `top` over two ports of 25 Gbit/s."""
    ports = {}
    for port in ("eth0", "eth1"):
        ports |= {f"top/lower_{port}": "", f"{port}/speed": "25000", f"{port}/carrier": "1", f"{port}/device/id": ""}
    lay_out(root / "class/net", {path: text for path, text in (ports | files).items() if text is not None})
    nic = _interface.Interface(name, str(root)).describe()
    return nic["speed"] and nic["speed"] / 125e6, nic["ports"], nic["spreads"]


def bond(mode, policy="layer2"):
    return {"top/bonding/mode": f"{mode} 4", "top/bonding/xmit_hash_policy": f"{policy} 0"}


@pytest.mark.parametrize(
    ("files", "link"),
    [
        (bond("802.3ad"), (50, 2, False)),
        (bond("802.3ad", "layer2+3"), (50, 2, False)),
        (bond("802.3ad", "vlan+srcmac"), (50, 2, False)),
        (bond("802.3ad", "layer3+4"), (50, 2, True)),
        (bond("balance-xor", "encap3+4"), (50, 2, True)),
        (bond("balance-rr"), (50, 2, True)),
        (bond("balance-alb", "layer3+4"), (50, 2, False)),
        (bond("broadcast", "layer3+4"), (25, 1, False)),
        (bond("active-backup", "layer3+4") | {"top/bonding/active_slave": "eth1"}, (25, 1, False)),
        (bond("balance-rr") | {"eth1/speed": "-1", "eth1/carrier": "0"}, (25, 1, False)),
        (bond("balance-rr") | {"eth0/speed": "-1", "eth1/speed": "-1"}, (None, 2, True)),
        ({"top/bridge/stp_state": "0", "top/speed": "10000"}, (25, 1, False)),
    ],
)
def test_a_bond_spreads_only_if_it_tells_streams_apart(tmp_path, files, link):
    assert described(tmp_path, files) == link


def test_a_port_that_the_switch_did_not_agree_to_carries_nothing(tmp_path):
    agreed = {"top/bonding/ad_aggregator": "1", "eth0/bonding_slave/ad_aggregator_id": "1"}
    agreed |= {"eth1/bonding_slave/ad_aggregator_id": "2"}
    assert described(tmp_path, bond("802.3ad", "layer3+4") | agreed) == (25, 1, False)


def test_a_bridge_on_a_vlan_has_the_ports_of_the_bond_beneath(tmp_path):
    above = {"br0/bridge/stp_state": "0", "br0/lower_tap0": "", "br0/lower_vlan7": "", "vlan7/lower_top": ""}
    assert described(tmp_path, bond("802.3ad", "layer3+4") | above, "br0") == (50, 2, True)


@pytest.mark.parametrize(
    ("runner", "own_speed", "link"),
    [
        ({"name": "lacp", "tx_hash": ["eth", "ipv4", "ipv6"]}, "50000", (50, 2, False)),
        ({"name": "lacp", "tx_hash": ["l3", "l4"]}, None, (50, 2, True)),
        ({"name": "lacp", "tx_hash": ["l4"]}, "25000", (25, 1, False)),
        ({"name": "roundrobin"}, "50000", (50, 2, True)),
        ({"name": "activebackup"}, None, (25, 1, False)),
        ({"name": "broadcast"}, "50000", (25, 1, False)),
        (None, "50000", (50, 2, False)),
        (None, None, (None, 1, False)),
    ],
)
def test_a_team_has_its_own_speed_or_that_of_its_runner(tmp_path, monkeypatch, runner, own_speed, link):
    answer = json.dumps({"device": "top", "runner": runner}) if runner else "teamdctl_connect failed"
    teamdctl = tmp_path / "teamdctl"
    teamdctl.write_text(f"#!/bin/sh\n[ \"$*\" = 'top config dump' ] && echo '{answer}'\n")
    teamdctl.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert described(tmp_path, {"top/speed": own_speed}) == link
