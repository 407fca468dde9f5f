"""Fleets with no odd one out, and load that is not the campaign's, under the real tools."""

import pytest

from tests.support import campaign
from tests.support.labs import lab_of

DISK1, DISK2 = "/mnt/disk1", "/mnt/disk2"
FAST, SLOW = {"read": "40MB/s", "write": "40MB/s"}, {"read": "15MB/s", "write": "15MB/s"}
WRITES = {"size": "48MiB", "tests": ["write"]}


def named(done):
    return {(one["kind"], one["host"], one["target"]) for one in done.findings(severity="fail")}


def test_three_slow_disks_of_four_do_not_pass(tmp_path):
    hosts = {"repo1": {"disks": [FAST, SLOW]}, "repo2": {"disks": [SLOW, SLOW]}}
    with lab_of("apart", hosts, {"disk_hosts": "all"}, disk=WRITES) as lab:
        done = campaign.run(lab.inventory, tmp_path / "run", "--tags", "disk")
    assert (done.report["verdict"], named(done)) == ("incomplete", {("far_apart", None, None)})
    assert "on repo1 /mnt/disk1" in done.findings(kind="far_apart")[0]["message"].partition("against")[2]


def test_links_at_a_quarter_of_the_declared_speed_fail(tmp_path):
    hosts = {name: {"link": "48Mbit", "link_speed": "200Mbit"} for name in ("repo1", "repo2")}
    with lab_of("declared", hosts, {"network_hosts": "all"}, network={"duration": "2s"}) as lab:
        done = campaign.run(lab.inventory, tmp_path / "run")
    assert (done.report["verdict"], {kind for kind, *_ in named(done)}) == ("fail", {"under_link_speed"})


def test_other_traffic_is_named_and_the_link_is_not_blamed(tmp_path):
    hosts = {name: {"link": "100Mbit"} for name in ("repo1", "repo2")}
    with lab_of("traffic", hosts, {"network_hosts": "all"}, network={"duration": "3s"}) as lab:
        lab.run("repo2", ["iperf3", "--server", "--daemon", "--port", "6000"])
        theirs = f"iperf3 --client {lab.address('repo2')} --port 6000 --time 600 --parallel 2"
        lab.run("repo1", ["setsid", "--fork", "sh", "-c", f"exec {theirs} >/dev/null 2>&1"])
        done = campaign.run(lab.inventory, tmp_path / "run")
    assert (done.report["verdict"], {kind for kind, *_ in named(done)}) == ("incomplete", {"other_load"})


@pytest.fixture
def busy_lab():
    """Someone else writes to the second disk of repo1, for as long as the lab lives."""
    hosts = {name: {"disks": [FAST, FAST]} for name in ("repo1", "repo2")}
    with lab_of("busy", hosts, {"disk_hosts": "all"}, disk=WRITES) as lab:
        loop = f"while dd if=/dev/zero of={DISK2}/theirs bs=1M count=32 oflag=direct conv=notrunc; do :; done"
        lab.run("repo1", ["setsid", "--fork", "sh", "-c", f"exec >/dev/null 2>&1; {loop}"])
        yield lab


def test_other_load_is_named_and_the_disk_is_not_blamed(busy_lab, tmp_path):
    done = campaign.run(busy_lab.inventory, tmp_path / "run", "--tags", "disk")
    assert (done.report["verdict"], named(done)) == ("incomplete", {("other_load", "repo1", DISK2)})
