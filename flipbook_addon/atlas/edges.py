"""Where an effect ends abruptly, in time or at the frame's edge, and how that is softened."""

import math
from collections.abc import Sequence

import numpy as np

from ..imaging.arrays import Image, Size, brightest, presence, size_of
from ..imaging.dissolve import eased
from ..imaging.window import Window
from ..spec.job import Finish
from ..spec.manifest import SIDES
from .plan import Plan

# Where a cut starts to show: this alpha over a light scene, or this light over a dark one. Each
# changes the screen by about 10 of its 255 levels.
PLAIN_ALPHA, PLAIN_LIGHT = 0.1, 0.013
FADE_OUT = 0.2  # Set by eye.


def opacity(plan: Plan, finish: Finish, time: float, size: Size) -> Image:
    """Return (height, width): what the fades and the feather leave of the plan's window."""
    kept = np.ones(size[::-1], np.float32)
    if plan.life:
        age = (time - plan.shutters[0].moment) / plan.life
        rise, fall = finish.fade_in, finish.fade_out
        if plan.cycle:  # A loop's ends meet, so one that fades at either must fade at both.
            rise, fall = rise or fall, fall or rise
        for share, left in ((rise, age), (fall, 1 - age)):
            kept *= eased(left / share) if share else 1
    if finish.feather:
        border = plan.content.seen_from(plan.window)
        x, y = ((np.arange(side) + 0.5) / side for side in size)
        across = np.minimum(x - border.left, border.right - x) / border.width
        down = np.minimum(y - border.top, border.bottom - y) / border.height
        kept *= np.outer(eased(down / finish.feather), eased(across / finish.feather))
    return kept


def fade_after(last: Image, middle: Image) -> float:
    """Return the fraction of its life over which a game fades a one-shot with these frames.

    One whose last frame plainly shows would pop off. An opaque picture is meant to.
    """
    ending, usual = (float(np.mean(presence(frame) > PLAIN_ALPHA)) for frame in (last, middle))
    return FADE_OUT if ending > 0.02 * usual and last[..., 3].min() < 1 else 0


def sides_cut(frame: Image, window: Window) -> set[str]:
    """The sides of the source's frame that cut through what `window` of it shows.

    An opaque picture that fills its frame is meant to, and has none.
    """
    there = (frame[..., 3] > PLAIN_ALPHA) | (brightest(frame) > PLAIN_LIGHT)
    found, opaque = set(), 0
    edges = np.array(Window().seen_from(window)) * np.tile(size_of(frame), 2)
    for index, side in enumerate(SIDES):
        lines = there if index % 2 else there.T
        line = math.ceil(edges[index] - 0.01) if index < 2 else math.floor(edges[index] + 0.01) - 1
        if 0 <= line < len(lines) and lines[line].sum() >= max(3, 0.04 * lines.shape[1]):
            found.add(side)
            opaque += np.median((frame if index % 2 else frame.swapaxes(0, 1))[line, :, 3]) > 0.9
    return found if opaque < len(SIDES) else set()


def sides_to_soften(cuts: Sequence[set[str]]) -> list[str]:
    """Return the cut sides, except a foot and the two ends of a strip, which are meant to be."""
    cut = set().union(*cuts)
    return [
        s
        for s, other in zip(SIDES[:3], (*SIDES[2:], SIDES[0]), strict=True)
        if cut & {s, other} == {s}
    ]


def cut_off_note(cuts: Sequence[set[str]], times: Sequence[float], softened: Sequence[str]) -> str:
    """Return what to say of each cell's cut sides."""
    if not (sides := [side for side in SIDES if any(side in cut for cut in cuts)]):
        return ""
    first = next(time for time, cut in zip(times, cuts, strict=True) if cut)
    return (
        f"From frame {round(first)}, the effect is cut off by the frame's {' and '.join(sides)}."
        + (
            " The game's card fades out there. To show all of it, frame it wider."
            if sides == softened
            else " Frame it wider, or soften the cut with Feather."
        )
    )
