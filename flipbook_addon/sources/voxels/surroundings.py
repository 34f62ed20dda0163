"""Read what lights and hides the smoke at the present frame: lamps, the world and meshes."""

from __future__ import annotations

import hashlib
import math
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...blender import compat
from ...files.images import finite, read_texture
from ...imaging.arrays import Image
from ..scene import images, node_trees
from ..scene.overrides import Overrides
from . import cones
from .bricks import Bricks
from .lighting import Lamp
from .node_values import black_body
from .solids import distance_field
from .volumes import evaluated

PANORAMA = (128, 64)


def lamp_of(item: Any) -> Lamp:
    item = evaluated(item)
    light, matrix = item.data, np.array(item.matrix_world)
    color = np.array(light.color) * light.energy * 2**light.exposure
    if light.use_temperature:
        color *= black_body(np.full((1, 1), light.temperature))[:, 0]
    for node in node_trees.live_nodes(compat.nodes_in_use(light)):
        if node.type == "EMISSION":
            color *= np.array(node.inputs[0].default_value[:3]) * node.inputs[1].default_value
    color *= item.visible_volume_scatter and not item.hide_render
    if not light.normalize:
        color *= light.area(matrix_world=item.matrix_world)
    if light.type == "SUN":
        return Lamp(matrix[:3, 2] / np.linalg.norm(matrix[:3, 2]), color, None, light.use_shadow)
    return Lamp(matrix[:3, 3], color, light.shadow_soft_size, light.use_shadow)


class Sky:
    """The world's light along each cone."""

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
            self._kept = np.broadcast_to(self._light(), (cones.CONES, 3)).astype(np.float32)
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
        shares = np.exp(cones.CONES * cones.DIRECTIONS.T @ np.reshape(ways, (3, -1)))
        areas = np.cos(up).repeat(width)
        return shares / shares.sum(axis=0) * areas / areas.sum() * cones.CONES @ self._panorama()

    def _panorama(self) -> Image:
        """Return (pixels, 3). Cycles draws it, so that any world will do."""
        with Overrides() as overrides:
            scene: Any = bpy.data.scenes.new("Flipbook Sky")
            lens: Any = bpy.data.cameras.new(scene.name)
            overrides.callback(bpy.data.batch_remove, [scene, lens])
            lens.type, lens.panorama_type = "PANO", "EQUIRECTANGULAR"
            scene.world, scene.camera = self.scene.world, bpy.data.objects.new(scene.name, lens)
            overrides.callback(bpy.data.objects.remove, scene.camera)
            overrides.set(scene.world.cycles, sampling_method="NONE")
            scene.camera.rotation_euler = math.pi / 2, 0, -math.pi / 2
            scene.render.engine, scene.frame_current = "CYCLES", self.scene.frame_current
            scene.render.resolution_x, scene.render.resolution_y = PANORAMA
            scene.cycles.samples, scene.cycles.use_denoising = 64, False
            scene.cycles.use_adaptive_sampling = False
            with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
                bpy.ops.render.render()
            images.save_result(scene, self.scratch / "sky.exr", "OPEN_EXR")
        return finite(read_texture(self.scratch / "sky.exr"))[..., :3].reshape(-1, 3)


class Fields:
    """Each mesh's distance field. It is made again only when the mesh changes its shape."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[bytes, Bricks]] = {}

    def of(self, original: Any) -> Bricks | None:
        item = evaluated(original)
        mesh = None if item.hide_render else item.to_mesh()
        if not (mesh and mesh.loop_triangles):
            return None
        points = np.empty((len(mesh.vertices), 3), np.float32)
        triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.vertices.foreach_get("co", points.ravel())
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
        item.to_mesh_clear()
        matrix = np.array(item.matrix_world)
        # Whatever is not a turn goes into the points, since a distance cannot be stretched.
        turn, stretch = np.linalg.qr(matrix[:3, :3])
        signs = np.where(np.diag(stretch) < 0, -1, 1)
        points, matrix[:3, :3] = (
            points @ np.round(stretch * signs[:, None], 4).T + 0.0,
            turn * signs,
        )
        shape = hashlib.sha256(points.tobytes() + triangles.tobytes()).digest()
        if self._kept.get(original.name_full, (b"",))[0] != shape:
            tree: Any = BVHTree.FromPolygons(points.tolist(), triangles.tolist())

            def nearest(places: Image) -> Image:
                return np.array(
                    [tree.find_nearest(p)[0][:] for p in places.T.tolist()], np.float32
                ).T

            self._kept[original.name_full] = shape, distance_field(points.T, nearest)
        return self._kept[original.name_full][1].placed(matrix)
