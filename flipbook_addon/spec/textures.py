"""Which textures a set of settings asks for, and whether those can be made."""

from __future__ import annotations

import re

from ..errors import UsageError
from .names import name_from
from .settings import AOV, LARGEST_ATLAS, MOST_CELLS, SIX_WAY, Pair, Settings

LETTERS = "rgba"


def pass_kinds(settings: Settings) -> list[str]:
    return [k for name in settings.pass_names for k in (SIX_WAY if name == "six-way" else [name])]


def kinds(settings: Settings) -> list[str]:
    """The textures that hold one thing each."""
    return ["color", "motion", *["sdf"] * settings.sdf, *pass_kinds(settings)]


def file_name(name: str, kind: str, suffix: str) -> str:
    return f"{name}_{name_from(kind)[:64]}{suffix}"


def file_names(settings: Settings) -> dict[str, str]:
    return {
        kind: file_name(settings.name, kind, settings.suffix)
        for kind in [*kinds(settings), *["packed"] * bool(settings.channels)]
    }


def is_compressed(kind: str, settings: Settings) -> bool:
    """In DDS. Block compression has no mode that keeps four unrelated channels, or fine steps."""
    if kind == "motion":
        return settings.motion_layout == "single"
    return kind in ("color", "emission", "normal", *SIX_WAY)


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


def check(settings: Settings, cell: Pair) -> None:
    """Refuse settings that are each fine alone, but do not work together."""
    if settings.motion_bits == "16" and settings.motion_type == "uint8":
        raise UsageError(f"{settings.format.upper()} has no 16-bit vectors. Use PNG or EXR.")
    if settings.output == "sequence":
        if settings.sdf or settings.channels:
            raise UsageError("A sequence has no distance field or packed channels. Turn those off.")
        if settings.engine != "none" or settings.review or settings.format == "dds":
            raise UsageError("A sequence has no engine files, review page or DDS. Turn those off.")
        return
    _check_atlas(settings.grid, cell)
    if settings.storable(cell) != cell:
        width, height = settings.storable(cell)
        raise UsageError(f"A DDS atlas's sides must divide by 4. Use a cell of {width}x{height}.")
    if len({name.lower() for name in file_names(settings).values()}) < len(file_names(settings)):
        raise UsageError("Two of the AOVs would get the same file name. Rename one.")
    channels = packed_channels(settings)
    if settings.channels and not 1 <= len(channels) <= 4:
        raise UsageError(f"--channels names {len(channels)} channels. A texture holds 1 to 4.")
    if settings.motion_layout == "stagger" and any(kind == "motion" for kind, _ in channels):
        raise UsageError("Staggered vectors cannot share a texture. Use another motion layout.")


def _check_atlas(grid: Pair, cell: Pair) -> None:
    width, height = grid[0] * cell[0], grid[1] * cell[1]
    if max(width, height) > LARGEST_ATLAS:
        raise UsageError(
            f"The atlas would be {width} x {height} px, and GPUs stop at {LARGEST_ATLAS}."
            " Use a smaller cell or grid."
        )
    if not 2 <= grid[0] * grid[1] <= MOST_CELLS:
        raise UsageError(f"A flipbook has 2 to {MOST_CELLS} cells. Change the grid.")
