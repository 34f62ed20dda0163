"""Blender's shader nodes, as terms."""

from typing import Any

from ...blender import compat
from ...volume.shader import (
    FORMULAS,
    ON_EACH,
    ONE,
    TABLE_STEPS,
    ZERO,
    GridLookup,
    Place,
    Table,
    Term,
    Triple,
)
from ...volume.shader import formula as f
from .black_body import black_body
from .links import NodeInputs, Translate, constant

# Blender's other names for a formula.
SYNONYMS = {"scale": "multiply", "fraction": "fract", "darken": "minimum", "lighten": "maximum"}
BLENDS = "mix add subtract multiply divide darken lighten screen overlay soft_light linear_light"
BLENDS += " difference"
SHARES = [step / TABLE_STEPS for step in range(TABLE_STEPS + 1)]


def _held(term: Term, is_held: bool) -> Term:
    return f("saturate", term) if is_held else term


def _part(term: Term, index: int) -> Term:
    return f("part", term, choices=[index])


def _math(given: NodeInputs, output: Any) -> Term:
    node = given.node
    name = given.choice("operation", {**(ON_EACH if node.type == "MATH" else FORMULAS), **SYNONYMS})
    result = f(SYNONYMS.get(name, name), *given.shown)
    return _held(result, getattr(node, "use_clamp", False))


def _between(term: Term, first: Term, second: Term) -> Term:
    low, high = f("minimum", first, second), f("maximum", first, second)
    return f("minimum", f("maximum", term, low), high)


def _clamp(given: NodeInputs, output: Any) -> Term:
    value, low, high = given.shown
    if given.node.clamp_type == "RANGE":
        return _between(value, low, high)
    return f("minimum", f("maximum", value, low), high)


def _map_range(given: NodeInputs, output: Any) -> Term:
    value, start, end, low, high, *steps = given.shown
    share = f("divide", f("subtract", value, start), f("subtract", end, start))
    if (kind := given.node.interpolation_type.lower()) == "stepped":
        share = f("divide", f("floor", f("multiply", share, f("add", *steps, 1))), *steps)
    elif kind != "linear":
        share = f(kind, share)
    return f("mix", low, high, _held(share, given.node.clamp))


def _mix(given: NodeInputs, output: Any) -> Term:
    node, (share, first, second) = given.node, given.shown
    is_old = node.type == "MIX_RGB"
    is_color = is_old or node.data_type == "RGBA"
    if is_color and (name := given.choice("blend_type", BLENDS.split())) != "mix":
        second = f(SYNONYMS.get(name, name), first, second)
    mixed = f("mix", first, second, _held(share, is_old or node.clamp_factor))
    return _held(mixed, node.use_clamp if is_old else is_color and node.clamp_result)


def _ramp(given: NodeInputs, output: Any) -> Term:
    ramp = given.node.color_ramp
    colors = map(ramp.evaluate, SHARES)
    rows = [(a, a, a) if output.type == "VALUE" else (r, g, b) for r, g, b, a in colors]
    return Table(rows, given.shown[0], is_smooth=ramp.interpolation != "CONSTANT")


def _curves(given: NodeInputs, output: Any) -> Term:
    mapping, (share, value) = given.node.mapping, given.shown
    mapping.initialize()
    curves = list(mapping.curves)
    places = [point.location.x for curve in curves for point in curve.points]
    low, high = min(0, *places), max(1, *places)

    def heights(x: float) -> Triple:
        # A color goes through its fourth curve first.
        x = mapping.evaluate(curves[3], x) if curves[3:] else x
        found = [mapping.evaluate(curve, x) for curve in curves[:3]]
        return constant(found * (3 // len(found))).value

    rows = [heights(low + share * (high - low)) for share in SHARES]
    along = f("divide", f("subtract", value, low), high - low)
    curved: Term = Table(rows, along)
    if mapping.extend == "EXTRAPOLATED":
        beyond = f("minimum", along, 0), f("maximum", f("subtract", along, 1), 0)
        for (first, second), reach in zip((rows[:2], rows[-2:]), beyond, strict=True):
            slope = constant([(b - a) * TABLE_STEPS for a, b in zip(first, second, strict=True)])
            curved = f("multiply_add", reach, slope, curved)
    return f("mix", value, curved, share)


def _contrast(given: NodeInputs, output: Any) -> Term:
    color, brightness, contrast = given.shown
    offset = f("multiply_add", contrast, -0.5, brightness)
    return f("maximum", f("multiply_add", color, f("add", contrast, 1), offset), 0)


def _attribute(given: NodeInputs, output: Any) -> Term:
    given.choice("attribute_type", ["geometry"])
    if output.identifier == "Alpha":
        return ONE
    grid = GridLookup(given.node.attribute_name)
    return f("mean", grid) if output.type == "VALUE" else grid


def _separate(given: NodeInputs, output: Any) -> Term:
    if given.node.type == "SEPARATE_COLOR":
        given.choice("mode", ["rgb"])
    return _part(given.shown[0], list(given.node.outputs).index(output))


def _combine(given: NodeInputs, output: Any) -> Term:
    if given.node.type == "COMBINE_COLOR":
        given.choice("mode", ["rgb"])
    return f("combine", *given.shown)


def _coordinates(given: NodeInputs, output: Any) -> Term:
    node, name = given.node, output.identifier
    if name == "Object" and node.object:
        rows = node.object.matrix_world.inverted_safe()[:3]
        parts = (f("add", f("dot_product", Place("world"), constant(r)), r[3]) for r in rows)
        return f("combine", *parts)
    if name == "Location":
        return constant(given.reader.owner.translation)
    if space := {"Generated": "generated", "Object": "object", "Position": "world"}.get(name):
        return Place(space)
    return given.refuse(f", whose {output.name} is used", "use Generated, Object or Position")


def _mapped(kind: str, vector: Term, location: Term, rotation: Term, scale: Term) -> Term:
    if kind == "TEXTURE":
        return f("divide", f("turn_back", f("subtract", vector, location), rotation), scale)
    if kind == "NORMAL":
        return f("normalize", f("turn", f("divide", vector, scale), rotation))
    turned = f("turn", f("multiply", vector, scale), rotation)
    return f("add", turned, location) if kind == "POINT" else turned


def _mapping(given: NodeInputs, output: Any) -> Term:
    return _mapped(given.node.vector_type, *given.each("Vector", "Location", "Rotation", "Scale"))


def _texture_place(given: NodeInputs) -> Term:
    """Return where a texture is looked up, with the mapping that it has in the sidebar."""
    own = given.node.texture_mapping
    parts = [constant(each) for each in (own.translation, own.rotation, own.scale)]
    return (
        given.place if parts == [ZERO, ZERO, ONE] else _mapped(own.vector_type, given.place, *parts)
    )


def _noise(given: NodeInputs, output: Any) -> Term:
    names = "W Scale Detail Roughness Lacunarity Offset Gain Distortion"
    inputs = _texture_place(given), *given.each(*names.split())
    kinds = "fbm multifractal hybrid_multifractal ridged_multifractal hetero_terrain"
    choices = int(given.node.noise_dimensions[0]), given.place_of("noise_type", kinds)
    channels = [f("noise", *inputs, choices=(*choices, given.node.normalize, n)) for n in range(3)]
    return channels[0] if output.type == "VALUE" else f("combine", *channels)


def _voronoi(given: NodeInputs, output: Any) -> Term:
    names = "W Scale Detail Roughness Lacunarity Smoothness Exponent Randomness"
    inputs = _texture_place(given), *given.each(*names.split())
    outputs, feature = ["Distance", "Color", "Position"], "f1 f2 smooth_f1 distance_to_edge"
    choices = [
        given.place_of("voronoi_dimensions", "2d 3d 4d") + 2,
        given.place_of("feature", feature),
    ]
    metric = given.place_of("distance", "euclidean manhattan chebychev minkowski")
    choices += [metric * (choices[1] != 3), compat.IS_5, given.node.normalize]
    if output.identifier not in outputs:
        return given.refuse(f", whose {output.name} is used", "use Distance, Color or Position")
    found = f("voronoi", *inputs, choices=[*choices, outputs.index(output.identifier)])
    return _part(found, 0) if output.type == "VALUE" else found


def _gradient(given: NodeInputs, output: Any) -> Term:
    kinds = "linear quadratic easing diagonal radial spherical quadratic_sphere"
    return f("gradient", _texture_place(given), choices=[given.place_of("gradient_type", kinds)])


def _wave(given: NodeInputs, output: Any) -> Term:
    names = "Scale", "Distortion", "Detail", "Detail Scale", "Detail Roughness", "Phase Offset"
    has_rings = given.node.wave_type == "RINGS"
    axis = "XYZ".find(given.node.rings_direction if has_rings else given.node.bands_direction) % 4
    choices = has_rings, axis, given.place_of("wave_profile", "sin saw tri")
    return f("wave", _texture_place(given), *given.each(*names), choices=choices)


def _inverted(given: NodeInputs, output: Any) -> Term:
    share, color = given.shown
    return f("mix", color, f("subtract", 1, color), share)


NODES: dict[str, Translate] = {
    **dict.fromkeys(("VALUE", "RGB"), lambda given, output: constant(output.default_value)),
    **dict.fromkeys(("MATH", "VECT_MATH"), _math),
    **dict.fromkeys(("MIX", "MIX_RGB"), _mix),
    **dict.fromkeys(("CURVE_FLOAT", "CURVE_RGB", "CURVE_VEC"), _curves),
    **dict.fromkeys(("SEPXYZ", "SEPARATE_COLOR"), _separate),
    **dict.fromkeys(("COMBXYZ", "COMBINE_COLOR"), _combine),
    **dict.fromkeys(("TEX_COORD", "NEW_GEOMETRY", "OBJECT_INFO"), _coordinates),
    "VOLUME_INFO": lambda given, output: GridLookup(output.identifier.lower()),
    "ATTRIBUTE": _attribute,
    "CLAMP": _clamp,
    "MAP_RANGE": _map_range,
    "VALTORGB": _ramp,
    "BLACKBODY": lambda given, output: black_body(*given.shown),
    "RGBTOBW": lambda given, output: f("luminance", *given.shown),
    "INVERT": _inverted,
    "GAMMA": lambda given, output: f("gamma", *given.shown),
    "BRIGHTCONTRAST": _contrast,
    "MAPPING": _mapping,
    "TEX_NOISE": _noise,
    "TEX_VORONOI": _voronoi,
    "TEX_GRADIENT": _gradient,
    "TEX_WAVE": _wave,
}
