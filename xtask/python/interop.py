"""Has Pixar's library confirm the override layers that random edits produce.

    interop.py DRIVER WORKSHOP FOLDER FIRST_SEED SEEDS

Each seed edits a stage, then edits the result again from another folder. The stage is the workshop,
the workshop as a package, a random layer stack, or the survey beside the workshop. Edits of the
survey move no prim's origin, which is checked in double precision.
"""

import contextlib
import itertools
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Sdf, Tf, Usd, UsdGeom, UsdShade, UsdUtils

from random_stage import write_stage

Z_UP_TO_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])
# What the world holds, and the driver therefore reports, or what follows from that.
OWNED = ("xformOp", "visibility", "renew:", "extent", "primvars:normals")
# Stage metadata that follows a prim, holds in any layer, or can be read only from the layer.
NOT_REPEATED = {"defaultPrim", "primOrder", "subLayers", "subLayerOffsets", "comment"}
SURVEY = "survey.usda"


class Differs(Exception):
    """The first difference between the world and Pixar's reading of the layer."""


def expect(got: Any, want: Any, what: str) -> None:
    if got != want:
        raise Differs(f"{what}: Pixar has {got}, not {want}")


def check_frame(stage: Any, prims: list[Any], frame: dict[str, Any]) -> None:
    time, unit = Usd.TimeCode(frame["time"]), UsdGeom.GetStageMetersPerUnit(stage)
    to_world = np.diag([unit, unit, unit, 1.0])
    if UsdGeom.GetStageUpAxis(stage) == "Z":
        to_world = to_world @ Z_UP_TO_Y_UP
    cache = UsdGeom.XformCache(time)
    reach = max((np.abs(matrix).max() for matrix, _ in frame["states"]), default=0)
    for prim, (matrix, visible) in zip(prims, frame["states"], strict=True):
        if image := UsdGeom.Imageable(prim):
            expect(image.ComputeVisibility(time) != "invisible", visible, f"{prim} is visible")
        if prim.IsA(UsdGeom.Xformable):
            got = to_world @ np.array(cache.GetLocalToWorldTransform(prim)).T
            want = np.reshape(matrix, (4, 4)).T
            if not np.allclose(got, want, rtol=0, atol=1e-4 * reach):
                raise Differs(f"{prim} at {time}: Pixar has\n{got}\nnot\n{want}")


def check_values(prim: Any, values: dict[str, Any], time: float) -> None:
    """Compares a mesh, shape, light or camera, with the schemas' fallback values."""
    for name, want in values.items():
        stronger = prim.GetAttribute("primvars:normals") if name == "normals" else None
        attribute = stronger if stronger and stronger.HasValue() else prim.GetAttribute(name)
        if not attribute:
            continue
        primvar = UsdGeom.Primvar(attribute)
        got = primvar.ComputeFlattened(time) if primvar else attribute.Get(time)
        if isinstance(want, str) or want is None or got is None:
            expect(got, want or None, f"{prim} {name}")
        elif not np.allclose(np.ravel(got), want) or np.size(got) != np.size(want):
            raise Differs(f"{prim} {name}: Pixar has {got}, not {want}")


def links(prop: Any) -> list[Any]:
    return list(prop.GetTargets() if isinstance(prop, Usd.Relationship) else prop.GetConnections())


def material_of(prim: Any) -> Any:
    return UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0].GetPath()


def variants_of(prim: Any) -> dict[str, str]:
    """Returns the selections that took effect."""
    sets = prim.GetVariantSets()
    return {name: sets.GetVariantSelection(name) for name in sets.GetNames()}


def check_survival(before: Any, after: Any, edited: set[str], moved: dict[Any, Any]) -> None:
    """Checks that all that the world does not hold is as it was, wherever the prim has gone."""
    expect(after.GetTypeName(), before.GetTypeName(), f"{after} type")
    expect(variants_of(after), variants_of(before), f"{after} variants")
    if before.IsA(UsdGeom.Gprim) and (material := moved.get(material_of(before))):
        expect(material_of(after), material, f"{after} material")
    for old in before.GetAuthoredProperties():
        name = old.GetName()
        if name.startswith(OWNED):
            continue
        if not (new := after.GetProperty(name)):
            raise Differs(f"{after} lost {name}")
        if isinstance(old, Usd.Attribute) and name not in edited:
            for time in (0, 7.5):
                expect(new.Get(time), old.Get(time), f"{after} {name}")
        # A link to a prim that was removed leads nowhere, as it would in any layer.
        for target, now in zip(links(old), links(new), strict=True):
            prim_path = target.GetPrimPath()
            if prim_path in moved:
                expect(now, target.ReplacePrefix(prim_path, moved[prim_path]), f"{after} {name}")


def check_metadata(before: Any, after: Any) -> None:
    for key in {*before.GetRootLayer().pseudoRoot.ListInfoKeys()} - NOT_REPEATED:
        old, new = (stage.GetMetadata(key) for stage in (before, after))
        if isinstance(old, Sdf.AssetPath):
            old, new = old.resolvedPath, new.resolvedPath
        expect(new, old, key)
    expect(after.GetRootLayer().comment, before.GetRootLayer().comment, "comment")


def check_origins(before: Any, after: Any, moved: dict[Any, Any]) -> None:
    cache = [UsdGeom.XformCache(before.GetStartTimeCode()) for _ in range(2)]
    for old, new in moved.items():
        if (prim := after.GetPrimAtPath(new)).IsA(UsdGeom.Xformable):
            want = cache[0].GetLocalToWorldTransform(before.GetPrimAtPath(old)).ExtractTranslation()
            got = cache[1].GetLocalToWorldTransform(prim).ExtractTranslation()
            if (got - want).GetLength() > 1e-5:
                raise Differs(f"{prim}: Pixar has it at {got}, not {want}")


def check_layer(source: Path, layer: Path, world: dict[str, Any], mode: str) -> None:
    before, after = Usd.Stage.Open(str(source)), Usd.Stage.Open(str(layer))
    expect([str(error) for error in after.GetCompositionErrors()], [], "composition errors")
    check_metadata(before, after)
    prims = list(after.Traverse(Usd.TraverseInstanceProxies()))
    rows = world["prims"]
    expect([str(prim.GetPath()) for prim in prims], [row["path"] for row in rows], "prims")
    for frame in world["frames"]:
        check_frame(after, prims, frame)
    moved = {Sdf.Path(row["source"]): Sdf.Path(row["path"]) for row in rows if row["source"]}
    if mode == "still":
        check_origins(before, after, moved)
    for prim, row in zip(prims, rows, strict=True):
        expect(prim.GetMetadata("kind") or "", row["kind"], f"{prim} kind")
        check_values(prim, row["values"], world["time"])
        if row["source"]:
            check_survival(before.GetPrimAtPath(row["source"]), prim, set(row["values"]), moved)


def contents(folder: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def run_seed(driver: str, source: Path, folder: Path, seed: int, tally: Counter[str]) -> None:
    # With no edits, this compares the import itself.
    edits = 0 if seed < 3 else 1 + seed % 17
    mode = "still" if source.name == SURVEY else "any"
    for layer in (folder / "first/edits.usda", folder / "second one/deeper/edits.usda"):
        layer.parent.mkdir(parents=True)
        untouched = contents(source.parent)
        command = [driver, str(source), str(layer), str(seed), str(edits), mode]
        world = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        if contents(source.parent) != untouched:
            raise Differs("the source's files changed")
        if verdict := next((key for key in ("refused", "skipped") if key in world), None):
            tally[verdict] += 1
            return
        check_layer(source, layer, world, mode)
        tally["confirmed"] += 1
        source, seed = layer, seed + 1_000_000


def random_source(seed: int, folder: Path) -> Path:
    """Writes random layer stacks until there is one that Pixar composes without an error."""
    for attempt in itertools.count():
        file = write_stage(1000 * seed + attempt, folder / f"source{attempt}").file
        with contextlib.suppress(Tf.ErrorException):
            stage = Usd.Stage.Open(str(file))
            if not stage.GetCompositionErrors():
                break
    return file


def main() -> int:
    driver, workshop, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    first, seeds = int(sys.argv[4]), int(sys.argv[5])
    shutil.rmtree(folder, ignore_errors=True)
    package = folder / "package/workshop.usdz"
    package.parent.mkdir(parents=True)
    UsdUtils.CreateNewUsdzPackage(str(workshop), str(package))

    # Keeps Pixar's warnings, about targets that random stages leave dangling, off stderr.
    _warnings = UsdUtils.CoalescingDiagnosticDelegate()
    tally: Counter[str] = Counter()
    for seed in range(first, first + seeds):
        here = folder / str(seed)
        source = package if seed % 10 == 1 else workshop
        if seed % 6 == 3:
            source = workshop.with_name(SURVEY)
        if seed % 3 == 2:
            source = random_source(seed, here)
        try:
            run_seed(driver, source, here, seed, tally)
            shutil.rmtree(here)
        except (
            Differs,
            ValueError,
            Tf.ErrorException,
            subprocess.CalledProcessError,
        ) as difference:
            tally["wrong"] += 1
            print(f"seed {seed}, in {here}: {difference}")
    print("interop:", ", ".join(f"{count} layers {verdict}" for verdict, count in tally.items()))
    # Refusing and skipping are allowed, but must not be how the test is passed.
    return 0 if not tally["wrong"] and tally["confirmed"] > 0.8 * tally.total() else 1


if __name__ == "__main__":
    sys.exit(main())
