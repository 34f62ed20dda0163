"""A manifest in, and the text files that each game engine needs out."""

from ...spec.job import Cells, Job
from . import godot, unity, unreal, web

ENGINES = {"godot": godot.ENGINE, "unity": unity.ENGINE, "unreal": unreal.ENGINE, "web": web.ENGINE}


def stock_limit(job: Job) -> str:
    """Why the engine's own player would not play what this job makes, or nothing."""
    engine, cells = ENGINES.get(job.outputs.engine), job.members[0].layout.cells
    if not (engine and engine.stock):
        return ""
    grid = cells.grid if isinstance(cells, Cells) else None
    return engine.stock.limit(grid, job.encoding.motion_layout, job.encoding.has_field)
