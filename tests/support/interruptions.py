"""Interrupt a lab campaign, resume it, and say what went wrong."""

import json
import os
import signal
import time
from collections import Counter

from tests.support import campaign
from tests.support.labs import S3_TOOLS, lab_of

HOSTS = ("one", "two")
KINDS = ("sigint", "sigkill", "cut", "dead")


def lab(name="interrupted"):
    return lab_of(
        name,
        {"one": {"disks": [{"target": {"class": "a"}}]}, "two": {"disks": [{"target": {"class": "b"}}]}},
        {
            **dict.fromkeys(("disk_hosts", "network_hosts"), "all"),
            **dict.fromkeys(("s3_clients", "backup_repositories"), ("one",)),
            "s3_servers": ["two"],
        },
        tool_paths=S3_TOOLS,
        reconnect="8s",
        waivers=[{"kind": "restarted", "reason": "The lab killed it"}],
        disk={"size": "80MiB"},
        s3={"tests": ["get"], "objects": 8},
        backup={"tests": ["reverse_incremental"], "size": "32MiB"},
    )


def journal(folder):
    path = folder / "journal.jsonl"
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def interrupt(lab, process, folder, kind, host):
    """Returns the campaign once it has ended, and the fleet is whole again."""
    if kind in ("sigint", "sigkill"):
        os.killpg(process.pid, signal.SIGINT if kind == "sigint" else signal.SIGKILL)
    elif kind == "cut":
        lab.cut_management(host)
        time.sleep(30)  # Longer than ssh waits, so the connection really breaks.
        lab.restore_management(host)
    else:
        lab.kill(host)
    done = campaign.finish(process, folder)
    if kind == "dead":
        lab.revive(host)
    return done


def faults(lab, finished_before, done, margin):
    """`finished_before` is the journal as the interruption left it, and `done` the resumed campaign."""
    if done.code != 0:
        yield f"the resumed run did not pass:\n{done.output[-3000:]}"
        return
    kept = {record["raw"] for record in done.measurements()}
    kept |= {earlier["raw"] for record in done.measurements() for earlier in record["earlier"]}
    for record in campaign.select(campaign.select(finished_before, record="measurement"), status="ok"):
        if record["raw"] not in kept:
            yield f"lost: {record['raw']}"
    first_readings = Counter(
        (record["stage"], record["test"], record["host"], record["target"], record["peer"])
        for record in campaign.select(campaign.select(journal(done.folder), record="measurement"), status="ok")
        if record["cause"] not in ("suspect", "spread")
    )
    yield from (f"doubled: {case}" for case, count in first_readings.items() if count > 1)
    for record, error in campaign.errors(lab, done.report):
        if abs(error) > margin:
            yield f"wrong by {error:+.0%}: {record['raw']}"
    yield from (f"left on {host}: {thing}" for host in HOSTS for thing in lab.leftovers(host))
