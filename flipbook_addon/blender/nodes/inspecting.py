"""Ways to look at the preview's cards: lit, on a background, outlined, or as alpha or vectors."""

import math
from typing import Any

import bpy

from ...spec.surroundings import SURROUNDINGS, Surroundings
from .. import compat
from .card import LIT, UNLIT, cards_in
from .graph import KEY, Feed, Graph, find
from .material import group_node, suns

COPY_KEY, WORLD_KEY = "compare", "preview"
VIEWS = {
    "COLOR": "Show what the game draws",
    "ALPHA": "Show how much of the background it hides",
    "VECTORS": "Show the motion texture: red is right, and green is up",
}
OUTLINE_WIDTH, OUTLINE_COLOR = 0.006, (1, 0.45, 0.05, 1)


def world_of(around: Surroundings) -> Any:
    world = find(bpy.data.worlds, WORLD_KEY) or bpy.data.worlds.new("Flipbook Preview")
    world[KEY], g = WORLD_KEY, Graph(compat.node_tree(world))
    g.tree.nodes.clear()
    colors = {"Color1": (*around.backdrop, 1), "Color2": (*(around.squares or around.backdrop), 1)}
    on_screen = {"Vector": g.node("TexCoord").outputs["Window"], "Scale": 24}
    squares = g.node("TexChecker", inputs=colors | on_screen).outputs["Color"]
    is_seen = g.node("LightPath").outputs["Is Camera Ray"]
    color = g.mix("RGBA", is_seen, (*around.ambient, 1), squares)
    g.node("OutputWorld", inputs={0: g.node("Background", inputs={0: color}).outputs[0]})
    g.arrange()
    return world


def _on_border(g: Graph, uv: Feed) -> Feed:
    x, y, _ = g.split(g.vector("ABSOLUTE", g.vector("SUBTRACT", uv, 0.5)))
    return g.math("COMPARE", g.math("MAXIMUM", x, y), 0.5 - OUTLINE_WIDTH / 2, OUTLINE_WIDTH / 2)


def _altered(original: Any, view: str, *, outlines: bool) -> Any:
    material = original.copy()
    material[KEY], material.use_fake_user = COPY_KEY, False
    g, shown = Graph(material.node_tree), group_node(material).outputs

    def glowing(color: Feed) -> Feed:
        return g.node("Emission", inputs={0: color}).outputs[0]

    for output in [node for node in g.tree.nodes if node.type == "OUTPUT_MATERIAL"]:
        surface = next((link.from_socket for link in output.inputs[0].links), None)
        if view != "COLOR" or not surface:
            # The view encodes as sRGB, and data is to look as it does in its file.
            surface = glowing(g.node("Gamma", inputs={0: shown[view.title()], 1: 2.2}).outputs[0])
        if outlines:
            inputs = {0: _on_border(g, shown["Cell UV"]), 1: surface, 2: glowing(OUTLINE_COLOR)}
            surface = g.node("MixShader", inputs=inputs).outputs[0]
        g.feed(output.inputs[0], surface)
    return material


def restyle(scene: Any) -> None:
    """Follow the preview's own settings. A card's mesh keeps the real material."""
    chosen = scene.flipbook
    scene.world = world_of(around := SURROUNDINGS[chosen.background])
    for sun in suns(scene)[:1]:
        sun.data.energy = math.pi * around.sun
    for item in cards_in(scene):
        if material := item.get(LIT if chosen.is_lit else UNLIT):
            item.data.materials[0] = material
        slot, is_plain = item.material_slots[0], chosen.view == "COLOR" and not chosen.outlines
        slot.link = "OBJECT"
        if earlier := slot.material:
            slot.material = None
            bpy.data.batch_remove([earlier] if earlier.get(KEY) == COPY_KEY else [])
        if is_plain:
            slot.link = "DATA"
        else:
            slot.material = _altered(item.data.materials[0], chosen.view, outlines=chosen.outlines)
