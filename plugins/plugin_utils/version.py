# SPDX-License-Identifier: GPL-3.0-or-later
"""The collection's version. A test keeps it equal to galaxy.yml's."""

from __future__ import annotations

VERSION = "1.1.0"
