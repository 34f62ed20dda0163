"""Nodes for format 2, where cells are unevenly timed or each has its own part of the card.

Shader nodes have no arrays, and curves and ramps are sampled too coarsely. So each step adds its
own part of a piecewise linear function.
"""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from ...spec.manifest import Manifest
from .graph import FLOAT, VECTOR, Graph, Port, Value, fill_group


def fill_timing(tree: Any, manifest: Manifest) -> None:
    """From a share of the animation, to the phase at which even cells would show the same."""

    def body(g: Graph, given: Any) -> dict[str, Value]:
        held = g.math("ADD", given["Phase"], 0, label="Hold", clamp=True)
        left = g.mix("FLOAT", given["Loop"], held, g.math("FRACT", given["Phase"]), "Hold or Wrap")
        even: Value = 0
        for start, end in pairwise(manifest.knots):
            share = g.math("DIVIDE", left, end - start, clamp=True)
            left = g.math("MULTIPLY_ADD", share, start - end, left)
            even = g.math("MULTIPLY_ADD", share, 1 / manifest.steps, even)
        return {"Phase": even}

    fill_group(tree, {"Phase": FLOAT, "Loop": Port("Bool")}, {"Phase": FLOAT}, body)


def fill_windows(tree: Any, manifest: Manifest) -> None:
    """From the card's UV to the cell's, at a position that counts cells."""
    corners = [(left, 1 - top - height, 0) for left, top, _, height in manifest.places]
    sizes = [(width, height, 1) for _, _, width, height in manifest.places]

    def body(g: Graph, given: Any) -> dict[str, Value]:
        left, values = given["Position"], [corners[0], sizes[0]]
        for step in range(manifest.steps):
            share = g.math("ADD", left, 0, clamp=True)
            left = g.math("SUBTRACT", left, share)
            for index, keys in enumerate((corners, sizes)):
                change = tuple(b - a for a, b in zip(*keys[step : step + 2], strict=True))
                values[index] = g.vector("MULTIPLY_ADD", share, change, values[index])
        uv = g.vector("DIVIDE", g.vector("SUBTRACT", given["UV"], values[0]), values[1])
        x, y, _ = g.split(g.vector("ABSOLUTE", g.vector("SUBTRACT", uv, 0.5)), "From the Center")
        return {"UV": uv, "Inside": g.math("LESS_THAN", g.math("MAXIMUM", x, y), 0.5)}

    fill_group(tree, {"UV": VECTOR, "Position": FLOAT}, {"UV": VECTOR, "Inside": FLOAT}, body)
