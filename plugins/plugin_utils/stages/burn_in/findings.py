# SPDX-License-Identifier: GPL-3.0-or-later
"""The kinds of finding that only this stage raises."""

from __future__ import annotations

from ...model.finding_kind import Effect, FindingKind, declared_in
from ...model.proof import Proof

WRONG_RESULT = FindingKind(
    "wrong_result", Effect.FAIL, "stress-ng found an error of the memory or of a processor.", proof=Proof.HEALTH
)
TOO_HOT = FindingKind(
    "too_hot",
    Effect.FAIL,
    "A part reached its critical temperature, and its load was stopped.",
    can_be_waived=True,
    proof=Proof.HEALTH,
)
SLOW_REGION = FindingKind(
    "slow_region",
    Effect.FAIL,
    "A stretch of a surface runs at under 70% of like disks at the same position, or all of it at under 40%. A "
    "warning if all of it runs at under 70% of its host's like disks.",
    can_be_waived=True,
    proof=Proof.HEALTH,
)

KINDS = declared_in(globals())
