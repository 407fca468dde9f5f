# SPDX-License-Identifier: GPL-3.0-or-later
"""DiskSpd's steps from first to last: the fill under real PowerShell, and the tests with the stand-in."""

from __future__ import annotations

import shutil
import zlib

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.model.definition import definition_of
from ansible_collections.shakedown.fleet.plugins.plugin_utils.tools.base import DiskWork
from ansible_collections.shakedown.fleet.plugins.plugin_utils.tools.diskspd import Diskspd

from tests.integration.pwsh_driver import QUIET
from tests.support.tools import ROOT, STANDINS, case, definitions, host_with, run

PWSH = shutil.which("pwsh") or shutil.which(ROOT / ".tools/pwsh/bin/pwsh")
MIB = 1024**2


@pytest.mark.skipif(not PWSH, reason="PowerShell is not installed")
def test_the_fill_is_whole_and_random_and_every_test_gives_a_figure(tmp_path, monkeypatch):
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)
    tool, folders = Diskspd(), [tmp_path / "a & b", tmp_path / "it's $x [1]"]
    for folder in folders:
        folder.mkdir()
    host = host_with(tool, path=STANDINS / "diskspd", system="windows", powershell=str(PWSH))
    work = DiskWork(
        host=host,
        folders=tuple(map(str, folders)),
        tests=definitions("aggregate", "write", "read", "random_mixed"),
        size=9 * MIB,
        block=MIB,
        threads=2,
        duration=1,
    )
    fill, *tests = tool.disk_actions(work)

    for step in fill.steps:
        tool.check(run(step, tmp_path))
    content = b"".join(file.read_bytes() for folder in folders for file in folder.iterdir())
    assert len({content[at : at + 4096] for at in range(0, len(content), 4096)}) * 4096 == 18 * MIB
    assert len(zlib.compress(content, 1)) >= len(content)

    for action in tests:
        (test,) = action.tests
        metrics = tool.measure(
            case(test, **tool.disk_params(work, definition_of("aggregate", test))), [run(action.steps[0], tmp_path)]
        ).metrics
        assert (metrics["read_iops"] > 0, metrics["write_iops"] > 0) == (test != "write", test != "read")
        assert 0 < metrics["latency_p50_s"] <= metrics["latency_p99_s"]
