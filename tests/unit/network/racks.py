# SPDX-License-Identifier: GPL-3.0-or-later
"""A simulated rack with two networks, whose NICs count what they carry."""

import json
from dataclasses import replace

from ansible_collections.shakedown.fleet.plugins.plugin_utils.model.host import Address, Nic

from tests.support import fleets
from tests.unit.engine.invocations import Invocations
from tests.unit.engine.runner import option

GBIT = 125e6
NETWORKS = {"backup": "192.0.2.0/24", "cluster": {"subnet": "198.51.100.0/24", "link_speed": "25Gbit"}}
SPEEDS = {"192.0.2": 10 * GBIT, "198.51.100": 25 * GBIT}
BOND = {"name": "bond0", "bond": "802.3ad: eth2, eth3", "ports": 2}


def node(number, *, cluster=None, more=(), facts=None, **variables):
    """`cluster` changes fields of its NIC on that network, and `more` are further addresses with their interfaces."""
    first = Address(address=f"192.0.2.{number}", nic=Nic(name="eth0", speed=10 * GBIT, mtu=1500))
    nic = Nic(**{"name": "eth1", "speed": 25 * GBIT, "mtu": 9000} | (cluster or {}))
    others = (Address(address=address, nic=Nic(name=name)) for address, name in more)
    addresses = (first, Address(address=f"198.51.100.{number}", nic=nic), *others)
    facts = {"addresses": addresses, "nic": first.nic} | (facts or {})
    return fleets.host(number, "network_hosts", facts=facts, **{"networks": NETWORKS} | variables)


def nodes(count=4, **options):
    return [node(number, **options) for number in range(1, count + 1)]


class Rack(Invocations):
    def __init__(self, folder, fleet):
        super().__init__(folder, fleet, ["network"])
        self.slow = {}  # By address: the share of its speed that it reaches.
        self.counted = {}  # By host and interface: the share of the load that its counters see.
        self.cores = {}  # By host: how busy each of its processes keeps a core.

    def rate(self, host, step):
        if "--client" not in step.argv:
            return 1
        ends = [option(step, "client"), option(step, "bind")]
        share = int(option(step, "parallel")) / self.fleet[0].settings.network.streams
        share /= len(self.fleet) - 1 if "fan_in" in step.id else 1
        return 0.94 * share * SPEEDS[ends[0].rpartition(".")[0]] * min(self.slow.get(end, 1) for end in ends)

    def alter(self, host, step, outcome):
        if step.argv and step.argv[0] != "iperf3":
            answer = {"rtts": [1e-4], "sent": 1, "received": 1, "path_mtu": None}
            return replace(outcome, stdout=json.dumps(answer))
        if "--server" in step.argv:
            outcome = replace(outcome, ended=outcome.started + 0.6 + self.fleet[0].settings.network.duration)
        seen = self.counted.get((host, step.nics[0]))
        moved = None if seen is None else seen * 25 * GBIT * outcome.seconds
        start = None if seen is None else 0
        samples = (
            (outcome.started, 0, 0, 0, None, None, start, start),
            (outcome.ended, 1, 10, 0, None, None, moved, moved),
        )
        busy = self.cores.get(host, 0.1) * self.fleet[0].settings.network.duration
        return replace(outcome, samples=samples, cpu_s=busy)


def failures(report):
    return [(one.kind, one.host, one.peer, one.network) for one in report.findings if one.severity == "fail"]
