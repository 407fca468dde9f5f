# SPDX-License-Identifier: GPL-3.0-or-later
"""The room that the tests take on each target at their peak."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from ..model.host import Host
from ..model.measurement import Case
from ..stages.registry import STAGES
from .fleet import Fleet, by_settings

LEAVE_FREE = 0.1


def needs(fleet: Fleet, cases: Sequence[Case]) -> dict[str, dict[str, float]]:
    """Bytes by host and target. Stages remove their files, so the largest one counts."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for stage, own in by_settings(cases).items():
        for host, targets, size in STAGES[stage].space_needed(fleet, own):
            found[host] |= {target: max(size, found[host].get(target, 0)) for target in targets}
    return found


def uses_targets(host: Host, stages: Collection[str]) -> bool:
    return any(STAGES[stage].uses_targets(host) for stage in stages)
