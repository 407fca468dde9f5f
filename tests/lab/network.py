# SPDX-License-Identifier: GPL-3.0-or-later
"""Switched networks: shaped ones to test (eth0, eth1...), and an unshaped one for SSH (mgmt0)."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .spec import MAIN, Host
from .system import PREFIX, LabError, call

_SLOTS = 128
_HEADERS_INSIDE_MTU = 52  # IPv4, TCP and its timestamps
_ETHERNET_HEADER = 14


def goodput(rate: float, mtu: int) -> float:
    """What is left of a shaped rate for TCP's payload."""
    return rate * (mtu - _HEADERS_INSIDE_MTU) / (mtu + _ETHERNET_HEADER)


@dataclass(frozen=True)
class Network:
    """The bridges live in a namespace of their own, out of reach of this machine's firewall."""

    lab: str
    slot: int
    more: Sequence[str] = ()  # The names of further networks to test.

    @classmethod
    def create(cls, lab: str, more: Sequence[str]) -> Network:
        call("ip", "netns", "add", _switch(lab))
        network = cls(lab, _claim_slot(lab), more)
        uplink = _uplink(network.slot)
        # The /23 takes in the test addresses too: they get no answer here, and never follow the default route.
        _batch("ip", None, f"addr add {network.controller}/23 dev {uplink}", f"link set {uplink} up")
        names = ("tested", "managed", *(f"tested{number + 1}" for number in range(len(more))))
        bridges = [f"link add {name} up type bridge" for name in names]
        _batch("ip", _switch(lab), *bridges, "link set uplink master managed up")
        return network

    @property
    def controller(self) -> str:
        return f"198.18.{2 * self.slot + 1}.1"

    def address(self, host: Host, network: str = MAIN) -> str:
        return f"{self._prefix(network)}.{host.number + 11}"

    def subnet(self, network: str) -> str:
        return f"{self._prefix(network)}.0/24"

    def _prefix(self, network: str) -> str:
        """Further networks exist only inside the lab's namespaces, so all labs can use the same subnets."""
        return f"198.18.{2 * self.slot}" if network == MAIN else f"198.19.{self.more.index(network) + 1}"

    def management_address(self, host: Host) -> str:
        return f"198.18.{2 * self.slot + 1}.{host.number + 11}"

    def namespace(self, host: Host) -> str:
        return f"{PREFIX}.{self.lab}.{host.name}"

    def plug_in(self, host: Host) -> None:
        namespace = self.namespace(host)
        call("ip", "netns", "add", namespace)
        # Otherwise mgmt0 would answer for the test address.
        call("ip", "netns", "exec", namespace, "sh", "-c", "echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore")
        _batch(
            "ip",
            _switch(self.lab),
            f"link add t{host.number} mtu {host.mtu} type veth peer name eth0 mtu {host.mtu} netns {namespace}",
            f"link add m{host.number} type veth peer name mgmt0 netns {namespace}",
            f"link set t{host.number} master tested up",
            f"link set m{host.number} master managed up",
        )
        _batch(
            "ip",
            namespace,
            f"addr add {self.address(host)}/24 dev eth0",
            f"addr add {self.management_address(host)}/24 dev mgmt0",
            *(f"link set {name} addrgenmode none" for name in ("eth0", "mgmt0")),
            *(f"link set {name} up" for name in ("lo", "eth0", "mgmt0")),
        )
        for name, port in host.networks.items():
            self._plug_into(host, name, port.rate)

    def _plug_into(self, host: Host, network: str, rate: float) -> None:
        number, namespace = self.more.index(network) + 1, self.namespace(host)
        port, nic = f"t{host.number}n{number}", f"eth{number}"
        cable = f"link add {port} mtu {host.mtu} type veth peer name {nic} mtu {host.mtu} netns {namespace}"
        _batch("ip", _switch(self.lab), cable, f"link set {port} master tested{number} up")
        address = f"addr add {self.address(host, network)}/24 dev {nic}"
        _batch("ip", namespace, address, f"link set {nic} addrgenmode none", f"link set {nic} up")
        _batch("tc", _switch(self.lab), f"qdisc replace dev {port} root {_bucket(rate)}")
        _batch("tc", namespace, f"qdisc replace dev {nic} root {_bucket(rate)}")

    def shape(self, host: Host, send: float, receive: float, paths: Mapping[str, float]) -> None:
        """Set the link's speeds. `paths` holds a lower speed for some destination addresses."""
        _batch("tc", _switch(self.lab), f"qdisc replace dev t{host.number} root {_bucket(receive)}")
        commands = [
            "qdisc replace dev eth0 root handle 9: pfifo",
            f"qdisc replace dev eth0 root handle 1: {_bucket(send)}",
        ]
        if paths:
            commands.append("qdisc add dev eth0 parent 1:1 handle 2: htb")
        for number, (address, rate) in enumerate(paths.items(), 1):
            commands += [
                f"class add dev eth0 parent 2: classid 2:{number} htb rate {rate:.0f}bps burst 128k cburst 128k",
                f"filter add dev eth0 parent 2: protocol ip u32 match ip dst {address} flowid 2:{number}",
            ]
        _batch("tc", self.namespace(host), *commands)

    def block(self, host: Host, ports: str | None) -> None:
        """Drop what arrives for these ports on the tested network, in place of any earlier block."""
        rule = f"iifname eth0 meta l4proto {{ tcp, udp }} th dport {{ {ports} }} drop" if ports else ""
        table = f"table inet lab {{\nchain input {{\ntype filter hook input priority 0\n{rule}\n}}\n}}"
        script = f"add table inet lab\ndelete table inet lab\n{table}\n"
        call("ip", "netns", "exec", self.namespace(host), "nft", "-f", "-", stdin=script)

    def set_management(self, host: Host, *, connected: bool) -> None:
        _batch("ip", _switch(self.lab), f"link set m{host.number} {'up' if connected else 'down'}")
        _batch("ip", None, f"neigh flush to {self.management_address(host)} dev {_uplink(self.slot)}")


def remove(lab: str) -> None:
    """Works from the lab's name alone, so that it also clears up after a crash."""
    namespaces = [path.name for path in Path("/run/netns").glob(f"{PREFIX}.{lab}.*")]
    for link in json.loads(call("ip", "-json", "link", "show", "type", "veth")):
        if link.get("ifalias") == _switch(lab):
            call("ip", "link", "del", link["ifname"])
    _batch("ip", None, *(f"netns del {name}" for name in namespaces))


def _claim_slot(lab: str) -> int:
    """The kernel refuses a second interface of one name, which makes the uplink a lock on its subnets."""
    for slot in range(_SLOTS):
        try:
            call("ip", "link", "add", _uplink(slot), "type", "veth", "peer", "name", "uplink", "netns", _switch(lab))
        except LabError as error:
            if "File exists" not in str(error):
                raise
        else:
            call("ip", "link", "set", _uplink(slot), "alias", _switch(lab))
            return slot
    raise LabError(f"{_SLOTS} labs are up already; bring one down")


def _switch(lab: str) -> str:
    return f"{PREFIX}.{lab}._switch"


def _uplink(slot: int) -> str:
    return f"shakedown{slot}"


def _bucket(rate: float) -> str:
    return f"tbf rate {rate:.0f}bps burst 256k latency 20ms"


def _batch(program: str, namespace: str | None, *commands: str) -> None:
    where = ["-netns", namespace] if namespace else []
    call(program, *where, "-batch", "-", stdin="".join(f"{command}\n" for command in commands))
