"""A flipbook's vectors: where they start from, and how a texture stores them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import DTypeLike

from ..spec.kinds import motion_grid
from ..spec.manifest import WEAKEST_STRENGTH
from .arrays import (
    Field,
    Image,
    Size,
    blur,
    channel_sum,
    look_up,
    mix,
    pixel_positions,
    resize,
    size_of,
    weighted,
)
from .flow import FlowPair, motion_at, stencil
from .grid import Grid
from .texels import normalized, quantize

# Motion under a hundredth of a texel is rounding error; normalizing would blow it up.
STILL = 0.01
GREEN_UP = np.array([1, -1], np.float32)


@dataclass(frozen=True)
class Motion:
    """Fields at the motion texture's cell size, each the motion over one whole step.

    There is one field for each cell or, when `dual`, two for each step.
    """

    fields: list[Field]
    dual: bool

    def ends(self, step: int) -> tuple[int, int]:
        """Which fields move the step's first cell and its second."""
        return (2 * step, 2 * step + 1) if self.dual else (step, (step + 1) % len(self.fields))

    def of_step(self, step: int) -> tuple[Field, Field]:
        first, second = self.ends(step)
        return self.fields[first], self.fields[second]


def stenciled(flow_pair: FlowPair, first: Image, second: Image) -> FlowPair:
    return FlowPair(stencil(flow_pair.leaving, first), stencil(flow_pair.arriving, second))


def settled(flow_pair: FlowPair, first: Image, second: Image) -> FlowPair:
    """Stencil a flow by its two frames, extend it, and smooth it.

    An engine reads a vector where the pixel is drawn, not where it came from. So each field is
    moved along to the moment where its cell's share of the picture is most at stake.
    """
    flow_pair = stenciled(flow_pair, first, second)
    return FlowPair(*(blur(motion_at(flow_pair, share), 0.7) for share in (0.3, 0.7)))


def where_it_helps(flow_pair: FlowPair, frames: Sequence[Image], share: float) -> FlowPair:
    """Still the regions where a cross-fade is nearer the truth, such as a steady source of smoke.

    `frames` are the step's first, the true one at `share`, and its last.
    """
    size = size_of(flow_pair.leaving)
    first, truth, last = (cv2.sqrt(np.clip(resize(frame, size), 0, 1)) for frame in frames)
    pushed = look_up(first, flow_pair.leaving * np.float32(-share))
    pulled = look_up(last, flow_pair.arriving * np.float32(1 - share))
    moved, faded = (
        blur(channel_sum((mix(early, late, share) - truth) ** 2), max(size) / 32)
        for early, late in ((pushed, pulled), (first, last))
    )
    helps = blur((moved <= 1.1 * faded + 1e-6).astype(np.float32), max(size) / 64)
    return FlowPair(weighted(flow_pair.leaving, helps), weighted(flow_pair.arriving, helps))


def from_flows(flow_pairs: Sequence[FlowPair], cells: int, *, dual: bool) -> Motion:
    """Start from each step's flow. A cell's one field is the mean of its way in and out."""
    if dual:
        return Motion([field for p in flow_pairs for field in (p.leaving, p.arriving)], dual)
    ways: list[list[Field]] = [[] for _ in range(cells)]
    for step, flow_pair in enumerate(flow_pairs):
        ways[step].append(flow_pair.leaving)
        ways[(step + 1) % cells].append(flow_pair.arriving)
    return Motion([np.mean(fields, axis=0) for fields in ways], dual)


def reach_limit(size: Size, gutter: float) -> Field:
    """The longest vectors that cannot look past the next cell's gutter, a share of the cell."""
    position = pixel_positions(size) / np.array(size, np.float32)
    last = 1 - 1 / np.array(size, np.float32)
    return np.minimum(position, last - position) + np.float32(gutter)


def confined(motion: Motion, limit: Field) -> Motion:
    return replace(motion, fields=[np.clip(field, -limit, limit) for field in motion.fields])


def _place(grid: Grid, layout: str, atlas: Image, field: int) -> Image:
    """A view of the two channels of `atlas` that hold one field."""
    if layout == "single":
        return grid.cell(atlas, field)[..., :2]
    tile, half = divmod(field, 2)
    return tiles(grid, layout).cell(atlas, tile)[..., 2 * half : 2 * half + 2]


def tiles(grid: Grid, layout: str) -> Grid:
    return Grid(*motion_grid((grid.columns, grid.rows), layout))


def encode(motion: Motion, grid: Grid, layout: str, dtype: DTypeLike) -> tuple[Image, float]:
    """Return the motion atlas and its strength, in cell sizes per step."""
    size = size_of(motion.fields[0])
    strength = max(WEAKEST_STRENGTH, *(float(np.abs(field).max()) for field in motion.fields))
    rest = np.array([0.5, 0.5, 0] if layout == "single" else [0.5] * 4, np.float32)
    atlas = tiles(grid, layout).new_atlas(size, quantize(rest, dtype))
    for index, field in enumerate(motion.fields):
        moving = np.where(np.abs(field) * max(size) < STILL, np.float32(0), field)
        unit = moving * (GREEN_UP / np.float32(2 * strength)) + np.float32(0.5)
        _place(grid, layout, atlas, index)[:] = quantize(unit, dtype)
    return atlas, strength


def stored_field(atlas: Image, grid: Grid, layout: str, field: int) -> Image:
    """(height, width, 2) from -1 to 1, with green up."""
    return 2 * normalized(_place(grid, layout, atlas, field)) - 1


def decode(atlas: Image, strength: float, grid: Grid, layout: str, cells: int) -> Motion:
    scale = GREEN_UP * np.float32(strength)
    count = 2 * cells if layout == "dual" else cells
    fields = [stored_field(atlas, grid, layout, index) * scale for index in range(count)]
    return Motion(fields, layout == "dual")
