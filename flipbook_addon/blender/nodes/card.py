"""A scene of its own that shows a flipbook on cards, as a game would draw it.

The colors have been through the artist's view transform already, so this scene has none. It also
leaves the baked scene untouched, and plays at full speed however heavy that one is.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Material, Scene
from mathutils import Matrix, Vector

from ...spec.manifest import Manifest, card_shape, read_complete
from ...spec.surroundings import SUN
from .. import compat
from .graph import KEY, Graph, find
from .material import flipbook_material, group_node, material_for, new_material, suns
from .player import FADE, player_group

SCENE_KEY = "preview"
LIT, UNLIT = "flipbook_lit", "flipbook_unlit"  # The two materials of a card that can be lit.
COMPARED = {"No Blending": (False, 0), "Cross-Fade": (True, 0), "Motion Vectors": (True, 1)}
FACING_FRONT = Matrix.Rotation(math.pi / 2, 4, "X")


def _corners(aspect: float) -> list[tuple[float, float, float]]:
    x, y = card_shape(aspect)
    return [(-x, -y, 0), (x, -y, 0), (x, y, 0), (-x, y, 0)]


def card_mesh(name: str, aspect: float) -> Any:
    """A rectangle in the XY plane, 2 units on its longer side, that shows one whole cell."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(_corners(aspect), [], [(0, 1, 2, 3)])
    mesh.uv_layers.new().data.foreach_set("uv", [0, 0, 1, 0, 1, 1, 0, 1])
    return mesh


def existing_scene() -> Any:
    return find(bpy.data.scenes, SCENE_KEY)


def _emptied_scene() -> Any:
    scene: Any = existing_scene()
    if not scene:
        scene = bpy.data.scenes.new("Flipbook Preview")
        scene[KEY], scene.render.engine = SCENE_KEY, compat.EEVEE
        scene.view_settings.view_transform = "Standard"
        scene.eevee.use_taa_reprojection = False  # It would smear what moves on the card.
    ours = [item for item in scene.objects if KEY in item]
    bpy.data.batch_remove([*ours, *(item.data for item in ours if item.data.users == 1)])
    bpy.data.batch_remove(
        [m for m in bpy.data.materials if m.get(KEY) == "compare" and not m.users]
    )
    return scene


def _place(scene: Scene, data: Any, material: Material, matrix: Matrix) -> Any:
    item = bpy.data.objects.new(data.name, data)
    item[KEY], item.matrix_world = "card", matrix
    data.materials.append(material)
    scene.collection.objects.link(item)
    return item


def cards_in(scene: Any) -> list[Any]:
    return [item for item in scene.objects if KEY in item and item.type == "MESH"]


def _add_sun(scene: Scene) -> None:
    """The preview's own sun. It stays from one preview to the next, as the artist turned it."""
    if not suns(scene):
        light: Any = bpy.data.lights.new("Flipbook Sun", "SUN")
        light.energy = math.pi
        scene.collection.objects.link(bpy.data.objects.new(light.name, light))
        turn_sun(scene, SUN)


def sun_direction(scene: Any) -> tuple[float, ...]:
    """In the card's space: right, up and toward the viewer."""
    for sun, card in zip(suns(scene), cards_in(scene), strict=False):
        turn = card.matrix_world.to_quaternion().inverted() @ sun.rotation_euler.to_quaternion()
        return tuple(turn @ Vector((0, 0, 1)))
    return SUN


def turn_sun(scene: Any, direction: Sequence[float]) -> None:
    for sun, card in zip(suns(scene)[:1], cards_in(scene), strict=False):
        toward = card.matrix_world.to_quaternion() @ Vector(direction)
        sun.rotation_euler = toward.to_track_quat("Z", "Y").to_euler()


def _label_material() -> Any:
    material = bpy.data.materials.new("Flipbook Label")
    material[KEY] = "compare"
    g = Graph(compat.node_tree(material))
    g.tree.nodes.clear()
    g.node("OutputMaterial", inputs={0: g.node("Emission").outputs[0]})
    g.arrange()
    return material


def _spot(index: int, count: int, aspect: float) -> tuple[float, float, float]:
    """Three cards stand in a row, and four in a square."""
    if count == 3:
        return 2.1 * (index - 1), 0, 0
    row, column = divmod(index, 2)
    return 2.1 * (column - 0.5), (2 * card_shape(aspect)[1] + 0.4) * (0.5 - row), 0


def preview_scene(
    manifest: Manifest,
    folder: Path,
    place: Matrix = FACING_FRONT,
    variant: str = "",
    *,
    compare: bool = False,
    truth: Path | None = None,
) -> Any:
    """Fill the preview scene with one card, or with several that compare the ways to blend.

    With no `variant`, the card is the one that an engine's ready scene has.
    `truth` is the manifest of the true frames, which then get a card too.
    """
    scene, aspect = _emptied_scene(), manifest.aspect or 1
    if not compare:
        lit = "lit" if manifest.lighting == "normal" else "six-way"
        variant = variant or (lit if manifest.starts_lit else "blended")
        player = group_node(material := flipbook_material(manifest, folder, variant)).node_tree
        item = _place(scene, card_mesh(manifest.name, aspect), material, place)
        if variant in ("lit", "six-way"):
            item[LIT], item[UNLIT] = material, material_for(player, manifest.name)
            _add_sun(scene)
    else:
        player, ink = player_group(manifest, folder), _label_material()
        cards = {label: (player, *how) for label, how in COMPARED.items()}
        if truth:
            cards["True Frames"] = player_group(read_complete(truth), truth.parent), False, 0
        for index, (label, (group, blends, motion)) in enumerate(cards.items()):
            material = new_material(label, group)
            material[KEY], inputs = "compare", group_node(material).inputs
            inputs["Blend Cells"].default_value, inputs["Motion"].default_value = blends, motion
            for name in {FADE, "Soft Border"} & set(inputs.keys()):  # The true frames have none.
                inputs[name].default_value = 0
            spot = place @ Matrix.Translation(_spot(index, len(cards), aspect))
            _place(scene, card_mesh(label, aspect), material, spot)
            text: Any = bpy.data.curves.new(f"{label} Label", "FONT")
            text.body, text.align_x, text.size = label, "CENTER", 0.2
            _place(
                scene, text, ink, spot @ Matrix.Translation((0, -card_shape(aspect)[1] - 0.25, 0))
            )
    scene["flipbook_shown"], scene["flipbook_compares"] = player[KEY], compare
    fit_to(scene, manifest)
    return scene


def fit_to(scene: Any, manifest: Manifest) -> None:
    """Give the cards and the timeline the flipbook's shape and length."""
    for item in cards_in(scene):
        for vertex, corner in zip(item.data.vertices, _corners(manifest.aspect or 1), strict=False):
            vertex.co = corner
    scene.render.fps = max(round(manifest.fps), 1)
    scene.render.fps_base = scene.render.fps / manifest.fps
    length = manifest.length - bool(manifest.period or manifest.held)
    scene["flipbook_span"] = [manifest.times[0], length]
    set_speed(scene, scene.get("flipbook_speed", 1.0))
    scene.frame_current = scene.frame_preview_start


def set_speed(scene: Scene, speed: float) -> None:
    """Slow the compared cards, and lengthen the timeline to match."""
    scene["flipbook_speed"] = speed
    speed = speed if scene["flipbook_compares"] else 1
    for material in bpy.data.materials:
        if material.get(KEY) == "compare" and "Group" in material.node_tree.nodes:
            group_node(material).inputs["Speed"].default_value = speed
    first, length = scene["flipbook_span"]
    scene.use_preview_range = True  # Unlike the scene's own range, it can be negative.
    scene.frame_preview_end = math.ceil(first + (length + 1) / speed - 1)
    scene.frame_preview_start = math.floor(first)
