# SPDX-License-Identifier: GPL-3.0-or-later
"""Which measurements a criterion is about."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jmespath

from ..model.host import Host
from ..model.measurement import Case
from ..settings.rules import Criterion
from ..tools.registry import TOOLS

WINDOW_METRICS = ("first_full_s", "nightly_s", "weekly_s", "restore_s", "peak_bytes")
RESULT_FIELDS = {"metrics", "marks"}
_LATENCY = ("latency_p50_s", "latency_p99_s")
_WAITS = (*_LATENCY, "latency_max_s")
_S3_WAITS = (*_WAITS, "ttfb_p50_s", "ttfb_p99_s")
_LINK = ("bytes_per_s", "retransmits")
_MODE = ("bytes_per_s", "raw_bytes_per_s", "read_bytes_per_s", "write_bytes_per_s", "iops", *_WAITS)


def metrics_of(case: Case) -> tuple[str, ...]:
    """What a planned case is going to report."""
    match case.stage, case.test:
        case "disk" | "aggregate", _:
            return ("bytes_per_s", "iops", *(() if case.tool in ("dd", "iozone") else _WAITS))
        case "network", "latency":
            return (*_LATENCY, "loss", "mtu", "path_mtu")
        case ("network", _) | ("backup", "source_link" | "source_fan_in"):
            return _LINK
        case "s3", test:
            rates = ("objects_per_s", "errors", *(() if test in ("delete", "list") else ("bytes_per_s",)))
            return (*rates, *(_S3_WAITS if case.host else ()))
        case "backup", "verify":
            return ("bytes_per_s", "errors")
        case "backup", "fast_clone" | "fast_clone_restore":
            return ("bytes_per_s",)
        case "backup", _:
            return _MODE
    return ("bytes_per_s", "duration_s", "bytes")


def hides_errors(case: Case) -> bool:
    """Whether requests may have failed although the tool counted none."""
    return case.tool in TOOLS and TOOLS[case.tool].retries


def criteria_for(hosts: Mapping[str, Host], case: Case) -> list[Criterion]:
    """Those that fit a case's stage, test, group and class. A total is held to the criteria of all who take part."""
    found = [
        criterion
        for name in ((case.host,) if case.host else case.hosts)
        for criterion in hosts[name].settings.criteria
        if criterion.stage == case.stage and criterion.test in (None, case.test) and _fits(criterion, hosts[name], case)
    ]
    return list(dict.fromkeys(found)) if len(found) > 1 else found


def selects(criterion: Criterion, hosts: Mapping[str, Host], case: Case, results: Callable[[], dict[str, Any]]) -> bool:
    """Whether `where` holds. An expression that cannot be evaluated for a measurement does not select it."""
    if not criterion.where:
        return True
    host = hosts.get(case.host or "")
    target = host.target(case.target) if host else None
    view = {name: getattr(case, name) for name in ("stage", "test", "tool", "host", "target", "peer", "params")}
    view |= {"members": list(case.members), "groups": list(host.groups if host else ())}
    view |= {"class": target.class_ if target else None} | (results() if reads(criterion) & RESULT_FIELDS else {})
    try:
        return bool(jmespath.search(criterion.where, view))
    except (ValueError, TypeError):
        return False


def reads(criterion: Criterion) -> frozenset[str]:
    """The names in its `where`."""
    return _names(criterion.where) if criterion.where else frozenset()


def is_of_link(criterion: Criterion) -> bool:
    return criterion.metric.endswith("bytes_per_s") and "%" in f"{criterion.min}{criterion.max}"


@functools.cache
def label(criterion: Criterion) -> str:
    """A criterion much as it was typed."""
    typed = {name.removesuffix("_"): value for name, value in vars(criterion).items() if value}
    if criterion.metric == "bytes_per_s":
        del typed["metric"]
    return "{" + ", ".join(f"{name}: {value}" for name, value in typed.items()) + "}"


def _fits(criterion: Criterion, host: Host, case: Case) -> bool:
    if case.params.get("cached") or (criterion.group and criterion.group not in (*host.groups, "all")):
        return False
    if criterion.class_:
        targets = [target for target in host.settings.targets if case.target in (None, target.path)]
        classes = {target.class_ for target in targets}
        if classes != {criterion.class_} if case.stage == "aggregate" else criterion.class_ not in classes:
            return False
    if case.stage == "s3" and not reads(criterion) & {"host", "members"}:
        return (case.host is not None) == (criterion.metric in _S3_WAITS or is_of_link(criterion))
    return True


@functools.cache
def _names(expression: str) -> frozenset[str]:
    def walk(node: Any) -> Iterator[str]:
        if isinstance(node, dict):
            yield from [node["value"]] if node["type"] == "field" else ()
            for child in node["children"]:
                yield from walk(child)

    return frozenset(walk(jmespath.compile(expression).parsed))
