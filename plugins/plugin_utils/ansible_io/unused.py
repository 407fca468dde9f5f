# SPDX-License-Identifier: GPL-3.0-or-later
"""Settings that Ansible gives to no host, and drops without a word."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible.parsing.dataloader import DataLoader

from ..settings.load import PREFIX
from .private import configured, group_variable_names, playbooks_given

_SETTING = re.compile(rf"""^[^#\n]*?\b{PREFIX}_\w+["']?\s*[:=]""", re.MULTILINE)
_BACKUPS = ("~", ".bak", ".orig")
_MOST_READ = 2**22
_MOST_SHOWN = 50  # Each costs a search of all names.
_UNREAD = "Ansible reads no variables beside a playbook that imports this one: move it beside the inventory"


def unused_settings(variables: Mapping[str, Any], loader: DataLoader) -> list[str]:
    """A warning for each file and each group. It shows names, and nothing of what a file holds."""
    groups = {str(name): hosts for name, hosts in variables["groups"].items()}
    names = {
        "group": {name for name, hosts in groups.items() if hosts} | {"all"},
        "host": {*map(str, groups["all"]), "localhost"},
    }
    sources = [Path(source) for source in variables.get("ansible_inventory_sources") or () if os.path.exists(source)]
    read = _distinct([*(one if one.is_dir() else one.parent for one in sources), Path(variables["playbook_dir"])])
    importing = _distinct(Path(one).parent for one in playbooks_given() if os.path.isfile(one))
    found = [
        (file, kind, base)
        for base in dict.fromkeys([*read, *importing])
        for kind in names
        for file in _unread(base / f"{kind}_vars", names[kind] if base in read else (), loader)
        if _may_hold_settings(file) is not False
    ]
    warnings = [
        _warning(file, _why(file.relative_to(base).parts[1], kind, names[kind], groups) if base in read else _UNREAD)
        for file, kind, base in found[:_MOST_SHOWN]
    ]
    if len(found) > _MOST_SHOWN:
        warnings.append(f"{len(found) - _MOST_SHOWN:,} more files of settings belong to no group or host.")
    return warnings + [
        f"The group {name} has {PREFIX}_ settings and no hosts, so they are not used.{_nearest(name, names['group'])}"
        for name in _groups_with_settings(variables)
        if name not in names["group"]
    ]


def _distinct(folders: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(folder.resolve() for folder in folders))


def _unread(folder: Path, names: Collection[str], loader: DataLoader) -> Iterator[Path]:
    """The files that Ansible loads for none of the names."""
    files = list(_files(folder))
    entries = {file.relative_to(folder).parts[0] for file in files}
    owners = {name for entry in entries for name in (entry, Path(entry).stem) if name in names}
    loaded = {Path(file) for name in owners for file in loader.find_vars_files(str(folder), name)}
    return (file for file in files if file not in loaded)


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (
            Path(parent, name) for name in sorted(names) if not name.startswith(".") and not name.endswith(_BACKUPS)
        )
        yield from (file for file in files if file.suffix != ".md" and os.path.isfile(file))


def _may_hold_settings(file: Path) -> bool | None:
    """None if that cannot be told."""
    try:
        with file.open(errors="replace") as stream:
            text = stream.read(_MOST_READ)
    except OSError:
        return None
    return None if text.startswith("$ANSIBLE_VAULT") else bool(_SETTING.search(text))


def _warning(file: Path, why: str) -> str:
    holds = "holds" if _may_hold_settings(file) else "is encrypted or cannot be read, and may hold"
    return f"{file} {holds} {PREFIX}_ settings that are not used. {why}{'' if why.endswith(('.', '?')) else '.'}"


def _why(entry: str, kind: str, known: Collection[str], groups: Collection[str]) -> str:
    stem, extension = os.path.splitext(entry)
    name = stem if stem in known or extension in configured("YAML_FILENAME_EXTENSIONS") else entry
    if name in known:
        return f"Ansible does not read it for {name}: a file or folder of that name comes first, or it is not .yml"
    if kind == "group" and name in groups:
        return f"The group {name} has no hosts.{_nearest(name, known)}"
    return f"The inventory has no {kind} {name}.{_nearest(name, known)}"


def _nearest(name: str, known: Collection[str]) -> str:
    by_lower = {each.lower(): each for each in sorted(known)}
    close = difflib.get_close_matches(name.lower(), by_lower, n=1)
    return f" Did you mean {by_lower[close[0]]}?" if close else ""


def _groups_with_settings(variables: Mapping[str, Any]) -> list[str]:
    groups = group_variable_names(variables["hostvars"])
    return [name for name, keys in groups.items() if any(key.startswith(f"{PREFIX}_") for key in keys)]
