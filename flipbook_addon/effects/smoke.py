"""Starter effects that billow. Their numbers were set by eye, in Godot by day and by night."""

from ..blender.nodes.tracing import eased, math
from ..playback.values import Value, exp, length, normalize, vector
from .patterns import around, burst, lumps, noise
from .starter import FIRE, Fields, Given, Starter

LIT = {"lit": True, "memory": "960KB"}
NO_FIRE = "Size", "Turbulence", "Smoke", "Seed"


def _rolled(inner: Value, amount: Value) -> Value:
    """Where a rising ball's smoke came from. It goes up through the middle, and down outside."""
    x, y, z = inner
    return inner - vector(x * z, y * z, 0.7 - x * x - y * y) * amount


def fireball(given: Given) -> Fields:
    age, grown = given.age, burst(given.age, 13)
    radius = 0.1 + 0.5 * grown + 0.22 * age
    center = (0.12 + 0.4 * grown + 0.62 * age) * (0, 0, 1)
    inner = (given.place - center) / radius
    away, rough = length(inner * (0.92, 1.2, 1.05)), given.turbulence
    source = _rolled(inner, 0.6 * age) * (1 - 0.2 * age) + given.seed
    clouds = noise(source + age * (0, 0.5, 0), 3.2, 1, 0.7)
    large, small = lumps(source, 1.3), lumps(source + clouds * 0.2, 3.7)
    grain = 2 * abs(noise(source, 9, 1, 0.6)) - 0.17  # Finer billows, for less than lumps cost.
    bumps = 0.68 * large + 0.24 * small + 0.34 * clouds + 0.2 * grain
    depth = 1.04 - away + rough * bumps
    torn = eased(age, 0.35, 1.1)
    solid = eased(depth - torn * (0.3 - 1.9 * clouds - 0.6 * small), 0, 0.06 + 0.7 * torn)
    density = solid * eased(age, 0.2, 1, 40, 4) * eased(age, 0.68, 1, 1, 0) * eased(age, 0, 0.015)
    # Soot forms on the bumps first, and the fire lasts in the creases and on the underside.
    cooled = 2.35 * burst(age, 1.75) / (0.25 + 0.75 * given.heat)
    patches = 1.7 * noise(source, 1.2) + 0.55 - 0.7 * length(inner * (1, 0, 1))
    creases = 0.3 * large + 0.75 * small + 1.1 * clouds + 0.95 * grain
    temperature = 0.85 - cooled + 1.3 * depth - creases + patches
    return Fields(
        eased(away, 1.22, 1.36, 1, 0) * eased(given.place.z, -0.15, 0.02),
        density * given.smoke,
        density * eased(given.heat, 0, 0.4) * eased(age, 0.4, 0.8, 1, 0),
        temperature,
    )


def puff(given: Given) -> Fields:
    age = given.age
    radius = 0.14 + 0.44 * burst(age, 7) + 0.2 * age
    inner = (given.place - age * (0, 0, 0.22)) / radius
    away, rough = length(inner * (1, 1.3, 1)), given.turbulence
    source = _rolled(inner, 0.4 * age) + given.seed + 4
    clouds = noise(source + age * (0, 0.6, 0), 3, 3, 0.72)
    large, small = lumps(source, 1.4), lumps(source + clouds * 0.2, 3.6)
    depth = 1 - away + rough * (0.55 * large + 0.2 * small + 0.4 * clouds)
    torn = eased(age, 0.1, 1.1)
    solid = eased(depth - torn * (0.3 - 2 * clouds - 0.5 * small), 0, 0.1 + 0.8 * torn)
    thinning = exp(age * -2.2) * eased(age, 0.6, 1, 1, 0) * eased(age, 0, 0.04)
    return Fields(eased(away, 1.15, 1.35, 1, 0), 34 * solid * thinning * given.smoke)


def column(given: Given) -> Fields:
    x, y, z = given.place
    width = 0.11 + 0.19 * z
    inner = vector(x - 0.03 * z * z, 1.4 * y, 0) / width
    (across, back, _), away = inner, length(inner)
    # Billows grow as they rise, so height is counted in widths.
    turns = math("LOGARITHM", width, 5) - given.age
    source = around(turns, 1 - 0.5 * back, across) + given.seed
    clouds = noise(source + z * (0, 0, 0.35), 2.2, 3, 0.62)
    large, small = lumps(source, 0.95), lumps(source + clouds * 0.25, 2.6)
    bumps = given.turbulence * (1.05 * large + 0.36 * small + 0.6 * clouds)
    torn = eased(z, 0.6, 2.7)
    depth = 1 - away + bumps - torn * (0.6 - 2.8 * clouds - 0.6 * small)
    thinning = exp(z * -0.8) * eased(z, 1.7, 2.6, 1, 0) * eased(z + 0.2 * clouds, 0, 0.25)
    density = 70 * eased(depth, 0, 0.14 + 0.9 * torn) * thinning * given.smoke
    return Fields(eased(away, 1.3, 1.6, 1, 0) * eased(z, 0, 0.05), density)


def dust(given: Given) -> Fields:
    age, (x, y, z) = given.age, given.place
    wide = 0.1 + 0.6 * burst(age, 6) + 0.16 * age
    tall = 0.1 + 0.85 * burst(age, 9) - 0.12 * age
    inner = vector(x / wide, y / wide * 1.5, z / tall)
    away, way = length(inner), normalize(inner)
    source = inner + given.seed + age * (0, 0, 0.25)
    clouds, small = noise(source, 5, 2.5, 0.75), lumps(source, 5)
    jets = noise(way + 0.25 * inner + given.seed, 3.6, 1)
    # It spreads along the ground, and spouts in the middle.
    steep = way.z
    reach = 0.66 + eased(steep, 0.05, 0.45, 0.4, 0) + eased(steep, 0.65, 1, 0, 0.25)
    bumps = (
        jets * eased(steep, 0, 0.6, 0.5, 1.3) * eased(age, 0, 1, 1, 0.5)
        + 0.5 * clouds
        + 0.3 * small
    )
    torn = eased(age, 0, 1)
    depth = reach - away + given.turbulence * bumps - torn * (0.12 - 0.9 * clouds)
    thinning = exp(age * -3) * eased(age, 0.5, 1, 1, 0) * eased(age, 0, 0.025)
    density = 48 * eased(depth, 0, 0.12 + 0.5 * torn) * thinning * given.smoke
    density *= eased(z + 0.1 * clouds, 0, 0.03 + 0.1 * age)
    return Fields(eased(away, 1.15, 1.35, 1, 0) * eased(z, -0.03, 0), density)


FIREBALL = Starter(
    fireball, 60, 2.5, (-1.22, -0.94, -0.15), (1.22, 0.94, 2.22), LIT, (0.2, 0.19, 0.18), FIRE
)
PUFF = Starter(
    puff, 45, 1, (-1.07, -0.82, -0.85), (1.07, 0.82, 1.29), LIT, (0.95, 0.95, 0.95), {}, NO_FIRE
)
COLUMN = Starter(
    column,
    121,
    2,
    (-0.78, -0.7, 0),
    (1.18, 0.7, 2.6),
    LIT | {"loop": True},
    (0.45, 0.44, 0.43),
    controls=NO_FIRE,
)
DUST = Starter(
    dust, 45, 1.5, (-1.18, -0.8, -0.15), (1.18, 0.8, 1.25), LIT, (0.72, 0.56, 0.38), {}, NO_FIRE
)
