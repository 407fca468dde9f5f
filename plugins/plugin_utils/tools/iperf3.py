# SPDX-License-Identifier: GPL-3.0-or-later
"""iperf3: the throughput of a link, as its receiver counted it."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, ClassVar

from ..model.host import Host
from ..model.job import Outcome
from ..model.measurement import Case
from ..model.refusal import RefusalError
from ..model.states import Fault
from .base import LinkTool, LinkWork, Reading, Result, output_tail, require_duration, require_success

_CONNECT_TIMEOUT_MS = 3000
_BLOCKED = re.compile(r"unable to connect.*(refused|timed out|no route|unreachable)", re.IGNORECASE)


class Iperf3(LinkTool):
    name = "iperf3"
    role = "iperf"
    role_vars: ClassVar[dict[str, object]] = {"iperf_version": 3}
    candidates: ClassVar[dict[str, tuple[str, ...]]] = {
        "linux": ("iperf3",),
        "windows": (r"%ProgramFiles%\shakedown\iperf3\iperf3.exe", "iperf3.exe"),
    }

    def unfit(self, host: Host) -> str | None:
        if not re.search(r"^iperf 3\.", self.probed(host), re.MULTILINE):
            return f"{self.path(host)} is not iperf3"
        if not self.is_at_least(host, 3, 2):
            return f"iperf3 {self.version(host)} cannot give up on a blocked port: install 3.2 or later"
        return None

    def is_single_threaded(self, host: Host) -> bool:
        return not self.is_at_least(host, 3, 16)

    def server(self, work: LinkWork) -> tuple[str, ...]:
        return (self.path(work.receiver), "--server", "--one-off", *_shared(work.receiver, work))

    def client(self, work: LinkWork) -> tuple[str, ...]:
        return (
            *(self.path(work.sender), "--client", str(work.receiver.facts.address), *_shared(work.sender, work)),
            *("--parallel", str(work.streams), "--time", str(work.duration)),
            *("--connect-timeout", str(_CONNECT_TIMEOUT_MS), "--json"),
        )

    def parse(self, output: str) -> list[Reading]:
        report = _report(output)
        if "error" in report:  # Several versions exit with 0 all the same.
            reason = str(report["error"])
            raise RefusalError(reason, fault=Fault.BLOCKED_PORT if _BLOCKED.search(reason) else None)
        try:
            metrics = _metrics(report["end"])
        except (KeyError, TypeError, ValueError):
            raise RefusalError("iperf3's report has no totals: the test did not finish") from None
        if not metrics["bytes_per_s"] > 0:
            raise RefusalError("the connection was made, but no data arrived: check the MTU along the path")
        return [Reading("throughput", metrics)]

    def measure(self, case: Case, outcomes: Sequence[Outcome]) -> Result:
        processes = [self._process(case, outcome) for outcome in outcomes]
        known = [name for name in ("bytes_per_s", "retransmits") if all(name in metrics for metrics in processes)]
        return Result(metrics={name: sum(metrics[name] for metrics in processes) for name in known})

    def _process(self, case: Case, outcome: Outcome) -> dict[str, float]:
        if "{" not in outcome.stdout:
            raise RefusalError(f"iperf3 gave no report: {output_tail(outcome)}")
        metrics = self.parse(outcome.stdout)[0].metrics
        require_success(outcome)
        require_duration(metrics["duration_s"], case.params["duration"])
        return metrics


def _shared(host: Host, work: LinkWork) -> tuple[str, ...]:
    """Without interval reports, the output of a long test is as short as that of a brief one."""
    return ("--bind", str(host.facts.address), "--port", str(work.port), "--interval", "0")


def _report(output: str) -> dict[str, Any]:
    try:
        return dict(json.JSONDecoder().raw_decode(output, output.index("{"))[0])
    except ValueError:
        raise RefusalError("iperf3's output is not complete JSON") from None


def _metrics(end: dict[str, Any]) -> dict[str, float]:
    if "sum_received" in end:
        total, delivered = end["sum_received"], 1.0
    else:  # For UDP, old versions give the sender's rate only.
        total, delivered = end["sum"], 1 - end["sum"]["lost_percent"] / 100
    metrics = {"bytes_per_s": total["bits_per_second"] * delivered / 8, "duration_s": float(total["seconds"])}
    if "retransmits" in end.get("sum_sent", {}):
        metrics["retransmits"] = float(end["sum_sent"]["retransmits"])
    return metrics
