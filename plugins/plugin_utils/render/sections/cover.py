# SPDX-License-Identifier: GPL-3.0-or-later
"""Page one: all that someone who reads no further must know, on one sheet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...model import human
from ...model.report import Finding, Report
from ..blocks import Cell
from ..index import ReportIndex
from ..results import FleetResult, doubts, grouped, headlines, standing_receipt
from ..text import listing, moment, shorten, spaced, state_of
from .defects import sheet_links
from .sizing import weekly_overruns
from .unjudged import not_fully_judged, unjudged_lines

_HOSTS = 32
_FINDINGS = 5
_GAPS = 4
_UNJUDGED = 3
_KEY_FIGURES = {
    ("disk", "write"): "Disk write",
    ("network", "throughput"): "Network link",
    ("s3", "put"): "S3 PUT",
    ("backup", "active_full"): "Active full, emulated",
    ("backup", "restore"): "Restore, emulated",
    ("disk", "read"): "Disk read",
    ("s3", "get"): "S3 GET",
}


@dataclass(frozen=True)
class Cover:
    byline: str
    verdict: Cell
    answers: dict[str, Cell]
    hosts: Sequence[Cell]
    other_hosts: str
    findings: Sequence[Cell]
    other_findings: str
    unjudged: Sequence[str]
    other_unjudged: str
    gaps: Sequence[str]
    other_gaps: str
    figures: dict[str, Cell]


def cover(index: ReportIndex) -> Cover:
    report = index.report
    hosts, unjudged = _hosts(index), unjudged_lines(report)
    shown = hosts if len(hosts) <= _HOSTS else [host for host in hosts[:_HOSTS] if host.state != "pass"]
    others = Counter(host.note for host in hosts[len(shown) :])
    lost = sum(item.status != "ok" and item.fault != "unsupported" for item in report.measurements)
    gaps = [*([f"{human.plural(lost, 'planned measurement')} gave no figure."] if lost else []), *report.not_tested]
    serious = [finding for finding in report.findings if finding.severity != "info"]
    findings, links = (serious or report.findings)[:_FINDINGS], sheet_links(report)
    return Cover(
        byline=f"{moment(report.started)} · {human.duration(max(0, report.ended - report.started))} · "
        f"{report.profile} profile · method {report.method.fingerprint}",
        verdict=_verdict(report),
        answers={"Sign-off": _sign_off(report), "Backup window": _window(report), "Cleanup": _cleanup(report)},
        hosts=shown,
        other_hosts="; ".join(f"{count:,} {verdict}" for verdict, count in others.items()),
        findings=[_finding(finding, links.get(id(finding))) for finding in findings],
        other_findings=_other_findings(report.findings[len(findings) :]),
        unjudged=[shorten(line, 300) for line in unjudged[:_UNJUDGED]],
        other_unjudged=f"{len(unjudged) - _UNJUDGED:,} more" if len(unjudged) > _UNJUDGED else "",
        gaps=[shorten(gap, 200) for gap in gaps[:_GAPS]],
        other_gaps=f"{len(gaps) - _GAPS:,} more" if len(gaps) > _GAPS else "",
        figures=_key_figures(index),
    )


def _hosts(index: ReportIndex) -> list[Cell]:
    """The worst first. Only a host whose every part was judged is green."""
    partly, cells = not_fully_judged(index.report), []
    for name in sorted(index.hosts, key=lambda name: (index.urgency(name), name not in partly)):
        verdict = index.report.hosts[name].verdict
        cells.append(
            Cell(name, "pass, not all judged", state="warn") if name in partly else Cell(name, verdict, state=verdict)
        )
    return cells


def _verdict(report: Report) -> Cell:
    if report.verdict == "pass" and report.unjudged:
        return Cell("Pass, not all judged", _statement(report), state="warn")
    return Cell(report.verdict.capitalize(), _statement(report), state=report.verdict)


def _statement(report: Report) -> str:
    count = len(report.hosts)
    by_verdict = grouped(report.hosts, lambda name: report.hosts[name].verdict)
    told = [
        f"{len(names):,} of {human.plural(count, 'host')} {outcome}: {listing(names, 3)}."
        for verdict, outcome in (("fail", "failed"), ("incomplete", "could not be fully tested"))
        if (names := by_verdict.get(verdict))
    ]
    if report.verdict == "pass" and report.unjudged:
        verb = "was" if len(report.unjudged) == 1 else "were"
        told.append(f"No check failed, but {human.plural(len(report.unjudged), 'part')} {verb} held to nothing.")
    elif report.verdict == "pass":
        told.append("The host passed." if count == 1 else f"All {count:,} hosts passed.")
    elif report.verdict not in by_verdict:
        told.insert(0, "A check of the whole fleet failed." if report.verdict == "fail" else "The run is not complete.")
    if waived := sum(bool(finding.waiver) for finding in report.findings):
        told.append(f"{human.plural(waived, 'failure')} waived.")
    return " ".join(told)


def _sign_off(report: Report) -> Cell:
    if report.fit_for_sign_off:
        caveat = "" if report.verdict == "pass" else " That vouches for the verdict, not for the hardware."
        return Cell("Fit for sign-off", f"The full acceptance method was run.{caveat}")
    return Cell("Not fit for sign-off", shorten(" ".join(report.unfit_because), 200), "#method", "warn")


def _window(report: Report) -> Cell:
    windows = report.sizing.windows
    if not windows:
        return Cell("Not assessed", "It takes the backup stage and shakedown_workload.")
    fits, misses, unknown = [], [], []
    for test, alike in grouped(windows, lambda window: window.test).items():
        missed = {
            need: sum(getattr(window, f"fits_{need}") is False for window in alike)
            for need in ("window", "restore", "space")
        }
        if any(missed.values()):
            misses.append(f"{spaced(test)} ({', '.join(need for need, count in missed.items() if count)})")
        elif all(window.fits_window for window in alike):
            fits.append(spaced(test))
        else:
            unknown.append(spaced(test))
    lists = (("Fits on every target", fits), ("Misses", misses), ("Not known", unknown))
    note = " ".join(f"{label}: {listing(modes, 4)}." for label, modes in lists if modes)
    note += " A weekly full takes longer than the window." * any(map(weekly_overruns, windows))
    note += " Best case: not every link was measured." * any(window.unmeasured for window in windows)
    is_unverified = any(figure.unverified for figure in report.figures if figure.stage == "backup")
    note += " Best case: a cache may have flattered the rates." * is_unverified
    if not misses and not unknown:
        return Cell("Nightly backups fit", note, "#window", "warn" if is_unverified else "pass")
    if fits:
        return Cell(f"{len(fits)} of {len(fits + misses + unknown)} modes fit", note, "#window", "warn")
    return (
        Cell("No mode fits", note, "#window", "fail") if not unknown else Cell("No sure fit", note, "#window", "warn")
    )


def _cleanup(report: Report) -> Cell:
    receipt = standing_receipt(report)
    if left := sum(not item.removed for item in receipt):
        return Cell(f"{human.plural(left, 'item')} left", "Run the cleanup playbook.", "#cleanup", "warn")
    if not receipt:
        return Cell("No receipt", "No host reported anything made or removed.")
    heard = {item.host for item in receipt}
    if silent := [name for name, host in report.hosts.items() if host.verdict == "incomplete" and name not in heard]:
        return Cell("Not confirmed everywhere", f"No receipt from {listing(silent, 3)}.", "#cleanup", "warn")
    return Cell("Nothing left", f"{human.plural(len(receipt), 'item')} made and removed.", "#cleanup", "pass")


def _finding(finding: Finding, sheet: str | None) -> Cell:
    waiver = f"Waived: {shorten(finding.waiver, 120)}" if finding.waiver else ""
    return Cell(shorten(finding.message, 300), waiver, sheet, state_of(finding))


def _other_findings(findings: Sequence[Finding]) -> str:
    counts = Counter(map(state_of, findings))
    nouns = {"fail": "failure", "incomplete": "gap", "warn": "warning", "info": "note"}
    return ", ".join(human.plural(counts[severity], noun) for severity, noun in nouns.items() if counts[severity])


def _scope(result: FleetResult) -> str:
    if result.worst.stage == "s3":
        return "all clients" if result.is_total else "per client"
    return f"median of {len(result.figures):,}" if len(result.figures) > 1 else ""


def _key_figures(index: ReportIndex) -> dict[str, Cell]:
    best = grouped(headlines(index.results), lambda entry: (entry[0].worst.stage, entry[0].worst.test))
    cells: dict[str, Cell] = {}
    for key, label in _KEY_FIGURES.items():
        if key in best and len(cells) < 5:
            result, varied = best[key][0]
            note = ", ".join(
                filter(None, (_scope(result), result.worst.tool, varied, doubts(index.report, result.figures)))
            )
            cells[label] = Cell(result.say(result.median), note, "#results")
    return cells
