"""The controls that make one flipbook serve many particles: erosion, the gradient and variety."""

from collections.abc import Mapping

from .values import (
    Value,
    atan,
    brightest,
    clamp,
    cos,
    cross,
    dot,
    exp2,
    fract,
    length,
    maximum,
    minimum,
    mix,
    section,
    sin,
    smoothstep,
    sqrt,
    step,
    vector,
)

Look = Mapping[str, Value]
# These were set by eye, in Godot.
SOFT_EDGE = 0.35  # Of the whole range of thickness.
LATEST_START, PACE_RANGE = 0.1, 0.6  # For a one-shot, and in doublings.
TINY = 1e-5


def gray(color: Value) -> Value:
    return dot(color, (1 / 3,) * 3)


def _dimmest(color: Value) -> Value:
    return minimum(color.r, minimum(color.g, color.b))


def fire_fraction(color: Value) -> Value:
    """Guess how much of a burning effect's premultiplied color is fire: it is vivid, or white."""
    bright = maximum(brightest(color), TINY)
    vivid = smoothstep(0.4, 0.8, 1 - _dimmest(color) / bright)
    return maximum(vivid, smoothstep(0.6, 0.95, bright / maximum(color.a, bright)))


def heat_of(fire: Value) -> Value:
    """Return 0 to 1. A hotter fire is brighter, and then whiter."""
    return sqrt(clamp(gray(fire)))


def _on_gradient(place: Value, look: Look) -> Value:
    cooler = mix(look["cool_color"], look["warm_color"], minimum(2 * place, 1))
    return mix(cooler, look["hot_color"], maximum(2 * place - 1, 0))


@section
def recolored_fire(
    fire: Value, heat: Value, shade: Value, alpha: Value, look: Look
) -> tuple[Value, Value]:
    """Color the fire by its heat, and the smoke by its brightness.

    `shade` is the smoke's premultiplied gray, where 1 is its brighter parts.
    """
    hue, bright = _on_gradient(heat, look), brightest(fire)
    whiteness = _dimmest(fire) / maximum(bright, TINY)
    flame = mix(hue, brightest(look["hot_color"]), whiteness * whiteness) * bright
    # Where dark colors put the fire out, smoke fills in, since soot would look like a hole.
    put_out = clamp(1 - brightest(hue)) * smoothstep(0, 0.1, bright)
    return flame, look["smoke_color"] * maximum(shade, put_out * alpha * (0.5 + 0.4 * heat))


@section
def recolored_smoke(shade: Value, alpha: Value, look: Look) -> Value:
    """Color it by its brightness."""
    return _on_gradient(clamp(shade / maximum(alpha, TINY)), look) * shade


def thickness_of(cover: Value, detail: Value) -> Value:
    """Return 0 to 1. In what is opaque, the bright `detail` lasts longest."""
    return (1 - sqrt(clamp(1 - cover))) * (0.5 + 0.5 * clamp(detail))


@section
def left_by(erosion: Value, thickness: Value) -> Value:
    """Erode the thin parts first, with a soft edge."""
    if erosion.equals(0):
        return 1 - erosion
    return smoothstep(0, SOFT_EDGE, thickness + SOFT_EDGE - erosion * (1 + SOFT_EDGE))


def ending(age: Value, look: Look) -> Value:
    """Return the erosion that ends a life."""
    span = maximum(look["fade_out"], 1e-4)
    return clamp((age - 1) / span + 1) * step(1e-4, look["fade_out"])


def varied(progress: Value, chance: Value, look: Look) -> Value:
    """Return one particle's own progress, and -1 if it is mirrored or else 1.

    `chance` is from 0 to 1, and 0 changes nothing. A one-shot still ends with its particle.
    """
    variety = look["variety"]
    pace = exp2(variety * PACE_RANGE * (fract(chance * 17 + 0.5) - 0.5))
    start = variety * chance * LATEST_START
    once = mix(start, 1, maximum(progress, TINY) ** (1 / pace))
    own = mix(once, progress * pace + variety * chance, look["loop"])
    return vector(own, 2 * step(fract(chance * 53), 1 - 0.5 * variety) - 1)


def pose_of(x_axis: Value, y_axis: Value, z_axis: Value) -> Value:
    """Return what a facing card keeps of its node: the scales across and up, and a clockwise roll.

    The first is negative in a mirrored node.
    """
    side = 2 * step(0, dot(cross(x_axis, y_axis), z_axis)) - 1
    across, up = side * length(x_axis), length(y_axis)
    # Some drivers give half a turn for the arc tangent of minus zero.
    return vector(across, up, atan(1e-7 - x_axis.y / across, y_axis.y / up + 1e-4))


def facing(corner: Value, pose: Value, vertical: Value, stands: Value, *, middle: float) -> Value:
    """Return where a card's point is in the view, from its pivot. `vertical` is the world's up.

    A standing card keeps its height on screen from any angle, and its top stays as near as a
    post's would. From overhead its `middle`, a height in meters, moves over the pivot.
    """
    on_screen = vertical.xy + vertical.z * vertical.z * (0, 0.02)
    top = mix((0, 1, 0), vector(on_screen / length(on_screen), vertical.z), stands)
    scaled, cosine, sine = corner * pose.xy, cos(pose.z), sin(pose.z)
    rolled = vector(dot(scaled, vector(cosine, sine)), dot(scaled, vector(-1 * sine, cosine)))
    overhead = stands * smoothstep(0.8, 1, vertical.z) * pose.y * (0.8 * middle)
    return vector(top.y, -1 * top.x, 0) * rolled.x + top * rolled.y - vector(top.xy, 0) * overhead
