"""What a finished card looks like: the color of its smoke, and the light that its fire gives."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..imaging.arrays import Image, pixel_positions, shrunk
from ..imaging.texels import decode_color, normalized
from ..playback.arrays import evaluate
from ..playback.cells import Atlases, Sampling
from ..playback.controls import look_of
from ..playback.surface import as_baked
from ..playback.values import variable, vector
from ..spec.manifest import Manifest

SIDE, MOST_MOMENTS, LARGEST_TEXTURE = 48, 64, 1024
# These fractions were set by hand, on the starters, stock explosions, and sprites with no fire.
LEAST_OWN_LIGHT, LEAST_FLAME, LEAST_BLAZE, LEAST_SOFT = 0.02, 0.12, 0.2, 0.15


def _played(book: Manifest, texels: Mapping[str, Image]) -> list[Image]:
    """Return the fire, the smoke and the alpha: each (moments, SIDE, SIDE, 3 or 1)."""
    look, lighting = look_of(book), book.lighting if book.starts_lit else ""
    sampling = Sampling(has_mips=False)
    shown = as_baked(
        Atlases(book, variable("card", 2), variable("at"), look, 0, sampling), look, lighting
    )
    count = min(2 * book.steps, MOST_MOMENTS) + 1
    given = {
        kind: (decode_color if book.is_srgb(kind) else normalized)(shrunk(each, LARGEST_TEXTURE))
        for kind, each in texels.items()
        if kind != "packed"
    }
    given["card"] = np.tile((pixel_positions((SIDE, SIDE)) + 0.5) / SIDE, (count, 1, 1))
    given["at"] = np.linspace(0, 1, count).repeat(SIDE)[:, None, None]
    found = evaluate(vector(shown.fire, shown.smoke, shown.color.a) * shown.kept, given)
    return np.split(found.reshape(count, SIDE, SIDE, 7), [3, 6], axis=3)


def _looks_like_fire(color: Image, alpha: Image) -> bool:
    """Fire is vivid, and as bright as it is opaque. It is clear too, or else orange and soft."""
    bright, total = color.max(axis=3), color.max(axis=3).sum() + 1e-9
    vivid = bright * ((color.min(axis=3) < 0.5 * bright) & (bright > 0.9 * alpha))
    is_orange = (color[..., 0] > color[..., 1]) & (color[..., 1] > 2 * color[..., 2])
    is_soft = ((alpha > 0.05) & (alpha < 0.9)).sum() > LEAST_SOFT * (alpha > 0.05).sum()
    is_flame = vivid[alpha < 0.9].sum() > LEAST_FLAME * total
    return bool(is_flame or (is_soft and vivid[is_orange].sum() > LEAST_BLAZE * total))


def _firelight(fire: Image) -> list[list[float]]:
    """Return each moment's mean light over the card, and then its center, from the top left."""
    power, places = fire.sum(axis=3), (pixel_positions((SIDE, SIDE)) + 0.5) / SIDE
    power += 1e-3 * power.mean(axis=0) + 1e-12  # With no fire, the light waits where it usually is.
    centers = np.einsum("nyx,yxk->nk", power, places) / power.sum(axis=(1, 2))[:, None]
    return np.hstack([fire.mean(axis=(1, 2)), centers]).astype(float).round(5).tolist()


def with_appearance(book: Manifest, texels: Mapping[str, Image]) -> Manifest:
    """Measure a flipbook from its textures' stored values."""
    if book.sdf or book.ladder:
        return book
    fire, smoke, alpha = _played(replace(book, firelight=[[0.0] * 5]), texels)
    if book.starts_lit or "heat" in book.passes:
        burns = fire.sum() > LEAST_OWN_LIGHT * (fire.sum() + smoke.sum())
    else:
        burns = _looks_like_fire(fire + smoke, alpha[..., 0])
        smoke = smoke if burns else smoke + fire
    shows = alpha[..., 0] > 0.3 * alpha.max()
    color = np.full(3, 0.5)
    if (colors := smoke[shows] / alpha[shows]).sum() > 1e-3 * len(colors):
        color = colors.mean(axis=0) / colors.mean() * np.percentile(colors.mean(axis=1), 95)
    smoke_color = np.maximum(color, 0.01).astype(float).round(4).tolist()
    return replace(book, smoke_color=smoke_color, firelight=_firelight(fire) if burns else None)
