# SPDX-License-Identifier: GPL-3.0-or-later
"""A modelled disk under real fio. A busy machine can only slow fio down, so the lower margins are wide."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path

import pytest

from tests.lab import Lab
from tests.lab.cgroup import Cgroup

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="the lab needs root")

DISK = "/mnt/disk1"
MIB = 2**20


def read_with_fio(lab, depth):
    """Fio's rate, and what the device served meanwhile."""
    start = time.time()
    job = ["fio", "--name=job", f"--filename={DISK}/file", "--rw=read", "--bs=1M", "--size=32M", "--direct=1"]
    done = lab.run("a", [*job, "--ioengine=libaio", f"--iodepth={depth}", "--output-format=json"])
    return json.loads(done.stdout)["jobs"][0]["read"]["bw_bytes"], lab.disk("a", DISK).served(start, time.time())


def test_fio_meets_the_model_and_nothing_is_left():
    name = f"dk-test-{os.getpid()}"
    data = os.urandom(32 * MIB)
    with Lab({"name": name, "hosts": {"a": {"disks": [{"kind": "raid", "size": "256MiB"}]}}}) as lab:
        lab.path("a", "/tmp/data").write_bytes(data)
        lab.run("a", ["dd", "if=/tmp/data", f"of={DISK}/file", "bs=8M", "oflag=direct", "conv=fsync"])
        lab.run("a", ["dd", f"if={DISK}/file", "of=/tmp/copy", "bs=8M", "iflag=direct"])
        assert lab.path("a", "/tmp/copy").read_bytes() == data
        assert lab.disk("a", DISK).served().flush.requests >= 1

        lab.set_disk_speed("a", DISK, read="60MB/s")
        for depth in (1, 16):
            measured, served = read_with_fio(lab, depth)
            assert 0.25 < measured / lab.disk("a", DISK).true_rate("read", MIB, depth) < 1.15
            assert served.read.bytes == pytest.approx(32 * MIB, rel=0.05)
            assert 64 <= served.read.requests < 80

    assert Cgroup.starting_with(f"shakedown-lab.{name}") == []
    assert name not in Path("/proc/self/mounts").read_text()
    assert not Path(f"/dev/shm/shakedown-lab.{name}").exists()
