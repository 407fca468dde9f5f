# SPDX-License-Identifier: GPL-3.0-or-later
"""Bring a lab up or down by hand."""

from __future__ import annotations

import argparse
import sys

from . import Lab, LabError


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/lab", description=__doc__)
    parser.add_argument("action", choices=["up", "down"])
    parser.add_argument("file", help="the lab's YAML file")
    arguments = parser.parse_args()
    try:
        lab = Lab.from_file(arguments.file)
        if arguments.action == "up":
            print(lab.up().inventory)
        else:
            lab.down()
    except (LabError, OSError) as error:
        sys.exit(f"lab: {error}")


if __name__ == "__main__":
    main()
