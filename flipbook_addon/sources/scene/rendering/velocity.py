"""Screen velocity from the scene itself: the Vector pass, and a gas domain's own grid.

Both give (height, width, 5): the motion over the frame before, the motion over the frame after
(fields, forward in time), and 1 where they are known.
"""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ....imaging.arrays import Image, Size, blur, resize, within
from ....imaging.window import Window
from ..contents import geometry, inspection
from ..overrides import Overrides
from .engine import Engine

# A grid value moves smoke this many cells a frame, times the time scale over the frame rate.
GRID_SPEED = 2.0  # Measured on rising smoke, where it came to between 1.9 and 2.1.
# Opacity per meter of full density, as Blender's Quick Smoke material has it.
EXTINCTION = 5.0
DEPTH_SLICES = 24
LARGEST_GRID = 64


def domain_grid(settings: Any, name: str, channels: int = 1) -> Image:
    """An evaluated gas domain's grid, as (z, y, x, channels). Noise makes some grids finer."""
    counts, source = np.array(settings.domain_resolution), getattr(settings, f"{name}_grid")
    values = np.empty(len(source), np.float32)
    source.foreach_get(values)
    fineness = round((len(values) / channels / counts.prod()) ** (1 / 3))
    return values.reshape(*counts[::-1] * fineness, channels)


def set_up(engine: Engine, overrides: Overrides) -> None:
    """Switch to one unlit Cycles sample, which is all that the Vector pass needs."""
    scene = engine.scene
    if not engine.is_cycles:
        overrides.set(scene.cycles, device="CPU")
    overrides.set(scene.render, engine="CYCLES", use_motion_blur=False, use_freestyle=False)
    overrides.set(scene.cycles, samples=1, max_bounces=0, filter_width=0.01)
    overrides.set(scene.cycles, use_denoising=False, use_adaptive_sampling=False)
    overrides.set(engine.layer, use_pass_vector=True, use_pass_z=True, pass_alpha_threshold=0.01)
    overrides.set(scene.cycles, use_sample_subset=False)
    for layer in inspection.view_layers(scene)[1:]:
        overrides.set(layer, use=False)
    for item in inspection.objects(scene):
        if item.type == "VOLUME":
            overrides.set(item, hide_render=True)
        elif item.type == "CAMERA":
            overrides.set(item.data.dof, use_dof=False)


def of_surfaces(engine: Engine, time: float, window: Window, size: Size) -> Image | None:
    passes = engine.passes(time, window, size)
    # The pass is earlier minus later, in pixels, Y up.
    motion = np.nan_to_num(passes["Vector"]) / np.tile([-size[0], size[1]], 2)
    depth = passes["Depth"].reshape(size[1], size[0])
    known = (depth > 0) & (depth < 1e6)
    return (
        np.dstack([motion * known[..., None], known]).astype(np.float32) if motion.any() else None
    )


def of_gas(engine: Engine, window: Window, size: Size) -> Image | None:
    """The velocity of the smoke that the camera sees, at the scene's present frame."""
    scene, depsgraph = engine.scene, bpy.context.evaluated_depsgraph_get()
    fps = scene.render.fps / scene.render.fps_base
    domains = [d for d in inspection.gas_domains(scene) if not d.id_data.hide_render]
    found = [voxels for domain in domains if (voxels := _voxels(domain, depsgraph, fps))]
    if not found:
        return None
    here, there, area = (np.concatenate(parts) for parts in zip(*found, strict=True))
    lens = geometry.Lens.of(depsgraph, engine.aspect, window)
    start, end, aside = map(lens.project, (here, there, here + lens.to_world[:3, 0]))
    inside = (start > 0).all(axis=1) & (start[:, :2] < 1).all(axis=1)
    if not inside.any():
        return None
    small = within(size, LARGEST_GRID)
    opacity = area * ((aside - start)[:, 0] * small[0]) ** 2  # From square meters to pixels.
    motion, seen = _as_seen(start[inside], (end - start)[inside, :2], opacity[inside], small)
    return resize(np.dstack([motion, motion, seen]).astype(np.float32), size)


def _voxels(domain: Object, depsgraph: Depsgraph, fps: float) -> tuple[Image, Image, Image] | None:
    """Return world positions now and a frame on, (count, 3), and the area that each one hides."""
    item = domain.id_data.evaluated_get(depsgraph)
    settings = item.modifiers[domain.name].domain_settings
    counts = np.array(settings.domain_resolution)

    def grid(name: str, channels: int) -> Image:
        values = domain_grid(settings, name, channels)
        return values[(slice(None, None, len(values) // counts[2] * stride),) * 3]

    if not counts.all() or not len(settings.velocity_grid) or not len(settings.density_grid):
        return None
    stride = math.ceil(counts.max() / LARGEST_GRID)
    density = grid("density", 1)[..., 0]
    if len(settings.flame_grid):
        density = np.maximum(density, grid("flame", 1)[..., 0])
    filled = density > 0.01
    bounds = np.array(item.bound_box)
    low, cell = bounds.min(axis=0), np.ptp(bounds, axis=0) / counts
    local = low + (np.argwhere(filled)[:, ::-1] * stride + 0.5) * cell
    travel = grid("velocity", 3)[filled] * cell * GRID_SPEED * settings.time_scale / fps
    here, there = (geometry.transformed(p, item.matrix_world) for p in (local, local + travel))
    volume = abs(float(np.prod(cell * stride)) * item.matrix_world.determinant())
    return here, there, density[filled] * EXTINCTION * volume


def _as_seen(points: Image, motion: Image, opacity: Image, size: Size) -> tuple[Image, Image]:
    """Average (count, 2) `motion` down each line of sight, weighted by what is not hidden."""
    width, height = size
    depth = (points[:, 2] - points[:, 2].min()) / (np.ptp(points[:, 2]) + 1e-6)
    place = np.stack([depth * DEPTH_SLICES, points[:, 1] * height, points[:, 0] * width])
    shape = (DEPTH_SLICES, height, width)
    bins = np.ravel_multi_index(tuple(place.astype(int)), shape, mode="clip")

    def total(values: Image) -> Image:
        slices = np.bincount(bins, values, DEPTH_SLICES * height * width).reshape(shape)
        return np.stack([blur(each.astype(np.float32), 1) for each in slices])

    thickness = total(opacity)
    shown = np.exp(thickness / 2 - np.cumsum(thickness, axis=0))
    weight = (thickness * shown).sum(axis=0)
    sums = [(total(opacity * motion[:, axis]) * shown).sum(axis=0) for axis in (0, 1)]
    mean = np.dstack(sums) / np.maximum(weight, 1e-9)[..., None]
    return mean, np.minimum(weight / (0.1 * weight.max()), 1)
