"""How the fit runs: on which frames, at what size, and through which stages.

It follows from the quality and from what the plan holds, and not from how those were asked for.
The sizes, rounds and paces were chosen by hand, for the decibels that each second buys in the
`quality` and `pack` benchmarks.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..imaging.arrays import Size, within
from ..imaging.fit import Level
from ..imaging.fit_color import MAGNIFICATION
from ..sources.protocol import Footage, Purpose
from ..spec.job import Layout
from .plan import VIEWING_SIDE, Plan

NOTICEABLY_LARGER = 1.2  # With less detail than this over the cell's, fitting texels gains nothing.
# The long fit takes three times as long, and gains most where there are few texels to spend.
MOST_TEXELS_FOR_LONG_FIT = 1024**2
# A fit to a single render learns its noise. A disc with exact vectors has 8e-4 of it at 2 samples.
NOISE = 1.5e-3
LEAST_HALVED = 128  # A smaller fit saves too little time to give anything up for.
LIT_IN_BETWEENS = 48  # Renders between all of a lit card's cells.


@dataclass(frozen=True)
class Schedule:
    true_frames: int  # To fit each step to, at most.
    flow_side: int
    rough_flow_side: int  # Where a step has several true frames to go on from. 0 is never rough.
    fit_side: int
    levels: tuple[Level, ...]  # Of the vectors' fit.
    spooled_bytes: int  # For each texel. Packs of a simulated explosion needed somewhat more.
    seconds: float  # For a million texels. It is the progress bar's first guess.
    enlarged_level: Level | None = None  # After those, on texels that were fitted to larger frames.
    draws_frames: bool = True  # Between the true ones, as more to fit to.
    mends_flaws: bool = True  # A short fit makes none.
    costly_checks: int = 6  # Renders to measure playback on.
    velocity_hops: int = 4  # In each step, at most.
    is_exhaustive: bool = False  # It skips no steady step.
    is_exact: bool = False  # Texels are fitted by the true transpose, and to the drawn frames too.
    fits_texels: bool = False  # Each cell's, to its own larger frame.
    fits_color: bool = False  # All texels, to the frames between the cells too.
    is_lit: bool = False

    @property
    def fineness(self) -> dict[Purpose, float]:
        """Return the pixels that a packed cell's renders have across each of its texels."""
        if self.is_lit:  # Its light is coarse, and only vectors are fitted between its cells.
            return {Purpose.CELL: 1.3, Purpose.FIT: 1}
        return dict.fromkeys((Purpose.CELL, Purpose.FIT), MAGNIFICATION)

    def vector_size(self, cell: Size, motion: Size, *, is_soft: bool) -> Size:
        """Return the size that vectors are fitted at. Soft cells have nothing finer to follow."""
        side = min(self.fit_side, max(max(cell) // 2, LEAST_HALVED)) if is_soft else self.fit_side
        return within(cell, max(side, *motion))


_DRAFT = (Level(1, 6, 2, 0.8, 0.5, 1e-3, 2e-5),)
_STANDARD = (
    Level(0.25, 8, 2, 0.6, 0.8, 2e-3, 1e-4),
    Level(0.5, 14, 2, 0.9, 0.8, 2e-3, 1e-4),
    Level(1, 40, 2, 0.9, 0.35, 2.6e-3),
)
_BEST = (
    Level(0.25, 12, 3, 0.6, 0.8, 1e-3),
    Level(0.5, 24, 3, 0.9, 0.8, 1e-3),
    Level(1, 60, 4, 0.8, 0.3, 3e-3),
)
SCHEDULES = {
    "draft": Schedule(
        1,
        128,
        64,
        128,
        _DRAFT,
        16,
        0.6,
        draws_frames=False,
        mends_flaws=False,
        costly_checks=2,
        velocity_hops=2,
    ),
    "standard": Schedule(3, 128, 96, 512, _STANDARD, 120, 2, Level(1, 14, 2, 0.6, 0.3)),
    "best": Schedule(
        7, 256, 96, 1024, _BEST, 200, 10, Level(1, 30, 4, 0.6, 0.3), is_exhaustive=True
    ),
}


def schedule_for(quality: str, plan: Plan, footage: Footage, layout: Layout) -> Schedule:
    usual, is_enlarged = SCHEDULES[quality], layout.texels == "fitted" and plan.detail != plan.cell
    is_small = math.prod(plan.cells.atlas) <= MOST_TEXELS_FOR_LONG_FIT
    is_long = usual.is_exhaustive or (is_enlarged and is_small and bool(usual.enlarged_level))
    # Stored frames cost little, and with fewer of them small quick things are lost track of.
    frames = usual.true_frames if footage.is_costly else max(usual.true_frames, 3)
    if layout.is_lit and footage.fixed_cost > 0.25 and not usual.is_exhaustive:
        # Even a rough frame is slow, and with many cells the light has most of the error.
        frames = min(frames, max(LIT_IN_BETWEENS // len(plan.times), 1))
        usual = replace(usual, enlarged_level=None)
    usual = replace(usual, true_frames=frames, fits_texels=is_enlarged, is_lit=layout.is_lit)
    if frames == 1:
        usual = replace(usual, levels=tuple(replace(n, worth_none=NOISE) for n in usual.levels))
    if not (is_long and plan.is_played) or _keeps_texels(footage, layout):
        return replace(usual, enlarged_level=None)
    if is_small and usual.is_exhaustive:  # Every round is worth its time.
        levels = tuple(replace(level, worth_all=0) for level in usual.levels)
        usual = replace(usual, rough_flow_side=0, levels=levels)
    return replace(
        usual,
        enlarged_level=usual.enlarged_level if is_enlarged else None,
        fits_color=True,
        is_exact=usual.is_exhaustive and is_small,
    )


def _keeps_texels(footage: Footage, layout: Layout) -> bool:
    """Whether each texel must stay as it was drawn."""
    return bool(layout.sdf_spread) or footage.is_pixel_art


def detail_for(plan: Plan, footage: Footage, layout: Layout, *, zooms: bool) -> Size:
    """The size of the frames that a flipbook's cells are made from."""
    is_wanted = not footage.is_costly or zooms or layout.texels == "fitted"
    if _keeps_texels(footage, layout) or not is_wanted:
        return plan.cell
    most = np.array(plan.cell) * MAGNIFICATION
    # Renders and blur cost by the pixel, so they get no more than the fit needs.
    if not footage.is_costly and not layout.blur:
        most = np.maximum(most * (MAGNIFICATION if zooms else 1), VIEWING_SIDE)
    own = np.array(footage.resolution) * (plan.window.width, plan.window.height)
    detail = most if footage.has_finer_detail else np.minimum(own, most)
    if (detail < NOTICEABLY_LARGER * np.array(plan.cell)).all():
        return plan.cell
    width, height = np.maximum(np.round(detail), plan.cell).astype(int).tolist()
    return width, height
