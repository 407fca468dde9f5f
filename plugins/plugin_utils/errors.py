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
