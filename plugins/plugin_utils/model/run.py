# SPDX-License-Identifier: GPL-3.0-or-later
"""A run as its journal tells it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from .host import Facts, Host
from .job import Receipt
from .measurement import Case, Measurement


@dataclass(frozen=True, kw_only=True)
class Header:
    format: int
    name: str
    id: str  # Random. It marks everything that the run makes on hosts.
    version: str  # Of the collection.
    started: float


@dataclass(frozen=True, kw_only=True)
class Sitting:
    """One ansible-playbook command. A resumed run has several."""

    started: float
    stages: tuple[str, ...]  # Those that its tags or playbook asked for.
    hosts: tuple[str, ...]
    left_out: tuple[str, ...] = ()  # Hosts of the campaign's groups that --limit left out.
    retest: tuple[str, ...] = ()  # Hosts whose figures from earlier sittings are to be replaced.
    ended: float | None = None
    interrupted: bool = False


@dataclass(frozen=True, kw_only=True)
class Notice:
    """Something that planning noticed, which the report should say."""

    kind: str
    severity: str  # warn or info
    host: str | None = None
    target: str | None = None
    message: str


@dataclass(kw_only=True)
class Run:
    header: Header
    sittings: list[Sitting] = field(default_factory=list)
    hosts: dict[str, Host] = field(default_factory=dict)
    before: dict[str, list[Facts]] = field(default_factory=dict)  # Each host as earlier sittings found it.
    after: dict[str, Facts] = field(default_factory=dict)  # Each host again, once the load was over.
    notices: list[Notice] = field(default_factory=list)
    cases: dict[Hashable, Case] = field(default_factory=dict)
    attempts: dict[Hashable, list[Measurement]] = field(default_factory=dict)
    receipts: list[Receipt] = field(default_factory=list)

    def latest(self, case: Case) -> Measurement | None:
        attempts = self.attempts.get(case.key)
        return attempts[-1] if attempts else None

    def measurements(self) -> list[Measurement]:
        """Exactly one for each planned case: its last attempt, with those before it."""
        return [self._standing(key, case) for key, case in self.cases.items()]

    def _standing(self, key: Hashable, case: Case) -> Measurement:
        if not (attempts := self.attempts.get(key)):
            return case.result(status="skipped", fault="missing", reason="the run ended before this was measured")
        return replace(attempts[-1], earlier=tuple(attempts[:-1])) if len(attempts) > 1 else attempts[0]
