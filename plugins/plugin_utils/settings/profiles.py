# SPDX-License-Identifier: GPL-3.0-or-later
"""The profiles, written as a user would write them. What a user sets is merged over these."""

from __future__ import annotations

from typing import Any

from ..stages.registry import STAGES

REPEATS = {"smoke": 1, "quick": 1, "acceptance": 3}


def profile_variables(name: str) -> dict[str, Any]:
    of_stages = {stage.name: stage.profiles[name] for stage in STAGES.values() if stage.profiles}
    return {"repeats": REPEATS[name], **of_stages}
