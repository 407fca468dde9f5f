# SPDX-License-Identifier: GPL-3.0-or-later
"""The lab keeps its promises: other tests trust its speeds, its faults and its list of leftovers."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from tests.lab import Lab, LabError
from tests.lab.system import PROJECT, wait_until

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="the lab needs root")

DISK = "/mnt/disk1"
DESCRIPTION = {
    "name": f"self-test-{os.getpid()}",
    "defaults": {"link": "100Mbit", "disks": [{"read": "20MB/s", "write": "10MB/s", "size": "512MiB"}]},
    "hosts": {
        "early": {"clock": "5m", "mtu": 9000},
        "plain": {"user": "tester", "link": {"send": "100Mbit", "receive": "50Mbit"}},
        "bare": {"without": ["iozone3"], "disks": [{"fs": "xfs"}]},
    },
}


@pytest.fixture(scope="module")
def lab():
    with Lab(DESCRIPTION) as lab:
        yield lab


def ssh(lab, host, command):
    inventory = yaml.safe_load(lab.inventory.read_text())["all"]
    shared, own = inventory["vars"], inventory["hosts"][host]
    options = ["-oConnectTimeout=2", "-i", shared["ansible_ssh_private_key_file"]]
    options += shared["ansible_ssh_common_args"].split()
    argv = ["ssh", *options, f"{own['ansible_user']}@{own['ansible_host']}", command]
    return subprocess.run(argv, input="", capture_output=True, text=True, check=False)


def dd(lab, host, *arguments):
    words = lab.run(host, ["dd", "bs=1M", "count=20", *arguments]).stderr.splitlines()[-1].split()
    return int(words[0]) / float(words[words.index("s,") - 1])


def iperf(lab, sender, receiver):
    def listening():
        return any(item.startswith("port") for item in lab.leftovers(receiver))

    with subprocess.Popen(lab.command(receiver, ["timeout", "60", "iperf3", "-s", "-1"]), stdout=subprocess.DEVNULL):
        wait_until(listening, lambda: "iperf3 did not start")
        output = lab.run(sender, ["iperf3", "-c", lab.address(receiver), "-t", "2", "-J"]).stdout
    return json.loads(output)["end"]["sum_received"]["bits_per_second"] / 8


def near(true_speed):
    """Wide enough for a busy machine, and far from the factor of two that each test plants."""
    return pytest.approx(true_speed, rel=0.3)


def test_a_disk_keeps_its_files_and_speeds_when_its_host_dies(lab):
    assert dd(lab, "plain", "if=/dev/zero", f"of={DISK}/data", "oflag=direct") == near(10e6)
    lab.set_disk_speed("plain", DISK, read="10MB/s")
    lab.run("plain", ["setsid", "--fork", "sh", "-c", "exec sleep 600 >/dev/null 2>&1"])
    lab.kill("plain")
    assert "refused" in ssh(lab, "plain", "true").stderr
    lab.revive("plain")
    assert Lab(DESCRIPTION).disk("plain", DISK).read == 10e6
    assert dd(lab, "plain", f"if={DISK}/data", "of=/dev/null", "iflag=direct") == near(10e6)
    assert lab.leftovers("plain") == [f"file {DISK}/data"]
    lab.path("plain", f"{DISK}/data").unlink()


def test_a_link_is_as_fast_as_its_slower_end(lab):
    assert lab.goodput("bare", "plain") == pytest.approx(50e6 / 8 * 0.956, rel=0.001)
    assert iperf(lab, "bare", "plain") == near(lab.goodput("bare", "plain"))


def test_a_slow_path_spares_the_senders_other_paths(lab):
    lab.set_link("plain", send="50Mbit")
    lab.slow_path("plain", "bare", "25Mbit")
    assert lab.goodput("plain", "early") == 2 * lab.goodput("plain", "bare")
    for receiver in ("bare", "early"):
        assert iperf(lab, "plain", receiver) == near(lab.goodput("plain", receiver))


def test_jumbo_frames_are_lost_on_the_way_to_a_smaller_mtu(lab):
    ping = ["ping", "-c1", "-W2", "-Mdo", "plain", "-s"]
    assert [lab.run("early", [*ping, size], check=False).returncode for size in (1472, 8972)] == [0, 1]


def test_blocked_ports_and_a_cut_management_link_are_independent(lab):
    visit = ["ssh", "-oConnectTimeout=2", "bare", "true"]
    lab.block_ports("bare", "20-25")
    assert "timed out" in lab.run("early", visit, check=False).stderr
    assert ssh(lab, "bare", "true").returncode == 0
    lab.unblock_ports("bare")
    lab.cut_management("bare")
    assert lab.run("early", visit).returncode == 0
    assert ssh(lab, "bare", "true").returncode == 255
    lab.restore_management("bare")
    assert ssh(lab, "bare", "true").returncode == 0


def test_only_the_wall_clock_is_shifted(lab):
    program = (
        "import threading, time; time.sleep(0.01); threading.Event().wait(0.01); print(time.time(), time.monotonic())"
    )
    wall, monotonic = map(float, ssh(lab, "early", f"sudo python3 -c '{program}'").stdout.split())
    assert wall - time.time() == pytest.approx(300, abs=30)
    assert monotonic == pytest.approx(time.monotonic(), abs=30)
    assert lab.leftovers("early") == []


def test_a_missing_package_is_installed_from_the_labs_non_free(lab):
    assert ssh(lab, "bare", "command -v iozone").returncode != 0
    assert ssh(lab, "plain", "command -v iozone").returncode == 0
    install = "apt-get -qq update && apt-get -qq install iozone3 && command -v iozone"
    assert ssh(lab, "bare", install).returncode != 0
    assert ssh(lab, "bare", f"sed -i 's/main$/main non-free/' /etc/apt/sources.list; {install}").returncode == 0


def test_xfs_clones_blocks(lab):
    lab.run("bare", ["sh", "-c", f"cd {DISK} && echo data >a && cp --reflink=always a b"])
    assert lab.leftovers("bare") == [f"file {DISK}/a", f"file {DISK}/b"]


def test_an_ordinary_user_runs_the_tools_and_exists_on_that_host_only(lab):
    done = ssh(lab, "plain", f"id -un && test -w {DISK} && {PROJECT}/.tools/conda/bin/fio --version")
    assert done.stdout.startswith("tester\nfio-")
    assert "tester:" not in Path("/etc/passwd").read_text()


def test_a_second_lab_stands_apart_and_leaves_nothing_even_without_its_state(lab):
    other = Lab({"name": f"other-{os.getpid()}", "hosts": {"node": {"count": 2, "disks": [{}]}}})
    listing = "ip link; ip netns; losetup; ls /dev/shm /var/tmp/shakedown-lab /sys/fs/cgroup /sys/fs/cgroup/blkio"
    with other:
        assert other.hosts == ["node1", "node2"]
        assert other.address("node1") != lab.address("early")
        assert other.name in subprocess.getoutput(listing)
        (other.folder / "slot").unlink()
    other.down()
    assert other.name not in subprocess.getoutput(listing)
    assert ssh(lab, "plain", "true").returncode == 0


def test_disks_cannot_take_all_of_the_memory(lab):
    (folder,) = Path("/dev/shm").glob(f"*.{lab.name}")
    assert folder.is_mount()
    assert shutil.disk_usage(folder).total < 0.81 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.parametrize(
    ("host", "message"),
    [({"link": "fast"}, "a: link send"), ({"disk": []}, "keys among"), ({"disks": [{"mount": "/"}]}, "under /mnt")],
)
def test_a_wrong_description_is_refused(host, message):
    with pytest.raises(LabError, match=message):
        Lab({"name": "wrong", "hosts": {"a": host}})


def test_a_deleted_file_gives_its_memory_back():
    with Lab({"name": "freed", "hosts": {"one": {"disks": [{"write": "400MB/s"}]}}}) as lab:
        image = lab._images / "one.0"
        empty = image.stat().st_blocks * 512
        lab.run("one", ["dd", "if=/dev/zero", "of=/mnt/disk1/f", "bs=1M", "count=100", "conv=fsync"])
        assert image.stat().st_blocks * 512 > empty + 90e6
        lab.run("one", ["sh", "-c", "rm /mnt/disk1/f && sync -f /mnt/disk1"])
        wait_until(lambda: image.stat().st_blocks * 512 < empty + 20e6, lambda: "the image did not shrink")
