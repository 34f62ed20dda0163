"""Mark a flipbook's material as an asset, with a cell for its thumbnail, and its cards too."""

from __future__ import annotations

from array import array
from typing import Any

import bpy

from .graph import KEY, find
from .player import GRID
from .scatter import scatter_group

THUMBNAIL = 128


def _fullest_cell(image: Any, columns: int, rows: int) -> array[float]:
    """Return THUMBNAIL squared RGBA pixels, bottom row first."""
    side, copy = min(THUMBNAIL, 2048 // max(columns, rows)) or 1, image.copy()
    try:
        copy.scale(columns * side, rows * side)
        pixels = array("f", bytes(4 * len(copy.pixels)))
        copy.pixels.foreach_get(pixels)
    finally:
        bpy.data.images.remove(copy)

    def cell(column: int, row: int) -> array[float]:
        starts = [4 * side * ((row * side + y) * columns + column) for y in range(side)]
        return sum((pixels[start : start + 4 * side] for start in starts), array("f"))

    def light(values: array[float]) -> float:
        return sum(a * (0.2 + r) for r, a in zip(values[::28], values[3::28], strict=False))

    return max((cell(x, y) for x in range(columns) for y in range(rows)), key=light)


def mark(material: Any, player: Any) -> None:
    material.asset_mark()
    material.asset_data.description = "Plays a motion-vector flipbook on the mesh's UVs"
    material.asset_data.tags.new("flipbook", skip_if_exists=True)
    pixels = _fullest_cell(find(bpy.data.images, f"color/{player[KEY]}"), *player[GRID])
    preview = material.preview_ensure()
    preview.image_size = [round((len(pixels) / 4) ** 0.5)] * 2
    preview.image_pixels_float.foreach_set(pixels)


def mark_cards(material: Any) -> Any:
    """Return the geometry nodes that scatter the material's cards, as an asset."""
    tree = scatter_group(material)
    tree.asset_mark()
    tree.asset_data.description = tree.description
    tree.asset_data.tags.new("flipbook", skip_if_exists=True)
    return tree
