"""Times our export beside Pixar's, and our flush, at two sizes.

    export_bench.py PEER_EXPORT FOLDER

Both write the same scene from memory to a string. Pixar has two ways: a stage, which it flattens
first, and a bare layer. Ours are medians; Pixar's are its best of two.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from pxr import Usd

SIZES = (10_000, 100_000)


def best_of_two(export: Callable[[], str], prims: int) -> float:
    times = []
    for _ in range(2):
        start = time.perf_counter()
        text = export()
        times.append(time.perf_counter() - start)
        assert text.count("xformOp:scale = ") == prims
    return min(times)


def main() -> None:
    ours, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    print("| Prims | Export | Pixar's stage | Pixar's layer ", end="")
    print("| Flush 100 moved | Flush 100 reparented | Text of 100 edits |")
    print("| --- " * 7 + "|")
    for prims in SIZES:
        file = folder / f"{prims}.usda"
        printed = subprocess.run([ours, str(prims), file], check=True, stdout=subprocess.PIPE)
        export, *small = map(float, printed.stdout.split())
        stage = Usd.Stage.Open(str(file))
        pixar = [best_of_two(it.ExportToString, prims) for it in (stage, stage.GetRootLayer())]
        cells = [f"{prims:,}", f"{export * 1e3:.1f} ms"]
        cells += [f"{seconds * 1e3:.0f} ms ({seconds / export:.0f}x)" for seconds in pixar]
        cells += [f"{seconds * 1e6:.0f} µs" for seconds in small]
        print("| " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
