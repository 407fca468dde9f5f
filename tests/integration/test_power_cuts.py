# SPDX-License-Identifier: GPL-3.0-or-later
"""Clean-up finds what a job made, whichever of its records a power cut has torn."""

from __future__ import annotations

import json
import os
import shutil
import signal
from types import SimpleNamespace

import pytest

from tests.integration.runners import DRIVERS, Runner, eventually, is_alive, pids_in, step

NULS = bytes(300)
TEARS = {
    "padded": lambda data: data + NULS,
    "holed": lambda data: data.replace(b"\n", NULS + b"\n") + NULS,
    "zeroed": lambda data: bytes(len(data)),
    "cut": lambda data: data[:20],
    "emptied": lambda data: b"",
}


@pytest.fixture(scope="module", params=DRIVERS)
def crashed(request, tmp_path_factory):
    """A job that was killed in its second step, and a copy of all that it left."""
    top, copy = tmp_path_factory.mktemp("host"), tmp_path_factory.mktemp("copy")
    for name in ("root", "disk", "disk/existing"):
        (top / name).mkdir()
    (top / "disk/existing/precious").touch()
    runner, folders = Runner(DRIVERS[request.param], top / "root"), [top / "disk/a", top / "disk/b"]
    runner.start(
        step("write", 'touch "$1/data" "$2/data"', args=folders),
        step("hang", 'echo $PPID $$ > "$1"; exec sleep 300', args=[top / "pids"]),
        folders=folders,
        files={"undo.sh": f"touch '{top}/undone'"},
        undo=[step("undo", argv=["/bin/sh", "undo.sh"], needs=["write"], label="a bucket")],
    )
    for pid in pids_in(top / "pids"):
        os.kill(pid, signal.SIGKILL)
        eventually(lambda pid=pid: not is_alive(pid))
    shutil.copytree(top, copy, ignore=shutil.ignore_patterns("control"), dirs_exist_ok=True)
    return runner, top, copy


@pytest.fixture
def host(crashed):
    runner, top, copy = crashed
    shutil.rmtree(top)
    shutil.copytree(copy, top)

    def tear(how, *, only=None, spare=()):
        files = [path for path in runner.files() if path.stem not in spare and path.stem == (only or path.stem)]
        assert files
        for path in files:
            path.write_bytes(TEARS.get(how, how)(path.read_bytes()))

    def left():
        return sorted(str(path.relative_to(top / "disk")) for path in (top / "disk").rglob("*") if path.is_dir())

    return SimpleNamespace(runner=runner, top=top, tear=tear, left=left)


def assert_all_is_mended(host):
    assert all(host.runner.receipt("clean").values())
    assert host.left() == ["existing"]
    assert (host.top / "undone").exists()
    assert list(host.runner.root.iterdir()) == []


@pytest.mark.parametrize("how", ["padded", "holed"])
def test_nul_bytes_around_the_entries_cost_nothing(host, how):
    host.tear(how, spare=["undo"])
    assert host.runner.collect()[0] == "lost"
    assert_all_is_mended(host)


@pytest.mark.parametrize("how", ["zeroed", "emptied"])
def test_the_ledger_and_the_job_are_all_that_is_needed(host, how):
    host.tear(how, spare=["ledger", "job"])
    assert host.runner.collect() == ("lost", {})
    assert_all_is_mended(host)


@pytest.mark.parametrize("how", ["zeroed", "cut", "emptied"])
@pytest.mark.parametrize("record", ["ledger", "job"])
def test_either_of_them_finds_the_folders_and_what_cannot_be_undone_is_told(host, record, how):
    host.tear(how, only=record)
    assert host.runner.collect()[0] == "lost"
    (doubt,) = (each for each in host.runner.do("clean")["receipt"] if not each["removed"])
    assert (doubt["kind"], "damaged" in doubt["detail"]) == ("undo", True)
    assert host.left() == ["existing"]
    assert not (host.top / "undone").exists()


def test_a_folder_without_a_marker_is_spared_when_the_ledger_is_lost(host):
    host.tear("zeroed", only="ledger")
    host.tear(lambda data: data.replace(b"disk/b", b"disk/existing"), only="job")
    assert host.runner.receipt("clean")["folder", str(host.top / "disk/existing")] is False
    assert (host.top / "disk/existing/precious").exists()


def test_a_folder_that_was_made_but_not_yet_marked_is_removed(host):
    for path in (host.top / "disk/a").iterdir():
        path.unlink()
    assert_all_is_mended(host)


def without_targets(data):
    """A job or a ledger of release ccb27ce, which knew nothing of file systems."""
    if not data.startswith(b"{"):
        return b"\n".join(line for line in data.split(b"\n") if not line.startswith(b'["file_systems"'))
    newer = ("targets", "file_systems")
    older = json.loads(data, object_hook=lambda record: {key: record[key] for key in record if key not in newer})
    return json.dumps(older).encode()


def test_the_records_of_the_first_release_are_mended(host):
    for record in ("ledger", "job"):
        host.tear(without_targets, only=record)
    host.tear("padded", only="ledger")
    assert_all_is_mended(host)
