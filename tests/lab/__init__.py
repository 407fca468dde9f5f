# SPDX-License-Identifier: GPL-3.0-or-later
"""A fleet of SSH hosts on one machine, whose disks and links have known speeds. See docs/lab.md."""

from __future__ import annotations

from .lab import Lab
from .system import LabError

__all__ = ["Lab", "LabError"]
