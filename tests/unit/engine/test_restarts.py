"""A host that restarts under load fails, however the run goes on. One that restarts for a repair does not."""

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.engine.state import HostReply
from ansible_collections.shakedown.fleet.plugins.plugin_utils.journal import raw
from ansible_collections.shakedown.fleet.plugins.plugin_utils.model.states import JobState

from tests.support.fleets import hosts, unreachable
from tests.support.judging import named, not_passed, only
from tests.unit.engine.invocations import Invocations
from tests.unit.engine.runner import Crash

RESTARTED = [("restarted", "h2")]


def site_of(folder, boot="first", **variables):
    return Invocations(folder, hosts(2, "disk_hosts", facts={"boot": boot}, **variables), ["disk"])


def lose_the_job(site):
    """h2 restarts once it has written, and comes back with that result alone."""
    answer = site.answer

    def once(name, request):
        reply = answer(name, request)
        if name != "h2" or request.action == "start":
            return reply
        site.change("h2", boot="second")
        site.answer = answer
        for step in reply.saved[1:]:
            (site.folder / raw.output_path(name, request.job_id, step)).with_suffix(".json").unlink()
        return HostReply(state=JobState.LOST, saved=reply.saved[:1])

    site.answer = once


def test_a_host_that_comes_back_in_the_same_invocation_fails_through_resume_and_retest(tmp_path):
    site = site_of(tmp_path)
    lose_the_job(site)
    finding = only(site.sit(), "restarted")
    assert (finding.severity, finding.inconclusive, finding.stage, finding.test) == ("fail", False, "disk", "read")
    assert finding.message.startswith("h2 restarted during disk read (h2 /mnt/a)")
    for report in (site.sit(), site.sit(limit=["h2"])):
        assert (named(report), not_passed(report)) == (RESTARTED, {"h2": "fail"})


def test_a_host_that_was_lost_fails_when_it_is_found_again(tmp_path):
    site = site_of(tmp_path)
    site.is_silent = lambda name, request: name == "h2" and request.action != "start"
    assert site.sit(silent=["h2"]).verdict == "incomplete"
    del site.is_silent
    alive, site.fleet = site.fleet, [site.fleet[0], unreachable(site.fleet[1])]
    assert site.sit().verdict == "incomplete"
    site.fleet = alive
    site.change("h2", boot="second")
    report = site.sit()
    assert named(report) == RESTARTED
    assert "during disk write or disk read" in only(report, "restarted").message


def test_a_restart_is_found_though_the_controller_died_too(tmp_path):
    site = site_of(tmp_path)
    site.crash_at = 4
    with pytest.raises(Crash):
        site.sit()
    site.jobs = {key: job for key, job in site.jobs.items() if key[0] != "h2"}
    site.change("h2", boot="second")
    report = site.sit()
    assert named(report) == RESTARTED
    assert only(report, "restarted").stage == "disk"


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_restart_between_invocations_is_no_crash(tmp_path, is_interrupted):
    site = site_of(tmp_path)
    site.is_interrupted = lambda: is_interrupted and bool(site.jobs)
    site.sit()
    del site.is_interrupted
    site.change("h2", boot="second")
    assert site.sit().verdict == "pass"


@pytest.mark.parametrize("options", [{"boot": None}, {"waivers": [{"kind": "restarted", "reason": "Power cut"}]}])
def test_a_waiver_or_an_unknown_boot_gives_a_pass(tmp_path, options):
    site = site_of(tmp_path, **options)
    lose_the_job(site)
    site.sit()
    report = site.sit()
    assert report.verdict == "pass"
    assert [one.waiver for one in report.findings if one.kind == "restarted"] == ["Power cut"] * ("waivers" in options)
