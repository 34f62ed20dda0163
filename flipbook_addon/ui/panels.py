"""The Flipbook tab of the 3D view's sidebar."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import Any

import bpy
import bpy.utils.previews
from bpy.types import Context, UILayout

from ..blender import checks, compat, properties
from ..blender.nodes.material import suns
from ..errors import FlipbookError
from ..export.engines import stock_limit
from ..files.cache import size_text
from ..progress import time_left
from ..spec import estimate, report
from ..spec.kinds import AOV, PASSES, SIX_WAY, listed_passes
from ..spec.settings import OPTIONS, Settings
from . import job, paths
from .bake import FLIPBOOK_OT_bake
from .feedback import paragraph
from .setup import FLIPBOOK_PT_presets

PAIR_LABELS = {"grid": ("Columns", "Rows"), "range": ("Start", "End"), "size": ("Width", "Height")}
_thumbnails: Any = None


def forget_thumbnails() -> None:
    global _thumbnails
    if _thumbnails is not None:
        bpy.utils.previews.remove(_thumbnails)
        _thumbnails = None


def _thumbnail(path: Path) -> int:
    global _thumbnails
    key = f"{path}:{path.stat().st_mtime_ns}"
    if _thumbnails is None or key not in _thumbnails:
        forget_thumbnails()
        _thumbnails = bpy.utils.previews.new()
        _thumbnails.load(key, str(path), "IMAGE", force_reload=True)
    return _thumbnails[key].icon_id


def _draw_passes(column: Any, book: Any) -> None:
    chosen = listed_passes(book.passes)
    aovs = [AOV + aov.name for layer in book.id_data.view_layers for aov in layer.aovs]
    grid = column.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    for name in dict.fromkeys([*PASSES, *aovs, *chosen]):
        text = name.title() if name in PASSES else name.removeprefix(AOV)
        grid.operator("flipbook.toggle_pass", text=text, depress=name in chosen).name = name


def _draw_option(layout: UILayout, book: Any, name: str) -> None:
    option, column = OPTIONS[name], layout.column(align=True)
    if option.needs:
        column.active = bool(getattr(book, option.needs)) and getattr(book, option.needs) != "none"
    if option.default is None:
        column.prop(book, f"use_{name}")
        if not getattr(book, f"use_{name}"):
            return
    if name == "grid":
        column.prop(book, "use_auto_grid")
    if name in ("grid", "cell") and (book.use_auto_grid or (name == "cell" and book.use_atlas)):
        return
    if name == "cell":
        column.prop(book, name, index=0, text="Cell Width" if book.use_cell_height else "Cell Size")
        row = column.row(align=True, heading="Height")
        row.prop(book, "use_cell_height", text="")
        if book.use_cell_height:
            row.prop(book, name, index=1, text="")
    elif option.form:
        for index, label in enumerate(PAIR_LABELS[option.form]):
            column.prop(book, name, index=index, text=label)
    elif name == "passes":
        _draw_passes(column, book)
    elif name == "channels":
        column.prop(book, name, placeholder="motion.rg,normal.rg")
    elif name == "view_layer":
        column.prop_search(book, name, book.id_data, "view_layers")
    else:
        column.prop(book, name)


def _draw_section(layout: Any, book: Any, section: str) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    for name, option in OPTIONS.items():
        if option.section == section:
            _draw_option(layout, book, name)


class Sidebar(bpy.types.Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Flipbook"


class FLIPBOOK_PT_main(Sidebar):
    bl_label = "Flipbook"

    def draw_header_preset(self, context: Context) -> None:
        FLIPBOOK_PT_presets.draw_panel_header(self.layout)

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        scene, book = paths.scene_of(context), paths.book_of(context)
        self._draw_actions(context, scene)
        if scene.flipbook.entries:
            row = layout.row()
            stored = scene.flipbook
            row.template_list("UI_UL_list", "flipbooks", stored, "entries", stored, "index", rows=2)
            buttons = row.column(align=True)
            buttons.operator("flipbook.add", text="", icon="ADD")
            buttons.operator("flipbook.remove", text="", icon="REMOVE")
        else:
            row = layout.row(align=True)
            row.prop(book, "name", text="", placeholder=paths.name_of(book))
            row.operator("flipbook.add", text="", icon="ADD")
        layout.prop(book, "out", text="")
        settings = layout.column()
        settings.use_property_split, settings.use_property_decorate = True, False
        for name in ("atlas", "grid", "cell", "quality", "engine", "review", "loop", "frames"):
            _draw_option(settings, book, name)
        self._draw_estimate(context, scene, book)
        layout.operator("flipbook.set_up_camera", icon="CAMERA_DATA")

    def _draw_actions(self, context: Any, scene: Any) -> None:
        layout: Any = self.layout
        status, row = job.status, layout.row(align=True)
        row.scale_y = 1.5
        if job.is_running():
            row.operator("flipbook.cancel", icon="CANCEL")
            left = time_left(status.seconds_left) or f"{status.fraction:.0%}"
            layout.progress(factor=status.fraction, text=f"{status.stage}, {left}")
        else:
            row.operator("flipbook.bake", icon="RENDER_ANIMATION")
            if len(scene.flipbook.entries) > 1:
                row.operator("flipbook.bake_all")
        row = layout.row(align=True)
        row.operator("flipbook.preview", icon="PLAY")
        row.operator("flipbook.compare")
        if scene != context.scene:
            if context.scene.get("flipbook_compares"):
                layout.prop(context.scene.flipbook, "slow_motion", slider=True)
            elif lamps := suns(context.scene):
                layout.column().prop(lamps[0], "rotation_euler", text="Sun")
            layout.operator("flipbook.leave_preview", icon="LOOP_BACK")
        if not job.is_running() and (reason := FLIPBOOK_OT_bake.why_not(context)):
            paragraph(layout, context, reason, "INFO")
        for error in status.errors:
            paragraph(layout.box(), context, error, "ERROR")
        for note in status.notes:
            paragraph(layout, context, note, "INFO")

    def _draw_estimate(self, context: Any, scene: Any, book: Any) -> None:
        try:
            settings = Settings().changed(**properties.chosen(book, "bake"))
        except FlipbookError:
            return  # The reason is shown under the Bake button.
        first, last = checks.frame_range(scene, settings)
        column = self.layout.box().column(align=True)
        column.scale_y = 0.8
        for line in estimate.lines(settings, compat.frame_aspect(scene.render), first, last):
            column.label(text=line)
        if limit := stock_limit(
            settings.engine, settings.grid, settings.motion_layout, settings.sdf
        ):
            paragraph(self.layout, context, limit, "INFO")


class Part(Sidebar):
    bl_parent_id = "FLIPBOOK_PT_main"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        _draw_section(self.layout, paths.book_of(context), self.bl_label)


class FLIPBOOK_PT_result(Sidebar):
    bl_parent_id = "FLIPBOOK_PT_main"
    bl_label = "Result"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not paths.why_no_result(context)

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        path = paths.result_of(context)
        if not (manifest := paths.peek(path)):
            return
        column = layout.column(align=True)
        for line in report.brief(manifest):
            paragraph(column, context, line)
        if (atlas := path.parent / manifest.color.file).is_file():
            layout.template_icon(_thumbnail(atlas), scale=7)
        for variant, kind in (("lit", "normal"), ("six-way", SIX_WAY[0])):
            if kind in manifest.passes:
                text = f"Preview {variant.title()}"
                layout.operator("flipbook.preview", text=text, icon="LIGHT_SUN").variant = variant
        layout.operator("flipbook.open_folder", icon="FILE_FOLDER")


class FLIPBOOK_PT_source(Part):
    bl_label = "Source"


class FLIPBOOK_PT_textures(Part):
    bl_label = "Textures"


class FLIPBOOK_PT_card(Part):
    bl_label = "Card"


class FLIPBOOK_PT_distance(Part):
    bl_label = "Distance Field"


class FLIPBOOK_PT_passes(Part):
    bl_label = "Passes"


class FLIPBOOK_PT_blur(Part):
    bl_label = "Motion Blur"

    def draw(self, context: Context) -> None:
        Part.draw(self, context)
        if context.object and paths.book_of(context).blur == "objects":
            self.layout.prop(context.object, "flipbook_blur_group", placeholder=context.object.name)


class FLIPBOOK_PT_camera(Part):
    bl_label = "Camera"


class FLIPBOOK_PT_pack(Part):
    bl_label = "Pack Images"

    def draw(self, context: Context) -> None:
        self.layout.prop(paths.book_of(context), "source", text="", placeholder="Frame or Sheet")
        Part.draw(self, context)
        self.layout.operator("flipbook.pack", icon="RENDERLAYERS")


class FLIPBOOK_PT_reuse(Part):
    bl_label = "Reuse"

    def draw(self, context: Context) -> None:
        self.layout.operator("flipbook.import_flipbook", icon="IMPORT")
        self.layout.operator("flipbook.scatter", icon="PARTICLES")
        self.layout.operator("flipbook.follow_sun", icon="LIGHT_SUN")
        self.layout.operator("flipbook.save_asset", icon="ASSET_MANAGER")
        layout: Any = self.layout
        if sys.platform == "win32":
            for shell, name in (("POWERSHELL", "PowerShell"), ("COMMAND_PROMPT", "Command Prompt")):
                text = f"Copy for {name}"
                layout.operator("flipbook.copy_command", text=text, icon="CONSOLE").shell = shell
        else:
            layout.operator("flipbook.copy_command", icon="CONSOLE")


class FLIPBOOK_PT_cache(Part):
    bl_label = "Render Cache"

    def draw(self, context: Context) -> None:
        size = paths.cache_size(int(time.monotonic() / 10))
        self.layout.label(text=f"Kept Renders: {size_text(size)}")
        self.layout.operator("flipbook.clear_cache", icon="TRASH")


CLASSES = (
    FLIPBOOK_PT_main,
    FLIPBOOK_PT_result,
    FLIPBOOK_PT_source,
    FLIPBOOK_PT_textures,
    FLIPBOOK_PT_card,
    FLIPBOOK_PT_distance,
    FLIPBOOK_PT_passes,
    FLIPBOOK_PT_blur,
    FLIPBOOK_PT_camera,
    FLIPBOOK_PT_pack,
    FLIPBOOK_PT_reuse,
    FLIPBOOK_PT_cache,
)
