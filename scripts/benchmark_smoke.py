"""Smoke for the benchmarks: a real simulation for quality, and a quick drawing for speed."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from outside import blender_script
from reference import save_frame

SIMULATION = """
import numpy as np
scenes.quick_smoke(Path("fluid").absolute(), last=121, resolution=64, style="SMOKE")
grids = []
for frame in range(1, 122):
    bpy.context.scene.frame_set(frame)
    domain = bpy.context.object.evaluated_get(bpy.context.evaluated_depsgraph_get())
    settings = domain.modifiers[0].domain_settings
    shape = settings.domain_resolution[:][::-1]
    grids.append(np.array(settings.density_grid[:], "f2").reshape(shape))
np.save("density.npy", grids)
"""
EXTINCTION = 0.4  # For each voxel of full density.


def _marched(density: Any, size: int) -> Any:
    """Light a (z, y, x) grid from above, and look through it along y."""
    depth = EXTINCTION * density[::-1].astype(np.float32)
    light = 0.1 + 0.7 * np.exp(depth / 2 - np.cumsum(depth, axis=0))
    color, clear = np.zeros((size, size)), np.ones((size, size))
    for y in range(depth.shape[1]):
        thickness, lit = (cv2.resize(grid[:, y], (size, size)) for grid in (depth, light))
        color += clear * lit * -np.expm1(-thickness)
        clear *= np.exp(-thickness)
    return np.dstack([color, color, color, 1 - clear])


def simulated_smoke(size: int) -> Path:
    """121 frames of Blender's Quick Smoke. Not every build's Cycles draws it, so it is marched."""
    if not Path("density.npy").exists():
        blender_script(SIMULATION)
    folder = Path(f"simulated_{size}")
    folder.mkdir(exist_ok=True)
    for number, density in enumerate(np.load("density.npy")):
        save_frame(folder / f"f_{number:04}.png", _marched(density, size))
    return folder


def drawn_frame(time: float, size: int) -> Any:
    """A lit, billowing cloud that rises and swirls: seeded noise, moved by a smooth flow."""
    y, x = (np.indices((size, size), np.float32) + 0.5) / size - 0.5
    turn = 0.5 * time * np.exp(-8 * (x * x + y * y))
    u, v = x * np.cos(turn) - y * np.sin(turn), x * np.sin(turn) + y * np.cos(turn) + 0.2 * time
    noise = np.random.default_rng(7).random((64, 64), np.float32)
    detail = sum(
        cv2.remap(noise, u * k + 32, v * k + 32, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
        * 6
        / k
        for k in (11, 23, 47)
    )
    alpha = np.clip(3 * (detail - 7 * (x * x * 1.5 + y * y) + 0.2), 0, 1)
    return np.dstack(
        [(alpha * detail * shade).clip(0, alpha) for shade in (0.7, 0.6, 0.5)] + [alpha]
    )


def drawn_smoke(count: int, size: int) -> Path:
    folder = Path(f"smoke_{count}_{size}")
    if not folder.exists():
        folder.mkdir()
        for number in range(count):
            save_frame(folder / f"f_{number:04}.png", drawn_frame(6 * number / count, size))
    return folder
