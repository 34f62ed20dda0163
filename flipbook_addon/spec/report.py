"""What a bake says of its result, in words."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from . import gpu
from .job import TILE, Cells, Job, Layout
from .manifest import Manifest
from .sets import SetList

MOST_GAIN = 8  # No flipbook is said to be worth more than this many times its cells.
# The least decibels for each. They were set by eye, on smoke and fire at the size of the figure.
GRADES = {
    40: "very good: it is hard to tell from the true frames, even when paused",
    35: "good: few will see a difference while it plays",
    30: "fair: it looks softer than the true frames",
    -math.inf: "poor: players will see blur or ghosts",
}
GOOD_ENOUGH = 35


def verdict(quality: Mapping[str, Any], *, has_field: bool) -> str:
    """Whether the figure is good, and what to change if it is not."""
    said = f"That is {next(w for least, w in GRADES.items() if quality['played'] >= least)}."
    if quality["played"] >= GOOD_ENOUGH:
        return said
    if has_field:
        return "That is for the color alone. The edge comes from the distance field, and is crisp."
    if quality.get("blur_share", 0) >= 0.5:
        return (
            f"{said} The cells are too small for its detail, so raise Cell Size or the budget. If"
            " the render is noisy, give it more samples."
        )
    return (
        f"{said} Most is lost between the cells, so use a larger grid or budget, or set Timing to"
        " Auto."
    )


def of_the_end(manifest: Manifest) -> list[str]:
    if manifest.fade_out:
        return [f"It ends thick, so the game's card erodes over its last {manifest.fade_out:.0%}."]
    if not (manifest.dissolve and manifest.period):
        return []
    first, end = manifest.times[0], manifest.times[0] + manifest.dissolve
    cell = sum(time < end - 1e-6 for time in manifest.times) % len(manifest.times)
    return [
        f"The loop starts at frame {first:g} and is {manifest.period:g} frames long. From cell 0 to"
        f" cell {cell}, frames {first + manifest.period:g} to {end + manifest.period:g} dissolve"
        f" into frames {first:g} to {end:g}."
    ]


def worth(manifest: Manifest) -> str:
    """How many cells a cross-fade would need to play as well, in words. Empty if not known."""
    if not (cells := (manifest.quality or {}).get("like_cells")):
        return ""
    return (
        f"{cells} cells or more" if cells >= MOST_GAIN * len(manifest.times) else f"{cells} cells"
    )


def brief(manifest: Manifest) -> list[str]:
    """The summary, cut down for a narrow panel."""
    if not (quality := manifest.quality):
        return [f"Blur: 0 to {manifest.times[-1]:g} frames" if manifest.ladder else "Not measured"]
    return [
        *([f"Lit Card: {quality['lit']:.1f} dB"] if quality.get("lit") else []),
        f"{'Playback' if quality['held_out'] else 'As Fitted'}: {quality['played']:.1f} dB",
        f"Cross-Fade: {quality['cross_fade']:.1f} dB",
        *([f"Plays Like {worth(manifest)}"] if worth(manifest) else []),
        f"Worst: after cell {quality['worst_step']}",
    ]


def summary(manifest: Manifest) -> list[str]:
    quality = manifest.quality
    if manifest.ladder:
        return [f"Its blur rises from none to {manifest.times[-1]:g} frames of motion."]
    if manifest.held:
        return [
            f"Each of its {len(manifest.times)} drawings has a cell, and is held as it was drawn."
        ]
    if not quality:
        unmeasured = "Playback was not measured: the source has no frames between the cells."
        return [*of_the_end(manifest), unmeasured]
    figures = f"Playback {quality['played']:.1f} dB, cross-fade {quality['cross_fade']:.1f} dB"
    frames = "1 frame" if quality["frames"] == 1 else f"{quality['frames']} frames"
    basis = (
        f"measured on {frames} that the fit did not use."
        if quality["held_out"]
        else f"measured on {frames}, including those that the fit used, since too few were left"
        " over. Other moments will be lower."
    )
    step = quality["worst_step"]
    following = (step + 1) % len(manifest.times)
    worst = (
        f"Worst step: cell {step} to {following} (frame {round(manifest.times[step], 2):.9g} to"
        f" {round(manifest.times[following], 2):.9g}), {quality['steps'][step]['played']:.1f} dB."
    )
    lines = [
        f"{figures}{' after compression' * manifest.is_compressed}, {basis}",
        verdict(quality, has_field=bool(manifest.sdf)),
        worst,
    ]
    if manifest.light:
        lines.append("Those figures are for the motion alone, in the scene's own light.")
    if lit := quality.get("lit"):
        lines.append(f"Under suns that the fit never saw, the lit card is {lit:.1f} dB.")
    if worth(manifest):
        cells = len(manifest.times)
        lines.insert(0, f"Its {cells} cells play as well as a cross-fade with {worth(manifest)}.")
    return [*of_the_end(manifest), *lines]


def savings(manifest: Manifest) -> list[str]:
    """What the cut-out mesh saves, if that is worth saying."""
    corners = manifest.cutout or []
    edges = zip(corners, corners[1:] + corners[:1], strict=True)
    area = abs(sum(x * next_y - next_x * y for (x, y), (next_x, next_y) in edges)) / 2
    shapes = [
        (right - left) * (bottom - top) - sum(cut * cut for cut in cuts) / 2
        for left, top, right, bottom, *cuts in manifest.cutouts or ()
    ] or [area] * manifest.steps
    windows = pairwise(width * height for _, _, width, height in manifest.places)
    steps = zip(shapes, windows, pairwise(manifest.knots), strict=True)
    area = sum(shape * sum(window) / 2 * (end - start) for shape, window, (start, end) in steps)
    if not 0 < area < 0.95:
        return []
    return [f"Its cut-out mesh draws {1 - area:.0%} fewer pixels than the whole card."]


def of_flipbook(manifest: Manifest, cells: Cells, layout: Layout) -> list[str]:
    """The atlas's size is news only where it was left to us."""
    sizes = *cells.atlas, *cells.grid, *cells.size
    lines = ["The atlas is {} x {} px: {}x{} cells of {} x {}.".format(*sizes)]
    if packing := manifest.packing:
        size = f"{TILE * packing.columns} x {TILE * packing.rows} px"
        lines = [f"The atlas is {size}, with {len(packing.rectangles)} cells packed into it."]
    is_chosen = layout.atlas or layout.cells != cells
    return [*(lines if is_chosen else []), *savings(manifest), *summary(manifest)]


def formats_of(manifest: Manifest) -> str:
    color, motion = (gpu.title_of(manifest.gpu[kind]) for kind in ("color", "motion"))
    return f"{color} color and " + (f"{motion} vectors" if manifest.has_vectors else "no vectors")


def of_sizes(books: Sequence[Manifest], on_disk: int, job: Job, *, is_thrifty: bool) -> list[str]:
    memory, layout = sum(book.memory for book in books), job.members[0].layout
    how = f"with {formats_of(books[0])}" if job.encoding.is_compressed else "uncompressed"
    lines = [
        f"It takes {gpu.size_text(memory)} of GPU memory, {how}, and"
        f" {gpu.size_text(on_disk)} on disk."
    ]
    if is_thrifty and layout.allowance:
        spare = gpu.size_text(layout.allowance.size - memory)
        lines.append(f"That saves {spare} of the budget, since more would not look better.")
    elif is_thrifty and layout.atlas:
        spare = "{} x {} px".format(*layout.atlas)
        lines.append(
            f"The atlas is smaller than the {spare} allowed, since more would not look better."
        )
    return lines


def of_set(path: Path, members: Sequence[Manifest], record: SetList) -> list[str]:
    lines = [f"Wrote {path}, which lists {len(members)} flipbooks:"]
    for each in members:
        lines.append(
            f"  {each.name}" + (f", {each.quality['played']:.1f} dB" if each.quality else "")
        )
    return lines + (
        [f"Wrote {path.with_name(record.shared)}, which holds them all."] if record.shared else []
    )
