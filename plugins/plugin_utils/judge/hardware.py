# SPDX-License-Identifier: GPL-3.0-or-later
"""What the hosts say about themselves: where one differs from its group, and error counters that grew."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..model.findings import DIFFERS, NIC_ERRORS, SMART_GROWTH
from ..model.host import Facts, Host
from ..model.report import Finding
from ..model.run import Run
from .identity import FEWEST, families, identity, nic_identity

CHECK = "hardware is sound"


def check_hardware(run: Run) -> Iterator[Finding]:
    for host in run.hosts.values():
        yield from _growth(
            host, [one.facts for one in run.snapshots.get(host.name, ())], run.after.get(host.name, host.facts)
        )
    for members in families(run.hosts):
        yield from _differences(members)


def majority(values: Sequence[object]) -> object | None:
    """What more than half have, among enough to tell."""
    if len(values) < FEWEST:
        return None
    value, count = Counter(values).most_common(1)[0]
    return value if count > len(values) / 2 else None


def _differences(members: Sequence[Host]) -> Iterator[Finding]:
    traits = {host.name: _traits(host.facts) for host in members}
    usual = {
        name: majority([own[name] for own in traits.values() if name in own])
        for name in {name for own in traits.values() for name in own}
    }
    for host, own in traits.items():
        odd = [
            f"{name} is {value}, not {usual[name]}" for name, value in own.items() if usual[name] not in (None, value)
        ]
        if odd:
            message = f"{host} differs from most of its group: {'; '.join(odd)}."
            yield DIFFERS.finding(host=host, message=message)


def _traits(facts: Facts) -> dict[str, object]:
    # Firmware keeps a little memory for itself, and not the same on every host.
    memory = f"about {float(f'{facts.memory / 2**30:.2g}'):g} GiB" if facts.memory else None
    traits: dict[str, object] = {"CPU": facts.cpu_model, "CPU count": facts.cpus, "memory": memory}
    traits |= {"system": facts.os, "kernel": facts.kernel}
    if facts.nic:
        traits |= {"MTU": facts.nic.mtu, "NIC driver": facts.nic.driver, "bond": facts.nic.bond or "none"}
    for volume in facts.volumes:
        traits[f"file system of {volume.path}"] = volume.fs_type
        traits[f"mount options of {volume.path}"] = volume.options
        traits[f"model of {volume.path}"] = _distinct(disk.model for disk in volume.disks)
        traits[f"firmware of {volume.path}"] = _distinct(disk.firmware for disk in volume.disks)
    return {name: value for name, value in traits.items() if value}


def _distinct(values: Iterable[str | None]) -> str:
    return " and ".join(sorted(set(filter(None, values))))


def _growth(host: Host, seen: Sequence[Facts], after: Facts) -> Iterator[Finding]:
    """A disk is held to its first reading in any invocation, so resuming forgets nothing. A new disk starts afresh."""
    readings = [_counters(facts) for facts in (*(seen or [host.facts]), after)]
    told: set[str | None] = set()  # Once, though a disk may hold several targets.
    for volume in host.facts.volumes:
        for disk in volume.disks:
            key = disk.serial or disk.name
            own = [reading[key] for reading in readings if key in reading and key not in told]
            told.add(key)
            # Pending sectors fall again, and a later reading can fail. Only a serial shows that it is the same disk.
            if grown := _grown(_first(own), _highest(own) if disk.serial else readings[-1].get(key, {})):
                yield SMART_GROWTH.finding(
                    host=host.name,
                    target=volume.path,
                    part=identity(host, volume.path),
                    command=("smartctl", "-a", f"/dev/{disk.name}"),
                    check=CHECK,
                    message=f"{host.name} {volume.path}: SMART counters of {disk.name} grew during the run: {grown}.",
                )
    if host.facts.nic and after.nic and (grown := _grown(host.facts.nic.errors, after.nic.errors)):
        message = f"{host.name}: error counters of {after.nic.name} grew during the run: {grown}."
        yield NIC_ERRORS.finding(host=host.name, part=nic_identity(host), message=message)


def _counters(facts: Facts) -> dict[str | None, dict[str, int]]:
    return {disk.serial or disk.name: disk.smart for volume in facts.volumes for disk in volume.disks if disk.smart}


def _first(readings: Sequence[Mapping[str, int]]) -> dict[str, int]:
    return {name: count for reading in reversed(readings) for name, count in reading.items()}


def _highest(readings: Sequence[Mapping[str, int]]) -> dict[str, int]:
    return {name: max(reading.get(name, 0) for reading in readings) for name in _first(readings)}


def _grown(before: Mapping[str, int], after: Mapping[str, int]) -> str:
    return ", ".join(
        f"{name} from {was:,} to {after[name]:,}" for name, was in before.items() if after.get(name, 0) > was
    )
