"""The atlases of a lit card: its color with no shadow in it, and its fitted light.

docs/format.md, under "Fitted light", says what they hold.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..imaging import light_fit, suns
from ..imaging.arrays import Image, LazyImage, Picture, Size, extend, resize, size_of, weighted
from ..imaging.color import with_alpha
from ..imaging.fit_color import fit_alone, fitting_size
from ..imaging.parallel import parallel_map
from ..imaging.passes import gray
from ..imaging.playback import ColorCells
from ..imaging.ramp import Ramp
from ..imaging.texels import encode_color, quantize
from ..progress import Progress
from ..spec.kinds import GLOW, LIGHT, MASK_TOE, SIX_WAY
from ..spec.manifest import LightEntry, PassEntry
from .fire import ramp_of
from .passes import Layers

# The suns of the fit. The four from the sides are left over, to measure on.
TOWARDS = np.vstack([suns.OBLIQUE, suns.AXES[[2, 5]]])
SMOKE, SCENE_LIT = "six_way_sum", "scene lit"
MOST_SAMPLES = 12_000  # Texels that the weights are fitted to.
FAINTEST = 0.03  # Of the brightest root. A fainter texel takes its neighbors' shape.

Atlases = tuple[dict[str, Image], dict[str, PassEntry], LightEntry | None]


def kept_layers(picture: Picture, cell: Size, light: Size) -> Picture:
    """Return what fitted light needs of one cell's picture, each at the size that it is used."""
    large = fitting_size(size_of(picture["color"]), cell)
    kept = {k: resize(picture[k], light) for k in (*suns.LAYERS, *SIX_WAY) if k in picture}
    if suns.LAYERS[0] not in kept:  # EEVEE and imported maps have only the six.
        six = np.dstack([kept[side][..., :3] for side in SIX_WAY])
        kept |= suns.as_layers(suns.mixed_roots(six) ** 2, np.ones(1))
    kept[SCENE_LIT] = np.maximum(resize(picture["color"], light) - resize(picture[GLOW], light), 0)
    return kept | {name: resize(picture[name], large) for name in (SMOKE, GLOW)}


def _roots(cell: dict[str, LazyImage]) -> Image:
    """Return (height, width, 26): the square root of the light under each of TOWARDS."""
    lights = [cell[name]()[..., :3] for name in suns.LAYERS]
    return np.sqrt(np.maximum(np.dstack([*lights, *(cell[k]()[..., 2] for k in SIX_WAY)]), 0))


class _Weights(NamedTuple):
    """Each light's weights, for shapes as they are fitted, and the shapes' least and greatest."""

    suns: Image
    sky: Image
    baked: Image
    baked_color: Image
    low: Image
    high: Image
    brightest: float  # Of all the roots.

    def as_stored(self, weights: Image) -> list:
        """Return (..., 5) weights as those of a texture that spans the shapes' range."""
        slopes, bias = weights[..., :4], weights[..., 4:] + weights[..., :4] @ self.low[:, None]
        stored = np.concatenate([slopes * (self.high - self.low), bias], axis=-1)
        return stored.astype(float).round(3).tolist()


def _fitted_weights(layers: Layers) -> _Weights:
    def sampled(cell: dict[str, LazyImage]) -> Image:
        texels = np.dstack([_roots(cell), cell[SCENE_LIT]()[..., :3]])
        shown = texels[texels[..., : len(TOWARDS)].max(axis=2) > 1e-3]
        return shown[:: len(shown) * len(layers.cells) // (4 * MOST_SAMPLES) + 1]

    # An effect that is all fire has no such texel, and this one stands in.
    faint = np.full((1, len(TOWARDS) + 3), 1e-3, np.float32)
    texels = np.vstack([faint, *parallel_map(sampled, layers.cells)])
    peaks = texels[:, : len(TOWARDS)].max(axis=1)
    texels = texels[peaks >= FAINTEST * peaks.max()]
    roots, scene_lit = np.hsplit(texels[:: len(texels) // MOST_SAMPLES + 1], [len(TOWARDS)])
    table = light_fit.fit_table(roots, TOWARDS, channels=4)
    found = light_fit.fit_texels(roots, light_fit.terms_of(TOWARDS) @ table)
    sky = light_fit.fit_weights(np.sqrt((roots[:, : len(suns.OBLIQUE)] ** 2).mean(axis=1)), found)
    # A response is at most 1, so the scene's light counts from what its brighter texels get.
    lit, paint = scene_lit.mean(axis=1), found.levels**2 + np.float32(1e-9)
    strength = float(np.percentile((lit / paint)[paint >= np.median(paint)], 98)) + 1e-6
    baked = light_fit.fit_weights(np.sqrt(lit / strength), found)
    low, high = np.percentile(found.shapes, (0.2, 99.8), axis=0).astype(np.float32)
    color = strength * _hue(scene_lit.sum(axis=0))
    return _Weights(table, sky, baked, color, low, high + np.float32(1e-3), float(peaks.max()))


def _hue(color: Image) -> Image:
    """Return (3,): a color, scaled so that its gray is 1."""
    return (color + 1e-9) / (color + 1e-9).mean()


def _fitted_cell(cell: dict[str, LazyImage], weights: _Weights) -> tuple[Image, Image]:
    """Return its shapes from 0 to 1, and the gray factor from its mean light to its paint."""
    roots, of_suns = _roots(cell), light_fit.terms_of(TOWARDS) @ weights.suns
    trust = np.minimum(roots.max(axis=2) / np.float32(FAINTEST * weights.brightest), 1)
    shapes, shows = np.zeros((*trust.shape, 4), np.float32), trust > 0.01
    shapes[shows] = light_fit.fit_texels(roots[shows], of_suns).shapes
    shapes = np.clip(extend(shapes, trust * shows), weights.low, weights.high)
    shown = light_fit.responses(shapes, of_suns)
    paint = ((roots * shown).sum(axis=2) / (shown * shown).sum(axis=2)) ** 2
    factor = paint / np.maximum(gray(resize(cell[SMOKE](), size_of(roots))), np.float32(1e-9))
    factor = extend(np.dstack([factor] * 2), trust * shows)[..., 0]  # OpenCV drops a lone channel.
    return (shapes - weights.low) / (weights.high - weights.low), factor


def _texels(frame: Image, size: Size) -> Image:
    """Return a cell of this size that shows a premultiplied frame best, once it is enlarged."""
    averaged = resize(frame := np.clip(frame, 0, 1), size)
    if size_of(frame) == size:
        return averaged
    return fit_alone(ColorCells([lambda: averaged], straight=False, loop=False), 0, frame)


def _with_mask(paint: Image, fire: Image, ramp: Ramp) -> Image:
    """The mask's cube goes about as the fire's light does, so filtering it loses none."""
    smoke, lifted = gray(paint), MASK_TOE + (1 - MASK_TOE) * ramp.mask(fire)
    return np.dstack([lifted**3 - MASK_TOE**3, smoke, smoke, paint[..., 3]])


def atlases_of(layers: Layers, progress: Progress | None = None) -> Atlases:
    """Return the atlases that the layers make, the passes' entries, and any fitted light's."""

    def stage(name: str, count: int) -> Callable[[], None]:
        return progress.stage(name, count) if progress else lambda: None

    atlases, passes = layers.atlases(stage("Filling passes", len(layers.encoding.pass_kinds)))
    if LIGHT not in layers.encoding.pass_kinds:
        return atlases, passes, None
    own, glow, light = _fitted_light(layers, stage("Fitting light", len(layers.cells)))
    return atlases | own, passes | glow, light


def _fitted_light(layers: Layers, advance: Callable[[], None]) -> Atlases:
    cells, grid, weights = layers.cells, layers.grid, _fitted_weights(layers)
    texel_type = layers.encoding.file_format.texel_type
    shapes, factors = zip(*parallel_map(lambda c: _fitted_cell(c, weights), cells), strict=True)
    ramp, has_glow = ramp_of([cell[GLOW] for cell in cells], is_compact=True)
    ramp, size = None if has_glow else ramp, layers.size
    size = layers.halved_size if has_glow and layers.is_tight else size

    def paint_of(index: int) -> Image:
        smoke = cells[index][SMOKE]()
        return with_alpha(weighted(smoke, resize(factors[index], size_of(smoke))), smoke[..., 3])

    def measured(index: int) -> list[float]:
        paint = resize(paint_of(index), grid.cell_size(size, index))[..., :3]
        return [*paint.sum(axis=(0, 1)), (gray(paint) if ramp else paint).max()]

    totals = np.array(parallel_map(measured, range(len(cells))))
    hue, top = _hue(totals[:, :3].sum(axis=0)), max(float(totals[:, 3].max()), 1e-4)
    passes, nothing = {}, np.zeros(4, texel_type)
    atlases = {"color": grid.new_atlas(size, nothing)}
    atlases[LIGHT] = grid.new_atlas(layers.light_size, nothing)
    if has_glow:
        passes[GLOW] = layers.entry(GLOW, "")
        atlases[GLOW] = grid.new_atlas(size, nothing)

    def fill(index: int) -> None:
        paint, fire = paint_of(index) / np.array([top] * 3 + [1], np.float32), cells[index][GLOW]()
        frames = {"color": _with_mask(paint, fire, ramp) if ramp else paint}
        if has_glow:
            frames[GLOW] = with_alpha(fire / np.float32(passes[GLOW].range[1]), np.ones(1))
        for kind, frame in frames.items():
            cell = grid.cell(atlases[kind], index)
            cell[:] = encode_color(_texels(frame, size_of(cell)), texel_type)
        grid.cell(atlases[LIGHT], index)[:] = quantize(shapes[index], texel_type)
        advance()

    parallel_map(fill, range(len(cells)))
    colors = weights.baked_color / hue, top * (hue if ramp else np.ones(3))
    baked_color, color = ([float(f"{part:.4g}") for part in each] for each in colors)
    stops = ramp.stops.tolist() if ramp else None
    of_suns, sky, baked = map(weights.as_stored, weights[:3])
    light = LightEntry("", of_suns, sky, baked, baked_color, color, stops)
    return atlases, passes, light
