"""A Linux host and a host on the Windows branch give true figures in one report, and are left as they were."""

import json
from pathlib import Path

import pytest

from tests.lab import Lab
from tests.support import campaign

# A wrong unit, divisor or cache is far outside this.
MARGIN = 0.25
TARGET = "/mnt/R&D files"


@pytest.fixture(scope="module")
def lab():
    return Lab.attach(Path(__file__).parents[1] / "lab.yml")


@pytest.fixture(scope="module")
def folder(lab):
    return Path(lab.inventory).with_name("results") / "converge"


@pytest.fixture(scope="module")
def report(folder):
    return json.loads((folder / "report.json").read_text())


def measured(report, **wanted):
    (measurement,) = campaign.select(report["measurements"], status="ok", **wanted)
    return measurement


def test_both_systems_share_one_verdict(report):
    hosts = {name: (host["facts"]["system"], host["verdict"]) for name, host in report["hosts"].items()}
    assert hosts == {"linux": ("linux", "pass"), "win": ("windows", "pass")}
    assert report["verdict"] == "pass"


@pytest.mark.parametrize(
    ("stage", "tool", "tests"),
    [
        ("disk", "diskspd", {"write", "read"}),
        ("aggregate", "diskspd", {"random_read"}),
        ("network", "iperf3", {"throughput"}),
        ("s3", "warp", {"put"}),
    ],
)
def test_figures_are_true(lab, report, stage, tool, tests):
    errors = [(each, error) for each, error in campaign.errors(lab, report) if each["stage"] == stage]
    assert {(each["tool"], each["test"]) for each, _ in errors if each["host"] == "win"} == {(tool, t) for t in tests}
    assert [(each["raw"], error) for each, error in errors if abs(error) > MARGIN] == []


def test_the_windows_host_also_receives(report):
    assert measured(report, test="throughput", peer="win")["metrics"]["bytes_per_s"] > 0
    metrics = measured(report, test="latency")["metrics"]
    assert (metrics["loss"], metrics["path_mtu"]) == (0, 1500)
    assert 0 < metrics["latency_p50_s"] <= metrics["latency_p99_s"]


def test_a_backup_product_is_timed(lab, report):
    backup = measured(report, stage="job", host="win")
    assert backup["metrics"]["bytes_per_s"] == pytest.approx(lab.disk("win", TARGET).write, rel=MARGIN)
    assert "win" in backup["load"]


def test_diskspd_is_not_ranked_against_dd(report):
    *dd, diskspd = sorted(campaign.select(report["figures"], stage="disk", test="write"), key=lambda f: f["tool"])
    assert {figure["like"] for figure in dd} == {diskspd["like"]}
    assert all(diskspd["median"] < 0.6 * figure["median"] for figure in dd)
    assert ([figure["peers"] for figure in dd], diskspd["peers"]) == ([2, 2, 2], 0)


def test_the_page_names_what_only_windows_has(folder):
    page = (folder / "report.html").read_text().lower()
    assert [words for words in ("diskspd", "defender", "power plan", "r&amp;d files") if words not in page] == []


def test_the_jobs_secret_is_in_no_result(folder):
    assert [path for path in folder.rglob("*") if path.is_file() and b"MARKED-secret" in path.read_bytes()] == []


@pytest.mark.parametrize("host", ["linux", "win"])
def test_nothing_is_left(lab, report, host):
    assert lab.leftovers(host) == []
    assert {thing["removed"] for thing in campaign.select(report["receipt"], host=host)} == {True}
