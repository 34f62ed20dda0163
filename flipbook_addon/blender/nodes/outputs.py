"""What a flipbook's group gives out, from its atlases as they are played: light, and passes."""

from __future__ import annotations

from typing import Any

from ...spec.kinds import AOV, GLOW, SIX_WAY
from ...spec.manifest import Manifest
from . import lighting, looks
from .graph import COLOR, FLOAT, VECTOR, Graph, Port, Value
from .scene_light import scene_light_group

FIRE = "Fire Opacity"


def name_of(kind: str) -> str:
    return f"{kind.removeprefix(AOV)} AOV" if kind.startswith(AOV) else kind.title()


def ports_of(manifest: Manifest) -> dict[str, Port]:
    ports = {"Color": Port("Color", tooltip="Multiplied by alpha"), "Alpha": FLOAT}
    if manifest.lighting == "normal" and "emission" in manifest.passes:
        ports["Fire Alpha"] = Port("Float", tooltip="How much a lit card hides, with its fire")
    ports["Cell UV"] = Port("Vector", tooltip="From 0 to 1 across the cell that shows")
    ports["Vectors"] = Port("Color", tooltip="The motion texture, as it is stored")
    if manifest.sdf:
        ports["Distance"] = Port("Float", tooltip="In cell widths, and negative inside")
    for kind in manifest.passes:
        if kind == SIX_WAY[0]:
            ports["Six-Way"] = Port("Color", tooltip="Its glow, and the light of its own sun")
            ports["Six-Way Alpha"] = FLOAT
            ports["Six-Way Color"] = Port("Color", tooltip="What the scene's lights fall on")
            ports |= {"Six-Way Positive": VECTOR, "Six-Way Negative": VECTOR}
        elif kind == "albedo":
            ports |= {"Albedo": COLOR, "Albedo Alpha": FLOAT}
        elif kind not in (*SIX_WAY, GLOW):
            ports[name_of(kind)] = {"normal": VECTOR, "depth": FLOAT, "heat": FLOAT}.get(
                kind, COLOR
            )
    return ports


def _tinted(g: Graph, given: Any, light: Value) -> Value:
    light = g.vector("MULTIPLY", light, given["Tint"], label="Tint")
    return g.vector("SCALE", light, given["Emission Strength"], label="Brighten")


def _as_scene_light(g: Graph, manifest: Manifest, light: Value, alpha: Value) -> Value:
    group = manifest.view and scene_light_group(manifest.view)
    return g.group(group, inputs={"Light": light, "Alpha": alpha})[0] if group else light


def _recolored(
    g: Graph, given: Any, shown: dict[str, Any], light: Value, *, is_fire: bool
) -> Value:
    """Unless it `is_fire`, only the share of `light` that the fire gives off is changed."""
    if "heat" not in shown:
        return light
    heat, share, _ = g.split(shown["heat"]["Color"], "Heat and Share")
    inputs = {"Light": light, "Heat": heat, "Share": 1 if is_fire else share}
    return g.group(looks.recolored(), inputs=inputs | {k: given[k] for k in looks.RAMP})[0]


def _fire_alpha(g: Graph, given: Any, light: Value, alpha: Value, baked: float) -> Value:
    inputs = {"Light": light, "Alpha": alpha, "Baked": baked, "Wanted": given[FIRE]}
    return g.group(looks.fire_alpha(), inputs=inputs)[0]


def _lit_alpha(g: Graph, given: Any, manifest: Manifest, fire: Value, alpha: Value) -> Value:
    if manifest.lit_fire_hides and not manifest.sdf:
        alpha = _fire_alpha(g, given, fire, alpha, 0)
    return g.math("MULTIPLY", alpha, given["Opacity"])


def _light(g: Graph, given: Any, manifest: Manifest, shown: dict[str, Any]) -> dict[str, Value]:
    light, alpha, more = shown["color"]["Color"], shown["color"]["Alpha"], {}
    light = _recolored(g, given, shown, light, is_fire=False)
    straight = manifest.color.alpha == "straight"
    if manifest.sdf:
        if not straight:
            red, green, blue = g.split(light)
            cover = g.math("MAXIMUM", g.math("MAXIMUM", red, green), blue, clamp=True)
            cover = g.math("MAXIMUM", cover, alpha)
            light = g.vector("DIVIDE", light, cover, label="Unpremultiply")
        (field, kept, _), spread = g.split(shown["sdf"]["Color"]), manifest.sdf.spread
        inputs = {
            "Field": field,
            "Spread": spread,
            "Color": _tinted(g, given, _as_scene_light(g, manifest, light, 1)),
        }
        cut = g.group(looks.edge(), inputs=inputs | {k: given[k] for k in ("UV", *looks.EDGE)})
        light, alpha = cut["Color"], cut["Alpha"]
        if manifest.sdf.fades:
            light = g.vector("SCALE", light, kept, label="Baked Fade")
            alpha = g.math("MULTIPLY", alpha, kept)
        more["Distance"] = g.math("MULTIPLY_ADD", field, -2 * spread, spread, label="Distance")
    else:
        baked = shown["color"]["Color"]
        if straight:
            light, baked = (
                g.vector("SCALE", each, alpha, label="Premultiply") for each in (light, baked)
            )
        light = _tinted(g, given, _as_scene_light(g, manifest, light, alpha))
        alpha = _fire_alpha(g, given, baked, alpha, manifest.fire_opacity)
    light = g.vector("SCALE", light, given["Opacity"], label="Fade")
    return {"Color": light, "Alpha": g.math("MULTIPLY", alpha, given["Opacity"]), **more}


def _passes(g: Graph, given: Any, manifest: Manifest, shown: dict[str, Any]) -> dict[str, Value]:
    rgb, found = {}, {}
    for kind, entry in manifest.passes.items():
        low, high = entry.range
        rgb[kind] = value = shown[kind]["Color"]
        if (low, high) != (0, 1):
            rgb[kind] = value = g.vector("MULTIPLY_ADD", value, high - low, low, label="Range")
        if kind == "normal" and entry.green == "down":
            value = g.vector("MULTIPLY_ADD", value, (1, -1, 1), (0, 1, 0), label="Green Up")
        if kind == "normal":
            value = looks.in_world(g, value)
        elif kind == "heat":
            value = g.split(value)[0]
        elif kind == "albedo":
            value = g.vector("MULTIPLY", value, given["Tint"], label="Tint")
            found["Albedo Alpha"] = g.math("MULTIPLY", shown[kind]["Alpha"], given["Opacity"])
        elif kind == "emission":
            if manifest.lighting == "normal":
                alpha = shown["albedo" if "albedo" in shown else "color"]["Alpha"]
                fire = g.vector("SCALE", value, shown[kind]["Alpha"])
                found["Fire Alpha"] = _lit_alpha(g, given, manifest, fire, alpha)
            value = _recolored(g, given, shown, value, is_fire=True)
            cover = g.math("MULTIPLY", shown[kind]["Alpha"], given["Opacity"])
            if manifest.lighting == "normal":
                value = _as_scene_light(g, manifest, value, 1)
            value = _tinted(g, given, g.vector("SCALE", value, cover, label="Premultiply"))
        if kind not in (*SIX_WAY, GLOW):
            found[name_of(kind)] = value
    if SIX_WAY[0] in rgb:
        inputs = dict(zip(("Positive", "Negative"), map(rgb.get, SIX_WAY), strict=True))
        found |= {f"Six-Way {side}": value for side, value in inputs.items()}
        lit = g.group(lighting.under_own_sun(), inputs=inputs | {k: given[k] for k in lighting.SUN})
        smoke, glow = (
            g.vector("SCALE", manifest.passes[kind].color, shown[kind]["Alpha"], label=label)
            for kind, label in zip(SIX_WAY, ("Smoke", "Glow"), strict=True)
        )
        glow = rgb.get(GLOW, shown["ramp"]["Color"] if "ramp" in shown else glow)
        found["Six-Way Alpha"] = _lit_alpha(g, given, manifest, glow, shown[SIX_WAY[0]]["Alpha"])
        glow = _recolored(g, given, shown, glow, is_fire=True)
        glow = _as_scene_light(g, manifest, glow, 1)
        light = _tinted(g, given, g.vector("MULTIPLY_ADD", lit["Light"], smoke, glow))
        share = g.math("MULTIPLY", given["Opacity"], given["Scene Lights"])
        found["Six-Way Color"] = g.vector(
            "SCALE", g.vector("MULTIPLY", smoke, given["Tint"]), share
        )
        found["Six-Way"] = g.vector("SCALE", light, given["Opacity"], label="Fade")
    return found


def values(g: Graph, given: Any, manifest: Manifest, shown: dict[str, Any]) -> dict[str, Value]:
    """`shown` has each atlas's Color and Alpha by its kind, and a fire's under "ramp"."""
    return _light(g, given, manifest, shown) | _passes(g, given, manifest, shown)
