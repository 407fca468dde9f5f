# SPDX-License-Identifier: GPL-3.0-or-later
"""The Ansible inventory of a lab."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from . import mirror
from .network import Network
from .spec import MAIN, Host, Spec
from .system import PROJECT


def build(spec: Spec, network: Network, folder: Path) -> dict[str, Any]:
    shared = {
        "ansible_connection": "ssh",
        "ansible_python_interpreter": "/usr/bin/python3",
        "ansible_remote_tmp": "~/.ansible/tmp",
        "ansible_ssh_private_key_file": str(folder / "key"),
        "ansible_ssh_common_args": f"-o UserKnownHostsFile={folder}/known_hosts -o IdentitiesOnly=yes",
        # Addresses are reused, so a connection kept open to an earlier lab must not be found.
        "ansible_control_path_dir": str(folder / "cp"),
        "lab_project": str(PROJECT),
        "lab_tools": str(PROJECT / ".tools/conda/bin"),
        "lab_controller": network.controller,
        "lab_apt_mirror": mirror.url(network.controller),
    }
    groups = {name: {"hosts": dict.fromkeys(g.hosts), "vars": dict(g.vars)} for name, g in spec.groups.items()}
    hosts = {name: _variables(host, network) for name, host in spec.hosts.items()}
    return {"all": {"vars": shared | dict(spec.vars), "hosts": hosts, "children": groups}}


def _variables(host: Host, network: Network) -> dict[str, Any]:
    variables: dict[str, Any] = {
        "ansible_host": network.management_address(host),
        "ansible_user": host.user,
        "shakedown_address": network.address(host),
        "shakedown_link_speed": _in_bits(host.link_speed),
    }
    if network.more:
        variables["shakedown_networks"] = {MAIN: network.subnet(MAIN)} | {
            name: {"subnet": network.subnet(name), "link_speed": _in_bits(port.link_speed)}
            for name, port in host.networks.items()
        }
    if host.disks:
        variables["shakedown_targets"] = [{"path": d.mount, **d.target} if d.target else d.mount for d in host.disks]
    return variables | dict(host.vars)


def _in_bits(rate: float) -> str:
    return f"{rate * 8 / 1e6:g}Mbit"
