# SPDX-License-Identifier: GPL-3.0-or-later
"""How often `compare` names a false winner, and how often it finds a true one, on seeded imaginary fleets.

Run `python benchmarks/comparing.py [TRIALS]`. It exits non-zero if a target is missed.
"""

from __future__ import annotations

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "collections")]

from tests.unit.compare.fleets import Trial  # noqa: E402

MOST_FALSE = 0.05
LEAST_FOUND = 0.9
# Unless the name says otherwise: 4 hosts a side, 5 repeats, 3% noise, 20 tests. True: LEAST_FOUND applies.
CASES = {
    "4 hosts a side": (Trial(), True),
    "4 hosts, the same names on both sides": (Trial(same_names=True), True),
    "4 hosts that differ by 2%": (Trial(host_spread=0.02), False),
    "4 hosts that differ by 5%": (Trial(host_spread=0.05), False),
    "8 hosts that differ by 2%": (Trial(hosts=8, host_spread=0.02), False),
    "2 hosts a side": (Trial(hosts=2), False),
    "one unit a side": (Trial(hosts=1), False),
    "one unit, 10 repeats": (Trial(hosts=1, repeats=10), False),
    "before and after, 4 hosts that differ by 10%": (Trial(same_fleet=True, host_spread=0.1), False),
    "before and after, 8 hosts that differ by 10%": (Trial(hosts=8, same_fleet=True, host_spread=0.1), False),
    "a mesh of 4 hosts that differ by 5%, 2 tests": (Trial(mesh=True, host_spread=0.05, tests=2), False),
}


def main(trials: int) -> int:
    print("| Case | Identical fleets: any winner | 10% faster: found, per test |\n|---|---|---|")
    missed = False
    for name, (trial, promised) in CASES.items():
        false, found = trial.false_winners(trials), trial.found(max(1, trials // 10))
        print(f"| {name} | {false:.1%} | {found:.1%} |", flush=True)
        missed |= false > MOST_FALSE or (promised and found < LEAST_FOUND)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000))
