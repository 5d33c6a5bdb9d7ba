"""Times file to world matrices in Renew, Pixar and the openusd crate, and checks their output."""

import argparse
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from usd_bench_scenes import SCENES, stage

# The most that an element may differ from Pixar's. Ours are floats, and positions reach 100.
TOLERANCE = 1e-3


@dataclass(order=True)
class Result:
    seconds: float
    peak_bytes: float
    open_seconds: float = 0

    def __str__(self) -> str:
        return f"{self.seconds * 1e3:,.0f} ms, {self.peak_bytes / 2**20:,.0f} MiB"


def measure(command: list[str], file: Path, out: Path, timeout: float | None = None) -> Result:
    output = subprocess.check_output([*command, file, out], text=True, timeout=timeout)
    return Result(*map(float, output.split()))


def wrong(out: Path, expected: Path, prims: int) -> int:
    """Counts the prims whose matrix is not Pixar's; all of them, if any is missing."""
    ours, theirs = (np.fromfile(file, "<f8").reshape(-1, 16) for file in (out, expected))
    if not len(ours) == len(theirs) == prims:
        return prims
    return int((~(np.abs(ours - theirs) <= TOLERANCE).all(axis=1)).sum())


def row(args: argparse.Namespace, scene: str, prims: int) -> str:
    file = stage(args.folder, scene, prims)
    out, expected = args.folder / "matrices", args.folder / "pixar-matrices"
    script = str(Path(__file__).with_name("usd_bench_pixar.py"))
    pixars, renews = [], []
    for _ in range(args.runs):
        pixars.append(measure([sys.executable, script], file, expected))
        renews.append(measure([args.readers, "renew"], file, out))
        if misplaced := wrong(out, expected, prims):
            sys.exit(f"{file}: Renew and Pixar disagree on {misplaced} prims")
    pixar, renew = min(pixars), min(renews)
    try:
        crate = str(measure([args.readers, "openusd"], file, out, args.patience))
        if misplaced := wrong(out, expected, prims):
            crate += f", {misplaced:,} prims wrong"
    except subprocess.TimeoutExpired:
        crate = f"over {args.patience:g} s"
    cells = [scene, f"{prims:,}", renew, pixar, f"{pixar.open_seconds * 1e3:,.0f} ms", crate]
    return "| " + " | ".join(map(str, cells)) + f" | {pixar.seconds / renew.seconds:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser("cargo xtask bench usd", description=__doc__)
    parser.add_argument("readers", help=argparse.SUPPRESS)
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--scene", choices=SCENES, nargs="+", default=SCENES)
    parser.add_argument("--prims", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--runs", type=int, default=3, help="of Renew and Pixar; the best counts")
    parser.add_argument("--patience", type=float, default=120, help="seconds for openusd's run")
    args = parser.parse_args()
    print("| Scene | Prims | Renew | Pixar | Pixar's open alone | openusd | Pixar / Renew |")
    print("| --- | --: | --: | --: | --: | --: | --: |")
    for scene in args.scene:
        for prims in args.prims:
            print(row(args, scene, prims), flush=True)


if __name__ == "__main__":
    main()
