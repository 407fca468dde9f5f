# SPDX-License-Identifier: GPL-3.0-or-later
"""Parts that were measured, and held to nothing: no criterion, too few peers and no declared speed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ..model import human
from ..model.host import Host
from ..model.report import Unjudged
from .identity import FEWEST, has_nominal_speed, link_speed
from .link_speed import LEAST
from .subjects import Subject

_TOO_FEW = f"No criterion, and it takes {FEWEST} alike to compare."
_NO_TRUE_PEERS = "No criterion, and nothing like it was tested alike on another host or device."
_DISTRUSTED = {
    "cached": ("The figures went through a cache.", "Turn caching off, or raise the size."),
    "above_link": ("The figures are above the link's speed.", "Check shakedown_address and shakedown_link_speed."),
    "other_load": ("There was other load.", "Stop that, and test again."),
}


def unjudged(hosts: Mapping[str, Host], subjects: Sequence[Subject]) -> tuple[Unjudged, ...]:
    """This comes last, when the checks have noted on each subject what they held it to."""
    return (*_storage(hosts, subjects), *_links(hosts, subjects), *_store(hosts, subjects), *_jobs(subjects))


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
    name, path = subject.part
    volume = hosts[name].volume(path)
    return name, (volume.device_id if volume else None) or path


def _why(subjects: Sequence[Subject], reason: str, cure: str) -> dict[str, str]:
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
        if (case.target or case.stage == "aggregate") and case.test != "fast_clone":
            targets = hosts[str(case.host)].settings.targets
            part = (str(case.host), targets[0].path) if len(targets) == 1 else subject.part
            parts.setdefault(part, []).append(subject)
    compared = _with_true_peers(hosts, [subject for own in parts.values() for subject in own])
    for (name, path), own in parts.items():
        keeps_up = {total.keeps_up for total in own} - {None} == {True}
        if keeps_up or any(subject.is_held or subject in compared for subject in own):
            continue
        cure = f"Add a min for stage {own[0].typical.stage} to shakedown_criteria."
        yield Unjudged(
            part="target" if path else "aggregate",
            name=f"{name} {path}" if path else f"{name}, all targets at once",
            host=name,
            target=path or None,
            affects=(name,),
            **_why(own, _NO_TRUE_PEERS if any(subject.peers for subject in own) else _TOO_FEW, cure),
        )


def _links(hosts: Mapping[str, Host], subjects: Sequence[Subject]) -> Iterator[Unjudged]:
    links = [subject for subject in subjects if subject.typical.peer]
    links = [subject for subject in links if subject.metric == "bytes_per_s"] or links
    by_host: dict[str, list[Subject]] = {}
    for subject in links:
        for name in subject.typical.hosts:
            by_host.setdefault(name, []).append(subject)
    for name, own in by_host.items():
        if any(subject.is_held for subject in own):
            continue
        compared = [subject for subject in own if subject.peers]
        own_in_group = Counter((subject.like, subject.method) for subject in compared)
        # Links that all end at this host do not tell whether it is the slow one.
        compared = [one for one in compared if one.peers + 1 > own_in_group[one.like, one.method]]
        if not compared:
            reason = "No declared speed, no criterion, and no like links between other hosts."
        elif all(_is_far_under_its_nic(hosts, subject) for subject in compared):
            reason = f"All like links reach under {human.percent(LEAST)} of what their NICs report."
        else:
            continue
        cure = "Set shakedown_link_speed, or add a min for stage network to shakedown_criteria."
        yield Unjudged(part="link", name=f"{name}'s link", host=name, affects=(name,), **_why(own, reason, cure))


def _is_far_under_its_nic(hosts: Mapping[str, Host], subject: Subject) -> bool:
    is_nominal = any(has_nominal_speed(hosts[name]) for name in subject.typical.hosts)
    return not is_nominal and (subject.peer_median or 0) < LEAST * (link_speed(hosts, subject.typical) or 0)


def _store(hosts: Mapping[str, Host], subjects: Sequence[Subject]) -> Iterator[Unjudged]:
    own = [subject for subject in subjects if subject.typical.stage == "s3"]
    if own and not any(subject.is_held for subject in own):
        # A client is only the load. It has a part in this if nothing else of it was measured.
        measured = {name for subject in subjects if subject.typical.stage != "s3" for name in subject.typical.hosts}
        clients = [name for subject in own for name in subject.typical.hosts if name not in measured]
        servers = [name for name, host in hosts.items() if "s3_servers" in host.groups]
        yield Unjudged(
            part="store",
            name="the object store",
            affects=tuple(dict.fromkeys([*servers, *clients])),
            **_why(own, "No criterion.", "Add a min for stage s3 to shakedown_criteria."),
        )


def _jobs(subjects: Sequence[Subject]) -> Iterator[Unjudged]:
    jobs = [subject for subject in subjects if subject.typical.stage == "job"]
    held = {subject.typical.host for subject in jobs if subject.is_held}
    for name in dict.fromkeys(str(subject.typical.host) for subject in jobs if subject.typical.host not in held):
        yield Unjudged(
            part="job",
            name=f"{name}'s backup job",
            host=name,
            affects=(name,),
            reason="No criterion.",
            cure="Add a min for stage job to shakedown_criteria.",
        )
