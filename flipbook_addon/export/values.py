"""What to type into each engine's stock player."""

from collections.abc import Sequence

from ..spec.gpu import size_text, title_of
from ..spec.kinds import GLOW, SIX_WAY
from ..spec.manifest import Manifest
from ..spec.sets import SetList
from .engines import ENGINES
from .engines.templates import LIT_BY, curves_name

ANY_ENGINE, LIGHT_MAPS = "Any Engine", "Light Maps"
FITTED = "Only the exported material plays fitted light. For stock maps, bake the six-way pass."
PACKED = "Only the exported material plays packed cells. For an even grid, set Grid or Crop."
HOLDS = {
    SIX_WAY[0]: ("Positive map", "light from the right, top and back, and the smoke's opacity"),
    SIX_WAY[1]: ("Negative map", "light from the left, bottom and front, and the fire's mask"),
    GLOW: ("Glow", "the fire's colors, which the ramp would not hold. Use it in place of the mask"),
    "normal": ("Normal", "the surface's direction"),
    "albedo": ("Albedo", "the color with no light on it"),
    "emission": ("Emission", "the effect's own light. Multiply it by its alpha"),
}


def _numbers(values: Sequence[float]) -> str:
    return ", ".join(f"{value:.4g}" for value in values)


def _light_maps(manifest: Manifest) -> dict[str, str]:
    passes, rows = manifest.passes, {}
    for kind in filter(passes.__contains__, LIT_BY[manifest.lighting]):
        (label, holds), entry = HOLDS[kind], passes[kind]
        rows[label] = f"{entry.file}, with sRGB {'on' if entry.srgb else 'off'}: {holds}"
        if entry.range[1] != 1:
            rows[f"{label} scale"] = f"{entry.range[1]:.4g} times its RGB"
    if manifest.lighting == "normal":
        return rows | {"Normal's green": passes["normal"].green}
    rows["Smoke color"] = f"{_numbers(passes[SIX_WAY[0]].color)} in linear light"
    if stops := manifest.fire_ramp:
        colors = ("#" + bytes(round(255 * part) for part in stop).hex() for stop in stops)
        return rows | {"Fire ramp": f"{', '.join(colors)} in sRGB, evenly spaced along the mask"}
    if max(fire := passes[SIX_WAY[1]].color) > 1e-3:
        rows["Fire color"] = f"{_numbers(fire)} in linear light, times the mask"
    return rows


def typed_values(manifest: Manifest, curves: str) -> dict[str, dict[str, str]]:
    """Return each label's value, by engine. `curves` says where those of uneven cells are."""
    m, grid, card = manifest, (manifest.columns, manifest.rows), manifest.card
    # Stock players blend the grid's last cell into its first, so spare cells break a loop.
    end = len(m.times) if m.period and len(m.times) == m.columns * m.rows else len(m.times) - 1
    # BC5 keeps only red and green, and the other layouts hold vectors in blue and alpha too.
    compression = " or BC5" if m.motion.layout == "single" else ""
    tables = {
        ANY_ENGINE: {
            "Grid": f"{m.columns} x {m.rows}, with {len(m.times)} cells used",
            "Length": f"{m.seconds:.4g} s" + (", looping" if m.period else ""),
            "Strength": f"{m.motion.strength:.6g} cells a step; red is right and green is up",
            "Motion layout": m.motion.layout,
            "Alpha": m.color.alpha,
            "Card": f"{card.width:.4g} x {card.height:.4g} m",
            "Pivot": f"{-card.left / card.width:.4g}, {-card.bottom / card.height:.4g} of the card,"
            " from its lower left",
            "Motion texture": f"sRGB off, bilinear, uncompressed{compression}",
        }
    }
    if m.packing:
        tables[ANY_ENGINE]["Grid"] += ", for the vectors. The manifest has each cell's rectangle"
    if m.held:
        tables[ANY_ENGINE]["Blending"] = "None. Hold each cell until the next"
    if m.gpu:
        formats = ", ".join(f"{kind} {title_of(name)}" for kind, name in m.gpu.items())
        tables[ANY_ENGINE]["GPU memory"] = f"{size_text(m.memory)} with mips: {formats}"
    if m.variants:
        tables[ANY_ENGINE]["Variants"] = (
            f"{m.variant_count}. Add {m.variant_cells} cells to the frame for each"
        )
    if m.variants and m.variants.lengths:
        lengths = ", ".join(f"{each:.4g}" for each in m.take_seconds)
        tables[ANY_ENGINE]["Lengths"] = f"{lengths} s, for each action and seed in turn"
    if m.sdf:
        tables[ANY_ENGINE] |= {
            "Distance field": "sRGB off, uncompressed. Its edge is at 0.5, and 1 is inside",
            "Spread": f"{m.sdf.spread:.6g} cell widths, on each side of the edge",
        }
    if m.sdf and m.sdf.fades:
        tables[ANY_ENGINE]["Fade"] = "Multiply the result by the distance field's green"
    if m.lighting in LIT_BY:
        tables[LIGHT_MAPS] = _light_maps(m)
        if m.lit_fire_hides:
            tables[LIGHT_MAPS]["Fire opacity"] = f"{m.fire_opacity:.4g}"
    ours = FITTED if m.light else PACKED if m.packing else ""
    for stock in filter(None, (engine.stock for engine in ENGINES.values())):
        limit = ours or stock.limit(grid, m.motion.layout, bool(m.sdf))
        tables[stock.title] = {"Cannot play it": limit} if limit else stock.values(m, end)
        if m.varies and not limit:
            tables[stock.title]["Curves"] = (
                f"This flipbook is not evenly timed or framed. Drive the frame, the size and the"
                f" offset over the particle's life by the linear keys in {curves}."
            )
    return tables


def readme(name: str, manifest: Manifest) -> str:
    engine, tables = ENGINES[name], typed_values(manifest, curves_name(manifest))
    lines = [*engine.steps(manifest), "", "The shaders and scripts here are CC0."]
    for title in filter(
        tables.__contains__, (ANY_ENGINE, LIGHT_MAPS, engine.stock.title if engine.stock else "")
    ):
        lines += ["", title, *(f"  {label}: {value}" for label, value in tables[title].items())]
    return "\n".join(lines) + "\n"


def set_readme(name: str, record: SetList) -> str:
    lines = [*ENGINES[name].set_steps(record), "Each member's folder has a README of its own."]
    lines += ["", "The shaders and scripts here are CC0.", "", "Members"]
    return "\n".join([*lines, *(f"  {n}: {label}" for n, label in enumerate(record.labels))]) + "\n"
