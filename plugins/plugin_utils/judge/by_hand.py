# SPDX-License-Identifier: GPL-3.0-or-later
"""For each failure, the commands with which a supplier can see it without us."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..model.grouping import grouped
from ..model.report import Finding
from ..model.run import Run
from ..stages.registry import STAGES
from .findings import result_of


def with_commands(run: Run, findings: Sequence[Finding]) -> tuple[Finding, ...]:
    cited = {finding.raw for finding in findings if finding.raw and _is_failure(finding)}
    attempts = (one for own in run.attempts.values() for one in own if one.raw in cited) if cited else ()
    by_source = grouped(attempts, lambda one: (one.raw, one.test))

    def completed(finding: Finding) -> Finding:
        if not _is_failure(finding) or finding.stage not in STAGES or finding.host not in run.hosts:
            return finding
        same_step = by_source.get((finding.raw, finding.test or ""), [])
        attempt = max(same_step, key=lambda one: one.host == finding.host, default=None)
        return replace(finding, by_hand=STAGES[str(finding.stage)].by_hand(run, finding, attempt))

    return tuple(map(completed, findings))


def _is_failure(finding: Finding) -> bool:
    return result_of(finding) == "fail"
