"""A job: a request with all settled that can be. Each stage takes only its own part.

A field that is named after an option holds that option's value. The render cache is keyed by
hashes of these parts, so a new option joins a key by joining its part.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from .formats import FORMATS, Format
from .kinds import GLOW, PLAYED, SIX_WAY
from .names import texture_name
from .options import Pair


@dataclass(frozen=True)
class Reading:
    """How stored images are understood. What is None is left to the files."""

    frames: Pair | None
    sheet_grid: Pair | None
    sheet_margin: int
    sheet_spacing: int
    source_alpha: str | None
    color_space: str
    fps: float | None
    frame_height: float | None
    pivot_height: float | None
    likely_grid: Pair | None  # The output's, which is a sheet's too if nothing else says.
    wants_masks: bool
    keeps_light: bool


@dataclass(frozen=True)
class Simulation:
    """What moves. With the defaults, it is the scene as it was saved."""

    action: str = ""
    actions: tuple[str, ...] = ()  # All of the set's.
    seed: int = 0


@dataclass(frozen=True)
class Blur:
    blur: str  # "objects" or "scene".
    shutter: float
    shutter_position: str
    shutter_shape: str
    peak_opacity: float
    subframes: int | None  # None counts them.
    subframe_gap: float
    max_subframes: int


@dataclass(frozen=True)
class Jitter:
    jitter: str
    jitter_angle: float
    focus_distance: float | None
    focus_object: str


@dataclass(frozen=True)
class Render:
    """What decides a frame's pixels."""

    renderer: str
    camera: str
    collection: str
    view_layer: str
    compositor: str
    keeps_sky: bool
    supersample: int
    sdf_oversample: int | None  # None needs no mask.
    passes: tuple[str, ...]
    own_light: str  # The layer, if any, that is shown as the color is: composited, and viewed.
    blur: Blur | None
    jitter: Jitter | None
    angle: float  # Of the view around the pivot, in radians.
    turn_lights: bool


class Cells(NamedTuple):
    grid: Pair
    size: Pair  # Of one, in texels.

    @property
    def atlas(self) -> Pair:
        return self.grid[0] * self.size[0], self.grid[1] * self.size[1]

    @classmethod
    def filling(cls, atlas: Pair, grid: Pair, block: int) -> Cells:
        """The largest that fit, and make an atlas whose sides divide by `block`."""
        steps = (block // math.gcd(block, count) for count in grid)
        width, height = (
            a // n // step * step for a, n, step in zip(atlas, grid, steps, strict=True)
        )
        return cls(grid, (width, height))


class Unplanned(Enum):
    """Stands for what only a look at the frames can decide. The plan has the answer."""

    CELLS = "cells"


@dataclass(frozen=True)
class Layout:
    """What decides the grid, the cells' times and their windows."""

    output: str
    frames: Pair
    loop: bool
    loop_overlap: float
    cells: Cells | Unplanned
    atlas: Pair | None  # The budget, if there is one.
    block: int  # What an atlas's sides should divide by.
    crop: str
    timing: str
    texels: str
    pivot: str
    blur: Blur | None
    has_echo: bool
    sdf_spread: float | None
    sees_neighbors: bool  # Whether a shutter or an echo may look outside `frames`.

    @property
    def may_vary(self) -> bool:
        """Whether cells may get their own times or windows."""
        return self.timing == "auto" or self.crop == "follow"

    def overlap_steps(self, steps: int) -> int:
        """How many of a source's steps from frame to frame a loop spends on its blend."""
        return min(max(round(self.loop_overlap * steps), 1), steps // 2)


@dataclass(frozen=True)
class DistanceField:
    sdf_threshold: float
    sdf_spread: float


@dataclass(frozen=True)
class Finish:
    """What is done to the frames once they are rendered."""

    echo: str
    echo_strength: float
    fade_in: float
    fade_out: float
    feather: float
    fire_opacity: float
    sdf: DistanceField | None
    keeps_light: bool  # The scene's own, above white too.

    @property
    def fades(self) -> bool:
        return bool(self.fade_in or self.fade_out or self.feather)


@dataclass(frozen=True)
class Encoding:
    """Which textures there are, and how they are stored."""

    format: str
    alpha: str
    may_premultiply: bool  # Whether an engine's copy may, since nobody asked for straight alpha.
    motion_layout: str
    motion_scale: float
    motion_bits: str
    motion_block: int  # What a motion cell's sides must divide by.
    normal_green: str
    pass_kinds: tuple[str, ...]
    has_field: bool
    channels: tuple[tuple[str, int], ...]  # Of the packed texture: each one's source and channel.

    @property
    def file_format(self) -> Format:
        return FORMATS[self.format]

    @property
    def straight(self) -> bool:
        return self.alpha == "straight"

    @property
    def motion_type(self) -> str:
        deep = self.file_format.deep_type if self.motion_bits == "16" else None
        return deep or self.file_format.texel_type

    def motion_size(self, cell: Pair) -> Pair:
        block = self.motion_block
        width, height = (max(round(side * self.motion_scale / block) * block, 4) for side in cell)
        return width, height

    def file_names(self, name: str) -> dict[str, str]:
        """By kind, of every texture that there may be."""
        kinds = [*plain_kinds(self.pass_kinds, self.has_field), *["packed"] * bool(self.channels)]
        kinds += [GLOW] * (SIX_WAY[0] in kinds)
        return {kind: texture_name(name, kind, self.file_format.suffix) for kind in kinds}


def plain_kinds(passes: tuple[str, ...], has_field: bool) -> list[str]:
    """The textures that hold one thing each."""
    return [kind for kind in PLAYED if kind != "sdf" or has_field] + list(passes)


def kinds_of(pass_names: list[str]) -> tuple[str, ...]:
    return tuple(kind for name in pass_names for kind in (SIX_WAY if name == "six-way" else [name]))


@dataclass(frozen=True)
class Outputs:
    folder: Path
    engine: str
    review: bool


@dataclass(frozen=True)
class Member:
    """One flipbook of a job."""

    name: str
    simulation: Simulation
    render: Render
    layout: Layout


@dataclass(frozen=True)
class SetShape:
    actions: tuple[str, ...]
    seeds: int
    views: int
    shared_name: str | None  # Of the atlas that holds every member, if one is wanted.


@dataclass(frozen=True)
class Job:
    name: str
    members: tuple[Member, ...]
    as_set: SetShape | None
    finish: Finish
    quality: str  # With the plan, it gives the fit's schedule.
    encoding: Encoding
    outputs: Outputs
    device: str
    recipe: str

    @property
    def shared_name(self) -> str | None:
        return self.as_set.shared_name if self.as_set else None

    @property
    def flipbook_names(self) -> list[str]:
        return [*(member.name for member in self.members), *filter(None, [self.shared_name])]
