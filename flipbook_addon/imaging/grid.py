"""Where cells are in an atlas of equal tiles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..spec.kinds import Rectangle
from .arrays import Image, Size, size_of


@dataclass(frozen=True)
class Grid:
    """With no `rectangles`, each tile is a cell: left to right, top row first."""

    columns: int
    rows: int
    rectangles: Sequence[Rectangle] = ()

    def __len__(self) -> int:
        return len(self.rectangles) or self.columns * self.rows

    def new_atlas(self, tile: Size, fill: Image) -> Image:
        """Return an atlas whose every pixel is `fill`, an array of shape (channels,)."""
        return np.tile(fill, (tile[1] * self.rows, tile[0] * self.columns, 1))

    def tile_size(self, atlas: Image) -> Size:
        width, height = size_of(atlas)
        return width // self.columns, height // self.rows

    def _rectangle(self, index: int) -> Rectangle:
        row, column = divmod(index, self.columns)
        return self.rectangles[index] if self.rectangles else Rectangle(column, row, 1, 1)

    def cell_size(self, tile: Size, index: int) -> Size:
        *_, across, down = self._rectangle(index)
        return across * tile[0], down * tile[1]

    def cell(self, atlas: Image, index: int) -> Image:
        """Return a view of one cell. The atlas must divide into whole pixels."""
        (width, height), (x, y, across, down) = self.tile_size(atlas), self._rectangle(index)
        return atlas[y * height : (y + down) * height, x * width : (x + across) * width]
