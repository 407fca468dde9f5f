# SPDX-License-Identifier: GPL-3.0-or-later
"""The page of a vendor's files."""

from __future__ import annotations

from collections.abc import Iterator

from ...model import human
from ...model.claim import Claim, ClaimFile
from ...model.measurement import Measurement
from ...model.report import Report
from ..blocks import Cell, Code, Section, table
from ..data import claim_command, to_yaml
from ..index import raw_link, reading
from ..text import test_name

_ROWS = 500


def statement(claim: Claim) -> str:
    read, flattering = sum(not file.skipped for file in claim.files), sum(bool(file.flatters) for file in claim.files)
    return (
        "Nothing here was measured or checked, so it is never fit for sign-off. "
        f"Files read: {read:,}. Of those, with something that flatters: {flattering:,}. "
        f"Skipped: {len(claim.files) - read:,}."
    )


def sections(report: Report, claim: Claim) -> Iterator[Section]:
    files = {file.raw: file for file in claim.files if not file.skipped}
    skipped = [file for file in claim.files if file.skipped]
    yield Section("skipped", "Skipped files", "", [table("", ("File", "Reason"), skipped, _skipped, limit=_ROWS)])
    flattered = [file for file in claim.files if file.flatters]
    remarks = table("", ("File", "Remarks"), flattered, lambda one: (_file(one), " ".join(one.flatters)), limit=_ROWS)
    yield Section("flatters", "What flatters", "The hardware may do less than these files say.", [remarks])
    head = ("File", "Test", "Parameters", ">Figure", ">IOPS", ">Latency p99")
    figures = table("", head, report.measurements, lambda one: _figure(files[one.raw], one), limit=_ROWS)
    yield Section("results", "Figures", "As the files state them, with the parameters that they show.", [figures])
    methods = [
        Code(claim_command(name, variables), to_yaml(variables, default_flow_style=None).splitlines())
        for name, variables in claim.method_files.items()
    ]
    others = [(file, why) for file in claim.files for why in file.unrepeatable]
    left = table("No method repeats these", ("File", "Test and reason"), others, lambda one: (_file(one[0]), one[1]))
    lead = "Run these on the delivered hardware, and compare the runs. They use direct I/O, and no raw device."
    yield Section("methods", "To repeat the claim", lead, [*methods, left])


def _file(file: ClaimFile) -> Cell:
    return Cell(file.name, file.tool or "", raw_link(file.raw))


def _skipped(file: ClaimFile) -> tuple[Cell, str | None]:
    return _file(file), file.skipped


def _figure(file: ClaimFile, one: Measurement) -> tuple[Cell | str, ...]:
    iops, latency = one.metrics.get("iops"), one.metrics.get("latency_p99_s")
    rate = human.in_stage(one.stage, "bytes_per_s", one.metrics["bytes_per_s"]) if iops else reading(one)
    return (
        _file(file),
        Cell(test_name(one.stage, one.test), one.target or one.peer or ""),
        human.params(one.params),
        Cell(rate, state="warn" if file.flatters else None),
        human.number(iops) if iops else "",
        human.duration(latency) if latency else "",
    )
