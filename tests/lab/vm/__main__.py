# SPDX-License-Identifier: GPL-3.0-or-later
"""Bring a guest up or down by hand."""

from __future__ import annotations

import argparse
import sys

from .. import LabError
from . import Guest, image


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/lab vm", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    for action, purpose in {"up": "boot a healthy guest", "down": "end a guest and remove its files"}.items():
        actions.add_parser(action, help=purpose).add_argument("name", nargs="?", default="manual")
    actions.add_parser("build", help="build the image, as scripts/prepare.py vm does").add_argument("mirror", nargs="?")
    arguments = parser.parse_args()
    try:
        if arguments.action == "build":
            image.build(arguments.mirror)
        elif arguments.action == "up":
            print(Guest(arguments.name).start().inventory)
        else:
            Guest(arguments.name).stop()
    except (LabError, OSError) as error:
        sys.exit(f"lab: {error}")


if __name__ == "__main__":
    main()
