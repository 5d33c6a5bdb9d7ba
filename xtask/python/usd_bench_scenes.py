"""The stages of `cargo xtask bench usd`. Every prim is an Xform with three ops of its own."""

import random
from collections.abc import Iterator
from pathlib import Path

from pxr import Sdf

SCENES = ["flat-usda", "flat-usdc", "references", "instances"]
HEADER = '#usda 1.0\n(\n    defaultPrim = "P0"\n    metersPerUnit = 1\n    upAxis = "Y"\n)\n\n'
ORDER = '["xformOp:translate", "xformOp:rotateXYZ", "xformOp:scale"]'
FAN_OUT = 10
ASSETS = 16


def tree(count: int, rng: random.Random, leaves: Iterator[str], index: int = 0) -> list[str]:
    """The lines of prim `index` in a full tree of `count` prims. Leaves get the next metadata."""

    def vector(low: float, high: float) -> str:
        return str(tuple(round(rng.uniform(low, high), 4) for _ in range(3)))

    children = range(index * FAN_OUT + 1, min((index + 1) * FAN_OUT + 1, count))
    body = [
        f"double3 xformOp:translate = {vector(-10, 10)}",
        f"float3 xformOp:rotateXYZ = {vector(-180, 180)}",
        f"float3 xformOp:scale = {vector(0.8, 1.2)}",
        f"uniform token[] xformOpOrder = {ORDER}",
    ]
    metadata = "" if children else next(leaves, "")
    for child in children:
        body += tree(count, rng, leaves, child)
    return [f'def Xform "P{index}"{metadata}', "{", *("    " + line for line in body), "}"]


def write(file: Path, lines: list[str]) -> None:
    text = HEADER + "\n".join(lines) + "\n"
    if file.suffix == ".usda":
        file.write_text(text)
    else:
        layer = Sdf.Layer.CreateAnonymous(".usda")
        layer.ImportFromString(text)
        layer.Export(str(file))


def stage(folder: Path, scene: str, prims: int) -> Path:
    """Returns a stage of exactly `prims` prims, and writes it if it is not there."""
    file = folder / f"{scene}-{prims}.{'usda' if scene == 'flat-usda' else 'usdc'}"
    if file.exists() and file.stat().st_mtime > Path(__file__).stat().st_mtime:
        return file
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(prims)
    # Each arc brings in the prims below the root of an asset.
    arcs, size, extra = {
        "references": (prims // 10, 9, ""),
        "instances": (prims * 9 // 20, 2, "; instanceable = true"),
    }.get(scene, (0, 1, ""))
    assets = [f"{file.stem}-asset{n}.usdc" for n in range(ASSETS if arcs else 0)]
    for asset in assets:
        write(folder / asset, tree(size, rng, iter([])))
    leaves = (f" (references = @./{rng.choice(assets)}@{extra})" for _ in range(arcs))
    write(file, tree(prims - arcs * (size - 1), rng, leaves))
    return file
