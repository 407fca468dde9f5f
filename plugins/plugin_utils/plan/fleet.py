# SPDX-License-Identifier: GPL-3.0-or-later
"""The hosts that take part in one invocation, and the names of what the run makes on them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from ..model.host import Host
from ..model.measurement import STAGE_GROUPS, Case
from ..model.run import Run
from ..settings.places import join

STAGE_HOSTS = {stage: (group,) for stage, group in STAGE_GROUPS.items()} | {
    "s3": ("s3_clients", "s3_servers"),
    "backup": ("backup_repositories", "backup_sources"),
    "job": ("backup_proxies", "backup_repositories", "backup_sources"),
}
GROUPS = tuple(dict.fromkeys(group for groups in STAGE_HOSTS.values() for group in groups))


@dataclass(frozen=True)
class Fleet:
    run: Run
    hosts: dict[str, Host]
    wave: int = 0  # Counts up through the run, so that no two jobs make the same folder or bucket.

    def group(self, name: str | None) -> list[Host]:
        return [host for host in self.hosts.values() if name in host.groups]

    def folder(self, host: Host, target: str) -> str:
        return join(target, f"shakedown-{self.run.header.id}-{self.wave}-{short_hash(host.name, target)}")

    def has_met(self, fault: str, cases: Iterable[Case]) -> bool:
        return any(attempt.fault == fault for case in cases for attempt in self.run.attempts.get(case.key, ()))


def short_hash(*words: str) -> str:
    return hashlib.sha256("\0".join(words).encode(errors="replace")).hexdigest()[:8]


def repeats(host: Host) -> range:
    return range(1, host.settings.repeats + 1)


def counters(host: Host, targets: Iterable[str | None]) -> tuple[str, ...]:
    """The devices behind the targets. None if any is unknown, because a part of the traffic would mislead."""
    names = [volume.counter if (volume := host.volume(target)) else None for target in targets]
    return tuple(dict.fromkeys(name for name in names if name)) if all(names) else ()


def nics(host: Host) -> tuple[str, ...]:
    return (host.facts.nic.name,) if host.facts.nic else ()


def paths(host: Host) -> list[str]:
    return [target.path for target in host.settings.targets]
