# SPDX-License-Identifier: GPL-3.0-or-later
"""Microsoft's DiskSpd: sequential and random tests of Windows volumes, with latency."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from ..model import human
from ..model.definition import Direction, Test
from ..model.host import Host
from ..model.job import Outcome, Step
from ..model.measurement import Case, Params
from ..model.refusal import RefusalError
from ..model.states import Fault, Status
from ..settings import places
from . import scripts
from ._sweep import Search, curve_point, shape, tries_in
from .base import (
    ASSUMED_RATE,
    Action,
    DeviceTool,
    DeviceWork,
    DiskTool,
    DiskWork,
    Reading,
    Result,
    expected_seconds,
    output_tail,
    patience,
    require_duration,
)

_MIB = 1024 * 1024
_RANDOM_BLOCK = 256 * 1024
_RANDOM_THREADS = 4
_DEPTH = 2
_START_UP = 2  # Seconds, at the most, before its warm-up begins.
_LATENCIES: dict[float, str] = {50: "latency_p50_s", 99: "latency_p99_s", 100: "latency_max_s"}
_TARGETS = "Profile/TimeSpans/TimeSpan/Targets/Target"
_SHORT_TRANSFER = re.compile(r"Warning: thread (\d+) transferred \d+ bytes instead of")
_WRITE_PERCENT = {Direction.READ: 0, Direction.WRITE: 100, Direction.BOTH: 50}
_WINDOWS_ERRORS = {  # DiskSpd gives only the number.
    "2": ("the file is missing", None),
    "5": ("access is denied", None),
    "21": ("the device is not ready", Fault.IO_ERROR),
    "23": ("the data failed its CRC", Fault.IO_ERROR),
    "25": ("the drive cannot find an area", Fault.IO_ERROR),
    "27": ("the drive cannot find a sector", Fault.IO_ERROR),
    "29": ("the device cannot be written", Fault.IO_ERROR),
    "30": ("the device cannot be read", Fault.IO_ERROR),
    "87": ("the volume refuses unbuffered requests of this size", Fault.NO_DIRECT_IO),
    "112": ("the volume is full", Fault.NO_SPACE),
    "323": ("the data failed its checksum", Fault.IO_ERROR),
    "433": ("the device is gone", Fault.IO_ERROR),
    "483": ("the device had a hardware error", Fault.IO_ERROR),
    "1117": ("the device had an I/O error", Fault.IO_ERROR),
    "1127": ("the disk failed even after retries", Fault.IO_ERROR),
    "1167": ("the device is not connected", Fault.IO_ERROR),
    "1392": ("the file is corrupt", Fault.IO_ERROR),
    "1393": ("the volume is corrupt", Fault.IO_ERROR),
}

# DiskSpd runs by time, so it cannot promise to write a whole file, and its -c leaves blocks that were never written.
# The path travels in the environment, so that nothing in it is read as code. A failure is told as DiskSpd tells
# it, with Windows' number, because the words depend on the host's language.
_FILL = (
    "$ErrorActionPreference = 'Stop'; "
    "trap { $cause = $_.Exception.GetBaseException(); "
    "$code = if ($cause.HResult -shr 16 -eq 0x80070000 -shr 16) { $cause.HResult -band 0xFFFF } else { 0 }; "
    "[Console]::Error.WriteLine(('{0}: {1} (error code: {2})' -f $env:SHAKEDOWN_FILE, $cause.Message, $code)); "
    "exit 1 }; "
    "$random = [Security.Cryptography.RandomNumberGenerator]::Create(); "
    "$buffer = [byte[]]::new(4MB); "
    "$file = [IO.File]::Open($env:SHAKEDOWN_FILE, 'Create', 'Write'); "
    "for ($left = [long]$env:SHAKEDOWN_SIZE; $left -gt 0; $left -= $buffer.Length) { "
    "$random.GetBytes($buffer); $file.Write($buffer, 0, [Math]::Min($left, [long]$buffer.Length)) }; "
    "$file.Flush($true); $file.Dispose()"
)


class Diskspd(DiskTool, DeviceTool):
    name = "diskspd"
    role = "diskspd"
    candidates: ClassVar[dict[str, tuple[str, ...]]] = {
        "windows": (r"%ProgramFiles%\shakedown\diskspd\diskspd.exe", "diskspd.exe")
    }
    probes = (("-?",),)
    run_start = re.compile(r"<Results>|^Command Line: ", re.MULTILINE)  # The second begins a report as text.
    fallback = "fio"

    def version(self, host: Host) -> str:
        match = re.search(r"^version (\d+(\.\d+)+)", self.probed(host), re.MULTILINE)
        return match[1] if match else "unknown"

    def unfit(self, host: Host) -> str | None:
        if not self.is_at_least(host, 2, 0, 21):
            return f"{self.path(host)} is not DiskSpd 2.0.21 or later (its version is {self.version(host)})"
        return None

    def disk_params(self, work: DiskWork, test: Test) -> Params:
        block, threads = _shape(work, test)
        params = super().disk_params(work, test) | {"block": block, "depth": _DEPTH, "duration": work.duration}
        return params | ({"threads": threads} if "threads" in params else {})

    def disk_actions(self, work: DiskWork) -> list[Action]:
        size = max(work.size - work.size % work.block, _RANDOM_BLOCK)
        fills = tuple(_fill(work.host, folder, size, len(work.folders)) for folder in work.folders)
        # Reads go first, while no block of the file repeats another.
        tests = sorted(work.tests, key=lambda test: _WRITE_PERCENT[test.direction] > 0)
        return [
            _filling(fills, size),
            *(self._action(work, test, is_last=test == tests[-1]) for test in tests),
        ]

    def device_actions(self, work: DeviceWork) -> list[Action]:
        size, file = work.size - work.size % work.block, _file(work.folder)
        fill = _fill(work.host, work.folder, size)
        actions = [_filling((fill,), size)]
        for test in work.tests:
            search = Search(replace(work, depth=1) if test.is_durable else work, test)
            words = (self.path(work.host), *_device_options(search))
            command = scripts.command(work.host, "sweep", *search.arguments)
            actions.append(search.action(command, {"SHAKEDOWN_COMMAND": "\n".join(words)}))
        return [*actions[:-1], replace(actions[-1], steps=(replace(actions[-1].steps[0], remove=(file,)),))]

    def without_search(self, work: DeviceWork, workers: int) -> list[Action]:
        (test,), (filling, action) = work.tests, self.device_actions(work)
        load = (f"-t{workers}", f"-o{(work.depth or 1) // workers}", f"-d{work.duration}")
        argv = (self.path(work.host), *load, *_device_options(Search(work, test)))
        return [filling, replace(action, steps=(replace(action.steps[0], argv=argv, env={}),))]

    def parse(self, output: str) -> list[Reading]:
        document = _document(output)
        _require_whole_transfers(document, output, ())
        return [Reading("total", _metrics(span)) for span in document.findall("TimeSpan")]

    def check(self, outcome: Outcome) -> None:
        if outcome.exit_code != 0:
            raise _failure(outcome)

    def measure(self, case: Case, outcomes: Sequence[Outcome]) -> Result:
        (outcome,) = outcomes
        self.check(outcome)
        if not (tries := tries_in(outcome.stdout)):
            return self._measure(case, outcome)
        result = self._measure(case, replace(outcome, stdout=tries[-1].report, argv=()))
        curve = tuple(curve_point(one.depth, self.parse(one.report)[0].metrics) for one in tries[:-1])
        started = (outcome.ended or 0) - case.params["duration"]
        metrics = result.metrics | shape(case, tries[-1], result.metrics)
        return replace(
            result, metrics=metrics, curve=curve, claimed_from=started, interval=(started, outcome.ended or 0)
        )

    def _measure(self, case: Case, outcome: Outcome) -> Result:
        document = _document(outcome.stdout)
        _require_whole_transfers(document, outcome.stderr, outcome.argv)
        span = document.findall("TimeSpan")[0]
        metrics = _metrics(span)
        seconds = metrics.pop("duration_s")
        require_duration(seconds, case.params["duration"])  # An interrupted run exits with 0.
        is_direct = document.findtext(f"{_TARGETS}/DisableOSCache") == "true"
        return Result(
            metrics=metrics,
            marks=() if is_direct else ("cached",),
            claimed_bytes=metrics["bytes_per_s"] * seconds,
            claimed_from=_after_warm_up(outcome, _warm_up(case.params["duration"]), seconds),
            by_folder=tuple(_bytes_of(span, path) / seconds for path in _paths(document)),
        )

    def _action(self, work: DiskWork, test: Test, *, is_last: bool) -> Action:
        block, threads = _shape(work, test)
        warm_up, writes = _warm_up(work.duration), _WRITE_PERCENT[test.direction]
        files = tuple(_file(folder) for folder in work.folders)
        # -z varies the offsets from run to run. With -si, threads share one cursor instead of repeating each other.
        order = ("-r", "-z") if test.is_random else ("-si",) if threads > 1 else ()
        argv = (
            *(self.path(work.host), f"-b{block}", f"-t{threads}", f"-o{_DEPTH}", f"-w{writes}", *order),
            *((f"-Z{max(16 * _MIB, 2 * block)}",) if writes else ()),  # Random data: the default compresses.
            *(f"-d{work.duration}", f"-W{warm_up}", "-Sh" if work.direct else "-Sw", "-L", "-Rxml", *files),
        )
        step = Step(
            argv=argv,
            deadline=warm_up + work.duration + patience(block * threads * _DEPTH),
            folder=work.folders[0] if writes and len(files) == 1 else None,
            guard_all=writes > 0 and len(files) > 1,
            remove=files if is_last else (),
        )
        seconds = warm_up + work.duration
        return Action(steps=(step,), tests=(test.name,), seconds=seconds + 0.5, least_seconds=seconds)


def _device_options(search: Search) -> tuple[str, ...]:
    """All but the threads, the depth and the time."""
    test, writes = search.test, search.test.direction is Direction.WRITE
    return (
        *(f"-b{search.block}", f"-w{100 * writes}", *(("-r", "-z") if test.is_random else ())),
        *((f"-Z{max(16 * _MIB, 2 * search.block)}",) if writes else ()),
        *("-W0", "-Sh" if test.is_durable else "-Su", "-L", "-Rxml", _file(search.work.folder)),
    )


def _shape(work: DiskWork, test: Test) -> tuple[int, int]:
    """Block size, and threads per target."""
    return (_RANDOM_BLOCK, _RANDOM_THREADS) if test.is_random else (work.block, work.threads)


def _warm_up(duration: int) -> int:
    return min(5, duration // 10)


def _after_warm_up(outcome: Outcome, warm_up: int, seconds: float) -> float | None:
    """When DiskSpd began to count. It does not say, and what it moved before then is in none of its figures."""
    if not warm_up or not outcome.started or not outcome.ended:
        return None
    return min(outcome.ended - seconds, outcome.started + _START_UP + warm_up)


def _file(folder: str) -> str:
    return places.join(folder, "diskspd.dat")


def _filling(steps: tuple[Step, ...], size: int) -> Action:
    seconds, untimed = expected_seconds(size), size / ASSUMED_RATE
    return Action(steps=steps, seconds=seconds, untimed=untimed, is_prerequisite=True, bytes_written=size * len(steps))


def _fill(host: Host, folder: str, size: int, at_once: int = 1) -> Step:
    return Step(
        argv=(host.facts.powershell or "powershell.exe", "-NoProfile", "-NonInteractive", "-Command", _FILL),
        env={"SHAKEDOWN_FILE": _file(folder), "SHAKEDOWN_SIZE": str(size)},
        deadline=patience(size * at_once),
        folder=folder,
    )


def _failure(outcome: Outcome) -> RefusalError:
    code = re.search(r"(?:error code: | \[)(\d+)[\])]", outcome.stderr)
    meaning, fault = _WINDOWS_ERRORS.get(code[1] if code else "", (f"exit code {outcome.exit_code}", None))
    return RefusalError(f"{meaning}: {output_tail(outcome)}", fault=fault)


def _document(output: str) -> Element:
    results = re.search(r"<Results>.*</Results>", output, re.DOTALL)
    if not results:
        raise RefusalError("DiskSpd's output holds no complete XML report")
    # DiskSpd escapes nothing, so a path or the name of a power scheme can break its XML.
    text = re.sub(r"(?<=<Path>).*?(?=</Path>)", lambda path: escape(ascii(path[0])[1:-1]), results[0])
    text = re.sub(r"<PowerScheme .*?/>", "", text)
    try:
        document = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise RefusalError(f"DiskSpd's XML report is damaged: {error}") from None
    if document.find("TimeSpan") is None:
        raise RefusalError("DiskSpd's XML report holds no results")
    return document


def _paths(document: Element) -> list[str]:
    """In the order of the command line."""
    return [target.findtext("Path", "") for target in document.findall(_TARGETS)]


def _bytes_of(span: Element, path: str) -> float:
    own = (target for target in span.findall("Thread/Target") if target.findtext("Path") == path)
    return sum(_number(target, "BytesCount") for target in own)


def _require_whole_transfers(document: Element, stderr: str, argv: Sequence[str]) -> None:
    """DiskSpd 2.2 counts a request that fails after it was queued like any other, and exits with 0."""
    blocks = {target.findtext("Path"): int(target.findtext("BlockSize", 0)) for target in document.findall(_TARGETS)}
    warnings = Counter(_SHORT_TRANSFER.findall(stderr))  # These cover the warm-up too, but may have been cut.
    failed: Counter[str] = Counter()
    for thread in document.findall("TimeSpan/Thread"):
        warned = warnings.pop(thread.findtext("Id"), 0)
        for target in thread.findall("Target"):
            path = target.findtext("Path", "")
            whole = _number(target, "BytesCount") / blocks[path] if blocks.get(path) else _number(target, "IOCount")
            failed[path] += max(warned, math.ceil(_number(target, "IOCount") - whole))
    if count := failed.total() + warnings.total():
        paths = _paths(document)
        # The command line has the names as they were given. DiskSpd prints them in the host's code page.
        files = [file for path, file in zip(paths, argv[-len(paths) :] or paths, strict=False) if failed[path]]
        reason = f"{human.plural(count, 'request')} failed or came back short, on {', '.join(files) or 'its files'}"
        raise RefusalError(reason, fault=Fault.IO_ERROR)


def _number(element: Element, path: str) -> float:
    try:
        return float(element.findtext(path, ""))
    except ValueError:
        raise RefusalError(f"DiskSpd's XML report has no number for {path}") from None


def _metrics(span: Element) -> dict[str, float]:
    if error := span.findtext("Error"):
        raise RefusalError(error.strip())
    seconds, targets = _number(span, "TestTimeSeconds"), span.findall("Thread/Target")
    if len(span.findall("Thread")) != _number(span, "ThreadCount"):
        raise RefusalError("DiskSpd's XML report lacks some of its threads")
    if not seconds > 0 or not all(_number(target, "IOCount") for target in targets) or not targets:
        raise RefusalError("one of DiskSpd's threads finished no request: lengthen the test", status=Status.INVALID)
    counters = {
        "bytes_per_s": "BytesCount",
        "read_bytes_per_s": "ReadBytes",
        "write_bytes_per_s": "WriteBytes",
        "iops": "IOCount",
        "read_iops": "ReadCount",
        "write_iops": "WriteCount",
    }
    metrics = {name: sum(_number(target, tag) for target in targets) / seconds for name, tag in counters.items()}
    for bucket in span.findall("Latency/Bucket"):
        if name := _LATENCIES.get(_number(bucket, "Percentile")):
            metrics[name] = _number(bucket, "TotalMilliseconds") / 1000
    return metrics | {"duration_s": seconds}
