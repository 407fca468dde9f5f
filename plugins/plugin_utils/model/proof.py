# SPDX-License-Identifier: GPL-3.0-or-later
"""The four things that a signature vouches for."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Proof(StrEnum):
    ORDER = "As ordered"
    HEALTH = "Healthy"
    SPEED = "Fast enough"
    BURN_IN = "Burnt in"


@dataclass(frozen=True)
class Evidence:
    """What a run has to show for one of them, its findings aside."""

    shown: str = ""
    gap: str = ""  # With one, the answer cannot be yes.
    link: str | None = None
