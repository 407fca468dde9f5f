# SPDX-License-Identifier: GPL-3.0-or-later
"""Which tool runs a stage on a host, and which must be installed first."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from ..model.definition import PartKind
from ..model.host import Host
from ..stages.registry import STAGES
from ..tools.base import Tool
from ..tools.registry import TOOLS, find

_MAY_COMPRESS = ("zfs", "btrfs", "nfs", "nfs4", "cifs", "smb3", "ceph", "lustre", "fuse")  # Or their servers may.


def able(stage: str) -> list[Tool]:
    """The tools that can run a stage, best first."""
    return sorted(filter(STAGES[stage].can_use, TOOLS.values()), key=lambda tool: tool.rank)


def allowed(host: Host, stage: str) -> list[Tool]:
    """Of those, the ones that the host's system and settings leave."""
    wanted = STAGES[stage].wanted_tool(host)
    tools = [tool for tool in able(stage) if host.facts.system in tool.candidates]
    if wanted != "auto":
        return [tool for tool in tools if tool is find(wanted)]
    if any((volume.fs_type or "").split(".")[0] in _MAY_COMPRESS for volume in host.facts.volumes):
        return sorted(tools, key=lambda tool: tool.writes_compressible)
    return tools


def obstacle(host: Host, tool: Tool, stage: str) -> str | None:
    """Why the host cannot run the tool, and the cure."""
    if not tool.candidates:
        return None
    if tool.name in host.facts.programs:
        # In check mode, a tool that would be installed stands in with no probes.
        is_probed = bool(host.facts.programs[tool.name].outputs)
        return (tool.unfit(host) or STAGES[stage].tool_obstacle(host, tool)) if is_probed else None
    if failure := host.install_errors.get(tool.name):
        return f"{tool.name} could not be installed: {failure}"
    return f"{tool.name} is not installed: install it, or name it in shakedown_tool_paths"


def choose(hosts: Sequence[Host], stage: str) -> Tool:
    """The best tool that all the hosts have, else the best that any has, else the best there is."""
    tools = allowed(hosts[0], stage) or able(stage)
    present = [host for host in hosts if not host.unreachable]
    return min(tools, key=lambda tool: sum(bool(obstacle(host, tool, stage)) for host in present))


def needs(host: Host, stages: Collection[str], inventory: Mapping[str, Sequence[str]]) -> list[str]:
    """The stages whose tools the host needs, to run these."""
    needed = {name for stage in stages for name in STAGES[stage].needs_tools_of(host, inventory)}
    return [name for name in STAGES if name in needed]


def named_programs(host: Host) -> dict[str, str]:
    return {
        tool.name if (tool := find(name)) else name: path for name, path in (host.settings.tool_paths or {}).items()
    }


def to_install(host: Host, stages: Iterable[str]) -> list[Tool]:
    """For each stage, the best tool that is missing and has not been tried, unless a better one is there."""
    named = named_programs(host)
    wanted: dict[str, Tool] = {}
    for stage in stages:
        tools, is_for_store = allowed(host, stage), STAGES[stage].part is PartKind.STORE
        if is_for_store and any(tool.name in named and not obstacle(host, tool, stage) for tool in tools):
            continue  # Whoever names an S3 program does not expect another to be fetched from the internet.
        for tool in tools:
            if not obstacle(host, tool, stage):
                break
            absent = tool.name not in host.facts.programs or (is_for_store and tool is tools[0])
            if tool.role and absent and tool.name not in named and tool.name not in host.install_errors:
                wanted[tool.name] = tool
                break
    return list(wanted.values()) if host.settings.install and not host.unreachable else []


def optional(host: Host, stages: Collection[str]) -> list[Tool]:
    return [
        TOOLS[name]
        for stage in STAGES.values()
        for name in stage.optional_tools(host, is_selected=stage.name in stages)
    ]


def optional_to_install(host: Host, stages: Collection[str]) -> list[Tool]:
    settled = {*named_programs(host), *host.install_errors, *host.facts.programs}
    missing = [tool for tool in optional(host, stages) if tool.name not in settled]
    return missing if host.settings.install and not host.unreachable else []
