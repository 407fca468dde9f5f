# SPDX-License-Identifier: GPL-3.0-or-later
"""An emulated server with its own kernel, whose hardware can be made to fail. See docs/lab.md."""

from __future__ import annotations

from . import faults, firmware, hardware
from .guest import Guest

__all__ = ["Guest", "faults", "firmware", "hardware"]
