"""Where points of the scene fall in a cell."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Depsgraph

from ....imaging.arrays import Image
from ....imaging.window import Window

FAR_AWAY = 1e9


def transformed(points: Image, matrix: Any) -> Image:
    """Apply a 4 x 4 affine matrix to (count, 3) points."""
    matrix = np.asarray(matrix, np.float32)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


@dataclass(frozen=True)
class Lens:
    """The camera as it was at one moment."""

    to_world: Image
    projection: Image
    window: Window

    @classmethod
    def of(cls, depsgraph: Depsgraph, aspect: float, window: Window) -> Lens:
        camera = depsgraph.scene.camera.evaluated_get(depsgraph)
        projection = camera.calc_matrix_camera(depsgraph, x=round(4096 * aspect), y=4096)
        return cls(np.array(camera.matrix_world.normalized()), np.array(projection), window)

    @property
    def eye(self) -> Image:
        """(x, y, z, 0). An orthographic camera sees as if from very far behind itself."""
        backward = self.to_world[:3, 2] * (np.abs(self.to_world[:3, 2]) > 1e-5)
        return np.append(self.to_world[:3, 3] + FAR_AWAY * self.projection[3, 3] * backward, [0.0])

    def project(self, points: Image) -> Image:
        """Return (count, 3) for (count, 3) world points: x and y in cells, Y down, and depth.

        Points behind the camera have a depth below zero, and their x and y mean nothing.
        """
        local = transformed(points, np.linalg.inv(self.to_world))
        clip = local @ self.projection[:, :3].T + self.projection[:, 3]
        x, y = (clip[:, axis] / np.maximum(clip[:, 3], 1e-6) for axis in (0, 1))
        across = ((1 + x) / 2 - self.window.left) / self.window.width
        down = ((1 - y) / 2 - self.window.top) / self.window.height
        return np.stack([across, down, -local[:, 2]], axis=1)
