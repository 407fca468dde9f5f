# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of a run's hosts are being accepted, and which only help to test them."""

from __future__ import annotations

from ..model.proof import Proof
from ..model.report import Report
from ..model.rules import EVERY_HOST
from ..stages.registry import STAGES


def delivered(report: Report) -> list[str]:
    """Those with an order, and those whose own storage is under test. A backup's source is in service, and neither."""
    ordered = {name for one in report.rules.order for name in (report.hosts if one.hosts == EVERY_HOST else one.hosts)}
    groups = {stage.group for stage in STAGES.values() if stage.part.is_storage or stage.proof is not Proof.SPEED}
    found = [name for name, host in report.hosts.items() if name in ordered or groups.intersection(host.groups)]
    return found or list(report.hosts)
