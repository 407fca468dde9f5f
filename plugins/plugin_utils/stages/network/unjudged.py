# SPDX-License-Identifier: GPL-3.0-or-later
"""Hosts whose links were measured, and held to nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ...judge.speeds import LEAST_SHARE, ends, has_nominal_speed, link_speed
from ...judge.subjects import Subject, by_network
from ...judge.unjudged import reason_and_cure
from ...model import human
from ...model.definition import PartKind
from ...model.host import Host
from ...model.report import Unjudged
from ...settings.networks import speed_setting


def unjudged_links(hosts: Mapping[str, Host], subjects: Sequence[Subject]) -> Iterator[Unjudged]:
    for network, links in by_network(subject for subject in subjects if subject.typical.peer).items():
        yield from _unjudged_on(network, hosts, links)


def _unjudged_on(network: str | None, hosts: Mapping[str, Host], links: Sequence[Subject]) -> Iterator[Unjudged]:
    links = [subject for subject in links if subject.metric == "bytes_per_s"] or links
    by_host: dict[str, list[Subject]] = {}
    for subject in links:
        for name in subject.typical.hosts:
            by_host.setdefault(name, []).append(subject)
    for name, own in by_host.items():
        if any(subject.has_limit for subject in own):
            continue
        compared = [subject for subject in own if subject.peers]
        own_in_group = Counter((subject.like, subject.method) for subject in compared)
        # Links that all end at this host do not tell whether it is the slow one.
        compared = [one for one in compared if one.peers + 1 > own_in_group[one.like, one.method]]
        if not compared:
            reason = "No declared speed, no criterion, and no like links between other hosts."
        elif all(_is_far_under_its_nic(hosts, subject) for subject in compared):
            reason = f"All like links reach under {human.percent(LEAST_SHARE)} of what their NICs report."
        else:
            continue
        cure = f"Set {speed_setting(network)}, or add a min for stage network to shakedown_criteria."
        yield Unjudged(
            part=PartKind.LINK,
            name=human.on_network(f"{name}'s link", network),
            host=name,
            network=network,
            affects=(name,),
            **reason_and_cure(own, reason, cure),
        )


def _is_far_under_its_nic(hosts: Mapping[str, Host], subject: Subject) -> bool:
    is_nominal = any(map(has_nominal_speed, ends(hosts, subject.typical)))
    return not is_nominal and (subject.peer_median or 0) < LEAST_SHARE * (link_speed(hosts, subject.typical) or 0)
