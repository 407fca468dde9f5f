# SPDX-License-Identifier: GPL-3.0-or-later
"""Name the slow NIC or the slow path."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from statistics import median, median_high

from ..model import words
from ..model.host import Host
from ..model.report import Finding
from .likeness import has_nominal_speed, link_speed
from .matrix import Culprit, Link, culprits
from .peers import against_peers, compare, ratio, weigh
from .subjects import Subject
from .suspects import Bound, Outcome, Suspect

WELL_UNDER = 0.8  # Of the link's speed. TCP reaches about 0.94.
WITNESSES = 2  # Links that are measured again to confirm that a host is slow.


def check_links(hosts: Mapping[str, Host], subjects: Sequence[Subject]) -> Outcome:
    outcome = Outcome()
    for test in ("throughput", "source_link"):
        blamed = outcome.blamed()
        links = [
            subject
            for subject in subjects
            if subject.typical.test == test and subject.typical.peer
            if not blamed & {link_of(subject), *((name, None) for name in link_of(subject))}
        ]
        _compare(hosts, links, outcome)
        outcome.findings += _under_speed(hosts, links)
    return outcome


def link_of(subject: Subject) -> Link:
    return subject.typical.host or "", subject.typical.peer or ""


def suspect_of(
    culprit: Culprit, broken: Sequence[Bound], cleared: set[str | None], *, beyond_noise: bool = True
) -> Suspect:
    """A few links confirm a slow host. But once one of them was fine the second time, all are in doubt."""
    if not culprit.peer and culprit.host not in cleared:
        broken = sorted(broken, key=lambda bound: not bound.confirmed)[:WITNESSES]
    return Suspect(broken, beyond_noise, 1 if culprit.peer else WITNESSES)


def _compare(hosts: Mapping[str, Host], links: Sequence[Subject], outcome: Outcome) -> None:
    for subject in links:
        speed = link_speed(hosts, subject.typical)
        subject.like = f"links of {words.bit_rate(speed) if speed else 'unknown speed'}"
    comparison = compare(hosts, links, _healthy_median)
    short = {link_of(bound.subject): bound for bound in reversed(comparison.short)}
    recovered = comparison.cleared(hosts)
    outcome.findings += recovered
    cleared = {name for finding in recovered for name in (finding.host, finding.peer)}
    levels = {link: ratio(bound.subject) for link, bound in short.items()}
    for culprit in culprits(levels, (link_of(bound.subject) for bound in comparison.kept)):
        bounds = [short[link] for link in culprit.links]
        beyond_noise = comparison.together_beyond_noise(bounds)
        outcome.suspects.append(suspect_of(culprit, bounds, cleared, beyond_noise=beyond_noise))
        shown = next((bound for bound in bounds if bound.confirmed), bounds[0])
        extent = "" if len(bounds) == 1 else f" on {len(bounds)} links, such as {words.subject(shown.subject.typical)}"
        message = f"Slow network: {culprit}{extent}: {against_peers(shown.subject)}.{shown.readings()}"
        fields = weigh("slow_link" if culprit.peer else "slow_nic", message, beyond_noise)
        outcome.findings.append(
            shown.subject.finding(hosts, host=culprit.host, peer=culprit.peer, required=shown.limit, **fields)
        )


def _healthy_median(group: Sequence[Subject], tolerance: float) -> list[float]:
    """One slow host of three spoils most links, so those of a host that is slow even at its best are left out."""
    best: dict[tuple[int, str], float] = {}
    for subject in group:
        for end in enumerate(link_of(subject)):
            best[end] = max(best.get(end, 0), subject.median)
    least = median_high(best.values()) * (1 - tolerance)
    healthy = [one.median for one in group if all(best[end] >= least for end in enumerate(link_of(one)))]
    return [median(healthy)] * len(group)


def _under_speed(hosts: Mapping[str, Host], links: Sequence[Subject]) -> Iterator[Finding]:
    """Links that are all slow together have no odd one out."""
    groups: dict[float, list[Subject]] = {}
    for subject in links:
        speed = link_speed(hosts, subject.typical)
        if speed and not any(has_nominal_speed(hosts[name]) for name in link_of(subject)):
            groups.setdefault(speed, []).append(subject)
    for speed, group in groups.items():
        slowest = min(group, key=lambda subject: subject.median)
        usual = slowest.peer_median or slowest.median
        if usual < WELL_UNDER * speed:
            which = (
                f"The {len(group):,} links typically reach"
                if slowest.peers
                else f"{words.subject(slowest.typical)} reaches"
            )
            message = (
                f"{which} {words.bit_rate(usual)}, {words.percent(usual / speed)} of the NICs' "
                f"{words.bit_rate(speed)}. Look at the switch, the MTU and the number of streams."
            )
            yield slowest.finding(
                hosts, kind="under_link_speed", severity="warn", host=None, peer=None, measured=usual, message=message
            )
