# SPDX-License-Identifier: GPL-3.0-or-later
"""iperf3's command lines, and what is read from its reports."""

from __future__ import annotations

import json

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.tools.base import LinkWork
from ansible_collections.shakedown.fleet.plugins.plugin_utils.tools.iperf3 import Iperf3

from tests.support.tools import case, exited, fixture, host_with, refusal

TOOL = Iperf3()
GOOD = fixture("iperf3/3.12-100mbit.json")
CASE = case("throughput", duration=2, streams=2)


def test_each_end_binds_to_its_own_test_address():
    sender, receiver = (host_with(TOOL, address=address) for address in ("2001:db8::1", "2001:db8::2"))
    work = LinkWork(sender=sender, receiver=receiver, port=5210, streams=4, duration=30)
    assert " ".join(TOOL.server(work)) == "iperf3 --server --one-off --bind 2001:db8::2 --port 5210 --interval 0"
    assert " ".join(TOOL.client(work)) == (
        "iperf3 --client 2001:db8::2 --bind 2001:db8::1 --port 5210 --interval 0"
        " --parallel 4 --time 30 --connect-timeout 3000 --json"
    )


def test_processes_add_up_to_what_the_receiver_got():
    result = TOOL.measure(CASE, [exited(GOOD), exited(GOOD)])
    assert result.metrics == {"bytes_per_s": pytest.approx(2 * 96.507e6 / 8, rel=1e-4), "retransmits": 0}


def test_retransmits_that_a_sender_cannot_count_are_absent():
    report = json.loads(GOOD)
    del report["end"]["sum_sent"]["retransmits"]
    assert list(TOOL.measure(CASE, [exited(json.dumps(report))]).metrics) == ["bytes_per_s"]


@pytest.mark.parametrize(
    ("error", "fault"),
    [
        ("unable to connect to server: Connection timed out", "blocked_port"),
        ("unable to connect to server - server may have stopped running: No route to host", "blocked_port"),
        ("the server is busy running a test. try again later", None),
    ],
)
def test_an_error_is_refused_even_beside_totals(error, fault):
    output = json.dumps(json.loads(GOOD) | {"error": error})
    assert refusal(TOOL.measure, CASE, [exited(output)], match=error).fault == fault


def test_one_refused_process_voids_the_link():
    outcomes = [exited(GOOD), exited(fixture("iperf3/3.12-refused.json"))]
    assert refusal(TOOL.measure, CASE, outcomes, match="Connection refused").fault == "blocked_port"


def test_a_short_run_is_invalid():
    assert refusal(TOOL.measure, case("throughput", duration=10), [exited(GOOD)], match="2.0 s").status == "invalid"


def test_without_a_report_its_own_words_are_given():
    refusal(TOOL.measure, CASE, [exited(stderr="iperf3: unrecognized option", code=1)], match="unrecognized option")


@pytest.mark.parametrize(
    ("probed", "is_fit", "is_single_threaded"),
    [
        ("iperf 3.12 (cJSON 1.7.15)", True, True),
        ("iperf 3.16 (cJSON 1.7.15)", True, False),
        ("iperf 3.1.3", False, True),
        ("iperf version 2.1.8 (12 August 2022) pthreads", False, True),
    ],
)
def test_versions(probed, is_fit, is_single_threaded):
    host = host_with(TOOL, probed)
    assert (TOOL.unfit(host) is None, TOOL.is_single_threaded(host)) == (is_fit, is_single_threaded)
