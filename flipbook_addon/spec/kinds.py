"""The kinds of texture that a flipbook has, and the materials that draw them."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from ..errors import UsageError
from .options import Pair

PLAYED = ("color", "motion", "sdf")  # What every player reads. The rest are passes.
PASSES = {
    "normal": "Bake the surface's direction, in the card's space",
    "albedo": "Bake the color with no light on it, for a lit material",
    "heat": "Bake how hot the fire is, so that a color ramp can recolor it",
    "emission": "Bake the light that the effect gives off",
    "depth": "Bake the distance from the camera",
    "six-way": "Bake the response to six lights, for smoke that is lit in the game",
}
AOV = "aov:"
LETTERS = "rgba"
GLOW = "glow"  # A six-way card's fire. It has a texture only if no ramp holds its colors.
COLORS = ("color", "emission", "albedo", GLOW)  # Stored as sRGB, where the rest are data.
LIGHT = "light"  # How a lit card takes a light from any direction. Its color is then unlit.
ALPHA_MODES = ("straight", "premultiplied")
RAMP_STOPS = 8  # As many as a gradient has in Unity.
SIX_WAY = ("six_way_positive", "six_way_negative")
# Where each light shines from, in the card's space: x right, y up, z toward the viewer.
LIGHTS = {
    "right": (1, 0, 0),
    "top": (0, 1, 0),
    "back": (0, 0, -1),
    "left": (-1, 0, 0),
    "bottom": (0, -1, 0),
    "front": (0, 0, 1),
}
# A sky of 1 gives 4 pi in all: a sixth of it from each side, where a baked sun gave pi.
SIX_WAY_SKY = 4 / 6
# Of how the lit side follows a light between two axes. It is part of the format, in docs/format.md.
SIX_WAY_LINEAR_SHARE = 0.8
# With fitted light, a fire's mask starts from this before it is cubed. From 0, the faintest error
# of compression would show as red blocks in dark smoke.
MASK_TOE = 0.1
# Red, green, blue and alpha of another tool's first light map, and then of its second.
LIGHT_LAYOUTS = {
    "unity": "right,top,back,alpha,left,bottom,front,fire",
    "embergen": "top,left,right,none,bottom,back,front,none",
}
VARIANTS = {
    "blended": "Draw it unlit, with alpha blending",
    "additive": "Add its light to what is behind",
    "lit": "Let the scene's lights shade it, by its normal pass if it has one",
    "six-way": "Let the scene's lights shade it, by its fitted light or its six-way pass",
}


class Rectangle(NamedTuple):
    """A packed cell's place in its atlas, in tiles from the top left."""

    left: int
    top: int
    width: int
    height: int


def light_terms(x: Any, y: Any, z: Any) -> list[Any]:
    """Return the 16 terms of a cubic polynomial of a unit direction, in the format's order."""
    squares = [x * x, x * y, y * y]
    cubes = [x * squares[0], y * squares[0], x * squares[2], y * squares[2]]
    return [1, x, y, *squares, *cubes, *(z * each for each in (1, x, y, *squares))]


def listed_passes(text: str) -> list[str]:
    """Each pass in `text`, once. A word that names none of ours names an AOV."""
    ours = {name.replace("-", ""): name for name in PASSES}
    words = filter(None, (word.strip() for word in text.split(",")))
    names = (ours.get(re.sub("[-_]", "", w.lower()), AOV + w.removeprefix(AOV)) for w in words)
    return list(dict.fromkeys(names))


def own_light_of(pass_names: Collection[str]) -> str:
    """The layer that a card which is lit by these passes shows as its fire, if there is one."""
    if "six-way" in pass_names or LIGHT in pass_names:
        return GLOW
    return "emission" if "normal" in pass_names and "emission" in pass_names else ""


def light_layout(text: str) -> tuple[str, ...]:
    """What each channel of two light maps holds, from a tool's name or from eight words."""
    words = tuple(re.findall(r"[^\s,]+", LIGHT_LAYOUTS.get(text.strip().lower(), text.lower())))
    known = LIGHT_LAYOUTS["unity"].split(",")
    used = [word for word in words if word != "none"]
    lights = set(known) - {"alpha", "fire"}
    if len(words) != 8 or len(set(used)) < len(used) or not lights <= set(used) <= set(known):
        raise UsageError(
            f"--light-layout cannot be '{text}'. Give {' or '.join(LIGHT_LAYOUTS)}, or eight"
            f" channels like {LIGHT_LAYOUTS['unity']}. Write none for one that is unused."
        )
    return words


def motion_grid(grid: Pair, layout: str) -> Pair:
    """The motion atlas's columns and rows. A staggered one holds two cells in each tile."""
    columns, rows = grid
    return columns, (rows + 1) // 2 if layout == "stagger" else rows


def is_compressible(kind: str, layout: str) -> bool:
    """Block compression has no mode that keeps four unrelated channels, or fine steps."""
    if kind == "motion":
        return layout != "stagger"
    return kind in (*COLORS, "normal", "heat", *SIX_WAY)
