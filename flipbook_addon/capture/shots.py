"""Render each kind of shot, at no more cost than its purpose needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby

from ..files.images import finite
from ..footage import Purpose, Shot
from ..imaging.arrays import Picture, Size, scaled_size, within
from ..imaging.color import develop
from ..imaging.window import WHOLE, Window
from . import velocity
from .overrides import Overrides
from .renderer import Renderer
from .view import view_transform

# Shares of the scene's samples. The fit averages noise away, but it needs the cells' own detail.
SAMPLE_SHARES = {Purpose.CELL: 1, Purpose.CHECK: 0.25, Purpose.FIT: 0.125}
SMALL_SIDE = 128  # For probes and velocity.


def cost(shot: Shot) -> float:
    """A rough share of one cell's render time, for the progress bar."""
    return SAMPLE_SHARES.get(shot.purpose, 0.03)


def render_shots(
    renderer: Renderer, shots: Iterable[Shot], window: Window, cell: Size
) -> Iterator[tuple[Shot, Picture]]:
    for purpose, group in groupby(shots, key=lambda shot: shot.purpose):
        renderer.forget()
        with Overrides() as overrides:
            if purpose == Purpose.VELOCITY:
                velocity.set_up(renderer, overrides)
                size = within(cell, SMALL_SIDE)
                yield from ((s, _velocity(renderer, s.time, window, size)) for s in group)
            elif purpose == Purpose.PROBE:
                renderer.use_samples(overrides, 4 if renderer.is_cycles else 1)
                overrides.set(renderer.scene.cycles, use_denoising=False)
                longest = SMALL_SIDE / max(renderer.aspect, 1)
                size = scaled_size((round(1000 * renderer.aspect), 1000), longest / 1000)
                yield from ((s, _color(renderer, s.time, WHOLE, size)) for s in group)
            else:
                renderer.spend(overrides, SAMPLE_SHARES[purpose])
                seed = renderer.scene.cycles.seed
                for shot in group:
                    if purpose != Purpose.CELL:  # The cells' noise again would look like detail.
                        overrides.set(
                            renderer.scene.cycles, seed=(seed + round(shot.time * 97)) % 2**30
                        )
                    yield shot, _color(renderer, shot.time, window, cell)


def _color(renderer: Renderer, time: float, window: Window, size: Size) -> Picture:
    light = finite(renderer.passes(time, window, size)["Combined"])
    return {"color": develop(light, partial(view_transform, renderer.scene, renderer.scratch))}


def _velocity(renderer: Renderer, time: float, window: Window, size: Size) -> Picture:
    surfaces = velocity.of_surfaces(renderer, time, window, size)
    gas = velocity.of_gas(renderer, window, size)
    found = {"surfaces": surfaces, "gas": gas}
    return {kind: image for kind, image in found.items() if image is not None}
