"""The kinds of texture that a flipbook has, and the materials that draw them."""

from __future__ import annotations

import re
from collections.abc import Collection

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
ALPHA_MODES = ("straight", "premultiplied")
RAMP_STOPS = 8  # As many as a gradient has in Unity.
SIX_WAY = ("six_way_positive", "six_way_negative")
# A sky of 1 gives 4 pi in all: a sixth of it from each side, where a baked sun gave pi.
SIX_WAY_SKY = 4 / 6
# Of how the lit side follows a light between two axes. It is part of the format, in docs/format.md.
SIX_WAY_LINEAR_SHARE = 0.8
VARIANTS = {
    "blended": "Draw it unlit, with alpha blending",
    "additive": "Add its light to what is behind",
    "lit": "Let the scene's lights shade it, by its normal pass if it has one",
    "six-way": "Let the scene's lights shade it, by its six-way pass",
}


def listed_passes(text: str) -> list[str]:
    """Each pass in `text`, once. A word that names none of ours names an AOV."""
    ours = {name.replace("-", ""): name for name in PASSES}
    words = filter(None, (word.strip() for word in text.split(",")))
    names = (ours.get(re.sub("[-_]", "", w.lower()), AOV + w.removeprefix(AOV)) for w in words)
    return list(dict.fromkeys(names))


def own_light_of(pass_names: Collection[str]) -> str:
    """The layer that a card which is lit by these passes shows as its fire, if there is one."""
    return GLOW if "six-way" in pass_names else "emission" if "normal" in pass_names else ""


def motion_grid(grid: Pair, layout: str) -> Pair:
    """The motion atlas's columns and rows. A staggered one holds two cells in each tile."""
    columns, rows = grid
    return columns, (rows + 1) // 2 if layout == "stagger" else rows


def is_compressible(kind: str, layout: str) -> bool:
    """Block compression has no mode that keeps four unrelated channels, or fine steps."""
    if kind == "motion":
        return layout != "stagger"
    return kind in (*COLORS, "normal", "heat", *SIX_WAY)
