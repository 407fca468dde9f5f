"""The throwaway cluster: from a file on the controller, with TLS, and gone afterwards."""

import json

import pytest

from tests.support import campaign
from tests.support.labs import S3_TOOLS, lab_of


def test_two_clients_against_a_throwaway_cluster(tmp_path):
    hosts = {"node": {"count": 2, "link": "400Mbit", "disks": [{}, {}]}, "client": {"count": 2, "link": "50Mbit"}}
    with lab_of("cluster", hosts, {"s3_servers": ["node"], "s3_clients": ["client"]}) as lab:
        done = campaign.run(
            lab.inventory,
            tmp_path / "run",
            *("-e", json.dumps({"minio_file": str(campaign.PROJECT / ".tools/conda/bin/minio")})),
            tool_paths={"fio": S3_TOOLS["fio"]},
            s3={"tls": True, "tests": ["get"], "duration": "8s", "objects": 8, "object_sizes": ["256KiB"]},
        )
        assert done.code == 0, done.output
        (total,) = done.measurements(host=None)
        assert total["metrics"]["bytes_per_s"] == pytest.approx(2 * lab.goodput("node1", "client1"), rel=0.25)
        assert len(total["parts"]) == 2
        assert [thing for host in ("node1", "node2", "client1", "client2") for thing in lab.leftovers(host)] == []
