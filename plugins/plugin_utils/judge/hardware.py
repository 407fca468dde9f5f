# SPDX-License-Identifier: GPL-3.0-or-later
"""What the hosts say about themselves: where one differs from its group, and error counters that grew."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..model import human
from ..model.host import Facts, Host
from ..model.report import Finding
from ..model.run import Run
from .identity import FEWEST, family, has_virtual_nic, identity, nic_identity, nic_speed
from .peers import some

CHECK = "hardware is sound"


def check_hardware(run: Run) -> Iterator[Finding]:
    families: dict[tuple[str, ...], list[Host]] = {}
    for host in run.hosts.values():
        if not host.unreachable:
            families.setdefault(family(host), []).append(host)
        yield from _growth(
            host, [one.facts for one in run.snapshots.get(host.name, ())], run.after.get(host.name, host.facts)
        )
    networked = {name for case in run.cases.values() if case.peer or case.stage == "s3" for name in case.hosts}
    for members in families.values():
        yield from _differences(members)
        yield from _negotiated([host for host in members if host.name in networked])
        yield from _far_apart([host for host in members if host.name in networked])


def _usual(values: Sequence[object]) -> object | None:
    """What more than half have, among enough to tell."""
    if len(values) < FEWEST:
        return None
    value, count = Counter(values).most_common(1)[0]
    return value if count > len(values) / 2 else None


def _negotiated(members: Sequence[Host]) -> Iterator[Finding]:
    usual = _usual([speed for host in members if (speed := nic_speed(host))])
    for host in members:
        speed, declared = host.facts.nic.speed if host.facts.nic else None, host.settings.link_speed
        wanted = declared or usual
        if speed and isinstance(wanted, int | float) and speed < wanted and not has_virtual_nic(host):
            against = "shakedown_link_speed says" if declared else "most of its group have"
            yield Finding(
                kind="nic_speed",
                severity="fail",
                host=host.name,
                stage="network",
                metric="bytes_per_s",
                measured=speed,
                required=wanted,
                part=nic_identity(host),
                check=CHECK,
                message=f"{host.name}: its NIC negotiated {human.bit_rate(speed)}, and {against} "
                f"{human.bit_rate(wanted)}. Check the cable and the port, or set shakedown_link_speed to match.",
            )


def _far_apart(members: Sequence[Host]) -> Iterator[Finding]:
    """Cards of one kind at different speeds, where no majority has the highest."""
    by_driver: dict[str | None, dict[str, float]] = {}
    for host in members:
        nic = host.facts.nic
        if nic and nic.speed and nic_speed(host) and not host.settings.link_speed and not has_virtual_nic(host):
            by_driver.setdefault(nic.driver, {})[host.name] = nic.speed
    for speeds in by_driver.values():
        highest = max(speeds.values())
        slow = [name for name, speed in speeds.items() if speed < highest]
        if slow and _usual(list(speeds.values())) != highest:
            fast = [name for name in speeds if name not in slow]
            message = (
                f"Like NICs have different speeds: {human.bit_rate(min(speeds.values()))} on {some(slow)} against "
                f"{human.bit_rate(highest)} on {some(fast)}. Check cables and ports, or set shakedown_link_speed."
            )
            yield Finding(
                kind="far_apart",
                severity="fail",
                inconclusive=True,
                stage="network",
                affects=tuple(speeds),
                check=CHECK,
                message=message,
            )


def _differences(members: Sequence[Host]) -> Iterator[Finding]:
    traits = {host.name: _traits(host.facts) for host in members}
    usual = {
        name: _usual([own[name] for own in traits.values() if name in own])
        for name in {name for own in traits.values() for name in own}
    }
    for host, own in traits.items():
        odd = [
            f"{name} is {value}, not {usual[name]}" for name, value in own.items() if usual[name] not in (None, value)
        ]
        if odd:
            message = f"{host} differs from most of its group: {'; '.join(odd)}."
            yield Finding(kind="differs", severity="info", host=host, message=message)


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
                yield Finding(
                    kind="smart_growth",
                    severity="fail",
                    host=host.name,
                    target=volume.path,
                    part=identity(host, volume.path),
                    command=("smartctl", "-a", f"/dev/{disk.name}"),
                    check=CHECK,
                    message=f"{host.name} {volume.path}: SMART counters of {disk.name} grew during the run: {grown}.",
                )
    if host.facts.nic and after.nic and (grown := _grown(host.facts.nic.errors, after.nic.errors)):
        message = f"{host.name}: error counters of {after.nic.name} grew during the run: {grown}."
        yield Finding(kind="nic_errors", severity="warn", host=host.name, part=nic_identity(host), message=message)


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
