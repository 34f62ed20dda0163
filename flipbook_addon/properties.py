"""Settings as a .blend stores them: Blender properties made from `settings.py`."""

from __future__ import annotations

from typing import Any

import bpy
from bpy import props

from .arguments import DEFAULT_OUT
from .settings import OPTIONS, Option

TYPES: Any = bpy.types
# What an option that can be left out shows while it is off.
PLACEHOLDERS = {"frames": (1, 48), "sheet_grid": (8, 8)}


def _property(option: Option) -> Any:
    shared: dict[str, Any] = {"name": option.label, "description": option.tooltip, "options": set()}
    default: Any = PLACEHOLDERS[option.name] if option.default is None else option.default
    low, high = option.limits
    if option.choices:
        items = [
            (value, option.choice_label(value), tooltip, number)
            for number, (value, tooltip) in enumerate(option.choices.items())
        ]
        return props.EnumProperty(items=items, default=default, **shared)
    if option.block:
        return props.PointerProperty(type=getattr(bpy.types, option.block), **shared)
    if option.form:
        low = 0 if option.form == "size" else low
        return props.IntVectorProperty(
            size=2, default=default, min=int(low), max=int(high), **shared
        )
    if isinstance(default, bool):
        return props.BoolProperty(default=default, **shared)
    if isinstance(default, int):
        return props.IntProperty(default=default, min=int(low), max=int(high), **shared)
    if isinstance(default, float):
        return props.FloatProperty(default=default, min=low, max=high, **shared)
    return props.StringProperty(default=default, **shared)


class FlipbookSettings(bpy.types.PropertyGroup):
    """One flipbook: every option, and its output folder."""


FlipbookSettings.__annotations__ = {
    **{name: _property(option) for name, option in OPTIONS.items()},
    **{
        f"use_{name}": props.BoolProperty(
            name=OPTIONS[name].label, description=OPTIONS[name].tooltip, options=set()
        )
        for name in PLACEHOLDERS
    },
    "out": props.StringProperty(
        name="Folder",
        description="Write the flipbook to this folder",
        subtype="DIR_PATH",
        default=f"//{DEFAULT_OUT}",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    ),
}


class SceneFlipbooks(bpy.types.PropertyGroup):
    """A panel cannot add an entry while it draws, so `only` serves until there is a list."""


SceneFlipbooks.__annotations__ = {
    "only": props.PointerProperty(type=FlipbookSettings),
    "entries": props.CollectionProperty(type=FlipbookSettings),
    "index": props.IntProperty(name="Flipbook", description="Choose a flipbook", options=set()),
}


def books(scene: Any) -> list[Any]:
    return list(scene.flipbook.entries) or [scene.flipbook.only]


def active(scene: Any) -> Any:
    found = books(scene)
    return found[min(max(scene.flipbook.index, 0), len(found) - 1)]


def chosen(book: Any, kind: str) -> dict[str, Any]:
    """The options that the artist set, of those that a bake or a pack takes."""
    values = {}
    for name, option in OPTIONS.items():
        is_set = (
            getattr(book, f"use_{name}") if name in PLACEHOLDERS else book.is_property_set(name)
        )
        if is_set and option.only in ("", kind):
            value = getattr(book, name)
            if option.block:
                value = value.name if value else ""
            # Blender's floats are single precision, and would fall just outside their limits.
            value = option.parse(option.text(value)) if isinstance(value, float) else value
            values[name] = tuple(value) if option.form else value
    return values


def register() -> None:
    bpy.utils.register_class(FlipbookSettings)
    bpy.utils.register_class(SceneFlipbooks)
    TYPES.Scene.flipbook = props.PointerProperty(type=SceneFlipbooks)
    TYPES.Object.flipbook_blur_group = props.StringProperty(
        name="Blur Group", description="Blur objects with the same group name as one", options=set()
    )


def unregister() -> None:
    del TYPES.Object.flipbook_blur_group, TYPES.Scene.flipbook
    bpy.utils.unregister_class(SceneFlipbooks)
    bpy.utils.unregister_class(FlipbookSettings)
