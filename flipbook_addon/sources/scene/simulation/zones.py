"""The simulation zones of geometry nodes."""

from typing import Any, NamedTuple

import bpy
from bpy.types import Scene

from ....progress import Progress
from ..contents import inspection


class Zone(NamedTuple):
    modifier: Any
    bake: Any

    @property
    def item(self) -> Any:
        return self.modifier.id_data

    def run(self, operator: Any, **options: Any) -> bool:
        """Run one of Blender's operators on it, and return whether that did anything."""
        address = {"modifier_name": self.modifier.name, "bake_id": self.bake.bake_id}
        with bpy.context.temp_override(object=self.item, active_object=self.item):
            return "FINISHED" in operator(session_uid=self.item.session_uid, **address, **options)

    @property
    def is_on_disk(self) -> bool:
        bake, parent = self.bake, self.modifier.bake_directory
        own = bake.directory if bake.use_custom_path else parent and f"{parent}/{bake.bake_id}"
        return bool(own) and any(inspection.absolute(own, self.item).glob("meta/*.json"))


def every(scene: Scene) -> list[Zone]:
    return [
        Zone(modifier, bake)
        for modifier in inspection.modifiers(scene, "NODES")
        for bake in modifier.bakes
        if bake.node and bake.node.type == "SIMULATION_OUTPUT"
    ]


def not_on_disk(scene: Scene) -> list[Zone]:
    """The zones that are unbaked or baked into the file, which Python cannot tell apart."""
    return [zone for zone in every(scene) if not zone.item.library and not zone.is_on_disk]


def free(scene: Scene) -> None:
    """Forget every zone's bake. Each is pointed elsewhere first, so the artist's files stay."""
    for index, zone in enumerate(every(scene)):
        zone.modifier.bake_directory = "//zones"
        zone.bake.use_custom_path, zone.bake.directory = True, f"//zone_{index}"
        zone.run(bpy.ops.object.geometry_node_bake_delete_single)


def point_beside_the_file(scene: Scene) -> list[Zone]:
    """Give each zone that is not on disk a folder there, and return those that are unbaked."""
    operators: Any = bpy.ops.object
    unpack = operators.geometry_node_bake_unpack_single
    unbaked = [zone for zone in not_on_disk(scene) if not zone.run(unpack, method="WRITE_LOCAL")]
    for index, zone in enumerate(unbaked):
        zone.item.use_simulation_cache = zone.bake.use_custom_path = True
        zone.bake.bake_target, zone.bake.directory = "DISK", f"//zone_{index}"
    return unbaked


def bake(scene: Scene, unbaked: list[Zone]) -> None:
    operators: Any = bpy.ops.object
    # One pass through the frames bakes many objects, but it would bake their baked zones again.
    partly_baked = {zone.item for zone in every(scene) if zone not in unbaked}
    waiting = {zone.item for zone in unbaked} - partly_baked
    for layer in scene.view_layers:
        if chosen := [item for item in inspection.with_instanced(layer.objects) if item in waiting]:
            context = {"view_layer": layer, "active_object": chosen[0], "selected_objects": chosen}
            with bpy.context.temp_override(**context):
                operators.simulation_nodes_cache_bake(selected=True)
            waiting -= set(chosen)
    for zone in unbaked:
        if zone.item in partly_baked | waiting:
            zone.run(operators.geometry_node_bake_single)


def play_linked(scene: Scene, last: int, progress: Progress) -> None:
    """Zones in linked objects cannot be baked, so they are played, which fills their caches."""
    if not (zones := [zone for zone in every(scene) if zone.item.library]):
        return
    custom = scene.use_custom_simulation_range
    starts = [scene.simulation_frame_start if custom else scene.frame_start]
    starts += [z.bake.frame_start for z in zones if z.bake.use_custom_simulation_frame_range]
    for zone in zones:
        zone.item.use_simulation_cache = True
    advance = progress.stage("Playing simulations", last + 1 - min(starts))
    for frame in range(min(starts), last + 1):
        scene.frame_set(frame)
        advance()
