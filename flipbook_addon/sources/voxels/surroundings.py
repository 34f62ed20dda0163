"""Read what lights the smoke at the present frame: lamps and the world."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from mathutils import Matrix

from ...blender import compat, node_trees
from ...imaging.arrays import Image
from ...volume.scene import SKY_WAYS, Lamp, Sun
from ..scene.overrides import Overrides
from ..scene.rendering import trials
from . import black_body
from .simulations import evaluated

PANORAMA = (128, 64)


def light_of(item: Any, to_world: Any) -> Sun | Lamp:
    """Return the sun or the lamp of an evaluated light object."""
    is_flat = abs(to_world.determinant()) < 1e-20  # Scaled to nothing, it still shines.
    light, matrix = (
        item.data,
        np.array(Matrix.Translation(to_world.translation) if is_flat else to_world),
    )
    color = np.array(light.color) * light.energy * 2**light.exposure
    if light.use_temperature:
        color *= black_body.color_at(light.temperature)
    for node in node_trees.live_nodes(compat.nodes_in_use(light)):
        if node.type == "EMISSION":
            color *= np.array(node.inputs[0].default_value[:3]) * node.inputs[1].default_value
    color *= item.visible_volume_scatter
    if not light.normalize:
        color *= light.area(matrix_world=to_world)
    if light.type == "SUN":
        return Sun(matrix[:3, 2] / np.linalg.norm(matrix[:3, 2]), color, light.use_shadow)
    if light.type == "AREA":
        size = light.size, light.size_y if light.shape in ("RECTANGLE", "ELLIPSE") else light.size
        kind = "ellipse" if light.shape in ("DISK", "ELLIPSE") else "rectangle"
        return Lamp(kind, matrix, color, size, light.spread, 0, light.use_shadow)
    cone, blend = (light.spot_size, light.spot_blend) if light.type == "SPOT" else (math.pi, 0)
    size = 2 * light.shadow_soft_size, 2 * light.shadow_soft_size
    return Lamp(light.type.lower(), matrix, color, size, cone, blend, light.use_shadow)


class Sky:
    """The world's light from each of SKY_WAYS."""

    def __init__(self, scene: Any, scratch: Path) -> None:
        self.scene, self.scratch, world = scene, scratch, scene.world
        blocks = [world, *node_trees.with_groups(node_trees.tree_of(world))] if world else []
        nodes = node_trees.all_live_nodes(node_trees.tree_of(world)) if world else ()
        self._changes = any(next(compat.animation_curves(block), None) for block in blocks) or any(
            getattr(getattr(node, "image", None), "source", "") in ("SEQUENCE", "MOVIE")
            for node in nodes
        )
        self._kept: Image | None = None

    def now(self) -> Image:
        if self._kept is None or self._changes:
            self._kept = np.broadcast_to(self._light(), SKY_WAYS.shape).astype(np.float32)
        return self._kept

    def _light(self) -> Image:
        if not (self.scene.world and self.scene.world.cycles_visibility.scatter):
            return np.zeros(3)
        world = evaluated(self.scene.world)
        if not compat.nodes_in_use(world):
            return np.array(world.color)
        nodes = [n for n in node_trees.live_nodes(world.node_tree) if n.type != "OUTPUT_WORLD"]
        if [node.type for node in nodes] == ["BACKGROUND"]:
            return np.array(nodes[0].inputs[0].default_value[:3]) * nodes[0].inputs[1].default_value
        width, height = PANORAMA
        around = math.pi - math.tau * (np.arange(width) + 0.5) / width
        up = math.pi / 2 - math.pi * (np.arange(height)[:, None] + 0.5) / height
        ways = np.broadcast_arrays(
            np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)
        )
        # Each pixel's light is shared among the nearest cones, so that none of it is lost.
        shares = np.exp(len(SKY_WAYS) * SKY_WAYS @ np.reshape(ways, (3, -1)))
        areas = np.cos(up).repeat(width)
        return shares / shares.sum(axis=0) * areas / areas.sum() * len(SKY_WAYS) @ self._panorama()

    def _panorama(self) -> Image:
        """Return (pixels, 3). Cycles draws it, so that any world will do."""
        with trials.trial_scene(PANORAMA, 64) as scene, Overrides() as overrides:
            scene.camera.data.type, scene.camera.data.panorama_type = "PANO", "EQUIRECTANGULAR"
            scene.camera.rotation_euler = math.pi / 2, 0, -math.pi / 2
            scene.world, scene.frame_current = self.scene.world, self.scene.frame_current
            overrides.set(scene.world.cycles, sampling_method="NONE")
            return trials.rendered(scene, self.scratch)[..., :3].reshape(-1, 3)
