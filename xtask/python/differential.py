"""Composes seeded random layer stacks and splines, and compares each stage with Pixar's.

    differential.py DESCRIBE_STAGES FOLDER FIRST_SEED SEEDS

The layers of a stage that differs are left in FOLDER.
"""

import shutil
import sys
from pathlib import Path

from compare_stages import Tally
from random_stage import write_splines, write_stage

BATCH = 100
# One seed in this many also makes a stage of splines.
SPLINES = 10


def main() -> int:
    describer, folder = sys.argv[1], Path(sys.argv[2])
    first, count = map(int, sys.argv[3:])
    seeds = range(first, first + count)
    tally = Tally(describer, patience=3)
    for start in range(0, count, BATCH):
        requests = []
        for seed in seeds[start : start + BATCH]:
            shutil.rmtree(folder / str(seed), ignore_errors=True)
            requests.append(write_stage(seed, folder / str(seed)))
            if seed % SPLINES == 0:
                shutil.rmtree(folder / f"{seed}-splines", ignore_errors=True)
                requests.append(write_splines(seed, folder / f"{seed}-splines"))
        tally.compare(requests)
        for request in requests:
            if request not in tally.differing:
                shutil.rmtree(request.file.parent)
    print(f"differential: {tally.finish()}")
    return 1 if tally.differing or tally.unjudged > 0.2 * count else 0


if __name__ == "__main__":
    sys.exit(main())
