"""Fit a few numbers for each texel, and one table of weights, to a card's light under many suns.

Model. The square root of a texel's light under a sun is `level * sigmoid(shape @ w + w0)`. The
weights `w` and `w0` are cubic polynomials of the sun's direction, and serve every texel.

Objective. The squared error of that root, which is near enough to what a screen shows. A weak pull
keeps each shape near 0, and each level near the texel's brightest light, so that neighbors in
space and time get like answers.

Method. Damped Gauss-Newton steps, for the texels and for the weights in turn.
"""

from typing import NamedTuple

import numpy as np

from ..spec.kinds import light_terms
from .arrays import Image

# These were set by hand. The lit figure of the `starters` benchmark checks a change.
ROUNDS, TEXEL_STEPS = 14, 3
SHAPE_PULL, LEVEL_PULL, WEIGHT_PULL = 0.002, 0.1, 1e-6
HEADROOM = 1.1  # A level starts this far over its brightest root.
LONGEST_STEP = 1.0


class Texels(NamedTuple):
    levels: Image  # (count,)
    shapes: Image  # (count, channels), each about from -3 to 3.


def sigmoid(x: Image) -> Image:
    return 1 / (1 + np.exp(-np.clip(x, -30, 30)))


def terms_of(toward: Image) -> Image:
    """Return (suns, 16): the polynomials' terms, for (suns, 3) directions."""
    return np.column_stack(np.broadcast_arrays(*light_terms(*toward.T))).astype(np.float32)


def responses(shapes: Image, weights: Image) -> Image:
    """Return (..., suns), from 0 to 1. `weights` is (suns, channels + 1), with w0 last."""
    return sigmoid(shapes @ weights[:, :-1].T + weights[:, -1])


def _start(roots: Image) -> tuple[Image, Image]:
    """Return each texel's first level, and the (count, suns) logits that would give its roots."""
    levels = HEADROOM * roots.max(axis=1) + np.float32(1e-6)
    fractions = np.clip(roots / levels[:, None], 0.03, 1)
    return levels, np.log(fractions / (1 - fractions))


def fit_texels(roots: Image, weights: Image, texels: Texels | None = None) -> Texels:
    """Fit (count, suns) roots with each sun's weights fixed. From `texels`, it takes one step."""
    usual, logits = _start(roots)
    slopes, channels = weights[:, :-1], weights.shape[1] - 1
    pulls = np.array([*[SHAPE_PULL] * channels, LEVEL_PULL], np.float32)
    if texels:
        found = np.column_stack([texels.shapes, texels.levels / usual])
    else:
        inverse = np.linalg.solve(slopes.T @ slopes + np.eye(channels, dtype="f4"), slopes.T)
        found = np.column_stack([(logits - weights[:, -1]) @ inverse.T, np.ones_like(usual)])
    wanted, rest = roots / usual[:, None], np.eye(channels + 1, dtype=np.float32)[-1]
    for _ in range(1 if texels else TEXEL_STEPS):
        shown, level = responses(found[:, :-1], weights), found[:, -1:]
        by_shape = (level * shown * (1 - shown))[..., None] * slopes
        jacobian = np.concatenate([by_shape, shown[..., None]], axis=2).transpose(0, 2, 1)
        downhill = (
            jacobian @ (wanted - level * shown)[..., None] - (pulls * (found - rest))[..., None]
        )
        step = np.linalg.solve(jacobian @ jacobian.transpose(0, 2, 1) + np.diag(pulls), downhill)
        found += step[..., 0] / np.maximum(np.abs(step).max(axis=1) / LONGEST_STEP, 1)
    return Texels(np.maximum(found[:, -1], 0) * usual, found[:, :-1])


def _better_weights(roots: Image, terms: Image, texels: Texels, table: Image) -> Image:
    """Take one step. `table` is (terms, channels + 1), and `terms` is (suns, terms)."""
    shown = responses(texels.shapes, terms @ table)
    slope = texels.levels[:, None] * shown * (1 - shown)
    inputs = np.column_stack([texels.shapes, np.ones(len(roots), np.float32)])
    pairs = (inputs[:, :, None] * inputs[:, None]).reshape(len(roots), -1)
    by_sun = ((slope * slope).T @ pairs).reshape(len(terms), *[inputs.shape[1]] * 2)
    curvature = np.einsum("st,su,sij->tiuj", terms, terms, by_sun).reshape(table.size, -1)
    downhill = terms.T @ (slope * (roots - texels.levels[:, None] * shown)).T @ inputs
    pull = WEIGHT_PULL * float(texels.levels @ texels.levels) + 1e-12
    step = np.linalg.solve(curvature + pull * np.eye(table.size), (downhill - pull * table).ravel())
    step /= max(np.abs(terms @ step.reshape(table.shape)).max() / LONGEST_STEP, 1)
    return table + step.reshape(table.shape).astype(np.float32)


def fit_table(roots: Image, toward: Image, channels: int) -> Image:
    """Return (16, channels + 1): the weights' terms, for (count, suns) roots under those suns."""
    terms, (levels, logits) = terms_of(toward), _start(roots)
    importance = levels**2 / (levels @ levels)
    mean = importance @ logits
    spreads, axes = np.linalg.eigh((logits - mean).T * importance @ (logits - mean))
    slopes = axes[:, : -channels - 1 : -1] * np.sqrt(np.abs(spreads[: -channels - 1 : -1]))
    table = np.linalg.lstsq(terms, np.column_stack([slopes, mean]), rcond=1e-4)[0].astype("f4")
    texels = fit_texels(roots, terms @ table)
    for _ in range(ROUNDS):
        table = _better_weights(roots, terms, texels, table)
        texels = fit_texels(roots, terms @ table, texels)
    return table


def fit_weights(roots: Image, texels: Texels) -> Image:
    """Return (channels + 1,): the weights of one more light, such as a sky, for (count,) roots."""
    table = np.zeros((1, texels.shapes.shape[1] + 1), np.float32)
    for _ in range(ROUNDS):
        table = _better_weights(roots[:, None], np.ones((1, 1), np.float32), texels, table)
    return table[0]
