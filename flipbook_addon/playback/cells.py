"""When each cell shows, where it is on the card and in the atlas, and how the vectors move it.

UVs start at the top left, on the card and in a cell.
"""

import math
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from ..spec.manifest import Manifest
from .values import (
    Operand,
    Value,
    atan,
    ceil,
    clamp,
    constant,
    exp2,
    floor,
    fract,
    function,
    length,
    log2,
    maximum,
    minimum,
    mix,
    mod,
    row_of,
    section,
    step,
    vector,
)

ONE_TILE = constant((1, 1))


class Sampling(NamedTuple):
    """How a back end reads textures."""

    has_mips: bool = True
    v_is_up: bool = False


class Moment(NamedTuple):
    cell: Value
    next_cell: Value
    blend: Value  # How far it is from the one to the other.
    window: Value  # Their left, top, width and height on the card.


@section
def moment_at(book: Manifest, progress: Value, look: Mapping[str, Value]) -> Moment:
    """Find the two cells that show, and how far it is from one to the other."""
    age = mix(clamp(progress), fract(progress), look["loop"])
    if book.varies or book.held:
        cell = constant(0)
        for power in reversed(range((book.steps - 1).bit_length())):
            later = minimum(cell + 2**power, book.steps - 1)
            cell = mix(cell, later, step(row_of("start", book.knots, later), age))
        start = row_of("start", book.knots, cell)
        blend = (age - start) / (row_of("start", book.knots, cell + 1) - start)
    else:
        place = age * book.steps
        cell = minimum(floor(place), book.steps - 1)
        blend = place - cell
    blend = constant(0) if book.held else mix(step(0.9999, blend), blend, look["blend_cells"])
    following = cell + 1
    next_cell = following * step(following, len(book.times) - 0.5) if book.period else following
    window = mix(*(row_of("window", book.places, each) for each in (cell, following)), blend)
    return Moment(cell, next_cell, blend, window)


@section
def corner_on_card(
    book: Manifest, corner: Value, progress: Value, look: Mapping[str, Value]
) -> Value:
    """Move a corner of the ready mesh in, to what the card shows now.

    An octagon's corners are known by their quarter, and by the side that they are on.
    """
    moment = moment_at(book, progress, look)
    if book.cutouts:
        box = row_of("box", [each[:4] for each in book.cutouts], moment.cell)
        cuts = row_of("cuts", [each[4:] for each in book.cutouts], moment.cell)
        is_far, away = step(0.5, corner), abs(corner - 0.5)
        pair = mix(cuts.xy, cuts.zw, is_far.y)
        along = step(away + 0.001, away.yx) * (1 - 2 * is_far)
        corner = mix(box.xy, box.zw, is_far) + along * mix(pair.x, pair.y, is_far.x)
    return moment.window.xy + corner * moment.window.zw


@section
def member_for(book: Manifest, choice: Value, chance: Value, toward: Value) -> Value:
    """Pick the action and seed by `choice`, or by `chance` under 0, and the view by `toward`.

    `toward` is the direction of the camera, as x and z in the effect's own space.
    """
    takes = len(book.take_seconds)
    take = minimum(mix(floor(chance * takes), choice, step(0, choice)), takes - 1)
    if (views := book.variant_count // takes) == 1:
        return take
    turns = atan(toward.x, toward.y + 1e-6) / math.tau + 1
    return take * views + floor(mod(turns * views + 0.5, views))


def seconds_of(book: Manifest, member: Operand) -> Value:
    return row_of("member_seconds", [each / book.fps for each in book.lengths], member)


@function
def _mip_level(size: Value, slopes: Value) -> Value:
    """Choose the mip by the card's own UVs. It stops where a cell is 4 texels wide."""
    texels = maximum(length(slopes.xy * size), length(slopes.zw * size))
    last = floor(log2(maximum(minimum(size.x, size.y), 4) / 4) + 0.001)
    return clamp(log2(maximum(texels, 1)) - 0.01, 0, last)


@function
def _inset(size: Value, level: Value) -> Value:
    """Measure in tiles how far inside its cell a lookup must stay, for no neighbor to show."""
    coarse = size / exp2(ceil(level))
    is_ragged = step(0.001, abs(coarse - floor(coarse + 0.5)))
    return (0.5 + 1.5 * is_ragged) / coarse


@function
def _in_grid(tile: Value, columns: Value) -> Value:
    """Find a tile's column and row."""
    # The half keeps a GPU's rounding from dropping the first cell of a row into the row above.
    row = floor((tile + 0.5) / columns)
    return vector(tile - row * columns, row)


@function
def _in_atlas(
    uv: Value, corner: Value, span: Value, tiles: Value, inset: Value, *, v_is_up: bool
) -> Value:
    """Find a point of one cell in the atlas. Its corner, its span and the inset are in tiles."""
    margin = minimum(inset, 0.5 * span)
    found = (corner + clamp(uv * span, margin, span - margin)) / tiles
    return vector(found.x, 1 - found.y) if v_is_up else found


class Atlases:
    """Reads any of a flipbook's textures in the two cells that show, each moved by its vectors."""

    def __init__(
        self,
        book: Manifest,
        card: Value,
        progress: Value,
        look: Mapping[str, Value],
        member: Operand = 0,
        sampling: Sampling = Sampling(),  # noqa: B008
    ) -> None:
        self.book, self.sampling, self.moment = book, sampling, moment_at(book, progress, look)
        self._filter, self.ends = cache(self._filter_of), cache(self._ends)
        self._rectangle = cache(self._rectangle_of)
        self._place(card, member)
        self._move(look["motion"])

    @section
    def _place(self, card: Value, member: Operand) -> None:
        """Find this pixel in the cell."""
        window, start = self.moment.window, constant(member) * self.book.variant_cells
        self.uv = uv = (card - window.xy) / window.zw
        first, second = self.moment.cell + start, self.moment.next_cell + start
        within = step(abs(uv - 0.5), 0.5) if self.book.shrinks else constant((1, 1))
        # Where Unreal traces rays, each slope is a plain 0, so each goes through a variable.
        slope_x, slope_y = Value("dFdx", 2, uv), Value("dFdy", 2, uv)
        self.card, self.cells, self.inside = card, (first, second), within.x * within.y
        self._slopes = vector(slope_x, slope_y).named("slopes")

    def _filter_of(self, kind: str, span: Value) -> tuple[Value, Value]:
        """Return the mip and the inset for a cell that is `span` tiles across and down."""
        size = (Value("size", 2, detail=kind) / self.book.tiles(kind)).named(f"{kind}_size")
        level = _mip_level(size * span, self._slopes) if self.sampling.has_mips else constant(0)
        inset = _inset(size, level) if self.sampling.has_mips else 0.5 / size
        return level.named(f"{kind}_level"), inset.named(f"{kind}_inset")

    def _rectangle_of(self, tile: Value, *, is_packed: bool) -> tuple[Value, Value]:
        """Return a cell's corner and span, in tiles."""
        if not (is_packed and self.book.packing):
            return _in_grid(tile, self.book.columns).named("corner"), ONE_TILE
        rectangle = row_of("rectangle", self.book.packing.rectangles, tile)
        return rectangle.xy, rectangle.zw

    def _read(self, kind: str, tile: Value, uv: Value, name: str) -> Value:
        corner, span = self._rectangle(tile, is_packed=bool(self.book.packing) and kind != "motion")
        (level, inset), tiles = self._filter(kind, span), self.book.tiles(kind)
        operation = "srgb" if self.book.is_srgb(kind) else "texel"
        at = _in_atlas(uv, corner, span, tiles, inset, v_is_up=self.sampling.v_is_up)
        at.named(f"{name}_at")
        return Value(operation, 4, at, level, detail=kind).named(name)

    def _stored_vector(self, cell: Value, name: str) -> Value:
        if self.book.motion.layout != "stagger":
            return self._read("motion", cell, self.uv, name).xy
        tile = floor(cell * 0.5 + 0.25)
        pair = self._read("motion", tile, self.uv, name)
        return mix(pair.xy, pair.zw, cell - 2 * tile)

    @section
    def _move(self, amount: Value) -> None:
        """Push the first cell forward along its vectors, and pull the next one back."""
        motion, blend = self.book.motion, self.moment.blend
        if motion.layout == "dual":
            both = self._read("motion", self.cells[0], self.uv, "vectors")
            leaving, arriving = both.xy, both.zw
        else:
            leaving, arriving = map(self._stored_vector, self.cells, ("leaving", "arriving"))
        strength = amount * (motion.strength, -motion.strength) * self.book.has_vectors
        first_uv = self.uv - (2 * leaving - 1) * strength * blend
        second_uv = self.uv + (2 * arriving - 1) * strength * (1 - blend)
        self.uvs, self.vectors = (first_uv, second_uv), mix(leaving, arriving, blend)

    def _ends(self, kind: str) -> list[Value]:
        names = f"first_{kind}", f"second_{kind}"
        return [self._read(kind, *each) for each in zip(self.cells, self.uvs, names, strict=True)]

    def played(self, kind: str) -> Value:
        """Return RGBA, mixed as it is stored."""
        return mix(*self.ends(kind), self.moment.blend)
