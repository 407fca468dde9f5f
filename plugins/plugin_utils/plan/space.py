# SPDX-License-Identifier: GPL-3.0-or-later
"""The room that the tests take on each target at their peak."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from ..model.host import Host
from ..model.measurement import Case
from . import minio
from .fleet import Fleet, paths

LEAVE_FREE = 0.1
_PARITY = 2  # Erasure coding at most doubles what is stored.


def needs(fleet: Fleet, cases: Sequence[Case]) -> dict[str, dict[str, float]]:
    """Bytes by host and target. Stages remove their files, so the largest one counts."""
    found: dict[str, dict[str, float]] = defaultdict(dict)

    def need(host: str, targets: Sequence[str], size: float) -> None:
        found[host] |= {target: max(size, found[host].get(target, 0)) for target in targets}

    for case in cases:
        if case.host and (case.target or case.stage == "aggregate"):
            need(case.host, [case.target] if case.target else paths(fleet.hosts[case.host]), case.params["size"])
    stored = sum(case.params["objects"] * case.params["object_size"] for case in cases if _stores_objects(case))
    if stored and (layout := minio.cluster(fleet)):
        drives = sum(len(node.folders) for node in layout.nodes)
        for node in layout.nodes:
            need(node.host, node.folders, stored * min(drives, _PARITY) / drives)
    return found


def uses_targets(host: Host, stages: Collection[str]) -> bool:
    groups = {"disk_hosts"} if {"disk", "aggregate"} & set(stages) else set()
    groups |= {"backup_repositories", "backup_sources"} if "backup" in stages else set()
    groups |= {"s3_servers"} if "s3" in stages and not host.settings.s3.endpoints else set()
    return bool(groups & set(host.groups))


def _stores_objects(case: Case) -> bool:
    """All repeats of a GET read the same objects."""
    return case.stage == "s3" and bool(case.host) and (case.test != "get" or case.repeat == 1)
