"""Refit the lighting constants, and print each beside the one that ships, with both their errors.

    python scripts/refit.py

An error is the root mean square over random suns, where a white wall that faces the sun is 1.
The subject is a ball that is shaded by formula, from a solid to a soft puff. Rendered smoke has
shadows too, so check a new value in the `six_way` benchmark before it ships.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import toolchain  # noqa: F401  It puts the package on the path.

from flipbook_addon.blender.nodes.lobes import RIM_LOBES, RINGS, Ring
from flipbook_addon.blender.nodes.lobes import direction as toward_the_viewer
from flipbook_addon.spec.kinds import SIX_WAY_LINEAR_SHARE, SIX_WAY_SKY

Array = Any
COUNT = 20_000
SKY_WEIGHT = 0.06  # A sky of 1 is four times as bright as an average sun, and its errors show less.


def unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


# Right, up and away from the viewer. Each sun lights one point on the near side of a ball.
SUNS, NORMALS = unit(np.random.default_rng(0).normal(size=(2, COUNT, 3)))
NORMALS[:, 2] = -np.abs(NORMALS[:, 2])
WRAPS = np.linspace(0, 1, COUNT)[:, None]  # From a solid, to smoke that lets light around it.


def shade(suns: Array) -> Array:
    """`suns` is (COUNT, n, 3), and the light is (COUNT, n)."""
    facing = np.einsum("ij,ikj->ik", NORMALS, suns)
    return (np.maximum(facing + WRAPS, 0) / (1 + WRAPS)) ** (1 + WRAPS)


PLUS, MINUS = (np.sqrt(shade(np.tile(sign * np.eye(3), (COUNT, 1, 1)))) for sign in (1, -1))


BALL = np.array([PLUS, MINUS])
# The lobes must serve thin smoke too, which is as bright from behind as from the front.
THINNESS = np.random.default_rng(1).random((COUNT, 1)) ** 4
SMOKE = np.sqrt(BALL**2 * (1 - THINNESS) + 0.4 * THINNESS)
# The maps are exact along the axes, so some suns are put there.
ON_AXES = COUNT // 10
AXES = np.resize(np.vstack([np.eye(3), -np.eye(3)]), (ON_AXES, 3))
AIMED = np.vstack([unit(AXES + 0.02 * SUNS[:ON_AXES]), SUNS[ON_AXES:]])


def direction(*angles: float) -> Array:
    """Return one that is right, up and away from the viewer, as the maps' channels are."""
    return np.multiply(toward_the_viewer(*angles), (1, 1, -1))


def six_way(toward: Array, share: float = SIX_WAY_LINEAR_SHARE, roots: Array = BALL) -> Array:
    """The mix of docs/format.md."""
    even, odd = toward**2, toward * (share + (1 - share) * np.abs(toward))
    return (np.maximum(((even + odd) * roots[0] + (even - odd) * roots[1]).sum(axis=1), 0) / 2) ** 2


def toon(suns: Array, toward: Array, flat: Array, end: Array) -> Array:
    """Cycles' toon lobe, which falls evenly between two angles in radians."""
    angle = np.arccos(np.clip((suns * unit(toward)).sum(axis=1), -1, 1))
    return np.clip((end - angle) / (end - flat), 0, 1)


def mix_misses(values: Array) -> Array:
    return six_way(SUNS, values[0]) - shade(SUNS[:, None])[:, 0]


def refracted(suns: Array, toward: Array, alpha: float) -> Array:
    """Cycles' Beckmann refraction at a high index, which sends the view along its facets."""

    def masking(cosine: Array) -> Array:
        a = np.minimum(cosine / alpha / np.sqrt(np.maximum(1 - cosine**2, 1e-9)), 1.6)
        return np.maximum((1 - 1.259 * a + 0.396 * a * a) / (3.535 * a + 2.181 * a * a), 0)

    cosine = np.maximum(suns @ toward, 1e-3)
    facets = np.exp((1 - cosine**-2) / alpha**2) / (alpha**2 * cosine**4)
    seen = np.maximum(suns[:, 2], 0) / toward[2]
    return facets * seen / (1 + masking(cosine) + masking(toward[2]))


def ring_misses(values: Array) -> Array:
    """Under the suns, and then under a world of one color, where no toon lobe sees behind."""
    total, sky = -six_way(AIMED, roots=SMOKE), -SIX_WAY_SKY * (SMOKE**2).sum(axis=(0, 2))
    for shipped, own in zip(RINGS, values.reshape(-1, 5), strict=True):
        # A lobe's lean stays. One that is nearer the card's plane is lost in a slanting view.
        ring = Ring(shipped.turns, *own)._replace(lean=shipped.lean)
        for turn in ring.turns:
            toward = np.array(direction(turn, ring.lean))
            if ring.refracts:
                lobe = refracted(AIMED, toward, ring.width / 100)
            else:
                lobe = toon(AIMED, toward, 0, math.radians(ring.width)) * (
                    AIMED @ [0, 0, toward[2]] > 0
                )
            mixed = direction(
                turn, ring.mixed_lean if ring.turns[1:] else ring.lean, ring.mixed_length
            )
            light = ring.height * six_way(np.array(mixed), roots=SMOKE)
            seen = lobe[ON_AXES:].mean() * (ring.refracts or ring.lean < 90)
            total, sky = total + light * lobe, sky + 4 * light * seen
    return np.r_[total, SKY_WEIGHT * sky]


def rim_misses(values: Array) -> Array:
    behind, lean = np.c_[SUNS[:, :2], np.abs(SUNS[:, 2])], np.arccos(-NORMALS[:, 2])
    total = -np.maximum((behind * NORMALS).sum(axis=1), 0)
    for turn, (radius, height) in zip(RIM_LOBES, values.reshape(-1, 2, 2), strict=True):
        end = np.clip(np.polyval(radius, lean), 1e-3, math.pi / 2)
        tint = np.sin(lean) * np.clip(np.polyval(height, lean), 0, 1)
        for way in {turn, -turn}:
            angle = np.arctan2(NORMALS[:, 1], NORMALS[:, 0]) + way
            total += tint * toon(behind, np.c_[np.cos(angle), np.sin(angle), 0 * angle], 0, end)
    return total


def fitted(misses: Callable[[Array], Array], values: Array) -> Array:
    """Levenberg and Marquardt's method, from `values`."""
    damping = 1e-2
    for _ in range(16):
        now = misses(values)
        slopes = np.array([misses(values + d) - now for d in 1e-4 * np.eye(len(values))]) / 1e-4
        normal = slopes @ slopes.T
        moved = values - np.linalg.solve(
            normal + damping * np.diag(np.diag(normal) + 1e-9), slopes @ now
        )
        is_better = np.square(misses(moved)).sum() < np.square(now).sum()
        values, damping = (moved, damping / 3) if is_better else (values, damping * 10)
    return values


FITS: dict[str, tuple[Callable[[Array], Array], Any]] = {
    "SIX_WAY_LINEAR_SHARE": (mix_misses, [SIX_WAY_LINEAR_SHARE]),
    "RINGS": (ring_misses, [ring[1:] for ring in RINGS]),
    "RIM_LOBES": (rim_misses, list(RIM_LOBES.values())),
}

if __name__ == "__main__":
    for name, (misses, listed) in FITS.items():
        shipped = np.ravel(listed).astype(float)
        for label, values in (("ships", shipped), ("refit", fitted(misses, shipped))):
            error, shaped = np.sqrt(np.mean(misses(values) ** 2)), values.reshape(np.shape(listed))
            print(f"{name} {label}, error {error:.4f}: {shaped.round(3).tolist()}")
