# SPDX-License-Identifier: GPL-3.0-or-later
"""A sheet for each failed part, which can go to its supplier without the rest of the report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...model import human
from ...model.definition import PartKind
from ...model.grouping import grouped
from ...model.report import Finding, Report
from ...stages.registry import STAGES
from ..blocks import Block, Cell, Note, Section, rest
from ..index import ReportIndex, raw_link, reading
from ..results import name_of
from ..text import listing, moment, part_name, state_of, test_name
from .hardware import file_system, nic, system

_SHEETS = 200
_CLAIMS = 6
_READINGS = 12


@dataclass(frozen=True)
class Claim:
    message: str
    amounts: dict[str, str]
    readings: str
    command: str
    raw: Cell | None


@dataclass(frozen=True)
class Sheet(Block):
    id: str
    title: str
    facts: dict[str, str]
    claims: Sequence[Claim]
    note: str


def defects(index: ReportIndex) -> Section:
    parts = _failed_parts(index.report)
    sheets = [_sheet(index, number, findings) for number, findings in enumerate(parts[:_SHEETS], 1)]
    lead = "One for each failed part. Each prints on a page of its own."
    return Section("defects", "Defect sheets", lead, [*sheets, Note(rest(len(parts), _SHEETS))])


def sheet_links(report: Report) -> dict[int, str]:
    """By the `id` of each finding that is on a sheet."""
    parts = enumerate(_failed_parts(report)[:_SHEETS], 1)
    return {id(finding): f"#defect-{number}" for number, findings in parts for finding in findings}


def _failed_parts(report: Report) -> list[list[Finding]]:
    failures = (finding for finding in report.findings if state_of(finding) == "fail" and finding.host)
    return list(grouped(failures, lambda one: (one.host, one.target or one.slot, one.peer, one.network)).values())


def _sheet(index: ReportIndex, number: int, findings: list[Finding]) -> Sheet:
    report, first = index.report, findings[0]
    facts = {"Part": "; ".join(dict.fromkeys(finding.part for finding in findings if finding.part))}
    if host := report.hosts.get(first.host or ""):
        volume = next((volume for volume in host.facts.volumes if volume.path == first.target), None)
        facts["Host"] = ", ".join(filter(None, (first.host, system(host.facts))))
        facts["File system"] = file_system(volume) if volume else ""
        is_of_link = any(finding.stage and STAGES[finding.stage].part is PartKind.LINK for finding in findings)
        # On a named network, the part is that network's card.
        facts["Network card"] = nic(host.facts.nic) if is_of_link and not first.network else ""
    facts["Test run"] = f"{report.run}, {moment(report.started)}, {report.profile} profile"
    facts["Method"] = f"{report.method.fingerprint}, shakedown.fleet {report.version}"
    return Sheet(
        f"defect-{number}",
        part_name(first.host, first.target or first.slot, first.peer, first.network),
        {label: value for label, value in facts.items() if value},
        [_claim(index, finding) for finding in findings[:_CLAIMS]],
        rest(len(findings), _CLAIMS),
    )


def _claim(index: ReportIndex, finding: Finding) -> Claim:
    given = {"Measured": finding.measured, "Limit": finding.required, "Median of like hardware": finding.peer_median}
    amounts = {
        label: human.in_stage(finding.stage or "", finding.metric or "", value)
        for label, value in given.items()
        if value is not None
    }
    amounts |= {label: text for label, text in (("Ordered", finding.ordered), ("Found", finding.found)) if text}
    raw = Cell(finding.raw, href=raw_link(finding.raw)) if finding.raw else None
    figure = index.quoted(finding)
    host, stdin = (figure.host, index.typical(figure).stdin) if figure else (finding.host, None)
    command = index.command(host, finding.command, stdin)
    return Claim(finding.message, amounts, _readings(index, finding), command, raw)


def _readings(index: ReportIndex, finding: Finding) -> str:
    """Every attempt at the test whose raw output the finding cites."""
    figure = index.quoted(finding)
    if figure and figure.metric == finding.metric:
        attempts = [reading(attempt) for item in index.repeats(figure) for attempt in (*item.earlier, item)]
        tool = " ".join((figure.tool, *index.report.method.tools.get(figure.tool, ())))
        test = ", ".join(filter(None, (test_name(figure.stage, figure.test), tool, human.params(figure.params))))
        return f"Every reading of {name_of(figure)} ({test}): {listing(attempts, _READINGS)}."
    return ""
