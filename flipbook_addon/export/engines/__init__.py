"""A manifest in, and the text files that each game engine needs out."""

from __future__ import annotations

from ...spec.options import Pair
from . import godot, unity, unreal, web

ENGINES = {"godot": godot.ENGINE, "unity": unity.ENGINE, "unreal": unreal.ENGINE, "web": web.ENGINE}


def stock_limit(engine: str, grid: Pair, layout: str, sdf: bool) -> str:
    """Why the engine's own player would not play this, or nothing."""
    stock = ENGINES[engine].stock if engine in ENGINES else None
    return stock.limit(grid, layout, sdf) if stock else ""
