# SPDX-License-Identifier: GPL-3.0-or-later
"""How small page one must be printed to keep to one sheet. The page has no script that could measure itself."""

from __future__ import annotations

import math
from collections.abc import Sequence

_SHEET = 53  # Lines at full size, with room for US Letter and for wider fonts.
_FIXED = 27  # Those of headings, the verdict and the signatures.
_WIDTH = 100  # Characters at full size.
_COLUMNS, _COLUMN = 4, 27  # Of the hosts.
_SCALES = tuple(percent / 100 for percent in range(100, 55, -4))


def scale_for(paragraphs: Sequence[str], hosts: Sequence[str]) -> float:
    def height(scale: float) -> float:
        lines = sum(math.ceil(len(text) * scale / _WIDTH) for text in paragraphs)
        rows = math.ceil(len(hosts) / math.floor(_COLUMNS / scale))
        return scale * (_FIXED + lines + rows * math.ceil(max(map(len, hosts), default=0) / _COLUMN))

    return next((scale for scale in _SCALES if height(scale) <= _SHEET), _SCALES[-1])
