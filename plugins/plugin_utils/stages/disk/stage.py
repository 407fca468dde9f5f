# SPDX-License-Identifier: GPL-3.0-or-later
"""Stage disk: is each disk sound by itself?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from ...judge.review import Review
from ...model.definition import PartKind, Test
from ...model.host import Host
from ...model.measurement import Case, Measurement
from ...model.report import ByHand, Finding
from ...model.run import Run
from ...model.stated import Counterpart, Stated
from ...model.states import Fault, Status
from ...plan.fleet import Fleet, paths
from ...plan.phase import Phase
from ...plan.storage import storage_by_hand, storage_cases, storage_phases
from ...render.blocks import Section
from ...render.index import ReportIndex
from ...render.sections.parts import ranked
from ...settings import units
from ...settings.rules import Criterion
from ...tools.base import DiskTool, DiskWork, Tool
from ..base import Stage
from .checks import explain
from .counterpart import counterpart_of
from .definitions import DEVICE_TESTS, ONE_STREAM_TESTS, TESTS
from .device import device_actions, device_by_hand, device_cases, device_tests, device_tool
from .findings import KINDS
from .report import device_blocks
from .settings import PROFILES, DiskSettings, DiskVariables, disk_settings


class DiskStage(Stage):
    name = "disk"
    title = "Disk"
    position = 10
    part = PartKind.TARGET
    tests = TESTS
    finding_kinds = KINDS
    group = "disk_hosts"
    variables = DiskVariables
    profiles = PROFILES
    portable_settings = ("tool", "tests", "size", "block", "duration", "depth")
    key_figures: ClassVar = {"write": "Disk write"}
    spare_figures: ClassVar = {"read": "Disk read", "peak_write": "Peak write", "peak_read": "Peak read"}

    def portable_names(self, settings: DiskSettings) -> tuple[str, ...]:
        has_depth = any(test.name in settings.tests for test in DEVICE_TESTS)
        return tuple(name for name in self.portable_settings if name != "depth" or has_depth)

    def resumed_settings(self, earlier: Host, host: Host) -> DiskSettings:
        """The profiles of release 1.0.0 had only the tests of one stream."""
        then, now = disk_settings(earlier), disk_settings(host)
        had_defaults = then.tests == tuple(test.name for test in ONE_STREAM_TESTS)
        return replace(now, tests=then.tests) if had_defaults and len(now.tests) == len(TESTS) else now

    def optional_tools(self, host: Host, *, is_selected: bool) -> tuple[str, ...]:
        return (device_tool(host),) if is_selected and self.is_for(host) and device_tests(host) else ()

    def counterpart(self, stated: Stated) -> Counterpart | None:
        return counterpart_of(stated)

    def can_use(self, tool: Tool) -> bool:
        return isinstance(tool, DiskTool) and self.part in tool.parts

    def count_cases(self, fleet: Fleet) -> int:
        hosts = fleet.group(self.group)
        return sum(host.settings.repeats * len(paths(host)) * len(disk_settings(host).tests) for host in hosts)

    def cases(self, fleet: Fleet) -> list[Case]:
        of_devices = (case for host in fleet.group(self.group) for case in device_cases(host))
        return [*storage_cases(fleet, self.name, _work), *of_devices]

    def ruled_out(self, fleet: Fleet, case: Case) -> Measurement | None:
        if case.definition.is_extra and fleet.has_met(Fault.NO_DIRECT_IO, [case]):
            return case.ended_as(status=Status.SKIPPED, fault=Fault.UNSUPPORTED, reason="it takes direct I/O")
        return None

    def phases(self, fleet: Fleet, wanted: Sequence[Case]) -> list[Phase]:
        return storage_phases(fleet, wanted, _work, device_actions)

    def criterion_fits(self, criterion: Criterion, case: Case) -> bool:
        """`min: 50000` for a test of IOPS is not meant in bytes a second, which any disk would meet."""
        is_bare = any(units.is_bare(limit) for limit in (criterion.min, criterion.max) if limit)
        return not (case.definition.headline and criterion.metric == "bytes_per_s" and is_bare)

    def conclude(self, review: Review) -> Iterator[Finding]:
        return explain(review.hosts, review.of_stage(self.name))

    def by_hand(self, run: Run, finding: Finding, attempt: Measurement | None) -> tuple[ByHand, ...]:
        if not attempt:
            return ()
        return device_by_hand(run, attempt) if attempt.definition.tool else storage_by_hand(run, attempt, _work)

    def sections(self, index: ReportIndex) -> Iterator[Section]:
        lead = "Each part against like hardware and against its limit, the slowest first."
        one_stream = index.stage(self.name, *(test.name for test in ONE_STREAM_TESTS))
        yield Section(
            "disks", "Disks", lead, [ranked("Each target by itself", index, one_stream), *device_blocks(index)]
        )


def _work(host: Host, folders: Sequence[str], tests: Sequence[Test]) -> DiskWork:
    settings = disk_settings(host)
    return DiskWork(
        host=host,
        folders=tuple(folders),
        tests=tuple(tests),
        size=settings.size,
        block=settings.block,
        threads=1,
        duration=settings.duration,
    )


STAGE = DiskStage()
