# SPDX-License-Identifier: GPL-3.0-or-later
"""Everything that can be known to be wrong before any load starts. Each problem names host, setting and cure."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ..model import human
from ..model.host import Host, Volume
from ..model.measurement import STAGE_GROUPS, Case
from ..settings.kinds import suggest
from ..settings.schema import Target
from ..tools.registry import find
from . import aliases, links, minio, space, tool_choice
from .fleet import Fleet, paths
from .phase import grouped

MOST_HOSTS = 5_000
MOST_CASES = 1_000_000


def settings_problems(fleet: Fleet, stages: Collection[str], inventory: dict[str, list[str]]) -> Iterator[str]:
    """What is wrong with the settings taken together. Until these are put right, there is no plan."""
    for host in fleet.hosts.values():
        yield from (f"{host.name}: {problem}" for problem in _own_settings(host, stages, inventory))
    for stage in {"network", "s3"} & set(stages):
        yield from _disagreements(fleet.group(STAGE_GROUPS[stage]), stage)
    if "network" in stages and (hosts := fleet.group("network_hosts")):
        settings = hosts[0].settings
        if len(hosts) * min(settings.network.rounds or len(hosts), len(hosts)) * settings.repeats > MOST_CASES:
            yield f"the mesh of {len(hosts)} hosts has too many links: sample it with shakedown_network.rounds"
    if "s3" in stages and (clients := fleet.group("s3_clients")) and not clients[0].settings.s3.endpoints:
        if not inventory.get("s3_servers"):
            yield "s3_clients have no store: set shakedown_s3.endpoints and its keys, or add the group s3_servers"
        elif set(inventory["s3_servers"]) - set(fleet.hosts):
            yield "--limit leaves out some of s3_servers: add that group to the limit, or use --skip-tags s3"


def target_problems(fleet: Fleet, stages: Collection[str]) -> Iterator[str]:
    """What can be said of the targets even while there is no plan."""
    for host in fleet.hosts.values():
        if space.uses_targets(host, stages) and not host.unreachable:
            found = _targets(host, dict.fromkeys(paths(host), 0), check_room=False)
            yield from (f"{host.name}: {problem}" for problem in found)


def fleet_problems(fleet: Fleet, cases: Sequence[Case], has_room: Collection[str] = ()) -> Iterator[str]:
    """What is wrong with the hosts, for these cases. Hosts in `has_room` are taken to have enough."""
    if len(cases) > MOST_CASES:
        yield f"the plan has {len(cases):,} measurements, and the limit is {MOST_CASES:,}: test less in one run"
        return
    needs = space.needs(fleet, cases)
    on_links = {name for case in cases if case.peer for name in case.hosts}
    layout = minio.cluster(fleet) if any(case.stage == "s3" for case in cases) else None
    servers = {node.host for node in layout.nodes} if layout else set()
    ports = _ports_needed(fleet, cases)
    for host in (host for host in fleet.hosts.values() if not host.unreachable):
        found = [*_targets(host, needs.get(host.name, {}), check_room=host.name not in has_room), *_hold(fleet, host)]
        if host.name in on_links | servers:
            found += _address(host, ports.get(host.name, 1))
        if host.name in servers and "minio" not in host.facts.programs:
            found.append(
                "there is no MinIO: set minio_file, minio_url and minio_checksum, or shakedown_tool_paths.minio"
            )
        yield from (f"{host.name}: {problem}" for problem in found)
    yield from aliases.problems(fleet)
    yield from _shared_addresses([fleet.hosts[name] for name in sorted(on_links)])


def _own_settings(host: Host, stages: Collection[str], inventory: dict[str, list[str]]) -> Iterator[str]:
    settings = host.settings
    for stage in ("disk", "aggregate", "network", "s3", "backup"):
        wanted, known = getattr(settings, stage).tool, tool_choice.able(stage)
        if wanted != "auto" and find(wanted) not in known:
            yield f"shakedown_{stage}.tool cannot be {wanted!r}: {suggest(wanted, ['auto', *(t.name for t in known)])}"
        elif stage in stages and STAGE_GROUPS[stage] in host.groups and not tool_choice.allowed(host, stage):
            yield f"shakedown_{stage}.tool: {wanted} does not run on {host.facts.system}: use auto"
    if space.uses_targets(host, stages) and not settings.targets:
        yield "shakedown_targets is not set: list a folder on each disk to test, such as [/mnt/disk1]"
    for path, same in grouped(settings.targets, lambda target: target.path).items():
        if len(same) > 1:
            yield f"shakedown_targets lists {path} twice: remove one"
    for key, group in (("clients", settings.network.clients), ("servers", settings.network.servers)):
        if group and not set(inventory.get(group, ())) & set(inventory.get("network_hosts", ())):
            yield f"shakedown_network.{key}: none of network_hosts is in {group!r}: {suggest(group, inventory)}"
    if settings.repository and settings.repository not in inventory.get("backup_repositories", ()):
        yield f"shakedown_repository: {settings.repository!r} is not in backup_repositories: name a host of that group"
    if "job" in stages and "backup_proxies" in host.groups and not settings.job:
        yield "shakedown_job is not set: give its command and reset, or take the host out of backup_proxies"


def _disagreements(hosts: Sequence[Host], stage: str) -> Iterator[str]:
    def shared(host: Host) -> object:
        own = host.settings
        common = replace(own.network, ports=(0, 0), open_firewall=False) if stage == "network" else own.s3
        return common, own.repeats

    if other := next((host for host in hosts if shared(host) != shared(hosts[0])), None):
        yield (
            f"{other.name}: shakedown_{stage}, shakedown_repeats or shakedown_profile differs from {hosts[0].name}'s, "
            f"but they test together: set it for the whole group {STAGE_GROUPS[stage]}"
        )


def _targets(host: Host, needs: dict[str, float], *, check_room: bool) -> Iterator[str]:
    usable = []
    for target in (target for target in host.settings.targets if target.path in needs):
        volume = host.volume(target.path) or Volume(path=target.path)
        if problem := _unusable(target, volume, host):
            yield f"shakedown_targets: {target.path} {problem}"
        else:
            usable.append(volume)
    for same in grouped(usable if check_room else [], lambda volume: volume.device_id or volume.path).values():
        needed, volume = sum(needs[volume.path] for volume in same), same[0]
        room = (volume.free or 0) - space.LEAVE_FREE * (volume.size or 0)
        if needed > room:
            yield (
                f"shakedown_targets: {' and '.join(volume.path for volume in same)} lacks room: the tests need "
                f"{human.size(needed)}, and {human.size(max(room, 0))} can be used while leaving 10% free: "
                "free some space, or lower the stages' size"
            )


def _unusable(target: Target, volume: Volume, host: Host) -> str | None:
    if volume.error:
        return f"cannot be examined ({volume.error}): check the mount"
    if not volume.exists:
        return "does not exist: mount the disk and create the folder, or correct the path"
    if not volume.is_dir:
        return "is not a folder: give a folder on a mounted file system"
    if volume.in_ram:
        return f"is in RAM ({volume.fs_type}), so no disk would be measured: give a folder on the disk"
    if volume.is_root and not target.allow_root:
        root = "system drive" if host.facts.system == "windows" else "root file system"
        return f"is on the {root}: mount the disk there, or if you mean it, give the target allow_root: true"
    if not volume.writable:
        return f"is not writable by {host.facts.user}: mount it read-write, change its owner, or use --become"
    return None


def _hold(fleet: Fleet, host: Host) -> Iterator[str]:
    hold = host.facts.held_by
    if hold and hold.run != fleet.run.header.id:
        yield f"another campaign holds this host ({hold.owner}): wait for it to end, or run the cleanup playbook"


def _address(host: Host, ports: int) -> Iterator[str]:
    if not host.facts.address:
        given = f"{host.settings.address!r} is not one of its addresses" if host.settings.address else "is needed"
        yield f"shakedown_address {given}: set it to this host's address on the network to test"
    if (free := len(links.free_ports(host))) < ports:
        yield f"shakedown_network.ports has {free} free ports, and {ports} are needed: widen the range"


def _ports_needed(fleet: Fleet, cases: Sequence[Case]) -> dict[str, int]:
    """Twice what one test needs, since the next round's servers start while this one's still run."""
    on_links = grouped((case for case in cases if case.peer and case.repeat == 1), lambda case: str(case.peer))
    return {
        name: 2 * max(links.processes(fleet, case) * (len(case.members) or 1) for case in own)
        for name, own in on_links.items()
    }


def _shared_addresses(hosts: Sequence[Host]) -> Iterator[str]:
    """A link between a host and itself would measure its memory."""
    for address, same in grouped(hosts, lambda host: host.facts.address).items():
        if address and len(same) > 1:
            names = " and ".join(host.name for host in same)
            yield f"{names} have the same address, {address}: give each its own shakedown_address"
