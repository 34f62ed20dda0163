"""Tell a scene's look from its motion, so that a change of look need not simulate again."""

from typing import Any

import bpy

from ....blender import compat
from ...cache import short_hash
from ..simulation import simulations, zones
from . import fingerprint
from .outside_files import outside_files

OF_THE_LOOK = {"MATERIAL", "LIGHT", "WORLD", "CAMERA", "SCENE", "NODETREE"}  # Kinds of data-block.
NODES_THAT_SEE_IT = {"GeometryNodeInputActiveCamera", "GeometryNodeMaterialSelection"}
VIEW = {"view_transform": "Standard", "look": "None", "exposure": 0, "gamma": 1}
RENDER = {"engine": "CYCLES", "resolution_x": 4, "resolution_y": 4, "resolution_percentage": 1}
RENDER |= {"film_transparent": False, "use_motion_blur": False, "use_compositing": False}


def _look_may_move_things() -> bool:
    reads = (
        target.id_type in OF_THE_LOOK or variable.type == "CONTEXT_PROP"
        for owner, curve in compat.all_drivers()
        if owner.id_type not in ("MATERIAL", "LIGHT", "WORLD")
        for variable in curve.driver.variables
        for target in variable.targets
    )
    nodes = (node.bl_idname for tree in bpy.data.node_groups for node in tree.nodes)
    return any(reads) or not NODES_THAT_SEE_IT.isdisjoint(nodes)


def _remove_the_look(scene: Any) -> None:
    users = bpy.data.user_map(subset=list(scene.objects))
    idle = [
        item
        for item in scene.objects
        if item.type in ("LIGHT", "CAMERA")
        and not (item.field and item.field.type != "NONE")
        and all(user.id_type in ("COLLECTION", "SCENE") for user in users[item])
    ]
    materials = list(bpy.data.materials)
    for material in materials if zones.every(scene) else ():  # A zone's bake names its materials.
        material.user_remap(bpy.data.materials.new(short_hash(material.name_full)))
    bpy.data.batch_remove([*idle, *materials, *bpy.data.worlds])
    for owner, values in ((scene.view_settings, VIEW), (scene.render, RENDER)):
        for name, value in values.items():
            setattr(owner, name, value)
    scene.eevee.taa_render_samples = 1
    scene.property_unset("cycles")


def motion_hash(scene: Any) -> str:
    """Hash all that may change a simulation. The open file must be opened again afterward.

    Only what is known to be look is left out. Anything else that changes costs a simulation.
    It plays the scene, so no unbaked cache may be on disk.
    """
    if not _look_may_move_things():
        _remove_the_look(scene)
    for domain in simulations.unbaked_domains(scene):
        domain.show_viewport = False
    for cache in simulations.unbaked_caches(scene):
        cache.frame_step = cache.frame_step  # Any setting outdates the frames that were played.
    for layer in scene.view_layers:
        layer.update()
    fingerprint.forget_session_state(scene)
    if world := scene.rigidbody_world:  # It empties its cache only as it leaves its first frame.
        for frame in (0, 1):
            scene.frame_set(world.point_cache.frame_start + frame)
    scene.frame_set(scene.frame_start)
    return short_hash(fingerprint.of_data({scene}), outside_files(scene, {scene}).contents)
