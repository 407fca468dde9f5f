# SPDX-License-Identifier: GPL-3.0-or-later
"""Waiting on the monotonic clock. Before Python 3.11, the timeouts of `threading` jump with the wall clock."""

from __future__ import annotations

import errno
import os
import select
import threading
import time
from typing import Callable, Generic, Iterable, TypeVar

T = TypeVar("T")
FOREVER = float("inf")


class Flag:
    """An event that is set once and can be awaited together with others."""

    def __init__(self, pipe: tuple[int, int] | None = None) -> None:
        reader, writer = pipe or os.pipe()
        # As file objects, the ends are closed only when no thread can use them any more.
        self.reader = os.fdopen(reader, "rb", buffering=0)
        self.writer = os.fdopen(writer, "wb", buffering=0)

    def __del__(self) -> None:
        self.reader.close()
        self.writer.close()

    def set(self) -> None:
        self.writer.write(b"!")

    def wait(self, seconds: float) -> bool:
        return first_set([self], time.monotonic() + seconds) is not None

    def is_set(self) -> bool:
        return self.wait(0)


def first_set(flags: list[Flag], until: float) -> Flag | None:
    """The first of the flags that is set, or None once the monotonic clock reaches `until`."""
    poller = select.poll()
    for flag in flags:
        poller.register(flag.reader, select.POLLIN)
    while True:
        # The kernel may be late by a thousandth of the timeout, so long waits go in parts.
        ready = dict(poller.poll(1000 * min(max(until - time.monotonic(), 0), 1)))
        if ready:
            return next(flag for flag in flags if flag.reader.fileno() in ready)
        if time.monotonic() >= until:
            return None


class Task(Generic[T]):
    """A call in a thread that can be abandoned: a system call on a dead mount may never return."""

    def __init__(self, call: Callable[..., T], *arguments: object) -> None:
        self.done = Flag()
        self._began = time.monotonic()
        self._error: Exception | None = None
        threading.Thread(target=self._run, args=(call, arguments), daemon=True).start()

    def _run(self, call: Callable[..., T], arguments: Iterable[object]) -> None:
        try:
            self._value = call(*arguments)
        except Exception as error:
            self._error = error
        self.done.set()

    def result(self, seconds: float) -> T:
        """What the call returned or raised, if it ended within `seconds` of its start."""
        if first_set([self.done], self._began + seconds) is None:
            raise TimeoutError(errno.ETIMEDOUT, f"no answer within {seconds:g} s")
        if self._error:
            raise self._error
        return self._value


def poll_until(condition: Callable[[], bool], seconds: float) -> bool:
    """Ask often at first and then rarely, so that a long wait does not disturb a measurement."""
    until, pause = time.monotonic() + seconds, 0.005
    while not condition():
        left = until - time.monotonic()
        if left <= 0:
            return False
        time.sleep(min(pause, left))
        pause = min(pause * 1.2, 0.1)
    return True


class SteadyClock:
    """Epoch times that keep their distances when the wall clock is stepped."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def now(self) -> float:
        return time.monotonic() + self._offset

    def monotonic(self, epoch: float) -> float:
        return epoch - self._offset
