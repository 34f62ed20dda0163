"""Refuse settings that are each fine alone, but do not work together."""

import math

from ..errors import FlipbookError, UsageError
from .formats import FORMATS
from .gpu import BLOCK, size_text
from .job import Allowance, Cells, Job
from .names import repeated
from .options import AUTO, Pair
from .settings import LARGEST_ATLAS, MOST_CELLS, MOST_VARYING_CELLS, SMALLEST_CELL, Settings

MOST_MEMBERS = 1024
LEAST_USEFUL_CELL = 32


def check_range(first: float, last: float, settings: Settings) -> None:
    if last < first or (last == first and settings.output != "sequence"):
        raise (UsageError if settings.frames else FlipbookError)(
            f"The frame range {first:g}-{last:g} is empty: a flipbook needs at least two frames."
            " Set an end that is after the start."
        )


def check_settings(settings: Settings) -> None:
    output, file_format = settings.output, FORMATS[settings.format]
    if output != "flipbook" and settings.grid == AUTO:
        raise UsageError(f"A {output} has no playback to choose a grid by. Set --grid.")
    if output != "flipbook" and settings.memory:
        raise UsageError(f"A {output} has no playback to spend memory on. Leave out --memory.")
    if settings.format == "dds" and settings.platform == "mobile":
        raise UsageError("DDS cannot hold a phone's formats. Set --format to ktx2 or png.")
    if output != "flipbook" and settings.is_set:
        raise UsageError(f"A {output} has no views, actions or seeds. Turn those off.")
    if settings.motion_bits == "16" and not file_format.deep_type:
        raise UsageError(f"{file_format.label} has no 16-bit vectors. Use PNG or EXR.")
    if settings.alpha == "straight" and settings.fire_opacity not in (AUTO, 1):
        raise UsageError(
            "Straight alpha cannot hold fire that lets light through. Set --alpha to auto, or"
            " --fire-opacity to 1."
        )
    if settings.alpha_map and settings.key not in (AUTO, "none"):
        raise UsageError("--alpha-map and --key would both give the alpha. Use only one.")
    if settings.light_map_1 and not settings.light_map_2:
        raise UsageError("Six lights take two maps. Give --light-map-2 too.")
    if output == "sequence":
        if settings.atlas:
            raise UsageError("A sequence has no atlas. Set its frames' size with --cell.")
        if settings.sdf or settings.channels:
            raise UsageError("A sequence has no distance field or packed channels. Turn those off.")
        if settings.engine != "none" or settings.review or file_format.is_compressed:
            raise UsageError(
                "A sequence has no engine files, review page, KTX2 or DDS. Turn those off."
            )
    if (count := settings.members) > MOST_MEMBERS:
        raise UsageError(
            f"The set would have {count} flipbooks, and may have {MOST_MEMBERS}."
            " Use fewer views, actions or seeds."
        )
    if settings.actions and settings.frames:
        raise UsageError(
            "Each action plays over its own range. Leave out --frames (Custom Range), and give an"
            " action a Manual Frame Range to change its own."
        )


def check_names(members: list[str], shared: str | None) -> None:
    if name := repeated(members):
        raise UsageError(f"Two actions would be written as '{name}'. Rename one.")
    if shared and (name := repeated([*members, shared])):
        raise UsageError(
            f"An action and the shared atlas would both be written as '{name}'. Rename the action."
        )


def check_job(job: Job) -> None:
    layout, encoding = job.members[0].layout, job.encoding
    if repeated(encoding.file_names(job.name).values()):
        raise UsageError("Two of the AOVs would get the same file name. Rename one.")
    if encoding.motion_layout == "stagger" and "motion" in dict(encoding.channels):
        raise UsageError("Staggered vectors cannot share a texture. Use another motion layout.")
    if job.shared_name and len({member.layout.loop for member in job.members}) > 1:
        raise UsageError(
            "Some of the actions cycle and some do not, so they cannot share an atlas. Bake"
            " the two kinds as two sets, or turn off Shared Atlas."
        )
    cells = layout.cells
    if layout.allowance:
        _check_allowance(layout.allowance)
        cells = Cells(layout.allowance.grid or (2, 2), (LEAST_USEFUL_CELL,) * 2)
    if isinstance(cells, Cells) and layout.output != "sequence":
        if layout.may_vary and math.prod(cells.grid) > MOST_VARYING_CELLS:
            raise UsageError(
                f"--timing auto and --crop follow take at most {MOST_VARYING_CELLS} cells."
                " Use a smaller grid."
            )
        check_cells(job, cells)


def check_cells(job: Job, cells: Cells) -> None:
    """Check each member's atlas, and the one that holds them all."""
    (columns, rows), size = cells
    if min(size) < SMALLEST_CELL:
        raise UsageError(
            f"A cell would be {size[0]} x {size[1]} px, and needs at least {SMALLEST_CELL}."
            " Use a larger atlas or a smaller grid."
        )
    whole = Cells((columns, rows * (len(job.members) if job.shared_name else 1)), size)
    if max(whole.atlas) > LARGEST_ATLAS:
        raise UsageError(
            f"The atlas would be {whole.atlas[0]} x {whole.atlas[1]} px, and GPUs stop at"
            f" {LARGEST_ATLAS}. Use a smaller cell or grid."
        )
    if columns * rows < 2 or math.prod(whole.grid) > MOST_CELLS:
        raise UsageError(f"A flipbook has 2 to {MOST_CELLS} cells. Change the grid.")
    if job.encoding.file_format.is_compressed and (fitting := storable(cells)) != size:
        raise UsageError(
            "A compressed atlas's sides must divide by 4. Use a cell of {}x{}.".format(*fitting)
        )


def _check_allowance(allowance: Allowance) -> None:
    side = LEAST_USEFUL_CELL
    cells = Cells(allowance.grid or (2, 2), (side, side))
    least = min(allowance.taken_by(cells, storage) for storage in allowance.storages)
    if allowance.size < least:
        raise UsageError(
            f"{size_text(allowance.size)} is too little memory for anything useful. Set --memory to"
            f" at least {size_text(least)}, which holds {math.prod(cells.grid)} cells of {side} px."
        )


def storable(cells: Cells) -> Pair:
    """The cells' size, rounded up where their atlas would not divide into blocks."""
    width, height = (
        math.ceil(side / BLOCK) * BLOCK if side * count % BLOCK else side
        for side, count in zip(cells.size, cells.grid, strict=True)
    )
    return width, height
