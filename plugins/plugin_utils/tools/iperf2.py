# SPDX-License-Identifier: GPL-3.0-or-later
"""iperf 2: the throughput of a link. It is a different program from iperf3, and cannot talk to it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ..model.host import Host
from ..model.job import Outcome
from ..model.measurement import Case
from ..model.refusal import RefusalError
from ..model.states import Fault
from .base import LinkTool, LinkWork, Reading, Result, require_duration, require_success

_NUMBER = r"\d+(?:\.\d+)?"
_TEXT_ROW = re.compile(
    rf"^\[ *(?P<id>\d+)\] +(?P<start>{_NUMBER}) *- *{_NUMBER} sec +(?P<size>{_NUMBER}) (?P<size_unit>[KMGT]?)Bytes +"
    rf"(?P<rate>{_NUMBER}) (?P<rate_unit>[KMGT]?)bits/sec(?: +\d+/\d+ +(?P<retransmits>\d+) )?",
    re.MULTILINE,
)
_CSV_ROW = re.compile(
    rf"^(?:[^,\n]+,){{5}}(?P<id>\d+),(?P<start>{_NUMBER})-{_NUMBER},(?P<size>\d+),(?P<rate>\d+)\r?\n", re.MULTILINE
)
_CONNECTED = re.compile(r"^\[ *(\d+)\] local .* connected with", re.MULTILINE)
_FAILURE = re.compile(r"^.*\b(?:connect|bind|write|read|shutdown) failed.*", re.MULTILINE)
_BLOCKED = re.compile(r"connect failed.*(refused|timed out|no route|unreachable|in progress)", re.IGNORECASE)
_POWERS = {"": 0, "K": 1, "M": 2, "G": 3, "T": 4}


@dataclass(frozen=True)
class _Stream:
    size: float
    seconds: float
    retransmits: int | None


class Iperf2(LinkTool):
    name = "iperf2"
    role = "iperf"
    role_vars: ClassVar[dict[str, object]] = {"iperf_version": 2}
    candidates: ClassVar[dict[str, tuple[str, ...]]] = {
        "linux": ("iperf", "iperf2"),
        "windows": (r"%ProgramFiles%\shakedown\iperf2\iperf.exe", "iperf.exe"),
    }
    rank = 1

    def unfit(self, host: Host) -> str | None:
        if "iperf version 2." not in self.probed(host):
            return f"{self.path(host)} is not iperf 2"
        if not self.is_at_least(host, 2, 1):
            return f"iperf {self.version(host)} counts data that has not arrived yet: install 2.1 or later"
        return None

    def server(self, work: LinkWork) -> tuple[str, ...]:
        """A server's --parallel is the number of connections after which it ends."""
        return (self.path(work.receiver), "--server", *_shared(work.receiver, work))

    def client(self, work: LinkWork) -> tuple[str, ...]:
        sender = work.sender
        # Without a limit on unsent data, full socket buffers drain for seconds after the time is up.
        can_limit = sender.facts.system == "linux" and self.is_at_least(sender, 2, 1, 5)
        return (
            *(self.path(sender), "--client", str(work.receiver.facts.address), *_shared(sender, work)),
            *("--time", str(work.duration), "--format", "b"),
            *(("--enhanced", "--tcp-write-prefetch", "256K") if can_limit else ()),
        )

    def parse(self, output: str) -> list[Reading]:
        return [Reading("throughput", _total(_streams(output)))]

    def measure(self, case: Case, outcomes: Sequence[Outcome]) -> Result:
        processes = [_streams(outcome.stdout + outcome.stderr) for outcome in outcomes]
        for outcome in outcomes:
            require_success(outcome)
        streams = [stream for process in processes for stream in process]
        if len(streams) != case.params["streams"]:
            raise RefusalError(f"only {len(streams)} of {case.params['streams']} streams gave a result")
        require_duration(min(stream.seconds for stream in streams), case.params["duration"])
        return Result(metrics=_total(streams))


def _shared(host: Host, work: LinkWork) -> tuple[str, ...]:
    address = str(host.facts.address)
    family = ("--ipv6_domain",) if ":" in address else ()
    return (*family, "--bind", address, "--port", str(work.port), "--parallel", str(work.streams))


def _streams(output: str) -> list[_Stream]:
    if failure := _FAILURE.search(output):  # It exits with 0 all the same.
        raise RefusalError(failure[0].strip(), fault=Fault.BLOCKED_PORT if _BLOCKED.search(failure[0]) else None)
    if "Client connecting" in output and not _CONNECTED.search(output):  # It has no time limit for connecting.
        raise RefusalError("the server never answered", fault=Fault.BLOCKED_PORT)
    last_rows = {row["id"]: row.groupdict() for pattern in (_TEXT_ROW, _CSV_ROW) for row in pattern.finditer(output)}
    unfinished = set(_CONNECTED.findall(output)) - set(last_rows)
    is_cut = bool(_CSV_ROW.search(output)) and not output.endswith("\n")
    if not last_rows or unfinished or is_cut or any(float(row["start"]) for row in last_rows.values()):
        raise RefusalError("iperf's output lacks a total for each stream: the test did not finish")
    return [_stream(row) for row in last_rows.values()]


def _stream(row: dict[str, str]) -> _Stream:
    size = float(row["size"]) * 1024 ** _POWERS[row.get("size_unit", "")]
    rate = float(row["rate"]) * 1000 ** _POWERS[row.get("rate_unit", "")] / 8
    if not size or not rate:
        raise RefusalError("a connection was made, but carried no data: check the MTU along the path")
    return _Stream(size, size / rate, int(row["retransmits"]) if row.get("retransmits") else None)


def _total(streams: list[_Stream]) -> dict[str, float]:
    """A stream's clock stops once the receiver has read everything and closed, so this is the receiver's rate.

    iperf's own SUM row stops earlier, with data still in the socket buffers, and can exceed the speed of the link.
    """
    metrics = {"bytes_per_s": sum(stream.size for stream in streams) / max(stream.seconds for stream in streams)}
    if all(stream.retransmits is not None for stream in streams):
        metrics["retransmits"] = sum(stream.retransmits or 0 for stream in streams)
    return metrics
