"""Interrupt a campaign at random moments, then resume it. As root: python -m benchmarks.interruptions [FOLDER]

Each campaign is interrupted four times, once in each way, and the next sitting goes on from there.
"""

import random
import subprocess
from contextlib import suppress

from tests.support import campaign, interruptions
from tests.support.labs import results

MOMENTS = 20
OPTIONS = ("--skip-tags", "aggregate")


def one_campaign(lab, folder, chance):
    moments, before = [], []
    for kind in chance.sample(interruptions.KINDS, 4):
        process = campaign.start(lab.inventory, folder, *OPTIONS, resume=True)
        moment = chance.uniform(1, 16)
        with suppress(subprocess.TimeoutExpired):
            process.wait(moment)
        if process.poll() is None:
            interruptions.interrupt(lab, process, folder, kind, chance.choice(interruptions.HOSTS))
            moments.append(f"{kind} at {moment:.1f} s")
        before += interruptions.journal(folder)
    done = campaign.run(lab.inventory, folder, *OPTIONS, resume=True)
    return moments, list(interruptions.faults(lab, before, done, margin=0.1))


def main():
    chance, total, failed = random.Random(1), 0, False
    with results() as folder:
        while total < MOMENTS:
            with interruptions.lab() as lab:
                moments, faults = one_campaign(lab, folder / f"interrupted-{total}", chance)
            print(", ".join(moments), "->", faults or "nothing lost, doubled, wrong or left", flush=True)
            total, failed = total + len(moments), failed or bool(faults)
    print(f"{total} interruptions")
    return failed


if __name__ == "__main__":
    raise SystemExit(main())
