# SPDX-License-Identifier: GPL-3.0-or-later
"""The HTML pages: which sections they have, and in what order."""

from __future__ import annotations

import functools
from pathlib import Path

import jinja2

from ..model.comparison import Comparison
from ..model.report import Report
from .index import ReportIndex
from .sections import backup, comparison, cover, defects, hardware, parts, record, rules, s3, sizing, unjudged
from .text import printable

_REPORT_SECTIONS = (
    parts.disks,
    parts.network,
    sizing.layers,
    s3.s3,
    backup.backup,
    sizing.window,
    sizing.job,
    parts.over_time,
    record.findings,
    record.results,
    unjudged.unjudged,
    record.gaps,
    hardware.hardware,
    rules.rules,
    record.method_used,
    record.cleanup,
    defects.defects,
    record.sources,
)
_COMPARISON_SECTIONS = (comparison.ratios, comparison.details, comparison.unranked, comparison.methods)


def report_page(report: Report) -> str:
    index = ReportIndex(report)
    first = cover.cover(index)
    sections = [section for build in _REPORT_SECTIONS if (section := build(index))]
    return (
        _templates()
        .get_template("report.html")
        .render(report=report, cover=first, rules=rules.brief(report), sections=sections)
    )


def comparison_page(compared: Comparison) -> str:
    sections = [section for build in _COMPARISON_SECTIONS if (section := build(compared))]
    return _templates().get_template("comparison.html").render(cover=comparison.cover(compared), sections=sections)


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
