"""The material around a flipbook's node group."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from .. import compat
from ..files.manifest import Manifest
from .graph import KEY, Graph, find
from .player import player_group


def flipbook_material(manifest: Manifest, folder: Path) -> Any:
    """Return the flipbook's material. If the file has it already, only the group is rebuilt."""
    player, key = player_group(manifest, folder), f"material/{manifest.name}"
    if material := find(bpy.data.materials, key):
        return material
    material = bpy.data.materials.new(manifest.name)
    material[KEY], material.surface_render_method = key, "BLENDED"
    g = Graph(compat.node_tree(material))
    g.tree.nodes.clear()
    inputs = {"UV": g.node("UVMap").outputs[0]}
    if not manifest.ladder:
        frame = g.node("Attribute", "Scene Frame", attribute_type="VIEW_LAYER")
        frame.attribute_name, inputs["Frame"] = "frame_float", frame.outputs["Fac"]
    shown = g.group(player, inputs=inputs)
    light = g.node("Emission", inputs={"Color": shown["Color"]})
    clear = g.math("SUBTRACT", 1, shown["Alpha"], label="1 - Alpha", clamp=True)
    behind = g.node("BsdfTransparent", inputs={"Color": clear})
    surface = g.node("AddShader", inputs={0: light.outputs[0], 1: behind.outputs[0]})
    g.node("OutputMaterial", inputs={"Surface": surface.outputs[0]})
    g.arrange()
    return material
