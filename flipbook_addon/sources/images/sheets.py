"""Where a sheet's cells are: by its name, a stated grid, or the JSON of the tool that made it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import FlipbookError
from ...files.images import read_header, read_image
from ...imaging.arrays import Image, Size, brightest, size_of
from ...spec.options import Pair
from ...spec.settings import MOST_CELLS

PAIR_IN_NAME = re.compile(r"(?<![0-9])([0-9]{1,4})[xX]([0-9]{1,4})(?![0-9])")
SMALLEST_CELL = 4
SMALLEST_NAMED_CELL = 16  # A smaller pair in a name is a grid.


@dataclass(frozen=True)
class Cell:
    """A rectangle of the sheet, in pixels that need not be whole."""

    left: float
    top: float
    width: float
    height: float
    offset: tuple[int, int] = (0, 0)  # Where a trimmed cell goes in its frame.
    turned: bool = False  # Stored a quarter turn clockwise.


@dataclass(frozen=True)
class SheetLayout:
    image: Path
    cells: list[Cell]
    frame: tuple[float, float]  # Width and height.
    grid: Pair | None = None
    milliseconds: list[float] | None = None  # How long each cell shows.


def _fits(grid: Pair, size: Size) -> bool:
    cells, smaller = grid[0] * grid[1], min(size[0] / max(grid[0], 1), size[1] / max(grid[1], 1))
    return 1 < cells <= MOST_CELLS and smaller >= SMALLEST_CELL


def on_grid(path: Path, grid: Pair, margin: int = 0, spacing: int = 0) -> SheetLayout:
    size, (columns, rows) = read_header(path).size, grid
    # Published sheets have cells such as 409.6 px.
    width, height = (np.array(size) - 2 * margin + spacing) / grid - spacing
    if not _fits(grid, size) or min(width, height) < SMALLEST_CELL:
        raise FlipbookError(
            f"{path} is {size[0]} x {size[1]} px, which does not make a {columns}x{rows} sheet."
            " Give its real grid."
        )
    cells = [
        Cell(margin + column * (width + spacing), margin + row * (height + spacing), width, height)
        for row in range(rows)
        for column in range(columns)
    ]
    return SheetLayout(path, cells, (width, height), grid)


def _shown(path: Path) -> Image:
    """Return (height, width): how much is at each pixel."""
    pixels = read_image(path).pixels.astype(np.float32)
    return pixels[..., 3] if np.ptp(pixels[..., 3]) else brightest(pixels)


def _on_lines(shown: Image, grid: Pair) -> float:
    """How much lies on a grid's inner lines, as a share of the mean. Between cells it is little."""
    (width, height), (columns, rows) = size_of(shown), grid
    across = shown[:, [width * n // columns for n in range(1, columns)]]
    down = shown[[height * n // rows for n in range(1, rows)]]
    return max(float(lines.mean()) for lines in (across, down) if lines.size) / (
        shown.mean() + 1e-9
    )


def looks_like_sheet(path: Path, grid: Pair) -> bool:
    if not _fits(grid, read_header(path).size):
        return False
    shown = _shown(path)
    parts = [p for row in np.array_split(shown, grid[1]) for p in np.array_split(row, grid[0], 1)]
    filled = sum(bool(part.any()) for part in parts)
    return _on_lines(shown, grid) < 0.3 and 2 * filled > len(parts)


def grid_in_name(path: Path) -> tuple[Pair, int] | None:
    """The grid that the name gives, and where that ends in it. "32x32" may be the cells' size."""
    size, grids, by_size = read_header(path).size, [], []
    for match in PAIR_IN_NAME.finditer(path.stem):
        pair = int(match[1]), int(match[2])
        if max(pair) < 100 and _fits(pair, size):
            grids.append((pair, match.end()))
        if min(pair) >= SMALLEST_NAMED_CELL and not (size[0] % pair[0] or size[1] % pair[1]):
            by_size.append(((size[0] // pair[0], size[1] // pair[1]), match.end()))
    by_size = [each for each in by_size if _fits(each[0], size)]
    plain = [each for each in grids if each[1] not in (end for _, end in by_size)]
    readings = plain[-1:] or sorted({*grids[-1:], *by_size[-1:]}, reverse=True)
    if len(readings) < 2:
        return readings[0] if readings else None
    # The finer of two grids is right if it cuts through nothing.
    shown = _shown(path)
    fine, coarse = (_on_lines(shown, grid) for grid, _ in readings)
    if min(fine, coarse) < 0.3:
        return readings[0] if fine < max(0.3, 1.5 * coarse) else readings[1]
    first, second = (f"{grid[0]}x{grid[1]}" for grid, _ in readings)
    raise FlipbookError(
        f"The numbers in {path.name} could be its grid or its cells' size. Give"
        f" --sheet-grid {first} or --sheet-grid {second}."
    )


def _numbered(text: str) -> list[Any]:
    return [int(part) if n % 2 else part for n, part in enumerate(re.split("([0-9]+)", text))]


def _listed(path: Path, data: Any) -> SheetLayout:
    frames = data["frames"]
    if isinstance(frames, dict):
        frames = [{"filename": name, **frame} for name, frame in frames.items()]
    if "duration" not in frames[0]:  # TexturePacker's order is not the animation's.
        frames = sorted(frames, key=lambda frame: _numbered(frame.get("filename", "")))
    cells, sizes = [], set()
    for frame in frames:
        x, y, w, h = (int(frame["frame"][key]) for key in "xywh")
        trim, whole = frame.get("spriteSourceSize", {}), frame.get("sourceSize", {})
        turned, offset = bool(frame.get("rotated")), (int(trim.get("x", 0)), int(trim.get("y", 0)))
        cells.append(Cell(x, y, *((h, w) if turned else (w, h)), offset, turned))
        sizes.add((int(whole.get("w", w)), int(whole.get("h", h))))
    if len(sizes) > 1:
        raise ValueError("its frames are of several sizes")
    times = [float(frame["duration"]) for frame in frames] if "duration" in frames[0] else None
    if not np.isfinite(times or 0).all():
        raise ValueError("a duration is not a number")
    return SheetLayout(
        path.with_name(Path(data["meta"]["image"]).name), cells, sizes.pop(), None, times
    )


def from_json(path: Path) -> SheetLayout:
    """Read the hash or array form that Aseprite and TexturePacker share."""
    try:
        return _listed(path, json.loads(path.read_bytes()))
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        OverflowError,
    ) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise FlipbookError(
            f"{path} is not an Aseprite or TexturePacker list of one animation: {cause}. Export it"
            " again, or give the image with --sheet-grid."
        ) from error


def json_beside(image: Path) -> Path | None:
    path = image.with_suffix(".json")
    # Without its zero bytes, UTF-16 reads as ASCII does.
    is_list = path.is_file() and b'"frames"' in path.read_bytes().replace(b"\0", b"")
    return path if is_list else None
