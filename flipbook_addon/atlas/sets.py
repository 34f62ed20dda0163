"""What a set's members have in common: one window, and on request one atlas."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..imaging.cutout import around_all
from ..imaging.grid import Grid
from ..imaging.motion import Motion
from ..imaging.window import enclosing
from ..sources.protocol import Footage
from ..spec.job import Layout
from ..spec.manifest import Variants
from . import crop
from .assembly import Flipbook, described
from .light import atlases_of
from .plan import Plan

Item = TypeVar("Item")


def with_one_window(plans: Sequence[Plan], footage: Footage, layout: Layout) -> list[Plan]:
    """Give every plan the first one's size, pivot and storage, and a window that holds them all."""
    first, gutter = plans[0], max(plan.gutter for plan in plans)
    content, window = enclosing(plan.content for plan in plans), first.window
    assert content
    if gutter:
        window = crop.window_around(content, gutter, footage, first.cell, layout)

    def shared(plan: Plan) -> Plan:
        placement = replace(first.placement, notes=plan.placement.notes)
        return replace(
            plan,
            window=window,
            gutter=gutter,
            content=content,
            placement=placement,
            storage=first.storage,
        )

    return [shared(plan) for plan in plans]


def _padded(items: Sequence[Item], count: int) -> list[Item]:
    return [*items, *[items[-1]] * (count - len(items))]


def stacked(books: Sequence[Flipbook], name: str, views: int) -> Flipbook:
    """One flipbook with a band of rows for each of `books`, one strength, and one range a pass."""
    first, cells = books[0], len(books[0].layers.grid)
    fields = cells * (2 if first.motion.dual else 1)
    motion = Motion([f for b in books for f in _padded(b.motion.fields, fields)], first.motion.dual)
    every_cell = [cell for book in books for cell in _padded(book.layers.cells, cells)]
    grid = Grid(first.manifest.columns, first.manifest.rows * len(books))
    layers = replace(first.layers, cells=every_cell, grid=grid)
    atlases, passes, light = atlases_of(layers)  # They must share one table of weights.
    if not light:
        atlases["color"] = np.vstack([book.textures["color"].texels for book in books])
    corners = [corner for book in books for corner in book.manifest.cutout or ()]
    lengths = [book.manifest.length for book in books]
    manifest = replace(
        first.manifest,
        name=name,
        rows=grid.rows,
        passes=passes,
        light=light,
        variants=Variants(len(books), views, lengths if len(set(lengths)) > 1 else None),
        cutout=around_all(corners) if corners else None,
        quality=None,
        fade_out=max(book.manifest.fade_out for book in books),
    )
    return described(manifest, atlases, motion, layers)
