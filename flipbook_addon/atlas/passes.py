"""The atlases besides color and motion: the distance field, the passes, and packed channels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..imaging import passes
from ..imaging.arrays import Image, LazyImage, Size, extend, resize
from ..imaging.color import unpremultiply, with_alpha
from ..imaging.grid import Grid
from ..imaging.parallel import parallel_map
from ..imaging.texels import encode_frame, normalized, quantize
from ..spec.job import Encoding
from ..spec.kinds import COLORS, GLOW, LIGHT, SIX_WAY
from ..spec.manifest import PassEntry
from .fire import ramp_of

SOLID_ENOUGH = 0.05  # Under this alpha a value is mostly noise, and does not widen a range.
OWN_LIGHTS = "emission", GLOW


@dataclass(frozen=True)
class Layers:
    """Every cell's layers by name, and the atlases that they make."""

    cells: Sequence[dict[str, LazyImage]]
    size: Size  # Of one of the grid's tiles.
    grid: Grid
    encoding: Encoding
    light_size: Size = (0, 0)  # The same for fitted light.
    keeps_depth: bool = False  # Floats then hold depth as it is, and not as a share of its range.
    own_light: str = ""  # The layer that a lit card shows as its fire.
    is_tight: bool = False  # Under a memory budget, the light maps must make room for a glow.

    def atlases(
        self, advance: Callable[[], None] = lambda: None
    ) -> tuple[dict[str, Image], dict[str, PassEntry]]:
        """The atlases of the distance field and the passes, and each pass's entry."""
        kinds = (kind for kind in self.encoding.pass_kinds if kind != LIGHT)
        atlases, entries = {}, {kind: self.entry(kind, "") for kind in kinds}
        if self.encoding.has_field:
            atlases["sdf"] = self._atlas(lambda cell: self._data(cell["sdf"]()[..., :3]), (0, 0, 0))
        for kind, entry in entries.items():
            spare = (0.5, 0.5, 1, 0) if kind == "normal" else (0,) * 4
            atlases[kind] = self._atlas(self.encoder(kind, entry), spare)
            advance()
        if SIX_WAY[1] in entries:
            self._add_fire(atlases, entries)
        return atlases, entries

    def _add_fire(self, atlases: dict[str, Image], entries: dict[str, PassEntry]) -> None:
        """Store the glow as a mask and a ramp, and as colors too if those would miss."""
        ramp, misses = ramp_of([cell[GLOW] for cell in self.cells])
        if not ramp:
            return

        def fill(index: int) -> None:
            stored = self._data(ramp.mask(self.cells[index][GLOW]()))
            self.grid.cell(atlases[SIX_WAY[1]], index)[..., 3] = stored

        parallel_map(fill, range(len(self.cells)))
        entries[SIX_WAY[1]] = replace(entries[SIX_WAY[1]], ramp=ramp.stops.tolist())
        if misses:
            entries[GLOW] = self.entry(GLOW, "")
            atlases[GLOW] = self._atlas(self.encoder(GLOW, entries[GLOW]), (0, 0, 0, 1))
            atlases |= {kind: self._halved(atlases[kind]) for kind in SIX_WAY if self.is_tight}

    @property
    def halved_size(self) -> Size:
        """A tile with a little under half the texels, since mips and blocks round its bytes up."""
        grid, encoding = self.grid, self.encoding
        within = partial(encoding.target.side_within, name=encoding.storage.color_format)
        width = within(0.68 * self.size[0], grid.columns)
        return width, within(0.46 * math.prod(self.size) / width, grid.rows)

    def _halved(self, atlas: Image) -> Image:
        grid, size = self.grid, self.halved_size
        small = grid.new_atlas(size, np.zeros(4, atlas.dtype))
        for index in range(len(grid)):
            grid.cell(small, index)[:] = self._data(
                resize(normalized(grid.cell(atlas, index)), size)
            )
        return small

    def entry(self, kind: str, file: str) -> PassEntry:
        """Measure what a pass's stored values must stand for."""
        if kind == "normal":
            return PassEntry(file, green=self.encoding.normal_green)
        if kind in OWN_LIGHTS:
            top = 1 if self._floats else max(self._peak(kind), 1)
            return PassEntry(file, [0, top], srgb=not self._floats)
        if kind == "albedo":
            return PassEntry(file, srgb=not self._floats)
        if kind == "heat":
            hottest = parallel_map(lambda cell: float(cell[kind]()[..., 0].max()), self.cells)
            return PassEntry(file, color=[max(*hottest, 1e-6)] * 3)
        if kind in SIX_WAY:
            return self._six_way_entry(kind, file)
        # An AOV keeps its values wherever the format can hold them, and so does a film's depth.
        if self._floats and (kind != "depth" or self.keeps_depth):
            return PassEntry(file, [0, 1])
        low, high = self._range(kind)
        if kind != "depth":
            low, high = min(round(low, 2), 0), max(round(high, 2), 1)
        return PassEntry(file, [low, max(high, low + 1e-3 * abs(low) + 1e-6)])

    def encoder(self, kind: str, entry: PassEntry) -> Callable[[dict[str, LazyImage]], Image]:
        """Return the function that gives one cell's stored values, as `entry` describes them."""
        low, high = entry.range

        def encode(cell: dict[str, LazyImage]) -> Image:
            layer = cell[kind]()
            if kind == "normal":
                return self._data(_normal(layer, entry.green))
            if kind == "heat":
                return self._data(_heat(layer, entry.color[0]))
            if kind in COLORS:
                light = layer * np.array([1 / high] * 3 + [1], np.float32)
                # Dim light is kept in the color. Compression would break up a tiny alpha.
                if kind == self.own_light:
                    light = with_alpha(light, np.ones(1))
                return encode_frame(light, self.encoding.file_format.texel_type, straight=True)
            values = passes.denoised(layer) if kind in SIX_WAY else _straight(layer)
            scaled, last = (values - np.float32(low)) / np.float32(high - low), values[..., 3]
            if kind == SIX_WAY[1]:
                last = passes.gray(cell[GLOW]()) / max(float(np.mean(entry.color)), 1e-6)
            is_share = kind == "depth" and (low, high) != (0, 1)
            return self._data(with_alpha(scaled.clip(0, 1) if is_share else scaled, last))

        return encode

    @property
    def _floats(self) -> bool:
        return self.encoding.file_format.keeps_scene_light

    def _data(self, values: Image) -> Image:
        return quantize(values, self.encoding.file_format.texel_type)

    def _atlas(
        self, encode: Callable[[dict[str, LazyImage]], Image], spare: Sequence[float]
    ) -> Image:
        grid = self.grid
        atlas = grid.new_atlas(self.size, self._data(np.array(spare, np.float32)))

        def fill(index: int) -> None:
            grid.cell(atlas, index)[:] = encode(self.cells[index])

        parallel_map(fill, range(len(self.cells)))
        return atlas

    def _range(self, name: str, outliers: float = 0) -> tuple[float, float]:
        """The layer's least and greatest value, less the share `outliers` of its weight."""

        def ends(cell: dict[str, LazyImage]) -> list[float]:
            layer = cell[name]()
            solid = layer[layer[..., 3] > min(SOLID_ENOUGH, layer[..., 3].max() / 2)]
            if not len(solid):
                return []
            values = solid[:, :3] / solid[:, 3:]
            order = np.argsort(highest := values.max(axis=1))
            weights = np.cumsum(solid[order, 3], dtype=np.float64)
            top = highest[order[np.searchsorted(weights, weights[-1] * (1 - outliers))]]
            return [float(values.min()), float(top)]

        found = [end for pair in parallel_map(ends, self.cells) for end in pair]
        return min(found, default=0), max(found, default=1)

    def _peak(self, name: str) -> float:
        return max(parallel_map(lambda cell: float(cell[name]()[..., :3].max()), self.cells))

    def _hue(self, name: str) -> Image:
        """Return (3,): the layer's mean color, scaled so that its gray is 1."""
        total = (
            sum(parallel_map(lambda cell: cell[name]().mean(axis=(0, 1))[:3], self.cells)) + 1e-12
        )
        return total / np.mean(total)

    def _six_way_entry(self, kind: str, file: str) -> PassEntry:
        """The positive entry's color is the smoke's, and the negative one's is its glow's."""
        top = max(1e-3, *(self._range(name, 0.002)[1] for name in SIX_WAY))
        if kind == SIX_WAY[0]:
            return PassEntry(file, [0, top], color=self._hue("six_way_sum").tolist())
        peak = max(parallel_map(lambda cell: float(passes.gray(cell[GLOW]()).max()), self.cells))
        return PassEntry(file, [0, top], color=(self._hue(GLOW) * peak).tolist())


def _normal(layer: Image, green: str) -> Image:
    flip = np.array([1, 1 if green == "up" else -1, 1], np.float32)
    values = _straight(with_alpha(2 * layer - layer[..., 3:], layer[..., 3]))
    normal = passes.unit(np.ascontiguousarray(values[..., :3])) * flip
    return with_alpha(normal / 2 + 0.5, values[..., 3])


def _heat(layer: Image, hottest: float) -> Image:
    """From the light given off and all the light, to the heat and its share of the light."""
    own, whole = (np.ascontiguousarray(layer[..., channel]) for channel in (0, 1))
    heat, share = np.sqrt(np.maximum(own, 0) / hottest), own / np.maximum(whole, np.float32(1e-6))
    values = np.dstack([heat, share, np.zeros_like(own)]).astype(np.float32).clip(0, 1)
    return with_alpha(extend(values, (whole > 1e-4).astype(np.float32)), layer[..., 3])


def _straight(layer: Image) -> Image:
    return unpremultiply(layer, np.ascontiguousarray(layer[..., 3]))


def packed_atlas(atlases: dict[str, Image], grid: Grid, encoding: Encoding) -> Image:
    """Copy channels into one atlas, at the size of the largest. Two are padded to RGB."""
    channels = encoding.channels
    size = max(grid.tile_size(atlases[kind]) for kind, _ in channels)
    packed = grid.new_atlas(size, np.zeros(max(len(channels), 3), encoding.file_format.texel_type))

    def fill(index: int) -> None:
        for place, (kind, channel) in enumerate(channels):
            cell = grid.cell(atlases[kind], index)
            # A GPU reads an alpha that is not there as 1.
            values = normalized(cell[..., channel]) if channel < cell.shape[2] else np.ones((1, 1))
            grid.cell(packed, index)[..., place] = quantize(resize(values, size), packed.dtype)

    parallel_map(fill, range(len(grid)))
    return packed
