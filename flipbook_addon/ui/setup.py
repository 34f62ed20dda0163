"""Operators that get a scene ready: its list of flipbooks, their lists of names, and presets."""

from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

import bpy
from bl_operators.presets import AddPresetBase
from bl_ui.utils import PresetPanel
from bpy.types import Context

from ..blender import properties
from ..spec.job import kinds_of, plain_kinds
from ..spec.kinds import AOV, LETTERS, PASSES, listed_passes
from ..spec.options import joined, listed
from ..spec.settings import Settings
from ..spec.settling import packed_channels
from . import paths
from .feedback import Operator


class FLIPBOOK_OT_add(Operator):
    """Add another flipbook to this scene, starting from the current one's settings"""

    bl_idname = "flipbook.add"
    bl_label = "Add Flipbook"
    bl_options = {"UNDO"}

    def run(self, context: Context) -> None:
        stored = paths.scene_of(context).flipbook
        if not stored.entries:
            properties.copy(stored.only, stored.entries.add())
            stored.entries[0].name, stored.index = paths.name_of(stored.only), 0
        taken, stem = {paths.name_of(book) for book in stored.entries}, paths.name_of(stored.active)
        place = list(stored.entries).index(stored.active)
        added = stored.entries.add()
        properties.copy(stored.entries[place], added)
        added.name = next(name for n in count(2) if (name := f"{stem}_{n}") not in taken)
        stored.index = len(stored.entries) - 1


class FLIPBOOK_OT_remove(Operator):
    """Remove this flipbook's settings. Its files are kept"""

    bl_idname = "flipbook.remove"
    bl_label = "Remove Flipbook"
    bl_options = {"UNDO"}

    @classmethod
    def why_not(cls, context: Context) -> str:
        several = len(paths.scene_of(context).flipbook.entries) > 1
        return "" if several else "A scene keeps at least one flipbook"

    def run(self, context: Context) -> None:
        stored = paths.scene_of(context).flipbook
        stored.entries.remove(list(stored.entries).index(stored.active))
        stored.index = min(stored.index, len(stored.entries) - 1)


class FLIPBOOK_OT_toggle_pass(Operator):
    bl_idname = "flipbook.toggle_pass"
    bl_label = "Toggle Pass"
    bl_options = {"UNDO", "INTERNAL"}

    name: bpy.props.StringProperty()  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: Context, own: Any) -> str:
        return PASSES.get(own.name, "Bake this AOV")

    def run(self, context: Context) -> None:
        book = paths.book_of(context)
        book.passes = ",".join(sorted(set(listed_passes(book.passes)) ^ {self.name}))


class FLIPBOOK_OT_toggle_action(Operator):
    """Bake this action as a flipbook of its own, over its own range"""

    bl_idname = "flipbook.toggle_action"
    bl_label = "Toggle Action"
    bl_options = {"UNDO", "INTERNAL"}

    name: bpy.props.StringProperty()  # type: ignore[valid-type]

    def run(self, context: Context) -> None:
        book = paths.book_of(context)
        book.actions = joined(sorted(set(listed(book.actions)) ^ {self.name}))


def channel_words(book: Any) -> list[str]:
    """What each channel of the packed texture copies, such as motion.r."""
    channels = packed_channels(properties.settings_of(book))
    return [f"{kind}.{LETTERS[channel]}" for kind, channel in channels]


@lru_cache(maxsize=8)  # Blender needs the strings to outlive the call.
def _channel_items(kinds: tuple[str, ...]) -> list[tuple[str, str, str]]:
    items = [("NONE", "None", "Leave this channel out")]
    for kind in kinds:
        name = kind.removeprefix(AOV).replace("_", " ").title()
        letters = {"motion": "rg", "sdf": "r", "depth": "r"}.get(kind, LETTERS)
        items += [(f"{kind}.{letter}", f"{name} {letter.upper()}", "") for letter in letters]
    return items


def _channel_sources(owner: Any, context: Context) -> list[tuple[str, str, str]]:
    book = paths.book_of(context)
    passes = kinds_of(Settings(passes=book.passes, output=book.output).pass_names)
    return _channel_items(tuple(plain_kinds(passes, book.sdf)))


class FLIPBOOK_OT_set_channel(Operator):
    """Choose what this channel of the packed texture copies"""

    bl_idname = "flipbook.set_channel"
    bl_label = "Set Channel"
    bl_options = {"UNDO", "INTERNAL"}

    place: bpy.props.IntProperty(min=0, max=3)  # type: ignore[valid-type]
    source: bpy.props.EnumProperty(items=_channel_sources)  # type: ignore[valid-type]

    def run(self, context: Context) -> None:
        words = channel_words(book := paths.book_of(context))
        words[self.place : self.place + 1] = [] if self.source == "NONE" else [self.source]
        book.channels = ",".join(words)


class FLIPBOOK_PT_presets(PresetPanel, bpy.types.Panel):
    bl_label = "Flipbook Presets"
    preset_subdir = "flipbook"
    preset_operator = "script.execute_preset"
    preset_add_operator = "flipbook.add_preset"


class FLIPBOOK_OT_add_preset(AddPresetBase, bpy.types.Operator):  # type: ignore[misc]
    """Save these settings as a preset, or remove one"""

    bl_idname = "flipbook.add_preset"
    bl_label = "Add Flipbook Preset"
    preset_menu = "FLIPBOOK_PT_presets"
    preset_subdir = "flipbook"

    def add(self, context: Context, filepath: str) -> None:
        """What is unset stays unset, since a source may then suggest its own value."""
        book = paths.book_of(context)
        lines = ["book = bpy.context.scene.flipbook.active", "book.reset()"]
        for name in filter(book.is_property_set, properties.IN_PRESETS):
            value = getattr(book, name)
            value = tuple(value) if name in ("atlas", "grid", "cell") else value
            lines.append(f"book.{name} = {value!r}")
        Path(filepath).write_text("\n".join(["import bpy", "", *lines, ""]), encoding="utf-8")


CLASSES = (
    FLIPBOOK_OT_add,
    FLIPBOOK_OT_remove,
    FLIPBOOK_OT_toggle_pass,
    FLIPBOOK_OT_toggle_action,
    FLIPBOOK_OT_set_channel,
    FLIPBOOK_PT_presets,
    FLIPBOOK_OT_add_preset,
)
