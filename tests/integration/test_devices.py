# SPDX-License-Identifier: GPL-3.0-or-later
"""Real fio on disks that have a queue or a head. The margins are wide: benchmarks/devices.py has the accuracy."""

import pytest

from tests.support import campaign
from tests.support.labs import lab_of

DISK1 = "/mnt/disk1"


def test_a_queue_is_filled_and_a_head_is_not_made_to_seek(tmp_path):
    hosts = {
        "deep": {"disks": [{"latency": "40ms", "slots": 8, "read": "40MB/s"}]},
        "seeks": {"disks": [{"kind": "hdd", "seek": "40ms", "slope": 1}]},
    }
    groups = {"disk_hosts": ["deep"], "backup_repositories": ["seeks"]}
    disk = {"tests": ["read", "peak_read", "iops_write", "sync_write"], "size": "32MiB", "block": "128KiB"}
    backup = {"tests": ["active_full", "restore", "verify"], "size": "32MiB"}
    with lab_of("queues", hosts, groups, disk=disk, backup=backup) as lab:
        done = campaign.run(lab.inventory, tmp_path / "run", "--tags", "disk,backup")
        assert list(lab.path("deep", DISK1).glob("shakedown*")) == []
    assert (done.code, {one["status"] for one in done.measurements()}) == (0, {"ok"}), done.output
    metrics = {one["test"]: one["metrics"] for one in done.measurements()}
    assert metrics["peak_read"]["bytes_per_s"] > 4 * metrics["read"]["bytes_per_s"]
    assert metrics["iops_write"]["iops"] == pytest.approx(200, rel=0.3)
    assert metrics["iops_write"]["depth_reached"] > 4
    assert metrics["sync_write"]["latency_p50_s"] >= 0.039
    assert len(done.findings(kind="one_request")) == 1
    # With a seek for each request, these would be under 10 MB/s.
    assert min(metrics[test]["bytes_per_s"] for test in ("restore", "verify")) > 18e6
