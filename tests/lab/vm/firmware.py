# SPDX-License-Identifier: GPL-3.0-or-later
"""The tables that the guest's firmware shows: SMBIOS for its memory, and the sensor records of its BMC."""

from __future__ import annotations

import struct
from dataclasses import dataclass

_RATED_SPEED = 3200
_ARRAY_HANDLE = 0x1000
_NO_ERROR_RECORD = 0xFFFE


@dataclass(frozen=True)
class Dimm:
    slot: str
    serial: str = ""
    mebibytes: int = 0
    speed: int = 0  # As configured, in MT/s.


@dataclass(frozen=True)
class Sensor:
    name: str
    number: int
    kind: int
    entity: int


SLOW_DIMM = Dimm("DIMM_A3", "SN-DIMM3", 512, 2133)
DIMMS = (
    Dimm("DIMM_A1", "SN-DIMM1", 512, _RATED_SPEED),
    Dimm("DIMM_A2", "SN-DIMM2", 512, _RATED_SPEED),
    SLOW_DIMM,
    Dimm("DIMM_A4"),
)

MEMORY_SENSOR = Sensor(DIMMS[0].slot, number=1, kind=0x0C, entity=0x20)
POWER_SENSOR = Sensor("PS1 Status", number=2, kind=0x08, entity=0x0A)


def smbios_tables() -> list[bytes]:
    return [_memory_array(), *(_memory_device(number, dimm) for number, dimm in enumerate(DIMMS))]


def sensor_records() -> bytes:
    return _compact_record(MEMORY_SENSOR) + _compact_record(POWER_SENSOR)


def _memory_array() -> bytes:
    """On the board, system memory, multi-bit ECC, up to 2 GiB."""
    return _table(16, _ARRAY_HANDLE, struct.pack("<3BIHHQ", 3, 3, 6, 2 << 20, _NO_ERROR_RECORD, len(DIMMS), 0), [])


def _memory_device(number: int, dimm: Dimm) -> bytes:
    fitted = bool(dimm.mebibytes)
    fields = [
        struct.pack("<5H", _ARRAY_HANDLE, _NO_ERROR_RECORD, 72, 64, dimm.mebibytes),  # Total and data width.
        struct.pack("<4B", 9, 0, 1, 2),  # A DIMM, in no set; the strings for slot and bank.
        struct.pack("<BHH", 0x1A, 0x2080, _RATED_SPEED) if fitted else struct.pack("<BHH", 2, 4, 0),  # DDR4 RDIMM.
        bytes([3, 4, 0, 5, 1]) if fitted else bytes(5),  # The strings for maker, serial, tag and part; the rank.
        struct.pack("<IH6x", 0, dimm.speed),
    ]
    strings = [dimm.slot, "NODE 0", *(["Acme", dimm.serial, "ACME-512M"] if fitted else [])]
    return _table(17, 0x1100 + number, b"".join(fields), strings)


def _table(kind: int, handle: int, fields: bytes, strings: list[str]) -> bytes:
    return struct.pack("<BBH", kind, 4 + len(fields), handle) + fields + "\0".join(strings).encode() + b"\0\0"


def _compact_record(sensor: Sensor) -> bytes:
    """IPMI 2.0, section 43.2: a discrete sensor of the BMC, with the first two states of its kind."""
    fields = [
        bytes([0x20, 0, sensor.number, sensor.entity, 1, 0x63, 0x40, sensor.kind, 0x6F]),
        struct.pack("<3HB10x", 0b11, 0b11, 0b11, 0xC0),
        bytes([0xC0 | len(sensor.name)]) + sensor.name.encode(),
    ]
    body = b"".join(fields)
    return struct.pack("<H3B", sensor.number, 0x51, 2, len(body)) + body
