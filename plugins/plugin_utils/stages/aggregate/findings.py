# SPDX-License-Identifier: GPL-3.0-or-later
"""The kinds of finding that only this stage raises."""

from __future__ import annotations

from ...model.finding_kind import Effect, FindingKind, declared_in

SLOW_CONTROLLER = FindingKind(
    "slow_controller", Effect.FAIL, "The aggregate is below its peers, and the disks alone are not.", can_be_waived=True
)
CONTROLLER_LIMIT = FindingKind("controller_limit", Effect.WARNING, "The aggregate is under 70% of the disks' sum.")
UNEVEN_WORKERS = FindingKind("uneven_workers", Effect.WARNING, "The tool's workers did not all run together.")

KINDS = declared_in(globals())
