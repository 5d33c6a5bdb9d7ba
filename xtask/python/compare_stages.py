"""Compares every prim, value and target of some stages with Pixar's.

    compare_stages.py DESCRIBE_STAGES FILE...

DESCRIBE_STAGES is the example of that name in `usd_stage`. A FILE may be a .txt list of files.
"""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Pcp, Sdf, Tf, Usd, UsdUtils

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
    """Pixar's stage, or None if one of its internal assertions fails."""
    session = Sdf.Layer.CreateAnonymous()
    for path, variant_set, variant in request.variants:
        Sdf.CreatePrimInLayer(session, path).variantSelections[variant_set] = variant
    load = Usd.Stage.LoadAll if request.load_payloads else Usd.Stage.LoadNone
    try:
        return Usd.Stage.Open(Sdf.Layer.FindOrOpen(str(request.file)), session, load)
    except Tf.ErrorException as error:
        if "Failed verification" in str(error):
            return None
        raise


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
    custom.pop("userDocBrief", None)
    checks.append(("customData", custom, ours["customData"] or {}))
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


def difference(stage: Any, ours: dict[str, Any], times: list[float]) -> str | None:
    """The first way in which our description of a stage differs from Pixar's stage."""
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
        if wrong := prim_difference(prims[prim["path"]], prim, times):
            return f"{prim['path']}: {wrong}"
    return None


@dataclass
class Tally:
    """What the comparisons so far have come to."""

    agreeing: int = 0
    prims: int = 0
    loops: int = 0
    # Stages over their request's `most_arcs`, or on which one of Pixar's own assertions fails.
    tangled: int = 0
    differing: list[Request] = field(default_factory=list)

    def compare(self, describer: str, requests: list[Request]) -> None:
        """Prints each difference."""
        lines = "".join(json.dumps({**vars(r), "file": str(r.file)}) + "\n" for r in requests)
        described = subprocess.check_output([describer], input=lines, text=True, timeout=600)
        quiet = UsdUtils.CoalescingDiagnosticDelegate()
        for request, line in zip(requests, described.split("\n")[:-1], strict=True):
            ours = json.loads(line)
            stage = None if "`arcs` limit" in ours.get("error", "") else open_stage(request)
            if stage is None:
                self.tangled += 1
            elif wrong := difference(stage, ours, request.times):
                self.differing.append(request)
                print(f"{request.file}: {wrong[:400]}", flush=True)
            else:
                self.agreeing += 1
                self.loops += "error" in ours
                self.prims += len(ours.get("prims", []))
            quiet.TakeUncoalescedDiagnostics()

    def __str__(self) -> str:
        return (
            f"{self.agreeing} stages agree with Pixar ({self.prims} prims, {self.loops} loops), "
            f"{len(self.differing)} differ, {self.tangled} are too tangled to compare"
        )


def main() -> int:
    describer, *given = sys.argv[1:]
    files = []
    for path in map(Path, given):
        names = path.read_text().splitlines() if path.suffix == ".txt" else [path.name]
        files += [path.parent / name for name in names]
    tally = Tally()
    tally.compare(describer, [Request(file, [0.0, 1.5, 24.25]) for file in files])
    print(f"compare: {tally}")
    return 0 if tally.agreeing == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
