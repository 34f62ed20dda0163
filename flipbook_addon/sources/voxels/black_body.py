"""The color of hot things, with a luminance of 1."""

import math
from functools import cache

from ...volume.shader import TABLE_STEPS, Table, Term, Triple, formula

XYZ_TO_REC709 = [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
COOLEST, HOTTEST = 800, 12000  # In kelvin. Blender holds the color outside these.


def color_at(kelvin: float) -> Triple:
    """Return a black body's color, by Krystek's curve."""
    t = min(max(kelvin, COOLEST), HOTTEST)
    u = (0.860117757 + 1.54118254e-4 * t + 1.28641212e-7 * t**2) / (
        1 + 8.42420235e-4 * t + 7.08145163e-7 * t**2
    )
    v = (0.317398726 + 4.22806245e-5 * t + 4.20481691e-8 * t**2) / (
        1 - 2.89741816e-5 * t + 1.61456053e-7 * t**2
    )
    x, z = 1.5 * u / v, (4 - u - 10 * v) / (2 * v)
    red, green, blue = (max(a * x + b + c * z, 0) for a, b, c in XYZ_TO_REC709)
    return red, green, blue


@cache
def _rows() -> list[Triple]:
    shares = (step / TABLE_STEPS for step in range(TABLE_STEPS + 1))
    return [color_at(COOLEST * math.pow(HOTTEST / COOLEST, share)) for share in shares]


def black_body(kelvin: Term) -> Term:
    ratio = formula("multiply", kelvin, 1 / COOLEST)
    return Table(_rows(), formula("logarithm", ratio, HOTTEST / COOLEST))
