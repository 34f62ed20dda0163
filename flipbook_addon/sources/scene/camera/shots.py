"""Finish a shot, whichever renderer exposes it: blur, denoise, composite and display it."""

import math

import numpy as np

from ....files.images import finite
from ....imaging.arrays import Picture, presence, resize, scaled_size
from ....imaging.color import with_alpha
from ....spec.job import Render
from ...protocol import UNVIEWED, Footage, Framing, Purpose, Shot
from ..overrides import Overrides
from ..rendering import compositor, denoiser, view
from ..rendering.engine import FEWEST_SAMPLES, Engine
from .exposure import Camera, Subject

VELOCITY_SIDE = 128
# EEVEE has no seed, so its exposures repeat their noise, and each must be clean by itself.
FEWEST_EEVEE_SAMPLES = 16
FEWEST_FINE_SAMPLES = 16  # With fewer, noise would fray an edge or pass for a highlight.
MOST_FINENESS = 4
# The passes that hold colors.
SCENE_COLORS = {"albedo", "emission", "glow", "six_way_sum"}


def passes_for(purpose: Purpose, render: Render, footage: Footage) -> tuple[str, ...]:
    if purpose == Purpose.CELL:
        return render.passes
    return ("six-way",) * (purpose == Purpose.CHECK and footage.checks_light)


def _fineness(engine: Engine, shot: Shot, framing: Framing, render: Render) -> int:
    """How many times as wide as the cell to render, with the same samples in all."""
    if shot.purpose != Purpose.CELL:
        return 1
    if render.sdf_oversample:
        return render.sdf_oversample
    if not engine.compositor:
        return 1
    # A compositor's thresholds should meet highlights before a small cell has averaged them away.
    artists = engine.artists_size[0] * framing.window.width / framing.size[0]
    affordable = math.sqrt(engine.samples / FEWEST_FINE_SAMPLES)
    return max(int(min(artists, affordable, MOST_FINENESS)), 1)


def finished_shot(
    engine: Engine,
    shot: Shot,
    framing: Framing,
    render: Render,
    subject: Subject,
) -> Picture:
    """Besides any passes, give the color as it is displayed, and as the scene has it."""
    framing = framing.of(shot)
    fewest = FEWEST_SAMPLES if engine.is_cycles else FEWEST_EEVEE_SAMPLES
    fineness, shutter = _fineness(engine, shot, framing, render), shot.shutter
    size = scaled_size(framing.size, fineness)
    is_sum = max(fineness, render.supersample) > 1 or shutter.length or render.jitter
    with Overrides() as overrides:
        denoised = denoiser.prepare(engine, overrides, shot.purpose, is_sum=bool(is_sum))
        if shot.purpose != Purpose.CELL:
            fewest //= 4
            # The cells' own noise again would look like detail that stands still.
            engine.reseed(overrides, 1000 + round(shot.time * 997))
        if fineness > 1:
            engine.spend(overrides, fineness**-2, FEWEST_FINE_SAMPLES)
        engine.match_volume_detail(overrides, size[0] / framing.window.width)
        layers = Camera(engine, render, framing.window, size, subject, fewest).expose(shutter)
    if shutter.length:  # The compositor and the view may be animated.
        engine.go_to(subject.nearest(shutter.moment))
    names = ["color"]
    if render.own_light in layers:
        names += [render.own_light] * bool(layers[render.own_light][..., :3].any())
    picture = {name: resize(layer, framing.size) for name, layer in layers.items()}
    aids = (*denoiser.GUIDES.values(), compositor.INPUT)
    finished = {name: layer for name, layer in picture.items() if not name.startswith(aids)}
    # A lit card's fire is to look as it does in the color, so it goes the same way. A compositor
    # that reads other passes would add the lamps' light to it.
    for name in names:
        if engine.compositor and (name == "color" or engine.compositor.reads_only_color):
            fine = layers | {"color": denoised(layers, name)}
            layers[name] = engine.composited(fine, framing.window)
            light = resize(layers[name], framing.size)
        else:
            light = denoised(picture, name)
        finished[name] = engine.displayed(light)
        light = with_alpha(light * engine.exposure, light[..., 3])
        if not np.allclose(light, finished[name], atol=1e-4):
            finished[UNVIEWED + name] = view.in_rec709(finite(light))
    if render.sdf_oversample and shot.purpose == Purpose.CELL:
        finished["mask"] = presence(engine.displayed(layers["color"]))
    unviewed = SCENE_COLORS.intersection(finished) - set(names)
    return finished | {name: view.in_rec709(finished[name]) for name in unviewed}
