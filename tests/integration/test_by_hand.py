"""The commands of the defect list, pasted on the hosts after the campaign has cleaned up."""

import csv
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.model.host import Volume
from ansible_collections.shakedown.fleet.plugins.plugin_utils.plan.by_hand import on_targets
from ansible_collections.shakedown.fleet.plugins.plugin_utils.tools.base import DeviceWork
from ansible_collections.shakedown.fleet.plugins.plugin_utils.tools.diskspd import Diskspd

from tests.integration.pwsh_driver import QUIET
from tests.support import campaign
from tests.support.labs import is_running, lab_of, wait_until
from tests.support.tools import ROOT, STANDINS, definitions, host_with

PWSH = shutil.which("pwsh") or shutil.which(ROOT / ".tools/pwsh/bin/pwsh")
SLOW = {"write": "20MB/s", "read": "30MB/s"}
TARGET = "/mnt/disk1"
# A test that misses its criterion on a host of its own, the tool's words for the rate, and the lab's rate in MB/s.
FAULTS = {
    "dd": ({"stage": "disk", "test": "read"}, r"([\d.]+) MB/s$", 30),
    "peak": ({"stage": "disk", "test": "peak_write"}, r"WRITE: bw=\S+ \(([\d.]+)MB/s", 20),
    "backup": ({"stage": "backup", "test": "restore"}, r"READ: bw=\S+ \(([\d.]+)MB/s", 30),
}


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    hosts = {
        name: {"disks": [SLOW], "vars": {"shakedown_criteria": [criterion | {"min": "90MB/s"}]}}
        for name, (criterion, _, _) in FAULTS.items()
    }
    hosts["dd"] |= {"link": "100Mbit", "link_speed": "200Mbit"}
    groups = {"disk_hosts": ["dd", "peak"], "backup_repositories": ["backup"], "network_hosts": ["dd", "peak"]}
    settings = {
        "disk": {"tests": ["read", "peak_write"], "size": "48MiB", "depth": 2, "duration": "2s"},
        "backup": {"tests": ["restore"], "size": "48MiB", "streams": [1], "duration": "2s"},
        "network": {"tests": ["throughput"], "duration": "2s"},
    }
    with lab_of("byhand", hosts, groups, **settings) as lab:
        done = campaign.run(lab.inventory, tmp_path_factory.mktemp("results") / "run", "--skip-tags", "aggregate")
        with (done.folder / "defects.csv").open(newline="") as file:
            yield lab, list(csv.DictReader(file))


def paste(lab, host, text):
    """Into a shell that must live on afterwards."""
    done = lab.run(host, ["bash", "-c", f"{text}\necho ended with $?"])
    return done.stdout + done.stderr


def on_disk(rows, host):
    return next(row["by_hand"] for row in rows if (row["host"], row["target"]) == (host, TARGET))


@pytest.mark.parametrize("host", FAULTS)
def test_a_command_shows_the_slow_disk_and_leaves_nothing(rack, host):
    (lab, rows), (_, pattern, rate) = rack, FAULTS[host]
    output = paste(lab, host, on_disk(rows, host))
    assert "ended with 0" in output
    assert float(re.findall(pattern, output, re.MULTILINE)[-1]) == pytest.approx(rate, rel=0.3)
    assert lab.leftovers(host) == []


def test_two_commands_show_the_slow_link(rack):
    lab, rows = rack
    row = next(row for row in rows if row["by_hand_first"])
    receiver, sender = (row[column].rpartition("# on ")[2] for column in ("by_hand_first", "by_hand"))
    with subprocess.Popen(lab.command(receiver, ["bash", "-c", row["by_hand_first"]]), stdout=subprocess.DEVNULL):
        wait_until(lambda: "iperf3" in lab.run(receiver, ["ss", "-ltnp"]).stdout)
        output = paste(lab, sender, row["by_hand"])
    assert 60 < float(re.findall(r"([\d.]+) Mbits/sec +receiver", output)[-1]) < 105
    assert lab.leftovers(receiver) == []


def test_ctrl_c_leaves_nothing(rack):
    lab, rows = rack
    interrupted = ["timeout", "--signal=INT", "1", "bash", "-c", on_disk(rows, "dd")]
    assert lab.run("dd", interrupted, check=False).returncode == 124
    wait_until(lambda: not is_running(lab, "dd", "^bash -c .*by-han[d]"))
    assert lab.leftovers("dd") == []


def test_a_folder_of_that_name_is_left_alone(rack):
    lab, rows = rack
    kept = lab.path("dd", f"{TARGET}/shakedown-by-hand")
    kept.mkdir()
    (kept / "dd.data").write_text("precious")
    assert "ended with 1" in paste(lab, "dd", on_disk(rows, "dd"))
    assert (kept / "dd.data").read_text() == "precious"
    shutil.rmtree(kept)


def test_it_writes_nothing_on_a_disk_that_has_filled_or_is_not_mounted(rack):
    lab, rows = rack
    free = shutil.disk_usage(lab.path("dd", TARGET)).free
    lab.run("dd", ["fallocate", "-l", free - 50 * 2**20, f"{TARGET}/data"])
    full = paste(lab, "dd", on_disk(rows, "dd"))
    lab.run("dd", ["rm", f"{TARGET}/data"])
    unmounted = lab.run("dd", ["unshare", "-m", "bash", "-c", f"umount {TARGET}; {on_disk(rows, 'dd')}"], check=False)
    for output in (full, unmounted.stdout):
        assert output.startswith(f"{TARGET} must be mounted, with ")
        assert "==" not in output


@pytest.mark.skipif(not PWSH, reason="PowerShell is not installed")
@pytest.mark.parametrize(("free", "says"), [(2**30, "== peak_read"), (2**20, "must be mounted")])
def test_the_command_for_windows(tmp_path, monkeypatch, free, says):
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)
    tool, target = Diskspd(), tmp_path / "it's $x & \u2019"
    target.mkdir()
    host = host_with(tool, path=STANDINS / "diskspd", system="windows", powershell=str(PWSH))
    host = replace(host, facts=replace(host.facts, volumes=(Volume(path=str(target), size=2**30),)))
    tests = definitions("disk", "peak_read")

    def actions(folders):
        work = DeviceWork(host=host, folder=folders[0], tests=tests, size=2**23, block=2**20, depth=4, duration=1)
        return tool.without_search(work, 1)

    (command,) = on_targets(host, [str(target)], 2**23, actions)
    pasted = " ".join(command.lines).replace("'-L'", "'-L' '-Rxml'")  # The stand-in has no report as text.
    script = f"function Get-Volume {{ @{{SizeRemaining = {free}}} }}\n{pasted}\nexit $LASTEXITCODE"
    done = subprocess.run([PWSH, "-NoProfile", "-Command", script], capture_output=True, text=True, check=False)
    assert says in done.stdout + done.stderr
    assert (done.returncode == 0) == (says == "== peak_read"), done.stderr
    assert list(target.iterdir()) == []
