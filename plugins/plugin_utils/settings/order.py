# SPDX-License-Identifier: GPL-3.0-or-later
"""What was bought."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from . import units
from .kinds import COUNT, FLAG, LINK_SPEED, SHARE, SIZE, TEXT, Kind, many, scalar, section, setting, text

_SMALLEST_DRIVE = 10**6


def _model(value: object) -> str:
    if len(re.sub(r"[\W_]", "", name := text(value).strip())) < 2:
        raise ValueError(f"{value!r} is too little of a model's name: give more of it, and put a number under count")
    if re.match(r"\d+ ?[x\u00d7] ", name):
        raise ValueError(f"{value!r} begins with a number: put that under count")
    return name


def _firmware(value: object) -> str:
    if isinstance(value, float) or (type(value) is int and value < 1000):
        raise ValueError(f"this is read as the number {value}, which may have lost its zeros: put it in quotes")
    return text(value).strip()


def _memory(value: object) -> int:
    """Memory is sold in powers of two, whatever the unit on the label."""
    count, _, each = re.sub(r"[X*\u00d7]", "x", text(value)).rpartition("x")
    binary = re.sub(r"(?i)([kmgt])(b|bytes?)?\s*$", r"\1iB", each)
    if units.is_bare(binary) and units.number(binary) < 2**27:
        raise ValueError(f"{value!r} has no unit: write one such as 256GiB")
    return units.size(binary) * (units.count(count) if count else 1)


def drive_sizes(typed: str) -> set[int]:
    """What a size may mean. 20T is decimal on a label, and binary where lsblk prints it."""
    if bare := re.fullmatch(r"(?i)(.*\d\s*[mgtp])\s*", typed):
        return {units.size(f"{bare[1]}B"), units.size(f"{bare[1]}iB")}
    return {units.size(re.sub(r"b\s*$", "B", typed))}  # Nobody orders drives in bits.


def _drive_size(value: object) -> str:
    if min(drive_sizes(typed := text(value).strip())) < _SMALLEST_DRIVE:
        raise ValueError(f"{value!r} is too small for a drive: add the unit, such as 20TB")
    return typed


def _hours(value: object) -> float:
    return units.number(value) if units.is_bare(value) else units.duration(value) / 3600


_MODEL = scalar("text", _model)


@dataclass(frozen=True, kw_only=True)
class NewLimits:
    hours: float = setting(scalar("hours", _hours), "The most power-on hours.", 300.0)
    written: int | None = setting(SIZE, "The most bytes written. Default: five times the drive's size.", None)
    wear: float = setting(SHARE, "The most of its rated life that a flash drive may have used.", 0.01)
    reallocated: float = setting(scalar("number", units.number), "The most sectors that it may have replaced.", 10.0)


def _flag_or(limits: Kind) -> Kind:
    def read(value: object, path: str) -> object:
        if isinstance(value, Mapping):
            return limits.read(value, path)
        return NewLimits() if FLAG.read(value, path) else None

    return replace(limits, name="true, false or mapping", read=read, schema={"anyOf": [FLAG.schema, limits.schema]})


@dataclass(frozen=True, kw_only=True)
class CpuOrder:
    count: int | None = setting(COUNT, "How many processors.", None)
    model: str | None = setting(_MODEL, "Words of the model's name, such as `Xeon Gold 6430`.", None)
    cores: int | None = setting(COUNT, "The cores of each.", None)


@dataclass(frozen=True, kw_only=True)
class DiskOrder:
    count: int | None = setting(COUNT, "How many. Default: one or more.", None)
    size: str | None = setting(scalar("size", _drive_size), "As on the label, such as `20TB`.", None)
    model: str | None = setting(_MODEL, "Any part of the model's name.", None)
    firmware: str | None = setting(scalar("text", _firmware), "The whole version.", None)


@dataclass(frozen=True, kw_only=True)
class NicOrder:
    count: int | None = setting(COUNT, "How many ports, at the least. Default: one.", None)
    speed: float | None = setting(LINK_SPEED, "The speed of each.", None)


@dataclass(frozen=True, kw_only=True)
class Order:
    reference: str | None = setting(TEXT, "The purchase order's number, for the report.", None)
    supplier: str | None = setting(TEXT, "For the report.", None)
    new: NewLimits | None = setting(_flag_or(section(NewLimits)), "Drives must be new, within these limits.", None)
    cpu: CpuOrder | None = setting(section(CpuOrder, "model"), "The processors.", None)
    memory: int | None = setting(scalar("size", _memory), "Installed memory. `256GB` and `8x32GB` mean 256 GiB.", None)
    disks: tuple[DiskOrder, ...] = setting(
        many(section(DiskOrder), None, empty=True), "Every drive. Boot drives may be left out.", ()
    )
    nics: tuple[NicOrder, ...] = setting(
        many(section(NicOrder, "speed"), None, empty=True), "Network ports. Others may be there too.", ()
    )

    @property
    def asks_for_anything(self) -> bool:
        return any((self.new, self.cpu and any(vars(self.cpu).values()), self.memory, self.disks, self.nics))
