"""Leave a flipbook's true frames in the cache, as a flipbook of their own, for Compare to play."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..files import cache
from ..files.atomic import write_atomically
from ..files.images import write_texture
from ..imaging.arrays import size_of
from ..imaging.grid import Grid
from ..imaging.texels import encode_frame
from ..spec.manifest import ColorEntry, Manifest, MotionEntry
from .export import Built


def keep(built: Built, published: Path, color_digest: str, root: Path) -> None:
    """`published` is where the flipbook's manifest went, and `root` is the cache."""
    book, truth, path = built.manifest, built.truth, cache.true_frames(root, published)
    frames, columns = [frame() for frame in truth.values()], math.ceil(math.sqrt(len(truth)))
    grid = Grid(columns, math.ceil(len(frames) / columns))
    atlas = grid.new_atlas(size_of(frames[0]), np.zeros(4, np.uint8))
    for index, frame in enumerate(frames):
        grid.cell(atlas, index)[:] = encode_frame(frame, np.uint8, straight=False)
    manifest = Manifest(
        f"{book.name} True Frames",
        grid.columns,
        grid.rows,
        list(truth),
        ColorEntry("true_color.png", "premultiplied"),
        MotionEntry("true_motion.png", "single", 0),
        period=book.period,
        aspect=book.aspect,
    )
    cache.claim(path.parent, published)
    write_texture(path.with_name(manifest.color.file), atlas)
    write_texture(
        path.with_name(manifest.motion.file),
        grid.new_atlas((1, 1), np.array([128, 128, 0], np.uint8)),
    )
    # Its recipe is the color atlas that it belongs to.
    write_atomically(path, replace(manifest, recipe=color_digest).to_json().encode())
