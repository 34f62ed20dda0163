"""What a row of options must draw, worked out from the docs. It shares no code with the product.

Every source is one ball that goes once around a circle, from frame 0 to frame 16.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

SIDE, PERIOD, ORBIT, RADIUS = 64, 16, 9, 11
COLOR = np.array([0.64, 0.3, 0.1])
UV = np.dstack(np.meshgrid(*[(np.arange(SIDE) + 0.5) / SIDE] * 2))


def orbit(time):
    """To the right of the circle's middle, and above it."""
    turn = 2 * np.pi * time / PERIOD + 0.5
    return ORBIT * np.array([np.cos(turn), np.sin(turn)])


def ball(right, up, radius=RADIUS, color=COLOR):
    away = np.linalg.norm((UV - 0.5) * SIDE - (right, -up), axis=2)
    return np.clip(radius + 0.5 - away, 0, 1)[..., None] * (*color, 1)


def presence(frame):
    return frame.max(axis=2).clip(0, 1)


def eased(share):
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)


@dataclass
class Footage:
    moving: Callable  # From a time to a premultiplied frame.
    first: float
    last: float
    still: object = 0  # What never moves, and so is not blurred.
    reach: tuple | None = None  # The range that a shutter may look into, if it is longer.


class Answer:
    """The frames of one flipbook, given its `times` and `period` and the row's options."""

    def __init__(self, footage, row, times, period, overlap):
        self.footage, self.row, self.times, self.period = footage, row, times, period
        self.interval = (times[-1] - times[0]) / (len(times) - 1)
        self.is_ladder = row["output"] == "ladder"
        self.overlap = overlap
        self.unfaded = cache(self._unfaded)

    def is_blended(self, time):
        """Whether a loop's end is dissolved into its start here. Only the very first is known."""
        row = self.row
        seen = [time, *[time - self.interval] * (row["echo"] != "none")]
        # Volumes are dissolved before they are blurred, so a shutter can see into the dissolve.
        if row["renderer"] == "voxel" and row["blur"] != "none":
            seen += [t + 0.01 for t in seen if row["shutter_position"] != "trailing"]
        return any(1e-6 < self._wrapped(t) - self.times[0] < self.overlap for t in seen)

    def _wrapped(self, time):
        first = self.times[0] if self.overlap else self.footage.first
        return first + (time - first) % self.period if self.period else time

    def _sharp(self, time):
        footage = self.footage
        time = self._wrapped(time) if not self.overlap else time
        return footage.moving(np.clip(time, *(footage.reach or (footage.first, footage.last))))

    def _exposed(self, moment, length):
        if not length:
            return self._sharp(moment) + self.footage.still
        before = {"center": 0.5, "trailing": 1, "leading": 0}[self.row["shutter_position"]]
        along = (np.arange(32) + 0.5) / 32
        weights = {
            "box": np.ones(32),
            "triangle": 1 - np.abs(2 * along - 1),
            "fading": (1 - np.abs(along - before) / max(before, 1 - before)) ** 2,
        }[self.row["shutter_shape"]]
        trail = np.average([self._sharp(moment + (a - before) * length) for a in along], 0, weights)
        moves = not np.allclose(trail, self._sharp(moment))
        peak = self._sharp(moment) * self.row["peak_opacity"] * moves
        return peak + trail * (1 - presence(peak))[..., None] + self.footage.still

    def _blurred(self, time):
        if self.overlap and abs(self._wrapped(time) - self.times[0]) < 1e-6:
            time = self.times[0] + self.period
        elif self.overlap:
            time = self._wrapped(time)
        degrees = self.row["shutter"] * (self.row["blur"] != "none")
        return self._exposed(time, self.interval * degrees / 360)

    def _unfaded(self, time):
        footage, row = self.footage, self.row
        if self.is_ladder:
            share = {"center": 0.5, "trailing": 1, "leading": 0}[row["shutter_position"]]
            return self._exposed(footage.first + share * (footage.last - footage.first), time)
        frame, strength = self._blurred(time), row["echo_strength"]
        if row["echo"] == "none":
            return frame
        earliest = -np.inf if self.period else (footage.reach or [footage.first])[0]
        echo = self._blurred(max(time - self.interval, earliest))
        if row["echo"] == "blend":
            return frame + strength * (echo - frame)
        added = frame + strength * echo
        added[..., 3] -= strength * echo[..., 3] * frame[..., 3]
        return added

    def fade(self, time):
        if self.is_ladder:
            return 1
        age = (time - self.times[0]) / (self.period or self.times[-1] - self.times[0])
        rise, fall = self.row["fade_in"], self.row["fade_out"]
        if self.period:
            rise, fall = rise or fall, fall or rise
        ends = (rise, age), (fall, 1 - age)
        return np.prod([eased(left / share) for share, left in ends if share])

    def feather(self, content):
        """Return (SIDE, SIDE, 1), for content with these edges."""
        if not self.row["feather"]:
            return np.ones((SIDE, SIDE, 1))
        inside = np.minimum(UV - content[:2], content[2:] - UV) / (content[2:] - content[:2])
        return eased(inside / self.row["feather"]).prod(axis=2, keepdims=True)


def extent(frames):
    left, top, width, height = cv2.boundingRect((presence(np.max(frames, 0)) > 0.01).astype("u1"))
    return np.array([left, top, left + width, top + height]) / SIDE


def miss(shown, low, high, whole, texel):
    """How much of `shown` is outside its bounds, as a share of all that is in `whole`.

    All are softened, and the bounds also by a `texel` of so many pixels across and down.
    """
    shown = cv2.GaussianBlur(np.asarray(shown, float), (0, 0), 2)
    across, down = np.hypot(2, 0.65 * np.asarray(texel))
    low, high = (
        cv2.GaussianBlur(np.asarray(f, float), (0, 0), across, None, down) for f in (low, high)
    )
    return float((np.maximum(low - shown, 0) + np.maximum(shown - high, 0)).sum() / whole.sum())
