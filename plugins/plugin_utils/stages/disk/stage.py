# SPDX-License-Identifier: GPL-3.0-or-later
"""Stage disk: is each disk sound by itself?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar

from ...model.definition import PartKind, Test
from ...model.host import Host
from ...model.measurement import Case
from ...plan.fleet import Fleet, paths
from ...plan.phase import Phase
from ...plan.storage import storage_cases, storage_phases
from ...render.blocks import Section
from ...render.index import ReportIndex
from ...render.sections.parts import ranked
from ...tools.base import DiskTool, DiskWork, Tool
from ..base import Stage
from .definitions import TESTS
from .settings import PROFILES, DiskVariables, disk_settings


class DiskStage(Stage):
    name = "disk"
    title = "Disk"
    position = 10
    part = PartKind.TARGET
    tests = TESTS
    group = "disk_hosts"
    variables = DiskVariables
    profiles = PROFILES
    portable_settings = ("tool", "tests", "size", "block", "duration")
    key_figures: ClassVar = {"write": "Disk write"}
    spare_figures: ClassVar = {"read": "Disk read"}

    def can_use(self, tool: Tool) -> bool:
        return isinstance(tool, DiskTool) and self.part in tool.parts

    def count_cases(self, fleet: Fleet) -> int:
        hosts = fleet.group(self.group)
        return sum(host.settings.repeats * len(paths(host)) * len(disk_settings(host).tests) for host in hosts)

    def cases(self, fleet: Fleet) -> list[Case]:
        return storage_cases(fleet, self.name, _work)

    def phases(self, fleet: Fleet, wanted: Sequence[Case]) -> list[Phase]:
        return storage_phases(fleet, wanted, _work)

    def sections(self, index: ReportIndex) -> Iterator[Section]:
        lead = "Each part against like hardware and against its limit, the slowest first."
        yield Section("disks", "Disks", lead, [ranked("Each target by itself", index, index.stage(self.name))])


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
