# SPDX-License-Identifier: GPL-3.0-or-later
"""fio's JSON, which holds each job's options."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...model.definition import Direction, PartKind
from ...model.grouping import grouped
from ...model.refusal import RefusalError
from ...model.stated import Stated
from ...tools import _fio_dumps
from ...tools._fio_output import Traffic, latencies, read_groups, readings

_Options = Mapping[str, str]

_AS_TEXT = re.compile(r"Run status group \d+ \(all jobs\)")
_AMOUNT = re.compile(r"(?i)(\d+)([kmgtp]?)(i?)b?")
_ONE_AT_A_TIME = re.compile(r"p?v?sync2?|mmap")
_DIRECTIONS = {"read": Direction.READ, "write": Direction.WRITE, "rw": Direction.BOTH, "readwrite": Direction.BOTH}
_ODDITIES = {
    "its rate was limited": ("rate", "rate_iops", "thinktime"),
    "its requests were of several sizes": ("bssplit", "bsrange"),
    "it flushed as it went": ("fsync", "fdatasync"),
    "it verified its data": ("verify",),
}


def recognises(text: str) -> bool:
    return '"fio version"' in text or bool(_AS_TEXT.search(text))


def runs(text: str) -> list[str]:
    if '"fio version"' not in text:
        raise RefusalError("fio's report as text lacks its options: ask for one with --output-format=json")
    return _fio_dumps.runs(text)


def read(run: str, file_name: str) -> list[Stated]:
    """Without group_reporting, each worker of a job has an entry of its own. Those are added up."""
    document = _fio_dumps.deciding_dump(run)[0]
    entries = document.get("jobs") or [one for one in document["client_stats"] if one["jobname"] != "All clients"]
    every = zip(entries, read_groups(run), (reading.metrics for reading in readings(run)), strict=True)
    keys = ("hostname", "groupid", "jobname", "job options")
    jobs = grouped(every, lambda one: json.dumps([one[0].get(key) for key in keys]))
    return [_stated(document, *zip(*same, strict=True)) for same in jobs.values()]


def _stated(
    document: dict[str, Any],
    entries: Sequence[dict[str, Any]],
    groups: Sequence[list[Traffic]],
    each: Sequence[dict[str, float]],
) -> Stated:
    options: _Options = document.get("global options", {}) | entries[0].get("job options", {})
    traffic = [part for group in groups for part in group]
    seconds, moved = max(part.seconds for part in traffic), sum(part.bytes for part in traffic)
    metrics = {name: sum(one[name] for one in each) for name in each[0] if not name.startswith("latency")}
    pattern = options.get("rw", options.get("readwrite", "read"))
    direction = _DIRECTIONS.get(pattern.removeprefix("rand"))
    workers, files = (
        max(len(entries), _amount(options.get("numjobs")) or 1),
        re.split(r"(?<!\\):", options.get("filename", "")),
    )
    shares_a_file = "filename" in options and "offset_increment" not in options
    size, runtime = _amount(options.get("size")), _seconds(options.get("runtime", ""))
    is_direct = _is_set(options, "direct") or options.get("buffered") == "0"
    oddities = (text for text, names in _ODDITIES.items() if any(_is_set(options, name) for name in names))
    return Stated(
        tool="fio",
        version=str(document["fio version"]).removeprefix("fio-"),
        name=pattern,
        part=PartKind.TARGET,
        place=" ".join(filter(None, (entries[0].get("hostname"), options.get("filename", options.get("directory")))))
        or None,
        metrics=metrics | latencies(traffic),
        seconds=seconds,
        direction=direction,
        read_share=_read_share(options) if direction is Direction.BOTH else None,
        is_random=pattern.startswith("rand"),
        block=round(moved / sum(part.requests for part in traffic) / 512) * 512 or None,
        size=size and size * (1 if shares_a_file else workers),
        workers=workers,
        depth=1 if _ONE_AT_A_TIME.fullmatch(options.get("ioengine", "psync")) else _amount(options.get("iodepth")) or 1,
        duration=(runtime if seconds > 0.9 * runtime else max(round(seconds), 1)) if runtime else None,
        is_cached=not is_direct and not (direction is Direction.WRITE and _is_set(options, "end_fsync")),
        is_durable=_is_set(options, "sync"),
        compresses=direction is not Direction.READ and _compresses(options),
        flatters=tuple(_flatters(document, options, is_shared=shares_a_file and workers > 1)),
        oddity=next(oddities, _other_oddity(direction, len(files))),
    )


def _other_oddity(direction: Direction | None, files: int) -> str | None:
    if not direction:
        return "it trimmed or skipped blocks"
    return "it worked on several files or devices" if files > 1 else None


def _flatters(document: dict[str, Any], options: _Options, *, is_shared: bool) -> Iterator[str]:
    if options.get("ioengine") == "null":
        yield "Its engine is null, which touches no storage at all."
    if is_shared and not options.get("rw", "read").startswith("rand"):
        yield "Its workers went over the same blocks, so a cache may have answered all but the first."
    if len(devices := document.get("disk_util", [])) > 1:
        yield f"The run used {len(devices)} block devices, so a figure may be that of several together."


def _compresses(options: _Options) -> bool:
    names = ("zero_buffers", "buffer_compress_percentage", "dedupe_percentage")
    return "buffer_pattern" in options or any(_is_set(options, name) for name in names)


def _is_set(options: _Options, name: str) -> bool:
    return options.get(name, "0") not in ("0", "none")


def _read_share(options: _Options) -> float:
    return (int(options["rwmixread"]) if "rwmixread" in options else 100 - int(options.get("rwmixwrite", 50))) / 100


def _amount(text: str | None) -> int | None:
    """To fio, k and kB are 1,024, and KiB is 1,000."""
    if not (found := _AMOUNT.fullmatch(text or "")):
        return None
    return int(int(found[1]) * (1000 if found[3] else 1024) ** " kmgtp".index(found[2].lower() or " "))


def _seconds(text: str) -> int | None:
    found = re.fullmatch(r"(?i)(\d+)([smhd]?)", text)
    return int(found[1]) * {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[found[2].lower()] if found else None
