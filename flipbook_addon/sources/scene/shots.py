"""Render each kind of shot, at no more cost than its purpose needs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby

import numpy as np

from ...files.images import finite
from ...imaging.arrays import Picture, Size, presence, resize, scaled_size, within
from ...imaging.color import with_alpha
from ...imaging.window import Window
from ...spec.job import Render
from ..protocol import SAMPLE_SHARES, UNVIEWED, Framing, Purpose, Shot
from . import compositor, denoiser, velocity, view
from .exposure import Camera, RenderExposure
from .overrides import Overrides
from .passes import Passes, color_only
from .probes import render_probes
from .renderer import FEWEST_SAMPLES, Renderer

VELOCITY_SIDE = 128
# EEVEE has no seed, so its exposures repeat their noise, and each must be clean by itself.
FEWEST_EEVEE_SAMPLES = 16
FEWEST_FINE_SAMPLES = 16  # With fewer, noise would fray an edge or pass for a highlight.
MOST_FINENESS = 4
# The passes that hold colors.
SCENE_COLORS = {"albedo", "emission", "glow", "six_way_sum"}


def render_shots(
    renderer: Renderer, shots: Iterable[Shot], framing: Framing, render: Render
) -> Iterator[tuple[Shot, Picture]]:
    for purpose, group in groupby(shots, key=lambda shot: shot.purpose):
        renderer.forget()
        with Overrides() as overrides:
            if purpose == Purpose.PROBE:
                yield from render_probes(renderer, group, partial(color_only, renderer))
            elif purpose == Purpose.VELOCITY:
                velocity.set_up(renderer, overrides)
                size = within(framing.size, VELOCITY_SIDE)
                yield from ((s, _velocity(renderer, s.time, framing.window, size)) for s in group)
            else:
                renderer.spend(overrides, SAMPLE_SHARES[purpose])
                render_exposure: RenderExposure = partial(color_only, renderer)
                if purpose == Purpose.CELL and render.passes:
                    render_exposure = Passes(renderer, overrides, render.passes)
                yield from (
                    (s, finished_shot(renderer, s, framing, render, render_exposure)) for s in group
                )


def _fineness(renderer: Renderer, shot: Shot, framing: Framing, render: Render) -> int:
    """How many times as wide as the cell to render, with the same samples in all."""
    if shot.purpose != Purpose.CELL:
        return 1
    if render.sdf_oversample:
        return render.sdf_oversample
    if not renderer.compositor:
        return 1
    # A compositor's thresholds should meet highlights before a small cell has averaged them away.
    artists = renderer.artists_size[0] * framing.window.width / framing.size[0]
    affordable = math.sqrt(renderer.samples / FEWEST_FINE_SAMPLES)
    return max(int(min(artists, affordable, MOST_FINENESS)), 1)


def finished_shot(
    renderer: Renderer,
    shot: Shot,
    framing: Framing,
    render: Render,
    render_exposure: RenderExposure,
) -> Picture:
    """Besides any passes, give the color as it is displayed, and as the scene has it."""
    fewest = FEWEST_SAMPLES if renderer.is_cycles else FEWEST_EEVEE_SAMPLES
    fineness, shutter = _fineness(renderer, shot, framing, render), shot.shutter
    size = scaled_size(framing.size, fineness)
    is_sum = max(fineness, render.supersample) > 1 or shutter.length or render.jitter
    with Overrides() as overrides:
        denoised = denoiser.prepare(renderer, overrides, shot.purpose, is_sum=bool(is_sum))
        if shot.purpose != Purpose.CELL:
            fewest //= 4
            # The cells' own noise again would look like detail that stands still.
            renderer.reseed(overrides, 1000 + round(shot.time * 997))
        if fineness > 1:
            renderer.spend(overrides, fineness**-2, FEWEST_FINE_SAMPLES)
        renderer.match_volume_detail(overrides, size[0] / framing.window.width)
        layers = Camera(renderer, render, framing.window, size, render_exposure, fewest).expose(
            shutter
        )
    if shutter.length:  # The compositor and the view may be animated.
        renderer.go_to(renderer.usable(shutter.moment))
    names = ["color"]
    if render.own_light in layers:
        names += [render.own_light] * bool(layers[render.own_light][..., :3].any())
    picture = {name: resize(layer, framing.size) for name, layer in layers.items()}
    aids = (*denoiser.GUIDES.values(), compositor.INPUT)
    finished = {name: layer for name, layer in picture.items() if not name.startswith(aids)}
    # A lit card's fire is to look as it does in the color, so it goes the same way. A compositor
    # that reads other passes would add the lamps' light to it.
    for name in names:
        if renderer.compositor and (name == "color" or renderer.compositor.reads_only_color):
            fine = layers | {"color": denoised(layers, name)}
            layers[name] = renderer.composited(fine, framing.window)
            light = resize(layers[name], framing.size)
        else:
            light = denoised(picture, name)
        finished[name] = renderer.displayed(light)
        light = with_alpha(light * renderer.exposure, light[..., 3])
        if not np.allclose(light, finished[name], atol=1e-4):
            finished[UNVIEWED + name] = view.in_rec709(finite(light))
    if render.sdf_oversample and shot.purpose == Purpose.CELL:
        finished["mask"] = presence(renderer.displayed(layers["color"]))
    unviewed = SCENE_COLORS.intersection(finished) - set(names)
    return finished | {name: view.in_rec709(finished[name]) for name in unviewed}


def _velocity(renderer: Renderer, time: float, window: Window, size: Size) -> Picture:
    surfaces = velocity.of_surfaces(renderer, time, window, size)
    found = {"surfaces": surfaces, "gas": velocity.of_gas(renderer, window, size)}
    return {kind: image for kind, image in found.items() if image is not None}
