# SPDX-License-Identifier: GPL-3.0-or-later
"""The stage's settings. Those without a default take theirs from the profile."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

from ...model.host import Host
from ...settings.kinds import NAME, section, setting
from ...settings.shared import BLOCK, KIB, STORAGE_TOOL_HELP, WHOLE_SECONDS, WORK_SIZE, some_of
from .definitions import TESTS

_TEST_NAMES = tuple(test.name for test in TESTS)


@dataclass(frozen=True, kw_only=True)
class DiskSettings:
    tool: str = setting(NAME, STORAGE_TOOL_HELP, "auto")
    tests: tuple[str, ...] = setting(some_of(_TEST_NAMES), "The tests to run.", _TEST_NAMES)
    size: int = setting(WORK_SIZE, "Bytes to write to each target and read back.")
    block: int = setting(BLOCK, "Bytes per request.", KIB * KIB)
    duration: int = setting(WHOLE_SECONDS, "Length of each test, for tools that run by time (diskspd).")

    @staticmethod
    def check_size(size: int, block: int) -> None:
        if size < block:
            raise ValueError("size is less than one block: raise it, and give its unit, such as 10GiB")


@dataclass(frozen=True, kw_only=True)
class DiskVariables:
    disk: DiskSettings = setting(section(DiskSettings), "Each target by itself.")


def disk_settings(host: Host) -> DiskSettings:
    return cast(DiskVariables, host.settings).disk


PROFILES: dict[str, dict[str, object]] = {
    "smoke": {"size": "128MiB", "duration": "3s"},
    "quick": {"size": "2GiB", "duration": "15s"},
    "acceptance": {"size": "10000MiB", "duration": "2m"},
}
