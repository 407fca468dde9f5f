# SPDX-License-Identifier: GPL-3.0-or-later
"""How a setting is declared. One declaration validates it, documents it and gives its JSON Schema."""

from __future__ import annotations

import dataclasses
import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..errors import SettingsError
from . import units

MASK = "********"


@dataclasses.dataclass(frozen=True)
class Kind:
    """A type of setting. `read` takes the value as typed and its path, and raises SettingsError."""

    name: str
    read: Callable[[object, str], Any]
    schema: dict[str, Any]
    fields_of: type | None = None


def setting(kind: Kind, doc: str, default: object = dataclasses.MISSING, *, key: str | None = None) -> Any:
    """Declare a field of a settings class. `key` is what users type, where that differs from the field's name."""
    return dataclasses.field(default=default, metadata={"kind": kind, "doc": doc, "key": key})


def key_of(field: dataclasses.Field[Any]) -> str:
    return str(field.metadata["key"] or field.name)


def suggest(word: object, known: Iterable[str]) -> str:
    names = sorted(known)
    close = difflib.get_close_matches(str(word).lower(), names, n=1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(names)}"


def scalar(name: str, read: Callable[[object], object], types: tuple[str, ...] = ("string", "number")) -> Kind:
    def read_at(value: object, path: str) -> object:
        try:
            return read(value)
        except ValueError as error:
            raise SettingsError(f"{path}: {error}") from None

    return Kind(name, read_at, {"type": list(types)})


def choice(*names: str) -> Kind:
    def read(value: object) -> str:
        name = normal_name(value)
        if name not in names:
            raise ValueError(f"{value!r} is not known: {suggest(name, names)}")
        return name

    kind = scalar(" or ".join(names), read)
    return dataclasses.replace(kind, schema={"anyOf": [{"enum": list(names)}, {"type": "string"}]})


def either(word: str, kind: Kind) -> Kind:
    """`kind`, or a word such as "all", which is read as None."""
    return Kind(
        f"{word}, or {kind.name}",
        lambda value, path: None if str(value).strip().lower() == word else kind.read(value, path),
        {"anyOf": [{"const": word}, kind.schema]},
    )


def many(kind: Kind, separator: str | None = r"\s*,\s*", *, empty: bool = False) -> Kind:
    """A list. A lone item stands for a list of one, and a string is split at `separator`."""

    def read(value: object, path: str) -> tuple[Any, ...]:
        if isinstance(value, str) and separator:
            inner = value.strip().removeprefix("[").removesuffix("]") if _is_bracketed(value) else value
            value = [item.strip(" '\"") if inner != value else item for item in re.split(separator, inner.strip())]
            value = [item for item in value if item]
        items = list(value) if isinstance(value, list | tuple) else [value]
        if not items and not empty:
            raise SettingsError(f"{path}: the list is empty: give at least one item, or leave the setting out")
        return tuple(read_all((kind, item, f"{path}[{index}]") for index, item in enumerate(items)))

    schema = {"anyOf": [{"type": "array", "items": kind.schema}, kind.schema]}
    return Kind(f"list of {kind.name}", read, schema, kind.fields_of)


def mapping(kind: Kind) -> Kind:
    """Names of the user's choice, each with a value of `kind`."""

    def read(value: object, path: str) -> dict[str, Any]:
        given = as_mapping(value, path)
        return dict(zip(given, read_all((kind, item, f"{path}.{key}") for key, item in given.items()), strict=True))

    return Kind(f"mapping of {kind.name}", read, {"type": "object", "additionalProperties": kind.schema})


def section(cls: type, shorthand: str | None = None, joint: str = ".") -> Kind:
    """A settings class. With `shorthand`, a plain value stands for that one key."""
    fields = {key_of(field): field for field in dataclasses.fields(cls)}
    required = [key for key, field in fields.items() if field.default is dataclasses.MISSING]

    def read(value: object, path: str) -> object:
        if shorthand and not isinstance(value, Mapping):
            value = {shorthand: value}
        given = {key: item for key, item in as_mapping(value, path).items() if item is not None}
        problems = [f"{path}{joint}{key} is not known: {suggest(key, fields)}" for key in given if key not in fields]
        problems += [f"{path}{joint}{key} is missing: add it" for key in required if key not in given]
        known = [key for key in given if key in fields]
        values = read_all(((fields[key].metadata["kind"], given[key], path + joint + key) for key in known), problems)
        try:
            return cls(**{fields[key].name: item for key, item in zip(known, values, strict=True)})
        except ValueError as error:
            raise SettingsError(f"{path}: {error}") from None

    properties = {
        key: {"description": field.metadata["doc"], **field.metadata["kind"].schema} for key, field in fields.items()
    }
    schema = {"type": ["object", "string"] if shorthand else "object", "properties": properties}
    return Kind("mapping", read, {**schema, "additionalProperties": False}, cls)


def read_all(items: Iterable[tuple[Kind, object, str]], problems: Iterable[str] = ()) -> list[Any]:
    """Read every item before complaining, so that the user sees all problems at once."""
    values, found = [], list(problems)
    for kind, value, path in items:
        try:
            values.append(kind.read(value, path))
        except SettingsError as error:
            found += error.problems
    if found:
        raise SettingsError(*found)
    return values


def as_mapping(value: object, path: str) -> dict[str, object]:
    if not isinstance(value, Mapping):
        raise SettingsError(f"{path} should be a mapping, such as {{key: value}}")
    return {str(key): item for key, item in value.items()}


def normal_name(value: object) -> str:
    return re.sub(r"[ -]", "_", _text(value).strip().lower())


def _is_bracketed(text: str) -> bool:
    return text.strip().startswith("[") and text.strip().endswith("]") and "::" not in text


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise ValueError("this should be text, and not empty: put it in quotes")
    if "\0" in str(value):
        raise ValueError("this holds a NUL character: save the file as UTF-8")
    return f"{value}"


def _flag(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError(f"{value!r} should be true or false")
    return word in ("true", "yes", "on", "1")


def _secret(value: object) -> str:
    _text(value)
    return MASK


TEXT = scalar("text", _text)
NAME = scalar("name", normal_name)
SECRET = scalar("secret", _secret)
FLAG = scalar("true or false", _flag, ("boolean", "string"))
COUNT = scalar("count", units.count)
NUMBER = scalar("number", units.number)
SIZE = scalar("size", units.size)
DURATION = scalar("duration", units.duration)
SHARE = scalar("share", units.share)
RATIO = scalar("ratio", units.ratio)
LINK_SPEED = scalar("link speed", units.link_speed)
