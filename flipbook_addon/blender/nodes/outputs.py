"""What a flipbook's group gives out: its light, and its passes."""

from collections.abc import Callable, Mapping
from typing import Any

from ...playback.cells import Atlases
from ...playback.surface import along_axes, surface_of
from ...playback.values import Value, maximum, mix, vector
from ...spec.kinds import AOV, GLOW, SIX_WAY
from . import lighting
from .lighting import Shading
from .scene_light import as_scene_light
from .tracing import COLOR, FLOAT, VECTOR, Port

Outputs = dict[str, tuple[Port, Value]]


def outputs_of(
    atlases: Atlases,
    progress: Value,
    look: Mapping[str, Value],
    given: Mapping[str, Value],
    own_group: Callable[[str], Any],
) -> Outputs:
    """Return each output by its name. `own_group` gives a group of this flipbook's own."""
    book, opacity = atlases.book, given["Opacity"]
    tint, lit = (
        given["Tint"] * given["Emission Strength"],
        surface_of(atlases, progress, look, book.lighting),
    )
    unlit, (across, down) = surface_of(atlases, progress, look).color, atlases.uv
    kept, is_by_normal = lit.kept * opacity, book.lighting == "normal"
    light = as_scene_light(book.view, unlit.rgb, unlit.a) * tint * opacity
    found: Outputs = {
        "Color": (Port("Color", tooltip="Multiplied by alpha"), light),
        "Alpha": (FLOAT, unlit.a * opacity),
        "Cell UV": (Port("Vector", tooltip="From 0 to 1 in the cell"), vector(across, 1 - down, 0)),
        "Vectors": (Port("Color", tooltip="As they are stored"), vector(atlases.vectors, 0)),
    }
    if book.sdf:
        distance = (1 - 2 * atlases.played("sdf").r) * book.sdf.spread
        found["Distance"] = Port("Float", tooltip="In cell widths, and negative inside"), distance
    played = {kind: atlases.played(kind) for kind in book.passes}
    ranges = {kind: entry.range for kind, entry in book.passes.items()}
    values = {kind: played[kind].rgb * (high - low) + low for kind, (low, high) in ranges.items()}
    for kind, value in values.items():
        name = f"{kind.removeprefix(AOV)} AOV" if kind.startswith(AOV) else kind.title()
        if kind == "normal":
            is_down = book.passes[kind].green == "down"
            green_up = vector(value.r, 1 - value.g, value.b) if is_down else value
            found[name] = VECTOR, lighting.in_world(green_up)
        elif kind == "albedo":
            painted = lit.paint / maximum(played[kind].a * lit.kept, 1e-6)
            found[name] = (
                COLOR,
                (mix(value, painted, look["gradient"]) if is_by_normal else value) * given["Tint"],
            )
            found["Albedo Alpha"] = FLOAT, played[kind].a * kept
        elif kind == "emission":
            fire = value * played[kind].a
            if is_by_normal:
                fire = as_scene_light(book.view, mix(fire, lit.fire, look["gradient"]))
            found[name] = COLOR, fire * tint * kept
        elif kind not in (*SIX_WAY, GLOW):
            found[name] = (FLOAT, value.r) if kind in ("depth", "heat") else (COLOR, value)
    if is_by_normal and "emission" in values:
        hides = Port("Float", tooltip="How much a lit card hides, with its fire")
        found["Fire Alpha"] = hides, lit.color.a * opacity
    if book.has_baked_light:
        sides = along_axes(book, lit.shading) if book.light else [values[k] for k in SIX_WAY]
        maps = dict(zip(lighting.MAPS, sides, strict=True))
        shading = Shading.fitted(book, lit.shading) if book.light else Shading.of_maps(maps)
        smoke = lit.paint / maximum(shading.sky, 1e-6) * opacity
        fire = as_scene_light(book.view, lit.color.rgb) * opacity
        light = (lighting.under_own_sun(shading, given) * smoke + fire) * tint
        taken = given["Tint"] * given["Scene Lights"]
        shaders = lighting.lit_by_the_scene(
            book, lit.shading, lit.paint * opacity * taken, own_group
        )
        found |= {f"Lit in {name}": (Port("Shader"), each) for name, each in shaders.items()}
        found |= {
            "Six-Way": (Port("Color", tooltip="Its glow, and the light of its own sun"), light),
            "Six-Way Alpha": (FLOAT, lit.color.a * opacity),
            "Six-Way Color": (
                Port("Color", tooltip="What the scene's lights fall on"),
                smoke * taken,
            ),
            **{f"Six-Way {side}": (VECTOR, value) for side, value in maps.items()},
        }
    return found
