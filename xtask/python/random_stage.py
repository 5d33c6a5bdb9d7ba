"""Seeded random layer stacks with every kind of composition arc.

All layers draw on the same few names, so that opinions meet. Arcs lead to later layer stacks and
later names, so that most stages have no loop. Each spec prepends its own name to `apiSchemas`,
so the composed list spells out the order of strength.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from random_spline import Splines, spline_layer

ROOTS = "ABCD"
CHILDREN = "abc"
SETS = "uv"
VARIANTS = "xy"
ARCS = ["references", "payload", "inherits", "specializes", "variants"]
CURVES = ["double curve", "timecode cue", "duration span"]
TIMES = [-3.0, 0.0, 2.5, 6.0, 11.0, 30.0]
# A few seeds make classes imply one another without end, and Pixar then never finishes.
MOST_ARCS = 200


@dataclass
class Request:
    """A stage to open, and how."""

    file: Path
    times: list[float]
    load_payloads: bool = True
    most_arcs: int = 10_000
    variants: list[tuple[str, str, str]] = field(default_factory=list)


def block(opening: str, lines: Sequence[str], closing: str) -> list[str]:
    return [opening, *(f"    {line}" for line in lines), closing]


def listed(items: Sequence[object]) -> str:
    return f"[{', '.join(map(str, items))}]"


class Generator:
    def __init__(self, seed: int, folder: Path) -> None:
        self.random = Random(seed)
        # A stream of its own, so that a seed's arcs do not depend on its splines.
        self.splines = Splines(Random(-seed - 1))
        self.spline_odds = self.splines.random.choice([0.0, 0.15, 0.5])
        self.folder = folder
        self.stacks = self.random.randint(1, 4)
        self.stack = 0
        self.count = 0
        self.local_paths: list[str] = []
        # Each stage stresses a few features, since all at once would hide most behind the rest.
        weights = {arc: self.random.choice([0, 1, 2]) for arc in ARCS}
        total = max(sum(weights.values()), 3)
        self.odds = {arc: 0.55 * weight / total for arc, weight in weights.items()}
        self.odds["instanceable"] = self.random.choice([0.0, 0.0, 0.3])
        self.odds["clips"] = self.random.choice([0.0, 0.0, 0.0, 0.1])
        self.odds["subroot"] = self.random.choice([0.0, 0.2, 0.5])

    def chance(self, odds: float | str) -> bool:
        return self.random.random() < (self.odds[odds] if isinstance(odds, str) else odds)

    def unique(self) -> int:
        self.count += 1
        return self.count

    def some(self, names: str, odds: float) -> list[str]:
        shuffled = self.random.sample(names, len(names))
        return [name for name in shuffled if self.chance(odds)]

    def stage(self) -> Request:
        for stack in range(self.stacks):
            self.stack = stack
            self.layer(f"stack{self.stack}.usda", 0)
        request = Request(self.folder / "stack0.usda", TIMES, self.chance(0.9), MOST_ARCS)
        # Pixar gets a selection through a session layer, which must not add a prim of its own.
        if self.chance(0.2) and self.local_paths:
            choice = self.random.choice
            request.variants = [(choice(self.local_paths), choice(SETS), choice(VARIANTS))]
        return request

    def write(self, name: str, lines: list[str]) -> None:
        (self.folder / name).write_text("\n".join(["#usda 1.0", *lines, ""]))

    def layer(self, name: str, depth: int) -> None:
        metadata = [f'defaultPrim = "{self.path(ROOTS[-1]).removeprefix("/")}"']
        if self.chance(0.15):
            rate = self.random.choice(["timeCodesPerSecond", "framesPerSecond"])
            metadata.append(f"{rate} = {self.random.choice([12, 48])}")
        sublayers = [f"sub{self.unique()}.usda" for _ in range(2) if self.chance(0.3 - depth / 6)]
        for sublayer in sublayers:
            self.layer(sublayer, depth + 1)
        metadata.append(f"subLayers = {listed([f'@{s}@{self.offset()}' for s in sublayers])}")
        lines = block("(", metadata, ")") + self.reorder("rootPrims", ROOTS)
        for root in self.some(ROOTS, 0.5 if depth else 0.9):
            lines += self.prim([root], 0)
        self.write(name, lines)

    def reorder(self, what: str, names: str) -> list[str]:
        order = [f'"{name}"' for name in self.some(names, 0.7)]
        return [f"reorder {what} = {listed(order)}"] if order and self.chance(0.15) else []

    def offset(self) -> str:
        if self.chance(0.7):
            return ""
        choice = self.random.choice
        return f" (offset = {choice([-2, 0, 5])}; scale = {choice([0.5, 1, 2])})"

    def path(self, roots: str) -> str:
        path = "/" + self.random.choice(roots)
        while path.count("/") < 3 and self.chance("subroot"):
            path += "/" + self.random.choice(CHILDREN)
        return path

    def later_path(self, here: list[str]) -> str | None:
        """A later root prim, or a later sibling of this prim or of an ancestor; or one below."""
        level = self.random.randrange(len(here))
        names = CHILDREN if level else ROOTS
        later = names[names.index(here[level]) + 1 :]
        return "".join(f"/{name}" for name in here[:level]) + self.path(later) if later else None

    def reference(self, here: list[str]) -> str | None:
        if self.stack + 1 < self.stacks and self.chance(0.75):
            layer = self.random.randrange(self.stack + 1, self.stacks)
            # The target's classes are implied here, so those must be later names too.
            prim = f"<{self.path(ROOTS[ROOTS.index(here[0]) :])}>" if self.chance(0.85) else ""
            return f"@{self.random.choice(['', './'])}stack{layer}.usda@{prim}{self.offset()}"
        path = self.later_path(here)
        return path and f"<{path}>{self.offset()}"

    def edits(self, key: str, item: Callable[[], str | None]) -> list[str]:
        kinds = ["prepend ", "prepend ", "append ", "append ", "add ", "delete ", "reorder "]
        chosen = [""] if self.chance(0.3) else self.random.sample(kinds, self.random.randint(1, 2))
        lines = []
        for kind in dict.fromkeys(chosen):
            drawn = [item() for _ in range(self.random.randint(1, 2))]
            # Two spellings of one item in a list are an error in Pixar's parser.
            items = {text.replace("./", "").split(" (")[0]: text for text in drawn if text}
            if items:
                lines.append(f"{kind}{key} = {listed(list(items.values()))}")
        return lines

    def prim(self, here: list[str], variants: int) -> list[str]:
        if self.stack == 0 and not variants:
            self.local_paths.append("/" + "/".join(here))
        specifier = self.random.choices(["def", "over", "class"], [14, 5, 1])[0]
        kind = self.random.choice(["", "", "Xform ", "Scope "])
        return self.spec(f'{specifier} {kind}"{here[-1]}"', here, variants)

    def spec(self, header: str, here: list[str], variants: int) -> list[str]:
        def class_path() -> str | None:
            path = self.later_path(here)
            return path and f"<{path}>"

        name = self.unique()
        metadata = [f'prepend apiSchemas = ["S{name}"]']
        for key in ("references", "payload"):
            metadata += self.edits(key, lambda: self.reference(here)) if self.chance(key) else []
        for key in ("inherits", "specializes"):
            metadata += self.edits(key, class_path) if self.chance(key) else []
        for key, odds in (("instanceable", self.odds["instanceable"]), ("active", 0.04)):
            metadata += [f"{key} = {str(self.chance(0.7)).lower()}"] if self.chance(odds) else []
        if self.chance(0.2):
            entry = f"int {self.random.choice('ij')} = {name}"
            metadata += block(
                "customData = {", [entry, *block("dictionary d = {", [entry], "}")], "}"
            )
        metadata += self.clips() if self.chance("clips") else []

        body = self.properties(here) + self.reorder("nameChildren", CHILDREN)
        if self.chance("variants") or self.chance("variants") or self.chance("variants"):
            choices = [*VARIANTS * 5, ""]
            chosen = [f'string {s} = "{self.random.choice(choices)}"' for s in self.some(SETS, 0.7)]
            metadata += block("variants = {", chosen, "}")
        if variants < 2 and self.chance("variants"):
            metadata += self.edits("variantSets", lambda: f'"{self.random.choice(SETS)}"')
            for variant_set in self.some(SETS, 0.8):
                specs = [self.spec(f'"{v}"', here, variants + 1) for v in self.some(VARIANTS, 0.8)]
                if specs:
                    body += block(f'variantSet "{variant_set}" = {{', sum(specs, []), "}")
        for child in self.some(CHILDREN, [0.55, 0.3, 0][len(here) - 1] / (1 + variants)):
            body += self.prim([*here, child], variants)
        return block(f"{header} (", metadata, ")") + block("{", body, "}")

    def samples(self, value: Callable[[], object]) -> str:
        times = self.random.sample(range(-2, 14), self.random.randint(1, 3))
        samples = [f"{time}: {'None' if self.chance(0.1) else value()}" for time in times]
        return f"{{ {', '.join(samples)} }}"

    def splined(self, *attributes: str) -> list[str]:
        chosen = [name for name in attributes if self.splines.chance(self.spline_odds / 2)]
        return [f"{attribute}.spline = {self.splines.spline()}" for attribute in chosen]

    def properties(self, here: list[str]) -> list[str]:
        def numbers(count: int) -> tuple[float, ...]:
            return tuple(round(self.random.uniform(-0.7, 0.7), 3) for _ in range(count))

        def target() -> str:
            inside = "/" + here[0] + self.path(CHILDREN)
            # Where a target that leaves an instance ends up is not defined.
            outside = "/Outside" if self.odds["instanceable"] else self.path(ROOTS)
            path = inside if self.chance(0.6) else outside
            return f"<{path}{self.random.choice(['', '', '.value'])}>"

        values: dict[str, Callable[[], object]] = {
            "double value": self.unique,
            "timecode when": self.unique,
            "int count": self.unique,
            "quatf turn": lambda: numbers(4),
            "float2[] points": lambda: [numbers(2) for _ in range(self.random.randint(1, 2))],
        }
        lines = []
        for attribute, value in values.items():
            odds = 0.3 if attribute == "double value" else 0.04
            if self.chance(odds):
                lines.append(f"{attribute} = {'None' if self.chance(0.1) else value()}")
            if self.chance(odds):
                lines.append(f"{attribute}.timeSamples = {self.samples(value)}")
        lines += ["double clipped", *CURVES] if self.odds["clips"] else []
        lines += self.splined("double value", "timecode when", *CURVES)
        lines += ["double curve = AnimationBlock"] * self.splines.chance(self.spline_odds / 5)
        lines += self.edits("rel link", target) if self.chance(0.2) else []
        return lines

    def clip_layer(self, name: str, attributes: Callable[[], list[str]]) -> str:
        children = [block(f'over "{c}" {{', attributes(), "}") for c in self.some(CHILDREN, 0.7)]
        self.write(name, block('over "Clip" {', attributes() + sum(children, []), "}"))
        return f"@./{name}@"

    def clips(self) -> list[str]:
        def sampled() -> list[str]:
            names = [name for name in ("value", "clipped") if self.chance(0.7)]
            lines = [f"double {name}.timeSamples = {self.samples(self.unique)}" for name in names]
            if self.splines.chance(0.1):
                lines.append(f"{self.splines.random.choice(CURVES)}.timeSamples = {{ 1: 2, 7: 3 }}")
            return lines + self.splined("double value", *CURVES * 4)

        def declared() -> list[str]:
            default = f" = {self.unique()}" if self.chance(0.3) else ""
            lines = [f"double {name}{default}" for name in ("value", "clipped") if self.chance(0.8)]
            gap = self.splines.random.choice(
                ["", f"{self.splines.random.choice(starts)}: 0; post none"]
            )
            for curve in CURVES:
                lines += [f"{curve}{default}", f"{curve}.spline = {{ {gap} }}"]
            return lines

        stem = f"clip{self.unique()}"
        starts = sorted(self.random.sample(range(12), self.random.randint(1, 3)))
        assets = [self.clip_layer(f"{stem}.{start:02}.usda", sampled) for start in starts]
        fields = ['string primPath = "/Clip"']
        if self.chance(0.25):
            fields.append(f'string templateAssetPath = "./{stem}.##.usda"')
            fields += ["double templateStartTime = 0", "double templateEndTime = 11"]
            fields.append("double templateStride = 1")
            fields += ["double templateActiveOffset = -0.5"] if self.chance(0.3) else []
        else:
            fields.append(f"asset[] assetPaths = {listed(assets)}")
            active = [(start, self.random.randrange(len(assets))) for start in starts]
            fields.append(f"double2[] active = {listed(active)}")
            corners = sorted(self.random.sample([*range(0, 13, 3)] * 2, self.random.randint(0, 4)))
            times = [(corner, self.random.randrange(12)) for corner in corners]
            fields += [f"double2[] times = {listed(times)}"] if times else []
        if self.chance(0.6):
            manifest = self.clip_layer(f"{stem}.manifest.usda", declared)
            fields.append(f"asset manifestAssetPath = {manifest}")
        fields += ["bool interpolateMissingClipValues = true"] if self.chance(0.3) else []
        name = self.random.choice(["default", "other"])
        return block("clips = {", block(f"dictionary {name} = {{", fields, "}"), "}")


def write_stage(seed: int, folder: Path) -> Request:
    """Writes the layers of one stage into `folder`."""
    folder.mkdir(parents=True)
    return Generator(seed, folder).stage()


def write_splines(seed: int, folder: Path) -> Request:
    """Writes a stage of splines alone, to be sampled closely, and far beyond its knots."""
    folder.mkdir(parents=True)
    generator = Generator(seed, folder)
    generator.write("splines.usda", spline_layer(seed, 20))
    generator.write("root.usda", [f"(subLayers = [@splines.usda@{generator.offset()}])"])
    return Request(folder / "root.usda", [-1000.0, *(n / 2 for n in range(-40, 70)), 3.3, 1000.1])
