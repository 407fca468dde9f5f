# SPDX-License-Identifier: GPL-3.0-or-later
"""Compare saved runs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..plugin_utils.ansible_io.action import BaseAction, TaskResult
from ..plugin_utils.ansible_io.private import SkippedInCheckMode
from ..plugin_utils.compare.runs import compare
from ..plugin_utils.engine.saved import open_saved
from ..plugin_utils.engine.session import Event
from ..plugin_utils.judge.verdict import judge
from ..plugin_utils.render.terminal import comparison_summary
from ..plugin_utils.render.write import write_comparison
from ..plugin_utils.settings.compare import CompareSettings
from ..plugin_utils.settings.load import load_subset


class ActionModule(SkippedInCheckMode, BaseAction):
    def act(self, **arguments: Any) -> TaskResult:
        settings = load_subset(CompareSettings, self.own_variables())
        folders = [Path(run).expanduser().absolute() for run in settings.runs]
        saved = [open_saved(folder) for folder in folders]
        comparison = compare([judge(one.run) for one in saved], settings)
        output = Path(settings.output).expanduser().absolute()
        output.mkdir(parents=True, exist_ok=True)
        write_comparison(comparison, output)
        text = f"{comparison_summary(comparison)}\nComparison: {output / 'comparison.html'}"
        self.session.tell(Event.WARNING, *(warning for one in saved for warning in one.warnings))
        self.session.tell(Event.OUTPUT, text)
        return {
            "changed": True,
            "regressions": list(comparison.regressions),
            "regressed": comparison.regressed,
        }
