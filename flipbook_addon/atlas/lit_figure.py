"""Measure a lit card as it ships, under suns that its light was not fitted to."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..files.textures import Texture
from ..imaging import suns
from ..imaging.arrays import Image, pixel_positions, presence, size_of, weighted
from ..imaging.passes import gray
from ..imaging.playback import decibels, on_screen, screen_error
from ..imaging.texels import decode_color, normalized
from ..playback.arrays import evaluate, surface_at
from ..playback.surface import response
from ..playback.values import vector
from ..spec.kinds import GLOW, SIX_WAY
from ..spec.manifest import Manifest
from .timeline import Timeline

SIDES = [0, 1, 3, 4]  # Of the axes: right, top, left and bottom.
SUN = 3  # A bright day's, where a white wall that faces a sun of 1 shows as white.
SHOWS = 0.02  # A pixel that has more opacity or light than this is the effect's own.


def lit_figure(book: Manifest, textures: Mapping[str, Texture], screen: Timeline) -> float:
    """Return decibels over the effect's own pixels. `screen` has the six-way layers."""
    book = replace(book, fade_out=0, cut_sides=[], color=replace(book.color, fire_opacity=0))
    decoded = {
        kind: (decode_color if book.is_srgb(kind) else normalized)(textures[kind].as_played())
        for kind in book.played()
    }
    card, error, pixels = screen.plan.window.seen_from(screen.shots.plan.window), 0.0, 0
    for (step, fraction), moment in screen.shots.checks.items():
        picture = screen.picture(moment)
        smoke, fire, size = picture["six_way_sum"], picture[GLOW], size_of(picture[GLOW])
        places = (pixel_positions(size) + 0.5) / size * (card.width, card.height) + card[:2]
        progress = np.interp(step + fraction, range(len(book.knots)), book.knots)
        lit = surface_at(book, float(progress), book.lighting)
        responses = vector(*(response(book, lit.shading, suns.AXES[n].tolist()) for n in SIDES))
        played = evaluate(vector(lit.color, lit.paint, responses), {"card": places, **decoded})
        own, paint, by_sun = np.dsplit(played, [4, 7])
        hue = weighted(smoke, 1 / np.maximum(gray(smoke), np.float32(1e-9)))[..., :3]
        true = np.dstack([picture[side][..., :3] for side in SIX_WAY])[..., SIDES]
        for n in range(len(SIDES)):
            right = _under_sun(fire, hue * true[..., n : n + 1])
            shown = _under_sun(own, paint * by_sun[..., n : n + 1])
            error += screen_error(shown, on_screen(right)) * shown[..., 0].size
            pixels += int((np.maximum(presence(right), presence(shown)) > SHOWS).sum())
    return round(decibels(error / max(pixels, 1)), 2)


def _under_sun(own: Image, lit: Image) -> Image:
    return np.dstack([own[..., :3] + SUN * lit, own[..., 3]]).astype(np.float32)
