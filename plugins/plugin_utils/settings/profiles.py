# SPDX-License-Identifier: GPL-3.0-or-later
"""The profiles, written as a user would write them. What a user sets is merged over these."""

from __future__ import annotations

from dataclasses import MISSING
from typing import Any

from ..stages.registry import STAGES
from .kinds import fields_by_key

REPEATS = {"smoke": 1, "quick": 1, "acceptance": 3}


def profile_variables(name: str) -> dict[str, Any]:
    of_stages = {
        stage.name: stage.profiles.get(name, {})
        for stage in STAGES.values()
        if _is_required(stage.variables, stage.name)
    }
    return {"repeats": REPEATS[name], **of_stages}


def _is_required(variables: type, name: str) -> bool:
    return fields_by_key(variables)[name].default is MISSING
