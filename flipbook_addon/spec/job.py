"""A job: a request with all settled that can be. Each stage takes only its own part.

A field that is named after an option holds that option's value. The render cache is keyed by
hashes of these parts, so a new option joins a key by joining its part.
"""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass, replace
from enum import Enum
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .formats import FORMATS, Format
from .gpu import BLOCK, Target, bytes_of, plain_format
from .kinds import GLOW, LIGHT, PLAYED, SIX_WAY, motion_grid
from .names import texture_name
from .options import Pair
from .source_facts import SourceFacts

SMALLEST_MOTION = 4  # Texels across a cell's vectors.
# A packed atlas's tiles keep cells in blocks of their own, and apart in three mips.
TILE = 8
# Of a cell's sides, in whole texels of a tile. Fitted light is not compressed, since its blocks
# would show as streaks.
LIGHT_SCALES = (2 / TILE, 3 / TILE)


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
    key: str | None
    black_point: float | None
    alpha_gain: float | None
    maps: tuple[tuple[str, str], ...]  # Each option that names a file, and that file.
    light_layout: tuple[str, ...]  # What each of the two light maps' eight channels holds.
    light_scale: float
    light_srgb: bool
    normal_green: str
    # What a plan can use of a video. None is all of it.
    most_frames: int | None
    finest_side: int | None  # In pixels across the effect.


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
    keep_emitters: bool


class Cells(NamedTuple):
    grid: Pair
    size: Pair  # Of one, in texels.

    @property
    def atlas(self) -> Pair:
        return self.grid[0] * self.size[0], self.grid[1] * self.size[1]

    @classmethod
    def filling(cls, atlas: Pair, grid: Pair, target: Target) -> Cells:
        """The largest that fit, and make an atlas that compresses."""
        width, height = (target.side_within(a / n, n) for a, n in zip(atlas, grid, strict=True))
        return cls(grid, (width, height))


def grid_for(count: int, *, loops: bool) -> Pair:
    """Return the grid that holds `count` cells with the fewest to spare.

    Unreal's own player takes only a square one, and no stock player can loop over spare cells.
    """
    side = math.isqrt(count - 1) + 1
    if not loops and count >= 0.8 * side**2:
        return side, side
    grids = ((math.ceil(count / rows), rows) for rows in range(side, 0, -1))
    return min(((c, r) for c, r in grids if r <= c <= 3 * r), key=math.prod)


class Storage(NamedTuple):
    """What a memory budget chooses besides the cells. An empty format is the platform's usual."""

    motion_scale: float
    color_format: str = ""  # Of the passes too.
    light_scale: float = LIGHT_SCALES[0]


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
    # With these, `cells` is only the most that there may be.
    grid_fits_frames: bool
    cell_fits_effect: bool
    may_fade: bool  # Whether a game may fade the card out, if it ends on something.
    atlas: Pair | None  # The budget in texels, if there is one.
    allowance: Allowance | None  # The budget in bytes, if there is one.
    target: Target
    crop: str
    timing: str
    texels: str
    pivot: str
    blur: Blur | None
    has_echo: bool
    sdf_spread: float | None
    is_lit: bool  # By fitted light.
    may_pack: bool  # Whether only our shaders need play it, so that cells may have rectangles.
    sees_neighbors: bool  # Whether a shutter or an echo may look outside `frames`.

    @property
    def is_budgeted(self) -> bool:
        return bool(self.atlas or self.allowance)

    @property
    def may_vary(self) -> bool:
        """Whether cells may get their own times or windows."""
        return self.timing == "auto" or self.crop == "follow"

    def overlap_steps(self, steps: int) -> int:
        """How many of a source's steps from frame to frame a loop spends on its blend."""
        return min(max(round(self.loop_overlap * steps), 1), steps // 2)


@dataclass(frozen=True)
class DistanceSettings:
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
    sdf: DistanceSettings | None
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
    motion_bits: str
    target: Target
    is_compressed: bool  # Whether it is known to be, by its files or its engine.
    storage: Storage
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

    def motion_size(self, cells: Cells) -> Pair:
        """With no vectors, each cell keeps one texel at rest, so that every player still works."""
        if not (scale := self.storage.motion_scale):
            return 1, 1
        return self._scaled(cells, scale, motion_grid(cells.grid, self.motion_layout))

    def light_size(self, cells: Cells) -> Pair:
        return self._scaled(cells, self.storage.light_scale, cells.grid)

    def tilings(self, cells: Cells, most: Pair) -> list[Pair]:
        """Return the tiles across and down of packed atlases that take no more bytes than `cells`.

        None is larger than `most`. Their rows are even, so that a tile can be halved.
        """
        multiple, found = self.target.multiple_for(self.storage.color_format), list[Pair]()
        across, down = math.lcm(multiple, TILE), math.lcm(multiple, 2 * TILE)
        allowed, usual = self._memory_of_one(cells, 1), cells.atlas[1]
        for height in range(max(usual // 2 // down, 1) * down, min(most[1], 2 * usual) + 1, down):
            widest = min(math.prod(cells.atlas) // height, most[0]) // across * across
            sizes = ((width, height) for width in range(widest, widest // 2, -across))
            fitting = (
                (size[0] // TILE, size[1] // TILE)
                for size in filter(self.target.compresses, sizes)
                if self._memory_of_one(cells, 1, size) <= allowed
            )
            found += islice(fitting, 1)
        return found

    def _scaled(self, cells: Cells, scale: float, tiles: Pair) -> Pair:
        sides = [max(side * scale, SMALLEST_MOTION) for side in cells.size]
        if not any(side % BLOCK for side in cells.atlas):
            sides = list(map(self.target.side_near, sides, tiles))
        width, height = map(round, sides)
        return width, height

    def gpu_format(self, kind: str, size: Pair) -> str:
        texel_type = self.motion_type if kind == "motion" else self.file_format.texel_type
        if not self.is_compressed:
            return plain_format(kind, texel_type)
        wanted = self.storage.color_format
        return self.target.format_for(kind, size, texel_type, self.motion_layout, wanted)

    def memory_of(self, cells: Cells, members: int, *, is_shared: bool) -> int:
        """Bytes on the GPU for a whole job. A glow is not known of yet."""
        shared = self._memory_of_one(cells, members) if is_shared else 0
        return members * self._memory_of_one(cells, 1) + shared

    def _memory_of_one(self, cells: Cells, stacked: int, packed: Pair | None = None) -> int:
        grid = cells.grid[0], cells.grid[1] * stacked
        motion = Cells(motion_grid(grid, self.motion_layout), self.motion_size(cells)).atlas
        sizes = dict.fromkeys(self.kinds, packed or Cells(grid, cells.size).atlas) | {
            "motion": motion
        }
        if LIGHT in sizes and packed:
            width, height = (round(side * self.storage.light_scale) for side in packed)
            sizes[LIGHT] = width, height
        elif LIGHT in sizes:
            sizes[LIGHT] = Cells(grid, self.light_size(cells)).atlas
        return sum(bytes_of(self.gpu_format(kind, size), size) for kind, size in sizes.items())

    @property
    def kinds(self) -> list[str]:
        """Of the textures that there are sure to be."""
        return [*plain_kinds(self.pass_kinds, self.has_field), *["packed"] * bool(self.channels)]

    def file_names(self, name: str) -> dict[str, str]:
        """By kind, of every texture that there may be."""
        kinds = self.kinds + [GLOW] * bool({SIX_WAY[0], LIGHT} & set(self.pass_kinds))
        return {kind: texture_name(name, kind, self.file_format.suffix) for kind in kinds}

    def fallback_names(self, name: str) -> dict[str, str]:
        kinds = self.file_names(name) if self.file_format.has_fallback else ()
        return {kind: texture_name(name, kind, ".png") for kind in kinds}


@dataclass(frozen=True)
class Allowance:
    """The GPU memory that all of a job's textures may take."""

    size: int  # In bytes.
    encoding: Encoding
    members: int
    is_shared: bool  # Whether one more atlas holds them all.
    grid: Pair | None  # If it is not left to the budget.
    motion_scales: tuple[float, ...]  # To choose among.

    def taken_by(self, cells: Cells, storage: Storage) -> int:
        encoding = replace(self.encoding, storage=storage)
        return encoding.memory_of(cells, self.members, is_shared=self.is_shared)

    @property
    def storages(self) -> list[Storage]:
        colors = self.encoding.target.colors
        lights = LIGHT_SCALES if LIGHT in self.encoding.pass_kinds else LIGHT_SCALES[:1]
        return [
            Storage(scale, color, light)
            for color in colors
            for light in lights[::-1]
            for scale in self.motion_scales
        ]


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
    source: SourceFacts
    understanding: Reading | tuple[object, ...] | None  # How its images or .vdb files are read.

    @property
    def recipe(self) -> str:
        """Return a hash of all that decides the flipbook's own files."""
        read = self.understanding
        if isinstance(read, Reading):  # Where the maps are makes no difference.
            read = replace(read, maps=tuple((k, Path(path).name) for k, path in read.maps))
        parts = self.members, self.as_set, self.finish, self.quality, self.encoding, read
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]

    @property
    def shared_name(self) -> str | None:
        return self.as_set.shared_name if self.as_set else None

    @property
    def flipbook_names(self) -> list[str]:
        return [*(member.name for member in self.members), *filter(None, [self.shared_name])]
