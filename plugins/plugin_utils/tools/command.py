# SPDX-License-Identifier: GPL-3.0-or-later
"""The user's own backup command, timed by the runner."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import ClassVar

from ..errors import RefusalError
from ..model.job import Outcome, Step
from ..model.measurement import Case
from ..settings.stages import JobSettings
from .base import Result, Tool, require_success


class Command(Tool):
    name = "command"
    candidates: ClassVar = {}

    def step(self, settings: JobSettings, words: Sequence[str], case: Case) -> Step:
        tasks = str(case.params["tasks"])
        variant = next(variant for variant in settings.variants if variant.name == case.test)
        given = {"SHAKEDOWN_TASKS": tasks, "SHAKEDOWN_VARIANT": variant.name}
        return Step(
            argv=tuple(word.replace("{tasks}", tasks).replace("{variant}", variant.name) for word in words),
            env=given | (settings.env or {}) | (variant.env or {}),
            secret_env={name: f"job_{name}" for name in settings.secret_env or {}},
            deadline=settings.timeout,
        )

    def measure(self, case: Case, outcomes: Sequence[Outcome]) -> Result:
        (outcome,) = outcomes
        require_success(outcome)
        if outcome.truncated and "shakedown_bytes=" in outcome.stdout:
            raise RefusalError("it printed more than can be kept, so its byte count may be cut", status="invalid")
        printed = re.findall(r"^shakedown_bytes=(\d+)\s*$", outcome.stdout, re.MULTILINE)
        size = sum(map(int, printed)) if printed else case.params.get("size", 0) * case.params["tasks"]
        if not size:
            cure = "set shakedown_job.size, or let the command print shakedown_bytes=N"
            raise RefusalError(f"it is not known that any data was backed up: {cure}", status="invalid")
        metrics = {"bytes_per_s": size / outcome.seconds, "duration_s": outcome.seconds, "bytes": size}
        return Result(metrics=metrics, marks=("timed_by_runner",))
