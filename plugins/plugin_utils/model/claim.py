# SPDX-License-Identifier: GPL-3.0-or-later
"""A run that was made from a vendor's files, and not measured."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ClaimFile:
    name: str  # Within the folder that was given.
    tool: str | None = None
    raw: str | None = None  # Its copy in the run folder.
    skipped: str | None = None  # Why it gave no figure.
    flatters: tuple[str, ...] = ()  # What makes its figures look better than the hardware is.
    unrepeatable: tuple[str, ...] = ()  # Its tests that no method repeats, each with the reason.


@dataclass(frozen=True, kw_only=True)
class Claim:
    files: tuple[ClaimFile, ...]
    methods: tuple[dict[str, object], ...] = ()  # Variables that repeat its tests. Those that clash go in the next.

    @property
    def method_files(self) -> dict[str, dict[str, object]]:
        return {f"methods/{number}.yml": variables for number, variables in enumerate(self.methods, 1)}
