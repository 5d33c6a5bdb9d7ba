"""Runs the checkers of a corpus of USD stages, and holds their results to our thresholds.

    corpus.py RENEW CORPUS SCRATCH

Each stage that is imported wrongly must also make `renew` print a warning or an error.
"""

import functools
import importlib
import math
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from pxr import Sdf, Tf, UsdUtils

# The stages of `edge` that use what we warn of and do not evaluate.
UNEVALUATED = ("array_edit.usda",)


def binary_name(name: str) -> str:
    """Pixar takes a `.usda` file to be text, and a `.usd` file to be either."""
    return f"{name}.usd" if name.endswith(".usda") else name


def rewrite_as_usdc(corpus: Path, copy: Path) -> list[Path]:
    """Has Pixar write every layer again as usdc. Returns the new root layers."""
    shutil.rmtree(copy, ignore_errors=True)
    for file in sorted(filter(Path.is_file, corpus.rglob("*"))):
        target = copy / binary_name(str(file.relative_to(corpus)))
        target.parent.mkdir(parents=True, exist_ok=True)
        if file.suffix not in (".usd", ".usda", ".usdc"):
            shutil.copyfile(file, target)
            continue
        try:
            layer = Sdf.Layer.OpenAsAnonymous(str(file))
            UsdUtils.ModifyAssetPaths(layer, binary_name)
            layer.Export(str(target), args={"format": "usdc"})
            assert target.read_bytes().startswith(b"PXR-USDC"), target
        except Tf.ErrorException:
            print(f"{file}: left out, because Pixar cannot rewrite it")
            target.unlink(missing_ok=True)
    roots = [copy / binary_name(line) for line in (corpus / "roots.txt").read_text().splitlines()]
    return [root for root in roots if root.exists()]


def differing(check: Callable[[str, Path], object], renew: str, files: list[Path]) -> list[Path]:
    found = []
    for file in files:
        try:
            check(renew, file)
        except Exception as error:  # The checker counts Pixar's refusals as differences too.
            found.append(file)
            print(f"{file}: {' '.join(str(error).split())[:300]}")
    return found


def is_silent(renew: str, file: Path) -> bool:
    return not subprocess.run([renew, "tree", file, "--json"], capture_output=True).stderr


def enough(what: str, files: list[Path], wrong: list[Path], need: float) -> bool:
    agree, least = len(files) - len(wrong), max(1, math.ceil(need))
    print(f"{what}: {agree} of {len(files)} agree with Pixar, and {least} must", flush=True)
    return agree >= least


def main() -> int:
    renew, folder, scratch = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder))
    checker = importlib.import_module("check")
    quiet = UsdUtils.CoalescingDiagnosticDelegate()
    corpus = checker.files_in(folder / "corpus/roots.txt")
    composition = checker.files_in(folder / "composition/roots.txt")
    edge = checker.files_in(folder / "edge")
    evaluated = [file for file in edge if file.name not in UNEVALUATED]

    silent = [file for file in edge if file.name in UNEVALUATED and is_silent(renew, file)]
    passed = True
    for name, files, need in [
        ("corpus", corpus, 0.99 * len(corpus)),
        ("composition", composition, len(composition) - 2),
        ("edge", evaluated, len(evaluated)),
        ("corpus as usdc", rewrite_as_usdc(folder / "corpus", scratch), 0.99 * len(corpus)),
    ]:
        wrong = differing(checker.check_import, renew, files)
        silent += [file for file in wrong if is_silent(renew, file)]
        passed &= enough(f"import of {name}", files, wrong, need)
    files = corpus + composition + edge
    wrong = differing(checker.check_export, renew, files)
    passed &= enough("export", files, wrong, 0.98 * len(files))

    looks = importlib.import_module("looks")
    files = corpus + checker.files_in(folder / "rigs") + checker.files_in(folder / "faults")
    for mode in ("import", "export"):
        wrong = differing(functools.partial(looks.check, mode), renew, files)
        passed &= enough(f"looks of {mode}", files, wrong, 0.98 * len(files))

    for file in silent:
        print(f"{file}: no warning says what was left out")
    quiet.TakeUncoalescedDiagnostics()
    return 0 if passed and not silent else 1


if __name__ == "__main__":
    sys.exit(main())
