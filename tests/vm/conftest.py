# SPDX-License-Identifier: GPL-3.0-or-later
"""All tests share one guest, because a boot takes over a minute."""

from __future__ import annotations

import os

import pytest

from tests.lab.vm import Guest


@pytest.fixture(scope="session")
def guest():
    if name := os.environ.get("SHAKEDOWN_VM"):
        yield Guest.attach(name)
    else:
        with Guest() as booted:
            yield booted
