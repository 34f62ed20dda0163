"""Starter effects that are made to be particles: centered, with no up and no floor in them.

Their numbers were set by eye, in crowds in Godot by day and by night.
"""

from ..blender.nodes.tracing import eased
from ..playback.values import exp, length, vector
from .patterns import burst, lumps, noise
from .smoke import NO_FIRE
from .starter import FIRE, Fields, Given, Starter

BOX = (-1, -0.75, -1), (1, 0.75, 1)
SMALL = {"memory": "256KB"}  # A particle is small on screen.


def wisp(given: Given) -> Fields:
    age = given.age
    inner = given.place / (0.48 + 0.24 * burst(age, 2))
    away, source = length(inner * (1, 1.35, 1)), inner + given.seed + 9
    curl = vector(noise(source, 1.1), 0, noise(source + 5, 1.1)) * (0.5 + 0.9 * age)
    clouds = noise(source + curl + age * (0, 0.7, 0), 2.1, 3.5, 0.68)
    depth = 0.72 - away + given.turbulence * clouds * (2.6 + 1.5 * age) - 0.3 * age
    thinning = exp(age * -1.4) * eased(age, 0.45, 1, 1, 0) * eased(age, 0, 0.12)
    density = 5 * eased(depth, 0, 0.25 + 0.4 * age) * thinning * given.smoke
    return Fields(eased(away, 1, 1.3, 1, 0), density)


def lick(given: Given) -> Fields:
    age = given.age
    inner = given.place / (0.5 + 0.22 * burst(age, 5))
    away, source = length(inner * (1, 1.5, 1)), inner + given.seed + 2
    curl = vector(noise(source, 1.2), 0, noise(source + 5, 1.2)) * (0.6 + 1.2 * age)
    tongues = given.turbulence * noise(source + curl + age * (0, 1.1, 0), 1.5, 2.5, 0.55)
    fuel = 0.75 - 0.9 * away * away + tongues * (2.4 + 1.2 * age) - 1.1 * age
    # A flame is a thin skin around its fuel.
    life = eased(age, 0, 0.12) * eased(age, 0.7, 1, 1, 0)
    burning = eased(fuel, 0, 0.06) * eased(fuel, 0.06, 0.25, 1, 0.12) * life
    return Fields(
        eased(away, 1.05, 1.3, 1, 0),
        0.5 * burning * given.smoke,
        2.4 * burning * eased(given.heat, 0, 0.5),
        0.5 + 0.2 * given.heat + 0.3 * fuel + 0.9 * tongues - 0.4 * age,
    )


def embers(given: Given) -> Fields:
    age = given.age
    inner = given.place / (0.22 + 0.4 * burst(age, 9) + 0.1 * age)
    away, source = length(inner * (1, 1.35, 1)), inner + given.seed + 6
    clouds = noise(source + age * (0, 0.5, 0), 2.8, 2, 0.7)
    large, small = lumps(source, 1.4), lumps(source + clouds * 0.2, 3.6)
    depth = 0.98 - away + given.turbulence * (0.6 * large + 0.22 * small + 0.4 * clouds)
    torn = eased(age, 0.25, 1.1)
    solid = eased(depth - torn * (0.3 - 1.9 * clouds - 0.6 * small), 0, 0.1 + 0.8 * torn)
    density = solid * eased(age, 0.1, 0.9, 22, 3) * eased(age, 0.6, 1, 1, 0) * eased(age, 0, 0.03)
    cooled = 2.3 * burst(age, 1.95) / (0.25 + 0.75 * given.heat)
    return Fields(
        eased(away, 1.18, 1.35, 1, 0),
        density * given.smoke,
        density * eased(given.heat, 0, 0.4) * eased(age, 0.4, 0.75, 1, 0),
        1.1 - cooled + 1.2 * depth - 0.3 * large - 0.9 * small - 1.2 * clouds,
    )


WISP = Starter(wisp, 75, 0.45, *BOX, SMALL | {"lit": True}, (0.5, 0.5, 0.5), {}, NO_FIRE)
LICK = Starter(lick, 24, 0.45, *BOX, SMALL | {"fire_opacity": 0.4}, (0.1, 0.1, 0.1), FIRE)
EMBERS = Starter(embers, 45, 1.1, *BOX, SMALL | {"lit": True}, (0.2, 0.19, 0.18), FIRE)
