"""All that the voxel renderer cannot draw in a scene. It is quick enough for the panel."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from ...blender import compat, node_trees
from ...errors import FlipbookError
from ...spec.job import Render
from ...spec.kinds import AOV
from ..scene.camera import shutters
from ..scene.contents import dependencies, feeds, inspection
from .materials import VolumeMaterial

OTHERWISE = "Or set Renderer to Scene (--renderer scene)."


def refuse(problems: Iterable[str], otherwise: str = OTHERWISE) -> None:
    if listed := [f"{problem}." for problem in dict.fromkeys(problems)]:
        raise FlipbookError("\n".join(["The voxel renderer cannot draw this.", *listed, otherwise]))


def handover_note(scene: Any, problems: Iterable[str]) -> str:
    """Say why the scene's engine draws in place of the voxel renderer, if it does."""
    engine = "Cycles" if scene.render.engine == "CYCLES" else "EEVEE"
    opening = f"{engine} renders this, which is slower. To have the voxel renderer draw it:"
    listed = [f"{problem}." for problem in dict.fromkeys(problems)]
    return "\n".join([opening, *listed]) if listed else ""


def may_have_voxels(scene: Any) -> bool:
    """Whether anything that renders may be a grid, and not only a mesh with a volume material."""
    return any(
        item.type == "VOLUME" or any(each.type in ("NODES", "FLUID") for each in item.modifiers)
        for item in inspection.with_instanced(dependencies.shown(scene))
    )


def _those_there(subject: str, problems: dict[str, Any]) -> Iterator[str]:
    return (f"{subject} {problem}" for problem, is_there in problems.items() if is_there)


def of_material(material: Any, read: VolumeMaterial) -> list[str]:
    return [f"The material '{material.name}' {problem}" for problem in read.problems]


def _of_scene(scene: Any, render: Render, layer: Any) -> Iterator[str]:
    cameras = [scene.camera, *(marker.camera for marker in scene.timeline_markers)]
    for camera in filter(None, [scene.objects.get(render.camera)] if render.camera else cameras):
        lens = camera.data if camera.type == "CAMERA" else None
        yield from _those_there(
            f"The camera '{camera.name}'",
            {
                "is panoramic: make it Perspective or Orthographic": lens
                and lens.type not in ("PERSP", "ORTHO"),
                "has depth of field: turn that off, and use Jitter": lens and lens.dof.use_dof,
            },
        )
    world = node_trees.all_live_nodes(node_trees.tree_of(scene.world) if scene.world else None)
    read = feeds.of(scene) if render.compositor == "on" else []
    yield from _those_there(
        "The scene",
        {
            "has Blender's own motion blur: turn that off, and use Flipbook's Blur": (
                scene.render.use_motion_blur and not render.blur
            ),
            "has an object with its own shutter: set its Blur to Inherit": shutters.differing(
                scene, render.blur
            ),
            "has a world volume: move that shader to a cube around the effect": inspection.feeds(
                scene.world, "Volume"
            ),
            "has a Light Path node in its world: connect the lighting's Background alone": any(
                node.type == "LIGHT_PATH" for node in world
            ),
            "has an override in its view layer: clear it": layer.material_override
            or layer.world_override,
            "has a compositor that reads passes or layers: set Compositor to Off": (
                len({feed.layer for feed in read}) > 1 or any(f.name != "Combined" for f in read)
            ),
            "has an AOV among its passes: leave it out": any(
                name.startswith(AOV) for name in render.passes
            ),
            "has time stretching: make Old and New equal": compat.time_scale(scene) != 1,
            "has another working space: choose Linear Rec.709": not compat.works_in_rec709(),
        },
    )


def _of_lamp(item: Any) -> Iterator[str]:
    nodes, linking = node_trees.live_nodes(compat.nodes_in_use(item.data)), item.light_linking
    return _those_there(
        f"The light '{item.name}'",
        {
            "has shader nodes: leave only its Emission": any(
                node.type not in ("OUTPUT_LIGHT", "EMISSION") for node in nodes
            ),
            "has light linking: clear it": linking.receiver_collection
            or linking.blocker_collection,
        },
    )


def _of_volume(item: Any, layer: Any, is_domain: bool) -> Iterator[str]:
    slots = {slot.material for slot in item.material_slots}
    return _those_there(
        f"The volume '{item.name}'",
        {
            "has Camera or Shadow off under Ray Visibility: turn both on": not (
                item.visible_camera and item.visible_shadow
            ),
            "is a holdout: turn that off": inspection.is_holdout(item, layer),
            "has no volume material: give it a Principled Volume": is_domain
            and not inspection.is_volume(item),
            "has several materials: keep one": item.type == "MESH" and len(slots) > 1,
        },
    )


def _set_by_nodes(item: Any) -> Iterator[Any]:
    """The materials that its geometry nodes name."""
    for modifier in (m for m in item.modifiers if m.type == "NODES" and m.show_render):
        for node in node_trees.all_live_nodes(modifier.node_group):
            yield from (s.default_value for s in node.inputs if s.type == "MATERIAL")


def problems(scene: Any, render: Render) -> Iterator[str]:
    """Name each thing that cannot be drawn, and its remedy. The scene need not be narrowed."""
    layer = scene.view_layers.get(render.view_layer) or inspection.view_layer(scene)
    yield from _of_scene(scene, render, layer)
    items = inspection.with_instanced(inspection.shown_in(layer.layer_collection))
    chosen = bpy.data.collections.get(render.collection)
    kept = set(inspection.with_instanced(chosen.all_objects) if chosen else items)
    domains = {modifier.id_data for modifier in inspection.gas_domains(scene)}
    materials, may_have_volume = dict[Any, None](), False
    for item in items:
        if item.type == "LIGHT":
            yield from _of_lamp(item)
        elif item in kept:
            own = [slot.material for slot in item.material_slots]
            if has_voxels := item.type == "VOLUME" or item in domains:
                materials |= dict.fromkeys(filter(None, own[:1]))
            if has_voxels or inspection.is_only_volume(item):
                yield from _of_volume(item, layer, item in domains)
            others = filter(None, [*own, *_set_by_nodes(item)])
            materials |= dict.fromkeys(m for m in others if not inspection.has_surface(m))
            may_have_volume |= has_voxels or any(m.type == "NODES" for m in item.modifiers)

    anisotropies = set()
    for material in materials:
        yield from of_material(material, read := VolumeMaterial.of(material))
        anisotropies |= read.anisotropies
    if len(anisotropies) > 1:
        yield "The volumes' shaders differ in Anisotropy: give them all one value"
    if not (may_have_volume or materials):
        yield "The scene has no volume: add a gas domain, a Volume object or a volume material"
