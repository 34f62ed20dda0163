"""The material around a flipbook's node group."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from .. import compat
from ..files.manifest import Manifest
from .graph import KEY, Graph, Socket, find
from .player import player_group

AGE_ATTRIBUTE = "flipbook_age"


def _unlit(g: Graph, shown: Any, clear: Any) -> Socket:
    light = g.node("Emission", inputs={"Color": shown["Color"]})
    behind = g.node("BsdfTransparent", inputs={"Color": clear})
    return g.node("AddShader", inputs={0: light.outputs[0], 1: behind.outputs[0]}).outputs[0]


def _blended(g: Graph, shown: Any) -> Socket:
    return _unlit(g, shown, g.math("SUBTRACT", 1, shown["Alpha"], label="1 - Alpha", clamp=True))


def _additive(g: Graph, shown: Any) -> Socket:
    return _unlit(g, shown, (1, 1, 1, 1))


def _lit(g: Graph, shown: Any) -> Socket:
    color = g.vector("DIVIDE", shown["Color"], shown["Alpha"], label="Unpremultiply")
    surface = g.node("BsdfDiffuse", inputs={"Color": color})
    inputs = {0: shown["Alpha"], 1: g.node("BsdfTransparent").outputs[0], 2: surface.outputs[0]}
    return g.node("MixShader", inputs=inputs).outputs[0]


SURFACES = {"blended": _blended, "additive": _additive, "lit": _lit}


def new_material(name: str, player: Any, variant: str = "blended") -> Any:
    material = bpy.data.materials.new(name)
    material.surface_render_method = "BLENDED"
    g = Graph(compat.node_tree(material))
    g.tree.nodes.clear()
    inputs = {"UV": g.node("UVMap").outputs[0]}
    if "Frame" in player.interface.items_tree:
        frame = g.node("Attribute", "Scene Frame", attribute_type="VIEW_LAYER")
        frame.attribute_name = "frame_float"
        # Its alpha is 1 only where the attribute exists, which switches the group over to it.
        age = g.node("Attribute", "Instance Age", attribute_type="INSTANCER")
        age.attribute_name = AGE_ATTRIBUTE
        inputs |= {"Frame": frame.outputs["Fac"], "Phase": age.outputs["Fac"]}
        inputs |= {"Use Phase": age.outputs["Alpha"]}
        # Unless something is animated, EEVEE's viewport piles each frame on the one before.
        material["flipbook_frame"] = 0.0
        material.driver_add('["flipbook_frame"]').driver.expression = "frame"
    surface = SURFACES[variant](g, g.group(player, inputs=inputs))
    g.node("OutputMaterial", inputs={"Surface": surface})
    g.arrange()
    return material


def flipbook_material(manifest: Manifest, folder: Path, variant: str = "blended") -> Any:
    """Return the flipbook's material. If the file has it already, only the group is rebuilt."""
    player = player_group(manifest, folder)
    key = f"{variant}/{player[KEY]}"
    if not (material := find(bpy.data.materials, key)):
        suffix = "" if variant == "blended" else f" {variant.title()}"
        material = new_material(manifest.name + suffix, player, variant)
        material[KEY] = key
    return material


def group_node(material: Any) -> Any:
    return next(n for n in material.node_tree.nodes if n.type == "GROUP" and KEY in n.node_tree)
