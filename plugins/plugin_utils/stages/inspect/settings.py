# SPDX-License-Identifier: GPL-3.0-or-later
"""The stage's settings. The order is a rule, and stands with those."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

from ...model.host import Host
from ...settings.kinds import DURATION, at_most, section, setting


@dataclass(frozen=True, kw_only=True)
class InspectSettings:
    timeout: float = setting(at_most(3600, DURATION, "1h"), "How long one probe, such as one drive's, may take.", 60.0)


@dataclass(frozen=True, kw_only=True)
class InspectVariables:
    inspect: InspectSettings = setting(section(InspectSettings), "Reading the hardware.", InspectSettings())


def inspect_settings(host: Host) -> InspectSettings:
    return cast(InspectVariables, host.settings).inspect
