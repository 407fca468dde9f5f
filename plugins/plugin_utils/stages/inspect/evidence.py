# SPDX-License-Identifier: GPL-3.0-or-later
"""What page one says of the order and of the hardware's health."""

from __future__ import annotations

from ...judge.findings import concerned
from ...model import human
from ...model.findings import COUNTERS_UNREAD
from ...model.hardware import DriveKind
from ...model.inventory import hardware_of
from ...model.proof import Evidence
from ...model.report import Report
from ...render.delivery import delivered
from ...render.text import listing
from .checks.defects import AS_ORDERED
from .findings import HEALTH_UNREAD
from .offer import offered_order

_KEYS = {"cpu": "processors", "memory": "memory", "disks": "drives", "nics": "network ports", "new": "the drives' age"}


def order_evidence(report: Report) -> Evidence:
    orders = [one.order for one in report.rules.order if one.order.asks_for_anything]
    if not orders:
        can_offer = any(offered_order(host.facts) for host in report.hosts.values())
        return Evidence(
            gap="No order was given." + " This report offers one." * can_offer, link="#order" if can_offer else None
        )
    checked = {check.host for check in report.checks if check.name == AS_ORDERED and check.result != "skipped"}
    own = delivered(report)
    unchecked = [name for name in own if name not in checked]
    named = [noun for key, noun in _KEYS.items() if any(getattr(order, key) for order in orders)]
    others = [noun for noun in _KEYS.values() if noun not in named]
    shown = f"Held to the order: {', '.join(named)}." + (f" It does not name {', '.join(others)}." if others else "")
    if helpers := sorted(report.hosts.keys() - own):
        shown += f" Not part of it: {listing(helpers, 2)}."
    return Evidence(shown, f"Not all was checked on {listing(unchecked, 2)}." if unchecked else "", "#order")


def health_evidence(report: Report) -> Evidence:
    drives = [drive for host in report.hosts.values() for drive in hardware_of(host.facts).drives]
    real = [one for one in drives if one.kind is DriveKind.PHYSICAL or (one.kind is DriveKind.VOLUME and one.unread)]
    virtual = sum(drive.kind is DriveKind.VIRTUAL for drive in drives)
    shown = [f"{sum(drive.was_read for drive in real):,} of {human.plural(len(real), 'drive')} read."] if real else []
    shown += [f"{human.plural(virtual, 'virtual disk')}, with no health to read."] if virtual else []
    kinds = (HEALTH_UNREAD.name, COUNTERS_UNREAD.name)
    unread = [name for name, host in report.hosts.items() if not host.facts.hardware]
    unread += [name for one in report.findings if one.kind in kinds and not one.waiver for name in concerned(one)]
    if unread:
        gap = f"Not all was read on {listing(list(dict.fromkeys(unread)), 2)}."
        return Evidence(" ".join(shown), gap, "#not-read" if report.not_read else None)
    return Evidence(" ".join(shown), "" if real else "No physical drive was read.", "#health" if drives else None)
