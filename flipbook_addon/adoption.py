"""`flipbook import`: give another tool's color and motion sheets a manifest."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from .errors import FlipbookError
from .files.images import as_frame, read_stored, write_texture
from .files.manifest import ColorEntry, Manifest, MotionEntry
from .files.names import name_from
from .files.output import Destination
from .files.scratch import scratch_folder
from .files.sources import grid_in_name, open_source
from .imaging.arrays import Field, resize, within
from .imaging.calibrate import calibrate
from .imaging.texels import encode_frame, normalized, quantize
from .imaging.window import Window, cut
from .progress import Event
from .settings import Settings

MOST_STEPS = 12
# Vectors that leave more than this share of the error do not describe these cells.
CONVINCING = 0.97
STRONGEST = 1.3  # Past this, the search has only blown up the rounding of vectors at rest.


def adopt(color: Path, motion: Path, out: Path, settings: Settings) -> Event:
    grid = (
        settings.grid if "grid" in settings.asked else grid_in_name(color) or grid_in_name(motion)
    )
    if not grid:
        raise FlipbookError(f"{color.name} has no grid in its name. Give it with --grid.")
    source = open_source(color, replace(settings, sheet_grid=grid))
    name = settings.name or name_from(color.stem)
    files = f"{name}_color.png", f"{name}_motion.png"
    destination = Destination(out, name, [color, motion])
    destination.check(files)

    stored, count = read_stored(motion)[0], source.footage.frame_count
    vectors = 2 * normalized(stored[..., :2]) - 1
    size = within(source.footage.size or (128, 128), 128)

    def field(index: int) -> Field:
        row, column = divmod(index, grid[0])
        return cut(
            vectors, Window(*np.array([column, row, column + 1, row + 1]) / (grid * 2)), size
        )

    steps = range(count - 1)[:: -(-(count - 1) // MOST_STEPS)]
    cells = [(resize(source.frame(i), size), resize(source.frame(i + 1), size)) for i in steps]
    # Tools measure vectors in cells, in pixels or in whole atlases.
    shapes = sorted({1.0, source.footage.aspect, grid[1] / grid[0]})
    scale, left = calibrate(cells, [(field(i), field(i + 1)) for i in steps], shapes)
    strength = float(np.abs(scale).max())
    if left > CONVINCING or strength > STRONGEST:
        raise FlipbookError(
            f"The vectors in {motion.name} do not follow the cells of {color.name} at any strength."
            " Check that the two belong together, and check the grid."
        )

    ours = vectors * (scale * (1, -1) / strength).astype(np.float32)
    kind = np.uint8 if stored.dtype == np.uint8 else np.uint16
    pixels, associated = read_stored(color)
    if associated or pixels.dtype == np.float32:
        pixels = encode_frame(as_frame(pixels, associated), np.uint8, straight=settings.straight)
    manifest = Manifest(
        name,
        *grid,
        times=list(map(float, range(count))),
        color=ColorEntry(files[0], settings.alpha),
        motion=MotionEntry(files[1], "single", strength),
        fps=settings.fps,
        aspect=source.footage.aspect,
    )
    with scratch_folder() as scratch:
        write_texture(scratch / files[0], pixels)
        rgb = np.dstack([ours / 2 + 0.5, np.zeros(ours.shape[:2], np.float32)])
        write_texture(scratch / files[1], quantize(rgb, kind))
        path = destination.publish(manifest, scratch)
    red, green = "right" if scale[0] > 0 else "left", "down" if scale[1] > 0 else "up"
    message = (
        f"Wrote {path}\nIn {motion.name}, red points {red}, green points {green}, and the strength"
        f" is {strength:.3f} of a cell."
    )
    return {"event": "done", "message": message, "manifest": str(path), "green": green}
