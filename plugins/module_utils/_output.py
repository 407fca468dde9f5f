# SPDX-License-Identifier: GPL-3.0-or-later
"""A step's output: bounded in memory, and free of secrets before it goes anywhere."""

from __future__ import annotations

import json
import os
from typing import IO, Iterable

LIMIT = 16 * 1024 * 1024
MASK = b"********"
_GO_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = set()
        for secret in filter(None, map(os.fsencode, secrets)):
            spellings.add(secret)
            for ascii_only in (True, False):
                escaped = json.dumps(secret.decode("utf-8", "replace"), ensure_ascii=ascii_only)[1:-1]
                variants = (escaped, escaped.replace("/", "\\/"), escaped.translate(_GO_ESCAPES))
                spellings.update(variant.encode("utf-8") for variant in variants)
        # Longest first: one secret may contain another.
        self._spellings = sorted(spellings, key=len, reverse=True)
        self.longest = max(map(len, spellings), default=0)

    def mask(self, data: bytes) -> bytes:
        for spelling in self._spellings:
            data = data.replace(spelling, MASK)
        return data


class Capture:
    """The head and the tail of a stream."""

    def __init__(self, limit: int = LIMIT) -> None:
        self._half = limit // 2
        self._head = bytearray()
        self._tail = bytearray()
        self.truncated = False

    def add(self, data: bytes) -> None:
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        if len(self._tail) > self._half:
            del self._tail[: -self._half]
            self.truncated = True

    def drain(self, stream: IO[bytes]) -> None:
        with stream:
            for data in iter(lambda: stream.read(65536), b""):
                self.add(data)

    def text(self, masker: Masker) -> str:
        if not self.truncated:
            return os.fsdecode(masker.mask(bytes(self._head + self._tail)))
        # The cut may have split a secret, so the bytes next to it go too.
        head, tail = masker.mask(bytes(self._head)), masker.mask(bytes(self._tail))
        return os.fsdecode(head[: max(len(head) - masker.longest, 0)] + tail[masker.longest :])
