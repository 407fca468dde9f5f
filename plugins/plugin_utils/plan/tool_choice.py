# SPDX-License-Identifier: GPL-3.0-or-later
"""Which tool runs a stage on a host, and which must be installed first."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from ..model.host import Host
from ..tools.base import DiskTool, LinkTool, S3Tool, Tool
from ..tools.registry import TOOLS, find

_MAY_COMPRESS = ("zfs", "btrfs", "nfs", "nfs4", "cifs", "smb3", "ceph", "lustre", "fuse")  # Or their servers may.


def able(stage: str) -> list[Tool]:
    """The tools that can run a stage, best first."""

    def runs(tool: Tool) -> bool:
        if stage in ("network", "s3"):
            return isinstance(tool, LinkTool if stage == "network" else S3Tool)
        return isinstance(tool, DiskTool) and stage in tool.stages

    return sorted(filter(runs, TOOLS.values()), key=lambda tool: tool.rank)


def allowed(host: Host, stage: str) -> list[Tool]:
    """Of those, the ones that the host's system and settings leave."""
    wanted = getattr(host.settings, stage).tool
    if wanted == "auto" and stage == "network":
        wanted = "iperf3"
    tools = [tool for tool in able(stage) if host.facts.system in tool.candidates]
    if wanted != "auto":
        return [tool for tool in tools if tool is find(wanted)]
    if any((volume.fs_type or "").split(".")[0] in _MAY_COMPRESS for volume in host.facts.volumes):
        return sorted(tools, key=lambda tool: tool.repeats_data)
    return tools


def obstacle(host: Host, tool: Tool, stage: str) -> str | None:
    """Why the host cannot run the tool, and the cure."""
    if not tool.candidates:
        return None
    if tool.name in host.facts.programs:
        # In check mode, a tool that would be installed stands in with no probes.
        return tool.unfit(host, stage) if host.facts.programs[tool.name].outputs else None
    if failure := host.install_errors.get(tool.name):
        return f"{tool.name} could not be installed: {failure}"
    return f"{tool.name} is not installed: install it, or name it in shakedown_tool_paths"


def choose(hosts: Sequence[Host], stage: str) -> Tool:
    """The best tool that all the hosts have, else the best that any has, else the best there is."""
    tools = allowed(hosts[0], stage) or able(stage)
    present = [host for host in hosts if not host.unreachable]
    return min(tools, key=lambda tool: sum(bool(obstacle(host, tool, stage)) for host in present))


def needs(host: Host, stages: Collection[str], *, chains: bool) -> list[str]:
    """The stages whose tools the host needs. With `chains`, there are backup sources, whose links are tested."""
    backs_up = {"backup_repositories", "backup_sources"} & set(host.groups) and "backup" in stages
    wanted = {
        "disk": "disk" in stages and "disk_hosts" in host.groups,
        "aggregate": "aggregate" in stages and "disk_hosts" in host.groups,
        "network": ("network" in stages and "network_hosts" in host.groups) or (backs_up and chains),
        "s3": "s3" in stages and "s3_clients" in host.groups,
        "backup": backs_up,
    }
    return [stage for stage, needed in wanted.items() if needed]


def has_stand_in(tool: Tool) -> bool:
    """Whether fio can do its work, where it cannot be had."""
    return any(tool in able(stage)[:-1] for stage in ("aggregate", "s3"))


def named_programs(host: Host) -> dict[str, str]:
    return {
        tool.name if (tool := find(name)) else name: path for name, path in (host.settings.tool_paths or {}).items()
    }


def to_install(host: Host, stages: Iterable[str]) -> list[Tool]:
    """For each stage, the best tool that is missing and has not been tried, unless a better one is there."""
    named = named_programs(host)
    wanted: dict[str, Tool] = {}
    for stage in stages:
        tools = allowed(host, stage)
        if stage == "s3" and any(tool.name in named and not obstacle(host, tool, stage) for tool in tools):
            continue  # Whoever names an S3 program does not expect another to be fetched from the internet.
        for tool in tools:
            if not obstacle(host, tool, stage):
                break
            absent = tool.name not in host.facts.programs or (stage == "s3" and tool is tools[0])
            if tool.role and absent and tool.name not in named and tool.name not in host.install_errors:
                wanted[tool.name] = tool
                break
    return list(wanted.values()) if host.settings.install and not host.unreachable else []
