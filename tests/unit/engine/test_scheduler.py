"""One invocation: whatever the hosts do, each case ends as one true figure or one true reason."""

import itertools
from dataclasses import replace

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.engine.state import HostReply
from ansible_collections.shakedown.fleet.plugins.plugin_utils.model.states import JobState

from tests.support.fleets import STORE, host, hosts, unreachable
from tests.unit.engine.runner import RATE, Site, option

PUT = STORE | {"tests": ["put"]}
AUTO = {"tests": ["restore"], "streams": "auto"}


def endings(run):
    return {(each.host, each.status, each.fault) for each in run.measurements()}


def attempts(run):
    return {len(own) for own in run.attempts.values()}


def failing(outcome, message):
    return replace(outcome, exit_code=1, stdout="", stderr=message)


def test_a_sound_fleet_gives_each_case_its_figure_once(tmp_path):
    groups = ("disk_hosts", "network_hosts", "s3_clients", "backup_repositories")
    fleet = hosts(2, *groups, s3=STORE | {"tests": ["put", "get"]}, backup={"tests": ["active_full", "restore"]})
    site = Site(tmp_path, fleet, ["disk", "network", "s3", "backup"])
    run = site.conduct()
    assert len(run.cases) == 4 + 2 + 6 + 4
    assert attempts(run) == {1}
    for each in run.measurements():
        assert each.metrics["bytes_per_s"] == pytest.approx(RATE * (len(each.members) or 1), rel=1e-4)
        assert (site.folder / each.raw).exists()
    assert not site.lingering()
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and "marked-" in path.read_text()]


@pytest.mark.parametrize(("late_starts", "ending"), [(1, ("ok", None)), (99, ("invalid", "late"))])
def test_a_late_host_is_run_once_more_and_otherwise_invalid(tmp_path, late_starts, ending):
    site = Site(tmp_path, hosts(2, "network_hosts"), ["network"])
    site.delay = lambda name: 60 * (name == "h2" and sum(key[0] == name for key in site.jobs) < late_starts)
    run = site.conduct()
    assert endings(run) == {("h1", *ending), ("h2", *ending)}
    assert attempts(run) == {2}


@pytest.mark.parametrize(("shift", "ending"), [(0.1, ("ok", None)), (0.2, ("invalid", "late"))])
def test_rates_are_added_only_if_they_overlap_by_90_percent(tmp_path, shift, ending):
    site = Site(tmp_path, hosts(2, "s3_clients", s3=PUT), ["s3"])
    site.alter = lambda name, step, outcome: replace(outcome, ended=outcome.ended + shift * (name == "h2"))
    assert endings(site.conduct()) == {(name, *ending) for name in ("h1", "h2", None)}


@pytest.mark.parametrize("network", [{"tests": ["fan_in"]}, {"tests": ["throughput"], "processes": 2}])
def test_senders_that_are_out_of_step_give_all_their_bytes_over_all_the_time(tmp_path, network):
    site = Site(tmp_path, hosts(3, "network_hosts", network=network | {"duration": "10s"}), ["network"])
    clients = []

    def delay_one_end(name, step, outcome):
        if "--client" not in step.argv:
            return outcome
        clients.append((name, step.id))
        return replace(outcome, ended=outcome.ended + 0.5 * (clients[0] == (name, step.id)))

    site.alter = delay_one_end
    rates = sorted(each.metrics["bytes_per_s"] for each in site.conduct().measurements())
    assert rates[0] == pytest.approx(rates[-1] * 10 / 10.5, rel=1e-3)
    assert rates[1] == pytest.approx(rates[-1], rel=1e-3)


@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_dead_host_is_blamed_and_the_others_go_on(tmp_path, from_the_start):
    fleet = hosts(3, "disk_hosts", "network_hosts", reconnect=30)
    site = Site(tmp_path, [*fleet[:2], unreachable(fleet[2])] if from_the_start else fleet, ["disk", "network"])
    site.is_silent = lambda name, request: name == "h3" and request.action != "start"
    for each in site.conduct().measurements():
        wanted = ("failed", "unreachable", "h3") if "h3" in each.hosts else ("ok", None, None)
        assert (each.status, each.fault, each.culprit) == wanted
        assert bool(each.metrics) == (each.status == "ok")


@pytest.mark.parametrize("during", ["start", "collect", "stop"])
def test_a_minute_of_silence_loses_nothing(tmp_path, during):
    fleet = hosts(1, "s3_clients", "backup_repositories", s3=PUT, backup={"tests": ["restore"]})
    site, first = Site(tmp_path, fleet, ["s3", "backup"]), {}
    site.is_silent = lambda name, request: request.action == during and site.now < first.setdefault(name, site.now) + 60
    run = site.conduct()
    assert first
    assert endings(run) == {("h1", "ok", None), (None, "ok", None)}
    assert not site.lingering()


@pytest.mark.parametrize(
    ("state", "fault"), [("held", "held"), ("lost", "lost"), ("running", "hung"), ("refused", None), ("done", None)]
)
def test_a_host_that_always_gives_one_answer_is_given_up(tmp_path, state, fault):
    site = Site(tmp_path, hosts(1, "disk_hosts"), ["disk"])

    def answer(name, request):
        site.now += 100
        return HostReply(state=JobState(state), reason="because")

    site.answer = answer
    assert endings(site.conduct()) == {("h1", "failed", fault)}


def test_a_lingering_job_that_will_not_stop_is_given_up(tmp_path):
    site = Site(tmp_path, hosts(1, "s3_clients", s3=PUT), ["s3"])

    def answer(name, request):
        if request.action != "stop":
            return Site.answer(site, name, request)
        site.now += 1000
        return HostReply(state=JobState.LINGERING)

    site.answer = answer
    assert endings(site.conduct()) == {("h1", "ok", None), (None, "ok", None)}


def test_a_failed_write_fails_its_read_with_the_same_words(tmp_path):
    site = Site(tmp_path, hosts(1, "disk_hosts"), ["disk"])
    site.alter = lambda name, step, outcome: failing(outcome, "dd: error writing: No space left on device")
    assert endings(site.conduct()) == {("h1", "failed", "no_space")}
    assert len(site.ran("dd")) == 1


def test_refused_direct_io_is_tried_again_through_the_cache_and_marked(tmp_path):
    site = Site(tmp_path, hosts(1, "disk_hosts"), ["disk"])
    site.alter = lambda name, step, outcome: (
        failing(outcome, "dd: failed to open: Invalid argument") if "oflag=direct" in step.argv else outcome
    )
    assert [("cached" in each.marks, each.attempt) for each in site.conduct().measurements()] == [(True, 2)] * 2


def test_a_client_that_cannot_prepare_fails_with_the_total_and_the_others_go_on(tmp_path):
    site = Site(tmp_path, hosts(3, "s3_clients", s3=PUT), ["s3"])
    site.alter = lambda name, step, outcome: failing(outcome, "no route") if name == "h2" else outcome
    run = site.conduct()
    assert endings(run) == {("h1", "ok", None), ("h2", "failed", None), ("h3", "ok", None), (None, "failed", None)}
    assert all("no route" in each.reason for each in run.measurements() if each.status == "failed")
    assert not site.lingering()


def test_a_wrong_key_is_not_tried_by_every_client(tmp_path):
    site = Site(tmp_path, hosts(8, "s3_clients", s3=PUT), ["s3"])
    site.alter = lambda name, step, outcome: failing(outcome, "InvalidAccessKeyId")
    assert all("InvalidAccessKeyId" in each.reason for each in site.conduct().measurements())
    assert len(site.jobs) == 3
    assert not site.lingering()


def test_an_interrupt_stops_the_load_and_keeps_what_had_finished(tmp_path):
    fleet = hosts(1, "s3_clients", "backup_repositories", s3=PUT | {"duration": 60}, repeats=3)
    site = Site(tmp_path, fleet, ["s3", "backup"])
    site.is_interrupted = lambda: any(each.ended < site.now for each in site.ran("fio"))
    run = site.conduct()
    assert {(each.stage, each.repeat, each.status) for own in run.attempts.values() for each in own} == {
        ("s3", 1, "ok")
    }
    assert all(running.end <= site.now for running in site.jobs.values())
    assert not site.lingering()


def test_a_slow_disk_is_measured_again_but_not_for_ever(tmp_path):
    site = Site(tmp_path, hosts(4, "disk_hosts"), ["disk"])
    site.rate = lambda name, step: RATE / 2 if name == "h4" else RATE
    again = [each for each in site.conduct().measurements() if each.earlier]
    assert {(each.host, each.cause) for each in again} == {("h4", "suspect")}
    assert all(each.attempt <= 3 for each in again)


def test_a_doubted_total_is_not_measured_again_once_a_client_has_died(tmp_path):
    site = Site(tmp_path, hosts(2, "s3_clients", s3=PUT, repeats=4, reconnect=20), ["s3"])
    site.rate = lambda name, step: RATE / 2 if "put0001" in (step.stdin or "") else RATE
    site.is_silent = lambda name, request: name == "h1" and request.action == "stop"
    assert attempts(site.conduct()) == {1}


@pytest.mark.parametrize(
    ("enough", "counts"), [(1, [1, 2, 4]), (4, [1, 2, 4, 6, 8]), (99, [1, 2, 4, 6, 8, 12, 16, 24, 32])]
)
def test_streams_are_added_while_they_gain(tmp_path, enough, counts):
    site = Site(tmp_path, hosts(1, "backup_repositories", backup=AUTO), ["backup"])
    site.rate = lambda name, step: RATE * min(enough, sum(word.startswith("--name=") for word in step.argv))
    measured = [(each.params["streams"], each.metrics["bytes_per_s"]) for each in site.conduct().measurements()]
    assert measured == [(count, RATE * min(count, enough)) for count in counts]


def test_hosts_that_share_storage_never_load_it_together(tmp_path):
    site = Site(tmp_path, hosts(3, "disk_hosts", targets=[{"path": "/nas", "shared": "nas"}]), ["disk"])
    site.conduct()
    runs = site.ran("dd")
    assert len(runs) == 6
    assert all(first.ended <= second.started for first, second in itertools.pairwise(runs))


def test_exchanges_do_not_grow_with_disks_peers_or_repeats(tmp_path):
    def exchanges(count):
        targets = [f"/mnt/{number}" for number in range(count - 1)]
        options = {"disk": {"size": "1MiB"}, "network": {"duration": 1}, "targets": targets, "repeats": count // 2}
        site = Site(tmp_path / str(count), hosts(count, "disk_hosts", "network_hosts", **options), ["disk", "network"])
        assert attempts(site.conduct()) == {1}
        return max(site.exchanges.values())

    assert exchanges(2) == exchanges(4) == 4


def test_a_long_test_is_polled_rarely(tmp_path):
    fleet = [host(1, "backup_repositories", backup={"tests": ["restore"], "duration": "1h"})]
    site = Site(tmp_path, fleet, ["backup"])
    assert endings(site.conduct()) == {("h1", "ok", None)}
    assert [option(step, "runtime") for running in site.jobs.values() for step in running.job.steps] == [None, "3600"]
    assert site.exchanges["h1"] < 30
