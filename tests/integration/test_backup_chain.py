"""The chain names its limit, and the restic example really runs."""

import pytest

from tests.support import chains


def test_a_slow_source_is_the_limit_of_the_chain_and_of_a_real_backup(tmp_path):
    done = chains.run("source", tmp_path / "run", 96)
    assert done.code == 0, done.output
    (chain,) = done.report["sizing"]["chains"]
    assert chain["limited_by"] == "source"
    assert chain["ceiling"] == pytest.approx(chains.SLOW * 1e6, rel=0.25)
    (job,) = done.measurements(stage="job")
    assert job["metrics"]["bytes"] == pytest.approx(96 * 2**20, rel=0.01)
    assert job["metrics"]["bytes_per_s"] < chains.SLOW * 1.1e6
    assert job["load"]["repo1"]["received_bytes"] > 80 * 2**20
    assert done.left == []
    assert "MARKED-password" not in (done.folder / "journal.jsonl").read_text()
