"""Which textures a set of settings asks for, and whether those can be made."""

from __future__ import annotations

import re

from ..errors import FlipbookError, UsageError
from .kinds import AOV, PLAYED, SIX_WAY
from .names import name_from, repeated
from .options import Pair
from .settings import LARGEST_ATLAS, MOST_CELLS, MOST_VARYING_CELLS, SMALLEST_CELL, Settings

LETTERS = "rgba"


def pass_kinds(settings: Settings) -> list[str]:
    return [k for name in settings.pass_names for k in (SIX_WAY if name == "six-way" else [name])]


def kinds(settings: Settings) -> list[str]:
    """The textures that hold one thing each."""
    return [kind for kind in PLAYED if kind != "sdf" or settings.sdf] + pass_kinds(settings)


def file_name(name: str, kind: str, suffix: str) -> str:
    return f"{name}_{name_from(kind)[:64]}{suffix}"


def file_names(settings: Settings) -> dict[str, str]:
    every = [*kinds(settings), "packed"] if settings.channels else kinds(settings)
    return {kind: file_name(settings.name, kind, settings.file_format.suffix) for kind in every}


def packed_channels(settings: Settings) -> list[tuple[str, int]]:
    """For each channel of the packed texture, the texture and the channel that it copies."""
    known, found = kinds(settings), []
    for word in filter(None, (word.strip() for word in settings.channels.split(","))):
        match = re.fullmatch(r"(.+?)(?:\.([rgbaxyz]+))?", word)
        assert match
        kind = next((k for k in (match[1], AOV + match[1]) if k in known), None)
        if not kind:
            raise UsageError(
                f"--channels cannot take '{word}'. Write it like motion.rg,normal.rg, with"
                f" textures that are being made: {', '.join(known)}."
            )
        letters = (match[2] or "r").translate(str.maketrans("xyz", "rgb"))
        found += [(kind, LETTERS.index(letter)) for letter in letters]
    return found


def check_range(first: float, last: float, settings: Settings) -> None:
    if last < first or (last == first and settings.output != "sequence"):
        raise (UsageError if settings.frames else FlipbookError)(
            f"The frame range {first:g}-{last:g} is empty: a flipbook needs at least two frames."
            " Set an end that is after the start."
        )


def check(settings: Settings, frame_aspect: float, cell: Pair | None = None) -> None:
    """Refuse settings that are each fine alone, but do not work together.

    `cell` is for a source that has its own size.
    """
    if settings.output != "flipbook" and settings.has_auto_grid:
        raise UsageError(f"A {settings.output} has no playback to choose a grid by. Set --grid.")
    if settings.output == "sequence" and settings.atlas:
        raise UsageError("A sequence has no atlas. Set its frames' size with --cell.")
    if settings.motion_bits == "16" and not settings.file_format.deep_type:
        raise UsageError(f"{settings.file_format.label} has no 16-bit vectors. Use PNG or EXR.")
    if settings.output == "sequence":
        if settings.sdf or settings.channels:
            raise UsageError("A sequence has no distance field or packed channels. Turn those off.")
        if settings.engine != "none" or settings.review or settings.file_format.is_compressed:
            raise UsageError("A sequence has no engine files, review page or DDS. Turn those off.")
        return
    if not settings.has_auto_grid:
        _check_atlas(settings, cell or settings.cell_size(frame_aspect))
    if repeated(file_names(settings).values()):
        raise UsageError("Two of the AOVs would get the same file name. Rename one.")
    channels = packed_channels(settings)
    if settings.channels and not 1 <= len(channels) <= 4:
        raise UsageError(f"--channels names {len(channels)} channels. A texture holds 1 to 4.")
    if settings.motion_layout == "stagger" and any(kind == "motion" for kind, _ in channels):
        raise UsageError("Staggered vectors cannot share a texture. Use another motion layout.")


def _check_atlas(settings: Settings, cell: Pair) -> None:
    grid = settings.grid
    if settings.may_vary and grid[0] * grid[1] > MOST_VARYING_CELLS:
        raise UsageError(
            f"--timing auto and --crop follow take at most {MOST_VARYING_CELLS} cells."
            " Use a smaller grid."
        )
    if min(cell) < SMALLEST_CELL:
        raise UsageError(
            f"A cell would be {cell[0]} x {cell[1]} px, and needs at least {SMALLEST_CELL}."
            " Use a larger atlas or a smaller grid."
        )
    width, height = grid[0] * cell[0], grid[1] * cell[1]
    if max(width, height) > LARGEST_ATLAS:
        raise UsageError(
            f"The atlas would be {width} x {height} px, and GPUs stop at {LARGEST_ATLAS}."
            " Use a smaller cell or grid."
        )
    if not 2 <= grid[0] * grid[1] <= MOST_CELLS:
        raise UsageError(f"A flipbook has 2 to {MOST_CELLS} cells. Change the grid.")
    if settings.storable(cell) != cell:
        width, height = settings.storable(cell)
        raise UsageError(f"A DDS atlas's sides must divide by 4. Use a cell of {width}x{height}.")
