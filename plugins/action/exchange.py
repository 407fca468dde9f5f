# SPDX-License-Identifier: GPL-3.0-or-later
"""Carry the conductor's order to one host's runner, and bring back what it has finished."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils.ansible_io.action import TaskResult
from ..plugin_utils.ansible_io.host import HostAction, SilentHostError
from ..plugin_utils.engine.state import Desk, Order, Reply
from ..plugin_utils.errors import ShakedownError
from ..plugin_utils.journal import raw
from ..plugin_utils.model.codec import decode
from ..plugin_utils.model.job import Job, Outcome


class ActionModule(HostAction):
    ARGUMENTS: ClassVar = {"folder": {"type": "str", "required": True}}

    def act(self, **arguments: Any) -> TaskResult:
        folder = Path(arguments["folder"])
        desk = Desk(folder)
        if order := desk.take(Order, self.host):
            while time.time() < order.not_before and not self.session.is_interrupted:
                time.sleep(min(0.2, max(order.not_before - time.time(), 0)))
            try:
                reply = self._start(order, order.job) if order.job else self._collect(order, folder)
            except ShakedownError as error:
                state = "silent" if isinstance(error, SilentHostError) else "refused"
                reply = Reply(state=state, reason=str(error))
            desk.put(self.host, reply)
        return {}

    def _start(self, order: Order, job: Job) -> Reply:
        offset = self._current_offset(order) if order.start else order.offset
        answer = self.start_job(
            order.run,
            order.owner,
            job,
            self.secrets(own_store=order.own_store),
            start_at=order.start and order.start + offset,
        )
        if hold := answer["held_by"]:
            return Reply(state="held", reason=hold["owner"])
        return Reply(state="running", offset=offset)

    def _current_offset(self, order: Order) -> float:
        """Read anew for each shared start, because clocks drift and get stepped during a long campaign."""
        if clock := self.read_clock():
            return clock.offset
        return float(self.runner("collect", run=order.run, owner=order.owner, jobs=[order.job_id], wait=0)["offset"])

    def _collect(self, order: Order, folder: Path) -> Reply:
        is_idle = self.session.is_interrupted and order.action == "collect"
        answer = self.runner(
            order.action,
            run=order.run,
            owner=order.owner,
            jobs=[order.job_id],
            have=[f"{order.job_id}/{step}" for step in order.have],
            wait=0 if is_idle else max(order.until - time.time(), 0),
        )
        job = answer["jobs"][order.job_id]
        outcomes = [decode(Outcome, outcome) for outcome in job["outcomes"]]
        for outcome in outcomes:
            raw.save(folder, self.host, order.job_id, outcome)
        return Reply(state=job["state"], saved=tuple(outcome.id for outcome in outcomes))
