"""What a bake will make, worked out from its settings alone."""

from __future__ import annotations

import math
from dataclasses import replace

from . import sets, textures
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
    each = _of_one(sets.of_each_member(settings), frame_aspect, first, last)
    return [f"Set: {settings.member_count} flipbooks", *each] if settings.is_set else each


def _of_one(settings: Settings, frame_aspect: float, first: int, last: int) -> list[str]:
    if settings.output == "sequence":
        return [f"{last - first + 1} images"]
    if settings.has_auto_grid:
        if not (atlas := settings.atlas):
            return ["Atlas: the smallest that plays well"]
        most = replace(settings, grid=(2, 2))
        return [
            f"Atlas: up to {atlas[0]} x {atlas[1] or atlas[0]} px",
            _memory(most, most.cell_size(frame_aspect)),
        ]
    cell, (columns, rows) = settings.cell_size(frame_aspect), settings.grid
    return [
        f"Atlas: {columns * cell[0]} x {rows * cell[1]} px",
        _memory(settings, cell),
        *([] if settings.actions else _frames_per_cell(settings, last - first)),
    ]


def _memory(settings: Settings, cell: Pair) -> str:
    return (
        f"Texture Memory: {settings.member_count * texture_bytes(settings, cell) / 2**20:.3g} MiB"
    )


def _frames_per_cell(settings: Settings, span: int) -> list[str]:
    cells = math.prod(settings.grid)
    if not settings.loop:
        return [f"Frames per Cell: {span / max(cells - 1, 1):.3g}"]
    blended = span - settings.overlap_steps(span)
    return [
        f"Frames per Cell: {blended / cells:.3g}",
        f"If It Cycles Already: {(span + 1) / cells:.3g}",
    ]
