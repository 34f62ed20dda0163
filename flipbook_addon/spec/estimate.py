"""What a bake will make, worked out from its settings alone."""

from __future__ import annotations

import math
from dataclasses import replace

from . import textures
from .kinds import is_compressible, motion_grid
from .options import Pair
from .settings import Settings


def _texel_bytes(kind: str, settings: Settings) -> int:
    if settings.file_format.is_compressed and is_compressible(kind, settings.motion_layout):
        return 1
    channel = settings.motion_type if kind == "motion" else settings.file_format.texel_type
    return 4 if channel == "uint8" else 8


def texture_bytes(settings: Settings, cell: Pair) -> int:
    """GPU memory for the atlases, without mipmaps."""
    tiles = math.prod(motion_grid(settings.grid, settings.motion_layout))
    motion = tiles * math.prod(settings.motion_size(cell)) * _texel_bytes("motion", settings)
    others = sum(_texel_bytes(k, settings) for k in textures.file_names(settings) if k != "motion")
    return motion + others * math.prod(settings.grid) * math.prod(cell)


def lines(settings: Settings, frame_aspect: float, first: int, last: int) -> list[str]:
    if settings.output == "sequence":
        return [f"{last - first + 1} images"]
    if settings.has_auto_grid:
        if not (atlas := settings.atlas):
            return ["Atlas: the smallest that plays well"]
        most = replace(settings, grid=(2, 2))
        return [
            f"Atlas: up to {atlas[0]} x {atlas[1] or atlas[0]} px",
            f"Texture Memory: {texture_bytes(most, most.cell_size(frame_aspect)) / 2**20:.3g} MiB",
        ]
    cell, (columns, rows) = settings.cell_size(frame_aspect), settings.grid
    frames, steps = last - first, columns * rows - 1
    if settings.loop:  # It has one more of each, from the end back to the start.
        frames, steps = frames + 1, steps + 1
    return [
        f"Atlas: {columns * cell[0]} x {rows * cell[1]} px",
        f"Texture Memory: {texture_bytes(settings, cell) / 2**20:.3g} MiB",
        f"Frames per Cell: {frames / max(steps, 1):.3g}",
    ]
