"""All that Flipbook knows of one game engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ...spec.manifest import Manifest
from ...spec.options import Pair
from .templates import Files


@dataclass(frozen=True)
class StockPlayer:
    """The engine's own way to play motion vectors."""

    title: str
    name: str  # In a sentence.
    values: Callable[[Manifest, int], dict[str, str]]  # To type in, given the last cell's index.
    needs_square_grid: bool = False

    def limit(self, grid: Pair, layout: str, sdf: bool) -> str:
        """Why it would not play such a flipbook, or nothing."""
        problems = {
            "square grids": self.needs_square_grid and grid[0] != grid[1],
            "the single motion layout": layout != "single",
            "plain alpha, not distance fields": sdf,
        }
        only = " and ".join(problem for problem, applies in problems.items() if applies)
        return only and f"{self.name} plays only {only}. Use the exported material."


@dataclass(frozen=True)
class Engine:
    files: Callable[[Manifest], Files]
    steps: Callable[[Manifest], list[str]]  # For its README.
    suffixes: tuple[str, ...]  # The textures that it imports as they are. Others become PNG.
    stock: StockPlayer | None = None
