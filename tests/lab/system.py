# SPDX-License-Identifier: GPL-3.0-or-later
"""Running commands and waiting, with errors that say what went wrong."""

from __future__ import annotations

import shlex
import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

PROJECT = Path(__file__).resolve().parents[2]
PREFIX = "shakedown-lab"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class LabError(Exception):
    """The lab's description is wrong, or this machine cannot build it."""


def call(*argv: object, stdin: str = "", cwd: Path | None = None) -> str:
    words = [str(word) for word in argv]
    done = subprocess.run(words, input=stdin, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        raise LabError(f"{shlex.join(words)} failed: {done.stderr.strip() or done.stdout.strip()}")
    return done.stdout


def spawn(*argv: object, log: Path) -> None:
    """Start a program that outlives this process."""
    with log.open("a") as output:
        words = ["setsid", "--fork", *map(str, argv)]
        subprocess.run(words, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env={"PATH": PATH}, check=True)


def wait_until(condition: Callable[[], object], failure: Callable[[], str], timeout: float = 60) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise LabError(failure())
        time.sleep(0.02)


def for_each(action: Callable[[T], object], items: Iterable[T]) -> None:
    """Act in parallel. An error is raised only once every action has ended, so that cleaning up is safe."""
    with ThreadPoolExecutor(max_workers=8) as pool:
        list(pool.map(action, items))
