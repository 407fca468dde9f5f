# SPDX-License-Identifier: GPL-3.0-or-later
"""The HTML pages."""

from __future__ import annotations

import html

from ..model.report import Report
from .terminal import summary


def report_page(report: Report) -> str:
    return f'<!doctype html><meta charset="utf-8"><title>Report</title><pre>{html.escape(summary(report))}</pre>'
