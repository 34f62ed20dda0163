"""Take footage off its backdrop: black with its grain, or a screen of one vivid color.

Images here are linear RGBA, and opaque until they are keyed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import cv2
import numpy as np

from .arrays import Image, Size, blur, brightest, resize, scaled_size, size_of, weighted
from .color import to_linear, to_srgb, with_alpha
from .window import Window

# The channel that sets each screen apart, the other two, and whether it has more of that or less.
SCREENS = {"red": (0, 1, 2, 1), "green": (1, 0, 2, 1), "blue": (2, 0, 1, 1)}
SCREENS |= {"cyan": (0, 1, 2, -1), "magenta": (1, 0, 2, -1), "yellow": (2, 0, 1, -1)}
# These were set by hand, and test_keying.py holds them.
LIGHTEST_BLACK = 0.008  # In linear light. Black that was saved in the wrong range is 0.005.
# The share of a screen's own channel that the other two lack. A blue sky or a lawn has up to 0.73.
LEAST_PURITY = 0.75
VIVID, FLAT = 0.7, 0.04  # Any other screen's least saturation, and how far it may vary, in sRGB.
# In saturation. What is on black is smoke up to one, and light from the other.
GRAY, COLORED = 0.3, 0.55
LEAST_SMOKE = 0.15  # The fraction of the effect that must be gray, for it to be taken as smoke.
ONE_HUE = 0.15  # How far the ratio of two channels may vary in it.
PAST_THE_GRAIN = 2.2  # Times the peak of most tiles, which no grain in a whole clip reaches.
SMOOTHING = 1.5  # In pixels. It tells thin smoke, which is wide, from grain.
WIDE_SMOOTHING = 3  # A screen is far noisier than black, in linear light.


def _border(image: Image) -> Image:
    return np.vstack([image[0], image[-1], image[:, 0], image[:, -1]])[:, :3]


def border_color(image: Image) -> Image:
    """Return (3,): the median around the image's edge."""
    return np.median(_border(image), axis=0)


def _excess(colors: Image, screen: str) -> Image:
    """Return (...): by how much (..., 3) colors are more like the screen than any other hue."""
    own, first, second, sign = SCREENS[screen]
    return sign * colors[..., own] - np.maximum(
        sign * colors[..., first], sign * colors[..., second]
    )


def _purity(color: Image, screen: str) -> float:
    return float(_excess(color, screen) / color.max()) if color.max() > 0.04 else 0


def _saturation(stored: Image) -> Image:
    return 1 - stored[..., :3].min(axis=-1) / np.maximum(brightest(stored), np.float32(1e-6))


def nearest_screen(color: Image) -> str:
    return max(SCREENS, key=lambda name: float(_excess(color, name)))


def backdrop_of(image: Image) -> str:
    """Name what the image's edge shows: black, one of SCREENS, or nothing."""
    color = border_color(image)
    if color.max() <= LIGHTEST_BLACK:
        return "black"
    screen, stored = nearest_screen(color), to_srgb(color[None])[0]
    # A real screen is green or blue, and may be lit unevenly.
    if screen in ("green", "blue") and _purity(color, screen) > LEAST_PURITY:
        return screen
    is_flat = np.median(np.abs(to_srgb(_border(image)) - stored).max(axis=1)) < FLAT
    return screen if is_flat and _saturation(stored) > VIVID and stored.max() > 0.45 else ""


def _tiles(values: Image) -> Image:
    """From (height, width, ...) to (rows, columns, pixels, ...)."""
    side = min(max(min(values.shape[:2]) // 8, 4), 16, *values.shape[:2])
    (rows, columns), rest = (n // side for n in values.shape[:2]), values.shape[2:]
    parts = values[: rows * side, : columns * side].reshape(rows, side, columns, side, *rest)
    return parts.swapaxes(1, 2).reshape(rows, columns, -1, *rest)


class Grain(NamedTuple):
    """How high a signal reaches where there is only the backdrop."""

    sharp: float = 0
    smooth: float = 0  # Once it is smoothed.
    smoothing: float = SMOOTHING

    @classmethod
    def measured(cls, signals: Sequence[Image], smoothing: float = SMOOTHING) -> Grain:
        """Each (height, width) signal is 0 on the backdrop, which is a fifth of it or more."""

        def peaks(signal: Image) -> list[float]:
            means = _tiles(signal).mean(axis=2)
            lowest = np.quantile(means, 0.2)
            spread = np.median(_tiles(signal).std(axis=2)[means <= lowest])
            is_backdrop = means <= lowest + 0.15 * spread
            both = (_tiles(each).max(axis=2) for each in (signal, blur(signal, smoothing)))
            # With no grain, smoothing would only find the effect's own edge.
            return [np.quantile(each[is_backdrop], 0.9) * (spread > 1e-6) for each in both]

        sharp, smooth = np.median(list(map(peaks, signals)), axis=0).tolist()
        # A tile holds few smoothed values, so their peak is held to what white noise would give.
        return cls(max(sharp, 0), max(smooth, 0.2 * sharp / smoothing), smoothing)

    def gate(self, signal: Image) -> Image:
        """(height, width): 0 where the signal could be grain, and 1 where it is the effect."""
        if not self.sharp:
            return np.ones_like(signal)
        smooth = blur(signal, self.smoothing) / np.float32(self.smooth)
        past = np.maximum(signal / np.float32(self.sharp), smooth) / np.float32(PAST_THE_GRAIN)
        return np.clip(2 * (past - 1), 0, 1)


def _lifted(image: Image, level: Image) -> Image:
    return to_srgb(np.ascontiguousarray(image[..., :3])) - level


@dataclass(frozen=True)
class BlackKey:
    level: Image  # (3,), in sRGB, where a wrong range or a camera's pedestal adds it.
    grain: Grain
    gain: float = 1  # Past 1, it gives all light an alpha of so many times its brightness.
    smoke_gain: float = 0  # The same, for only the light that has no color.

    @classmethod
    def measured(cls, samples: Sequence[Image], gain: float) -> BlackKey:
        def darkest(image: Image) -> Image:
            means = _tiles(_lifted(image, np.zeros(3, np.float32))).mean(axis=2).reshape(-1, 3)
            sums = means.sum(axis=1)
            return np.median(means[sums <= np.quantile(sums, 0.3)], axis=0)

        level = np.median(list(map(darkest, samples)), axis=0).astype(np.float32)
        return cls(level, Grain.measured([brightest(_lifted(s, level)) for s in samples]), gain)

    def for_smoke(self, samples: Sequence[Image]) -> BlackKey:
        """Return the key that makes the thickest gray opaque, if much of the effect is gray."""
        keyed = np.vstack([self(each, Window()) for each in samples])
        light, grayness = brightest(keyed), _grayness(cv2.split(keyed)[:3])
        shows = light > 0.02 * light.max()
        gray = light[shows & (grayness > 0.9)]
        if len(gray) <= LEAST_SMOKE * shows.sum():
            return self
        # Beside colored light, white is the heart of a flame.
        if len(gray) < 0.9 * shows.sum() and not len(gray := gray[gray < 0.6]):
            return self
        return replace(self, smoke_gain=max(1 / float(np.quantile(gray, 0.95)), 1))

    @property
    def is_dark(self) -> bool:
        return bool(to_linear(self.level[None]).max() <= LIGHTEST_BLACK)

    @property
    def words(self) -> str:
        level, grain = (round(255 * value) for value in (self.level.max(), self.grain.sharp))
        parts = [f"a black level of {level}"] * bool(level)
        parts += [f"grain that peaks at {level + grain}"] * bool(grain)
        said = [f"Keyed out {' and '.join(parts)}, of 255."] * bool(parts)
        return " ".join(said + ["What is gray was taken as smoke."] * bool(self.smoke_gain))

    def __call__(self, image: Image, place: Window) -> Image:
        planes = cv2.split(image)[:3]
        if self.level.any() or self.grain.sharp:
            halves = [plane.astype(np.float16).view(np.uint16).astype(np.intp) for plane in planes]
            lifted, lights = (list(map(np.take, each, halves)) for each in self._tables)
            gate = self.grain.gate(reduce(np.maximum, lifted))
            planes = [light * gate for light in lights]
        gain: float | Image = self.gain * (self.gain > 1)
        gain = self.smoke_gain * _grayness(planes) if self.smoke_gain else gain
        return cv2.merge([*planes, np.minimum(reduce(np.maximum, planes) * gain, 1)])

    @cached_property
    def _tables(self) -> tuple[Image, Image]:
        """For each channel and each half float: how far it is over the level, and its light."""
        light = np.nan_to_num(np.arange(2**16, dtype=np.uint16).view(np.float16)).astype(np.float32)
        level = self.level[:, None]
        lifted = to_srgb(light[None]) - level
        # sRGB stops at white, and light above that stays as it is.
        return lifted, to_linear(np.maximum(lifted, 0) / (1 - level)) + np.maximum(light - 1, 0)


def _grayness(planes: Sequence[Image]) -> Image:
    """Return (height, width): 1 where linear light has no color, and 0 where it has much."""
    size = size_of(planes[0])
    soft = [blur(resize(plane, scaled_size(size, 0.5)), SMOOTHING / 2) for plane in planes]
    least, most = (to_srgb(reduce(extreme, soft)) for extreme in (np.minimum, np.maximum))
    saturation = 1 - least / np.maximum(most, np.float32(1e-6))
    return resize(np.clip((COLORED - saturation) / np.float32(COLORED - GRAY), 0, 1), size)


def _terms(place: Window, size: Size) -> Image:
    """(height, width, 6): the terms of a quadratic over the frame, at each pixel's middle."""
    x, y = (
        start + length * (np.arange(count) + 0.5) / count - 0.5
        for start, length, count in zip(place[:2], (place.width, place.height), size, strict=True)
    )
    x, y = np.meshgrid(x, y)
    return np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y])


@dataclass(frozen=True)
class ScreenKey:
    """A pixel is the effect's own light, and as much of the screen as shows through it.

    That is one unknown too many. So the effect's value in the screen's channel is taken to be
    no nearer the screen's than a mix of its other two, which is exact for gray smoke.
    """

    screen: str
    plate: Image  # (6, 3): the bare screen's color, for `_terms`.
    balance: float  # The first of the other two channels' share of that mix.
    grain: Grain
    gain: float = 1

    @classmethod
    def measured(cls, samples: Sequence[Image], screen: str, gain: float) -> ScreenKey | None:
        tiles = np.array([_tiles(each[..., :3]).mean(axis=2) for each in samples])
        excess = _excess(tiles, screen)
        barest = np.take_along_axis(tiles, excess.argmax(axis=0)[None, ..., None], 0)[0]
        best, terms = excess.max(axis=0), _terms(Window(), size_of(barest))
        is_bare = best >= 0.6 * np.quantile(best, 0.9)
        if not is_bare.any() or _purity(np.median(barest[is_bare], axis=0), screen) < 0.25:
            return None
        for _ in range(6):  # The effect only ever hides the screen.
            short = terms @ np.linalg.lstsq(terms[is_bare], best[is_bare], rcond=None)[0] - best
            is_bare = short <= max(3 * np.median(np.abs(short[is_bare])), 1e-4)
        # The barest of several is also the luckiest, so the color is the mean of all that are bare.
        like = is_bare & (excess >= best - 2 * np.median((best - excess)[:, is_bare]))
        places = np.broadcast_to(terms, (*like.shape, 6))[like]
        plate = np.linalg.lstsq(places, tiles[like], rcond=None)[0]
        key = cls(screen, plate, _balance(samples, screen), Grain(), gain)
        grain = Grain.measured([key._hidden(each, Window())[0] for each in samples], WIDE_SMOOTHING)
        return cls(screen, plate, key.balance, grain, gain)

    @property
    def words(self) -> str:
        color = np.rint(255 * to_srgb(self.plate[:1].astype(np.float32))).astype(np.uint8)
        return f"Keyed out a {self.screen} screen of #{color.tobytes().hex()}, and its spill."

    def _mixed(self, color: Image, balance: Image) -> Image:
        first, second = (color[..., channel] for channel in SCREENS[self.screen][1:3])
        return second + balance * (first - second)

    def _hidden(self, image: Image, place: Window) -> tuple[Image, Image, Image]:
        """How much of the screen each pixel hides, the screen there, and the pixel's balance."""
        own, first, second, sign = SCREENS[self.screen]
        plate = resize((_terms(place, (64, 64)) @ self.plate).astype(np.float32), size_of(image))
        # The heart of a flame is yellow, and is too bright for any screen to show through it.
        bright = np.minimum(np.maximum(image[..., first], image[..., second]), 1) ** 4 * (sign > 0)
        balance = self.balance + bright * ((image[..., first] > image[..., second]) - self.balance)
        balance = balance.astype(np.float32)
        excess, bare = (sign * (c[..., own] - self._mixed(c, balance)) for c in (image, plate))
        return 1 - excess / np.maximum(bare, np.float32(1e-3)), plate, balance

    def __call__(self, image: Image, place: Window) -> Image:
        (hidden, plate, balance), (own, *_, sign) = self._hidden(image, place), SCREENS[self.screen]
        # Even a clean screen is rounded to its levels.
        gate = np.clip(hidden / np.float32(0.005) - 1, 0, 1)
        if self.grain.sharp:
            # Smoke goes on past where it can be told from noise, so the gate closes slowly.
            gate = self.grain.gate(hidden)
            gate = np.clip(3 * blur(gate, 2 * WIDE_SMOOTHING) - 0.15, gate, 1)
            hidden = cv2.bilateralFilter(hidden, 9, 1.5 * self.grain.sharp, 2)
        alpha = np.clip(hidden, 0, 1)
        light = np.maximum(image[..., :3] - weighted(plate, 1 - alpha), 0)
        limit = np.maximum(self._mixed(light, balance), 0)
        light[..., own] = np.where(
            (alpha < 0.98) | (sign * (light[..., own] - limit) > 0), limit, light[..., own]
        )
        thicker = np.minimum(np.float32(self.gain), 1 / np.maximum(alpha, np.float32(1e-6)))
        return weighted(with_alpha(light, alpha), gate * thicker)


def _balance(samples: Sequence[Image], screen: str) -> float:
    """That at which the effect's most solid, colored pixels show none of the screen."""
    colors = np.vstack([blur(each, 1)[::2, ::2].reshape(-1, 4) for each in samples])
    *channels, sign = SCREENS[screen]
    # A screen that lacks a channel is the negative of one that has it.
    own, first, second = (colors if sign > 0 else 1 - colors.clip(0, 1)).T[channels]
    apart, most = first - second, np.maximum(first, second)
    is_solid = (own < most) & (np.abs(apart) > 0.1 * most + 0.01)
    if is_solid.sum() < 50:
        return 0.5
    leans = (own - second)[is_solid] / apart[is_solid]
    # Counted from the weaker channel, the least is of the pixels that hide the screen best.
    is_first_stronger = np.median(apart[is_solid]) > 0
    leans = leans if is_first_stronger else 1 - leans
    # Dust on blue lies past the weaker channel. So does fire, but by another share for each hue.
    hues = (np.minimum(first, second) / most)[is_solid][leans <= np.quantile(leans, 0.5)]
    is_one_hue = np.ptp(np.quantile(hues, (0.1, 0.9))) < ONE_HUE
    lean = float(np.clip(np.quantile(leans, 0.1), -1.5 * is_one_hue, 1))
    return lean if is_first_stronger else 1 - lean


Key = BlackKey | ScreenKey
