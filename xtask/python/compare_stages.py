"""Compares every prim, value and target of some stages with Pixar's.

    compare_stages.py DESCRIBE_STAGES FILE...

DESCRIBE_STAGES is the example of that name in `usd_stage`. A FILE may be a .txt list of files.
"""

import json
import multiprocessing
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Pcp, Sdf, Tf, Usd, UsdUtils, Work

from random_stage import Request

LISTED = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimIsDefined & ~Usd.PrimIsAbstract)
EVERY = Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)
AGREES, NO_ANSWER = "agrees", "no answer"
LOOPS = (Pcp.ErrorArcCycle, Pcp.ErrorSublayerCycle)


def plain(value: Any) -> Any:
    """A value as `describe_stages` prints it: text, lists of text, or a flat list of numbers."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Sdf.AssetPath):
        return value.authoredPath
    if isinstance(value, Sdf.Path | Sdf.PathExpression | Sdf.OpaqueValue | Sdf.UnregisteredValue):
        return None
    if isinstance(value, Gf.Quatd | Gf.Quatf | Gf.Quath):
        return [value.real, *value.imaginary]
    name = type(value).__name__
    if name in ("TokenArray", "StringArray", "AssetPathArray"):
        return [plain(item) for item in value]
    if name.startswith(("Quat", "TimeCodeArray", "DurationArray")):
        return [number for item in value for number in plain(item)]
    return np.array(float(value) if name in ("TimeCode", "Duration") else value, float).ravel()


def same(want: Any, got: Any) -> bool:
    if isinstance(want, dict):
        return isinstance(got, dict) and all(same(want.get(k), got.get(k)) for k in want | got)
    if isinstance(want, np.ndarray) or (
        want and isinstance(want, list) and isinstance(want[0], float)
    ):
        if not isinstance(got, list) or len(got) != len(want):
            return False
        # JSON has no infinities.
        finite = np.where(np.isfinite(want), want, np.nan)
        return bool(np.allclose(finite, np.array(got, float), 1e-5, 1e-6, equal_nan=True))
    return bool(want == got)


def is_on_curve(want: Any, got: Any) -> bool:
    """Pixar solves a steep Bezier curve to five digits, and a `half` may then round either way."""
    return want is not None and got is not None and bool(np.allclose(want, got, 1e-3, 1e-3))


def open_stage(request: Request) -> Any:
    session = Sdf.Layer.CreateAnonymous()
    for path, variant_set, variant in request.variants:
        Sdf.CreatePrimInLayer(session, path).variantSelections[variant_set] = variant
    load = Usd.Stage.LoadAll if request.load_payloads else Usd.Stage.LoadNone
    return Usd.Stage.Open(Sdf.Layer.FindOrOpen(str(request.file)), session, load)


def settled(targets: list[Any], prim: Any) -> list[str]:
    """Drops the targets that lead out of an instance.

    Those depend on which of the instances a prototype is composed under, and that is not defined.
    """
    if prim.IsInstanceProxy():
        instance = prim.GetParent()
        while not instance.IsInstance():
            instance = instance.GetParent()
        targets = [path for path in targets if Sdf.Path(path).HasPrefix(instance.GetPath())]
    return [str(path) for path in targets]


def prim_difference(prim: Any, ours: dict[str, Any], times: list[float]) -> str | None:
    schemas = prim.GetMetadata("apiSchemas")
    definition = prim.GetPrimDefinition()
    checks = [
        ("type", prim.GetTypeName(), ours["type"]),
        ("instance", prim.IsInstance(), ours["instance"]),
        ("proxy", prim.IsInstanceProxy(), ours["proxy"]),
        ("properties", sorted(prim.GetAuthoredPropertyNames()), list(ours["properties"])),
    ]
    # Schemas add values of their own, which a stage of ours knows nothing of.
    if not definition.GetAppliedAPISchemas():
        checks.insert(
            0, ("apiSchemas", schemas and list(schemas.GetAppliedItems()), ours["apiSchemas"])
        )
    custom = plain(prim.GetCustomData())
    for key in ("userDocBrief", "apiSchemaOverridePropertyNames"):
        custom.pop(key, None)
    checks.append(("customData", custom, ours["customData"] or {}))
    for name, (targets, values) in ours["properties"].items():
        if relationship := prim.GetRelationship(name):
            checks.append((name, settled(relationship.GetTargets(), prim), settled(targets, prim)))
        elif attribute := prim.GetAttribute(name):
            checks.append((name, settled(attribute.GetConnections(), prim), settled(targets, prim)))
            curved = attribute.HasSpline()
            for time, value in zip(times, values, strict=False):
                authored = attribute.GetResolveInfo(time).HasAuthoredValue()
                want = plain(attribute.Get(time)) if authored else None
                if not (curved and is_on_curve(want, value)):
                    checks.append((f"{name} at {time}", want, value))
    wrong = (f"{what} is {got}, not {want}" for what, want, got in checks if not same(want, got))
    return next(wrong, None)


def difference(
    stage: Any, ours: dict[str, Any], times: list[float]
) -> tuple[list[str], str] | None:
    """The first way in which our description differs from Pixar's stage, and the paths at fault."""
    if any(isinstance(error, LOOPS) for error in stage.GetCompositionErrors()):
        return None if "loop" in ours.get("error", "") else ([], "Pixar finds a loop")
    if "error" in ours:
        return [], ours["error"]
    prims = {str(prim.GetPath()): prim for prim in stage.Traverse(LISTED)}
    paths = [prim["path"] for prim in ours["prims"]]
    for want, got in zip([*prims, "/"], [*paths, "/"], strict=False):
        if want != got:
            return [want, got], f"{got} is listed in place of {want}"
    for prim in ours["prims"]:
        if wrong := prim_difference(prims[prim["path"]], prim, times):
            return [prim["path"]], f"{prim['path']}: {wrong}"
    return None


def is_ambiguous(stage: Any, path: str) -> bool:
    """Whether `path` is in a prototype that depends on which instance it is composed under.

    Classes that are implied around an instance can make it so, and the choice is not defined.
    """

    def alone(instance: Any) -> list[list[object]]:
        mask = Usd.StagePopulationMask([instance.GetPath()])
        masked = Usd.Stage.OpenMasked(stage.GetRootLayer(), stage.GetSessionLayer(), mask)
        masked.SetLoadRules(stage.GetLoadRules())
        below = list(Usd.PrimRange(masked.GetPrimAtPath(instance.GetPath()), EVERY))[1:]
        return [[(spec.layer, spec.path) for spec in prim.GetPrimStack()] for prim in below]

    instances = [prim for prim in stage.Traverse(EVERY) if prim.IsInstance()]
    for above in instances:
        if path.startswith(f"{above.GetPath()}/"):
            own = alone(above)
            if any(
                alone(twin) != own
                for twin in instances
                if twin.GetPrototype() == above.GetPrototype()
            ):
                return True
    return False


def verdict(request: Request, ours: dict[str, Any]) -> str:
    """`AGREES`, `NO_ANSWER`, or the difference."""
    quiet = UsdUtils.CoalescingDiagnosticDelegate()
    try:
        stage = open_stage(request)
        paths, found = difference(stage, ours, request.times) or ([], AGREES)
        return NO_ANSWER if any(is_ambiguous(stage, path) for path in paths) else found
    except Tf.ErrorException as error:
        return NO_ANSWER if "Failed verification" in str(error) else f"Pixar fails: {error}"
    finally:
        quiet.TakeUncoalescedDiagnostics()


class Tally:
    """What the comparisons so far have come to.

    On some tangles of classes Pixar fails its own assertions, or never finishes. So it runs in a
    process of its own, which has `patience` seconds for a stage.
    """

    def __init__(self, describer: str, patience: float) -> None:
        self.describer, self.patience = describer, patience
        self.agreeing = self.prims = self.loops = self.unjudged = 0
        self.differing: list[Request] = []
        self.start_pixar()

    def start_pixar(self) -> None:
        self.pixar = multiprocessing.get_context("spawn").Pool(1)
        self.pixar.apply(warm_up)

    def judge(self, request: Request, ours: dict[str, Any]) -> str:
        if "`arcs` limit" in ours.get("error", ""):
            return NO_ANSWER
        try:
            return self.pixar.apply_async(verdict, (request, ours)).get(self.patience)
        except multiprocessing.TimeoutError:
            self.pixar.terminate()
            self.start_pixar()
            return NO_ANSWER

    def compare(self, requests: list[Request]) -> None:
        """Prints each difference."""
        lines = "".join(json.dumps({**vars(r), "file": str(r.file)}) + "\n" for r in requests)
        described = subprocess.check_output([self.describer], input=lines, text=True, timeout=600)
        for request, line in zip(requests, described.split("\n")[:-1], strict=True):
            ours = json.loads(line)
            found = self.judge(request, ours)
            if found == NO_ANSWER:
                self.unjudged += 1
            elif found == AGREES:
                self.agreeing += 1
                self.loops += "error" in ours
                self.prims += len(ours.get("prims", []))
            else:
                self.differing.append(request)
                options = [*request.variants, *([] if request.load_payloads else ["unloaded"])]
                print(request.file, *options, found[:400], sep=": ", flush=True)

    def finish(self) -> str:
        self.pixar.terminate()
        return (
            f"{self.agreeing} stages agree with Pixar ({self.prims} prims, {self.loops} loops), "
            f"{len(self.differing)} differ, {self.unjudged} are too tangled to judge"
        )


def warm_up() -> None:
    Work.SetConcurrencyLimit(1)
    Usd.Stage.CreateInMemory().DefinePrim("/A", "Xform")


def main() -> int:
    describer, *given = sys.argv[1:]
    files = []
    for path in map(Path, given):
        names = path.read_text().splitlines() if path.suffix == ".txt" else [path.name]
        files += [path.parent / name for name in names]
    tally = Tally(describer, patience=120)
    tally.compare([Request(file, [0.0, 1.5, 24.25]) for file in files])
    print(f"compare: {tally.finish()}")
    return 0 if tally.agreeing == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
