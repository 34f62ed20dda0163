"""The noises and curves that starter effects are made of."""

import math

from ..blender.nodes.tracing import node_value
from ..playback.values import Operand, Value, cos, exp, sin, vector


def burst(age: Value, speed: float) -> Value:
    """Return 0 rising toward 1, quickly at first, as things do that air slows down."""
    return 1 - exp(age * -speed)


def around(turns: Value, radius: Operand, along: Operand) -> Value:
    """Return a point on a cylinder. Noise that is read there loops exactly."""
    angle = turns * math.tau
    return vector(cos(angle) * radius, sin(angle) * radius, along)


def noise(place: Value, scale: float, detail: float = 0, roughness: float = 0.55) -> Value:
    """Return clouds from about -0.3 to 0.3."""
    inputs: dict[str, Operand] = {"Vector": place, "Scale": scale, "Detail": detail}
    return node_value("TexNoise", inputs | {"Roughness": roughness}) - 0.5


def lumps(place: Value, scale: float) -> Value:
    """Return round bumps, from 0.3 on their tops to about -0.4 in the creases."""
    away = node_value("TexVoronoi", {"Vector": place, "Scale": scale})
    return 0.3 - away * away
