"""Starter effects that are mostly light. Their numbers were set by eye."""

from ..blender.nodes.tracing import eased
from ..playback.values import atan, length, maximum, normalize, sqrt, vector
from .patterns import around, burst, noise
from .starter import FIRE, Fields, Given, Starter

MAGIC = {
    0.0: (0, 0, 0),
    0.2: (0.1, 0.005, 0.4),
    0.45: (0.08, 0.16, 1.1),
    0.72: (0.15, 0.85, 1.5),
    1.0: (1.3, 1.6, 1.8),
}


def campfire(given: Given) -> Fields:
    x, y, z = given.place
    risen = sqrt(z + 0.15)  # Flames speed up as they rise, and so they stretch.
    slow = around(0.75 * risen - given.age, 0.56 + 0.6 * y, 1.7 * x) + given.seed
    sway = given.turbulence * noise(slow, 1.3, 1)
    bent = x + sway * eased(z, -0.3, 1.2, 0, 0.55)
    quick = around(0.55 * risen - given.age, 0.78 + 1.1 * y, 3 * bent) + given.seed
    tongues = given.turbulence * noise(quick, 2.1, 2.5, 0.56)
    away = length(vector(bent, 1.7 * y, 0)) / eased(z, 0, 1.5, 0.48, 0.36)
    height = z / (1 + 0.3 * given.heat)
    fuel = 0.7 - 0.7 * away * away - 0.62 * height + tongues * eased(z, -0.1, 0.6, 1.1, 2.2)
    fuel = (
        fuel - eased(z, 1.3, 2.1, 0, 0.8) - eased(z, -0.05, 0.3, 1, 0) * (0.2 + 0.9 * away * away)
    )
    # A flame is a thin skin around its fuel.
    burning = (
        eased(fuel, 0, 0.06)
        * eased(fuel, 0.07, 0.26, 1, 0.2)
        * eased(z, 0.2 * away * away - 0.04, 0.2 * away * away + 0.1)
    )
    soot = eased(fuel, -0.25, 0) * eased(z, 0.5, 1.3) + 5 * burning
    return Fields(
        eased(length(vector(x, 1.7 * y, 0)), 0.5, 0.66, 1, 0) * eased(z, 1.55, 1.9, 1, 0),
        soot * given.smoke,
        12 * burning * eased(given.heat, 0, 0.5),
        0.52 + 0.8 * fuel + 0.9 * tongues - 0.13 * z - eased(z, 0, 0.2, 0.25, 0),
    )


def muzzle(given: Given) -> Fields:
    age, (x, y, z) = given.age, given.place
    reach = 0.5 + 1.4 * burst(age, 6)
    along, aside = x / reach, length(vector(y, z, 0)) / reach
    inner = given.place / reach
    streaks = noise(normalize(inner) + inner * 0.12 + given.seed, 7, 1)
    clouds = noise(inner * (0.55, 1, 1) - age * (0.3, 0, 0) + given.seed, 11, 2.5, 0.6)
    # The gas leaves as a crown of spikes, and flares again further out.
    girth = eased(along, -0.05, 0.5, 0.015, 0.14) * eased(along, 0.45, 1.1, 1, 0)
    jet = (girth - aside) * 7 - eased(along, 0.8, 1.1)
    crown = 0.6 - 16 * abs(aside - 1.15 * along) - 2.3 * length(inner) + 2.2 * streaks
    bumps = given.turbulence * (0.9 * streaks + clouds * eased(along, 0, 0.6, 0.7, 2))
    fuel = maximum(jet, crown) + bumps - eased(age, 0.2, 1.1, 0, 1.2)
    life = eased(age, 0, 0.1) * eased(age, 0.6, 1, 1, 0)
    burning = eased(fuel, -0.05, 0.15) * life
    smoke = eased(fuel, -1, 0) * eased(age, 0.2, 0.8) * life
    return Fields(
        eased(aside + 0.2 * along, 0.3, 0.38, 1, 0)
        * eased(x, -0.03, 0.02)
        * eased(x, 1.9, 2.1, 1, 0),
        (5 * smoke + 4 * burning) * given.smoke,
        13 * burning * eased(given.heat, 0, 0.5),
        0.2 + 0.3 * given.heat + 0.75 * fuel - 0.15 * age,
    )


def slash(given: Given) -> Fields:
    age, (x, y, z) = given.age, given.place
    flat = vector(x, 1.25 * z, 0)
    angle = atan(flat.x, flat.y)
    head = 5.3 * burst(age, 4.2) - 2.5
    behind, out = head - angle, length(flat) - 0.06 * age
    source = vector(0.3 * (angle - 0.9 * age), 4.5 * out, 0) + given.seed
    streaks, frays = noise(source, 3.2, 2, 0.6), noise(flat + given.seed, 5, 2)
    taper = (
        (1 - (angle / 2.6) * (angle / 2.6)) * eased(behind, -0.1, 0.7) * eased(behind, 0.5, 5, 1, 0)
    )
    inward = (0.92 - out + given.turbulence * frays * age * 0.16) / (0.02 + 0.42 * taper)
    bumps = given.turbulence * (streaks * (0.5 + 1.6 * inward) + frays * 1.3 * age)
    light = 1 - inward + bumps - eased(age, 0.25, 1.2, 0, 0.95) - 0.07 * behind
    lit = eased(light, 0, 0.3) * eased(inward, -0.08, 0.03) * eased(taper, 0, 0.12)
    lit *= eased(age, 0.75, 1, 1, 0) * eased(age, 0, 0.03)
    near = eased(abs(y), 0.02, 0.05, 1, 0) * eased(out, 0.3, 0.4) * eased(out, 0.97, 1.02, 1, 0)
    return Fields(near, 8 * lit, 19 * lit, light * (0.5 + 0.5 * given.heat))


CAMPFIRE = Starter(
    campfire,
    41,
    0.7,
    (-0.68, -0.4, -0.05),
    (0.68, 0.4, 1.9),
    {"grid": (8, 4), "loop": True},
    (0.1, 0.1, 0.1),
    FIRE,
)
MUZZLE = Starter(
    muzzle, 9, 0.3, (-0.1, -0.72, -0.72), (2.1, 0.72, 0.72), {"grid": (4, 4)}, (0.3, 0.3, 0.3), FIRE
)
SLASH = Starter(
    slash,
    18,
    1.2,
    (-1.1, -0.06, -0.88),
    (1.1, 0.06, 0.88),
    {"grid": (4, 4)},
    (0, 0, 0),
    MAGIC,
    ("Size", "Turbulence", "Heat", "Seed"),
)
