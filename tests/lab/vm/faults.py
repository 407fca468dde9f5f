# SPDX-License-Identifier: GPL-3.0-or-later
"""Faults to plant in a running guest. Each returns once the guest has seen it, with the part to blame.

Where there is no undo, the fault is one burst of errors: the part works on, and only counters and logs remember.
"""

from __future__ import annotations

import base64
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from ..system import wait_until
from . import firmware, hardware
from .guest import Guest

_MD = "/sys/block/md0/md"
_SCSI_DEBUG = "/sys/bus/pseudo/drivers/scsi_debug"
_LVM_STATUS = "dmsetup status vg-mirror"

# Drives


def nvme_critical_warning(guest: Guest, bits: int = 0x04) -> str:
    """The default says that reliability is degraded."""
    disk = hardware.NVME[1]
    guest.monitor.execute(
        "qom-set", path=f"/machine/peripheral/{disk.id}", property="smart_critical_warning", value=bits
    )
    return disk.serial


def clear_nvme_warning(guest: Guest) -> None:
    nvme_critical_warning(guest, 0)


def medium_errors(guest: Guest) -> str:
    """On the disk of /mnt/debug, in sectors beyond its file system."""
    name, serial = _scsi_debug_disk(guest)
    with _rising(guest, f"cat /sys/block/{name}/device/ioerr_cnt"), _written(guest, {f"{_SCSI_DEBUG}/opts": 2}):
        guest.run(f"for n in 0 1 2; do ! dd if=/dev/{name} iflag=direct bs=4k skip=$((65536 + n)) count=1; done")
    return serial


def command_timeouts(guest: Guest) -> str:
    """The disk of /mnt/debug ignores every third command, which succeeds when it is tried again."""
    name, serial = _scsi_debug_disk(guest)
    settings = {f"/sys/block/{name}/device/timeout": 1, f"{_SCSI_DEBUG}/every_nth": 3, f"{_SCSI_DEBUG}/opts": 4}
    with _rising(guest, f"cat /sys/block/{name}/device/iotmo_cnt"), _written(guest, settings):
        guest.run(f"dd if=/dev/{name} of=/dev/null iflag=direct bs=4k count=5")
    return serial


def pull_disk(guest: Guest) -> str:
    name = guest.kernel_name(hardware.SPARE.serial)
    guest.monitor.execute("device_del", id=hardware.SPARE.id)
    _wait_for(guest, f"test ! -e /sys/block/{name}")
    return hardware.SPARE.serial


def insert_disk(guest: Guest) -> None:
    guest.monitor.human(f"drive_add 0 {hardware.SPARE.drive(guest.folder)}")
    guest.monitor.human(f"device_add {hardware.SPARE.device}")
    _wait_for(guest, f"lsblk --nodeps --output SERIAL | grep {hardware.SPARE.serial}")


# What is built on drives


def fail_md_member(guest: Guest) -> str:
    serial = hardware.MD[1].serial
    guest.run(f"mdadm /dev/md0 --fail /dev/{guest.kernel_name(serial)}")
    return serial


def restore_md_member(guest: Guest) -> None:
    member = f"/dev/{guest.kernel_name(hardware.MD[1].serial)}"
    guest.run(f"mdadm /dev/md0 --remove {member} --re-add {member}")
    _wait_for(guest, f"grep -x 0 {_MD}/degraded && grep -x idle {_MD}/sync_action")


def start_md_sync(guest: Guest, action: Literal["check", "repair"] = "check") -> str:
    """It would take hours. /proc/mdstat calls a repair a resync. The array must not be degraded."""
    guest.run(f"echo 100 | tee {_MD}/sync_speed_min {_MD}/sync_speed_max && echo {action} >{_MD}/sync_action")
    _wait_for(guest, f"grep / {_MD}/sync_completed")
    return "md0"


def stop_md_sync(guest: Guest) -> None:
    guest.run(f"echo idle >{_MD}/sync_action && echo system | tee {_MD}/sync_speed_min {_MD}/sync_speed_max")
    _wait_for(guest, f"grep -x idle {_MD}/sync_action")


def fail_lvm_leg(guest: Guest) -> str:
    """The disk goes offline, which the mirror notices at its next write."""
    serial = hardware.LVM[1].serial
    guest.run(f"echo offline >/sys/block/{guest.kernel_name(serial)}/device/state")
    _wait_for(guest, f"touch /mnt/lvm && sync --file-system /mnt/lvm && {_LVM_STATUS} | grep -Ew 'AD|DA'")
    return serial


def restore_lvm_leg(guest: Guest) -> None:
    state = f"/sys/block/{guest.kernel_name(hardware.LVM[1].serial)}/device/state"
    guest.run(f"echo running >{state} && lvchange --refresh vg/mirror")
    _wait_for(guest, f"{_LVM_STATUS} | grep ' AA .* idle '")


def btrfs_checksum_errors(guest: Guest) -> str:
    """One leg returns wrong data for the length of a scrub."""
    table = guest.run("dmsetup table leg").stdout.strip()
    corrupting = f"{table.replace('linear', 'flakey')} 0 3600 5 corrupt_bio_byte 224 r 7 0"
    load = "dmsetup reload leg --table '{}' && dmsetup resume --nolockfs leg"
    guest.run("dd if=/dev/zero of=/mnt/btrfs/.scrubbed bs=256k count=1 conv=fsync && sync --file-system /mnt/btrfs")
    with _rising(guest, "cat /sys/fs/btrfs/*/devinfo/1/error_stats"):
        guest.run(load.format(corrupting))
        try:
            guest.run("btrfs scrub start -B -r /dev/mapper/leg", check=False)
        finally:
            guest.run(f"{load.format(table)} && rm /mnt/btrfs/.scrubbed")
    return hardware.BTRFS[0].serial


def clear_btrfs_errors(guest: Guest) -> None:
    guest.run("btrfs device stats --reset /mnt/btrfs")


def fail_path(guest: Guest) -> str:
    """Returns the path's kernel name, since both paths have one serial."""
    name = guest.kernel_name(hardware.PATHS[0].serial)
    guest.run(f"dmsetup message mpatha 0 fail_path /dev/{name}")
    return name


def restore_path(guest: Guest) -> None:
    guest.run(f"dmsetup message mpatha 0 reinstate_path /dev/{guest.kernel_name(hardware.PATHS[0].serial)}")


# The board


def aer_uncorrectable(guest: Guest) -> str:
    """A poisoned packet, which is not fatal. Returns the HBA's PCI address."""
    address = _hba_address(guest)
    with _rising(guest, f"cat /sys/bus/pci/devices/{address}/aer_dev_nonfatal"):
        guest.monitor.human(f"pcie_aer_inject_error {hardware.HBA} 0x1000")
    return address


def aer_correctable(guest: Guest, count: int = 1) -> str:
    """Bad packets. Returns the HBA's PCI address."""
    address = _hba_address(guest)
    # QEMU never tells the kernel of a correctable error, so the kernel's own injector does: struct aer_error_inj.
    error = base64.b64encode(struct.pack("<B3xII20x", int(address.split(":")[1], 16), 0, 0x40)).decode()
    guest.run("modprobe aer_inject")
    try:
        for _ in range(count):
            with _rising(guest, f"cat /sys/bus/pci/devices/{address}/aer_dev_correctable"):
                guest.run(f"base64 --decode <<<{error} >/dev/aer_inject")
    finally:
        guest.run("rmmod aer_inject")  # While loaded, it hides the device's real error registers.
    return address


def corrected_machine_check(guest: Guest) -> str:
    """A memory read error in bank 1."""
    with _rising(guest, "dmesg | grep -F 'Hardware Error' || true"):
        guest.monitor.human("mce 0 1 0x9c0000000000009f 0 0x12345000 0x8c")
    return "CPU 0"


def bmc_correctable_ecc(guest: Guest) -> str:
    return _log_event(guest, firmware.MEMORY_SENSOR, state=0)


def bmc_power_supply_failed(guest: Guest) -> str:
    """In the event log only: the simulator cannot change the state that the sensor reads."""
    return _log_event(guest, firmware.POWER_SENSOR, state=1)


def clear_bmc_events(guest: Guest) -> None:
    guest.run("ipmitool sel clear")


def fail_bond_member(guest: Guest) -> str:
    return _set_link(guest, "down")


def restore_bond_member(guest: Guest) -> None:
    _set_link(guest, "up")


def _set_link(guest: Guest, state: str) -> str:
    port = hardware.BOND_PORTS[1]
    guest.monitor.execute("set_link", name=port, up=state == "up")
    _wait_for(guest, f"grep -x {state} /sys/class/net/{port}/bonding_slave/mii_status")
    return port


def _log_event(guest: Guest, sensor: firmware.Sensor, state: int) -> str:
    """Add SEL Entry, since the simulator refuses `ipmitool event`. The BMC fills in the ID and the time."""
    record = [0, 0, 2, 0, 0, 0, 0, 0x20, 0, 4, sensor.kind, sensor.number, 0x6F, state, 0xFF, 0xFF]
    guest.run(f"ipmitool raw 0x0a 0x44 {' '.join(map(str, record))}")
    return sensor.name


def _hba_address(guest: Guest) -> str:
    return guest.run("lspci -Dn -d 1af4:1048").stdout.split()[0]


def _scsi_debug_disk(guest: Guest) -> tuple[str, str]:
    """Its kernel name and its serial, both of which the kernel chooses."""
    name, serial = guest.run("lsblk --noheadings --output NAME,SERIAL $(findmnt -no SOURCE /mnt/debug)").stdout.split()
    return name, serial


def _wait_for(guest: Guest, condition: str) -> None:
    wait_until(
        lambda: guest.run(condition, check=False).returncode == 0,
        lambda: f"this never held in the guest: {condition}",
        timeout=120,
    )


@contextmanager
def _rising(guest: Guest, counter: str) -> Iterator[None]:
    """Wait at the end until the command prints something else than it did at the start."""
    before = guest.run(counter).stdout
    yield
    wait_until(lambda: guest.run(counter).stdout != before, lambda: f"the guest counted no error: {counter}")


@contextmanager
def _written(guest: Guest, values: dict[str, int]) -> Iterator[None]:
    """Change files in sysfs for a while."""
    before = guest.run(f"cat {' '.join(values)}").stdout.split()
    try:
        guest.run(" && ".join(f"echo {value} >{file}" for file, value in values.items()))
        yield
    finally:
        guest.run(" && ".join(f"echo {value} >{file}" for file, value in zip(values, before, strict=True)))
