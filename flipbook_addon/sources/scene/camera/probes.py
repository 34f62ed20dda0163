"""Cheap renders of the whole frame, to find where the effect is."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ....imaging.arrays import Picture, Size, blank, presence, scaled_size
from ....imaging.color import with_alpha
from ....imaging.window import WHOLE, Window, extent, visible
from ....progress import Progress
from ...protocol import Shot
from ..contents import inspection
from ..overrides import Overrides
from ..rendering.engine import Engine
from ..rendering.passes import color_only
from .exposure import RenderExposure

PROBE_SIDE = 128
CYCLES_PROBE_SAMPLES = 4
SAMPLES_FOR_EACH_PIXEL = 4  # In the search for sparks.
MOST_SEARCH_SAMPLES = 2048**2
MOST_CYCLES_SEARCH_PIXELS = 512**2  # More samples cost it less than more pixels do.


def _probe_size(engine: Engine) -> Size:
    longest = PROBE_SIDE / max(engine.aspect, 1)
    return scaled_size((round(1000 * engine.aspect), 1000), longest / 1000)


def _cheapen(engine: Engine, overrides: Overrides, samples: int) -> None:
    engine.use_samples(overrides, samples)
    engine.blur_sky(overrides)
    overrides.set(engine.scene.cycles, use_denoising=False, use_adaptive_sampling=False)


def _finished(engine: Engine, picture: Picture) -> Picture:
    """Return a probe's `color`, and as `source` all that the compositor makes that from."""
    finished = {"color": engine.displayed(engine.composited(picture, WHOLE))}
    if engine.compositor:
        colors = [picture["color"], *(v for k, v in picture.items() if k.endswith(".Combined"))]
        shown = np.max([presence(color) for color in colors], axis=0)
        finished["source"] = with_alpha(blank(shown.shape[::-1]), shown)
    return finished


def render_probes(
    engine: Engine, shots: Iterable[Shot], exposure: RenderExposure
) -> Iterator[tuple[Shot, Picture]]:
    with Overrides() as overrides:
        _cheapen(engine, overrides, CYCLES_PROBE_SAMPLES if engine.is_cycles else 1)
        for shot in shots:
            picture = exposure(shot.time, WHOLE, _probe_size(engine))
            yield shot, _finished(engine, picture)


def _search_samples(engine: Engine, cell: Size) -> int:
    """How many samples to search a frame for sparks with, or 0 if a probe has as many.

    What the artist's render and a cell would both miss is not worth finding.
    """
    pixels = max(math.prod(engine.artists_size), math.prod(cell))
    samples = min(SAMPLES_FOR_EACH_PIXEL * pixels, math.prod(cell) * engine.samples)
    probed = math.prod(_probe_size(engine)) * (CYCLES_PROBE_SAMPLES if engine.is_cycles else 1)
    return min(samples, MOST_SEARCH_SAMPLES) if samples > 2 * probed else 0


def search(
    engine: Engine,
    times: Sequence[float],
    content: Window | None,
    cell: Size,
    progress: Progress,
) -> Window | None:
    """Grow `content` to hold what is too small for a probe. Rays that hit nothing are cheap."""
    if not (samples := _search_samples(engine, cell)):
        return content
    tick = progress.stage("Looking for sparks", len(times))
    with Overrides() as overrides:
        if not (engine.is_cycles or engine.compositor):
            # Cycles covers the same pixels, and has not EEVEE's cost for every render.
            overrides.callback(engine.forget)
            overrides.set(engine.scene.render, engine="CYCLES")
            overrides.set(engine.scene.cycles, device="CPU", use_sample_subset=False)
        pixels = min(samples, MOST_CYCLES_SEARCH_PIXELS) if engine.is_cycles else samples
        probe = _probe_size(engine)
        size = scaled_size(probe, math.sqrt(pixels / math.prod(probe)))
        _cheapen(engine, overrides, math.ceil(samples / pixels))
        for item in inspection.objects(engine.scene):
            if inspection.is_only_volume(item):  # Costly even where empty, and never small.
                overrides.set(item, hide_render=True)
        for time in reversed(times):  # Most effects end at their widest.
            # Each of EEVEE's renders has a fixed cost, which strips would pay four times.
            strips = _strips(content, size) if content and engine.is_cycles else [(0, 0, *size)]
            picture = _pasted(engine, time, strips, size)
            if picture and visible(picture["color"] * engine.exposure).any():
                for layer in _finished(engine, picture).values():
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
    engine: Engine, time: float, strips: list[tuple[int, int, int, int]], size: Size
) -> Picture:
    whole: Picture = {}
    for left, top, right, bottom in strips:
        window = Window(left / size[0], top / size[1], right / size[0], bottom / size[1])
        for name, layer in color_only(engine, time, window, (right - left, bottom - top)).items():
            whole.setdefault(name, blank(size))[top:bottom, left:right] = layer
    return whole
