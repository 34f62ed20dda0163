"""Sort moving things into layers that can be rendered apart and stacked by depth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from .arrays import Image, Picture
from .shutter import over
from .window import Window

DISTANCE = "distance"  # In a picture: (height, width) depths from the camera.
MOST_LAYERS = 5
MOST_BODIES = 400  # Past this, sorting costs more than it can save.


@dataclass(frozen=True)
class Body:
    """One or more objects, over the time that the shutter is open."""

    names: frozenset[str]
    subframes: int
    area: Window  # Swept on screen.
    low: Image  # (4,): the least world x, y and z, and the least depth from the camera.
    high: Image

    def joined(self, other: Body) -> Body:
        return Body(
            self.names | other.names,
            max(self.subframes, other.subframes),
            self.area.joined(other.area),
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
        )


def together(bodies: Sequence[Body]) -> Body:
    return reduce(Body.joined, bodies)


def stacked(parts: Sequence[Picture]) -> Picture:
    """Lay each picture over those before it or, if they have a DISTANCE, over the farther ones."""
    names = [name for name in parts[0] if name != DISTANCE]
    if DISTANCE in parts[0]:
        order = np.argsort([-part[DISTANCE] for part in parts], axis=0, kind="stable")[..., None]
        ranked = {k: np.take_along_axis(np.array([p[k] for p in parts]), order, 0) for k in names}
        parts = [{name: ranked[name][rank] for name in names} for rank in range(len(parts))]
    return {k: reduce(lambda back, front: over(front, back), (p[k] for p in parts)) for k in names}


def _after(bodies: Sequence[Body], eye: Image) -> Image:
    """Return (n, n) booleans: body i must not be drawn before body j."""
    low, high, area = (
        np.array([getattr(b, key) for b in bodies]) for key in ("low", "high", "area")
    )
    meets = (area[:, None, :2] < area[None, :, 2:]).all(axis=2)
    meets &= meets.T
    # Where a plane parts two bodies, the one on the eye's side cannot be hidden by the other.
    slack = 1e-3 * np.minimum(*np.meshgrid(*[(high - low).max(axis=1)] * 2))[..., None]
    below = high[:, None] <= low[None] + slack
    near_side = (below & (eye <= low)[None]) | (below.swapaxes(0, 1) & (eye >= high)[None])
    never_hidden = near_side.any(axis=2)
    # i is drawn after j unless it is known to be behind; if neither is known, both hold.
    return meets & ~never_hidden.T


def layers(bodies: Sequence[Body], eye: Image) -> list[Body]:
    """Return layers from back to front. `eye` is the camera's (x, y, z, 0).

    Bodies that cannot be ordered share a layer, and so do bodies of a like speed.
    """
    if len(bodies) > MOST_BODIES:
        return [together(bodies)]
    after = _after(bodies, eye) | np.eye(len(bodies), dtype=bool)
    for _ in range(len(bodies).bit_length()):
        after = (after.astype(np.float32) @ after.astype(np.float32)) > 0
    knots = {tuple(np.flatnonzero(row).tolist()) for row in after & after.T}
    waiting = {knot: together([bodies[index] for index in knot]) for knot in sorted(knots)}
    stack, drawn = [], np.zeros(len(bodies), bool)
    while waiting:
        ready = [k for k in waiting if (after[k[0]] & ~drawn).sum() == len(k)]
        slowest = min(_speed_class(waiting[knot]) for knot in ready)
        alike = [knot for knot in ready if _speed_class(waiting[knot]) == slowest]
        stack.append(together([waiting.pop(knot) for knot in alike]))
        drawn[[index for knot in alike for index in knot]] = True
    return _thinned(stack)


def _speed_class(body: Body) -> int:
    return (body.subframes - 1).bit_length()


def _thinned(stack: list[Body]) -> list[Body]:
    """Join neighboring layers until they need hardly more renders than the whole scene would."""
    fastest = max(layer.subframes for layer in stack)

    def waste(index: int) -> float:
        back, front = stack[index].subframes, stack[index + 1].subframes
        return max(back, front) / min(back, front)

    while len(stack) > 1:
        index = min(range(len(stack) - 1), key=waste)
        lean = sum(layer.subframes for layer in stack) <= 1.5 * fastest
        if lean and len(stack) <= MOST_LAYERS and waste(index) > 1:
            break
        stack[index : index + 2] = [together(stack[index : index + 2])]
    return stack
