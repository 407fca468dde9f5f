# SPDX-License-Identifier: GPL-3.0-or-later
"""A host as each sitting found it, and which of its disks were replaced in between."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .host import Facts, Volume

MACHINE = ""  # Among replaced targets, this stands for the whole machine or one of its NICs.


@dataclass(frozen=True)
class Sighting:
    sitting: int
    facts: Facts
    is_after: bool = False  # Taken as the sitting ended, and not as it began.


def serials(volume: Volume | None) -> frozenset[str]:
    return frozenset(disk.serial for disk in (volume.disks if volume else ()) if disk.serial)


def has_every_serial(volume: Volume | None) -> bool:
    return bool(volume and volume.disks and all(disk.serial for disk in volume.disks))


def is_replaced(old: Volume, new: Volume) -> bool:
    """Devices change their names with a restart, so those say nothing. Without serials, a new file system counts."""
    if serials(old) and serials(new) and serials(old) != serials(new):
        return True
    if old.disks and new.disks and _kinds(old) != _kinds(new):
        return True
    if has_every_serial(old) and has_every_serial(new):
        return False
    return bool(old.fs_id and new.fs_id and old.fs_id != new.fs_id)


def volume_in(sightings: Sequence[Sighting], sitting: int, path: str | None) -> Volume | None:
    """A target as it was last surveyed, up to that sitting."""
    found = (volume for number, volume in _surveyed(sightings) if number <= sitting and volume.path == path)
    return next(reversed(list(found)), None)


def replaced_since(sightings: Sequence[Sighting]) -> dict[int, set[str]]:
    """For each sitting, the targets whose disks are not those of the latest survey."""
    latest = {volume.path: volume for _, volume in _surveyed(sightings)}
    replaced: dict[int, set[str]] = {}
    for sitting, volume in _surveyed(sightings):
        if volume is not latest[volume.path] and is_replaced(volume, latest[volume.path]):
            replaced.setdefault(sitting, set()).add(volume.path)
    surveys = [one for one in sightings if one.facts.machine and not one.is_after]
    for survey in surveys:
        if survey.facts.machine != surveys[-1].facts.machine:
            replaced.setdefault(survey.sitting, set()).add(MACHINE)
    return replaced


def _surveyed(sightings: Sequence[Sighting]) -> Iterator[tuple[int, Volume]]:
    surveys = (one for one in sightings if not one.is_after)
    return ((one.sitting, volume) for one in surveys for volume in one.facts.volumes if volume.is_dir)


def _kinds(volume: Volume) -> set[tuple[str | None, int | None]]:
    return {(disk.model, disk.size) for disk in volume.disks}
