"""Affine matrices, and how the kernels take them."""

from itertools import product

import numpy as np

from ..imaging.arrays import Image


def scaling(scale: float | Image, offset: float | Image = 0) -> Image:
    """The matrix that multiplies by `scale`, and then adds `offset`."""
    matrix = np.diag(np.append(np.broadcast_to(scale, 3), 1.0))
    matrix[:3, 3] = offset
    return matrix


def moved(matrix: Image, points: Image) -> Image:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def shortest_step(matrix: Image) -> float:
    return float(np.linalg.norm(matrix[:3, :3], axis=0).min())


def corners(low: Image, high: Image) -> Image:
    """Return (8, 3)."""
    return np.array(list(product(*zip(low, high, strict=True))), float)


def into_texture(matrix: Image) -> Image:
    """Return the (3, 4) rows of a matrix that gives an array's indices, in a texture's order."""
    return matrix[2::-1]
