"""What an artist can set on a card's material. Each back end makes its inputs from this table."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..spec.manifest import Manifest
from .values import Operand, Value, constant


class Control(NamedTuple):
    key: str
    group: str
    default: Any  # A number, or a linear color.
    tooltip: str
    limits: tuple[float, float] = (0, 1)

    @property
    def is_color(self) -> bool:
        return isinstance(self.default, tuple)

    @property
    def label(self) -> str:
        return self.key.replace("_", " ").title()

    @property
    def pascal(self) -> str:
        return self.label.replace(" ", "")

    @property
    def camel(self) -> str:
        return self.key[0] + self.pascal[1:]


def all_controls(book: Manifest) -> list[Control]:
    """Return every control, whether or not it does anything to this flipbook."""
    return [
        Control("fade_out", "Ending", book.fade_out, "Fade out over this fraction of its life"),
        Control("soft_border", "Border", 0.15, "Fade toward a cut over this fraction of the card"),
        Control("fire_opacity", "Fire", book.fire_opacity, "Set how much fire hides behind it"),
        Control("recolor", "Heat", 0, "Give the fire the three colors below, by its heat"),
        Control("cool_color", "Heat", (0, 0.01, 1), "Color the coolest fire"),
        Control("warm_color", "Heat", (0.01, 0.32, 1), "Color the fire in between"),
        Control("hot_color", "Heat", (0.69, 1, 1), "Color the hottest fire"),
        Control("softness", "Edge", 0, "Widen the edge by this fraction of the spread", (0, 2)),
        Control("thickness", "Edge", 0, "Grow the shape, or shrink it; -1 dissolves it", (-1, 1)),
        Control("outline", "Edge", 0, "Draw a line this fraction of the spread wide"),
        Control("outline_color", "Edge", (0, 0, 0), "Color the outline"),
        Control("glow", "Edge", 0, "Add light around it, for this fraction of the spread"),
        Control("glow_color", "Edge", (1, 1, 1), "Color the glow"),
    ]


def controls_of(book: Manifest) -> list[Control]:
    has: dict[str, object] = {"Ending": not book.ladder, "Fire": not book.sdf, "Edge": book.sdf}
    has |= {"Heat": "heat" in book.passes, "Border": book.cut_sides}
    return [control for control in all_controls(book) if has[control.group]]


def look_of(
    book: Manifest, given: Callable[[Control], Value | None] = lambda control: None
) -> dict[str, Value]:
    """Return all that a Player can be told. What is not `given` stays as it was baked."""
    fixed: dict[str, Operand] = {"loop": bool(book.period), "motion": 1, "blend_cells": 1}
    fixed |= {control.key: control.default for control in all_controls(book)}
    own = {control.key: value for control in controls_of(book) if (value := given(control))}
    return {key: constant(value) for key, value in fixed.items()} | own
