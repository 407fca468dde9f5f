# SPDX-License-Identifier: GPL-3.0-or-later
"""iozone in throughput mode: workers on all of a host's targets at once."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import ClassVar

from ..errors import RefusalError
from ..model.host import Host
from ..model.job import Outcome, Step
from ..model.measurement import Case
from ..settings.places import join
from .base import Action, DiskTool, DiskWork, Reading, Result, expected_seconds, patience, require_success

_KIB = 1024
_MOST_WORKERS = 256
_LARGEST_RECORD = 16 * _KIB * _KIB
_PAUSE = 3  # It sleeps and syncs between phases.
_PHASES = {
    "write": "initial writers",
    "read": "readers",
    "random_read": "random readers",
    "random_write": "random writers",
}
_RESULT = re.compile(
    r"Children see throughput for\s+(?P<workers>\d+) (?P<phase>[a-z -]+?)\s*=\s*(?P<children>\d+\.\d\d) [kK]B/sec\s+"
    r"Parent sees throughput for\s+(?P=workers) (?P=phase)\s*=\s*(?P<parent>\d+\.\d\d) [kK]B/sec"
)
_COMPLAINT = re.compile(r"^.*(?:Can not open|Unable to|Error |error|Invalid argument|No space).*$", re.MULTILINE)


class Iozone(DiskTool):
    name = "iozone"
    role = "iozone"
    stages = ("aggregate",)
    repeats_data = True
    candidates: ClassVar = {"linux": ("iozone", "/opt/iozone/bin/iozone")}
    probes = (("-v",),)

    def unfit(self, host: Host, stage: str) -> str | None:
        settings = host.settings.aggregate
        if settings.threads * len(host.settings.targets) > _MOST_WORKERS:
            return f"iozone runs at most {_MOST_WORKERS} workers"
        return "iozone's records are at most 16 MiB" if settings.block > _LARGEST_RECORD else None

    def disk_actions(self, work: DiskWork) -> list[Action]:
        files = tuple(join(folder, f"iozone.{n}") for n in range(work.threads) for folder in work.folders)
        size = work.size // work.threads // work.block * work.block
        tests = ["-i", "0"]
        tests += ["-i", "1"] if "read" in work.tests else []
        tests += ["-i", "2"] if any(test.startswith("random") for test in work.tests) else []
        argv = (
            *(self.path(work.host), "-t", str(len(files)), "-s", f"{size // _KIB}k", "-r", f"{work.block // _KIB}k"),
            *(["-I"] if work.direct else []),
            *("-e", "-+n", *tests, "-F", *files),
        )
        total = work.size * len(work.folders)
        step = Step(argv=argv, deadline=4 * patience(work.size) + total / 10e6, guard_all=True, remove=files)
        seconds = len(_PHASES) * (expected_seconds(work.size) + _PAUSE)
        return [Action(steps=(step,), tests=work.tests, seconds=seconds, written=2 * total)]

    def parse(self, output: str) -> list[Reading]:
        results = list(_RESULT.finditer(output))
        if complaint := _COMPLAINT.search(output.partition("Throughput test")[2]):
            raise RefusalError(f"iozone failed: {complaint[0].strip()}")
        record = re.search(r"Record Size (\d+) [kK]B", output)
        if not results or not record:
            raise RefusalError("there is no throughput result: only the output of iozone -t is understood")
        if "iozone test complete" not in output or len(results) != output.count("Children see"):
            raise RefusalError("iozone's output is incomplete: the run did not finish")
        if not all(float(result["children"]) for result in results):
            raise RefusalError("iozone reported zero: the file size is below the record size, or a worker failed")
        return [_reading(result, int(record[1]) * _KIB) for result in results]

    def measure(self, case: Case, outcomes: Sequence[Outcome]) -> Result:
        (outcome,) = outcomes
        output = outcome.stdout + outcome.stderr
        if "Invalid argument" in output:
            raise RefusalError("direct I/O was refused: Invalid argument", fault="no_direct_io")
        require_success(outcome)
        phases = {reading.name: reading.metrics for reading in self.parse(output)}
        if _PHASES[case.test] not in phases:
            raise RefusalError(f"iozone printed no figure for {_PHASES[case.test]}")
        metrics = phases[_PHASES[case.test]]
        marks = ["compressible", *([] if "-I" in outcome.argv else ["cached"])]
        # The sum of the workers' own rates overstates when they did not run together. iozone's parent then reads lower.
        if metrics["bytes_per_s"] > 2 * metrics["parent_bytes_per_s"]:
            marks.append("uneven")
        wanted = ("bytes_per_s", "iops", "parent_bytes_per_s")
        return Result(metrics={name: metrics[name] for name in wanted}, marks=tuple(marks), sampled=False)


def _reading(result: re.Match[str], record: int) -> Reading:
    rate = float(result["children"]) * _KIB
    metrics = {"bytes_per_s": rate, "iops": rate / record}
    if direction := re.search("read|write", result["phase"]):
        metrics |= {f"{direction[0]}_{name}": value for name, value in metrics.items()}
    parent = float(result["parent"]) * _KIB
    return Reading(result["phase"], metrics | {"parent_bytes_per_s": parent, "workers": int(result["workers"])})
