# SPDX-License-Identifier: GPL-3.0-or-later
"""Stage inspect: is it what was ordered, and is it healthy?"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...judge.findings import waive
from ...judge.identity import SOUND, families
from ...judge.review import Review
from ...judge.subjects import Subject
from ...model.definition import PartKind
from ...model.hardware import Drive, RawReading
from ...model.host import Disk, Facts, Host
from ...model.inventory import hardware_of
from ...model.measurement import Case, Measurement
from ...model.proof import Evidence, Proof
from ...model.report import ByHand, Finding, NotRead, Report
from ...model.run import Run
from ...model.states import Severity
from ...plan.fleet import Fleet
from ...plan.tool_choice import named_programs
from ...render.blocks import Section
from ...render.index import ReportIndex
from ...tools.registry import TOOLS
from ..base import Inventory, Stage
from .by_hand import of_finding
from .checks.arrays import check_arrays, check_syncs, disturbed, syncs
from .checks.defects import AS_ORDERED, findings_of
from .checks.differences import check_differences
from .checks.drives import check_drives
from .checks.events import check_events
from .checks.machine import check_machine
from .checks.order import check_order
from .checks.timeline import timelines
from .checks.unread import check_unread, not_read
from .evidence import health_evidence, order_evidence
from .findings import DRIVE_LOST, KINDS, RESYNC
from .read.linux import read_linux
from .read.readings import Readings
from .read.windows import read_windows
from .report import health_section, not_read_section, order_section
from .settings import InspectVariables, inspect_settings

_SMARTCTL = "smartctl"
_MOST_REMARKS = 20


class InspectStage(Stage):
    name = "inspect"
    title = "Inspection"
    position = 0
    part = PartKind.HOST
    tests = ()
    finding_kinds = KINDS
    makes_load = False
    has_new_tag = True
    group = "inspect_hosts"
    variables = InspectVariables
    free_settings = ("timeout",)
    proof = Proof.HEALTH

    def is_for(self, host: Host) -> bool:
        return True

    def survey_questions(self, host: Host) -> dict[str, object]:
        named = named_programs(host).get(_SMARTCTL)
        candidates = [named] if named else TOOLS[_SMARTCTL].candidates[host.facts.system]
        return {"inspection": json.dumps({"smartctl": candidates, "timeout": inspect_settings(host).timeout})}

    def interpret(self, facts: Facts, raw: Mapping[str, RawReading], read_at: float) -> Facts:
        if not raw:
            return facts
        readings = Readings(raw, read_at)
        hardware = read_windows(readings) if facts.system == "windows" else read_linux(facts, readings)
        drives = {name: drive for drive in hardware.drives for name in drive.devices}
        volumes = tuple(
            replace(volume, disks=tuple(_with_smart(disk, drives.get(disk.name or "")) for disk in volume.disks))
            for volume in facts.volumes
        )
        return replace(facts, hardware=hardware, volumes=volumes)

    def optional_tools(self, host: Host, *, is_selected: bool) -> tuple[str, ...]:
        return (_SMARTCTL,) if host.facts.system == "linux" and _lacks_smartctl(host) else ()

    def host_problems(self, host: Host, inventory: Inventory, *, is_selected: bool) -> Iterator[str]:
        if (path := named_programs(host).get(_SMARTCTL)) and _lacks_smartctl(host):
            cure = "correct the path, or remove the setting"
            yield f"shakedown_tool_paths.smartctl: there is no program at {path}: {cure}"

    def remarks(self, fleet: Fleet) -> list[str]:
        found = waive(fleet.hosts, _findings(fleet.run, []))
        urgent = [one.message for one in found if one.severity == Severity.FAIL or one.kind == RESYNC.name]
        more = [f"Inspection has {len(urgent):,} findings in all."] if len(urgent) > _MOST_REMARKS else []
        return urgent[:_MOST_REMARKS] + more

    def count_cases(self, fleet: Fleet) -> int:
        return 0

    def cases(self, fleet: Fleet) -> list[Case]:
        return []

    def distrust(self, run: Run, subjects: Sequence[Subject]) -> None:
        if not any(one.facts.hardware and one.facts.hardware.arrays for own in run.snapshots.values() for one in own):
            return
        for timeline in timelines(run):
            for subject in (one for sync in syncs(timeline) for one in disturbed(timeline, sync, subjects)):
                subject.distrusted = subject.distrusted if subject.distrusted == "cached" else "resync"

    def conclude(self, review: Review) -> Iterator[Finding]:
        return _findings(review.run, review.subjects)

    def by_hand(self, run: Run, finding: Finding, attempt: Measurement | None) -> tuple[ByHand, ...]:
        return of_finding(run, finding)

    def host_checks(self, host: Host) -> Iterator[str]:
        if host.facts.hardware:
            yield SOUND
        if host.settings.order and host.settings.order.asks_for_anything and not host.unreachable:
            yield AS_ORDERED

    def not_read(self, run: Run) -> Iterator[NotRead]:
        return (one for timeline in timelines(run) for one in not_read(timeline))

    def evidence(self, report: Report) -> dict[Proof, Evidence]:
        return {Proof.ORDER: order_evidence(report), Proof.HEALTH: health_evidence(report)}

    def sections(self, index: ReportIndex) -> tuple[Section, ...]:
        return order_section(index), health_section(index), not_read_section(index)


def _findings(run: Run, subjects: Sequence[Subject]) -> Iterator[Finding]:
    groups = families(run.hosts)
    like = {host.name: members for members in groups for host in members}
    told: set[tuple[str, str]] = set()
    for timeline in timelines(run):
        checks = (check_drives, check_arrays, check_machine, check_events)
        defects = [*(defect for check in checks for defect in check(timeline)), *check_syncs(timeline, subjects)]
        yield from findings_of(timeline, defects)
        yield from check_unread(timeline, {one.part.slot or one.part.name for one in defects if one.kind is DRIVE_LOST})
        for mismatch in check_order(timeline, like.get(timeline.host.name, ())):
            told |= set() if mismatch.is_unknown else {(timeline.host.name, mismatch.topic)}
            yield mismatch.finding(timeline)
    yield from (finding for members in groups for finding in check_differences(members, told))


def _with_smart(disk: Disk, drive: Drive | None) -> Disk:
    if drive and drive.was_read:
        return replace(disk, smart=drive.counters | {"failed": int(bool(drive.faults))}, smart_note="")
    reason = drive.unread.reason if drive and drive.unread else "It has no health of its own."
    return replace(disk, smart=None, smart_note=reason)


def _lacks_smartctl(host: Host) -> bool:
    return any(drive.unread and drive.unread.lacks_program for drive in hardware_of(host.facts).drives)


STAGE = InspectStage()
