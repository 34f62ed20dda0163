"""Cells in an atlas: left to right, top row first."""

from dataclasses import dataclass

import numpy as np

from .arrays import Image, Size, size_of


@dataclass(frozen=True)
class Grid:
    columns: int
    rows: int

    def __len__(self) -> int:
        return self.columns * self.rows

    def new_atlas(self, cell: Size, fill: Image) -> Image:
        """Return an atlas whose every pixel is `fill`, an array of shape (channels,)."""
        return np.tile(fill, (cell[1] * self.rows, cell[0] * self.columns, 1))

    def cell_size(self, atlas: Image) -> Size:
        width, height = size_of(atlas)
        return width // self.columns, height // self.rows

    def cell(self, atlas: Image, index: int) -> Image:
        """Return a view of one cell. The atlas must divide into whole pixels."""
        width, height = self.cell_size(atlas)
        row, column = divmod(index, self.columns)
        return atlas[row * height : (row + 1) * height, column * width : (column + 1) * width]
