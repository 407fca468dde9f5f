"""A source, a repository and the link between them, with restic as the backup product."""

import json

import yaml

from tests.support import campaign
from tests.support.labs import lab_of

SLOW, FAST = 15, 60  # MB/s


def run(limit, folder, mebibytes):
    """A campaign on a lab whose `limit` (source, network or target) is the slow part."""
    speed = {part: SLOW if part == limit else FAST for part in ("source", "network", "target")}
    hosts = {
        "source": {"disks": [{"read": f"{speed['source']}MB/s", "write": "200MB/s"}]},
        "repo1": {"disks": [{"read": "100MB/s", "write": f"{speed['target']}MB/s"}]},
    }
    groups = {"backup_sources": ["source"], "backup_proxies": ["source"], "backup_repositories": ["repo1"]}
    backup = {"tests": ["active_full"], "streams": [1, 2], "size": "64MiB"}
    workload = {"size": f"{mebibytes}MiB", "window": "1h"}
    with lab_of(
        "chain", hosts, groups, {"link": f"{speed['network'] * 8}Mbit"}, backup=backup, workload=workload
    ) as lab:
        lab.run("source", ["mkdir", "-p", "/mnt/disk1/machines/1"])
        random = ["if=/dev/urandom", "of=/mnt/disk1/machines/1/data", "bs=1M", f"count={mebibytes}", "iflag=fullblock"]
        lab.run("source", ["dd", *random, "oflag=direct"])
        # Buffered writes escape the lab's throttle.
        lab.run("repo1", ["mount", "-o", "remount,sync", "/mnt/disk1"])
        example = campaign.PROJECT / "inventories/jobs/restic.yml"
        settings = yaml.safe_load(example.read_text()) | {"restic_password": "MARKED-password"}
        settings["shakedown_job"] |= {"tasks": [1], "variants": ["restic"]}
        done = campaign.run(lab.inventory, folder, "-e", json.dumps(settings))
        done.left = lab.leftovers("repo1")
        return done
