"""Compares every prim, value and target of some stages with Pixar's.

    compare_stages.py DESCRIBE_STAGES FILE...

DESCRIBE_STAGES is the example of that name in `usd_stage`. A FILE may be a .txt list of files.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Pcp, Sdf, Usd, UsdUtils

from random_stage import Request

LISTED = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimIsDefined & ~Usd.PrimIsAbstract)
LOOPS = (Pcp.ErrorArcCycle, Pcp.ErrorSublayerCycle)


def plain(value: Any) -> Any:
    """A value as `describe_stages` prints it: text, lists of text, or a flat list of numbers."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Sdf.AssetPath):
        return value.authoredPath
    if isinstance(value, Sdf.PathExpression | Sdf.OpaqueValue):
        return None
    if isinstance(value, Gf.Quatd | Gf.Quatf | Gf.Quath):
        return [value.real, *value.imaginary]
    name = type(value).__name__
    if name in ("TokenArray", "StringArray", "AssetPathArray"):
        return [plain(item) for item in value]
    if name.startswith(("Quat", "TimeCodeArray")):
        return [number for item in value for number in plain(item)]
    return np.array(float(value) if name == "TimeCode" else value, float).ravel()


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


def open_stage(request: Request) -> Any:
    session = Sdf.Layer.CreateAnonymous()
    for path, variant_set, variant in request.variants:
        Sdf.CreatePrimInLayer(session, path).variantSelections[variant_set] = variant
    load = Usd.Stage.LoadAll if request.load_payloads else Usd.Stage.LoadNone
    return Usd.Stage.Open(Sdf.Layer.FindOrOpen(str(request.file)), session, load)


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
    if definition.GetMetadata("customData") is None:
        checks.append(
            ("customData", plain(prim.GetMetadata("customData") or {}), ours["customData"] or {})
        )
    for name, (targets, values) in ours["properties"].items():
        if relationship := prim.GetRelationship(name):
            checks.append((name, [str(path) for path in relationship.GetTargets()], targets))
        elif attribute := prim.GetAttribute(name):
            checks.append((name, [str(path) for path in attribute.GetConnections()], targets))
            for time, value in zip(times, values, strict=False):
                authored = attribute.GetResolveInfo(time).HasAuthoredValue()
                want = plain(attribute.Get(time)) if authored else None
                checks.append((f"{name} at {time}", want, value))
    wrong = (f"{what} is {got}, not {want}" for what, want, got in checks if not same(want, got))
    return next(wrong, None)


def difference(request: Request, ours: dict[str, Any]) -> str | None:
    """The first way in which our description of a stage differs from Pixar's stage."""
    stage = open_stage(request)
    if any(isinstance(error, LOOPS) for error in stage.GetCompositionErrors()):
        return None if "loop" in ours.get("error", "") else "Pixar finds a loop"
    if "error" in ours:
        return str(ours["error"])
    prims = {str(prim.GetPath()): prim for prim in stage.Traverse(LISTED)}
    paths = [prim["path"] for prim in ours["prims"]]
    for want, got in zip([*prims, "the end"], [*paths, "the end"], strict=False):
        if want != got:
            return f"{got} is listed in place of {want}"
    for prim in ours["prims"]:
        if wrong := prim_difference(prims[prim["path"]], prim, request.times):
            return f"{prim['path']}: {wrong}"
    return None


def compare(describer: str, requests: list[Request]) -> tuple[list[Request], int]:
    """Prints each difference. Returns the stages that differ, and the number of prims compared."""
    lines = "".join(json.dumps({**vars(r), "file": str(r.file)}) + "\n" for r in requests)
    described = subprocess.run(
        [describer], input=lines, stdout=subprocess.PIPE, text=True, check=True, timeout=100
    )
    quiet = UsdUtils.CoalescingDiagnosticDelegate()
    differing, prims = [], 0
    for request, line in zip(requests, described.stdout.split("\n")[:-1], strict=True):
        ours = json.loads(line)
        prims += len(ours.get("prims", []))
        if wrong := difference(request, ours):
            differing.append(request)
            print(f"{request.file}: {wrong[:400]}", flush=True)
        quiet.TakeUncoalescedDiagnostics()
    return differing, prims


def main() -> int:
    describer, *given = sys.argv[1:]
    files = []
    for path in map(Path, given):
        names = path.read_text().splitlines() if path.suffix == ".txt" else [path.name]
        files += [path.parent / name for name in names]
    differing, prims = compare(describer, [Request(file, [0.0, 1.5, 24.25]) for file in files])
    print(f"compare: {len(files) - len(differing)} of {len(files)} stages agree ({prims} prims)")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
