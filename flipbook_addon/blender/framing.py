"""An orthographic camera that holds some points, from every view of a set."""

import math
from collections.abc import Sequence
from typing import Any

import bpy
from mathutils import Matrix, Vector

from . import compat

FRONT = Matrix.Rotation(math.pi / 2, 4, "X")
MARGIN = 1.05
MOST_ASPECT = 4


def turntable(pivot: Vector, angle: float) -> Any:
    """The matrix that turns around the vertical through `pivot`, counterclockwise from above."""
    return Matrix.Translation(pivot) @ Matrix.Rotation(angle, 4, "Z") @ Matrix.Translation(-pivot)


def view_axes(outward: Matrix, pivot: Vector, views: int) -> list[Any]:
    """For each view, the matrix from the world to its axes. `outward` is the first one's turn."""
    return [(turntable(pivot, math.tau * n / views) @ outward).inverted() for n in range(views)]


def bounds(points: Sequence[Vector], inwards: Sequence[Any]) -> tuple[Vector, Vector]:
    axes = list(zip(*(inward @ point for inward in inwards for point in points), strict=True))
    return Vector(list(map(min, axes))), Vector(list(map(max, axes)))


def shaped(longer: int, size: Vector, pixel_aspect: float = 1) -> tuple[int, int]:
    """A width and a height in pixels, in the shape of the x and y of `size`."""
    aspect = min(max(size.x / max(size.y, 1e-9), 1 / MOST_ASPECT), MOST_ASPECT) / pixel_aspect
    return max(round(longer * min(aspect, 1)), 8), max(round(longer / max(aspect, 1)), 8)


def add_camera(scene: Any, outward: Any, low: Vector, high: Vector) -> Any:
    """`low` and `high` are in the camera's axes."""
    size, center, aspect = high - low, (low + high) / 2, compat.frame_aspect(scene.render)
    lens = bpy.data.cameras.new("Flipbook Camera")
    lens.type = "ORTHO"
    lens.ortho_scale = MARGIN * max(size.x, size.y * aspect) / min(aspect, 1)
    # Volumes are sliced between the clipping planes, so a tight pair renders them best.
    room = 0.25 * max(size.to_tuple())
    lens.clip_start, lens.clip_end = room / 100, size.z + 2 * room
    camera = bpy.data.objects.new(lens.name, lens)
    camera.rotation_euler = outward.to_euler()
    camera.location = outward @ Vector((center.x, center.y, high.z + room))
    scene.collection.objects.link(camera)
    return camera
