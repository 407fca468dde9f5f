# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading `shakedown_*` variables from Ansible."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.parsing.vault import EncryptedString
from ansible.template import Templar

from ..errors import SettingsError

_PREFIX = "shakedown_"


def own_variables(variables: Mapping[str, Any], templar: Templar) -> dict[str, object]:
    """Their values as plain Python, by their names without the prefix."""
    found = {}
    for name in (name for name in variables if name.lower().startswith(_PREFIX)):
        try:
            found[name.removeprefix(_PREFIX)] = _plain(templar.template(variables[name]))
        except AnsibleError as error:
            raise SettingsError(f"{name} cannot be read: {error.message}") from None
    return found


def _plain(value: object) -> object:
    if isinstance(value, str | EncryptedString):
        return "".join(str(value))  # A true str, without Ansible's tags.
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bool) or value is None:
        return value
    return int(value) if isinstance(value, int) else float(value) if isinstance(value, float) else str(value)
