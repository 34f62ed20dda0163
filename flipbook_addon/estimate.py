"""What a bake will make, worked out from its settings alone."""

from __future__ import annotations

from . import textures
from .settings import Pair, Settings


def texture_bytes(settings: Settings, cell: Pair) -> int:
    """GPU memory for the atlases, without mipmaps."""
    columns, rows = settings.grid
    width, height = settings.motion_size(cell)
    tiles = columns * ((rows + 1) // 2 if settings.motion_layout == "stagger" else rows)
    texel_bytes = {"uint8": 4, "uint16": 8, "float16": 8}
    others = (len(textures.file_names(settings)) - 1) * columns * rows * cell[0] * cell[1]
    motion = tiles * width * height
    return others * texel_bytes[settings.texel_type] + motion * texel_bytes[settings.motion_type]


def lines(settings: Settings, frame_aspect: float, first: int, last: int) -> list[str]:
    if settings.output == "sequence":
        return [f"{last - first + 1} images"]
    cell, (columns, rows) = settings.cell_size(frame_aspect), settings.grid
    per_cell = (last - first + settings.loop) / max(columns * rows - (not settings.loop), 1)
    return [
        f"Atlas: {columns * cell[0]} x {rows * cell[1]} px",
        f"Texture Memory: {texture_bytes(settings, cell) / 2**20:.3g} MiB",
        f"Frames per Cell: {per_cell:.3g}",
    ]
