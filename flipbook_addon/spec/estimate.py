"""What a job will make, before any frame of it is seen."""

from __future__ import annotations

import math

from .job import Cells, Encoding, Job, Layout
from .kinds import GLOW, is_compressible, motion_grid


def _texel_bytes(kind: str, encoding: Encoding) -> int:
    if encoding.file_format.is_compressed and is_compressible(kind, encoding.motion_layout):
        return 1
    channel = encoding.motion_type if kind == "motion" else encoding.file_format.texel_type
    return 4 if channel == "uint8" else 8


def _memory(job: Job, cells: Cells) -> str:
    """On the GPU, without mipmaps."""
    encoding = job.encoding
    tiles = math.prod(motion_grid(cells.grid, encoding.motion_layout))
    motion = tiles * math.prod(encoding.motion_size(cells.size)) * _texel_bytes("motion", encoding)
    others = sum(
        _texel_bytes(k, encoding) for k in encoding.file_names("").keys() - {"motion", GLOW}
    )
    total = len(job.members) * (motion + others * math.prod(cells.atlas))
    return f"Texture Memory: {total / 2**20:.3g} MiB"


def lines(job: Job) -> list[str]:
    layout, found = job.members[0].layout, [f"Set: {len(job.members)} flipbooks"] * bool(job.as_set)
    if layout.output == "sequence":
        return [f"{layout.frames[1] - layout.frames[0] + 1} images"]
    if isinstance(cells := layout.cells, Cells):
        found += ["Atlas: {} x {} px".format(*cells.atlas), _memory(job, cells)]
        return found + ([] if job.members[0].simulation.action else _frames_per_cell(layout, cells))
    if not layout.atlas:
        return [*found, "Atlas: the smallest that plays well"]
    most = Cells.filling(layout.atlas, (2, 2), layout.block)
    return [*found, "Atlas: up to {} x {} px".format(*layout.atlas), _memory(job, most)]


def _frames_per_cell(layout: Layout, cells: Cells) -> list[str]:
    count, span = math.prod(cells.grid), layout.frames[1] - layout.frames[0]
    if not layout.loop:
        return [f"Frames per Cell: {span / max(count - 1, 1):.3g}"]
    return [
        f"Frames per Cell: {(span - layout.overlap_steps(span)) / count:.3g}",
        f"If It Cycles Already: {(span + 1) / count:.3g}",
    ]
