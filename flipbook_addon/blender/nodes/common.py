"""The node groups that every flipbook in a file shares. Together they are the engine's formula."""

from __future__ import annotations

from typing import Any

from .graph import COLOR, FLOAT, VECTOR, Graph, Port, Value, shared_group

CORNERS = {"Lower Left": (0, 0), "Lower Right": (1, 0), "Upper Left": (0, 1), "Upper Right": (1, 1)}


@shared_group(
    "Flipbook Time",
    {"Phase": FLOAT, "Loop": Port("Bool"), "Steps": FLOAT, "Cells": FLOAT},
    {"Cell": FLOAT, "Next Cell": FLOAT, "Blend": FLOAT},
)
def time(g: Graph, given: Any) -> dict[str, Value]:
    """Find the two cells to show at a phase from 0 to 1, and how far between them it is."""
    held = g.math("ADD", given["Phase"], 0, label="Hold", clamp=True)
    wrapped = g.math("FRACT", given["Phase"], label="Wrap")
    phase = g.mix("FLOAT", given["Loop"], held, wrapped, "Hold or Wrap")
    position = g.math("MULTIPLY", phase, given["Steps"], label="Position in Cells")
    last = g.math("SUBTRACT", given["Steps"], 1, label="Last Step")
    cell = g.math("MINIMUM", g.math("FLOOR", position), last, label="Cell")
    following = g.math("ADD", cell, 1)
    inside = g.math("LESS_THAN", following, given["Cells"], label="Not Past the End")
    return {
        "Cell": cell,
        "Next Cell": g.math("MULTIPLY", following, inside, label="Next Cell"),
        "Blend": g.math("SUBTRACT", position, cell, label="Blend"),
    }


@shared_group(
    "Flipbook Atlas UV",
    {"UV": VECTOR, "Cell": FLOAT, "Grid": VECTOR, "Atlas Size": VECTOR},
    {"UV": VECTOR},
)
def atlas_uv(g: Graph, given: Any) -> dict[str, Value]:
    """Find a point of one cell in the atlas, and keep it inside that cell."""
    texel = g.vector("DIVIDE", given["Grid"], given["Atlas Size"], label="One Texel")
    inset = g.vector("SCALE", texel, 0.5, label="Half a Texel")
    limit = g.vector("SUBTRACT", 1, inset)
    inside = g.vector("MINIMUM", g.vector("MAXIMUM", given["UV"], inset), limit, label="Clamp")
    columns, rows, _ = g.split(given["Grid"], "Columns and Rows")
    # The half keeps a GPU's rounding from dropping the first cell of a row into the row above.
    centered = g.math("ADD", given["Cell"], 0.5)
    row = g.math("FLOOR", g.math("DIVIDE", centered, columns), label="Row from Top")
    column = g.math("SUBTRACT", given["Cell"], g.math("MULTIPLY", row, columns), label="Column")
    upward = g.math("SUBTRACT", g.math("SUBTRACT", rows, 1), row, label="Row from Bottom")
    placed = g.vector("ADD", inside, g.join(column, upward, label="Cell Corner"))
    return {"UV": g.vector("DIVIDE", placed, given["Grid"], label="Atlas UV")}


@shared_group(
    "Flipbook Warp",
    {
        **{"UV": VECTOR, "Blend": FLOAT, "Strength": FLOAT},
        **{"Motion": VECTOR, "Next Motion": VECTOR},
    },
    {"UV": VECTOR, "Next UV": VECTOR},
)
def warp(g: Graph, given: Any) -> dict[str, Value]:
    """Push the first cell forward along its vectors, and pull the next one back."""

    def moved(stored: str, amount: Value, label: str) -> Value:
        motion = g.vector("MULTIPLY_ADD", given[stored], (2, 2, 0), (-1, -1, 0), label="Decode")
        reach = g.math("MULTIPLY", amount, given["Strength"], label="Distance")
        return g.vector("MULTIPLY_ADD", motion, reach, given["UV"], label=label)

    return {
        "UV": moved("Motion", g.math("MULTIPLY", given["Blend"], -1, label="-t"), "Look Back"),
        "Next UV": moved(
            "Next Motion", g.math("SUBTRACT", 1, given["Blend"], label="1 - t"), "Look Ahead"
        ),
    }


@shared_group(
    "Flipbook Channel Pair",
    {"Color": COLOR, "Alpha": FLOAT, "Use Second": FLOAT},
    {"Motion": VECTOR},
)
def channel_pair(g: Graph, given: Any) -> dict[str, Value]:
    """Take a vector from red and green, or from blue and alpha."""
    second = g.join(g.split(given["Color"])[2], given["Alpha"], label="Blue and Alpha")
    return {"Motion": g.mix("VECTOR", given["Use Second"], given["Color"], second)}


@shared_group(
    "Flipbook Texels",
    {"UV": VECTOR, "Atlas Size": VECTOR},
    {**dict.fromkeys(CORNERS, VECTOR), "Fraction": VECTOR},
)
def texels(g: Graph, given: Any) -> dict[str, Value]:
    """Find the four texels around a point."""
    position = g.vector("MULTIPLY_ADD", given["UV"], given["Atlas Size"], -0.5, label="In Texels")
    corner = g.vector("FLOOR", position)
    centers = {
        name: g.vector(
            "DIVIDE",
            g.vector("ADD", corner, (x + 0.5, y + 0.5, 0)),
            given["Atlas Size"],
            label=name,
        )
        for name, (x, y) in CORNERS.items()
    }
    return {**centers, "Fraction": g.vector("SUBTRACT", position, corner, label="Fraction")}


@shared_group(
    "Flipbook Mix",
    {"Blend": FLOAT, "Color": COLOR, "Alpha": FLOAT, "Next Color": COLOR, "Next Alpha": FLOAT},
    {"Color": COLOR, "Alpha": FLOAT},
)
def mix(g: Graph, given: Any) -> dict[str, Value]:
    """Mix color and alpha as they are stored, as an engine does."""
    return {
        "Color": g.mix("RGBA", given["Blend"], given["Color"], given["Next Color"], "Color"),
        "Alpha": g.mix("FLOAT", given["Blend"], given["Alpha"], given["Next Alpha"], "Alpha"),
    }


def mixed(g: Graph, label: str, share: Value, first: Any, second: Any) -> Any:
    """Mix two nodes' Color and Alpha outputs."""
    inputs = {"Blend": share, "Color": first["Color"], "Alpha": first["Alpha"]}
    inputs |= {"Next Color": second["Color"], "Next Alpha": second["Alpha"]}
    return g.group(mix(), label, inputs)
