# SPDX-License-Identifier: GPL-3.0-or-later
"""The HTML pages: which sections they have, and in what order."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import jinja2

from ..model.comparison import Comparison
from ..model.grouping import grouped
from ..model.report import Report
from ..model.status import RunStatus
from ..model.trend import Trend
from ..stages.registry import STAGES
from .blocks import Section
from .index import ReportIndex
from .sections import (
    claim,
    comparison,
    cover,
    deadline,
    defects,
    hardware,
    interim,
    parts,
    record,
    rules,
    trend,
    unjudged,
)
from .text import printable

_REPORT_SECTIONS = (
    parts.over_time,
    record.findings,
    record.results,
    unjudged.unjudged,
    record.gaps,
    deadline.deadline,
    hardware.hardware,
    rules.rules,
    record.method_used,
    record.cleanup,
    defects.defects,
    record.sources,
)
_INTERIM_SECTIONS = (
    record.findings,
    record.results,
    record.gaps,
    deadline.deadline,
    hardware.hardware,
    defects.defects,
    record.sources,
)
_COMPARISON_SECTIONS = (comparison.ratios, comparison.details, comparison.unranked, comparison.methods)


def report_page(report: Report) -> str:
    if report.claim:
        page, own = _templates().get_template("claim.html"), filter(None, claim.sections(report, report.claim))
        return page.render(report=report, statement=claim.statement(report.claim), sections=list(own))
    index = ReportIndex(report)
    first = cover.cover(index)
    sections = [defects.defect_list(index), *_of_stages(index), *(build(index) for build in _REPORT_SECTIONS)]
    page = _templates().get_template("report.html")
    return page.render(report=report, cover=first, sections=list(filter(None, sections)))


def interim_page(status: RunStatus, report: Report) -> str:
    index = ReportIndex(replace(report, run=f"{report.run} (interim report)"))  # A defect sheet travels alone.
    sections = [interim.hosts(status), *_of_stages(index), *(build(index) for build in _INTERIM_SECTIONS)]
    page = _templates().get_template("interim.html")
    return page.render(report=report, cover=interim.cover(status, report), sections=list(filter(None, sections)))


def comparison_page(compared: Comparison) -> str:
    sections = [section for build in _COMPARISON_SECTIONS if (section := build(compared))]
    return _templates().get_template("comparison.html").render(cover=comparison.cover(compared), sections=sections)


def trend_page(followed: Trend) -> str:
    page, sections = _templates().get_template("trend.html"), filter(None, trend.sections(followed))
    return page.render(trend=followed, cover=trend.cover(followed), sections=list(sections))


def _of_stages(index: ReportIndex) -> Iterator[Section]:
    every = (section for stage in STAGES.values() for section in stage.sections(index))
    for same in grouped(every, lambda section: section.id).values():
        yield replace(same[0], blocks=[block for section in same for block in section.blocks])


@functools.cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _printable(value: object) -> object:
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value
