"""Every stage reads the lab's true speeds, and the fleet is left as it was."""

import json
from pathlib import Path

import pytest

from tests.lab import Lab
from tests.support import belongings, campaign
from tests.support.labs import UsersStore

testinfra_hosts = ["disk_hosts"]
# benchmarks/accuracy.py holds longer runs to 5%. A wrong unit, divisor or cache is far outside this.
MARGIN = 0.25


@pytest.fixture(scope="module")
def lab():
    return Lab.attach(Path(__file__).parents[1] / "lab.yml")


@pytest.fixture(scope="module")
def folder(lab):
    return Path(lab.inventory).with_name("results") / "converge"


@pytest.fixture(scope="module")
def report(folder):
    return json.loads((folder / "report.json").read_text())


@pytest.mark.parametrize("stage", ["disk", "aggregate", "network", "s3", "backup"])
def test_figures_are_true(lab, report, stage):
    errors = [(each["raw"], error) for each, error in campaign.errors(lab, report) if each["stage"] == stage]
    assert len(errors) >= 4
    assert [pair for pair in errors if abs(pair[1]) > MARGIN] == []


def test_blocks_are_cloned_on_xfs_only(report):
    clones = campaign.select(report["measurements"], test="fast_clone", host="a")
    assert [(each["status"], each["fault"]) for each in clones] == [("ok", None), ("skipped", "unsupported")]


def test_the_run_folder_is_whole(folder, report):
    assert report["verdict"] == "pass"
    for name in ("journal.jsonl", "report.html", "report.md", "measurements.csv", "junit.xml", "SHA256SUMS"):
        assert (folder / name).stat().st_size
    assert all((folder / each["raw"]).exists() for each in campaign.select(report["measurements"], status="ok"))


def test_no_file_is_left_and_the_users_file_is_spared(host):
    assert host.file(belongings.FILE).content_string == belongings.CONTENT
    search = "find /mnt /var/tmp /tmp -path %s -prune -o -name 'shakedown*' -print"  # Lab hosts see the checkout.
    assert host.check_output(search, str(campaign.PROJECT)) == ""


def test_no_process_or_port_is_left(host, lab):
    assert [
        socket
        for socket in host.socket.get_listening_sockets()
        if socket.startswith(("tcp", "udp")) and not socket.endswith(":22")
    ] == []
    assert [thing for thing in lab.leftovers(host.backend.get_hostname()) if belongings.FILE not in thing] == []


def test_no_bucket_is_left_and_the_users_bucket_is_spared(lab):
    store = UsersStore(lab, "store")
    assert store.buckets() == ["users-own"]
    assert store.bucket("count", "users-own", "precious")["objects"] == 1
