# SPDX-License-Identifier: GPL-3.0-or-later
"""The four lines of page one. Every failure and every gap among the findings counts against one of them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from ..judge.findings import concerned, finding_kinds, result_of
from ..model import human
from ..model.definition import Direction, PartKind
from ..model.grouping import grouped
from ..model.proof import Evidence, Proof
from ..model.report import Figure, Finding, Report
from ..model.states import Severity
from ..stages.registry import STAGES
from .blocks import Cell
from .text import listing

_NOUNS = {
    PartKind.TARGET: "target",
    PartKind.LINK: "network card",
    PartKind.STORE: "object store",
    PartKind.HOST: "real job",
}


def proofs(report: Report) -> dict[Proof, Cell]:
    evidence = {Proof.SPEED: _speed(report)}
    for stage in STAGES.values():
        evidence |= stage.evidence(report)
    against = grouped(((proof, one) for one in foremost(report) for proof in _bears_on(one)), lambda pair: pair[0])
    return {proof: _line(evidence[proof], [one for _, one in against.get(proof, ())]) for proof in Proof}


def proof_lines(report: Report) -> list[str]:
    return [] if report.claim else [f"{proof}: {cell.text}. {cell.note}" for proof, cell in proofs(report).items()]


def foremost(report: Report) -> list[Finding]:
    """The findings that belong on page one."""
    return [
        one for one in report.findings if not (one.stage in STAGES and STAGES[str(one.stage)].is_aside(report, one))
    ]


def _bears_on(finding: Finding) -> set[Proof]:
    """Hardware that failed its burn-in is not burnt in, whatever else that says of it."""
    kind = finding_kinds().get(finding.kind)
    of_stage = STAGES[finding.stage].proof if finding.stage and finding.stage in STAGES else Proof.SPEED
    return {(kind and kind.proof) or of_stage} | ({of_stage} & {Proof.BURN_IN})


def _line(evidence: Evidence, findings: Sequence[Finding]) -> Cell:
    by_result = grouped(findings, result_of)
    nouns = {"fail": "failure", "incomplete": "gap", "waived": "waived finding"}
    counted = [_counted(by_result[result], noun) for result, noun in nouns.items() if result in by_result]
    warnings = [one for one in by_result.get("pass", ()) if one.severity == Severity.WARN]
    said = [*counted, evidence.gap, evidence.shown, _counted(warnings, "warning") if warnings else ""]
    if "fail" in by_result:
        answer, state = "No", "fail"
    elif "incomplete" in by_result or evidence.gap:
        answer, state = "Not proven", "incomplete"
    elif "waived" in by_result:
        answer, state = "Only by waiver", "warn"
    else:
        answer, state = "Yes", "pass"
    return Cell(answer, " ".join(filter(None, said)), "#findings" if counted else evidence.link, state)


def _counted(findings: Sequence[Finding], noun: str) -> str:
    names = list(dict.fromkeys(name for finding in findings for name in concerned(finding)))
    return f"{human.plural(len(findings), noun)}{f' on {listing(names, 2)}' if names else ''}."


def _speed(report: Report) -> Evidence:
    figures = [one for one in report.figures if STAGES[one.stage].proof is Proof.SPEED]
    if not figures:
        return Evidence(gap="No speed was measured.")
    whole_hosts = {one.host for one in figures if one.has_limit and one.definition.part is PartKind.ALL_TARGETS}
    held: dict[tuple[PartKind, Hashable], bool] = {}
    for figure in figures:
        moves_data = figure.definition.direction is not Direction.NONE
        is_held = (figure.has_limit and moves_data) or (
            figure.definition.part.is_storage and figure.host in whole_hosts
        )
        for part in _parts(report, figure):
            held[part] = is_held or held.get(part, False)
    shown, gap = (_parts_told([kind for (kind, _), own in held.items() if own is wanted]) for wanted in (True, False))
    gap = gap or (report.unjudged and listing([part.name for part in report.unjudged], 2)) or ""
    return Evidence(
        shown and f"{shown} held to a limit.",
        gap and f"No limit for {gap}: comparing like parts passes a fleet that is slow all over.",
        "#results",
    )


def _parts(report: Report, figure: Figure) -> Iterator[tuple[PartKind, Hashable]]:
    kind = figure.definition.part
    if kind is PartKind.ALL_TARGETS:
        volumes = report.hosts[str(figure.host)].facts.volumes
        yield from ((PartKind.TARGET, (figure.host, volume.path)) for volume in volumes)
    elif kind is PartKind.LINK:
        yield from ((kind, (name, figure.network)) for name in (figure.host, figure.peer) if name)
    else:
        yield kind, None if kind is PartKind.STORE else (figure.host, figure.target)


def _parts_told(kinds: Sequence[PartKind]) -> str:
    return ", ".join(human.plural(kinds.count(kind), noun) for kind, noun in _NOUNS.items() if kind in kinds)
