"""Both runners tell when one of a step's disks stood still."""

import pytest

from tests.integration import pwsh_driver
from tests.integration.runners import Runner, call_python, step
from tests.lab.system import call

MIB = 2**20
READ = 'dd if="$1" of=/dev/null bs=1M count=8 iflag=direct'


@pytest.fixture
def device(tmp_path):
    (tmp_path / "image").write_bytes(bytes(8 * MIB))
    path = call("losetup", "--find", "--show", "--read-only", tmp_path / "image").strip()
    yield path
    call("losetup", "--detach", path)


@pytest.mark.parametrize("driver", [call_python, pwsh_driver.call], ids=["python", "pwsh"])
def test_a_rest_is_timed_and_placed_among_the_bytes(driver, device, tmp_path):
    (tmp_path / "root").mkdir()
    runner, name = Runner(driver, tmp_path / "root"), device.removeprefix("/dev/")
    outcome = runner.complete(step("read", f"{READ}; sleep 4; {READ}", args=[device], disks=[name, "gone"]))["read"]
    runner.receipt()
    (watched,) = outcome["devices"]
    assert (watched["name"], watched["written_bytes"]) == (name, 0)
    assert watched["read_bytes"] == pytest.approx(16 * MIB, rel=0.1)  # udev may look at a new device too.
    rest = watched["rests"][0]
    assert rest["after_bytes"] == pytest.approx(8 * MIB, rel=0.2)
    assert rest["others_bytes"] == 0
    assert outcome["started"] < rest["started"] < rest["started"] + rest["seconds"] < outcome["ended"]
