# SPDX-License-Identifier: GPL-3.0-or-later
"""Stage network: is each link as fast as it should be? It also checks the link tests of other stages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from ...judge.review import Review
from ...judge.suspects import CheckResult
from ...model.definition import PartKind
from ...model.host import Host
from ...model.measurement import Case, Measurement
from ...model.report import Finding, Unjudged
from ...model.run import Notice, Run
from ...plan.fleet import Fleet, disagreement
from ...plan.phase import Phase
from ...plan.preflight import MOST_CASES
from ...render.blocks import Section
from ...render.index import ReportIndex
from ...tools.base import LinkTool, Tool
from ..base import Inventory, Stage
from . import links, plan
from .definitions import TESTS
from .findings import KINDS, NOT_TESTED
from .link_speed import check_link_speeds
from .nics import check_nics
from .paths import check_paths
from .preflight import group_problems, link_problems, listeners
from .report import network_section
from .settings import PROFILES, NetworkVariables, network_settings
from .unjudged import unjudged_links


class NetworkStage(Stage):
    name = "network"
    title = "Network"
    position = 30
    part = PartKind.LINK
    tests = TESTS
    finding_kinds = KINDS
    group = "network_hosts"
    fewest_hosts = 2
    variables = NetworkVariables
    profiles = PROFILES
    portable_settings = ("tool", "tests", "duration", "streams", "processes", "rounds", "duplex")
    free_settings = ("ports", "open_firewall")
    key_figures: ClassVar = {"throughput": "Network link"}

    def can_use(self, tool: Tool) -> bool:
        return isinstance(tool, LinkTool)

    def wanted_tool(self, host: Host) -> str:
        """Both ends must have the same, so no host chooses for itself."""
        tool = network_settings(host).tool
        return "iperf3" if tool == "auto" else tool

    def survey_questions(self, host: Host) -> dict[str, object]:
        return {"ports": list(network_settings(host).ports)}

    def host_problems(self, host: Host, inventory: Inventory, *, is_selected: bool) -> Iterator[str]:
        return group_problems(host, inventory)

    def fleet_problems(self, fleet: Fleet, inventory: Inventory) -> Iterator[str]:
        hosts = fleet.group(self.group)
        yield from disagreement(
            hosts, self.name, lambda host: replace(network_settings(host), ports=(0, 0), open_firewall=False)
        )
        if self.count_cases(fleet) > MOST_CASES:
            yield f"the mesh of {len(hosts)} hosts has too many links: sample it with shakedown_network.rounds"

    def plan_problems(self, fleet: Fleet, cases: Sequence[Case]) -> Iterator[str]:
        return link_problems(fleet, cases)

    def describe(self, fleet: Fleet, cases: Sequence[Case]) -> Iterator[str]:
        return listeners(fleet, cases)

    def notices(self, fleet: Fleet) -> Iterator[Notice]:
        if fleet.group(self.group) and not any(case.stage == self.name for case in fleet.run.cases.values()):
            message = (
                "The network was not tested: it takes two or more of network_hosts, and --limit must include them."
            )
            yield NOT_TESTED.notice(message=message)

    def count_cases(self, fleet: Fleet) -> int:
        hosts = fleet.group(self.group)
        return plan.count_cases(hosts) if hosts else 0

    def cases(self, fleet: Fleet) -> list[Case]:
        return plan.cases(fleet)

    def phases(self, fleet: Fleet, wanted: Sequence[Case]) -> list[Phase]:
        return links.phases(fleet, wanted)

    def check(self, review: Review) -> CheckResult:
        return check_link_speeds(review.hosts, review.subjects, review.of_links.blamed())

    def conclude(self, review: Review) -> Iterator[Finding]:
        yield from check_paths(review.hosts, review.subjects)
        yield from check_nics(review.run)

    def unjudged(self, review: Review) -> Iterator[Unjudged]:
        return unjudged_links(review.hosts, review.subjects)

    def not_tested(self, run: Run) -> list[str]:
        return ["Some links: shakedown_network.rounds samples the mesh."] if plan.is_sampled(run) else []

    def unfit_because(self, run: Run) -> list[str]:
        return ["shakedown_network.rounds leaves out some links."] if plan.is_sampled(run) else []

    def sections(self, index: ReportIndex) -> Iterator[Section]:
        yield network_section(index)

    def hidden_method(self, settings: Mapping[str, Any], same_test: Sequence[Measurement]) -> dict[str, object]:
        return {name: value for name, value in settings.items() if name == "processes"}


STAGE = NetworkStage()
