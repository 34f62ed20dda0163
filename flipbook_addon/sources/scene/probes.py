"""Cheap renders of the whole frame, to find where the effect is."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...imaging.arrays import Picture, Size, blank, presence, scaled_size
from ...imaging.color import with_alpha
from ...imaging.window import WHOLE, Window, extent, visible
from ...progress import Progress
from ..protocol import Shot
from . import inspection
from .exposure import RenderExposure
from .overrides import Overrides
from .passes import color_only
from .renderer import Renderer

PROBE_SIDE = 128
CYCLES_PROBE_SAMPLES = 4
SAMPLES_FOR_EACH_PIXEL = 4  # In the search for sparks.
MOST_SEARCH_SAMPLES = 2048**2
MOST_CYCLES_SEARCH_PIXELS = 512**2  # More samples cost it less than more pixels do.


def _probe_size(renderer: Renderer) -> Size:
    longest = PROBE_SIDE / max(renderer.aspect, 1)
    return scaled_size((round(1000 * renderer.aspect), 1000), longest / 1000)


def _cheapen(renderer: Renderer, overrides: Overrides, samples: int) -> None:
    renderer.use_samples(overrides, samples)
    overrides.set(renderer.scene.cycles, use_denoising=False, use_adaptive_sampling=False)


def _finished(renderer: Renderer, picture: Picture) -> Picture:
    """Its `color`, and a `source` that shows all that the compositor makes the color from."""
    finished = {"color": renderer.displayed(renderer.composited(picture, WHOLE))}
    if renderer.compositor:
        colors = [picture["color"], *(v for k, v in picture.items() if k.endswith(".Combined"))]
        shown = np.max([presence(color) for color in colors], axis=0)
        finished["source"] = with_alpha(blank(shown.shape[::-1]), shown)
    return finished


def render_probes(
    renderer: Renderer, shots: Iterable[Shot], exposure: RenderExposure
) -> Iterator[tuple[Shot, Picture]]:
    with Overrides() as overrides:
        _cheapen(renderer, overrides, CYCLES_PROBE_SAMPLES if renderer.is_cycles else 1)
        for shot in shots:
            picture = exposure(shot.time, WHOLE, _probe_size(renderer))
            yield shot, _finished(renderer, picture)


def _search_samples(renderer: Renderer, cell: Size) -> int:
    """How many samples to search a frame for sparks with, or 0 if a probe has as many.

    What the artist's render and a cell would both miss is not worth finding.
    """
    pixels = max(math.prod(renderer.artists_size), math.prod(cell))
    samples = min(SAMPLES_FOR_EACH_PIXEL * pixels, math.prod(cell) * renderer.samples)
    probed = math.prod(_probe_size(renderer)) * (CYCLES_PROBE_SAMPLES if renderer.is_cycles else 1)
    return min(samples, MOST_SEARCH_SAMPLES) if samples > 2 * probed else 0


def search(
    renderer: Renderer,
    times: Sequence[float],
    content: Window | None,
    cell: Size,
    progress: Progress,
) -> Window | None:
    """Grow `content` to hold what is too small for a probe. Rays that hit nothing are cheap."""
    if not (samples := _search_samples(renderer, cell)):
        return content
    tick = progress.stage("Looking for sparks", len(times))
    with Overrides() as overrides:
        if not (renderer.is_cycles or renderer.compositor):
            # Cycles covers the same pixels, and has not EEVEE's cost for every render.
            overrides.callback(renderer.forget)
            overrides.set(renderer.scene.render, engine="CYCLES")
            overrides.set(renderer.scene.cycles, device="CPU", use_sample_subset=False)
        pixels = min(samples, MOST_CYCLES_SEARCH_PIXELS) if renderer.is_cycles else samples
        probe = _probe_size(renderer)
        size = scaled_size(probe, math.sqrt(pixels / math.prod(probe)))
        _cheapen(renderer, overrides, math.ceil(samples / pixels))
        for item in inspection.objects(renderer.scene):
            if inspection.is_only_volume(item):  # Costly even where empty, and never small.
                overrides.set(item, hide_render=True)
        for time in reversed(times):  # Most effects end at their widest.
            # Each of EEVEE's renders has a fixed cost, which strips would pay four times.
            strips = _strips(content, size) if content and renderer.is_cycles else [(0, 0, *size)]
            picture = _pasted(renderer, time, strips, size)
            if picture and visible(picture["color"] * renderer.exposure).any():
                for layer in _finished(renderer, picture).values():
                    if found := extent(layer, padding=1.5 * max(size) / PROBE_SIDE):
                        content = found.joined(content or found)
            tick()
    return content


def _strips(content: Window, size: Size) -> list[tuple[int, int, int, int]]:
    """The left, top, right and bottom, in pixels, of each strip of the frame around `content`."""
    width, height = size
    left, top, right, bottom = np.round(np.array(content) * np.tile(size, 2)).astype(int).tolist()
    strips = [(0, 0, width, top), (0, bottom, width, height)]
    strips += [(0, top, left, bottom), (right, top, width, bottom)]
    return [strip for strip in strips if strip[2] > strip[0] and strip[3] > strip[1]]


def _pasted(
    renderer: Renderer, time: float, strips: list[tuple[int, int, int, int]], size: Size
) -> Picture:
    whole: Picture = {}
    for left, top, right, bottom in strips:
        window = Window(left / size[0], top / size[1], right / size[0], bottom / size[1])
        for name, layer in color_only(renderer, time, window, (right - left, bottom - top)).items():
            whole.setdefault(name, blank(size))[top:bottom, left:right] = layer
    return whole
