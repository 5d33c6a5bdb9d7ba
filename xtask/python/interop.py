"""Has Pixar's library confirm the override layers that random edits produce.

    interop.py DRIVER WORKSHOP FOLDER FIRST_SEED SEEDS

Each seed edits a stage, then edits the result again from another folder. The stage is the workshop,
the workshop as a package, a random layer stack, or the survey beside the workshop. Edits of the
survey move no prim's origin, which is checked in double precision.

Other seeds duplicate prims and change variants, payloads and references, in several sittings that
each save over the last. One run of 200 such saves must leave a layer of steady size.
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
SHOWROOM = "showroom.usda"
SITTINGS = 200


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


def listed(stage: Any) -> list[Any]:
    """Returns the prims, having unloaded the payloads that the layer marks."""
    wanted = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimIsDefined & ~Usd.PrimIsAbstract)
    marks = (prim.GetAttribute("renew:unloaded") for prim in stage.Traverse(wanted))
    stage.LoadAndUnload([], [mark.GetPrimPath() for mark in marks if mark and mark.Get()])
    return list(stage.Traverse(wanted))


def is_waiting(stage: Any, path: Any) -> bool:
    prim = stage.GetPrimAtPath(path)
    return bool(prim) and prim.HasDefiningSpecifier() and not prim.IsDefined()


def check_layer(source: Path, layer: Path, world: dict[str, Any], mode: str) -> None:
    before, after = Usd.Stage.Open(str(source)), Usd.Stage.Open(str(layer))
    # An edit that waits for its variant can refer to a prim of that variant.
    errors = (it for it in after.GetCompositionErrors() if not is_waiting(after, it.rootSite.path))
    expect([str(error) for error in errors], [], "composition errors")
    check_metadata(before, after)
    prims = listed(after)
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
        if mode in ("compose", "rounds"):
            expect(variants_of(prim), row["variants"], f"{prim} variants")
            if row["material"] and after.GetPrimAtPath(row["material"]).IsA(UsdShade.Material):
                expect(material_of(prim), row["material"], f"{prim} material")
        elif row["source"]:
            check_survival(before.GetPrimAtPath(row["source"]), prim, set(row["values"]), moved)


def contents(folder: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def drive(driver: str, source: Path, layer: Path, *args: int | str) -> dict[str, Any]:
    untouched = contents(source.parent)
    command = [driver, str(source), str(layer), *map(str, args)]
    world: dict[str, Any] = json.loads(subprocess.check_output(command))
    if contents(source.parent) != untouched:
        raise Differs("the source's files changed")
    return world


def run_sittings(driver: str, source: Path, folder: Path, seed: int, tally: Counter[str]) -> None:
    layer = folder / "edits.usda"
    folder.mkdir(parents=True)
    for sitting in range(3):
        world = drive(driver, source, layer, 10 * seed + sitting, 8, "compose")
        if "prims" not in world:
            tally["refused"] += 1
            return
        check_layer(source, layer, world, "compose")
        tally["confirmed"] += 1


def run_rounds(driver: str, source: Path, folder: Path, seed: int, tally: Counter[str]) -> None:
    layer = folder / "edits.usda"
    folder.mkdir(parents=True)
    world = drive(driver, source, layer, seed, SITTINGS, "rounds")
    check_layer(source, layer, world, "rounds")
    stage = Usd.Stage.Open(str(layer))
    expect(len(stage.GetLayerStack(includeSessionLayers=False)), 2, "layers")
    ball = stage.GetPrimAtPath("/Room/Ball1")
    expect(ball.GetAttribute("maker").Get(), "Ada", "the last duplicate's maker")
    early, late = max(world["sizes"][:20]), max(world["sizes"][20:])
    # Numbers gain and lose digits.
    if late > 1.2 * early:
        raise Differs(f"the layer has grown from {early} bytes to {late}")
    print(f"interop: {SITTINGS} saves in place: at most {early} bytes in the first 20, then {late}")
    tally["confirmed"] += 1


def run_seed(driver: str, source: Path, folder: Path, seed: int, tally: Counter[str]) -> None:
    # With no edits, this compares the import itself.
    edits = 0 if seed < 3 else 1 + seed % 17
    mode = "still" if source.name == SURVEY else "any"
    for layer in (folder / "first/edits.usda", folder / "second one/deeper/edits.usda"):
        layer.parent.mkdir(parents=True)
        world = drive(driver, source, layer, seed, edits, mode)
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
    showroom = workshop.with_name(SHOWROOM)
    runs = [(run_rounds, 0), *((run_seed, seed) for seed in range(first, first + seeds))]
    runs += [(run_sittings, seed) for seed in range(first, first + seeds // 3)]
    for run, seed in runs:
        here = folder / f"{run.__name__}{seed}"
        source = package if seed % 10 == 1 else workshop
        if run is not run_seed:
            source = workshop if seed % 3 == 1 else showroom
        elif seed % 6 == 3:
            source = workshop.with_name(SURVEY)
        elif seed % 3 == 2:
            source = random_source(seed, here)
        try:
            run(driver, source, here, seed, tally)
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
