# SPDX-License-Identifier: GPL-3.0-or-later
"""The errors that are meant for users."""

from __future__ import annotations


class ShakedownError(Exception):
    """Something the user can put right. The message says what and how."""


class SettingsError(ShakedownError):
    """One or more settings are wrong."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class RefusalError(ShakedownError):
    """A tool's output holds no figure that can be trusted."""

    def __init__(
        self, reason: str, *, status: str = "failed", fault: str | None = None, culprit: str | None = None
    ) -> None:
        super().__init__(reason)
        self.status = status
        self.fault = fault
        self.culprit = culprit
