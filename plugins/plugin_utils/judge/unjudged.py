# SPDX-License-Identifier: GPL-3.0-or-later
"""Parts that were measured, and held to nothing: no criterion, too few peers and no declared speed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..model.definition import PartKind
from ..model.host import Host
from ..model.report import Unjudged
from ..stages.registry import STAGES
from .identity import FEWEST
from .review import Review
from .subjects import Subject

_TOO_FEW = f"No criterion, and it takes {FEWEST} alike to compare."
_NO_TRUE_PEERS = "No criterion, and nothing like it was tested alike on another host or device."
_DISTRUSTED = {
    "cached": ("The figures went through a cache.", "Turn caching off, or raise the size."),
    "above_link": ("The figures are above the link's speed.", "Check shakedown_address and shakedown_link_speed."),
    "other_load": ("There was other load.", "Stop that, and test again."),
    "other_interface": ("The traffic went by another interface.", "Correct the routes, and test again."),
    "resync": ("Its array was busy with a resync or a scrub.", "Let that end, and test again."),
}


def unjudged(review: Review) -> tuple[Unjudged, ...]:
    """This comes last, when the checks have noted on each subject what they held it to."""
    of_stages = (part for stage in STAGES.values() for part in stage.unjudged(review))
    return (*_storage(review.hosts, review.subjects), *of_stages)


def _with_true_peers(hosts: Mapping[str, Host], subjects: Sequence[Subject]) -> set[Subject]:
    """Folders on one device always agree, as do peers that all read from a cache. So may the disks of a slow host."""
    groups: dict[object, list[Subject]] = {}
    tested: dict[str, set[str | None]] = {}
    for subject in subjects:
        tested.setdefault(subject.typical.stage, set()).add(subject.typical.host)
        if subject.peers:
            groups.setdefault((subject.like, subject.method), []).append(subject)
    found: set[Subject] = set()
    for group in groups.values():
        devices = {_device(hosts, subject) for subject in group}
        names = {subject.typical.host for subject in group}
        if len(devices) >= FEWEST and (len(names) > 1 or names == tested[group[0].typical.stage]):
            found.update(subject for subject in group if not subject.unverified)
    return found


def _device(hosts: Mapping[str, Host], subject: Subject) -> tuple[str, str]:
    name, path = subject.target_id
    volume = hosts[name].volume(path)
    return name, (volume.device_id if volume else None) or path


def reason_and_cure(subjects: Sequence[Subject], reason: str, cure: str) -> dict[str, str]:
    """The given reason and cure, unless the figures themselves are the obstacle."""
    if all(subject.distrusted or subject.unverified for subject in subjects):
        first = subjects[0]
        reason, cure = _DISTRUSTED.get(first.distrusted or "") or (
            "No device counters vouch for the figures.",
            str(first.unverified),
        )
    return {"reason": reason, "cure": cure}


def _storage(hosts: Mapping[str, Host], subjects: Sequence[Subject]) -> Iterator[Unjudged]:
    parts: dict[tuple[str, str], list[Subject]] = {}
    for subject in subjects:
        case = subject.typical
        if case.definition.loads_storage:
            targets = hosts[str(case.host)].settings.targets
            part = (str(case.host), targets[0].path) if len(targets) == 1 else subject.target_id
            parts.setdefault(part, []).append(subject)
    compared = _with_true_peers(hosts, [subject for own in parts.values() for subject in own])
    for (name, path), own in parts.items():
        keeps_up = {total.keeps_up for total in own} - {None} == {True}
        if keeps_up or any(subject.has_limit or subject in compared for subject in own):
            continue
        cure = f"Add a min for stage {own[0].typical.stage} to shakedown_criteria."
        yield Unjudged(
            part=PartKind.TARGET if path else PartKind.ALL_TARGETS,
            name=f"{name} {path}" if path else f"{name}, all targets at once",
            host=name,
            target=path or None,
            affects=(name,),
            **reason_and_cure(own, _NO_TRUE_PEERS if any(subject.peers for subject in own) else _TOO_FEW, cure),
        )
