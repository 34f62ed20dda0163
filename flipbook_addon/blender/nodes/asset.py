"""Mark a flipbook's material as an asset, with a cell for its thumbnail, and its cards too."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from .graph import KEY, find
from .player import GRID, HAS_MASK, LARGEST
from .scatter import scatter_group

THUMBNAIL = 128


def _thumbnail(player: Any) -> np.ndarray:
    """Return (THUMBNAIL, THUMBNAIL, 4): the fullest cell, bottom row first."""
    image, (columns, rows) = find(bpy.data.images, f"color/{player[KEY]}"), player[GRID]
    pixels = np.empty((*image.size[:][::-1], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    along = (np.arange(THUMBNAIL) + 0.5) / THUMBNAIL

    def cell(left: int, top: int, width: int = 1, height: int = 1) -> np.ndarray:
        x = (left + along * width) / columns * pixels.shape[1]
        y = (rows - top - height + along * height) / rows * pixels.shape[0]
        return pixels[y.astype(int)[:, None], x.astype(int)]

    largest = list(player.get(LARGEST, ()))
    cells = [cell(*largest)] if largest else (cell(*each) for each in np.ndindex(columns, rows))
    found = max(cells, key=lambda each: float((each[..., 3] * (0.2 + each[..., 0])).sum()))
    if player.get(HAS_MASK):  # Its red is the fire, and its green the smoke.
        found[..., :3] = np.maximum(found[..., :1] ** (0.5, 1.5, 5), 0.5 * found[..., 1:2])
    return found


def mark(material: Any, player: Any) -> None:
    material.asset_mark()
    material.asset_data.description = "Plays a motion-vector flipbook on the mesh's UVs"
    material.asset_data.tags.new("flipbook", skip_if_exists=True)
    preview = material.preview_ensure()
    preview.image_size = THUMBNAIL, THUMBNAIL
    preview.image_pixels_float.foreach_set(_thumbnail(player).ravel())


def mark_cards(material: Any) -> Any:
    """Return the geometry nodes that scatter the material's cards, as an asset."""
    tree = scatter_group(material)
    tree.asset_mark()
    tree.asset_data.description = tree.description
    tree.asset_data.tags.new("flipbook", skip_if_exists=True)
    return tree
