# SPDX-License-Identifier: GPL-3.0-or-later
"""Storage that a lab host cannot have: a share, Btrfs and ZFS mirrors, and NVMe with two paths. Each does 30 MB/s."""

import pytest

from tests.lab.vm.hardware import BLANK, DISK_SPEED, ODD
from tests.support import campaign

SHARE = """
    set -e
    mkdir -p /mnt/nvme2/export /mnt/nfs
    echo '/mnt/nvme2/export 127.0.0.1(rw,sync,no_root_squash,no_subtree_check)' >/etc/exports
    printf '[nfsd]\\ngrace-time=10\\nlease-time=10\\nvers3=n\\n' >/etc/nfs.conf
    modprobe nfsd; mountpoint -q /proc/fs/nfsd || mount -t nfsd nfsd /proc/fs/nfsd
    exportfs -r; rpc.mountd -N3 </dev/null >/dev/null 2>&1; rpc.nfsd -N3 4
    mount -t nfs4 127.0.0.1:/mnt/nvme2/export /mnt/nfs; touch /mnt/nfs/ready
"""


@pytest.fixture(scope="module")
def done(guest, tmp_path_factory):
    folder = tmp_path_factory.mktemp("storage")
    (folder / "groups.ini").write_text("[disk_hosts]\nvm1\n")
    guest.run(SHARE)
    try:
        targets = [{"path": f"/mnt/{name}", "class": name} for name in ("nfs", "btrfs", "dual")]
        disk = {"tests": ["write", "read", "peak_write"], "size": "128MiB", "duration": "6s", "depth": 4}
        arguments = ("-i", folder / "groups.ini", "--tags", "disk")
        return campaign.run(guest.inventory, folder / "run", *arguments, profile="smoke", targets=targets, disk=disk)
    finally:
        guest.run("umount /mnt/nfs")


def figure(done, name, test):
    (found,) = campaign.select(done.report["figures"], target=f"/mnt/{name}", test=test)
    return found


@pytest.mark.parametrize("name", ["btrfs", "dual"])
@pytest.mark.parametrize("test", ["write", "read", "peak_write"])
def test_local_storage_gives_its_true_speed_and_its_counters_vouch_for_it(done, name, test):
    found = figure(done, name, test)
    print(name, test, found["median"])
    assert (found["distrusted"], found["unverified"]) == (None, False)
    assert found["median"] == pytest.approx(DISK_SPEED, rel=0.15)


def test_a_share_is_counted_on_the_wire_and_its_servers_cache_is_named(done):
    peak, read = figure(done, "nfs", "peak_write"), figure(done, "nfs", "read")
    print("nfs", figure(done, "nfs", "write")["median"], peak["median"], read["median"])
    assert peak["median"] == pytest.approx(DISK_SPEED, rel=0.15)
    assert (peak["distrusted"], read["unverified"]) == (None, True)
    (measured,) = done.measurements(target="/mnt/nfs", test="write")
    assert measured["load"]["vm1"]["disk_write_bytes"] == pytest.approx(measured["claimed_bytes"], rel=0.05)


def test_a_zfs_mirror_gives_its_true_speed_and_names_a_member_that_goes(guest, tmp_path):
    first, second = (guest.kernel_name(disk.serial) for disk in (BLANK, ODD))
    (tmp_path / "groups.ini").write_text("[disk_hosts]\nvm1\n")
    arguments = ("-i", tmp_path / "groups.ini", "--tags", "disk")
    guest.run(f"modprobe zfs && zpool create -f -O primarycache=metadata -m /mnt/zfs tank mirror {first} {second}")
    try:
        variables = {"profile": "smoke", "targets": ["/mnt/zfs"], "disk": {"size": "128MiB", "duration": "10s"}}
        done = campaign.run(guest.inventory, tmp_path / "run", *arguments, **variables)
        guest.run(f"zpool offline -f tank {second}")
        later = campaign.run(guest.inventory, tmp_path / "later", playbook="shakedown.fleet.inspect")
    finally:
        guest.run("zpool destroy tank")
    write, read = figure(done, "zfs", "write"), figure(done, "zfs", "read")
    print("zfs", write["median"], read["median"])
    assert [(one["tool"], one["distrusted"], one["unverified"]) for one in (write, read)] == [("fio", None, False)] * 2
    assert write["median"] == pytest.approx(DISK_SPEED, rel=0.15)
    assert 0.85 * DISK_SPEED < read["median"] < 2.2 * DISK_SPEED  # Both halves can serve reads.
    assert [(one["kind"], one["serial"]) for one in later.findings(severity="fail")] == [("degraded", ODD.serial)]
