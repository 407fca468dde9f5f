"""Each target's own rate while all of a host's targets work together."""

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.model.host import Disk
from ansible_collections.shakedown.fleet.plugins.plugin_utils.tools.registry import TOOLS

from tests.support.steps import ONE_SLOW_DISK, fio_groups, report_of, two_disks
from tests.support.tools import case, exited, fixture


def iozone(*_):
    return {"stdout": ONE_SLOW_DISK, "seconds": 28.9}


def test_iozone_shows_the_slow_disk_in_each_test(tmp_path):
    measurements = report_of(tmp_path, two_disks("iozone"), "aggregate", iozone).measurements
    assert len(measurements) == 4
    for each in measurements:
        assert each.parts == pytest.approx({"/mnt/a": 40e6, "/mnt/b": 14e6}, rel=0.03)
        assert sum(each.parts.values()) == pytest.approx(each.metrics["bytes_per_s"], rel=1e-4)


def test_fio_reports_each_target_by_itself(tmp_path):
    def fio(step, _):
        assert step.argv.count("--new_group") == 2
        return {"stdout": fio_groups(3, "write", 40e6, 15e6)}

    machine = two_disks("fio", aggregate={"tests": ["write"]})
    (write,) = report_of(tmp_path, machine, "aggregate", fio).measurements
    assert (write.parts, write.metrics["bytes_per_s"]) == ({"/mnt/a": 40e6, "/mnt/b": 15e6}, 55e6)


def test_diskspd_adds_up_the_threads_of_each_file():
    one = fixture("diskspd/2.2-random-mixed.xml")
    profile = one[one.index("<Target>") : one.index("</Targets>")]
    two = one.replace(profile, profile + profile.replace("io.out", "a & b")).rsplit("io.out", 1)
    result = TOOLS["diskspd"].measure(case("random_mixed", duration=2), [exited("a & b".join(two))])
    first, second = result.by_folder
    assert 0 < 2 * second < first
    assert first + second == result.metrics["bytes_per_s"]


@pytest.mark.parametrize("volume", [{"device_id": "8:1"}, {"counter": "md0"}, {"disks": (Disk(name="sda"),)}])
def test_targets_on_one_disk_have_no_rates_of_their_own(tmp_path, volume):
    measurements = report_of(tmp_path, two_disks("iozone", volume=volume), "aggregate", iozone).measurements
    assert [(each.status, each.parts) for each in measurements] == [("ok", {})] * 4
