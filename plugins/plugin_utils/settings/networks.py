# SPDX-License-Identifier: GPL-3.0-or-later
"""The networks that a host is tested on, each known by its subnet."""

from __future__ import annotations

import ipaddress
import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..errors import SettingsError
from .kinds import LINK_SPEED, mapping, scalar, section, setting

MOST_NETWORKS = 16


def _subnet(value: object) -> str:
    """A host's own address with its prefix, as `ip address` prints it, will do."""
    refusal = ValueError(f"{value!r} is not a subnet: write one such as 192.0.2.0/24")
    if not isinstance(value, str) or "/" not in value or "%" in value:
        raise refusal
    try:
        subnet = ipaddress.ip_network(value.strip(), strict=False)
    except ValueError:
        raise refusal from None
    if not subnet.prefixlen:
        raise ValueError(f"{value!r} means every address: give the subnet to test")
    if subnet.version == 6 and subnet.is_link_local:
        raise ValueError(f"{value!r} is link-local, so every interface is in it: give the network's own prefix")
    return str(subnet)


@dataclass(frozen=True, kw_only=True)
class Network:
    subnet: str = setting(scalar("subnet", _subnet), "The host's address in this subnet is the one tested.")
    link_speed: float | None = setting(LINK_SPEED, "The speed of its links. Default: `shakedown_link_speed`.", None)

    def holds(self, address: str | None) -> bool:
        try:
            return ipaddress.ip_address(address or "") in ipaddress.ip_network(self.subnet)
        except ValueError:
            return False


_BY_NAME = mapping(section(Network, "subnet"))


def _read(value: object, path: str) -> dict[str, Network]:
    networks: dict[str, Network] = _BY_NAME.read(value, path)
    if len(networks) > MOST_NETWORKS:
        raise SettingsError(f"{path} has {len(networks):,} networks, and the limit is {MOST_NETWORKS}: list fewer")
    problems = [
        f"{path}: {name!r} cannot be a name: use up to 32 letters, digits, hyphens and underscores"
        for name in networks
        if not re.fullmatch(r"[\w-]{1,32}", name, re.ASCII)
    ]
    problems += [
        f"{path}: {first} ({one.subnet}) and {second} ({other.subnet}) overlap, so an address may be in both: "
        "narrow one of the subnets"
        for (first, one), (second, other) in itertools.combinations(networks.items(), 2)
        if ipaddress.ip_network(one.subnet).overlaps(ipaddress.ip_network(other.subnet))
    ]
    if problems:
        raise SettingsError(*problems)
    return networks


NETWORKS = replace(_BY_NAME, name="mapping of names to subnets", read=_read, fields_of=Network)


def speed_setting(network: str | None) -> str:
    """The setting that declares a link's speed."""
    return f"shakedown_networks.{network}.link_speed" if network else "shakedown_link_speed"


def declared_speeds(networks: Mapping[str, Network] | None) -> dict[str, float]:
    return {name: one.link_speed for name, one in (networks or {}).items() if one.link_speed}
