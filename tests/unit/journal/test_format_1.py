"""A run folder of format 1 opens whole. The fixture is a real lab run, and must never be changed."""

import json
import shutil
from pathlib import Path

from ansible_collections.shakedown.fleet.plugins.plugin_utils.engine.publish import publish
from ansible_collections.shakedown.fleet.plugins.plugin_utils.journal.folder import require_intact

FIXTURE = Path(__file__).parents[2] / "fixtures/format-1"


def test_it_gives_the_report_that_it_gave_then(tmp_path):
    require_intact(FIXTURE)
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    publish(folder)
    then, now = (json.loads((each / "report.json").read_text()) for each in (FIXTURE, folder))
    assert then.keys() <= now.keys()
    assert now["verdict"] == then["verdict"] == "fail"
    assert {each["stage"] for each in then["measurements"]} == {"disk", "aggregate", "network", "s3", "backup", "job"}
    for old, new in zip(then["measurements"], now["measurements"], strict=True):
        assert {key: new[key] for key in old if key != "earlier"} == {key: old[key] for key in old if key != "earlier"}
        assert len(new["earlier"]) == len(old["earlier"])
