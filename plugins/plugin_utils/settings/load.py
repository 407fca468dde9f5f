# SPDX-License-Identifier: GPL-3.0-or-later
"""Turn a host's variables into its settings. Variables arrive here without the `shakedown_` prefix."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar, cast

import yaml

from ..errors import SettingsError
from .compare import CompareSettings
from .kinds import key_of, section, suggest
from .profiles import PROFILES
from .schema import Rules, Settings

PREFIX = "shakedown"
_OF_OTHER_PLAYBOOKS = {
    *("system", "force", "role", "downloads_roles", "downloads_systems"),
    *(key_of(field) for field in dataclasses.fields(CompareSettings)),
}
_Class = TypeVar("_Class")


def load_settings(variables: Mapping[str, object]) -> Settings:
    """All of a host's settings, merged over its profile. Secrets come out masked."""
    given = {key: value for key, value in _structured(variables).items() if key not in _OF_OTHER_PLAYBOOKS}
    profile = PROFILES.get(str(given.get("profile")).strip().lower(), PROFILES["quick"])
    for key, base in profile.items():
        value = given.get(key)
        if isinstance(base, dict) and isinstance(value, Mapping):
            given[key] = {**base, **{name: item for name, item in value.items() if item is not None}}
        elif value is None:
            given[key] = base
    return _read(Settings, given)


def load_part(cls: type[_Class], variables: Mapping[str, object]) -> _Class:
    """The settings that `cls` declares, among other variables that must at least be known."""
    known = _OF_OTHER_PLAYBOOKS | {key_of(field) for field in dataclasses.fields(Settings)}
    if unknown := [f"{PREFIX}_{key} is not known: {suggest(key, known)}" for key in variables if key not in known]:
        raise SettingsError(*unknown)
    keys = {key_of(field) for field in dataclasses.fields(cast(Any, cls))}
    return _read(cls, {key: value for key, value in _structured(variables).items() if key in keys})


def load_rule_changes(variables: Mapping[str, object]) -> dict[str, Any]:
    """Only those of the `Rules` that are given, to lay over the ones a run was saved with."""
    rules = load_part(Rules, variables)
    return {field.name: getattr(rules, field.name) for field in dataclasses.fields(Rules) if field.name in variables}


def load_secrets(variables: Mapping[str, object]) -> dict[str, str]:
    """The secrets in settings that are known to be valid, by the names that steps ask for."""
    given: dict[str, Any] = _structured(variables)
    s3, job = given.get("s3") or {}, given.get("job") or {}
    secrets = {name: s3.get(name) for name in ("access_key", "secret_key")}
    secrets |= {f"job_{name}": value for name, value in (job.get("secret_env") or {}).items()}
    return {name: f"{value}" for name, value in secrets.items() if value is not None}


def _read(cls: type[_Class], given: Mapping[str, object]) -> _Class:
    return cast(_Class, section(cls, joint="_").read(given, PREFIX))


def _structured(variables: Mapping[str, object]) -> dict[str, object]:
    return {key: _unquote(key, value) for key, value in variables.items()}


def _unquote(key: str, value: object) -> object:
    """INI inventories and `-e key=value` deliver lists and mappings as strings."""
    if not isinstance(value, str) or key in ("address", "run") or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        # BaseLoader leaves every scalar a string, so that 010 and 1:30 are not turned into other numbers.
        return yaml.load(f"{value}", Loader=yaml.BaseLoader)
    except yaml.YAMLError:
        cure = """with -e, pass JSON, as in -e '{"shakedown_disk": {"size": "1GiB"}}'"""
        raise SettingsError(f"{PREFIX}_{key} is cut short or is not valid YAML: {cure}") from None
