"""Holds random scenes 10,000 km out, under turned parents, against Pixar's doubles.

    far.py RENEW FOLDER FIRST_SEED SEEDS

Each is listed about an origin among its prims: as it is, exported, edited, and served and joined.
Pixar reads the exported file and the edits too. Every prim near the origin must agree to 0.1 mm.
"""

import json
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Usd, UsdGeom

Matrix = NDArray[np.float64]
Places = dict[str, Matrix]

TOLERANCE = 1e-4
# How far from the origin, in metres, a prim is still judged.
NEAR = 100
FAR = 1e7
TIME = 3.7
Z_UP_TO_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])
DOUBLE, FLOAT = UsdGeom.XformOp.PrecisionDouble, UsdGeom.XformOp.PrecisionFloat


def vector(rng: random.Random, size: float) -> Matrix:
    return np.array([rng.uniform(-size, size) for _ in range(3)])


def to_world(stage: Any) -> Matrix:
    unit = UsdGeom.GetStageMetersPerUnit(stage)
    upright = Z_UP_TO_Y_UP if UsdGeom.GetStageUpAxis(stage) == "Z" else np.eye(4)
    return np.array(np.diag([unit, unit, unit, 1.0]) @ upright)


def matrix_of(prim: Any, cache: Any) -> Matrix:
    return np.array(to_world(prim.GetStage()) @ np.array(cache.GetLocalToWorldTransform(prim)).T)


def turn(rng: random.Random, xform: Any) -> None:
    """Adds a rotation in one of the ways that files have them."""
    angles, precision = vector(rng, 180), rng.choice([DOUBLE, FLOAT])
    rotation = Gf.Rotation(Gf.Vec3d(*vector(rng, 1)), angles[0])
    match rng.randrange(6):
        case 0:
            xform.AddOrientOp(DOUBLE).Set(rotation.GetQuat())
        case 1:
            # As if it had been through floats, and so is slightly sheared.
            rounded = Gf.Matrix4f(Gf.Matrix4d().SetRotate(rotation))
            xform.AddTransformOp().Set(Gf.Matrix4d(rounded))
        case 2:
            spin = xform.AddRotateYOp(DOUBLE)
            spin.Set(angles[0], 0)
            spin.Set(angles[1], 10)
        case 3:
            xform.AddRotateZXYOp(precision).Set((rng.choice([90, -90.000001]), *angles[1:]))
        case _:
            add = rng.choice([xform.AddRotateXYZOp, xform.AddRotateZYXOp, xform.AddRotateYZXOp])
            add(precision).Set(tuple(angles))
    if rng.random() < 0.3:
        scale = (1 + vector(rng, 0.2)) * [rng.choice([1, -1]), 1, 1]
        xform.AddScaleOp(precision).Set(tuple(scale))


def write_scene(rng: random.Random, file: Path, origin: Matrix) -> None:
    """Writes chains that start near the world's zero and end, by one or more leaps, at `origin`."""
    stage = Usd.Stage.CreateNew(str(file))
    UsdGeom.SetStageMetersPerUnit(stage, rng.choice([1, 0.01, 0.3048]))
    UsdGeom.SetStageUpAxis(stage, rng.choice(["Y", "Z"]))
    prims = [stage.GetPseudoRoot()]
    for number in range(40):
        parent = prims[0] if number < 2 else rng.choice(prims)
        path = parent.GetPath().AppendChild(f"N{number}")
        if number > 3 and rng.random() < 0.1:
            prims.append(UsdGeom.Scope.Define(stage, path).GetPrim())
            continue
        above = matrix_of(parent, UsdGeom.XformCache(TIME))
        targets = [above[:3, 3], above[:3, 3], origin, origin, vector(rng, FAR)]
        target = targets[[0, 2][number] if number < 2 else rng.randrange(5)] + vector(rng, 10)
        xform = UsdGeom.Xform.Define(stage, path)
        xform.AddTranslateOp().Set(tuple((np.linalg.inv(above) @ [*target, 1])[:3]))
        turn(rng, xform)
        prims.append(xform.GetPrim())
    stage.Save()


def pixar(file: Path) -> Places:
    """Returns each transformable prim's world matrix by its name, which no edit here changes."""
    stage, cache = Usd.Stage.Open(str(file)), UsdGeom.XformCache(TIME)
    prims = (prim for prim in stage.Traverse() if prim.IsA(UsdGeom.Xformable))
    return {prim.GetName(): matrix_of(prim, cache) for prim in prims}


def listed(lines: str, origin: Matrix) -> Places:
    places = {}
    for row in map(json.loads, lines.splitlines()):
        # JSON has the fewest digits that give the float.
        matrix = np.reshape(row["world"], (4, 4)).T.astype(np.float32).astype(np.float64)
        matrix[:3, 3] += origin
        places[row["path"].rsplit("/", 1)[1]] = matrix
    return places


def misses(got: Places, want: Places, origin: Matrix) -> Iterator[float]:
    """Yields how far off each near prim's origin is, or a point a metre from that."""
    for name, matrix in want.items():
        if np.linalg.norm(matrix[:3, 3] - origin) < NEAR:
            error = (got[name] - matrix)[:3]
            axes = np.linalg.norm(error[:, :3], axis=0) / np.linalg.norm(matrix[:3, :3], axis=0)
            yield float(np.linalg.norm(error[:, 3]) + axes.max())


def edits(rng: random.Random, file: Path, origin: Matrix) -> tuple[list[str], Places]:
    """Returns options of `renew edit`, and where they must leave each prim."""
    stage, want = Usd.Stage.Open(str(file)), pixar(file)
    prims = {prim.GetName(): prim for prim in stage.Traverse()}
    parents = {name: prim.GetParent().GetName() for name, prim in prims.items()}

    def lineage(name: str) -> list[str]:
        return [] if name == "/" else [name, *lineage(parents[name])]

    def path(name: str) -> str:
        return "/" if name == "/" else str(prims[name].GetPath())

    options = []
    for _ in range(4):
        name, parent = rng.choice(list(want)), rng.choice([*prims, "/"])
        if name not in lineage(parent):
            options += ["--move", f"{path(name)}={path(parent)}"]
            parents[name] = parent
    for name in rng.sample(list(want), 3):
        point = origin + vector(rng, 10)
        options += ["--position", f"{path(name)}={commas(point)}"]
        shift = point - want[name][:3, 3]
        for below in (it for it in want if name in lineage(it)):
            want[below][:3, 3] += shift
    return options, want


def commas(point: Matrix) -> str:
    return ",".join(map(repr, point.tolist()))


def run_seed(renew: str, folder: Path, seed: int) -> Iterator[tuple[str, list[float]]]:
    """Yields each way of reading the seed's scene, with its misses."""

    def run(*args: str | Path) -> str:
        return subprocess.run([renew, *args], capture_output=True, text=True, check=True).stdout

    def judge(got: Places, want: Places) -> list[float]:
        return list(misses(got, want, origin))

    rng = random.Random(seed)
    origin = vector(rng, 1)
    origin *= FAR / np.linalg.norm(origin)
    at, about = ["--time", str(TIME)], ["--json", "--origin", commas(origin)]
    scene, flat, layer = (folder / f"{name}.usda" for name in ["scene", "flat", "layer"])
    write_scene(rng, scene, origin)
    want = pixar(scene)
    yield "listed", judge(listed(run("tree", scene, *at, *about), origin), want)
    run("export", scene, "-o", flat, *at, *["--keep-units"] * (seed % 2))
    yield "exported, by Pixar", judge(pixar(flat), want)

    options, want = edits(rng, scene, origin)
    run("edit", scene, "-o", layer, *at, *options)
    yield "edited, by Pixar", judge(pixar(layer), want)
    yield "edited", judge(listed(run("tree", layer, *at, *about), origin), want)

    serve = [renew, "serve", str(layer), *at]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            url = server.stdout.readline().decode().strip() if server.stdout else ""
            joined = run("join", url, "--once", *about)
        finally:
            server.kill()
    yield "edited and joined", judge(listed(joined, origin), want)


def main() -> int:
    renew, folder, first, seeds = sys.argv[1], Path(sys.argv[2]), *map(int, sys.argv[3:5])
    shutil.rmtree(folder, ignore_errors=True)
    found: dict[str, list[float]] = {}
    wrong = 0
    for seed in range(first, first + seeds):
        here, faults = folder / str(seed), []
        here.mkdir(parents=True)
        try:
            for way, errors in run_seed(renew, here, seed):
                found.setdefault(way, []).extend(errors)
                if not np.max(errors) < TOLERANCE:
                    faults.append(f"{way}: off by {np.max(errors):.2g} m")
        except subprocess.CalledProcessError as error:
            faults.append(error.stderr)
        if faults:
            wrong += 1
            print(f"seed {seed}, in {here}: {'; '.join(faults)}")
        else:
            shutil.rmtree(here)
    for way, errors in found.items():
        print(f"far: {way}: {len(errors)} prims within {np.max(errors) * 1e3:.2g} mm")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
