"""A scene of its own that shows a flipbook on a card, as a game would draw it."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import bpy

from .. import compat
from ..files.manifest import Manifest
from .graph import KEY, find
from .material import flipbook_material

SCENE_KEY = "preview"


def card_mesh(name: str, aspect: float) -> Any:
    """A rectangle in the XY plane, 2 units on its longer side, that shows one whole cell."""
    x, y = min(aspect, 1), min(1 / aspect, 1)
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(-x, -y, 0), (x, -y, 0), (x, y, 0), (-x, y, 0)], [], [(0, 1, 2, 3)])
    mesh.uv_layers.new().data.foreach_set("uv", [0, 0, 1, 0, 1, 1, 0, 1])
    return mesh


def preview_scene(manifest: Manifest, folder: Path) -> Any:
    """The colors went through the artist's view transform already, so this scene has none."""
    scene: Any = find(bpy.data.scenes, SCENE_KEY) or bpy.data.scenes.new("Flipbook Preview")
    scene[KEY], scene.render.engine = SCENE_KEY, compat.EEVEE
    scene.view_settings.view_transform = "Standard"
    scene.frame_start = math.floor(manifest.times[0])
    scene.frame_end = math.ceil(manifest.times[-1])
    for item in [item for item in scene.objects if KEY in item]:
        bpy.data.meshes.remove(item.data)
    card = bpy.data.objects.new(manifest.name, card_mesh(manifest.name, manifest.aspect or 1))
    card[KEY], card.rotation_euler.x = "card", math.pi / 2
    card.data.materials.append(flipbook_material(manifest, folder))
    scene.collection.objects.link(card)
    return scene
