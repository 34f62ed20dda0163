"""What a bake will make, worked out from its settings alone."""

from __future__ import annotations

from . import textures
from .settings import Pair, Settings


def _texel_bytes(kind: str, settings: Settings) -> int:
    if settings.format == "dds":
        return 1 if textures.is_compressed(kind, settings) else 4
    return (
        4 if (settings.motion_type if kind == "motion" else settings.texel_type) == "uint8" else 8
    )


def texture_bytes(settings: Settings, cell: Pair) -> int:
    """GPU memory for the atlases, without mipmaps."""
    columns, rows = settings.grid
    width, height = settings.motion_size(cell)
    tiles = columns * ((rows + 1) // 2 if settings.motion_layout == "stagger" else rows)
    total = tiles * width * height * _texel_bytes("motion", settings)
    others = sum(_texel_bytes(k, settings) for k in textures.file_names(settings) if k != "motion")
    return total + others * columns * rows * cell[0] * cell[1]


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
