# SPDX-License-Identifier: GPL-3.0-or-later
"""What every runner owes the controller, whatever it is written in."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.integration.runners import DRIVERS, Runner, call_python, eventually, is_alive, job, pids_in, step

SECRET = 'hunter"2\\é-7f3a'
# Writes the ids of its parent, itself, a child, and a grandchild that has left both its parent and its session.
TREE = 'sleep 300 & a=$!; b=$(setsid sleep 300 >/dev/null 2>&1 & echo $!); echo $PPID $$ $a $b > "$1"'


@pytest.fixture(params=DRIVERS)
def runner(request, tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    runner = Runner(DRIVERS[request.param], root)
    yield runner
    if any(path.is_dir() and not path.is_symlink() for path in root.iterdir()):
        runner.do("clean", take_over=runner.run)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "it's a földer: one"


@pytest.fixture
def precious(tmp_path):
    path = tmp_path / "user" / "precious"
    path.parent.mkdir()
    path.write_text("keep")
    return path


def lose(runner, tmp_path, **fields):
    """Start a job and kill its process. Returns the processes of the step that this orphans."""
    runner.start(step("hang", f"{TREE}; wait", args=[tmp_path / "pids"]), **fields)
    supervisor, *orphans = pids_in(tmp_path / "pids")
    os.kill(supervisor, signal.SIGKILL)
    eventually(lambda: not is_alive(supervisor))
    return orphans


def ends(ran, *names):
    return [ran.outcomes[name]["end"] for name in names]


class TestSteps:
    """The steps of one job, since each job of the PowerShell runner takes seconds to start."""

    ODD = "a b 'c' \"d\" $HOME é\\"

    @pytest.fixture(scope="class", params=DRIVERS)
    @classmethod
    def ran(cls, request, tmp_path_factory):
        runner, marks = Runner(DRIVERS[request.param], tmp_path_factory.mktemp("root")), tmp_path_factory.mktemp("ran")

        def touch(name, **fields):
            return step(name, 'touch "$1"', args=[marks / name], **fields)

        script = 'cat - sub/file; printf %s "$1 $COLOUR $LC_ALL"; echo oops >&2; exit 3'
        before = time.time()
        outcomes = runner.complete(
            touch("late", at=0, tolerance=1),
            touch("in time", at=0, tolerance=900),
            touch("untimed", at=0),
            step("bad", script, args=[cls.ODD], env={"COLOUR": "red"}, stdin="in "),
            step("good", "true"),
            step("absent", argv=["/no/such/program"]),
            *(step(f"after {need}", "true", needs=["good", need]) for need in ("good", "bad", "absent")),
            step("spin", "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; sleep 2.2", nics=["lo"]),
            step("flood", "echo head; yes 123456789 | head -c 20000000; echo tail"),
            undo=[touch(f"undo {need}", needs=[need]) for need in ("bad", "after bad", "late")],
            files={"sub/file": "fïle "},
            start_at=before - 5,
        )
        touched = {path.name for path in marks.iterdir()}
        return SimpleNamespace(outcomes=outcomes, before=before, touched=touched, receipt=runner.receipt())

    def test_a_step_gets_its_input_and_gives_its_outcome(self, ran):
        outcome = ran.outcomes["bad"]
        assert (outcome["end"], outcome["exit_code"], outcome["truncated"]) == ("exited", 3, False)
        assert (outcome["stdout"], outcome["stderr"]) == (f"in fïle {self.ODD} red C", "oops\n")
        assert ran.before <= outcome["started"] <= outcome["ended"] <= time.time()

    def test_a_step_that_cannot_start_within_its_tolerance_does_not_run(self, ran):
        seen = [(ran.outcomes[name]["end"], name in ran.touched) for name in ("late", "in time", "untimed")]
        assert seen == [("late", False), ("exited", True), ("exited", True)]

    def test_a_step_is_skipped_unless_its_needs_succeeded(self, ran):
        needs = ("good", "bad", "absent")
        assert ends(ran, *needs) == ["exited", "exited", "error"]
        assert ends(ran, *(f"after {need}" for need in needs)) == ["exited", "skipped", "skipped"]
        assert ran.outcomes["absent"]["error"]
        assert "bad" in ran.outcomes["after bad"]["error"]

    def test_undo_runs_only_for_steps_that_were_started(self, ran):
        assert ran.receipt == {("undo", "undo bad"): True}
        assert {name for name in ran.touched if name.startswith("undo")} == {"undo bad"}

    def test_long_output_keeps_its_head_and_tail(self, ran):
        outcome = ran.outcomes["flood"]
        assert outcome["truncated"]
        assert (outcome["stdout"][:5], outcome["stdout"][-5:]) == ("head\n", "tail\n")
        assert 15 * 2**20 < len(outcome["stdout"]) <= 16 * 2**20 + 100

    def test_samples_span_the_step(self, ran):
        outcome = ran.outcomes["spin"]
        first, *between, last = outcome["samples"]
        assert between
        assert first[0] <= outcome["started"] < outcome["ended"] <= last[0]
        assert 0 < round(last[1] - first[1], 6) <= round(last[2] - first[2], 6)  # Equal on a fully busy machine.
        assert 0 < last[3] < 1
        assert last[4:6] == [None, None]
        assert last[6] >= first[6]
        assert 0 < outcome["cpu_s"] < outcome["ended"] - outcome["started"]


class TestFolders:
    """The folders of one job. Each case is given a folder of the user's, with a file that must survive."""

    @pytest.fixture(scope="class", params=DRIVERS)
    @classmethod
    def ran(cls, request, tmp_path_factory):
        runner, top = Runner(DRIVERS[request.param], tmp_path_factory.mktemp("root")), tmp_path_factory.mktemp("disk")
        users = {name: top / f"user's {name}" for name in ("existing", "reach", "link", "folder")}
        for path in users.values():
            path.mkdir()
            (path / "precious").write_text("keep")
        own, orphan = top / "it's a földer: one", top / "no parent" / "folder"
        far = [users["reach"] / "precious", own / "link" / "precious", own / ".." / users["reach"].name / "precious"]
        swaps = {"link": 'ln -s "$2" "$1"', "folder": 'mv "$2" "$1"; ln -s "$1" "$2"'}
        write = 'cd "$1"; touch data kept; ln -s "$2" link; false'
        outcomes = runner.complete(
            step("existing", "true", folder=users["existing"], remove=[users["existing"] / "precious"]),
            step("orphan", "true", folder=orphan),
            step("all", 'touch "$1"', args=[top / "ran"], guard_all=True),
            step("write", write, args=[own, users["reach"]], remove=[own / "data", *far]),
            step("list", 'ls "$1"', args=[own], folder=own),
            *(step(f"swap {n}", f'mv "$1" "$1.moved"; {swap}', args=[top / n, users[n]]) for n, swap in swaps.items()),
            *(step(f"use {name}", "true", folder=top / name) for name in swaps),
            folders=[own, users["existing"], orphan, *(top / name for name in swaps)],
        )
        return SimpleNamespace(outcomes=outcomes, top=top, own=own, users=users, receipt=runner.receipt())

    def test_an_existing_folder_is_neither_used_nor_removed(self, ran):
        assert ends(ran, "existing", "orphan", "list") == ["error", "error", "exited"]
        assert [path.name for path in ran.users["existing"].iterdir()] == ["precious"]

    def test_a_step_that_uses_all_folders_needs_every_one(self, ran):
        assert ends(ran, "all") == ["error"]
        assert ran.outcomes["all"]["error"] in {ran.outcomes[name]["error"] for name in ("existing", "orphan")}
        assert not (ran.top / "ran").exists()

    def test_remove_reaches_only_into_the_jobs_folders(self, ran):
        assert ran.outcomes["list"]["stdout"].split() == ["kept", "link"]
        assert (ran.users["reach"] / "precious").exists()
        assert not ran.own.exists()

    @pytest.mark.parametrize("name", ["link", "folder"])
    def test_what_took_a_folders_place_is_left_alone(self, ran, name):
        assert ends(ran, f"use {name}") == ["error"]
        assert ran.receipt["folder", str(ran.top / name)] is False
        assert (ran.users[name] / "precious").exists()


def test_keep_free_ends_only_the_steps_that_it_guards(runner, folder):
    steps = step("own", "sleep 300", folder=folder), step("all", "sleep 300", guard_all=True), step("no", "sleep 0.6")
    outcomes = runner.complete(*steps, folders=[folder], keep_free=0.999999)
    assert [outcome["end"] for outcome in outcomes.values()] == ["no_space", "no_space", "exited"]


def test_steps_keep_their_order_and_start_times(runner, tmp_path):
    zero = time.time() + 0.5
    outcomes = runner.complete(
        step("waits", 'until [ -e "$1" ]; do sleep 0.02; done', args=[tmp_path / "go"]),
        step("alongside", 'touch "$1"', args=[tmp_path / "go"], wait=False, at=0.5),
        step("after", "true"),
        start_at=zero,
    )
    assert [outcome["exit_code"] for outcome in outcomes.values()] == [0, 0, 0]
    assert zero + 0.49 <= outcomes["alongside"]["started"] <= outcomes["waits"]["ended"]
    assert outcomes["after"]["started"] >= max(outcomes["waits"]["ended"], outcomes["alongside"]["ended"])


def test_a_step_takes_its_whole_tree_with_it(runner, tmp_path):
    endings = {"deadline": ("wait", 1.5), "exited": ("exit", 60)}
    trees = [
        step(end, f"echo begun; {TREE}; {ending}", args=[tmp_path / end], deadline=deadline)
        for end, (ending, deadline) in endings.items()
    ]
    runner.start(*trees, linger=60)
    _, outcomes = runner.collect()
    for end in endings:
        assert (outcomes[end]["end"], outcomes[end]["stdout"]) == (end, "begun\n")
        assert not any(map(is_alive, pids_in(tmp_path / end)[1:]))


def test_a_job_needs_neither_its_caller_nor_another_call_to_end(runner, tmp_path, folder):
    deadline = 2 if runner.call is call_python else 8  # PowerShell takes seconds to start.
    hang = step("hang", f"{TREE}; wait", args=[tmp_path / "pids"])
    runner.start(hang, step("never", "true"), folders=[folder], deadline=deadline, linger=300)
    pids = pids_in(tmp_path / "pids")
    assert os.getsid(pids[0]) != os.getsid(0)
    eventually(lambda: not folder.exists() and not any(map(is_alive, pids)))
    state, outcomes = runner.collect()
    assert (state, outcomes["hang"]["end"], outcomes["never"]["end"]) == ("done", "stopped", "skipped")


def test_stop_ends_the_steps_and_skips_the_rest(runner, tmp_path, folder):
    hang = step("hang", f"{TREE}; wait", args=[tmp_path / "pids"], wait=False)
    runner.start(step("watch"), hang, step("never", "true"), folders=[folder])
    pids = pids_in(tmp_path / "pids")
    assert runner.collect(wait=0) == ("running", {})
    state, outcomes = runner.stop()
    assert (state, [outcome["end"] for outcome in outcomes.values()]) == ("done", ["stopped", "stopped", "skipped"])
    assert not folder.exists()
    assert not any(map(is_alive, pids[1:]))


def test_starting_twice_runs_once_and_collecting_deletes_nothing(runner, tmp_path):
    steps = step("one", 'echo x >> "$1"', args=[tmp_path / "count"]), step("two", "true")
    runner.start(*steps)
    first = runner.complete(*steps)
    assert (tmp_path / "count").read_text() == "x\n"
    assert runner.collect(have=["job/one"]) == ("done", {"two": first["two"]})
    assert runner.collect("other") == ("unknown", {})


def test_folders_stay_while_the_job_lingers_and_undo_comes_before_their_removal(runner, tmp_path, folder):
    undo = step("undo", 'cp "$1/data" "$2"', args=[folder, tmp_path / "undone"], label="a bucket")
    runner.start(step("write", 'echo x > "$1/data"', args=[folder]), folders=[folder], undo=[undo], linger=300)
    assert runner.collect()[0] == "lingering"
    assert folder.stat().st_mode & 0o777 == 0o700
    assert not (tmp_path / "undone").exists()
    assert runner.stop()[0] == "done"
    assert (tmp_path / "undone").exists()
    assert runner.receipt() == {("undo", "a bucket"): True, ("folder", str(folder)): True}
    assert not folder.exists()
    assert list(runner.root.iterdir()) == []


def test_a_failed_undo_is_kept_with_its_files_until_it_succeeds(runner, tmp_path):
    undo = step("undo", 'test -e "$1" && test -e helper && test "$KEY" = later', args=[tmp_path / "ready"])
    undo["secret_env"] = {"KEY": "key"}
    runner.complete(step("one", "true"), undo=[undo], files={"helper": ""}, secrets={"key": "first"})
    assert runner.receipt(secrets={"key": "later"}) == {("undo", "undo"): False}
    (tmp_path / "ready").touch()
    assert runner.receipt("clean", secrets={"key": "later"}) == {("undo", "undo"): True}
    assert list(runner.root.iterdir()) == []


def test_a_linked_work_folder_is_refused(runner, precious):
    runner.start(step("one", "true"))
    name = next(path.name for path in runner.root.iterdir() if path.is_dir())
    runner.do("finish")
    (runner.root / name).symlink_to(precious.parent)
    with pytest.raises(Exception, match=name):
        runner.start(step("one", "true"))
    assert list(precious.parent.iterdir()) == [precious]


def test_secrets_reach_the_step_but_no_disk_reply_or_command_line(runner):
    script = 'printf "%s|%s" "$KEY" "$JSON"; printf %s "$KEY" >&2; printf %s "$KEY" | wc -c >&2'
    secret_env = {"KEY": "key"}
    escape = 'JSON=$(printf %s "$KEY" | sed \'s/["\\\\]/\\\\&/g\'); '
    runner.start(step("tell", escape + script, secret_env=secret_env), secrets={"key": SECRET}, linger=300)
    outcome = runner.collect()[1]["tell"]
    assert (outcome["stdout"], outcome["stderr"]) == ("********|********", f"********{len(SECRET.encode())}\n")
    assert not [path for path in runner.files() if b"-7f3a" in path.read_bytes()]
    assert "-7f3a" not in subprocess.check_output(["ps", "-eww", "-o", "args"], text=True, errors="replace")


def test_a_second_run_is_told_who_holds_the_host(runner, tmp_path):
    second, touch = runner.as_run("run2"), step("touch", 'touch "$1"', args=[tmp_path / "ran"])
    runner.start(step("watch"))
    held_by = second.start(touch, take_over="run1")["held_by"]
    assert (held_by["run"], held_by["owner"], held_by["busy"]) == ("run1", "owner of run1", True)
    assert second.do("clean")["held_by"]["run"] == "run1"
    assert runner.collect(wait=0)[0] == "running"
    runner.stop()
    assert second.start(touch)["held_by"]["expires"] > time.time()
    assert not (tmp_path / "ran").exists()
    assert second.complete(touch, take_over="run1")["touch"]["exit_code"] == 0
    assert runner.call("host_info", {"root": str(runner.root)})["held_by"]["run"] == "run2"


def test_of_runs_that_start_at_once_one_gets_the_host(runner):
    rivals = [runner.as_run(f"rival{index}") for index in range(4)]
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda rival: rival.start(step("one", "true")), rivals))
    (winner,) = (rival for rival, reply in zip(rivals, replies, strict=True) if reply["held_by"] is None)
    winner.do("finish")


def test_finishing_one_job_keeps_the_others_and_the_hold(runner):
    runner.start(step("watch"), id="server")
    runner.start(step("watch"), id="client")
    runner.do("finish", jobs=["client"])
    reply = runner.as_run("run2").start(step("one", "true"))
    assert reply["held_by"]["run"] == "run1"
    jobs = runner.do("collect", jobs=["server", "client"])["jobs"]
    assert (jobs["server"]["state"], jobs["client"]["state"]) == ("running", "unknown")
    runner.do("finish", jobs=["server"])
    assert list(runner.root.iterdir()) == []


def test_clean_mends_after_a_lost_job(runner, tmp_path, folder):
    undo = step("undo", 'touch "$1"', args=[tmp_path / "undone"], needs=["hang"])
    orphans = lose(runner, tmp_path, folders=[folder], undo=[undo])
    assert runner.collect() == ("lost", {})
    cleaner = runner.as_run("run2")
    assert ("folder", str(folder)) in cleaner.receipt("clean", _ansible_check_mode=True)
    assert folder.exists()
    assert not (tmp_path / "undone").exists()
    receipt = cleaner.receipt("clean")
    assert receipt[("folder", str(folder))] and receipt[("undo", "undo")]
    assert not folder.exists()
    assert not any(map(is_alive, orphans))
    assert list(runner.root.iterdir()) == []


def test_clean_spares_a_stranger_with_a_reused_pid(runner, tmp_path):
    leader = str(lose(runner, tmp_path)[0]).encode()
    supervisor = str(pids_in(tmp_path / "pids")[0]).encode()
    time.sleep(0.05)  # The kernel counts start times in hundredths of a second.
    with subprocess.Popen(["sleep", "300"], start_new_session=True) as stranger:
        try:
            records = {path: path.read_bytes() for path in runner.files()}
            pattern = re.compile(rb"(?<![\w.])(%b|%b)(?![\w.])" % (leader, supervisor))
            forged = {path: pattern.sub(b"%d" % stranger.pid, data) for path, data in records.items()}
            assert forged != records
            for path, data in forged.items():
                path.write_bytes(data)
            runner.do("clean")
            assert stranger.poll() is None
        finally:
            stranger.kill()
            for pid in filter(is_alive, pids_in(tmp_path / "pids")):
                os.kill(pid, signal.SIGKILL)


def test_check_mode_starts_nothing(runner):
    runner.do("start", job=job(step("one", "true")), _ansible_check_mode=True)
    assert list(runner.root.iterdir()) == []


def test_host_info_describes_targets_and_programs(runner, tmp_path, precious):
    programs = {
        "shell": {"candidates": ["no-such-program", "sh"], "probes": [["-c", "echo out"], ["-c", "echo err >&2"]]},
        "absent": {"candidates": ["no-such-program"], "probes": []},
    }
    targets = [str(path) for path in (tmp_path, precious, tmp_path / "missing")]
    info = runner.call("host_info", {"targets": targets, "programs": json.dumps(programs), "root": str(runner.root)})
    assert (info["held_by"], info["cpus"], list(info["programs"])) == (None, os.cpu_count(), ["shell"])
    assert [output.strip() for output in info["programs"]["shell"]["outputs"]] == ["out", "err"]
    seen = [(volume["path"], volume["exists"], volume["is_dir"]) for volume in info["volumes"]]
    assert seen == list(zip(targets, [True, True, False], [True, False, False], strict=True))
    assert 0 < info["volumes"][0]["free"] <= info["volumes"][0]["size"]
    assert list(runner.root.iterdir()) == []


def test_lanes_run_side_by_side_each_in_its_own_order(runner, tmp_path):
    """The first lane can only end if the second gets through both its steps meanwhile."""
    mark = tmp_path / "mark"
    outcomes = runner.complete(
        step("waits", 'until [ -e "$1" ]; do sleep 0.1; done', args=[mark], lane="a"),
        step("follows", "true", lane="a"),
        step("first", "sleep 0.3", lane="b"),
        step("second", 'touch "$1"', args=[mark], lane="b"),
    )
    assert {outcome["exit_code"] for outcome in outcomes.values()} == {0}
    assert outcomes["first"]["ended"] <= outcomes["second"]["started"] <= outcomes["waits"]["ended"]
    assert outcomes["waits"]["ended"] <= outcomes["follows"]["started"]


def test_host_info_lists_the_addresses_in_the_subnets(runner):
    def found(*subnets):
        info = runner.call("host_info", {"subnets": list(subnets), "root": str(runner.root)})
        return [(one["address"], one["nic"]["name"]) for one in info["addresses"]]

    assert found("127.0.0.0/31") == found("127.0.0.2/31", "126.0.0.0/7", "2001:db8::/32") == [("127.0.0.1", "lo")]
    assert found("127.0.0.2/31", "127.128.0.0/9") == found() == []
