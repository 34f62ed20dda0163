"""Look at a scene before rendering it: what it holds, and whether it can be baked."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy

from .. import compat
from ..errors import FlipbookError
from ..footage import Footage
from ..imaging.arrays import scaled_size
from ..settings import Settings

DRAWN_TYPES = {
    "MESH",
    "CURVE",
    "SURFACE",
    "META",
    "FONT",
    "CURVES",
    "POINTCLOUD",
    "VOLUME",
    "GREASEPENCIL",
}


def view_layer(scene: Any) -> Any:
    """The layer that F12 shows: the first that is used for rendering."""
    for layer in scene.view_layers:
        if layer.use:
            return layer
    raise FlipbookError("No view layer is used for rendering. Turn on Use for Rendering for one.")


def objects(scene: Any) -> list[Any]:
    return with_instanced(scene.objects)


def with_instanced(items: Any) -> list[Any]:
    """These objects, and those of the collections that they instance."""
    found: set[Any] = set()
    waiting = list(items)
    while waiting:
        item = waiting.pop()
        if item not in found:
            found.add(item)
            if item.instance_type == "COLLECTION" and item.instance_collection:
                waiting += item.instance_collection.all_objects
    return sorted(found, key=lambda item: item.name_full)


def modifiers(scene: Any, *types: str) -> Iterator[Any]:
    for item in objects(scene):
        yield from (m for m in item.modifiers if m.type in types and m.show_render)


def fluid_domains(scene: Any) -> list[Any]:
    """The Fluid modifiers that are domains."""
    return [modifier for modifier in modifiers(scene, "FLUID") if modifier.fluid_type == "DOMAIN"]


def gas_domains(scene: Any) -> list[Any]:
    return [m for m in fluid_domains(scene) if m.domain_settings.domain_type == "GAS"]


def holds_whole_frames(scene: Any) -> bool:
    """Whether something here is known to stand still between frames."""
    return (
        any(not domain.id_data.hide_render for domain in fluid_domains(scene))
        or any(volume.users and volume.is_sequence for volume in bpy.data.volumes)
        or any(image.users and image.source in ("SEQUENCE", "MOVIE") for image in bpy.data.images)
    )


def may_hold_whole_frames(scene: Any) -> bool:
    """Whether only rendering can tell."""
    return any(modifiers(scene, "NODES", "MESH_SEQUENCE_CACHE")) or any(
        curve.data_path == "hide_render"
        for o in objects(scene)
        for curve in compat.animation_curves(o)
    )


def may_end_with_its_range(scene: Any) -> bool:
    """Whether something may vanish outside the frame range, as a cache does."""
    cached = modifiers(scene, "MESH_CACHE", "PARTICLE_SYSTEM", "CLOTH", "SOFT_BODY")
    return may_hold_whole_frames(scene) or any(cached) or bool(scene.rigidbody_world)


def _has_volume(owner: Any) -> bool:
    nodes = owner.node_tree.nodes if owner and owner.node_tree else ()
    outputs = [node for node in nodes if node.type in ("OUTPUT_MATERIAL", "OUTPUT_WORLD")]
    return any(output.inputs["Volume"].is_linked for output in outputs)


def is_volume(item: Any) -> bool:
    return item.type == "VOLUME" or any(_has_volume(slot.material) for slot in item.material_slots)


def can_render_apart(scene: Any) -> bool:
    """Whether objects look the same rendered one at a time, and stay within their bounds."""
    if _has_volume(scene.world) or scene.render.use_freestyle or scene.camera.data.type == "PANO":
        return False
    if scene.render.engine != "CYCLES" and scene.eevee.use_raytracing:
        return False  # It traces against the picture, which would lack the other layers.
    trees = [m.node_tree for m in bpy.data.materials if m.users and m.node_tree]
    layer = view_layer(scene)
    return not any(node.type == "HOLDOUT" for tree in trees for node in tree.nodes) and not any(
        item.holdout_get(view_layer=layer)
        or item.is_holdout
        or (item.is_shadow_catcher and item.type != "LIGHT")  # Lights have it on from the start.
        or item.type == "GREASEPENCIL"
        or (item.type == "LIGHT" and item.visible_camera and item.data.type != "SUN")
        or any(system.settings.type == "HAIR" for system in item.particle_systems)
        for item in scene.objects
        if not item.hide_render
    )


def footage(scene: Any, settings: Settings) -> Footage:
    if scene.render.engine not in ("CYCLES", compat.EEVEE):
        raise FlipbookError(
            f"The scene renders with {scene.render.engine}. Set it to Cycles or EEVEE."
        )
    if not scene.camera and not any(marker.camera for marker in scene.timeline_markers):
        raise FlipbookError(
            f"The scene '{scene.name}' has no camera. Add one, and make it the active camera."
        )
    view_layer(scene)
    first, last = settings.frames or (scene.frame_start, scene.frame_end)
    render = scene.render
    return Footage(
        first,
        last,
        fps=render.fps / render.fps_base,
        aspect=compat.frame_aspect(render),
        whole_frames=holds_whole_frames(scene),
        has_velocity=True,
        render_size=scaled_size(
            (render.resolution_x, render.resolution_y), render.resolution_percentage / 100
        ),
    )


def uses_compositor(scene: Any) -> bool:
    tree = compat.compositor(scene) if scene.render.use_compositing else None
    plain = {"R_LAYERS", "COMPOSITE", "GROUP_OUTPUT", "VIEWER", "REROUTE", "FRAME"}
    return bool(tree) and any(node.type not in plain for node in tree.nodes)


def blocked_driver() -> str | None:
    """Name a driver that needs Python, if Blender has not been allowed to run this file's."""
    if not bpy.app.autoexec_fail:
        return None
    for block, curve in compat.all_drivers():
        if curve.driver.type == "SCRIPTED" and not curve.driver.is_valid and not curve.mute:
            return f"{curve.data_path} of '{block.name}'"
    return None
