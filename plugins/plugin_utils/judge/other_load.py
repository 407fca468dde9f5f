# SPDX-License-Identifier: GPL-3.0-or-later
"""Someone else's load on a disk or a link, which is no fault of that part."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..model import human
from ..model.definition import PartKind
from ..model.findings import OTHER_LOAD
from ..model.host import Host
from ..model.measurement import Measurement
from ..model.report import Finding
from ..model.states import Severity
from .counters import other_load
from .subjects import Subject, is_disturbed
from .trust import CHECK

_NOTICEABLE = 0.05  # Less may be the file system's metadata.


def check_other_load(hosts: Mapping[str, Host], subjects: Sequence[Subject]) -> Iterator[Finding]:
    disturbed = [subject for subject in subjects if subject.distrusted == "other_load"]
    alone = {subject.typical.host for subject in disturbed if subject.typical.target}
    for subject in disturbed:
        if subject.typical.definition.part is not PartKind.ALL_TARGETS or subject.typical.host not in alone:
            repeat = next(repeat for repeat in subject.repeats if is_disturbed(hosts, repeat))
            message = f"{human.subject(repeat)}: {subject.test} gave {subject.say(subject.median)}, but"
            yield subject.finding(
                hosts,
                OTHER_LOAD,
                host=other_load(hosts, repeat)[1],
                peer=None,
                check=CHECK,
                message=f"{message} {_cause(hosts, repeat)}",
            )


def excuse(hosts: Mapping[str, Host], subjects: Sequence[Subject], findings: Iterable[Finding]) -> Iterator[Finding]:
    """A little other load leaves a figure standing, but a part is not blamed for a shortfall that it explains."""
    by_figure = {(subject.typical.stage, subject.typical.test, subject.median): subject for subject in subjects}
    for finding in findings:
        subject = by_figure.get((finding.stage or "", finding.test or "", finding.measured or 0))
        if subject and finding.severity == Severity.FAIL and finding.required:
            extra, _ = other_load(hosts, subject.typical)
            if extra > _NOTICEABLE and subject.median < finding.required <= subject.median * (1 + extra):
                message = f"{finding.message} But {_cause(hosts, subject.typical)}"
                finding = replace(finding, kind=OTHER_LOAD.name, inconclusive=True, message=message)
        yield finding


def _cause(hosts: Mapping[str, Host], measurement: Measurement) -> str:
    extra, name = other_load(hosts, measurement)
    counters = f"the NIC of {name}" if measurement.peer else "the device"
    return (
        f"{counters} moved {human.number(1 + extra)} times the test's own bytes, so something else was using it. "
        "Stop that, and test the host again."
    )
