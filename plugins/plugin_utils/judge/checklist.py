# SPDX-License-Identifier: GPL-3.0-or-later
"""Everything that was checked, with its result: the test cases of junit.xml."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..model.host import Host
from ..model.measurement import Measurement
from ..model.report import Check, Finding, Unjudged
from ..model.states import Fault, Status
from ..stages.registry import STAGES
from . import gaps, peers, trust
from .findings import RESULTS, bars_sign_off, concerned, result_of
from .limits import Applied
from .selection import label
from .subjects import Subject, attendance

_NOBODY = (None,)
_Key = tuple[str | None, str | None, str]  # Host, stage and name.


def checklist(
    hosts: Mapping[str, Host],
    measurements: Sequence[Measurement],
    subjects: Sequence[Subject],
    applied: Applied,
    findings: Sequence[Finding],
    unjudged: Iterable[Unjudged],
) -> tuple[Check, ...]:
    results = dict.fromkeys((*_of_hosts(hosts), *_made(measurements, subjects, applied)), ("pass", ""))
    for finding in filter(bars_sign_off, findings):
        results[finding.host, finding.stage, finding.check or finding.kind] = "skipped", finding.message
    for subject in subjects:
        if subject.like and not subject.peers:
            key = (subject.typical.host, subject.typical.stage, peers.CHECK)
            results.setdefault(key, ("skipped", "no comparison was possible"))
    for part in unjudged:
        results[part.host, None, f"{part.name} was held to something"] = "skipped", f"{part.reason} {part.cure}"
    gap_stages: dict[str, dict[str | None, None]] = {}
    for case in (one for one in measurements if one.status != Status.OK and one.fault != Fault.UNSUPPORTED):
        for member in case.hosts:
            gap_stages.setdefault(member, {})[case.stage] = None
    worst_first = sorted(findings, key=lambda one: RESULTS.index(result_of(one)))
    for finding in reversed(worst_first):  # The worst is written last, and so stands.
        if (result := result_of(finding)) != "pass":
            for name in [*concerned(finding)] or _NOBODY:
                stages = gap_stages.get(name or "") if finding.check == gaps.CHECK else None
                message = f"{finding.message} Waived: {finding.waiver}" if finding.waiver else finding.message
                for stage in stages or [finding.stage]:
                    results[name, stage, finding.check or finding.kind] = result, message
    return tuple(
        Check(host=host, stage=stage, name=name, result=result, message=message)
        for (host, stage, name), (result, message) in sorted(results.items(), key=lambda entry: entry[0][0] or "")
    )


def _of_hosts(hosts: Mapping[str, Host]) -> Iterator[_Key]:
    for host, stage in itertools.product(hosts.values(), STAGES.values()):
        yield from ((host.name, stage.name, name) for name in stage.host_checks(host))


def _made(measurements: Sequence[Measurement], subjects: Sequence[Subject], applied: Applied) -> Iterator[_Key]:
    yield from ((name, stage, gaps.CHECK) for name, stage in attendance(measurements))
    for subject in subjects:
        case = subject.typical
        names = [] if subject.unverified else [trust.CHECK]
        names += [peers.CHECK] if subject.peers else []
        names += subject.checks
        names += [gaps.READ_BACK] if case.definition.verifies else []
        yield from ((host, case.stage, name) for host in (case.host, case.peer) if host for name in names)
    yield from ((host, one.stage, label(one)) for one, hosts in applied.hosts.items() for host in hosts)
