# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings of each stage. Fields without a default take theirs from the profile."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from . import places, units
from .commands import COMMAND, environment
from .kinds import (
    COUNT,
    DURATION,
    FLAG,
    NAME,
    RATIO,
    SECRET,
    SHARE,
    SIZE,
    TEXT,
    Kind,
    at_most,
    choice,
    either,
    many,
    normal_name,
    scalar,
    secret,
    section,
    setting,
    suggest,
    text,
)

KIB = 1024
NAMED_BLOCKS = {"local": 512 * KIB, "lan": 256 * KIB, "wan": 128 * KIB, "large": 2048 * KIB}
BACKUP_MODES = ("active_full", "synthetic_full", "reverse_incremental", "forever_forward", "restore")
TESTS = {
    "disk": ("write", "read"),
    "aggregate": ("write", "read", "random_write", "random_read", "random_mixed"),
    "network": ("throughput", "latency", "fan_in"),
    "s3": ("put", "get", "delete", "list", "mixed"),
    "backup": (*BACKUP_MODES, "verify", "fast_clone"),
}


def _block(value: object) -> int:
    block = NAMED_BLOCKS.get(normal_name(value)) or units.size(value)
    if block % (4 * KIB) or block > 64 * KIB * KIB:
        raise ValueError(f"{value!r} should be a multiple of 4KiB up to 64MiB, for direct I/O: write one such as 1MiB")
    return block


def _seconds(value: object) -> int:
    seconds = units.duration(value)
    if seconds != int(seconds) or seconds > 86400:
        raise ValueError(f"{value!r} should be whole seconds, from 1s to 24h")
    return int(seconds)


def _bucket(value: object) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", str(value)):
        raise ValueError(f"{value!r} is not a bucket name: use 3 to 63 lower-case letters, digits, dots or dashes")
    return str(value)


def _region(value: object) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,62}", text(value).strip(), re.ASCII):
        raise ValueError("this is not a region: use letters, digits, dots and dashes, as in us-east-1")
    return text(value).strip()


def _key(value: object) -> str:
    masked = secret(value)
    if not str(value).strip().isprintable():
        raise ValueError("this holds a line break or a control character: give the key alone, on one line")
    return masked


def _flat(kind: Kind) -> Kind:
    """A list whose items each stand for several values."""
    return replace(kind, read=lambda value, path: tuple(one for item in kind.read(value, path) for one in item))


def _distinct(kind: Kind) -> Kind:
    return replace(kind, read=lambda value, path: tuple(dict.fromkeys(kind.read(value, path))))


def _counts(most: int) -> Kind:
    return _distinct(many(at_most(most, COUNT), r"[\s,]+"))


def _require_distinct(names: Iterable[str], key: str) -> None:
    if len(set(listed := list(names))) < len(listed):
        raise ValueError(f"two {key} have the same name: give each its own")


def _tests(stage: str) -> Kind:
    return _distinct(many(choice(*TESTS[stage])))


_BLOCK = scalar("size in steps of 4KiB up to 64MiB", _block)
_SIZE = at_most(KIB**5, SIZE, "1PiB")
_KEY = scalar("secret", _key)
_SECONDS = scalar("duration in whole seconds up to 24h", _seconds)
# A comma between digits belongs to the number, as in 1,5MB.
_BETWEEN_SIZES = r"(?<!\d),\s*|,(?!\d)\s*"
_TOOL_DOC = "The program to test with, or `auto` for the best one that the host has: fio, on ZFS, Btrfs and shares."


@dataclass(frozen=True, kw_only=True)
class DiskSettings:
    tool: str = setting(NAME, _TOOL_DOC, "auto")
    tests: tuple[str, ...] = setting(_tests("disk"), "The tests to run.", TESTS["disk"])
    size: int = setting(_SIZE, "Bytes to write to each target and read back.")
    block: int = setting(_BLOCK, "Bytes per request.", KIB * KIB)
    duration: int = setting(_SECONDS, "Length of each test, for tools that run by time (diskspd).")

    @staticmethod
    def check_size(size: int, block: int) -> None:
        if size < block:
            raise ValueError("size is less than one block: raise it, and give its unit, such as 10GiB")


@dataclass(frozen=True, kw_only=True)
class AggregateSettings:
    tool: str = setting(NAME, _TOOL_DOC, "auto")
    tests: tuple[str, ...] = setting(
        _tests("aggregate"), "The tests to run. `random_mixed` runs on Windows only.", TESTS["aggregate"]
    )
    size: int = setting(_SIZE, "Bytes per target, all its threads together.")
    block: int = setting(_BLOCK, "Bytes per request.", KIB * KIB)
    threads: int = setting(at_most(1024, COUNT), "Workers per target.")
    duration: int = setting(_SECONDS, "Length of each test, for tools that run by time (fio, diskspd).")

    @staticmethod
    def check_size(size: int, block: int, threads: int) -> None:
        if size < block * threads:
            raise ValueError("size is less than one block for each thread: raise size, or lower threads")


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    tool: str = setting(NAME, "`iperf3` or `iperf2`. All hosts use the same one.", "iperf3")
    tests: tuple[str, ...] = setting(_tests("network"), "The tests to run. `latency` also checks the path MTU.")
    duration: int = setting(_SECONDS, "Length of each test.")
    streams: int = setting(at_most(128, COUNT), "TCP connections per link.")
    processes: int | None = setting(
        either("auto", at_most(128, COUNT)),
        "Processes that share a link's streams. `auto` adds them for fast links.",
        None,
    )
    rounds: int | None = setting(
        either("all", at_most(5000, COUNT)),
        "Test every link, or let each host send to and receive from this many others.",
        None,
    )
    duplex: bool = setting(FLAG, "Let a host send while it receives: half the time, but up to 8% lower figures.", False)
    clients: str | None = setting(TEXT, "With `servers`: test between these two groups instead of the mesh.", None)
    servers: str | None = setting(TEXT, "The group that `clients` are tested against, and that `fan_in` aims at.", None)
    ports: tuple[int, int] = setting(
        scalar("range", places.ports, ("string", "array")), "Ports that test servers may listen on.", (5201, 5400)
    )
    open_firewall: bool = setting(FLAG, "Open `ports` to the other hosts while the tests run.", False)

    @staticmethod
    def check_groups(clients: str | None, servers: str | None) -> None:
        if clients and not servers:
            raise ValueError("clients is set without servers: name the group of servers too")


@dataclass(frozen=True, kw_only=True)
class S3Settings:
    tool: str = setting(NAME, "`warp`, `fio`, or `auto` for warp where every client has it.", "auto")
    tests: tuple[str, ...] = setting(_tests("s3"), "`list` and `mixed` need warp.", ("put", "get", "delete"))
    endpoints: tuple[str, ...] = setting(
        _distinct(_flat(many(scalar("endpoint", places.endpoints), r"[\s,]+(?![^\s,]*@)"))),
        "The store, such as `s3-{1...4}:9000`. Without it, `s3_servers` get a throwaway MinIO.",
        (),
    )
    tls: bool | None = setting(FLAG, "Use HTTPS. Default: as the endpoints' scheme says, else no.", None)
    insecure: bool = setting(FLAG, "Accept a certificate that the clients do not trust.", False)
    access_key: str | None = setting(_KEY, "The access key. No other source of credentials is ever tried.", None)
    secret_key: str | None = setting(_KEY, "The secret key.", None)
    region: str = setting(scalar("text", _region), "The region that requests are signed for.", "us-east-1")
    bucket: str | None = setting(
        scalar("text", _bucket), "An empty bucket to use, if the key may not create one. It is left in place.", None
    )
    duration: int = setting(_SECONDS, "Length of each test.")
    object_sizes: tuple[int, ...] = setting(
        _distinct(many(at_most(5 * KIB**4, SIZE, "5TiB"), _BETWEEN_SIZES)), "Object sizes to test."
    )
    concurrency: tuple[int, ...] = setting(_counts(4096), "Requests in flight per client.")
    objects: int = setting(at_most(10_000_000, COUNT), "Objects that each client stores for a test to work on.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "tls", bool(self.tls) or any(url.startswith("https://") for url in self.endpoints))
        object.__setattr__(self, "endpoints", tuple(dict.fromkeys(url.split("://")[-1] for url in self.endpoints)))

    @staticmethod
    def check_endpoints(endpoints: tuple[str, ...]) -> None:
        if len(endpoints) > places.MOST_ENDPOINTS:
            raise ValueError(f"there are more than {places.MOST_ENDPOINTS} endpoints: check the ranges")

    @staticmethod
    def check_keys(endpoints: tuple[str, ...], access_key: str | None, secret_key: str | None) -> None:
        if endpoints and not (access_key and secret_key):
            raise ValueError("endpoints are given without keys: set access_key and secret_key")

    @staticmethod
    def check_tls(endpoints: tuple[str, ...], tls: bool | None) -> None:
        if len({url.startswith("https:") for url in endpoints if "://" in url} | ({tls} - {None})) > 1:
            raise ValueError("tls and the endpoints' schemes disagree: use http or https throughout")


@dataclass(frozen=True, kw_only=True)
class CustomMode:
    name: str = setting(NAME, "The name to use in `tests` and in criteria.")
    read_share: float = setting(SHARE, "Share of requests that read.")
    pattern: str = setting(choice("sequential", "random"), "The order of blocks.", "random")
    ios_per_block: float = setting(RATIO, "Requests per block protected. The raw rate is divided by this.")

    @staticmethod
    def check_name(name: str) -> None:
        if name in TESTS["backup"] or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise ValueError(f"{name!r} is built in, or is not a plain word: choose another name")

    @staticmethod
    def check_ios(ios_per_block: float) -> None:
        if ios_per_block < 1:
            raise ValueError("ios_per_block should be 1 or more")


@dataclass(frozen=True, kw_only=True)
class BackupSettings:
    tool: str = setting(NAME, _TOOL_DOC, "auto")
    tests: tuple[str, ...] = setting(_distinct(many(NAME)), f"Any of {', '.join(TESTS['backup'])}, or of `modes`.")
    blocks: tuple[int, ...] = setting(
        _distinct(many(_BLOCK, _BETWEEN_SIZES)),
        "Block sizes, or their names: local (512KiB), lan (256KiB), wan (128KiB), large (2MiB).",
        (NAMED_BLOCKS["local"],),
    )
    streams: tuple[int, ...] | None = setting(
        either("auto", _counts(1024)), "Parallel backups. `auto` adds streams until gains stop."
    )
    size: int = setting(_SIZE, "Bytes per target, all streams and files together.")
    duration: int = setting(_SECONDS, "Length of each test.")
    cached: bool = setting(FLAG, "Also run each mode through the page cache, labelled as cached.", False)
    modes: tuple[CustomMode, ...] = setting(
        many(section(CustomMode), None, empty=True), "Modes of your own. They run beside `tests`.", ()
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "tests", tuple(dict.fromkeys((*self.tests, *(mode.name for mode in self.modes)))))

    @staticmethod
    def check_tests(tests: tuple[str, ...], modes: tuple[CustomMode, ...]) -> None:
        known = (*TESTS["backup"], *(mode.name for mode in modes))
        for test in tests:
            if test not in known:
                raise ValueError(f"the test {test!r} is not known: {suggest(test, known)}")
        _require_distinct((mode.name for mode in modes), "modes")

    @staticmethod
    def check_size(size: int, streams: tuple[int, ...] | None, blocks: tuple[int, ...]) -> None:
        if size < 2 * max(streams or (1,)) * max(blocks):
            raise ValueError("size is less than two blocks for each stream: raise size, or lower streams")


@dataclass(frozen=True, kw_only=True)
class Variant:
    name: str = setting(TEXT, "Its name in the report, and what `{variant}` stands for.")
    env: dict[str, str] | None = setting(environment(TEXT), "Environment for this variant's commands.", None)


@dataclass(frozen=True, kw_only=True)
class JobSettings:
    command: tuple[str, ...] = setting(COMMAND, "Runs one backup and waits for it. May hold `{tasks}`, `{variant}`.")
    reset: tuple[str, ...] = setting(COMMAND, "Deletes that backup, so that the next is a full one too.")
    variants: tuple[Variant, ...] = setting(
        many(section(Variant, "name")), "What to compare, such as transport modes.", (Variant(name="default"),)
    )
    tasks: tuple[int, ...] = setting(_counts(1024), "Counts of parallel tasks.", (1, 2, 4, 6))
    size: int | None = setting(_SIZE, "Bytes per task, unless the command prints `shakedown_bytes=N`.", None)
    timeout: float = setting(at_most(7 * 86400, DURATION, "7d"), "How long one backup may take.", 4 * 3600.0)
    env: dict[str, str] | None = setting(environment(TEXT), "Environment for both commands. It is recorded.", None)
    secret_env: dict[str, str] | None = setting(environment(SECRET), "Environment that is recorded nowhere.", None)

    @staticmethod
    def check_variants(variants: tuple[Variant, ...]) -> None:
        _require_distinct((variant.name for variant in variants), "variants")
