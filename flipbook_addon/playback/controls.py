"""What an artist can set on a card's material. Each back end makes its inputs from this table."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..spec.manifest import Manifest
from .values import Operand, Value, constant

USUAL_SMOKE = 0.5, 0.5, 0.5  # For a flipbook whose own was not measured.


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
    measure, smoke = (
        "heat" if book.has_fire else "brightness",
        tuple(book.smoke_color or USUAL_SMOKE),
    )
    return [
        Control("erosion", "Erosion", 0, "Dissolve it, thin parts first"),
        Control("fade_out", "Erosion", book.fade_out, "Erode it over this fraction of its life"),
        Control("variety", "Particles", 0, "Give each particle its own flip, start and pace"),
        Control("soft_border", "Border", 0.15, "Fade toward a cut over this fraction of the card"),
        Control("fire_opacity", "Fire", book.fire_opacity, "Set how much fire hides behind it"),
        Control("gradient", "Gradient", 0, f"Give it the colors below, by its {measure}"),
        Control("cool_color", "Gradient", (0, 0.01, 1), f"Color it where its {measure} is least"),
        Control("warm_color", "Gradient", (0.01, 0.32, 1), "Color what is in between"),
        Control("hot_color", "Gradient", (0.69, 1, 1), f"Color it where its {measure} is greatest"),
        Control("smoke_color", "Smoke", smoke, "With the gradient, give the smoke this color"),
        Control("softness", "Edge", 0, "Widen the edge by this fraction of the spread", (0, 2)),
        Control("thickness", "Edge", 0, "Grow the shape, or shrink it; -1 dissolves it", (-1, 1)),
        Control("outline", "Edge", 0, "Draw a line this fraction of the spread wide"),
        Control("outline_color", "Edge", (0, 0, 0), "Color the outline"),
        Control("glow", "Edge", 0, "Add light around it, for this fraction of the spread"),
        Control("glow_color", "Edge", (1, 1, 1), "Color the glow"),
    ]


def controls_of(book: Manifest) -> list[Control]:
    has: dict[str, object] = {"Fire": not book.sdf, "Edge": book.sdf, "Border": book.cut_sides}
    has |= {"Erosion": not book.ladder, "Particles": not book.ladder, "Smoke": book.has_fire}
    return [control for control in all_controls(book) if has.get(control.group, True)]


def look_of(
    book: Manifest, given: Callable[[Control], Value | None] = lambda control: None
) -> dict[str, Value]:
    """Return all that a Player can be told. What is not `given` stays as it was baked."""
    fixed: dict[str, Operand] = {"loop": bool(book.period), "motion": 1, "blend_cells": 1}
    fixed["worn"] = 0  # More erosion, which an engine works out for each card or particle.
    fixed |= {control.key: control.default for control in all_controls(book)}
    own = {control.key: value for control in controls_of(book) if (value := given(control))}
    return {key: constant(value) for key, value in fixed.items()} | own
