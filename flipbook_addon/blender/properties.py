"""Settings as a .blend stores them: Blender properties made from `settings.py`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import bpy
from bpy import props
from bpy.types import Context

from ..spec.names import DEFAULT_OUT, name_from
from ..spec.options import AUTO, Option
from ..spec.settings import OPTIONS, Settings
from ..spec.surroundings import SURROUNDINGS
from .nodes import card, inspecting
from .shading import takes_light

TYPES: Any = bpy.types
OPTIONAL = [name for name, option in OPTIONS.items() if option.default is None]
CUSTOM = "CUSTOM"
MEMORIES = ("64KB", "128KB", "256KB", "512KB", "1MB", "2MB", "4MB", "8MB", "16MB")
# A preset holds how a flipbook is made, and not what it is made from.
OF_ONE_SOURCE = ("name", "frames", "actions", "view_layer", "device")
OF_A_STARTER = "renderer", "loop", "lit", "passes"  # A starter effect is made for these.
IN_PRESETS = [
    *(
        name
        for name, option in OPTIONS.items()
        if not (option.block or option.only in ("pack", "vdb") or name in OF_ONE_SOURCE)
    ),
    "use_atlas",
    "use_auto_grid",
    "use_cell_height",
]


def _property(option: Option) -> Any:
    shared: dict[str, Any] = {"name": option.label, "description": option.tooltip, "options": set()}
    default: Any = option.example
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
        default = (default[0],) * 2 if option.form == "size" else default
        return props.IntVectorProperty(
            size=2, default=default, min=int(low), max=int(high), **shared
        )
    if isinstance(default, bool):
        return props.BoolProperty(default=default, **shared)
    if isinstance(default, int):
        return props.IntProperty(default=default, min=int(low), max=int(high), **shared)
    if isinstance(default, float):
        return props.FloatProperty(
            default=default, min=low, max=high, precision=3 if 0 < low < 0.01 else 2, **shared
        )
    if option.is_path:
        shared |= {"subtype": "FILE_PATH", "options": {"PATH_SUPPORTS_BLEND_RELATIVE"}}
    return props.StringProperty(default=default, **shared)


class FlipbookSettings(bpy.types.PropertyGroup):
    """One flipbook: every option, and its output folder."""

    def reset(self) -> None:
        """Go back to the defaults, so that a preset keeps nothing of the one before it."""
        scene: Any = self.id_data
        for name in IN_PRESETS:
            if not (scene.flipbook.controls and name in OF_A_STARTER):
                self.property_unset(name)

    def aim_at(self, engine: str) -> None:
        """Start again for this engine, with a lit card if the scene has something to light."""
        self.reset()
        self.engine, scene = engine, cast(Any, self.id_data)
        if not scene.flipbook.controls and takes_light(scene):
            self.lit = True


STORED = {
    **{name: _property(option) for name, option in OPTIONS.items()},
    **{
        f"use_{name}": props.BoolProperty(
            name=OPTIONS[name].label, description=OPTIONS[name].tooltip, options=set()
        )
        for name in OPTIONAL
    },
    "use_auto_grid": props.BoolProperty(
        name="Automatic Grid",
        description="Choose the columns and rows that play best",
        options=set(),
    ),
    "use_cell_height": props.BoolProperty(
        name="Custom Height",
        description="Set the cell's height instead of following the camera's frame",
        options=set(),
    ),
    "source_kind": props.EnumProperty(
        name="Source",
        description="Choose what the flipbook is made from",
        items=[
            ("bake", "Scene", "Render this scene"),
            ("pack", "Video or Images", "Take a video, a sheet or a numbered sequence"),
            ("vdb", "VDB Files", "Draw a .vdb file or sequence, with no scene"),
        ],
        options=set(),
    ),
    "shows_custom_memory": props.BoolProperty(options={"HIDDEN"}),
    "source": props.StringProperty(
        name="Source",
        description="Pack this video or sheet, or the sequence that this frame or folder holds",
        subtype="FILE_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    ),
    "vdb": props.StringProperty(
        name="File",
        description="Bake the sequence that this .vdb file is a frame of",
        subtype="FILE_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    ),
    "out": props.StringProperty(
        name="Folder",
        description="Write the flipbook to this folder",
        subtype="DIR_PATH",
        default=f"//{DEFAULT_OUT}",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    ),
}


def _memory_choice(book: Any) -> int:
    if book.shows_custom_memory or (book.memory and book.memory not in MEMORIES):
        return 1
    return 2 + MEMORIES.index(book.memory) if book.memory else 0


def _choose_memory(book: Any, choice: int) -> None:
    book.memory = ["", book.memory or "384KB", *MEMORIES][choice]
    book.shows_custom_memory = choice == 1


def _grid_choice(book: Any) -> int:
    return 1 if book.use_auto_grid else 2 * book.is_property_set("grid")


def _choose_grid(book: Any, choice: int) -> None:
    book.use_auto_grid = choice == 1
    _set_by_hand(book, "grid", choice == 2)


def _set_by_hand(book: Any, name: str, is_by_hand: bool) -> None:
    """A number that is left to Flipbook is stored as no value at all."""
    if name == "cell" and not is_by_hand:
        book.use_cell_height = False
    if is_by_hand:
        setattr(book, name, getattr(book, name))
    else:
        book.property_unset(name)


def _automatic(name: str) -> Any:
    return props.BoolProperty(
        name="Automatic",
        description="Let Flipbook choose it",
        get=lambda book: not book.is_property_set(name),
        set=lambda book, is_automatic: _set_by_hand(book, name, not is_automatic),
        options=set(),
    )


# Those after STORED store nothing. They show stored ones in the artist's terms.
FlipbookSettings.__annotations__ = {
    **STORED,
    **{f"auto_{name}": _automatic(name) for name, each in OPTIONS.items() if each.words == [AUTO]},
    "grid_choice": props.EnumProperty(
        name="Grid",
        description="Choose the columns and rows of cells",
        items=[
            ("DEFAULT", "Default", "Give each frame a cell, unless there is a budget or an engine"),
            ("AUTO", "Auto", "Find the columns and rows that play best"),
            (CUSTOM, "Custom", "Set the columns and rows"),
        ],
        get=_grid_choice,
        set=_choose_grid,
        options=set(),
    ),
    "memory_choice": props.EnumProperty(
        name="Memory",
        description="Choose the most GPU memory for all the textures, with their mips",
        items=[
            (
                "NONE",
                "Automatic",
                "Take what the engine usually gets, or what your own sizes need",
                0,
            ),
            *((size, f"{size[:-2]} {size[-2:]}", "", 2 + n) for n, size in enumerate(MEMORIES)),
            (CUSTOM, "Custom", "Type a size", 1),
        ],
        get=_memory_choice,
        set=_choose_memory,
        options=set(),
    ),
}


class SceneFlipbooks(bpy.types.PropertyGroup):
    """A panel cannot add an entry while it draws, so `only` serves until there is a list."""

    @property
    def active(self) -> Any:
        stored: Any = source_scene(self.id_data).flipbook
        found = books(stored.id_data)
        return found[min(max(stored.index, 0), len(found) - 1)]


def _slow_down(stored: Any, context: Context) -> None:
    if "flipbook_span" in stored.id_data:
        card.set_speed(stored.id_data, stored.slow_motion)


def _restyle(stored: Any, context: Context) -> None:
    if "flipbook_span" in stored.id_data:
        inspecting.restyle(stored.id_data)


SceneFlipbooks.__annotations__ = {
    "only": props.PointerProperty(type=FlipbookSettings),
    "entries": props.CollectionProperty(type=FlipbookSettings),
    "index": props.IntProperty(name="Flipbook", description="Choose a flipbook", options=set()),
    "member": props.IntProperty(min=0, options={"HIDDEN"}),  # Of a set, the one that is shown.
    "controls": props.PointerProperty(type=bpy.types.Object),  # A starter effect's.
    # The rest are used in the preview scene only.
    "background": props.EnumProperty(
        name="Background",
        description="Choose what is behind the card, and the light that goes with it",
        items=[(name, around.label, "") for name, around in SURROUNDINGS.items()],
        update=_restyle,
        options=set(),
    ),
    "is_lit": props.BoolProperty(
        name="Lit",
        description="Show the lit card that the game's ready scene has, and not the unlit one",
        default=True,
        update=_restyle,
        options=set(),
    ),
    "sun": props.FloatVectorProperty(
        name="Sun",
        description="Drag to move the sun. Drag past the ball's edge to put it behind the card",
        subtype="DIRECTION",
        get=lambda stored: card.sun_direction(stored.id_data),
        set=lambda stored, direction: card.turn_sun(stored.id_data, direction),
        options=set(),
    ),
    "view": props.EnumProperty(
        name="View",
        items=[(name, name.title(), tooltip) for name, tooltip in inspecting.VIEWS.items()],
        update=_restyle,
        options=set(),
    ),
    "outlines": props.BoolProperty(
        name="Cell Outline",
        description="Draw the border of the cell that is showing",
        update=_restyle,
        options=set(),
    ),
    "baked_scene": props.PointerProperty(type=bpy.types.Scene),
    "slow_motion": props.FloatProperty(
        name="Speed",
        description="Play in slow motion, which shows what happens between cells",
        default=0.25,
        min=0.02,
        max=1,
        update=_slow_down,
        options=set(),
    ),
}


def books(scene: Any) -> list[Any]:
    return list(scene.flipbook.entries) or [scene.flipbook.only]


def source_scene(scene: Any) -> Any:
    """The scene to bake, also while the preview scene is showing."""
    return scene.flipbook.baked_scene or scene


def name_of(book: Any, blend: Path) -> str:
    return book.name or name_from(blend.stem or "untitled")


def absolute(path: str, blend: Path) -> Path:
    """Resolve a path from the panel. A file that was never saved borrows the user's home."""
    beside = blend.parent if blend.is_absolute() else Path.home()
    found = bpy.path.abspath(path or f"//{DEFAULT_OUT}", start=str(beside))
    return Path(os.path.normpath(beside / Path(bpy.path.native_pathsep(found)).expanduser()))


def copy(source: Any, target: Any) -> None:
    for name in STORED:
        if source.is_property_set(name):
            setattr(target, name, getattr(source, name))


def takes(kind: str, option: Option) -> bool:
    is_of_the_scene = option.block or option.name in ("renderer", "view_layer", "actions", "seeds")
    return option.only in ("", kind) or (
        (kind, option.only) == ("vdb", "bake") and not is_of_the_scene
    )


def chosen(book: Any, kind: str) -> dict[str, Any]:
    """The options that the artist set, of those that `kind` takes: "bake", "pack" or "vdb"."""
    values = {}
    for name, option in OPTIONS.items():
        is_set = getattr(book, f"use_{name}") if name in OPTIONAL else book.is_property_set(name)
        value = getattr(book, name)
        if name == "grid" and book.use_auto_grid:
            is_set, value = True, AUTO
        elif name == "cell":
            is_set = is_set or book.use_cell_height
            value = value[0], value[1] if book.use_cell_height else 0
        elif option.block:
            value = value.name if value else ""
        elif option.is_path and value:
            value = str(absolute(value, Path(bpy.data.filepath)))
        elif isinstance(value, float):
            # Blender's floats are single precision, and would fall just outside their limits.
            value = float(f"{value:.6g}")
        if is_set and value != "" and takes(kind, option):
            values[name] = tuple(value) if option.form and value != AUTO else value
    return values


def store(book: Any, options: Mapping[str, Any]) -> None:
    """Set the options as an artist would, so that `chosen` gives them back."""
    for name, value in options.items():
        if kind := OPTIONS[name].block:
            value = getattr(bpy.data, f"{kind.lower()}s").get(value)
        elif name in OPTIONAL:
            setattr(book, f"use_{name}", bool(value))
            value = value or OPTIONS[name].usual
        if name == "grid":
            book.use_auto_grid = value == AUTO
        if value in OPTIONS[name].words:
            book.property_unset(name)
            continue
        if name == "cell":
            book.use_cell_height = bool(value[1])
        if OPTIONS[name].form == "size":  # A height of 0 was left out.
            value = value[0], value[1] or value[0]
        setattr(book, name, value)


def settings_of(book: Any, kind: str = "bake") -> Settings:
    return Settings().changed(**chosen(book, kind))


def register() -> None:
    bpy.utils.register_class(FlipbookSettings)
    bpy.utils.register_class(SceneFlipbooks)
    TYPES.Scene.flipbook = props.PointerProperty(type=SceneFlipbooks)
    TYPES.Object.flipbook_blur_group = props.StringProperty(
        name="Blur Group", description="Blur objects with the same group name as one", options=set()
    )
    TYPES.Object.flipbook_blur = props.EnumProperty(
        name="Blur",
        description="Choose the shutter of this object and its children",
        items=[
            ("PARENT", "Inherit", "Use the parent's shutter, or else the flipbook's"),
            ("OWN", "Own Shutter", "Keep the shutter open for as long as is set here"),
            ("SHARP", "Sharp", "Show only the cell's own moment"),
        ],
        options=set(),
    )
    TYPES.Object.flipbook_shutter = _property(OPTIONS["shutter"])


def unregister() -> None:
    del TYPES.Object.flipbook_blur, TYPES.Object.flipbook_shutter
    del TYPES.Object.flipbook_blur_group, TYPES.Scene.flipbook
    bpy.utils.unregister_class(SceneFlipbooks)
    bpy.utils.unregister_class(FlipbookSettings)
