# SPDX-License-Identifier: GPL-3.0-or-later
"""The kinds of finding that only this stage raises."""

from __future__ import annotations

from ...model.finding_kind import Effect, FindingKind, declared_in

BEATS_CEILING = FindingKind("beats_ceiling", Effect.WARNING, "The real job is faster than its chain allows.")

KINDS = declared_in(globals())
