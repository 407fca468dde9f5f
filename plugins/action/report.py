# SPDX-License-Identifier: GPL-3.0-or-later
"""Judge a saved run anew, and write its reports again."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.ansible_io.action import Action, Result
from ..plugin_utils.conduct.publish import digest, failing, publish
from ..plugin_utils.errors import SettingsError
from ..plugin_utils.journal.folder import locate, require_intact
from ..plugin_utils.render.terminal import summary
from ..plugin_utils.settings.load import load_part, load_rule_changes
from ..plugin_utils.settings.schema import RunSettings


class ActionModule(Action):
    _supports_check_mode = False

    def act(self, **arguments: Any) -> Result:
        variables = self.own_variables()
        settings, rules = load_part(RunSettings, variables), load_rule_changes(variables)
        if not settings.run:
            raise SettingsError("shakedown_run is not set: name the run to report on, as in -e shakedown_run=vendor-a")
        folder, inventory = locate(settings), set(self.variables["groups"]["all"])

        def rules_for(host: str) -> dict[str, Any]:
            """A host that is in the inventory gets the rules of its own groups."""
            if host not in inventory:
                return rules
            return load_rule_changes(self.own_variables(self.variables["hostvars"][host]))

        require_intact(folder)
        report = publish(folder, rules_for)
        text = f"{summary(report)}\nReport: {folder / 'report.html'}"
        result = digest(report, folder)
        return {
            "changed": True,
            "summary": result,
            "failing": failing(result, [self.host]),
            "shakedown": {"show": text},
        }
