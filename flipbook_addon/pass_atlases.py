"""The atlases besides color and motion: the distance field, the passes, and packed channels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .files.manifest import PassEntry
from .imaging import passes
from .imaging.arrays import Image, Shelved, Size, resize
from .imaging.color import unpremultiply, with_alpha
from .imaging.grid import Grid
from .imaging.texels import encode_frame, normalized, quantize
from .imaging.workers import each
from .settings import SIX_WAY, Settings

SOLID_ENOUGH = 0.05  # Under this alpha a value is mostly noise, and does not widen a range.


@dataclass(frozen=True)
class Layers:
    """Every cell's layers by name, and the atlases that they make."""

    cells: Sequence[dict[str, Shelved]]
    size: Size
    settings: Settings

    def distance_atlas(self) -> Image:
        return self._atlas(lambda cell: self._data(cell["sdf"]()[..., :3]), (0, 0, 0))

    def pass_atlas(self, kind: str, file: str) -> tuple[Image, PassEntry]:
        entry = PassEntry(file)
        if kind == "normal":
            return self._normal(), replace(entry, green=self.settings.normal_green)
        if kind == "emission":
            return self._emission(entry)
        if kind in SIX_WAY:
            return self._six_way(kind, entry)
        low, high = self._range(kind)
        if kind != "depth":  # An AOV keeps its values wherever the format can hold them.
            low, high = (0, 1) if self._floats else (min(round(low, 2), 0), max(round(high, 2), 1))
        high = max(high, low + 1e-3 * abs(low) + 1e-6)

        def encode(cell: dict[str, Shelved]) -> Image:
            values = _straight(cell[kind]())
            scaled = (values - np.float32(low)) / np.float32(high - low)
            return self._data(
                with_alpha(scaled.clip(0, 1) if kind == "depth" else scaled, values[..., 3])
            )

        return self._atlas(encode), replace(entry, range=[low, high])

    @property
    def _floats(self) -> bool:
        return self.settings.format == "exr"

    def _data(self, values: Image) -> Image:
        return quantize(values, self.settings.texel_type)

    def _atlas(
        self, encode: Callable[[dict[str, Shelved]], Image], spare: Sequence[float] = (0, 0, 0, 0)
    ) -> Image:
        grid = Grid(*self.settings.grid)
        atlas = grid.new_atlas(self.size, self._data(np.array(spare, np.float32)))

        def fill(index: int) -> None:
            grid.cell(atlas, index)[:] = encode(self.cells[index])

        each(fill, range(len(self.cells)))
        return atlas

    def _range(self, name: str, outliers: float = 0) -> tuple[float, float]:
        """The layer's least and greatest value, less the share `outliers` of its weight."""

        def ends(cell: dict[str, Shelved]) -> list[float]:
            layer = cell[name]()
            solid = layer[layer[..., 3] > min(SOLID_ENOUGH, layer[..., 3].max() / 2)]
            if not len(solid):
                return []
            values = solid[:, :3] / solid[:, 3:]
            order = np.argsort(highest := values.max(axis=1))
            weights = np.cumsum(solid[order, 3], dtype=np.float64)
            top = highest[order[np.searchsorted(weights, weights[-1] * (1 - outliers))]]
            return [float(values.min()), float(top)]

        found = [end for pair in each(ends, self.cells) for end in pair]
        return min(found, default=0), max(found, default=1)

    def _peak(self, name: str) -> float:
        return max(each(lambda cell: float(cell[name]()[..., :3].max()), self.cells))

    def _hue(self, name: str) -> Image:
        """Return (3,): the layer's mean color, scaled so that its gray is 1."""
        total = sum(each(lambda cell: cell[name]().mean(axis=(0, 1))[:3], self.cells)) + 1e-12
        return total / np.mean(total)

    def _normal(self) -> Image:
        flip = np.array([1, 1 if self.settings.normal_green == "up" else -1, 1], np.float32)

        def encode(cell: dict[str, Shelved]) -> Image:
            layer = cell["normal"]()
            values = _straight(with_alpha(2 * layer - layer[..., 3:], layer[..., 3]))
            normal = passes.unit(np.ascontiguousarray(values[..., :3])) * flip
            return self._data(with_alpha(normal / 2 + 0.5, values[..., 3]))

        return self._atlas(encode, (0.5, 0.5, 1, 0))

    def _emission(self, entry: PassEntry) -> tuple[Image, PassEntry]:
        top = 1 if self._floats else max(self._peak("emission"), 1)
        scale = np.array([1 / top] * 3 + [1], np.float32)
        atlas = self._atlas(
            lambda c: encode_frame(c["emission"]() * scale, self.settings.texel_type, straight=True)
        )
        return atlas, replace(entry, range=[0, top], srgb=not self._floats)

    def _six_way(self, kind: str, entry: PassEntry) -> tuple[Image, PassEntry]:
        """The positive entry's color is the smoke's, and the negative one's is its glow's."""
        top = max(1e-3, *(self._range(name, 0.002)[1] for name in SIX_WAY))
        has_glow, color = kind == SIX_WAY[1], self._hue("six_way_sum")
        if has_glow:
            peak = max(each(lambda cell: float(passes.gray(cell["glow"]()).max()), self.cells))
            color = self._hue("glow") * peak

        def encode(cell: dict[str, Shelved]) -> Image:
            values = passes.denoised(cell[kind]())
            last = passes.gray(cell["glow"]()) / max(peak, 1e-6) if has_glow else values[..., 3]
            return self._data(with_alpha(values / np.float32(top), last))

        return self._atlas(encode), replace(entry, range=[0, top], color=color.tolist())


def _straight(layer: Image) -> Image:
    return unpremultiply(layer, np.ascontiguousarray(layer[..., 3]))


def packed_atlas(
    atlases: dict[str, Image], channels: Sequence[tuple[str, int]], settings: Settings
) -> Image:
    """Copy channels into one atlas, at the size of the largest. Two are padded to RGB."""
    grid = Grid(*settings.grid)
    size = max(grid.cell_size(atlases[kind]) for kind, _ in channels)
    packed = grid.new_atlas(size, np.zeros(max(len(channels), 3), settings.texel_type))

    def fill(index: int) -> None:
        for place, (kind, channel) in enumerate(channels):
            cell = grid.cell(atlases[kind], index)
            # A GPU reads an alpha that is not there as 1.
            values = normalized(cell[..., channel]) if channel < cell.shape[2] else np.ones((1, 1))
            grid.cell(packed, index)[..., place] = quantize(resize(values, size), packed.dtype)

    each(fill, range(len(grid)))
    return packed
