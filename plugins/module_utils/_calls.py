# SPDX-License-Identifier: GPL-3.0-or-later
"""What the two modules do, as functions from their options to their result. They need nothing of Ansible."""

from __future__ import annotations

import json
from typing import Any

from ._actions import Request, perform
from ._host import Query, describe_host
from ._text import Refusal, encode_reply, localised

_ROOT = {"root": "/var/tmp"}


def runner(params: dict[str, Any], check_mode: bool = False) -> dict[str, Any]:
    defaults: dict[str, Any] = {
        "run": "",
        "owner": "",
        "start_at": None,
        "jobs": [],
        "have": [],
        "wait": 0,
        "take_over": None,
    }
    options = _over({**defaults, **_ROOT}, params)
    options["secrets"] = {name: str(value) for name, value in options.get("secrets", {}).items()}
    try:
        options["job"] = json.loads(options.get("job") or "null")
        answer = perform(Request(**localised(options)), check_mode)
    except (Refusal, OSError, ValueError) as error:
        return {"failed": True, "msg": f"Cannot {options['action']}: {error}"}
    return {"changed": answer.changed, "reply": encode_reply(answer.reply())}


def host_info(params: dict[str, Any]) -> dict[str, Any]:
    options = _over(
        {"targets": [], "ports": [], "address": None, "fallback_address": None, "smart": False, **_ROOT}, params
    )
    if len(options["ports"]) not in (0, 2):
        return {"failed": True, "msg": "ports must be two numbers: the lowest and the highest"}
    try:
        options["programs"] = json.loads(options.get("programs") or "{}")
        return {"changed": False, "reply": encode_reply(describe_host(Query(**localised(options))))}
    except (Refusal, OSError, ValueError) as error:
        return {"failed": True, "msg": f"Cannot describe the host: {error}"}


def _over(defaults: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
    return {**defaults, **{name: value for name, value in params.items() if value is not None}}
