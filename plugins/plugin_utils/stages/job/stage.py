# SPDX-License-Identifier: GPL-3.0-or-later
"""Stage job: how does the real backup product scale?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...judge.review import Review
from ...model.definition import Direction, PartKind, Test
from ...model.host import Host
from ...model.measurement import Case
from ...model.report import Finding
from ...plan.fleet import Fleet
from ...plan.phase import Phase
from ...render.blocks import Section
from ...render.index import ReportIndex
from ..backup.rates import MeasuredRates
from ..base import Inventory, Stage
from . import plan
from .checks import beaten_ceilings
from .findings import KINDS
from .report import job_section
from .settings import JobVariables, job_settings
from .sizing import with_job_points


class JobStage(Stage):
    name = "job"
    title = "Backup product"
    position = 60
    part = PartKind.HOST
    tests = ()
    finding_kinds = KINDS
    group = "backup_proxies"
    other_groups = ("backup_repositories", "backup_sources")
    variables = JobVariables
    free_settings = ("timeout",)
    users_name_tests = True
    varied_params = ("tasks",)

    def test(self, name: str) -> Test:
        return Test(
            name=name,
            part=PartKind.HOST,
            direction=Direction.WRITE,
            metrics=("bytes_per_s", "duration_s", "bytes"),
            is_named_by_user=True,
            can_repeat=False,  # The user's own backups take hours, and are theirs to repeat.
            is_compared=False,
            is_steady=False,
        )

    def writes_to(self, host: Host) -> tuple[str, ...]:
        return self.other_groups

    def secrets(self, given: Mapping[str, object]) -> dict[str, str]:
        environment = given.get("secret_env")
        if not isinstance(environment, Mapping):
            return {}
        return {f"job_{name}": f"{value}" for name, value in environment.items() if value is not None}

    def host_problems(self, host: Host, inventory: Inventory, *, is_selected: bool) -> Iterator[str]:
        if is_selected and self.is_for(host) and not job_settings(host):
            yield "shakedown_job is not set: give its command and reset, or take the host out of backup_proxies"

    def count_cases(self, fleet: Fleet) -> int:
        return sum(
            host.settings.repeats * len(settings.variants) * len(settings.tasks)
            for host in fleet.group(self.group)
            if (settings := job_settings(host))
        )

    def cases(self, fleet: Fleet) -> list[Case]:
        return plan.cases(fleet)

    def phases(self, fleet: Fleet, wanted: Sequence[Case]) -> list[Phase]:
        return plan.phases(fleet, wanted)

    def derive(self, review: Review) -> None:
        if review.of_stage(self.name):
            review.sizing = with_job_points(review.sizing, MeasuredRates(review.run, review.figures))

    def conclude(self, review: Review) -> Iterable[Finding]:
        return beaten_ceilings(review.sizing.jobs)

    def sections(self, index: ReportIndex) -> list[Section]:
        return [job_section(index)]


STAGE = JobStage()
