# SPDX-License-Identifier: GPL-3.0-or-later
"""The stages, in the order that they run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import cast

from ..model.measurement import Case, Measurement
from ..tools.base import S3Tool
from ..tools.clone import Clone
from ..tools.registry import TOOLS
from . import backup, disks, job, links, minio, network, s3, tool_choice
from .fleet import Fleet
from .phase import Phase


@dataclass(frozen=True)
class Stage:
    cases: Callable[[Fleet, str], list[Case]]
    phases: Callable[[Fleet, Sequence[Case]], list[Phase]]  # For any selection of its cases.
    together: Callable[[Case], Hashable] = lambda case: case.key  # Equal for cases that can only be run together.


STAGES = {
    "disk": Stage(disks.cases, disks.phases),
    "aggregate": Stage(disks.cases, disks.phases),
    "network": Stage(network.cases, links.phases),
    "s3": Stage(s3.cases, s3.phases, s3.together),
    "backup": Stage(backup.cases, backup.phases, backup.together),
    "job": Stage(job.cases, job.phases),
}


def selected(stages: Sequence[str], run_tags: Collection[str], skip_tags: Collection[str]) -> list[str]:
    """The stages that the tags leave. A user's own tags, as on an import_playbook, leave them all."""
    is_choosing = "all" not in run_tags and any(tag in STAGES or tag == "install" for tag in run_tags)
    return [stage for stage in stages if (stage in run_tags or not is_choosing) and stage not in skip_tags]


def ruled_out(fleet: Fleet, case: Case) -> Measurement | None:
    """The measurement that a case ends as without being tried, if something stands in its way."""
    tool, layout = TOOLS[case.tool], minio.cluster(fleet) if case.stage == "s3" else None
    for name in (*case.hosts, *(node.host for node in (layout.nodes if layout else ()))):
        if reason := fleet.hosts[name].unreachable:
            return case.result(status="failed", fault="unreachable", culprit=name, reason=f"{name}: {reason}")
    needed = TOOLS["fio"] if case.tool == "clone" else tool  # What is cloned is laid out by fio.
    for name in case.hosts:
        if reason := tool_choice.obstacle(fleet.hosts[name], needed, case.stage):
            return case.result(status="failed", fault="missing_tool", culprit=name, reason=f"{name}: {reason}")
    if case.stage == "s3" and case.test not in cast(S3Tool, tool).s3_tests:
        return case.result(status="skipped", fault="unsupported", reason=f"{tool.name} has no {case.test} test")
    clones = case.stage == "backup" and case.test.startswith("fast_clone")
    if clones and (reason := cast(Clone, TOOLS["clone"]).unsupported(fleet.hosts[str(case.host)], case.target)):
        return case.result(status="skipped", fault="unsupported", reason=reason)
    return None
