"""Grids from formulas, and a camera for them. They fill a cube from -1 to 1."""

import math

import numpy as np

from flipbook_addon.imaging.window import WHOLE
from flipbook_addon.volume import adapters
from flipbook_addon.volume.bricks import Bricks
from flipbook_addon.volume.drawing import VolumeRenderer
from flipbook_addon.volume.matrices import scaling
from flipbook_addon.volume.scene import Scene, View, Volume
from flipbook_addon.volume.shader import GridLookup, Shader, formula


def cube_of(side):
    """The (3, side, side, side) places of the voxels' middles."""
    return (np.indices((side,) * 3, np.float32) + 0.5) * 2 / side - 1


def radii(side=48, center=(0, 0, 0)):
    return np.linalg.norm(cube_of(side) - np.reshape(center, (3, 1, 1, 1)), axis=0)


def ball(extinction, radius=0.7, side=48, center=(0, 0, 0)):
    return extinction * np.clip((radius - radii(side, center)) * side / 2 + 0.5, 0, 1)


def grid_of(**values):
    side = len(next(iter(values.values())))
    return Bricks.of_dense(scaling(2 / side, 1 / side - 1), list(values.items()))


def smoke_of(extinction, albedo=0.5, emission=None, **more):
    smoke, fire = (formula("mean", GridLookup(name)) for name in ("smoke", "fire"))
    grids = {"smoke": extinction} | ({} if emission is None else {"fire": emission})
    parts = smoke, formula("multiply", smoke, albedo), *[fire] * (emission is not None)
    return Volume(Shader(*parts), [grid_of(**grids)], **more)


def painter():
    return VolumeRenderer(adapters.chosen("auto"))


def draw(*volumes, view=None, names=(), **lights):
    return painter().draw(Scene(volumes, **lights), view or camera(), names).layers


def slow_reference(extinction, albedo, toward, size):
    """Light and opacity under a sun of 4 pi, by small steps. It shares no code with the product."""
    side, step = len(extinction), 0.5 / len(extinction)
    padded = np.pad(extinction, 1)

    def at(points):
        places = np.clip((points + 1) * side / 2 + 0.5, 0, side + 0.999)
        low, part = places.astype(int), places % 1
        return sum(
            padded[tuple(np.moveaxis(low + c, -1, 0))] * np.where(c, part, 1 - part).prod(axis=-1)
            for c in np.ndindex(2, 2, 2)
        )

    across = (np.arange(size) + 0.5) * 2 / size - 1
    points = np.stack(np.meshgrid(across, np.arange(-1, 1, step), -across, indexing="ij"), axis=3)
    depth = at(points) * step
    lit = points[depth > 0]
    shadow = np.zeros_like(depth)
    shadow[depth > 0] = sum(at(lit + toward * t) for t in np.arange(step, 2.5, 2 * step)) * 2 * step
    light = albedo * depth * np.exp(depth / 2 - depth.cumsum(axis=1) - shadow)
    return light.sum(axis=1).T, 1 - np.exp(-depth.sum(axis=1).T)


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
