"""`flipbook import`: give another tool's color and motion sheets a manifest."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..atlas.appearance import with_appearance
from ..atlas.edges import fade_after
from ..atlas.light import atlases_of, kept_layers
from ..atlas.passes import Layers
from ..errors import FlipbookError, UsageError
from ..files.color_spaces import SRGB
from ..files.images import read_image, write_texture
from ..files.publishing import Destination, protected
from ..files.spool import Spool
from ..files.transaction import transaction
from ..imaging import alpha as alphas
from ..imaging.arrays import Field, Image, resize, within
from ..imaging.calibrate import Calibration, calibrate
from ..imaging.grid import Grid
from ..imaging.texels import encode_frame, normalized, quantize
from ..imaging.window import Window, cut
from ..progress import Done, Progress
from ..scratch import scratch_folder
from ..sources.images import sheets
from ..sources.images.reading import open_images
from ..sources.images.source import ImageSource
from ..spec.job import Cells, Encoding
from ..spec.kinds import LIGHT, motion_grid, own_light_of
from ..spec.manifest import ColorEntry, LightEntry, Manifest, MotionEntry, PassEntry
from ..spec.names import name_from
from ..spec.options import AUTO, DEFAULT, Pair
from ..spec.settings import MAP_FILES, Settings
from ..spec.settling import imported_encoding, reading
from .requests import Import

MOST_STEPS = 16
STRONGEST = 1.3  # Past this, the search has only blown up the rounding of vectors at rest.


def _grid(color: Path, motion: Path, settings: Settings) -> Pair:
    if settings.grid == AUTO:
        raise UsageError("'import' cannot choose a grid. Give the sheet's own, like --grid 8x8.")
    if settings.grid != DEFAULT:
        return settings.grid
    if not (named := sheets.grid_in_name(color) or sheets.grid_in_name(motion)):
        raise FlipbookError(f"{color.name} has no grid in its name. Give it with --grid.")
    return named[0]


def _measured(
    source: ImageSource, vectors: Image, grid: Pair, layout: str, strength: float | None
) -> Calibration:
    """`vectors` is the whole motion sheet, (height, width, 4) from -1 to 1."""
    count, size = source.footage.frame_count, within(source.footage.resolution, 128)
    tiles = Grid(*motion_grid(grid, layout))

    def field(index: int) -> Field:
        tile, pair = divmod(index, 2) if layout == "stagger" else (index, 0)
        row, column = divmod(tile, tiles.columns)
        edges = np.array([column, row, column + 1, row + 1]) / np.tile([grid[0], tiles.rows], 2)
        return cut(
            np.ascontiguousarray(vectors[..., 2 * pair : 2 * pair + 2]), Window(*edges), size
        )

    steps = range(0, count - 1, math.ceil((count - 1) / MOST_STEPS))
    cells = [(resize(source.frame(i), size), resize(source.frame(i + 1), size)) for i in steps]
    # Tools measure vectors in cells, in pixels or in whole atlases.
    shapes = sorted({1.0, source.footage.aspect, grid[1] / grid[0]})
    return calibrate(cells, [(field(i), field(i + 1)) for i in steps], shapes, strength)


def _color_texels(path: Path, source: ImageSource, settings: Settings) -> Image:
    """The sheet as it is, if that is how we would store it."""
    stored = read_image(path)
    is_srgb = not settings.color_space and stored.space().name == SRGB and not stored.associated
    if is_srgb and stored.pixels.dtype != np.float32 and source.alpha in (settings.alpha, "opaque"):
        return stored.pixels
    frame = alphas.as_frame(stored.linear(settings.color_space), source.alpha)
    return encode_frame(frame, np.uint8, straight=settings.alpha == "straight")


def _with_maps(
    source: ImageSource, grid: Grid, settings: Settings, encoding: Encoding
) -> tuple[dict[str, Image], dict[str, PassEntry], LightEntry | None]:
    """Return the atlases that other files give or change, the passes, and any fitted light."""
    if not any(getattr(settings, name) for name in MAP_FILES):
        return {}, {}, None
    size, color = (
        source.footage.resolution,
        grid.new_atlas(source.footage.resolution, np.zeros(4, np.uint8)),
    )
    is_lit, light_size = (
        LIGHT in encoding.pass_kinds,
        encoding.light_size(Cells((grid.columns, grid.rows), size)),
    )
    with Spool() as store:
        cells = []
        for index in range(source.footage.frame_count):
            layers = source.patch(index, True).layers
            grid.cell(color, index)[:] = encode_frame(
                layers["color"], np.uint8, straight=encoding.straight
            )
            layers |= kept_layers(layers, size, light_size) if is_lit else {}
            cells.append({name: store(layer) for name, layer in layers.items()})
        own_light = own_light_of(settings.pass_names)
        every = Layers(cells, size, grid, encoding, light_size, own_light=own_light)
        atlases, passes, light = atlases_of(every)
    return {"color": color} | atlases, passes, light


def import_sheets(request: Import, progress: Progress) -> None:
    color, motion, out, settings = request.color, request.motion, request.out, request.settings
    grid = _grid(color, motion, settings)
    is_fitted = bool(settings.lit and settings.light_map_2)
    if settings.alpha == "premultiplied" and settings.source_alpha == AUTO:
        settings = settings.changed(source_alpha="premultiplied")
    settings = replace(
        settings,
        lit=is_fitted,
        alpha=settings.alpha.replace(AUTO, "premultiplied" if is_fitted else "straight"),
    )
    source = open_images(color, reading(replace(settings, sheet_grid=grid).changed(key="none")))
    name, encoding = settings.name or name_from(color.stem), imported_encoding(settings)
    files = encoding.file_names(name)
    destination = Destination(out, name, sources=protected([*source.files, motion]))
    destination.check(list(files.values()))

    stored = read_image(motion).pixels
    vectors = 2 * normalized(stored) - 1
    has_second_pair = bool(np.ptp(stored[..., 2]) and np.ptp(stored[..., 3]))
    layouts = ("single", "stagger") if has_second_pair else ("single",)
    measured = {each: _measured(source, vectors, grid, each, request.strength) for each in layouts}
    layout, found = max(measured.items(), key=lambda item: item[1].explained)
    scale, strength = found.scale, float(np.abs(found.scale).max())
    likeness = (
        f"explain {max(found.explained, 0):.0%} of the change from cell to cell, where optical flow"
        f" explains {found.flow_explains:.0%}"
    )
    if not (request.strength or (found.is_convincing and strength <= STRONGEST)):
        raise FlipbookError(
            f"The vectors in {motion.name} do not follow the cells of {color.name} at any strength:"
            f" they {likeness}. Check the grid, and that the two belong together. To get new"
            " vectors, pack the color sheet. To take these anyway, give --strength."
        )

    ours = vectors * np.tile(scale * (1, -1) / strength, 2).astype(np.float32) / 2 + 0.5
    if layout == "single":
        ours = ours[..., :3] * np.array([1, 1, 0], np.float32)
    count = source.footage.frame_count
    atlases, passes, light = _with_maps(source, Grid(*grid), settings, encoding)
    atlases.setdefault("color", _color_texels(color, source, settings))
    atlases["motion"] = quantize(ours, np.uint8 if stored.dtype == np.uint8 else np.uint16)
    manifest = Manifest(
        name,
        *grid,
        times=list(map(float, range(count))),
        color=ColorEntry(
            "", settings.alpha, 1.0 if light or (passes and settings.alpha == "straight") else None
        ),
        motion=MotionEntry("", layout, strength),
        fps=source.footage.fps,
        period=float(count) if settings.loop else None,
        aspect=source.footage.aspect,
        passes=passes,
        light=light,
        fade_out=0
        if settings.loop
        else fade_after(source.frame(count - 1), source.frame(count // 2)),
    ).with_files(lambda kind, _: files[kind])
    manifest = with_appearance(manifest, atlases)
    with scratch_folder() as scratch:
        for kind, atlas in atlases.items():
            write_texture(scratch / files[kind], atlas)
        with transaction(out) as changes:
            destination.stage(changes, manifest, scratch)
    notes = [source.description, *changes.notes]
    if not found.is_convincing:
        notes.append(
            f"The vectors in {motion.name} follow the cells of {color.name} only loosely: they"
            f" {likeness}."
        )
    red, green = "right" if scale[0] > 0 else "left", "down" if scale[1] > 0 else "up"
    lines = [
        f"Wrote {destination.manifest}",
        f"In {motion.name}, the layout is {layout}, red points {red}, green points {green}, and"
        f" the strength is {strength:.3f} of a cell.",
        *notes,
    ]
    done: Done = {
        "event": "done",
        "message": "\n".join(lines),
        "manifest": str(destination.manifest),
        "green": green,
        "notes": notes,
    }
    progress.send(done)
