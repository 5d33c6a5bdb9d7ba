"""Seeded random splines, with every kind of knot, tangent, extrapolation and loop.

Knots stand on whole times, so that a test that samples whole times lands on them, and on the
seams of loops.
"""

from random import Random

TYPES = ["double", "float", "half", "timecode", "duration"]
TIMES = range(-2, 14)


class Splines:
    def __init__(self, random: Random) -> None:
        self.random = random

    def chance(self, odds: float) -> bool:
        return self.random.random() < odds

    def number(self, most: float) -> float:
        return round(self.random.uniform(-most, most), 2)

    def spline(self) -> str:
        times = self.random.sample(TIMES, self.random.choice([0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6]))
        hermite = self.chance(0.3)
        items = ["hermite"] if hermite else ["bezier"] * self.chance(0.5)
        # Pixar refuses a spline with both an inner loop and a loop that has a boundary.
        inner_loop = self.chance(0.3)
        for end in ("pre", "post"):
            bounded = not inner_loop and self.chance(0.4)
            boundary = f"({self.knot_time(times)})" if bounded else ""
            items += [f"{end}: {self.extrapolation(boundary)}"] if self.chance(0.7) else []
        if inner_loop:
            start = self.knot_time(times)
            counts = [self.random.randint(0, 2) for _ in range(2)]
            items.append(
                f"loop: {start, start + self.random.randint(0, 6), *counts, self.number(3)}"
            )
        return f"{{ {', '.join(items + [self.knot(time, hermite) for time in times])} }}"

    def knot_time(self, times: list[int]) -> int:
        """Now and then one that has no knot."""
        return self.random.choice(times if times and self.chance(0.9) else TIMES)

    def extrapolation(self, boundary: str) -> str:
        if self.chance(0.5):
            return self.random.choice(
                ["none", "held", "linear", "linear", f"sloped({self.number(2)})"]
            )
        return f"loop {self.random.choice(['repeat', 'reset', 'oscillate'])}{boundary}"

    def knot(self, time: int, hermite: bool) -> str:
        values = [self.number(9) for _ in range(1 + self.chance(0.2))]
        parts = [f"{time}: {' & '.join(map(str, values))}"]
        parts += [f"pre {self.tangent(hermite)}"] if self.chance(0.8) else []
        if self.chance(0.6):
            parts.append(f"post curve {self.tangent(hermite)}")
        elif self.chance(0.9):
            parts.append(f"post {self.random.choice(['none', 'held', 'linear', 'linear'])}")
        parts += [f"{{ int mark = {time} }}"] if self.chance(0.05) else []
        return "; ".join(parts)

    def tangent(self, hermite: bool) -> str:
        # The widest make time run backwards, and have to be shortened.
        width = [] if hermite else [abs(self.number(self.random.choice([0, 1, 3, 12])))]
        algorithm = [self.random.choice(["custom", "autoEase", "autoEase"])] * self.chance(0.3)
        return f"({', '.join(map(str, [*width, self.number(3), *algorithm]))})"


def spline_layer(seed: int, count: int) -> list[str]:
    """The lines of a prim with `count` splines."""
    splines = Splines(Random(seed))
    lines = [f"    {TYPES[n % len(TYPES)]} v{n}.spline = {splines.spline()}" for n in range(count)]
    return ['def "Splines"', "{", *lines, "}"]
