# SPDX-License-Identifier: GPL-3.0-or-later
"""End a run's work on one host, and bring back the receipt."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

from ..plugin_utils.ansible_io.action import TaskResult, for_callback
from ..plugin_utils.ansible_io.host import HostAction
from ..plugin_utils.errors import ShakedownError
from ..plugin_utils.journal.records import After, Record
from ..plugin_utils.model.codec import decode
from ..plugin_utils.model.findings import COUNTERS_UNREAD
from ..plugin_utils.model.host import Facts, Host
from ..plugin_utils.model.job import Receipt
from ..plugin_utils.plan import survey


class ActionModule(HostAction):
    ARGUMENTS: ClassVar = {
        "folder": {"type": "str", "required": True},
        "run": {"type": "str", "required": True},
        "describe": {"type": "bool", "default": True},
    }

    def act(self, **arguments: Any) -> TaskResult:
        host = self.surveyed().host
        if not host or host.unreachable:
            return {}
        records: list[Record] = []
        try:
            answer = self.retire("finish", run=arguments["run"])
            records += [replace(decode(Receipt, receipt), host=self.host) for receipt in answer["receipt"]]
        except ShakedownError as error:
            detail = f"{error}. Its jobs end by themselves; run the cleanup playbook once it answers."
            records.append(
                Receipt(host=self.host, kind="folder", what="the run's work folder", removed=False, detail=detail)
            )
        if arguments["describe"]:
            records += self._described(host)
        return for_callback(arguments["folder"], records)

    def _described(self, host: Host) -> list[Record]:
        try:
            questions = survey.questions(host, []) | {"address": host.facts.address}
            return [After(host.name, decode(Facts, self.call("host_info", **questions)))]
        except ShakedownError as error:
            if not _has_counters(host):
                return []
            message = f"{host.name}: its SMART and NIC error counters could not be read after the tests: {error}"
            return [COUNTERS_UNREAD.notice(host=host.name, message=message)]


def _has_counters(host: Host) -> bool:
    has_smart = any(disk.smart for volume in host.facts.volumes for disk in volume.disks)
    return has_smart or bool(host.facts.nic and host.facts.nic.errors)
