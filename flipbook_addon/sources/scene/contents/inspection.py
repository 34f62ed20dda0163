"""Look at a scene before rendering it: what it holds, and whether it can be baked."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Material, Object, Scene

from ....blender import compat
from ....errors import FlipbookError


def view_layer(scene: Scene) -> Any:
    """The layer that F12 shows: the first that is used for rendering."""
    for layer in scene.view_layers:
        if layer.use:
            return layer
    raise FlipbookError("No view layer is used for rendering. Turn on Use for Rendering for one.")


def view_layers(scene: Scene) -> list[Any]:
    return [layer for layer in scene.view_layers if layer.use]


def absolute(path: str, owner: Any) -> Path:
    """Resolve a path as Blender does: ".." drops a name, even that of a symbolic link."""
    found = bpy.path.native_pathsep(bpy.path.abspath(path, library=owner.library))
    return Path(os.path.normpath(found))


def objects(scene: Scene) -> list[Any]:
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


def _may_show(block: Any) -> bool:
    return not block.hide_render or compat.is_animated(block, "hide_render")


def shown_in(branch: Any) -> Iterator[Any]:
    if not branch.exclude and _may_show(branch.collection):
        yield from filter(_may_show, branch.collection.objects)
        for child in branch.children:
            yield from shown_in(child)


def is_holdout(item: Any, layer: Any) -> bool:
    return item.is_holdout or (item.name in layer.objects and item.holdout_get(view_layer=layer))


def modifiers(scene: Scene, *types: str) -> Iterator[Any]:
    for item in objects(scene):
        yield from (m for m in item.modifiers if m.type in types and m.show_render)


def fluid_domains(scene: Scene) -> list[Any]:
    """The Fluid modifiers that are domains."""
    return [modifier for modifier in modifiers(scene, "FLUID") if modifier.fluid_type == "DOMAIN"]


def gas_domains(scene: Scene) -> list[Any]:
    return [m for m in fluid_domains(scene) if m.domain_settings.domain_type == "GAS"]


def may_hold_whole_frames(scene: Scene) -> bool:
    """Whether only rendering can tell."""
    return any(modifiers(scene, "NODES", "MESH_SEQUENCE_CACHE")) or any(
        compat.is_animated(item, "hide_render") for item in objects(scene)
    )


def may_end_with_its_range(scene: Scene) -> bool:
    """Whether something may vanish outside the frame range, as a cache does."""
    cached = modifiers(scene, "MESH_CACHE", "PARTICLE_SYSTEM", "CLOTH", "SOFT_BODY")
    return may_hold_whole_frames(scene) or any(cached) or bool(scene.rigidbody_world)


def feeds(owner: Any, socket: str) -> bool:
    nodes = owner.node_tree.nodes if owner and owner.node_tree else ()
    outputs = [node for node in nodes if node.type in ("OUTPUT_MATERIAL", "OUTPUT_WORLD")]
    return any(output.inputs[socket].is_linked for output in outputs)


def has_surface(material: Material) -> bool:
    return feeds(material, "Surface") or not feeds(material, "Volume")


def is_volume(item: Object) -> bool:
    return item.type == "VOLUME" or any(feeds(s.material, "Volume") for s in item.material_slots)


def is_only_volume(item: Any) -> bool:
    """Nodes and particles may add surfaces that the object's own materials do not show."""
    if any(modifier.type in ("NODES", "PARTICLE_SYSTEM") for modifier in item.modifiers):
        return False
    return is_volume(item) and not any(has_surface(s.material) for s in item.material_slots)


def why_not_apart(scene: Scene) -> str:
    """What would look different if objects were rendered one at a time, or nothing."""
    trees = [m.node_tree for m in bpy.data.materials if m.users and m.node_tree]
    layer, shown = view_layer(scene), [item for item in scene.objects if not item.hide_render]
    obstacles = {
        "a world volume": feeds(scene.world, "Volume"),
        "Freestyle": scene.render.use_freestyle,
        # It traces against the picture, which would lack the other layers.
        "EEVEE's ray tracing": scene.render.engine != "CYCLES" and scene.eevee.use_raytracing,
        "a holdout": any(node.type == "HOLDOUT" for tree in trees for node in tree.nodes)
        or any(is_holdout(item, layer) for item in shown),
        # Lights have it on from the start.
        "a shadow catcher": any(o.is_shadow_catcher and o.type != "LIGHT" for o in shown),
        "Grease Pencil": any(item.type == "GREASEPENCIL" for item in shown),
        "a light that the camera sees": any(
            o.type == "LIGHT" and o.visible_camera and o.data.type != "SUN" for o in shown
        ),
    }
    return next((name for name, is_there in obstacles.items() if is_there), "")


def can_stack_by_bounds(scene: Scene) -> bool:
    """Whether objects can be rendered apart, and all that shows stays within their bounds."""
    if not scene.render.film_transparent or scene.camera.data.type == "PANO":
        return False
    shown = [item for item in scene.objects if not item.hide_render]
    has_hair = any(s.settings.type == "HAIR" for item in shown for s in item.particle_systems)
    materials = {slot.material for item in shown for slot in item.material_slots} - {None}
    is_displaced = any(
        each.displacement_method != "BUMP" and feeds(each, "Displacement") for each in materials
    )
    return not (why_not_apart(scene) or has_hair or is_displaced)


def blocked_driver() -> str | None:
    """Name a driver that needs Python, if Blender has not been allowed to run this file's."""
    if not bpy.app.autoexec_fail:
        return None
    for block, curve in compat.all_drivers():
        if curve.driver.type == "SCRIPTED" and not curve.driver.is_valid and not curve.mute:
            return f"{curve.data_path} of '{block.name}'"
    return None
