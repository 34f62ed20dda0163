"""The kinds of texture that a flipbook has, and the materials that draw them."""

import re
from collections.abc import Collection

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
ALPHA_MODES = ("straight", "premultiplied")
RAMP_STOPS = 8  # As many as a gradient has in Unity.
SIX_WAY = ("six_way_positive", "six_way_negative")
# A sky of 1 gives 4 pi in all: a sixth of it from each side, where a baked sun gave pi.
SIX_WAY_SKY = 4 / 6
# Of how the lit side follows a light between two axes. It is part of the format, in docs/format.md.
SIX_WAY_LINEAR_SHARE = 0.8
# Red, green, blue and alpha of another tool's first light map, and then of its second.
LIGHT_LAYOUTS = {
    "unity": "right,top,back,alpha,left,bottom,front,fire",
    "embergen": "top,left,right,none,bottom,back,front,none",
}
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
    if "six-way" in pass_names:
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
