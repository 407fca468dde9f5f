# SPDX-License-Identifier: GPL-3.0-or-later
"""Stage backup: how fast will each backup mode run?"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from ...judge.review import Review
from ...model.deadline import Cut
from ...model.definition import PartKind, Test
from ...model.host import Host
from ...model.measurement import Case, Measurement
from ...model.report import ByHand, Finding, Report
from ...model.run import Run
from ...model.stated import Counterpart, Stated
from ...model.states import Fault, Status
from ...plan.cuts import Trimmed
from ...plan.fleet import Fleet, paths
from ...plan.phase import Phase
from ...render.blocks import Cell, Section
from ...render.index import ReportIndex
from ...tools._fio_files import FILE_ORDER
from ...tools.base import Tool
from ...tools.clone import Clone
from ...tools.fio import Fio
from ..base import Inventory, Stage
from ..network.by_hand import of_link
from . import cuts, plan
from .by_hand import of_target
from .checks import sizing_findings
from .counterpart import counterpart_of
from .criteria import WINDOW_METRICS, check_estates, check_windows
from .definitions import CLONE_TESTS, TESTS, custom_mode
from .estate.report import estate_answer, estate_section
from .findings import KINDS, RESTORE_TOO_SLOW, SPACE_SHORT, WINDOW_MISSED
from .rates import MeasuredRates
from .report_modes import EMULATION, modes_section
from .report_sizing import layers_section, window_answer, window_section
from .settings import PROFILES, BackupVariables, backup_settings, repository_of
from .sizing import size_up
from .sustained import check_sustained

MOST_BACKUP_CASES = 100_000  # For one host.


class BackupStage(Stage):
    name = "backup"
    title = "Backup, emulated"
    position = 50
    part = PartKind.TARGET
    tests = TESTS
    finding_kinds = KINDS
    group = "backup_repositories"
    other_groups = ("backup_sources",)
    variables = BackupVariables
    profiles = PROFILES
    portable_settings = ("tool", "tests", "blocks", "streams", "size", "duration", "cached", "modes")
    # The modes have no way round a refusal of direct I/O, other than the cached variant.
    retried_faults = (Fault.LATE, Fault.PORT_TAKEN, Fault.BLOCKED_PORT)
    builds_on = ("disk", "network")
    varied_params = ("block", "streams", "sustained")
    workload_metrics = WINDOW_METRICS
    key_figures: ClassVar = {"active_full": "Active full, emulated", "restore": "Restore, emulated"}
    caveat = EMULATION
    is_priced = True
    method_changes: ClassVar = {
        "in_order": "One of the runs is of release 1.0.0, whose files were interleaved, changed with every request and "
        "written over. That gives other figures on a disk that seeks: measure it again."
    }

    def test(self, name: str) -> Test:
        return next((test for test in self.tests if test.name == name), custom_mode(name))

    def is_for(self, host: Host) -> bool:
        return any(group in host.groups for group in self.groups)

    def target_purpose(self, host: Host) -> tuple[str, ...]:
        """A source's disks hold the data to protect, so they are not what a repository's are."""
        return self.other_groups if self.is_for(host) and self.group not in host.groups else ()

    def counterpart(self, stated: Stated) -> Counterpart | None:
        return counterpart_of(stated)

    def can_use(self, tool: Tool) -> bool:
        return isinstance(tool, Fio)

    def needs_tools_of(self, host: Host, inventory: Inventory) -> tuple[str, ...]:
        if not self.is_for(host):
            return ()
        return (self.name, "network") if inventory.get("backup_sources") else (self.name,)

    def host_problems(self, host: Host, inventory: Inventory, *, is_selected: bool) -> Iterator[str]:
        repository = repository_of(host)
        if repository and repository not in inventory.get(self.group, ()):
            yield f"shakedown_repository: {repository!r} is not in backup_repositories: name a host of that group"
        if (count := _count_on(host)) > MOST_BACKUP_CASES:
            yield (
                f"repeats, targets and the backup's tests, blocks and streams make {count:,} measurements, "
                f"and the limit for a host is {MOST_BACKUP_CASES:,}: list fewer"
            )

    def count_cases(self, fleet: Fleet) -> int:
        repositories, sources = fleet.group(self.group), fleet.group("backup_sources")
        links = sum(host.settings.repeats * (1 if repository_of(host) else len(repositories)) for host in sources)
        return sum(map(_count_on, repositories)) + links

    def cases(self, fleet: Fleet) -> list[Case]:
        return plan.cases(fleet)

    def cut(self, fleet: Fleet, cases: Sequence[Case], cut: Cut) -> Trimmed | None:
        return cuts.cut(fleet, cases, cut)

    def more_cases(self, fleet: Fleet) -> Iterator[Case]:
        return plan.more_streams(fleet)

    def swept_param(self, host: Host) -> str | None:
        return "streams" if backup_settings(host).streams is None else None

    def ruled_out(self, fleet: Fleet, case: Case) -> Measurement | None:
        if case.definition in CLONE_TESTS and (reason := Clone().unsupported(fleet.hosts[str(case.host)], case.target)):
            return case.ended_as(status=Status.SKIPPED, fault=Fault.UNSUPPORTED, reason=reason)
        if reason := cuts.too_slow(fleet, case):
            return case.ended_as(status=Status.SKIPPED, fault=Fault.OUT_OF_TIME, reason=reason)
        return None

    def companion_key(self, case: Case) -> Hashable:
        return plan.companion_key(case)

    def phases(self, fleet: Fleet, wanted: Sequence[Case]) -> list[Phase]:
        return plan.phases(fleet, wanted)

    def derive(self, review: Review) -> None:
        review.sizing = size_up(MeasuredRates(review.run, review.figures))

    def conclude(self, review: Review) -> list[Finding]:
        check_windows(review.hosts, review.subjects, review.sizing.windows, review.criteria)
        check_estates(review.hosts, review.sizing.estate, review.criteria)
        return [*check_sustained(review), *sizing_findings(review.sizing)]

    def by_hand(self, run: Run, finding: Finding, attempt: Measurement | None) -> tuple[ByHand, ...]:
        if not attempt:
            return ()
        return of_link(run, finding, attempt) if attempt.peer else of_target(run.hosts[str(attempt.host)], attempt)

    def is_aside(self, report: Report, finding: Finding) -> bool:
        """One target need not take the whole workload, where the estate gives the answer."""
        alone = (WINDOW_MISSED.name, RESTORE_TOO_SLOW.name, SPACE_SHORT.name)
        return finding.kind in alone and bool(report.sizing.estate)

    def answers(self, report: Report) -> dict[str, Cell]:
        return {"Backup window": estate_answer(report) if report.sizing.estate else window_answer(report)}

    def sections(self, index: ReportIndex) -> list[Section]:
        whole = [estate_section(estates)] if (estates := index.report.sizing.estate) else []
        return [layers_section(index), modes_section(index), *whole, window_section(index)]

    def hidden_method(self, settings: Mapping[str, Any], same_test: Sequence[Measurement]) -> dict[str, object]:
        own = next((dict(mode) for mode in settings.get("modes", ()) if mode["name"] == same_test[0].test), {})
        command = next((one.command for one in same_test if one.command), ())
        return own | {"in_order": any(word.startswith(FILE_ORDER) for word in command)}


def _count_on(host: Host) -> int:
    settings = backup_settings(host)
    variants = len(settings.tests) * len(settings.blocks) * len(settings.streams or (1,)) * (1 + settings.cached)
    return host.settings.repeats * len(paths(host)) * variants


STAGE = BackupStage()
