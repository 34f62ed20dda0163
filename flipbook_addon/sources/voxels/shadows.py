"""Optical depth toward distant lights, by running sums on a lattice that is lined up with them."""

from __future__ import annotations

import numpy as np

from ...imaging.arrays import Image
from .bricks import Bricks
from .lattice import Lattice


def _depths(extinction: Bricks, axis: int) -> tuple[Image, Image]:
    """Return two of (bricks, NODES, NODES, NODES): the depth down `axis`, and that up it."""
    lattice = extinction.lattice
    values = np.moveaxis(extinction.each_brick()[..., 0], axis + 1, 0)
    half_step = np.float32(np.linalg.norm(lattice.matrix[:3, axis]) / 2)
    below = np.zeros(values.shape, np.float32)
    for node in range(1, len(values)):
        below[node] = below[node - 1] + (values[node - 1] + values[node]) * half_step
    # Each brick adds those before it in its own line. Empty ones add nothing, and are not there.
    across = [lattice.cells[other] for other in range(3) if other != axis]
    order = np.lexsort((lattice.cells[axis], *across))
    line = (across[0] + across[1] * lattice.shape[0 if axis else 1])[order]
    sums = np.concatenate([np.zeros_like(below[0, :1]), np.cumsum(below[-1, order], 0, np.float64)])
    starts, ends = (sums[np.searchsorted(line, line, side)] for side in ("left", "right"))
    before, whole = np.empty_like(below[0]), np.empty_like(below[0])
    before[order], whole[order] = sums[:-1] - starts, ends - starts
    below += before
    return np.moveaxis(below, 0, axis + 1), np.moveaxis(whole - below, 0, axis + 1)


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
    return Bricks.of(sheared.lattice, _depths(sheared, axis)[1][..., None])


def along_axes(extinction: Bricks, axes: Image) -> Bricks:
    """Six channels: toward each unit column of `axes`, and then toward their opposites."""
    turned = _resampled(extinction, axes * extinction.lattice.spacing)
    below, above = zip(*(_depths(turned, axis) for axis in range(3)), strict=True)
    return Bricks.of(turned.lattice, np.stack([*above, *below], axis=4))
