"""Small renders in a scene of their own, which leave the artist's scene alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ....blender.nodes.graph import Graph
from ....files.images import finite, read_texture
from ....imaging.arrays import Image, Size
from . import images


@contextmanager
def trial_scene(size: Size, samples: int) -> Iterator[Any]:
    """Give a Cycles scene that has only a camera, at the origin."""
    scene: Any = bpy.data.scenes.new("Flipbook Trial")
    scene.camera = bpy.data.objects.new(scene.name, bpy.data.cameras.new(scene.name))
    scene.render.engine, (scene.render.resolution_x, scene.render.resolution_y) = "CYCLES", size
    scene.cycles.samples, scene.cycles.use_denoising = samples, False
    scene.cycles.use_adaptive_sampling = False
    try:
        yield scene
    finally:
        bpy.data.batch_remove([scene, scene.camera, scene.camera.data])


def rendered(scene: Any, scratch: Path) -> Image:
    """Return (height, width, 4) scene light."""
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        bpy.ops.render.render()
    images.save_result(scene, scratch / "trial.exr", "OPEN_EXR")
    return finite(read_texture(scratch / "trial.exr"))


def cycles_draws_voxels(scratch: Path) -> bool:
    """Some Linux distributions build a Cycles that draws every grid as empty, with no error."""
    tree: Any = bpy.data.node_groups.new("Flipbook Trial", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    g = Graph(tree)
    g.node("NodeGroupOutput", inputs={0: g.node("GeometryNodeVolumeCube").outputs[0]})
    cube: Any = bpy.data.objects.new(tree.name, bpy.data.meshes.new(tree.name))
    cube.modifiers.new(tree.name, "NODES").node_group, cube.location.z = tree, -3
    try:
        with trial_scene((4, 4), 4) as scene:
            scene.collection.objects.link(cube)
            scene.render.film_transparent = True
            return bool(rendered(scene, scratch)[..., 3].any())
    finally:
        bpy.data.batch_remove([cube, cube.data, tree])
