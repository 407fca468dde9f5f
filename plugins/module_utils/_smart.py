# SPDX-License-Identifier: GPL-3.0-or-later
"""The SMART counters whose growth means trouble."""

from __future__ import annotations

import json
import os
from typing import Any

from ._programs import find, output_of

_ATA_ATTRIBUTES = {5: "reallocated", 187: "reported_uncorrectable", 197: "pending", 198: "uncorrectable", 199: "crc"}


def parse_smart(output: str) -> tuple[dict[str, int] | None, str]:
    """The counters in the output of `smartctl -j`, or why there are none."""
    try:
        report = dict(json.loads(output))
    except (ValueError, TypeError):
        return None, f"smartctl gave no JSON, which needs version 7: {output.strip()[-200:]}"
    counters: dict[str, Any] = {
        _ATA_ATTRIBUTES[attribute["id"]]: attribute["raw"]["value"]
        for attribute in report.get("ata_smart_attributes", {}).get("table", [])
        if attribute["id"] in _ATA_ATTRIBUTES
    }
    counters["media_errors"] = report.get("nvme_smart_health_information_log", {}).get("media_errors")
    counters["grown_defects"] = report.get("scsi_grown_defect_list")
    scsi_log = report.get("scsi_error_counter_log", {})
    if scsi_log:
        counters["uncorrectable"] = sum(entry.get("total_uncorrected_errors", 0) for entry in scsi_log.values())
    if "passed" in report.get("smart_status", {}):
        counters["failed"] = int(not report["smart_status"]["passed"])
    known = {name: count for name, count in counters.items() if count is not None}
    if known:
        return known, ""
    messages = [message["string"] for message in report.get("smartctl", {}).get("messages", [])]
    return None, "; ".join(messages) or "the disk reports no SMART counters"


def read_smart(disk: str) -> tuple[dict[str, int] | None, str]:
    smartctl = find(["smartctl"])
    if not smartctl:
        return None, "smartctl is not installed"
    if os.geteuid():
        return None, "smartctl needs root"
    return parse_smart(output_of([smartctl, "-j", "-n", "standby", "-H", "-A", "-l", "error", f"/dev/{disk}"]))
