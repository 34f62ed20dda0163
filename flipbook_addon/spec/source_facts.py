"""What a source says of itself before any frame is made."""

from typing import NamedTuple

from .options import Pair

VDB_PIVOT = "Pivot"  # The object that the stage for .vdb files has under the smoke.


class SourceFacts(NamedTuple):
    kind: str  # "bake" for a scene, "vdb" or "pack".
    name: str
    frames: Pair
    aspect: float
    resolution: Pair
    actions: tuple[tuple[Pair, bool], ...] = ()  # The range of each, and whether it cycles.
    grid: Pair | None = None  # A sheet's own, or a still's.
    is_exact: bool = False  # It is pixel art or held drawings, which no budget should resample.
