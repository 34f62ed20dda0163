"""Add > Flipbook Effect."""

from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

import bpy
from bpy.types import Context

from ..blender import properties
from ..spec.effects import STARTERS
from . import look
from .feedback import Operator


def _free_name(stem: str) -> str:
    """One that no flipbook of this file has, since they share a folder."""
    taken = {book.name for scene in bpy.data.scenes for book in properties.books(scene)}
    names = (f"{stem}_{n}" if n > 1 else stem for n in count(1))
    return next(name for name in names if name not in taken)


def _choose_our_tab(area: Any, tries: int) -> None:
    """A sidebar has no tabs until it has been drawn."""
    with suppress(ReferenceError):
        for region in (each for each in area.regions if each.type == "UI"):
            with suppress(AttributeError, TypeError):
                region.active_panel_category = "Flipbook"
                region.tag_redraw()
                return
        if tries:
            bpy.app.timers.register(partial(_choose_our_tab, area, tries - 1), first_interval=0.1)


class FLIPBOOK_OT_add_effect(Operator):
    bl_idname = "flipbook.add_effect"
    bl_label = "Add Flipbook Effect"
    bl_options = {"UNDO"}

    effect: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="Effect", items=[(name, *words) for name, words in STARTERS.items()]
    )

    @classmethod
    def description(cls, context: Context, own: Any) -> str:
        return f"{STARTERS[own.effect][1]}, in a scene of its own"

    @classmethod
    def why_not(cls, context: Context) -> str:
        return "" if context.mode == "OBJECT" else "Go to Object Mode first"

    def run(self, context: Context) -> None:
        from ..effects import catalog  # Only now, so that enabling stays quick.

        label, before = STARTERS[self.effect][0], properties.source_scene(context.scene)
        scene: Any = bpy.data.scenes.new(label)
        name, book = _free_name(label.lower().replace(" ", "_")), scene.flipbook.active
        properties.store(book, catalog.build(self.effect, scene) | {"name": name})
        book.out = before.flipbook.active.out  # type: ignore[attr-defined]
        if context.window:
            context.window.scene = scene
        if context.area and context.area.type == "VIEW_3D" and not bpy.app.background:
            view: Any = context.space_data
            view.show_region_ui, view.region_3d.view_perspective = True, "CAMERA"
            _choose_our_tab(context.area, 20)
            look.start(scene, live=True)


class FLIPBOOK_MT_effects(bpy.types.Menu):
    bl_label = "Flipbook Effect"

    def draw(self, context: Context) -> None:
        self.layout.operator_enum(FLIPBOOK_OT_add_effect.bl_idname, "effect")


def add_menu_entry(menu: Any, context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu("FLIPBOOK_MT_effects", icon="OUTLINER_OB_VOLUME")


CLASSES = FLIPBOOK_OT_add_effect, FLIPBOOK_MT_effects
