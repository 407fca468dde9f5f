# SPDX-License-Identifier: GPL-3.0-or-later
"""The faults to plant in the guest, each with the finding that it must give, and a recorder of what it then reads."""

import base64
import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

from tests.lab.vm import Guest, faults
from tests.support import campaign

RECORDED = campaign.PROJECT / "tests/fixtures/vm"
MOUNTS = [f"/mnt/{name}" for name in ("nvme1", "nvme2", "dual", "md", "lvm", "btrfs", "multipath", "debug")]
# Each with its undo.
ON_ARRIVAL = [
    ("drive_failing", faults.nvme_critical_warning, faults.clear_nvme_warning),
    ("degraded", faults.fail_md_member, faults.restore_md_member),
    ("degraded drive_failing", faults.fail_lvm_leg, faults.restore_lvm_leg),
    ("degraded", faults.btrfs_checksum_errors, faults.clear_btrfs_errors),
    ("degraded", faults.fail_path, faults.restore_path),
    ("port_down", faults.fail_bond_member, faults.restore_bond_member),
]
UNDER_LOAD = [
    ("hardware_error", faults.aer_uncorrectable),
    ("hardware_error", faults.corrected_machine_check),
    ("hardware_error", faults.bmc_correctable_ecc),
    ("power_supply", faults.bmc_power_supply_failed),
    ("hardware_error", faults.medium_errors),
    ("drive_lost", faults.pull_disk),
    ("degraded", faults.fail_md_member),
    ("port_down", faults.fail_bond_member),
]


def plant(guest, planted):
    blamed = [(kinds, fault(guest)) for kinds, fault, *_ in planted]
    return [[kind, part] for kinds, part in blamed for kind in kinds.split()]


def unmatched(expected, findings):
    """The planted faults that no finding names, and the findings that name no planted fault."""

    def names(fault, finding):
        return finding["kind"] == fault[0] and fault[1] in finding["message"]

    missed = [fault for fault in expected if not any(names(fault, finding) for finding in findings)]
    return missed + [one["message"] for one in findings if not any(names(fault, one) for fault in expected)]


def _reply(guest):
    arguments = {"targets": MOUNTS, "inspection": json.dumps({"smartctl": ["smartctl"], "timeout": 120}) + " "}
    command = [
        Path(sys.executable).with_name("ansible"),
        "all",
        "-i",
        guest.inventory,
        "-m",
        "shakedown.fleet.host_info",
    ]
    done = subprocess.run(
        [*command, "-a", json.dumps(arguments)], cwd=campaign.PROJECT, capture_output=True, check=True
    )
    return json.loads(gzip.decompress(base64.b64decode(re.search(rb"reply\W+(H4sI[\w+/=]+)", done.stdout)[1])))


def _save(name, before, after, expected):
    text = json.dumps({"before": before, "after": after, "expected": expected})
    RECORDED.mkdir(exist_ok=True)
    (RECORDED / f"{name}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def record(guest):
    """For tests/unit/inspect/test_recorded.py: python -m tests.vm.planted"""
    _save("healthy", _reply(guest), _reply(guest), [])
    expected = plant(guest, ON_ARRIVAL)
    _save("on-arrival", reply := _reply(guest), reply, expected)
    for *_, undo in ON_ARRIVAL:
        undo(guest)
    before = _reply(guest)
    expected = plant(guest, UNDER_LOAD)
    _save("under-load", before, _reply(guest), expected)


if __name__ == "__main__":
    with Guest("recording") as booted:
        record(booted)
