"""What a job will make, before any frame of it is seen."""

import math

from .gpu import size_text
from .job import Cells, Job, Layout, grid_for


def _memory(job: Job, cells: Cells) -> int:
    return job.encoding.memory_of(cells, len(job.members), is_shared=bool(job.shared_name))


def uncompressed_note(job: Job) -> str:
    """What the artist's own sizes cost, if they keep the engine from compressing."""
    layout, target = job.members[0].layout, job.encoding.target
    cells, grid = layout.cells, layout.allowance and layout.allowance.grid
    if not job.encoding.is_compressed or layout.output == "sequence":
        return ""
    name = "An engine" if target.engine == "none" else target.engine.title()
    counts = [
        *(cells.grid if isinstance(cells, Cells) else grid or ()),
        len(job.members) if job.shared_name else 1,
    ]
    if target.needs_powers_of_two and any(count.bit_count() > 1 for count in counts):
        return (
            f"{name} compresses only powers of two, so this atlas takes four times the memory."
            " Use 2, 4, 8 or 16 columns, rows and members of a shared atlas."
        )
    if not isinstance(cells, Cells) or target.compresses(cells.atlas):
        return ""
    width, height = map(target.side_near, cells.size, cells.grid)
    better = Cells(cells.grid, (width, height))
    return (
        "{} cannot compress an atlas of {} x {} px".format(name, *cells.atlas)
        + f", so it takes {size_text(_memory(job, cells))}. With a cell of {width}x{height}, it"
        f" would take {size_text(_memory(job, better))}."
    )


def lines(job: Job) -> list[str]:
    layout, found = job.members[0].layout, [f"Set: {len(job.members)} flipbooks"] * bool(job.as_set)
    if layout.output == "sequence":
        return [f"{layout.frames[1] - layout.frames[0] + 1} images"]
    if layout.allowance:
        return [*found, f"GPU Memory: up to {size_text(layout.allowance.size)}"]
    plain = "" if job.encoding.is_compressed else ", uncompressed"
    if isinstance(cells := layout.cells, Cells) and layout.grid_fits_frames:
        count = min(layout.frames[1] - layout.frames[0] + 1, math.prod(cells.grid))
        most = size_text(_memory(job, cells._replace(grid=grid_for(count, loops=layout.loop))))
        return [f"Cells: up to {count}", f"GPU Memory: up to {most}{plain}"]
    if isinstance(cells, Cells):
        found += [
            "Atlas: {} x {} px".format(*cells.atlas),
            f"GPU Memory: {size_text(_memory(job, cells))}{plain}",
        ]
        return found + ([] if job.members[0].simulation.action else _frames_per_cell(layout, cells))
    if not layout.atlas:
        return [*found, "Atlas: the smallest that plays well"]
    most = size_text(_memory(job, Cells.filling(layout.atlas, (2, 2), layout.target)))
    return [
        *found,
        "Atlas: up to {} x {} px".format(*layout.atlas),
        f"GPU Memory: up to {most}{plain}",
    ]


def _frames_per_cell(layout: Layout, cells: Cells) -> list[str]:
    count, span = math.prod(cells.grid), layout.frames[1] - layout.frames[0]
    if not layout.loop:
        return [f"Frames per Cell: {span / max(count - 1, 1):.3g}"]
    return [
        f"Frames per Cell: {(span - layout.overlap_steps(span)) / count:.3g}",
        f"If It Cycles Already: {(span + 1) / count:.3g}",
    ]
