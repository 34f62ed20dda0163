"""The ready systems of many particles, and the fire's lamp, in the same numbers for each engine."""

import math
from typing import NamedTuple

from .manifest import Manifest

# A flipbook's fire is clipped to white, and a real one is far brighter. Set by eye, at night.
FIRE_GAIN = 14
LOOP_ENDING = 0.6  # The fraction of a particle's life over which a loop erodes.
# Each particle takes a random fraction of these fields, from this least one up to 1.
LEAST = {"lifetime": 0.75, "speed": 0.5, "damping": 0.5, "scale": 0.6667}
DIMMEST = 0.04  # The lamp's range ends where a white wall would show this.


class System(NamedTuple):
    """Lengths are in meters, times in seconds and angles in degrees. Each was set by eye."""

    amount: int
    lifetime: float
    explosiveness: float  # At 1, all are born at once. At 0, it goes on for ever.
    radius: float  # Of the ball that they are born in.
    speed: float  # At birth.
    spread: float  # From straight up.
    is_flat: bool  # They keep to the ground, since the effect has a floor in it.
    damping: float  # Of the speed.
    lift: float  # An acceleration.
    scale: float  # At birth.
    growth: float  # How many times as large each is at its death.
    roll: float  # The most, either way.
    spin: float  # The same, in a second.
    brightness: float  # Of its lamp, over one card's.


def systems(book: Manifest) -> dict[str, System]:
    size, flat = book.card.longer_side, book.stands
    life = min(max(book.seconds, 1), 2.5) if book.period else book.seconds
    pace, turn = size / life, 0 if flat else 180
    shared = {"lifetime": life, "is_flat": flat, "roll": turn, "spin": turn / 8 / life}
    burst = System(
        amount=14,
        explosiveness=0.85,
        radius=0.12 * size,
        speed=(1.1 if flat else 2) * pace,
        spread=180,
        damping=(1.2 if flat else 2.6) * pace / life,
        lift=0 if flat else 0.5 * pace / life,
        scale=0.9,
        growth=1.3,
        brightness=4,
        **shared,  # type: ignore[arg-type]
    )
    stream = System(
        amount=10 if flat else 18,
        explosiveness=0,
        radius=(0.3 if flat else 0.12) * size,
        speed=(0.1 if flat else 0.8 if book.firelight else 2) * pace,
        spread=180 if flat else 9,
        damping=0,
        lift=0 if flat else 0.9 * pace / life,
        scale=0.9,
        growth=1 if flat else 0.5 if book.firelight else 1.9,
        brightness=3 if flat else 4,
        **shared,  # type: ignore[arg-type]
    )
    return {"burst": burst, "stream": stream}


def lamp_keys(book: Manifest, falloff: int = 1) -> list[list[float]]:
    """Return the lamp at even times: its linear color times its energy, and its x and y in meters.

    Its light falls as the distance to the power of `falloff`, and is the same for each at the
    card's length. At 1 m, an energy of 1 shows a white wall as white.
    """
    card = book.card
    gain = FIRE_GAIN * card.width * card.height / math.pi * card.longer_side ** (falloff - 2)
    keys = (
        [gain * r, gain * g, gain * b, *card.point(x, y)] for r, g, b, x, y in book.firelight or ()
    )
    return [[round(number, 4) for number in key] for key in keys]


def lamp_range(book: Manifest) -> float:
    size = book.card.longer_side
    peak = max((max(key[:3]) for key in lamp_keys(book)), default=0)
    return round(min(max(peak / DIMMEST, 2 * size), 6 * size), 2)
