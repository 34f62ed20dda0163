"""One window of a camera's frame, as rays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Image, Size
from ...imaging.window import Window
from .lattice import moved
from .marching import Rays


@dataclass(frozen=True)
class View:
    to_world: Image  # With no scale. The camera looks along its -Z.
    projection: Image  # As OpenGL's.
    window: Window
    size: Size
    focus: float  # The distance at which a pixel's size decides how fine the smoke is drawn.

    @property
    def is_orthographic(self) -> bool:
        return bool(self.projection[3, 3])

    def _sides_at(self, distance: float) -> Image:
        whole = 2 * (1 if self.is_orthographic else distance) / np.diag(self.projection)[:2]
        return whole * (self.window.width, self.window.height)

    def side_at(self, distance: float) -> float:
        """The window's longer side, in the world."""
        return float(self._sides_at(distance).max())

    @property
    def pixel(self) -> float:
        """A pixel's shorter side in the world, at the focus."""
        return float((self._sides_at(self.focus) / self.size).min())

    def rays(self, size: Size) -> Rays:
        """One for each pixel of a picture of `size`, row by row, between the clipping planes."""
        window = self.window
        x, y = np.meshgrid(*((np.arange(side) + 0.5) / side for side in size))
        across = 2 * (window.left + x.ravel() * window.width) - 1
        up = 1 - 2 * (window.top + y.ravel() * window.height)
        outward = self.to_world @ np.linalg.inv(self.projection)
        middle = outward[:, :2] @ [across, up] + outward[:, 3:]
        near, far = (
            end[:3] / end[3] for end in (middle - outward[:, 2:3], middle + outward[:, 2:3])
        )
        lengths = np.linalg.norm(far - near, axis=0)
        return Rays(near, (far - near) / lengths, lengths)

    def onward(self, points: Image) -> Image:
        """The direction of the ray through each point, or (3, 1) for them all."""
        if self.is_orthographic:
            return -self.to_world[:3, 2:3].astype(np.float32)
        ways = points - self.to_world[:3, 3:].astype(np.float32)
        return ways / np.maximum(np.linalg.norm(ways, axis=0), np.float32(1e-9))

    def depths(self, points: Image) -> Image:
        return -moved(np.linalg.inv(self.to_world), points)[2]

    def places(self, points: Image) -> Image:
        """Return (2, count): x and y in the window, from its top left, where 1 is its side."""
        matrix = (self.projection @ np.linalg.inv(self.to_world)).astype(np.float32)
        x, y, _, w = matrix[:, :3] @ points + matrix[:, 3:]
        w, window = np.maximum(w, np.float32(1e-6)), self.window
        across = ((1 + x / w) / 2 - window.left) / window.width
        return np.array([across, ((1 - y / w) / 2 - window.top) / window.height])
