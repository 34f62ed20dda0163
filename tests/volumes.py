"""Grids from formulas, and a camera for them. They fill a cube from -1 to 1."""

import math

import numpy as np

from flipbook_addon.imaging.window import WHOLE
from flipbook_addon.sources.voxels.bricks import Bricks, whole_block
from flipbook_addon.sources.voxels.lattice import scaling
from flipbook_addon.sources.voxels.view import View


def cube_of(side):
    """The (3, side, side, side) places of the voxels' middles."""
    return (np.indices((side,) * 3, np.float32) + 0.5) * 2 / side - 1


def medium_of(extinction, albedo=0.5, emission=0):
    channels = [extinction, *[albedo * extinction] * 3, *[emission + 0 * extinction] * 3]
    side, block = len(extinction), whole_block(np.stack(channels, axis=3, dtype=np.float32))
    return Bricks.of_blocks(scaling(2 / side, 1 / side - 1), [block], 7)


def turned(angle):
    """Around Z, and then around X."""
    c, s = math.cos(angle), math.sin(angle)
    around_z = [[c, -s, 0, 0], [s, c, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    return np.array([[1, 0, 0, 0], [0, c, -s, 0], [0, s, c, 0], [0, 0, 0, 1]]) @ around_z


def camera(size=64, perspective=False):
    """It looks along Y from 5 away, at a square 2 across."""
    to_world = np.array([[1, 0, 0, 0], [0, 0, -1, -5], [0, 1, 0, 0], [0, 0, 0, 1.0]])
    projection = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -0.02, -1], [0, 0, 0, 1]])
    if perspective:
        projection = np.array([[5, 0, 0, 0], [0, 5, 0, 0], [0, 0, -1.002, -0.2], [0, 0, -1, 0]])
    return View(to_world, projection, WHOLE, (size, size), 5)
