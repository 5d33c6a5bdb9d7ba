"""Has Pixar write binary copies of layers, for our text and binary parsers to be compared on.

    usd_formats.py copies OUT FOLDER...   copy each layer, and one of random splines, into OUT;
                                          and print the pairs
    usd_formats.py fixtures FOLDER        write the binary test fixtures of usd_stage again

Pixar reads the usdc version to write from its environment once, so each version takes a process.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from pxr import Sdf, Tf

from random_spline import spline_layer

# Arrays changed in 0.5, 0.6 and 0.7, and payloads in 0.8.
VERSIONS = ["0.4.0", "0.5.0", "0.6.0", "0.7.0", "0.8.0", "0.16.0"]


def export(pairs: list[tuple[Path, Path]], version: str) -> list[str]:
    """Writes each source as its target, and returns a line for each pair that Pixar could write."""
    return subprocess.run(
        [sys.executable, __file__, "export"],
        input="".join(f"{source}\t{target}\n" for source, target in pairs),
        env=os.environ | {"USD_WRITE_NEW_USDC_FILES_AS_VERSION": version},
        capture_output=True,
        check=True,
        encoding="utf-8",
    ).stdout.splitlines()


def export_standard_input() -> None:
    for line in sys.stdin.read().splitlines():
        source, target = line.split("\t")
        try:
            Sdf.Layer.OpenAsAnonymous(source).Export(target)
            # When a value forces a later version midway, Pixar may write what it cannot read.
            Sdf.Layer.OpenAsAnonymous(target).ExportToString()
        except Tf.ErrorException:
            continue
        print(line)


def copies(out: Path, folders: list[Path]) -> None:
    files = sorted(file for folder in folders for file in folder.rglob("*.usd*") if file.is_file())
    # Text is the reference. A binary file may hold a value of another type than it declares.
    texts = [file for file in files if file.read_bytes().startswith(b"#usda")]
    out.mkdir(parents=True, exist_ok=True)
    texts.append(out / "splines.usda")
    texts[-1].write_text("\n".join(["#usda 1.0", *spline_layer(0, 1000), ""]))
    for version in VERSIONS:
        written = export([(f, out / f"{n}-{version}.usdc") for n, f in enumerate(texts)], version)
        print(f"usdc {version}: Pixar wrote {len(written)} of {len(texts)}", file=sys.stderr)
        print("\n".join(written))
        if not any(line.startswith(str(texts[-1])) for line in written):
            sys.exit(f"Pixar could not write {texts[-1]}")


def package(target: Path, entries: list[tuple[Path, str]]) -> None:
    with Sdf.ZipFileWriter.CreateNew(str(target)) as writer:
        for file, name in entries:
            writer.AddFile(str(file), name)


def fixtures(folder: Path) -> None:
    for name, versions in [
        ("values", VERSIONS[:4]),
        ("structure", ["0.4.0", "0.8.0"]),
        ("recent", VERSIONS[-1:]),
    ]:
        for version in versions:
            target = folder / f"{name}-{version.removesuffix('.0')}.usdc"
            if not export([(folder / f"{name}.usda", target)], version):
                sys.exit(f"Pixar could not write {target}")
    with tempfile.TemporaryDirectory() as scratch:
        inner = Path(scratch, "inner.usdz")
        package(inner, [(folder / "recent-0.16.usdc", "recent.usdc")])
        root = folder / "structure-0.8.usdc"
        package(folder / "nested.usdz", [(root, "root.usdc"), (inner, "pièces/inner.usdz")])


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["copies", out, *folders]:
            copies(Path(out), [Path(folder) for folder in folders])
        case ["fixtures", folder]:
            fixtures(Path(folder))
        case ["export"]:
            export_standard_input()
        case _:
            sys.exit(__doc__)
