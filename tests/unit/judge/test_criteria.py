# SPDX-License-Identifier: GPL-3.0-or-later
"""Criteria, before and after the run, and waivers."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from ansible_collections.shakedown.fleet.plugins.plugin_utils.judge.criteria import unmatched
from ansible_collections.shakedown.fleet.plugins.plugin_utils.settings.load import load_rule_changes

from tests.support.judging import DISK1, DISK2, doctor, fleet, judged, named, not_passed, only, refit
from tests.support.simulate import Fault

EXAMPLES = sorted((Path(__file__).parents[3] / "inventories/criteria").glob("*.yml"))
CLASSES = [{"path": DISK1, "class": "hdd"}, {"path": DISK2, "class": "ssd"}]
WRITE = {"stage": "disk", "test": "write"}


def refusals(run):
    return unmatched(run, run.cases.values())


@pytest.mark.parametrize(
    ("criterion", "verdict"),
    [
        (WRITE | {"min": "350MB/s"}, "pass"),
        (WRITE | {"min": "370MB/s"}, "fail"),
        (WRITE | {"max": "350MB/s"}, "fail"),
        (WRITE | {"min": "370MB/s", "where": "metrics.bytes_per_s > `0` && host == 'repo01'"}, "fail"),
        ({"stage": "disk", "min": "400MB/s", "where": "test == 'read'"}, "pass"),
        ({"stage": "network", "min": "90%"}, "pass"),
        ({"stage": "network", "min": "96%"}, "fail"),
        ({"stage": "network", "metric": "latency_p99_s", "max": "0.2ms"}, "fail"),
        ({"stage": "s3", "test": "get", "min": "1.5GB/s"}, "pass"),
        ({"stage": "s3", "test": "get", "min": "1.5GB/s", "where": "host != null"}, "fail"),
        ({"stage": "s3", "test": "get", "min": "60%"}, "fail"),
        ({"stage": "s3", "test": "get", "metric": "latency_p99_s", "max": "200ms"}, "pass"),
        ({"stage": "s3", "metric": "errors", "max": 0}, "incomplete"),
        (WRITE | {"min": "1MB/s", "where": "metrics.iops < `0`"}, "incomplete"),
        (WRITE | {"min": "1MB/s", "where": "contains(peer, 'x')"}, "incomplete"),
        ({"stage": "job", "min": "1TB/s"}, "pass"),
    ],
)
def test_a_saved_run_is_judged_under_new_criteria(criterion, verdict):
    assert judged(fleet("disk network s3", hosts=3), criteria=[criterion]).verdict == verdict


def test_a_class_narrows_and_need_not_be_on_every_host():
    criteria = [WRITE | {"class": "ssd", "min": "400MB/s"}]
    run = fleet("disk", hosts=2, variables={"targets": CLASSES, "criteria": criteria})
    targets = tuple(replace(target, class_="hdd") for target in run.hosts["repo01"].settings.targets)
    refit(run, "repo01", settings={"targets": targets})
    report = judged(run)
    assert (refusals(run), named(report)) == ([], [("criterion", "repo02", DISK2)])
    assert [figure.required for figure in report.figures if figure.required] == [400e6]


def test_each_host_is_held_to_its_own_criteria():
    run = refit(fleet("disk", disks=1), "repo03", settings=load_rule_changes({"criteria": [WRITE | {"min": "1GB/s"}]}))
    assert not_passed(judged(run)) == {"repo03": "fail"}


def test_a_link_criterion_blames_the_culprit_or_everyone():
    run, throughput = fleet("network", Fault("slow_nic", 2)), {"stage": "network", "test": "throughput"}
    assert not_passed(judged(run, criteria=[throughput | {"min": "90%"}])) == {"repo03": "fail"}
    assert len(named(judged(fleet("network"), criteria=[throughput | {"min": "99%"}]))) == 4


def test_a_criterion_never_passes_on_a_cached_figure():
    run = doctor(fleet("disk"), {"host": "repo01", "target": DISK1}, marks=("cached",))
    assert named(judged(run), "warn") == [("buffered", "repo01", DISK1)]
    assert not_passed(judged(run, criteria=[WRITE | {"min": "1MB/s"}])) == {"repo01": "incomplete"}


def test_a_criterion_on_an_unsupported_test_is_not_met():
    run = fleet("backup", hosts=2)
    doctor(
        run, {"host": "repo01", "test": "fast_clone"}, status="skipped", fault="unsupported", reason="no", metrics={}
    )
    assert judged(run).verdict == "pass"
    assert "Test backup fast_clone on repo01 /mnt/disk1: no" in judged(run).not_tested
    report = judged(run, criteria=[{"stage": "backup", "test": "fast_clone", "min": "1GB/s"}])
    assert not_passed(report) == {"repo01": "incomplete"}


@pytest.mark.parametrize(("most", "verdict"), [("8h", "pass"), ("1h", "fail")])
def test_the_window_can_be_a_criterion(most, verdict):
    criterion = {"stage": "backup", "test": "active_full", "metric": "nightly_s", "max": most}
    assert judged(fleet("backup", hosts=1), workload={"size": "40TB"}, criteria=[criterion]).verdict == verdict


@pytest.mark.parametrize(
    ("criterion", "cure"),
    [
        ({"stage": "disk", "test": "wirte"}, "did you mean write?"),
        ({"stage": "disk", "class": "sdd"}, "there is no class 'sdd' here"),
        ({"stage": "disk", "group": "repositores"}, "did you mean repositories?"),
        ({"stage": "disk", "metric": "byte_per_s", "min": "1"}, "did you mean bytes_per_s?"),
        ({"stage": "disk", "where": "params.block == '1MiB'"}, "numbers go in backticks"),
        ({"stage": "backup", "metric": "nightly_s", "min": "1s"}, "set shakedown_workload"),
    ],
)
def test_a_criterion_that_cannot_match_is_refused_and_never_passes(criterion, cure):
    run = fleet("disk backup", hosts=1, variables={"targets": CLASSES, "criteria": [{"min": "1MB/s"} | criterion]})
    (problem,) = refusals(run)
    assert problem.startswith("repo01: shakedown_criteria: {stage: ")
    assert cure in problem
    assert named(judged(run)) == [("unmatched_criterion",)]
    run.invocations[0] = replace(run.invocations[0], left_out=("repo02",))
    assert (refusals(run), judged(run).verdict) == ([], "pass")


@pytest.mark.parametrize("where", ["metrics.iops < `0`", "params.streams == `8`"])
def test_what_depends_on_results_is_not_refused_beforehand(where):
    criteria = [{"stage": "backup", "min": "1MB/s", "where": where}]
    assert refusals(fleet("backup", hosts=1, variables={"backup": {"streams": "auto"}, "criteria": criteria})) == []


def test_a_share_of_an_unknown_link_speed_is_refused():
    run = fleet("network", variables={"criteria": [{"stage": "network", "min": "90%"}]})
    refit(run, "repo02", facts={"address": "127.0.0.2"})
    (problem,) = refusals(run)
    assert problem.startswith("repo02: ")
    assert "set shakedown_link_speed" in problem
    assert not_passed(judged(run)) == {"repo02": "incomplete"}


@pytest.mark.parametrize("name", ["hdd", "ssd", "nvme", "10gbe", "25gbe", "per-stream"])
def test_the_example_sets_load_and_match_the_default_profile(name):
    (path,) = (path for path in EXAMPLES if path.stem == name)
    variables = {"criteria": yaml.safe_load(path.read_text())["shakedown_criteria"]}
    run = fleet("disk network backup", hosts=2, variables=variables | {"targets": [{"path": DISK1, "class": name}]})
    assert refusals(run) == []
    assert judged(run).verdict == ("pass" if name in ("hdd", "10gbe") else "fail")


def test_a_waiver_accepts_a_failure_and_shows_its_reason():
    waivers = [{"host": "repo01", "kind": "slow_disk", "reason": "swap booked"}]
    report = judged(fleet("disk", Fault("slow_disk")), waivers=waivers)
    assert (report.verdict, only(report, "slow_disk").waiver) == ("pass", "swap booked")
    assert [check.host for check in report.checks if check.result == "waived"] == ["repo01"]


def test_a_waiver_for_one_test_leaves_the_others_failing():
    report = judged(fleet("disk", Fault("slow_disk")), waivers=[{"host": "repo01", "test": "write", "reason": "known"}])
    assert [(one.test, one.severity) for one in report.findings] == [("read", "fail"), ("write", "warn")]


@pytest.mark.parametrize(
    ("fault", "verdict"), [("dead", "incomplete"), ("corruption", "fail"), ("cached", "incomplete")]
)
def test_what_a_waiver_for_a_host_cannot_cover(fault, verdict):
    report = judged(fleet("backup", Fault(fault), hosts=2), waivers=[{"host": "repo01", "reason": "late"}])
    assert report.verdict == verdict
    assert "'late'" in only(report, "unused_waiver").message
