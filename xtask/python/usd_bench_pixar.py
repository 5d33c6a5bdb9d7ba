"""Takes FILE to world matrices with Pixar on one thread, as `benches/peers/usd` does with others.

Prints the seconds, the growth of peak memory in bytes, and the seconds of opening alone, which
Python's loop has no part in. The matrices go to OUT.
"""

import sys
import time
from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom, Work


def memory(field: str) -> int:
    """Returns a size in bytes from Linux's account of this process, or zero on other systems."""
    status = Path("/proc/self/status")
    return int(status.read_text().split(field)[1].split()[0]) * 1024 if status.exists() else 0


def main(file: str, out: str) -> None:
    Work.SetConcurrencyLimit(1)
    # Loading the library and its schemas is not charged to Pixar.
    UsdGeom.Xform.Define(warm := Usd.Stage.CreateInMemory(), "/Warm").AddTranslateOp()
    del warm
    resident, start = memory("VmRSS:"), time.perf_counter()

    stage = Usd.Stage.Open(file)
    opened = time.perf_counter()
    place = UsdGeom.XformCache(0).GetLocalToWorldTransform
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        place(prim)
    print(time.perf_counter() - start, memory("VmHWM:") - resident, opened - start)

    prims = stage.Traverse(Usd.TraverseInstanceProxies())
    np.array([memoryview(place(prim)) for prim in prims], dtype="<f8").tofile(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
