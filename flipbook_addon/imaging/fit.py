"""Fit the motion texels until the engine's formula reproduces the frames between the cells.

Objective. Over every step, and every true frame at a share t of it, minimize

    sum over pixels u of | seen(played(u, t)) - seen(truth(u, t)) |^2  +  tension

where `played` is the formula of docs/format.md with bilinear lookups, and `seen` is the square root
of the picture over a dark and a light backdrop, which stands in for sRGB. The tension is quadratic
in how far neighboring vectors differ by more than FREE_STRETCH. Broad errors that no move explains
are left out, and `flaws.py` then mends what this sum does not see.

Units. The unknowns are the motion texels themselves. `Motion` holds them in cell sizes for each
step, x right and y down; within a level they are in that level's pixels.

Method. Gradient descent with Adam (Kingma and Ba, 2015), from the tracked motion, coarse to fine.
Each round takes a few of a step's frames, the exact slopes of the bilinear
lookups, and a slightly blurred gradient. A field's pace falls to 15% over its rounds, of which it
gets more the worse its steps play. A field that ends up playing far worse is put back.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from .arrays import (
    Field,
    Image,
    Size,
    Store,
    at_least,
    blank,
    blur,
    channel_sum,
    mix,
    onto,
    pixel_positions,
    resize,
    scaled_size,
    size_of,
    softened,
    thumbnail,
    weighted,
    within,
)
from .color import premultiply, with_alpha
from .motion import Motion
from .parallel import parallel_map
from .playback import DARK, LIGHT, ColorCells, backdrop_matrix
from .quality import Sample
from .window import visible


@dataclass(frozen=True)
class Level:
    scale: float  # Of the size that the fit is given.
    rounds: int  # At most.
    samples: int  # How many of a step's samples one round looks at.
    pace: float  # The first round's largest move, in this level's pixels.
    smoothing: float  # Of each move, in motion texels.
    worth_all: float = 0  # The error, where anything moves, that is worth all of the rounds.
    worth_none: float = 0  # Under this error, a field is left as it is.

    def rounds_for(self, error: float) -> int:
        """What is left after n rounds is about error / n, so n should go as its square root."""
        share = math.sqrt(error / self.worth_all) if self.worth_all else 1
        rounds = min(max(round(self.rounds * share), FEWEST_ROUNDS), self.rounds)
        return rounds if error >= self.worth_none else 0


FEWEST_ROUNDS = 4

# The fit's four channels: RGB over the dark backdrop, and gray over the light one. Their square
# roots stand in for sRGB, at a fraction of the cost.
_FLOOR = 5e-4
_COMPOSITE = np.vstack([backdrop_matrix(DARK), backdrop_matrix(LIGHT).mean(axis=0)])
_COMPOSITE[:, 4] += _FLOOR
# These, and the solver's momentum and memory, were set by hand on the `quality` benchmark.
_CHANNEL_WEIGHTS = np.array([1.15, 1.15, 1.15, 2.5], np.float32)
_BACK = _COMPOSITE[:, :4].T * _CHANNEL_WEIGHTS
_BACK = np.column_stack([-_BACK, _BACK.sum(axis=1)])  # It takes 1 less its input.
# A lookup's slope is taken over this much of a texel. Smoother ones cost a quarter of a decibel.
_NUDGE = 1 / 16
_NUDGES = np.array([0, _NUDGE, _NUDGE * 1j], np.complex64).reshape(3, 1, 1, 1)
_ENDS = -np.eye(4)[:2], np.eye(4)[2:]  # The first cell is read against its vectors.
FREE_STRETCH = 2  # How much a vector may change for free, in pixels for each pixel.
STIFFNESS = 250  # Of the penalty past that, in units of the gradients' noise floor.
_ROW = 256  # Pixels in use are gathered into rows this long, since OpenCV wants images.


def seen(frame: Image) -> Image:
    """Return (height, width, 4): how a premultiplied frame looks, in the fit's four channels."""
    return cv2.sqrt(at_least(cv2.transform(frame, _COMPOSITE), _FLOOR))


def _read(image: Image, positions: Image) -> Image:
    return cv2.remap(image, positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _read_and_nudged(image: Image, positions: Image) -> Image:
    """Return (3, rows, columns, 4): the lookups, and the same a little right and a little down."""
    nudged = (positions.view(np.complex64) + _NUDGES).view(np.float32)
    return _read(image, nudged.reshape(-1, 3 * _ROW, 2)).reshape(3, -1, _ROW, 4)


def _averaged(cell: Image, size: Size) -> Image:
    """Return a cell in which a lookup gives the mean over one pixel of `size`.

    Shrunk all the way, it would blur more than the frames that it is compared with.
    """
    kept = resize(cell, within(size_of(cell), 2 * max(size)))
    variance = max((len(kept) / size[1]) ** 2 - 1, 0) / 12
    return softened(kept, variance, variance)


def _mixed(cells: Sequence[Image], places: Sequence[Image], share: float) -> Image:
    return mix(_read(cells[0], places[0]), _read(cells[1], places[1]), share)


def _gather(image: Image, pixels: Image) -> Image:
    return np.take(image.reshape(-1, image.shape[2]), pixels, axis=0)


def _grown(mask: Image, pixels: int) -> Image:
    return cv2.dilate(mask, np.ones((2 * pixels + 1,) * 2, np.uint8))


class _Step:
    """One step at one level: the pixels where anything shows, and the truth at them."""

    def __init__(
        self, cells: ColorCells, step: int, samples: Sequence[Sample], size: Size, store: Store
    ) -> None:
        pair = cells.of_step(step)
        cell = size_of(pair[0])
        is_shrunk = size[0] < cell[0] or size[1] < cell[1]
        # Shrunken cells cannot show how straight alpha filters, so only full ones keep it.
        self.size, self.straight = size, cells.straight and not is_shrunk
        ends = [resize(cells.premultiplied(image), size) for image in pair]
        stored = [cells.images[(step + end) % len(cells.images)] for end in (0, 1)]
        if is_shrunk or size_of(stored[0]()) != size_of(stored[1]()):
            stored = [
                store(_averaged(cells.premultiplied(each), size) if is_shrunk else each)
                for each in pair
            ]
        self.cells = stored
        frames = [resize(sample.frame(), size) for sample in samples]
        shows = np.any([visible(frame) for frame in (*ends, *frames)], axis=0).astype(np.uint8)
        # Where the cells agree nothing is moving, and the fit would only chase render noise.
        changes = visible(np.abs(ends[0] - ends[1])).astype(np.uint8)
        margin = 2 + max(size) // 50
        pixels = np.flatnonzero(_grown(shows, margin) & _grown(changes, 3 * margin))
        rows = math.ceil(len(pixels) / _ROW)
        self.pixels = np.resize(pixels, (rows, _ROW)).astype(np.int32)
        cell = size_of(stored[0]())
        self.scale = np.diag(np.divide(cell, size))  # From this level's pixels to the cells'.
        self.places = store(_gather(onto(pixel_positions(size), size, cell), self.pixels))
        self.truths = [
            (sample.share, store(seen(_gather(frame, self.pixels))))
            for sample, frame in zip(samples, frames, strict=True)
            if rows
        ]

    def excuse_broad_errors(self, fields: tuple[Image, Image], store: Store) -> None:
        """Take out of the truth what no move explains: a broad error where it has less contrast.

        Fire that dies early in a step is one. The fit would dim it by squeezing it into veins.
        """
        vectors, cells = self._vectors(fields), [cell() for cell in self.cells]
        small, empty = within(self.size, 48), seen(blank((1, 1)))[0, 0]

        def broadly(image: Image) -> Image:
            return blur(thumbnail(image, small), 1.5)

        for index, (share, stored) in enumerate(self.truths):
            truth = stored()
            error = broadly(self._spread(self._shown(cells, vectors, share) - truth))
            above = self._spread(cv2.subtract(truth, empty.astype(float)))
            variance = broadly(above * above) - broadly(above) ** 2
            excess = np.abs(error) / (0.002 + 0.5 * cv2.sqrt(at_least(variance, 0))) - 1
            if excess.max() > 0:
                excused = resize(error * np.clip(excess, 0, 1), self.size)
                self.truths[index] = share, store(truth + _gather(excused, self.pixels))

    def error(self, fields: tuple[Image, Image]) -> float:
        """The mean squared difference on screen over the pixels in use, mid-step."""
        share, truth = min(self.truths, key=lambda each: abs(each[0] - 0.5))
        cells = [cell() for cell in self.cells]
        difference = self._shown(cells, self._vectors(fields), share) - truth()
        return float(np.average(cv2.mean(difference * difference), weights=_CHANNEL_WEIGHTS))

    def gradients(self, fields: tuple[Image, Image], chosen: Sequence[int]) -> list[Image]:
        """The error's slope for two fields, given in this level's pixels, over some samples."""
        vectors, cells = self._vectors(fields), [cell() for cell in self.cells]
        totals = np.zeros((2, 2, *self.pixels.shape, 4), np.float32)  # By end, and by direction.
        for share, truth in (self.truths[index] for index in chosen):
            read = list(map(_read_and_nudged, cells, self._places(vectors, share)))
            mixed = mix(read[0][0], read[1][0], share)
            pull = self._pull(mixed, truth(), share * (1 - share) / _NUDGE)
            for total, each in zip(totals, read, strict=True):
                each[1:] -= each[0]
                cv2.accumulateProduct(each[1], pull, total[0])
                cv2.accumulateProduct(each[2], pull, total[1])
        sums = channel_sum(totals.reshape(-1, _ROW, 4)).reshape(4, *self.pixels.shape)
        both = resize(self._spread(cv2.merge(list(sums))), size_of(fields[0]))
        return [cv2.transform(both, end) for end in _ENDS]

    def _shown(self, cells: list[Image], vectors: list[Image], share: float) -> Image:
        mixed = _mixed(cells, self._places(vectors, share), share)
        return seen(premultiply(mixed) if self.straight else mixed)

    def _vectors(self, fields: Sequence[Image]) -> list[Image]:
        """Return them in the cells' pixels."""
        scaled = (cv2.transform(field, self.scale) for field in fields)
        return [_gather(resize(field, self.size), self.pixels) for field in scaled]

    def _places(self, vectors: list[Image], share: float) -> list[Image]:
        """Where each of the two cells is read, in its own pixels."""
        here = self.places()
        return [cv2.scaleAdd(vector, end - share, here) for end, vector in enumerate(vectors)]

    def _pull(self, mixed: Image, truth: Image, weight: float) -> Image:
        """The error's slope for each of the mixed RGBA values, times `weight`."""
        ratio = truth / seen(premultiply(mixed) if self.straight else mixed)
        pull = cv2.transform(ratio, _BACK * np.float32(weight))
        if not self.straight:
            return pull
        alpha = np.ascontiguousarray(mixed[..., 3])
        by_alpha = channel_sum(pull * mixed) + pull[..., 3] * (1 - alpha)
        return with_alpha(weighted(pull, alpha), by_alpha)

    def _spread(self, values: Image) -> Image:
        """Undo `_gather`, with zeros elsewhere."""
        pixel = np.dtype((np.void, values[0, 0].nbytes))  # NumPy moves whole pixels faster.
        image = blank(self.size, values.shape[2])
        image.view(pixel).reshape(-1)[self.pixels] = values.view(pixel)[..., 0]
        return image


def _tension(field: Image, texel: float) -> Image:
    """The slope of a penalty on neighboring vectors that differ by more than FREE_STRETCH.

    Such a tear can score well at the cell's pixels, and show as a crack when it is magnified.
    `field` is in pixels, and a texel is `texel` pixels wide.
    """
    slope, free = np.zeros_like(field), FREE_STRETCH * texel
    for values, total in ((field, slope), (field.swapaxes(0, 1), slope.swapaxes(0, 1))):
        if np.abs(change := values[1:] - values[:-1]).max(initial=0) > free:
            excess = (change - np.clip(change, -free, free)) / np.float32(texel)
            total[1:] += excess
            total[:-1] -= excess
    return slope


class _Adam:
    """Adam's update for one field, in pixels."""

    MOMENTUM, MEMORY = 0.45, 0.85

    def __init__(self, field: Image, limit: Image | None) -> None:
        self.field, self.limit = field, limit
        self.mean, self.square, self.count = np.zeros_like(field), np.zeros_like(field), 0
        # Fast regions start further from their answer, so they take longer strides.
        speed = blur(cv2.sqrt(channel_sum(field * field)), 2)
        self.stride = cv2.merge([np.minimum(0.4 + 0.15 * speed, 2.5)] * 2)

    def move(self, gradient: Image, pace: float, noise: float) -> None:
        self.count += 1
        cv2.accumulateWeighted(gradient, self.mean, 1 - self.MOMENTUM)
        cv2.accumulateWeighted(gradient * gradient, self.square, 1 - self.MEMORY)
        bias = math.sqrt(1 - self.MEMORY**self.count)
        pace *= bias / (1 - self.MOMENTUM**self.count)
        spread = cv2.sqrt(self.square) + np.float32(noise * bias)
        self.field = cv2.scaleAdd(self.mean * self.stride / spread, -pace, self.field)
        if self.limit is not None:
            np.clip(self.field, -self.limit, self.limit, out=self.field)


def cost(levels: Sequence[Level]) -> float:
    """The total that `fit_motion` reports its progress in."""
    return sum(level.rounds * level.scale**2 for level in levels)


def fit_motion(
    cells: ColorCells,
    motion: Motion,
    samples: Sequence[Sequence[Sample]],
    levels: Sequence[Level],
    full: Size,
    store: Store,
    limit: Field | None = None,
    advance: Callable[[float], None] = lambda amount: None,
) -> Motion:
    """Improve `motion`, coarse to fine, up to the size `full`. `samples[step]` are its frames.

    `limit` bounds every vector, as `reach_limit` does.
    """
    for level in levels:
        width, height = scaled_size(full, level.scale)
        if min(width, height) >= 8:
            motion = _descend(cells, motion, samples, level, (width, height), store, limit, advance)
    return motion


def _descend(
    cells: ColorCells,
    motion: Motion,
    samples: Sequence[Sequence[Sample]],
    level: Level,
    size: Size,
    store: Store,
    limit: Field | None,
    advance: Callable[[float], None],
) -> Motion:
    if level.scale < 1:  # Every other one is enough to find the way.
        samples = [each[1::2] if len(each) > 2 * level.samples else each for each in samples]
    steps = parallel_map(
        lambda step: _Step(cells, step, samples[step], size, store), range(cells.steps)
    )
    pixels = np.array(size, np.float32)
    whole = size_of(motion.fields[0])
    texels = scaled_size(whole, level.scale)

    def coarse(field: Field) -> Image:
        return cv2.transform(resize(field, texels), np.diag(pixels))

    bound = None if limit is None else coarse(limit)
    solvers = parallel_map(lambda field: _Adam(coarse(field), bound), motion.fields)
    active = moving = [index for index, step in enumerate(steps) if step.truths]

    def fields_of(index: int) -> tuple[Image, Image]:
        first, second = motion.ends(index)
        return solvers[first].field, solvers[second].field

    def errors() -> list[list[float]]:
        """Those of the steps that each field serves."""
        found: list[list[float]] = [[] for _ in solvers]
        measured = parallel_map(lambda index: steps[index].error(fields_of(index)), moving)
        for index, error in zip(moving, measured, strict=True):
            for end in motion.ends(index):
                found[end].append(error)
        return found

    parallel_map(lambda index: steps[index].excuse_broad_errors(fields_of(index), store), moving)
    at_first, noise = errors(), 0.0
    rounds = [max(map(level.rounds_for, each), default=0) for each in at_first]
    for round_ in range(level.rounds):

        def slopes(index: int, round_: int = round_) -> list[Image]:
            count = len(steps[index].truths)
            stride = math.ceil(count / level.samples)
            # The golden ratio spreads the rounds' starting samples evenly.
            start = int(round_ * 0.618 % 1 * stride)
            return steps[index].gradients(fields_of(index), range(start, count, stride))

        # A field serves two steps, and moves only as both of them pull.
        active = [i for i in active if any(round_ < rounds[end] for end in motion.ends(i))]
        gradients: dict[int, Image] = {}
        for index, pair in zip(active, parallel_map(slopes, active), strict=True):
            for end, gradient in zip(motion.ends(index), pair, strict=True):
                gradients[end] = gradients[end] + gradient if end in gradients else gradient
        if not noise and gradients:
            typical = np.sqrt(np.mean([np.mean(g * g) for g in gradients.values()]))
            noise = max(0.005 * float(typical), 1e-7)

        def move(item: tuple[int, Image], round_: int = round_, noise: float = noise) -> None:
            end, gradient = item
            tension = _tension(solvers[end].field, size[0] / gradient.shape[1])
            slope = cv2.scaleAdd(tension, STIFFNESS * noise, blur(gradient, level.smoothing))
            solvers[end].move(slope, level.pace * (1 - 0.85 * round_ / rounds[end]), noise)

        parallel_map(move, [(end, g) for end, g in gradients.items() if round_ < rounds[end]])
        advance(level.scale**2)

    # Where the start was already exact, as for a rigid thing that glides, strides only shake it.
    def outcome(old: Field, new: _Adam, before: list[float], after: list[float]) -> Field:
        if 1.5 * sum(before) < sum(after):
            return old
        field = old + resize(cv2.transform(new.field - coarse(old), np.diag(1 / pixels)), whole)
        return field if limit is None else np.clip(field, -limit, limit)

    outcomes = zip(motion.fields, solvers, at_first, errors(), strict=True)
    return replace(motion, fields=parallel_map(lambda each: outcome(*each), outcomes))
