"""Optical depth toward distant lights, by running sums on a lattice that is lined up with them."""

from __future__ import annotations

import numpy as np

from ...imaging.arrays import Image
from .bricks import Bricks
from .lattice import Lattice


def _sum_along(extinction: Bricks, axis: int, below: Image, above: Image) -> None:
    """Write the depth down `axis`, and that up it. Each is laid out as `by_brick`, less channels.

    They may be one array, which then holds `above`.
    """
    lattice = extinction.lattice
    values, below, above = (
        np.moveaxis(a, axis + 2, 0) for a in (extinction.by_brick[..., 0], below, above)
    )
    half_step = np.float32(np.linalg.norm(lattice.matrix[:3, axis]) / 2)
    for node in range(1, len(values)):
        below[node] = below[node - 1] + (values[node - 1] + values[node]) * half_step
    # Each brick adds those before it in its own line. Empty ones add nothing, and are not there.
    across = [lattice.cells[other] for other in range(3) if other != axis]
    order = np.lexsort((lattice.cells[axis], *across))
    line = (across[0] + across[1] * lattice.shape[0 if axis else 1])[order]
    slots = tuple(each[order] for each in lattice.slots)
    sums = np.concatenate(
        [np.zeros_like(below[0, 0, :1]), np.cumsum(below[-1][slots], 0, np.float64)]
    )
    starts, ends = (sums[np.searchsorted(line, line, side)] for side in ("left", "right"))
    before, whole = np.zeros_like(below[0]), np.zeros_like(below[0])
    before[slots], whole[slots] = sums[:-1] - starts, ends - starts
    below += before
    np.subtract(whole, below, out=above)


def _resampled(extinction: Bricks, axes: Image) -> Bricks:
    """On a lattice with the same first node, whose steps are the columns of `axes`."""
    matrix = extinction.lattice.matrix.copy()
    matrix[:3, :3] = axes
    return Bricks.filled(Lattice.covering(matrix, [extinction.lattice.boxes]), 1, extinction.at)


def toward_sun(extinction: Bricks, direction: Image) -> Bricks:
    """One channel. The lattice is sheared, which keeps its layers and blurs less than a turn."""
    axes = extinction.lattice.matrix[:3, :3].copy()
    in_nodes = extinction.lattice.inverse[:3, :3] @ direction
    axis = int(np.argmax(np.abs(in_nodes)))
    axes[:, axis] = direction / abs(in_nodes[axis])
    sheared = _resampled(extinction, axes)
    depths = Bricks.zeros(sheared.lattice, 1)
    _sum_along(sheared, axis, *[depths.by_brick[..., 0]] * 2)
    return depths


def along_axes(extinction: Bricks, axes: Image) -> Bricks:
    """Six channels: toward each unit column of `axes`, and then toward their opposites."""
    turned = _resampled(extinction, axes * extinction.lattice.spacing)
    depths = Bricks.zeros(turned.lattice, 6)
    for axis in range(3):
        _sum_along(turned, axis, depths.by_brick[..., axis + 3], depths.by_brick[..., axis])
    return depths
