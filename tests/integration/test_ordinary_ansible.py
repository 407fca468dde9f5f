"""A campaign behaves like other Ansible content."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support import campaign, interruptions
from tests.support.labs import is_running, wait_until

DISK = ("--tags", "disk")
BRIEF = {"disk": {"size": "16MiB"}}
PLAYBOOK = Path(sys.executable).with_name("ansible-playbook")


@pytest.fixture
def lab():
    with interruptions.lab("ordinary") as lab:
        yield lab


def command(lab, folder, **variables):
    variables = {"results_dir": str(folder.parent), "run": folder.name} | variables
    extra = json.dumps({f"shakedown_{name}": value for name, value in variables.items()})
    return [PLAYBOOK, "-i", lab.inventory, "campaign.yml", *DISK, "-e", extra]


def test_no_log_loses_nothing(lab, tmp_path):
    done = campaign.run(lab.inventory, tmp_path / "run", *DISK, env={"ANSIBLE_NO_LOG": "1"}, **BRIEF)
    assert (done.code, len(done.measurements(status="ok"))) == (0, 4)
    assert "Verdict: PASS" in done.output


def test_the_output_of_a_json_callback_parses(lab, tmp_path):
    env = os.environ | {"ANSIBLE_STDOUT_CALLBACK": "ansible.posix.json"}
    options = {"cwd": campaign.PROJECT, "env": env, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    done = subprocess.run(command(lab, tmp_path / "run", **BRIEF), check=True, **options)
    assert json.loads(done.stdout)["stats"].keys() == {"one", "two"}
    assert "Verdict: PASS" in done.stderr


def test_a_task_timeout_does_not_end_a_longer_test(lab, tmp_path):
    options = {"env": {"ANSIBLE_TASK_TIMEOUT": "20"}, "network": {"duration": "15s"}}
    done = campaign.run(lab.inventory, tmp_path / "run", "--tags", "network", **options)
    assert (done.code, len(done.measurements(status="ok", attempt=1))) == (0, 2), done.output


def test_a_run_is_locked_while_it_lives_and_resumes_where_process_ids_repeat(lab, tmp_path):
    folder = tmp_path / "run"
    container = ["unshare", "--pid", "--mount-proc", "--kill-child"]
    options = {"cwd": campaign.PROJECT, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    resume = [*container, *command(lab, folder, resume=True)]
    lab.set_disk_speed("two", "/mnt/disk1", read="1MB/s")
    with subprocess.Popen([*container, *command(lab, folder)], **options) as first:
        try:
            wait_until(lambda: is_running(lab, "two", "dd if=/mnt"))
            refused = subprocess.run(resume, stderr=subprocess.STDOUT, **options)
        finally:
            first.kill()
    assert "is in use by another campaign" in " ".join(refused.stdout.split())
    lab.set_disk_speed("two", "/mnt/disk1", read="40MB/s")
    resumed = subprocess.run(resume, stderr=subprocess.STDOUT, **options)
    assert "disk: 4 of 4 measured" in resumed.stdout, resumed.stdout


def test_ctrl_c_gives_a_report_although_a_file_system_is_frozen(lab, tmp_path):
    folder = tmp_path / "run"
    lab.set_disk_speed("two", "/mnt/disk1", write="2MB/s")
    process = campaign.start(lab.inventory, folder, *DISK)
    wait_until(lambda: is_running(lab, "two", "dd if=/dev/zero"))
    lab.run("two", ["fsfreeze", "--freeze", "/mnt/disk1"])
    try:
        os.killpg(process.pid, signal.SIGINT)
        stopped = campaign.finish(process, folder, timeout=180)  # The benchmark `interruptions` holds it to a minute.
    finally:
        lab.run("two", ["fsfreeze", "--unfreeze", "/mnt/disk1"])
    assert stopped.report["verdict"] == "incomplete"
    assert [finding["host"] for finding in stopped.findings(kind="left_behind")] == ["two"]
    assert lab.leftovers("one") == []


def test_progress_names_a_host_that_has_gone_silent(lab, tmp_path):
    lab.set_disk_speed("two", "/mnt/disk1", read="8MB/s")
    process = campaign.start(lab.inventory, tmp_path / "run", *DISK, reconnect="5m")
    wait_until(lambda: is_running(lab, "two", "dd if=/mnt"))
    lab.cut_management("two")
    limit = threading.Timer(180, lab.restore_management, ["two"])
    limit.start()
    is_named = any("no answer from two" in line for line in process.stdout)
    limit.cancel()
    lab.restore_management("two")
    assert is_named
    assert campaign.finish(process, tmp_path / "run").code == 0
