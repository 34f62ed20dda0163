"""Where points of the scene fall in the camera's frame."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..imaging.arrays import Image


def transformed(points: Image, matrix: Any) -> Image:
    """Apply a 4 x 4 affine matrix to (count, 3) points."""
    matrix = np.array(matrix, np.float32)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def project(points: Image, depsgraph: Any, aspect: float) -> Image:
    """Return (count, 3) for (count, 3) world points: x and y in frames from the top left, depth.

    Points behind the camera have a depth below zero, and their x and y mean nothing.
    """
    camera = depsgraph.scene.camera.evaluated_get(depsgraph)
    lens = np.array(camera.calc_matrix_camera(depsgraph, x=round(4096 * aspect), y=4096))
    local = transformed(points, camera.matrix_world.normalized().inverted())
    clip = local @ lens[:, :3].T + lens[:, 3]
    x, y = (clip[:, axis] / np.maximum(clip[:, 3], 1e-6) for axis in (0, 1))
    return np.stack([(1 + x) / 2, (1 - y) / 2, -local[:, 2]], axis=1).astype(np.float32)
