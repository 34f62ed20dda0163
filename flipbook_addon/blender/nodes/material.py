"""The material around a flipbook's node group."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Material, NodeTree, Object

from ...errors import FlipbookError
from ...spec.manifest import Manifest
from .. import compat
from . import lighting
from .graph import KEY, Feed, Socket, find
from .player import NAME, player_group
from .tracing import Tracer

AGE_ATTRIBUTE = "flipbook_age"


def _unlit(g: Tracer, color: Socket, clear: Feed) -> Socket:
    light = g.node("Emission", inputs={"Color": color})
    behind = g.node("BsdfTransparent", inputs={"Color": clear})
    return lighting.added(g, [light.outputs[0], behind.outputs[0]])


def _over(g: Tracer, color: Socket, alpha: Socket) -> Socket:
    return _unlit(g, color, g.math("SUBTRACT", 1, alpha, label="1 - Alpha", clamp=True))


def _paint(g: Tracer, shown: Any) -> tuple[Socket, Socket]:
    """The color to light, with no alpha in it, and its alpha."""
    if "Albedo" in shown:
        return shown["Albedo"], shown["Albedo Alpha"]
    return g.vector("DIVIDE", shown["Color"], shown["Alpha"], label="Unpremultiply"), shown["Alpha"]


def _lit(g: Tracer, shown: Any) -> Socket:
    color, alpha = _paint(g, shown)
    if "Fire Alpha" in shown:  # The fire hides more, and the paint stays as it is.
        color = g.vector("SCALE", color, g.math("DIVIDE", alpha, shown["Fire Alpha"]))
        alpha = shown["Fire Alpha"]
    surface = g.node("BsdfDiffuse", inputs={"Color": color})
    if "Normal" in shown:
        g.feed(surface.inputs["Normal"], shown["Normal"])
    inputs = {0: alpha, 1: g.node("BsdfTransparent").outputs[0], 2: surface.outputs[0]}
    shaded = g.node("MixShader", inputs=inputs).outputs[0]
    if "Emission" not in shown:
        return shaded
    return lighting.added(g, [shaded, g.node("Emission", inputs={0: shown["Emission"]}).outputs[0]])


SURFACES: dict[str, Callable[[Tracer, Any], Socket]] = {
    "blended": lambda g, shown: _over(g, shown["Color"], shown["Alpha"]),
    "additive": lambda g, shown: _unlit(g, shown["Color"], (1, 1, 1, 1)),
    "lit": _lit,
    "six-way": lambda g, shown: _over(g, shown["Six-Way"], shown["Six-Way Alpha"]),
}


def _for_each_engine(g: Tracer, shown: Any, variant: str) -> dict[str, Socket]:
    """The surface for each output. Cycles and EEVEE need their own nodes to light a card."""
    surface = SURFACES[variant](g, shown)

    if variant == "six-way":
        lights = (shown[f"Lit in {engine}"] for engine in ("Cycles", "EEVEE"))
        cycles, eevee = (lighting.added(g, [surface, light]) for light in lights)
    elif variant == "lit" and "Normal" in shown:
        paint = {"Color": g.vector("SCALE", *_paint(g, shown)), "Normal": shown["Normal"]}
        behind = g.group(lighting.backlight(), inputs=paint)[0]
        cycles, eevee = lighting.added(g, [surface, behind]), surface
    else:
        return {"ALL": surface}
    # In EEVEE, a card that cast a shadow would keep the light behind it from itself.
    is_shadow, clear = g.node("LightPath").outputs["Is Shadow Ray"], g.node("BsdfTransparent")
    shadowless = g.node("MixShader", "No Shadow", {0: is_shadow, 1: eevee, 2: clear.outputs[0]})
    return {"CYCLES": cycles, "EEVEE": shadowless.outputs[0]}


def new_material(name: str, player: NodeTree, variant: str = "blended") -> Any:
    material = bpy.data.materials.new(name)
    material.surface_render_method = "BLENDED"
    g = Tracer(compat.node_tree(material))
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
    shown = g.group(player, inputs=inputs)
    for target, surface in _for_each_engine(g, shown, variant).items():
        g.node("OutputMaterial", inputs={"Surface": surface}, target=target)
    if variant in ("lit", "six-way"):
        material.cycles.use_bump_map_correction = False  # It takes a baked normal for a fine bump.
        material.cycles.emission_sampling = "NONE"  # Its glow would take samples from the lamps.
    g.arrange()
    return material


def flipbook_material(manifest: Manifest, folder: Path, variant: str = "blended") -> Any:
    """Return the flipbook's material. If the file has it already, only the group is rebuilt."""
    variant = "six-way" if manifest.light and variant == "lit" else variant
    if variant == "six-way" and not manifest.has_baked_light:
        raise FlipbookError(f"'{manifest.name}' has no six-way pass. Bake it with Lit on.")
    return material_for(player_group(manifest, folder), manifest.name, variant)


def material_for(player: Any, name: str, variant: str = "blended") -> Any:
    key = f"{variant}/{player[KEY]}"
    if not (material := find(bpy.data.materials, key)):
        suffix = "" if variant == "blended" else f" {variant.title()}"
        material = new_material(name + suffix, player, variant)
        material[KEY] = key
    return material


def follow_sun(material: Material, sun: Object) -> None:
    """Light a six-way material by one sun alone, with drivers that need no Python."""
    if share := group_node(material).inputs.get("Scene Lights"):
        share.default_value = 0
    paths = {
        "Sun Direction": [f"matrix_world[2][{axis}]" for axis in range(3)],
        "Sun Color": [f"data.color[{channel}]" for channel in range(3)],
        "Sun Strength": ["data.energy"],
    }
    for name, sources in paths.items():
        socket = group_node(material).inputs[name]
        socket.driver_remove("default_value")
        for index, path in enumerate(sources):
            driver = socket.driver_add("default_value", index if len(sources) > 1 else -1).driver
            driver.type = "SUM"
            target = driver.variables.new().targets[0]
            target.id, target.data_path = sun, path


def suns(scene: Any) -> list[Any]:
    return [item for item in scene.objects if item.type == "LIGHT" and item.data.type == "SUN"]


def group_node(material: Material) -> Any:
    groups = (node for node in material.node_tree.nodes if node.type == "GROUP" and node.node_tree)
    return next(node for node in groups if NAME in node.node_tree)
