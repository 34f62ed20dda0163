"""Render each kind of shot, at no more cost than its purpose needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from ..files.images import finite
from ..footage import Purpose, Shot
from ..imaging.arrays import Image, Picture, Size, presence, resize, scaled_size, within
from ..imaging.color import develop, with_alpha
from ..imaging.shutter import Shutter
from ..imaging.window import WHOLE, Window
from ..settings import Settings
from . import denoiser, velocity
from .exposure import Camera, Shoot
from .overrides import Overrides
from .passes import Passes, color_only
from .renderer import FEWEST_SAMPLES, Renderer
from .view import exposure, view_transform

# Shares of the scene's samples. The fit averages noise away, but it needs the cells' own detail.
SAMPLE_SHARES = {Purpose.CELL: 1, Purpose.CHECK: 0.25, Purpose.FIT: 0.125}
SMALL_SIDE = 128  # For probes and velocity.
# EEVEE has no seed, so its exposures repeat their noise, and each must be clean by itself.
FEWEST_EEVEE_SAMPLES = 16
FEWEST_OUTLINE_SAMPLES = 16  # With fewer, noise in alpha would fray the edge.


@dataclass(frozen=True)
class Framing:
    window: Window
    cell: Size
    shutter_at: Callable[[float], Shutter]


def cost(shot: Shot) -> float:
    """A rough share of one cell's render time, for the progress bar."""
    return SAMPLE_SHARES.get(shot.purpose, 0.03)


def render_probes(renderer: Renderer, shots: Iterable[Shot]) -> Iterator[tuple[Shot, Picture]]:
    longest = SMALL_SIDE / max(renderer.aspect, 1)
    size = scaled_size((round(1000 * renderer.aspect), 1000), longest / 1000)
    with Overrides() as overrides:
        renderer.use_samples(overrides, 4 if renderer.is_cycles else 1)
        overrides.set(renderer.scene.cycles, use_denoising=False)
        for shot in shots:
            light = color_only(renderer, shot.time, WHOLE, size)["color"]
            yield shot, {"color": _developed(renderer, light)}


def render_shots(
    renderer: Renderer, shots: Iterable[Shot], framing: Framing, settings: Settings
) -> Iterator[tuple[Shot, Picture]]:
    for purpose, group in groupby(shots, key=lambda shot: shot.purpose):
        renderer.forget()
        with Overrides() as overrides:
            if purpose == Purpose.PROBE:
                yield from render_probes(renderer, group)
            elif purpose == Purpose.VELOCITY:
                velocity.set_up(renderer, overrides)
                size = within(framing.cell, SMALL_SIDE)
                yield from ((s, _velocity(renderer, s.time, framing.window, size)) for s in group)
            else:
                renderer.spend(overrides, SAMPLE_SHARES[purpose])
                shoot: Shoot = partial(color_only, renderer)
                if purpose == Purpose.CELL and settings.pass_names:
                    shoot = Passes(renderer, overrides, settings.pass_names)
                yield from ((s, _color(renderer, s, framing, settings, shoot)) for s in group)


def _color(
    renderer: Renderer, shot: Shot, framing: Framing, settings: Settings, shoot: Shoot
) -> Picture:
    """Besides any passes, give `color` as it is displayed and `light` as the scene has it."""
    fewest = FEWEST_SAMPLES if renderer.is_cycles else FEWEST_EEVEE_SAMPLES
    outlined = settings.sdf and shot.purpose == Purpose.CELL
    size = scaled_size(framing.cell, settings.sdf_oversample if outlined else 1)
    shutter = framing.shutter_at(shot.time)
    with Overrides() as overrides:
        is_sum = outlined or shutter.length or settings.jitter != "none" or settings.supersample > 1
        denoised = denoiser.prepare(renderer, overrides, shot.purpose, is_sum=bool(is_sum))
        if shot.purpose != Purpose.CELL:
            fewest //= 4
            # The cells' own noise again would look like detail that stands still.
            renderer.reseed(overrides, 1000 + round(shot.time * 997))
        if outlined:
            renderer.spend(overrides, settings.sdf_oversample**-2, FEWEST_OUTLINE_SAMPLES)
        camera = Camera(renderer, settings, framing.window, size, shoot, fewest)
        layers = camera.expose(shutter)
    picture = denoised({name: resize(layer, framing.cell) for name, layer in layers.items()})
    picture = {name: picture[name] for name in picture if name not in denoiser.GUIDES.values()}
    if outlined:
        picture["mask"] = presence(_developed(renderer, layers["color"]))
    light = picture["color"]
    picture["color"] = _developed(renderer, light)
    light = with_alpha(light * exposure(renderer.scene), light[..., 3])
    if not np.allclose(light, picture["color"], atol=1e-4):
        picture["light"] = finite(light)
    return picture


def _developed(renderer: Renderer, light: Image) -> Image:
    return develop(light, partial(view_transform, renderer.scene, renderer.scratch))


def _velocity(renderer: Renderer, time: float, window: Window, size: Size) -> Picture:
    surfaces = velocity.of_surfaces(renderer, time, window, size)
    found = {"surfaces": surfaces, "gas": velocity.of_gas(renderer, window, size)}
    return {kind: image for kind, image in found.items() if image is not None}
