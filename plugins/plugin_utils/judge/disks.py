# SPDX-License-Identifier: GPL-3.0-or-later
"""Name the slow disk, or the controller or host behind several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..model import words
from ..model.host import Host
from ..model.report import Finding
from .likeness import disk_like, storage_like
from .peers import against_peers, compare, median_of_others, some, weigh
from .subjects import Subject
from .suspects import Bound, Outcome, Suspect

WELL_UNDER = 0.7  # Of the disks' sum.
# These time metadata, checksums or a file's fragments more than the disk.
_NOT_COMPARED = ("verify", "fast_clone", "fast_clone_restore")


def check_storage(hosts: Mapping[str, Host], subjects: Sequence[Subject]) -> Outcome:
    singles = [one for one in subjects if one.typical.target and one.typical.test not in _NOT_COMPARED]
    totals = [one for one in subjects if one.typical.stage == "aggregate"]
    outcome = _disks(hosts, singles)
    # What all disks do together says nothing new where one of them is slow, or was not really measured.
    explained = {host for host, _ in outcome.blamed()}
    explained |= {one.typical.host for one in singles if one.distrusted and one.typical.stage == "disk"}
    _aggregates(hosts, [one for one in totals if one.typical.host not in explained], singles, outcome)
    named = {finding.host for finding in outcome.findings if finding.kind in ("slow_controller", "slow_host")}
    outcome.findings += _under_sum(hosts, [one for one in totals if one.typical.host not in named], singles, explained)
    return outcome


def _disks(hosts: Mapping[str, Host], singles: Sequence[Subject]) -> Outcome:
    likes: dict[tuple[str, str], str] = {}
    for subject in singles:
        name, path = part = _part(subject)
        subject.like = likes.get(part) or likes.setdefault(part, disk_like(hosts[name], path))
    comparison = compare(hosts, singles, median_of_others)
    short: dict[tuple[str, str], list[Bound]] = {}
    for bound in comparison.short:
        short.setdefault(_part(bound.subject), []).append(bound)
    suspects = {part: Suspect(bounds, comparison.beyond_noise(bounds)) for part, bounds in short.items()}
    slow = {part for part, suspect in suspects.items() if suspect.beyond_noise}
    outcome = Outcome(comparison.cleared(hosts), list(suspects.values()))
    for (name, path), suspect in suspects.items():
        paths = [target.path for target in hosts[name].settings.targets]
        whole_host = len(paths) > 1 and all((name, other) in slow for other in paths)
        for bound in sorted(suspect.broken, key=lambda bound: not bound.confirmed):
            subject = bound.subject
            told = f"{subject.test} is {against_peers(subject)}.{bound.readings()}"
            if whole_host:
                message = f"{name} is slow on all its {len(paths)} targets ({some(paths)}). On {path}, {told}"
                fields = {**weigh("slow_host", message, True), "target": None}
            else:
                fields = {**weigh("slow_disk", f"{name} {path}: {told}", suspect.beyond_noise)}
            outcome.findings.append(subject.finding(hosts, required=bound.limit, **fields))
    return outcome


def _aggregates(
    hosts: Mapping[str, Host], totals: Sequence[Subject], singles: Sequence[Subject], outcome: Outcome
) -> None:
    likes = {name: storage_like(hosts[name]) for name in {_part(subject)[0] for subject in totals}}
    for subject in totals:
        subject.like = likes[_part(subject)[0]]
    comparison = compare(hosts, totals, median_of_others)
    outcome.findings += comparison.cleared(hosts)
    fine_alone = {(one.typical.host, one.typical.test) for one in singles if one.peers and one.typical.stage == "disk"}
    short: dict[str, list[Bound]] = {}
    for bound in comparison.short:
        short.setdefault(_part(bound.subject)[0], []).append(bound)
    for name, bounds in short.items():
        suspect = Suspect(bounds, comparison.beyond_noise(bounds))
        outcome.suspects.append(suspect)
        paths = [target.path for target in hosts[name].settings.targets]
        kind, who, hint = "slow_host", name, ""
        if len(paths) == 1:
            kind, who = "slow_disk", f"{name} {paths[0]}"
        elif any((name, bound.subject.typical.test) in fine_alone for bound in bounds):
            kind, hint = "slow_controller", " Its disks are fine alone, which points at the controller or the bus."
        for bound in bounds:
            message = f"{who}: {bound.subject.test} is {against_peers(bound.subject)}.{bound.readings()}{hint}"
            fields = weigh(kind, message, suspect.beyond_noise)
            target = paths[0] if len(paths) == 1 else None
            outcome.findings.append(bound.subject.finding(hosts, target=target, required=bound.limit, **fields))


def _under_sum(
    hosts: Mapping[str, Host], totals: Sequence[Subject], singles: Sequence[Subject], uneven: set[str | None]
) -> Iterator[Finding]:
    alone = {(*_part(one), one.typical.test): one for one in singles if one.typical.stage == "disk"}
    for total in totals:
        name = _part(total)[0]
        targets = hosts[name].settings.targets
        disks = [alone.get((name, target.path, total.typical.test)) for target in targets]
        rates = [disk.median for disk in disks if disk and not disk.distrusted]
        if len(rates) < max(2, len(targets)) or total.distrusted or any(target.shared for target in targets):
            continue
        # Work of a fixed size ends with the slowest disk.
        expected = min(rates) * len(rates) if name in uneven else sum(rates)
        if total.median < WELL_UNDER * expected:
            message = (
                f"{name}: its {len(rates)} targets {total.typical.test} {words.rate(total.median)} together, "
                f"{words.percent(total.median / sum(rates))} of the {words.rate(sum(rates))} that they add up to "
                "alone. That points at the controller or the bus, or at targets that share a device."
            )
            yield total.finding(hosts, kind="controller_limit", severity="warn", message=message)


def _part(subject: Subject) -> tuple[str, str]:
    return subject.typical.host or "", subject.typical.target or ""
