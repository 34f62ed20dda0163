"""What to type into each engine's stock player."""

from __future__ import annotations

from ..spec.kinds import is_compressible
from ..spec.manifest import Manifest
from ..spec.sets import SetList
from .curves import curves_name
from .engines import ENGINES
from .engines.templates import seconds, take_seconds

ANY_ENGINE = "Any Engine"


def typed_values(manifest: Manifest) -> dict[str, dict[str, str]]:
    m, grid, card = manifest, (manifest.columns, manifest.rows), manifest.card
    # Stock players blend the grid's last cell into its first, so spare cells break a loop.
    end = len(m.times) if m.period and len(m.times) == m.columns * m.rows else len(m.times) - 1
    # BC5 keeps only red and green, and the other layouts hold vectors in blue and alpha too.
    compression = " or BC5" if is_compressible("motion", m.motion.layout) else ""
    tables = {
        ANY_ENGINE: {
            "Grid": f"{m.columns} x {m.rows}, with {len(m.times)} cells used",
            "Length": f"{seconds(m):.4g} s" + (", looping" if m.period else ""),
            "Strength": f"{m.motion.strength:.6g} cells a step; red is right and green is up",
            "Motion layout": m.motion.layout,
            "Alpha": m.color.alpha,
            "Card": f"{card.width:.4g} x {card.height:.4g} m",
            "Pivot": f"{-card.left / card.width:.4g}, {-card.bottom / card.height:.4g} of the card,"
            " from its lower left",
            "Motion texture": f"sRGB off, bilinear, uncompressed{compression}",
        }
    }
    if m.variants:
        tables[ANY_ENGINE]["Variants"] = (
            f"{m.variant_count}. Add {m.variant_cells} cells to the frame for each"
        )
    if m.variants and m.variants.lengths:
        lengths = ", ".join(f"{each:.4g}" for each in take_seconds(m))
        tables[ANY_ENGINE]["Lengths"] = f"{lengths} s, for each action and seed in turn"
    if m.sdf:
        tables[ANY_ENGINE] |= {
            "Distance field": "sRGB off, uncompressed. Its edge is at 0.5, and 1 is inside",
            "Spread": f"{m.sdf.spread:.6g} cell widths, on each side of the edge",
        }
    if m.sdf and m.sdf.fades:
        tables[ANY_ENGINE]["Fade"] = "Multiply the result by the distance field's green"
    for stock in filter(None, (engine.stock for engine in ENGINES.values())):
        limit = stock.limit(grid, m.motion.layout, bool(m.sdf))
        tables[stock.title] = {"Cannot play it": limit} if limit else stock.values(m, end)
        if m.varies and not limit:
            tables[stock.title]["Curves"] = (
                f"This flipbook is not evenly timed or framed. Drive the frame, the size and the"
                f" offset over the particle's life by the linear keys in {curves_name(m)}."
            )
    return tables


def readme(name: str, manifest: Manifest) -> str:
    engine, tables = ENGINES[name], typed_values(manifest)
    lines = [*engine.steps(manifest), "", "The shaders and scripts here are CC0."]
    for title in [ANY_ENGINE, engine.stock.title] if engine.stock else [ANY_ENGINE]:
        lines += ["", title, *(f"  {label}: {value}" for label, value in tables[title].items())]
    return "\n".join(lines) + "\n"


def set_readme(name: str, record: SetList) -> str:
    lines = [*ENGINES[name].set_steps(record), "Each member's folder has a README of its own."]
    lines += ["", "The shaders and scripts here are CC0.", "", "Members"]
    return "\n".join([*lines, *(f"  {n}: {label}" for n, label in enumerate(record.labels))]) + "\n"
