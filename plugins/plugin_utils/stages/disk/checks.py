# SPDX-License-Identifier: GPL-3.0-or-later
"""What a target's figures say about how they came about."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from ...judge.subjects import Subject
from ...model import human
from ...model.finding_kind import Effect
from ...model.findings import RATE_FELL
from ...model.grouping import grouped
from ...model.host import Host, Volume
from ...model.report import Finding
from .definitions import PEAK_READ, PEAK_WRITE, READ, SYNC_WRITE, WRITE
from .findings import ONE_REQUEST, WIRE_LIMIT, WRITE_CACHE

FAR_UNDER_PEAK = 0.7
COLLAPSED = 0.4  # Of the best short try. A hard disk keeps more on its inner tracks.
FILLS_LINK = 0.85
# Half a turn at 15,000 rpm takes 2 ms, and programming a page of flash a fifth of one.
FASTEST_PLATTER, FASTEST_FLASH = 0.001, 0.0001


def explain(hosts: Mapping[str, Host], subjects: Sequence[Subject]) -> Iterator[Finding]:
    trusted = (subject for subject in subjects if not subject.distrusted)
    for (name, path), own in grouped(trusted, lambda subject: subject.target_id).items():
        by_test, volume = {subject.typical.definition: subject for subject in own}, hosts[name].volume(path)
        for single, peak in ((WRITE, PEAK_WRITE), (READ, PEAK_READ)):
            if single in by_test and peak in by_test:
                yield from _one_request(hosts, by_test[single], by_test[peak])
        if PEAK_WRITE in by_test:
            yield from _fell_before_the_run(hosts, by_test[PEAK_WRITE])
        if volume and SYNC_WRITE in by_test:
            yield from _write_cache(hosts, by_test[SYNC_WRITE], volume)
        if volume and volume.is_share:
            yield from _wire(hosts, max(own, key=lambda subject: subject.typical.metrics["bytes_per_s"]))


def _one_request(hosts: Mapping[str, Host], single: Subject, peak: Subject) -> Iterator[Finding]:
    depth = peak.typical.metrics.get("depth", 1)
    if single.median < FAR_UNDER_PEAK * peak.median and depth > 1:
        message = (
            f"{human.subject(single.typical)}: {single.test} gives {single.say(single.median)} because it makes one "
            f"request at a time. That is no fault: with {depth:.0f} in flight, it does {peak.say(peak.median)}."
        )
        yield single.finding(hosts, ONE_REQUEST, message=message)


def _fell_before_the_run(hosts: Mapping[str, Host], peak: Subject) -> Iterator[Finding]:
    """A cache may fill during the short tries, so that the run which counts is steady and slow."""
    burst = max((point.bytes_per_s for point in peak.typical.curve), default=0)
    if peak.median < COLLAPSED * burst:
        message = (
            f"{human.subject(peak.typical)}: during {peak.test} the rate fell from a burst of {peak.say(burst)} to a "
            f"sustained {peak.say(peak.median)}. A write cache has filled. Plan with the sustained figure."
        )
        yield peak.finding(hosts, RATE_FELL, peer_median=None, message=message)


def _write_cache(hosts: Mapping[str, Host], subject: Subject, volume: Volume) -> Iterator[Finding]:
    latency, spins = median(subject.values("latency_p50_s") or [1]), any(disk.rotational for disk in volume.disks)
    if latency < (FASTEST_PLATTER if spins else FASTEST_FLASH):
        message = (
            f"{human.subject(subject.typical)}: a durable write takes {human.duration(latency)}, which is too fast for "
            f"{'a hard disk' if spins else 'flash'}. A cache answers it. Unless a battery or a capacitor backs that "
            "cache, a power cut loses data."
        )
        found = {"metric": "latency_p50_s", "measured": latency, "peer_median": None, "message": message}
        yield subject.finding(hosts, WRITE_CACHE, effect=None if spins else Effect.NOTE, **found)


def _wire(hosts: Mapping[str, Host], fastest: Subject) -> Iterator[Finding]:
    rate, speed = fastest.typical.metrics["bytes_per_s"], hosts[str(fastest.typical.host)].link_speed
    if speed and rate >= FILLS_LINK * speed:
        message = (
            f"{human.subject(fastest.typical)} is a share, and {fastest.test} at {human.rate(rate)} fills the host's "
            f"link of {human.bit_rate(speed)}. The storage behind it may do more."
        )
        yield fastest.finding(hosts, WIRE_LIMIT, message=message)
