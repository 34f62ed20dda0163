"""What one pixel of a card is: its own light, how much it hides, and how it takes a game's light.

Colors are linear. Directions are x right, y up and z toward the viewer.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from ..spec.kinds import (
    GLOW,
    LIGHT,
    LIGHTS,
    MASK_TOE,
    SIX_WAY,
    SIX_WAY_LINEAR_SHARE,
    SIX_WAY_SKY,
    light_terms,
)
from ..spec.manifest import SIDES, LightEntry, Manifest, SdfEntry
from .cells import Atlases
from .controls import USUAL_SMOKE
from .look import (
    Look,
    ending,
    fire_fraction,
    gray,
    heat_of,
    left_by,
    recolored_fire,
    recolored_smoke,
    thickness_of,
)
from .screen import from_srgb
from .values import (
    Operand,
    Value,
    brightest,
    clamp,
    constant,
    dot,
    exp,
    function,
    maximum,
    minimum,
    mix,
    normalize,
    section,
    smoothstep,
    sqrt,
    step,
    vector,
)

ALL, BLACK = constant(1), constant((0, 0, 0))


class Surface(NamedTuple):
    color: Value  # Its own light, premultiplied, and its opacity.
    paint: Value  # What it shows under an ambient light of 1, premultiplied.
    shading: dict[str, Value]  # What `response` needs to know of it.
    fire: Value  # The part of its own light that is fire.
    kept: Value = ALL  # What its edges and its erosion leave of it.

    @property
    def smoke(self) -> Value:
        """Return all that it shows but its fire, under an ambient light of 1."""
        return self.paint if self.shading else self.color.rgb - self.fire


def as_baked(atlases: Atlases, look: Look, lighting: str = "") -> Surface:
    """Return the blend of two cells, with none of `kept` taken out of it yet."""
    book = atlases.book
    if book.light:
        shown = _by_fitted_light(atlases, book.light, look, is_lit=bool(lighting))
    elif lighting:
        shown = (_by_six_way if lighting == "six-way" else _by_normal)(
            atlases, _unlit(atlases, look)
        )
        if book.lit_fire_hides and not book.sdf:
            shown = shown._replace(color=_with_fire(shown.color, look["fire_opacity"], baked=0))
    else:
        color = _unlit(atlases, look)
        burning = atlases.played("heat").g if "heat" in book.passes else fire_fraction(color)
        shown = Surface(color, BLACK, {}, color.rgb * (burning * book.has_fire))
    return shown._replace(kept=_within_edges(atlases, look))


def surface_of(atlases: Atlases, progress: Value, look: Look, lighting: str = "") -> Surface:
    """Return what the card shows. With a `lighting`, a game's lights are still to shade it."""
    book, shown = atlases.book, as_baked(atlases, look, lighting)
    alpha, shade = (
        shown.color.a,
        gray(shown.smoke) / gray(constant(book.smoke_color or USUAL_SMOKE)),
    )
    heat = atlases.played("heat").r if "heat" in book.passes else heat_of(shown.fire)
    if book.has_fire:
        fire, smoke = recolored_fire(shown.fire, heat, shade, alpha, look)
    else:
        fire, smoke = shown.fire, recolored_smoke(shade, alpha, look)
    own = mix(shown.color.rgb, fire if lighting else fire + smoke, look["gradient"])
    paint = mix(shown.paint, smoke, look["gradient"]) if lighting else BLACK

    if book.sdf:
        thickness = clamp(2 * atlases.played("sdf").r - 1)
    else:
        cover = maximum(alpha, brightest(shown.color))
        thickness = thickness_of(cover, maximum(heat, shade / maximum(cover, 1e-5)))
    worn = maximum(look["worn"], ending(progress, look) * (1 - look["loop"]))
    kept = shown.kept * left_by(mix(look["erosion"], 1, worn), thickness)
    return Surface(vector(own, alpha) * kept, paint * kept, shown.shading, fire, kept)


@section
def _unlit(atlases: Atlases, look: Look) -> Value:
    """Blend the two cells' colors."""
    book, blended = atlases.book, atlases.played("color")
    is_straight = book.color.alpha == "straight"
    if book.sdf:
        cover = 1 if is_straight else clamp(maximum(brightest(blended), blended.a), 1e-6)
        return _cut(atlases, book.sdf, blended.rgb / cover, look)
    color = vector(blended.rgb * blended.a, blended.a) if is_straight else blended
    return _with_fire(color, look["fire_opacity"], baked=book.fire_opacity)


@function
def _with_fire(color: Value, opacity: Value, *, baked: float) -> Value:
    """Let fire hide what is behind it by `opacity`."""
    bright = minimum(brightest(color), 1)
    if baked < 0.9:
        fire = clamp((bright - color.a) / (1 - baked), 0, bright)
    else:  # It has lost its own alpha, and is told from smoke by its brightness.
        fire = bright * (maximum(bright, 1e-6) / maximum(maximum(color.a, bright), 1e-6)) ** 4
    return vector(color.rgb, clamp(color.a + (opacity - baked) * fire))


@section
def _cut(atlases: Atlases, entry: SdfEntry, fill: Value, look: Look) -> Value:
    """Cut the edge from the distance field, and draw its outline and glow."""
    field = atlases.played("sdf")
    # Lengths are in spreads. The field ends one from the edge, so nothing is drawn further out.
    width = clamp(Value("fwidth", 1, atlases.uv.x) / entry.spread + look["softness"], 1e-6, 2)
    outside, room, left = 1 - 2 * field.r, 1 - 0.5 * width, clamp(look["thickness"] + 1)
    grown = minimum(look["thickness"] * (1 + 0.5 * width), room)
    rim = minimum(grown + look["outline"] * left, room)
    body, alpha = clamp(0.5 - (outside - grown) / width), clamp(0.5 - (outside - rim) / width)
    span = minimum(look["glow"] * left, 1 - rim)
    halo = clamp(1 - (outside - rim) / maximum(span, 1e-6)) * step(1e-6, span)
    around = look["outline_color"] * (alpha - body) + look["glow_color"] * halo * halo * (1 - alpha)
    return vector(fill * body + around, alpha) * (field.g if entry.fades else 1)


@function
def _fire(mask: Value, *, ramp: tuple[tuple[float, ...], ...]) -> Value:
    """Color the fire's mask by its ramp."""
    place, color = mask * (len(ramp) - 1), constant(ramp[0])
    for index, (below, above) in enumerate(pairwise(map(constant, ramp))):
        color = color + clamp(place - index) * (above - below)  # A table is slower than this sum.
    return from_srgb(color)


@function
def _taken(shape: Value, weights: Value, bias: Value) -> Value:
    """Find how much of one light a pixel takes, by its shape and that light's weights."""
    root = 1 / (
        1 + exp(-1 * clamp(dot(shape.xyz, weights.xyz) + shape.w * weights.w + bias, -9, 9))
    )
    return root * root


def _sun_weights(light: LightEntry, toward: Value) -> tuple[Value, Value]:
    terms = list(map(constant, light_terms(*toward)))
    weights = sum(
        (term * row[:4] for term, row in zip(terms, light.suns, strict=True)), constant(0)
    )
    bias = sum((term * row[4] for term, row in zip(terms, light.suns, strict=True)), constant(0))
    return weights, bias


@section
def _by_fitted_light(atlases: Atlases, light: LightEntry, look: Look, *, is_lit: bool) -> Surface:
    """Blend the smoke's color, the shape that says how it takes light, and the fire."""
    passes, stored, shape = atlases.book.passes, atlases.played("color"), atlases.played(LIGHT)
    smoke, fire = stored.rgb * light.color, constant((0, 0, 0))
    if light.ramp:
        ramp, smoke = tuple(map(tuple, light.ramp)), stored.g * light.color
        roots = ((maximum(end.r, 0) + MASK_TOE**3) ** (1 / 3) for end in atlases.ends("color"))
        masks = ((root - MASK_TOE) / (1 - MASK_TOE) for root in roots)
        fire = mix(*(_fire(mask, ramp=ramp) for mask in masks), atlases.moment.blend)
    elif GLOW in passes:
        fire = atlases.played(GLOW).rgb * passes[GLOW].range[1]
    own = _with_fire(vector(fire, stored.a), look["fire_opacity"], baked=0)
    if is_lit:  # A sky of 1 gives 4 pi in all, where a sun of 1 gives pi.
        sky = 4 * _taken(shape, light.sky[:4], light.sky[4]) + 1e-4
        return Surface(own, smoke * sky, {"shape": shape, "sky": sky}, fire)
    shaded = smoke * light.baked_color * _taken(shape, light.baked[:4], light.baked[4])
    return Surface(own + vector(shaded, 0), BLACK, {}, fire)


@section
def _by_six_way(atlases: Atlases, color: Value) -> Surface:
    """Blend the six baked lights, and the fire."""
    book, (lights, flames) = atlases.book, (atlases.book.passes[kind] for kind in SIX_WAY)
    plus, minus = (maximum(atlases.played(kind), 0) for kind in SIX_WAY)
    sky = maximum(dot(plus.rgb + minus.rgb, (SIX_WAY_SKY,) * 3), 1e-4)
    if GLOW in book.passes:
        fire = atlases.played(GLOW).rgb * book.passes[GLOW].range[1]
    elif (
        flames.ramp
    ):  # Each cell is colored before they are mixed, so a fading flame keeps its hue.
        ramp = tuple(map(tuple, flames.ramp))
        fire = mix(*(_fire(e.a, ramp=ramp) for e in atlases.ends(SIX_WAY[1])), atlases.moment.blend)
    else:
        fire = minus.a * flames.color
    alpha, tint = color.a if book.sdf else plus.a, constant(lights.color) * lights.range[1]
    shading = {"positive": plus.rgb / sky, "negative": minus.rgb / sky}
    return Surface(vector(fire, alpha), tint * sky * alpha, shading, fire)


@section
def _by_normal(atlases: Atlases, color: Value) -> Surface:
    """Blend the normals, the unlit color and the fire."""
    passes, alpha, paint, fire = atlases.book.passes, color.a, color.rgb, constant((0, 0, 0))
    green = -1 if passes["normal"].green == "down" else 1
    bump = normalize((2 * atlases.played("normal").rgb - 1) * (1, green, 1))
    if "albedo" in passes:
        base = atlases.played("albedo")
        alpha = alpha if atlases.book.sdf else base.a
        paint = base.rgb * alpha
    if "emission" in passes:
        given = atlases.played("emission")
        fire = given.rgb * given.a * passes["emission"].range[1]
    return Surface(vector(fire, alpha), paint, {"bump": bump}, fire)


@section
def _within_edges(atlases: Atlases, look: Look) -> Value:
    """Leave out what is past the cell's edge, or near a cut."""
    kept, window = atlases.inside, atlases.book.window
    for beyond, axis in (divmod(SIDES.index(side), 2) for side in atlases.book.cut_sides):
        cut = (beyond - window[axis]) / (window[axis + 2] - window[axis])
        from_cut = (list(atlases.card)[axis] - cut) * (-1 if beyond else 1)
        kept = kept * smoothstep(0, maximum(look["soft_border"], 1e-4), from_cut)
    return kept


@function
def six_way(positive: Value, negative: Value, toward: Value) -> Value:
    """Mix the six baked lights for one in the unit direction `toward`. It is exact on each axis."""
    along = toward * (1, 1, -1)
    even = along * along
    odd = along * (SIX_WAY_LINEAR_SHARE + (1 - SIX_WAY_LINEAR_SHARE) * abs(along))
    root = maximum(dot(even + odd, sqrt(positive)) + dot(even - odd, sqrt(negative)), 0) * 0.5
    return root * root


def response(book: Manifest, shading: Mapping[str, Value], toward: Operand) -> Value:
    """Return how many times its paint it shows, under a light that a white wall shows as 1."""
    if book.light:
        return (
            _taken(shading["shape"], *_sun_weights(book.light, constant(toward))) / shading["sky"]
        )
    if book.lighting == "six-way":
        return six_way(shading["positive"], shading["negative"], toward)
    return maximum(dot(shading["bump"], toward), 0)


def along_axes(book: Manifest, shading: Mapping[str, Value]) -> list[Value]:
    """Return the response to lights from the right, top and back, and then to their opposites."""
    if not book.light:
        return [shading["positive"], shading["negative"]]
    responses = [response(book, shading, toward) for toward in LIGHTS.values()]
    return [vector(*responses[:3]), vector(*responses[3:])]


def normal_of(book: Manifest, shading: Mapping[str, Value]) -> Value:
    """Return the direction that lights it best, for an engine that shades only by a normal."""
    if "bump" in shading:
        return shading["bump"]
    positive, negative = along_axes(book, shading)
    lean = positive - negative
    return normalize(vector(lean.xy, maximum(-1 * lean.z, 0) + 0.1))
