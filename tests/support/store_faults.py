"""Ways in which an S3 store can let a campaign down. Each returns the finished campaign."""

from ansible_collections.shakedown.fleet.plugins.plugin_utils.engine.state import PendingFiles

from tests.support import campaign
from tests.support.labs import S3_TOOLS, is_running, lab_of, wait_until

SETTINGS = {"tests": ["get"], "duration": "5s", "objects": 8}


def lab():
    hosts = {"client": {}, "store": {"disks": [{}]}, "secure": {"disks": [{}]}}
    return lab_of("stores", hosts, {"s3_clients": ["client"]}, tool_paths=S3_TOOLS)


def with_settings(store, folder, **changes):
    return campaign.run(store.lab.inventory, folder, s3=SETTINGS | store.settings | changes)


def with_signal(store, folder, name):
    process = campaign.start(store.lab.inventory, folder, s3=SETTINGS | store.settings)

    def is_measuring():
        phase = PendingFiles(folder).state().running
        return phase and phase.lead is not None and is_running(store.lab, "client", "bin/fio")

    wait_until(is_measuring)
    store.signal(name)
    try:
        wait_until(lambda: '"record":"measurement"' in (folder / "journal.jsonl").read_text())
    finally:
        if name == "STOP":
            store.signal("CONT")
    return campaign.finish(process, folder)
