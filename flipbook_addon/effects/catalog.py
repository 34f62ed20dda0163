"""Each starter effect by its name, with the flipbook settings that it comes with."""

from typing import Any

from ..spec.effects import STARTERS
from . import flames, particles, smoke, starter

EFFECTS = {
    "fireball": smoke.FIREBALL,
    "campfire": flames.CAMPFIRE,
    "puff": smoke.PUFF,
    "column": smoke.COLUMN,
    "muzzle": flames.MUZZLE,
    "dust": smoke.DUST,
    "slash": flames.SLASH,
    "wisp": particles.WISP,
    "lick": particles.LICK,
    "embers": particles.EMBERS,
}


def build(name: str, scene: Any) -> dict[str, Any]:
    """Fill an empty scene, and return the options to bake it with."""
    starter.build(EFFECTS[name], STARTERS[name][0], scene)
    return {"renderer": "voxel", "engine": "godot", **EFFECTS[name].settings}
