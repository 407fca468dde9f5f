# SPDX-License-Identifier: GPL-3.0-or-later
"""fio job files for its http engine. They go by standard input, and name the keys without holding them."""

from __future__ import annotations

from ..model.job import Step
from .base import S3Work

_PATTERNS = {"put": "write", "get": "read", "delete": "trim"}
# fio takes a missing object for a successful read of zeros. Checking each object's checksum exposes that.
_CHECKSUM = ("verify=crc32c", "verify_state_save=0")


def object_count(objects: int, concurrency: int) -> int:
    return -(-objects // concurrency) * concurrency


def step(program: str, work: S3Work, test: str, prefix: str, *, deadline: float, timed: bool) -> Step:
    options = [
        *("[global]", "ioengine=http", "http_mode=s3", f"https={_https(work)}", f"http_s3_region={work.store.region}"),
        *("http_s3_keyid=${S3_ACCESS_KEY}", "http_s3_key=${S3_SECRET_KEY}"),
        *("thread", "direct=1", "unique_filename=0", "group_reporting", "exitall_on_error", "refill_buffers"),
        *("randrepeat=0", f"rw={_PATTERNS[test]}", f"bs={work.object_size}"),
        f"size={object_count(work.objects, work.concurrency) // work.concurrency * work.object_size}",
        *([f"runtime={work.duration}"] if timed else [*_CHECKSUM, "do_verify=0"]),
        *(["time_based"] if timed and test != "delete" else []),  # Deleting a deleted object would count again.
        *(_CHECKSUM if test == "get" else []),
    ]
    for number, (endpoint, count) in enumerate(_workers(work).items()):
        options += [f"[{_section(endpoint)}]", "new_group", f"http_host={endpoint}", f"numjobs={count}"]
        options.append(f"filename_format=/{work.store.bucket}/{prefix.rstrip('/')}/e{number}w$jobnum")
    return Step(
        argv=(program, "--output-format=json+", "--eta=never", "-"),
        stdin="\n".join(options) + "\n",
        env={"no_proxy": "*"},
        secret_env={"S3_ACCESS_KEY": "access_key", "S3_SECRET_KEY": "secret_key"},
        deadline=deadline,
    )


def endpoint_of(section: str) -> str:
    return section.replace("(", "[").replace(")", "]")


def _section(endpoint: str) -> str:
    return endpoint.replace("[", "(").replace("]", ")")


def _https(work: S3Work) -> str:
    if not work.store.tls:
        return "off"
    return "insecure" if work.store.insecure else "on"


def _workers(work: S3Work) -> dict[str, int]:
    """Deal the workers of all clients to the endpoints in turn."""
    endpoints, counts = work.store.endpoints, dict[str, int]()
    for worker in range(work.index * work.concurrency, (work.index + 1) * work.concurrency):
        endpoint = endpoints[worker % len(endpoints)]
        counts[endpoint] = counts.get(endpoint, 0) + 1
    return counts
