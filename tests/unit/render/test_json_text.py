# SPDX-License-Identifier: GPL-3.0-or-later
"""With orjson and without it, the same values are read and written."""

import json
import math

import pytest
from ansible_collections.shakedown.fleet.plugins.plugin_utils.model import json_text
from ansible_collections.shakedown.fleet.plugins.plugin_utils.model.codec import encode

from .fleets import faulty, poisoned

AWKWARD = ["plain", "größe 日本", "not UTF-8: \udcff", 'a "quote"\n\x00', 2**63, 0.1 + 0.2, 1e-7, 1e22, None]


@pytest.fixture(autouse=True, params=[True, False], ids=["orjson", "standard library"])
def _library(request, monkeypatch):
    monkeypatch.setattr(json_text, "HAS_ORJSON", request.param)


@pytest.mark.parametrize("value", AWKWARD, ids=ascii)
def test_a_value_survives_as_ascii(value):
    text = json_text.to_json([value])
    assert json.loads(text) == json_text.from_json(text.encode("ascii")) == [value]


def test_what_json_has_no_number_for_is_null():
    assert json_text.to_json([math.inf, math.nan, 1]) == "[null,null,1]"


@pytest.mark.parametrize("build", [faulty, lambda: poisoned(faulty())], ids=["plain", "hostile"])
def test_a_report_is_written_whole(build):
    report = build()
    assert json.loads(json_text.to_json(report)) == encode(report)


@pytest.mark.parametrize("damaged", [b'{"a":1', b'{"a":1}}', b'"\xff"'])
def test_damaged_text_is_refused(damaged):
    with pytest.raises((json.JSONDecodeError, UnicodeDecodeError)):
        json_text.from_json(damaged)
