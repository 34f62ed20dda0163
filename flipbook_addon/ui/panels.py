"""The Flipbook tab of the 3D view's sidebar."""

import sys
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
import bpy.utils.previews
from bpy.types import Context

from ..blender import checks, properties
from ..blender.nodes import card
from ..errors import FlipbookError
from ..export.engines import stock_limit
from ..files.cache import size_text
from ..progress import time_left
from ..spec import estimate, report
from ..spec.effects import CONTROLS
from ..spec.job import Render
from ..spec.settings import SECTIONS, Settings
from . import glimpse, job, look, paths
from .bake import (
    FLIPBOOK_OT_bake,
    FLIPBOOK_OT_bake_vdb,
    FLIPBOOK_OT_export,
    FLIPBOOK_OT_pack,
    why_not_voxels,
)
from .feedback import paragraph
from .fields import draw_section
from .setup import FLIPBOOK_PT_presets

# By the kind of source: its operator, its path, and what that path is.
SOURCES = {
    "bake": (FLIPBOOK_OT_bake, "", ""),
    "pack": (FLIPBOOK_OT_pack, "source", "Video, Sheet or Frame"),
    "vdb": (FLIPBOOK_OT_bake_vdb, "vdb", "Any Frame"),
}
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


@lru_cache(maxsize=1)
def _advice(scene: Any, settings: Settings, render: Render, second: int) -> list[str]:
    """It walks every material, which is too slow to do at each redraw of a large scene."""
    return [why_not_voxels(scene, render), *checks.advice(scene, settings)]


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
        if scene == context.scene and book.source_kind == "bake":
            self._draw_look(context, scene)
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
        settings.prop(book, "source_kind")
        _, path, placeholder = SOURCES[book.source_kind]
        if path:
            settings.prop(book, path, text="File", placeholder=placeholder)
        draw_section(settings, book, "Main")
        if book.source_kind == "bake":
            self._draw_estimate(context, scene, book)

    def _draw_actions(self, context: Any, scene: Any) -> None:
        layout: Any = self.layout
        status, row = job.status, layout.row(align=True)
        row.scale_y, operator = 1.5, SOURCES[scene.flipbook.active.source_kind][0]
        if job.is_running():
            row.operator("flipbook.cancel", icon="CANCEL")
            left = time_left(status.seconds_left) or f"{status.fraction:.0%}"
            layout.progress(factor=status.fraction, text=f"{status.stage}, {left}")
        else:
            row.operator(operator.bl_idname, icon="RENDER_ANIMATION")
            if len(scene.flipbook.entries) > 1:
                row.operator("flipbook.bake_all")
        row = layout.row(align=True)
        row.operator("flipbook.preview")
        row.operator("flipbook.compare")
        export = row.row(align=True)
        export.enabled = not FLIPBOOK_OT_export.why_not(context)
        export.operator_menu_enum("flipbook.export", "target")
        if found := paths.set_of(context):
            label = found.labels[paths.member_of(context, found)]
            layout.menu("FLIPBOOK_MT_members", text=label, translate=False)
        if scene != context.scene:
            self._draw_preview(context)
        if not job.is_running() and (reason := operator.why_not(context)):
            paragraph(layout, context, reason, "INFO")
            if operator is FLIPBOOK_OT_bake and not scene.camera:
                layout.operator("flipbook.set_up_camera", icon="CAMERA_DATA")
        elif not job.is_running() and (reason := paths.why_out_of_date(context)):
            paragraph(layout, context, f"Out of date: {reason}.", "FILE_REFRESH")
        for error in status.errors:
            paragraph(layout.box(), context, error, "ERROR")
        for note in status.notes:
            paragraph(layout, context, note, "INFO")

    def _draw_look(self, context: Any, scene: Any) -> None:
        layout: Any = self.layout
        row, viewer = layout.split(factor=0.7, align=True), look.viewer
        is_waited_for = (
            viewer and viewer.is_busy and not (look.is_live(scene) and glimpse.shown(scene))
        )
        stage = f"{viewer.stage}..." if viewer and is_waited_for else "Render This Frame"
        row.operator("flipbook.render_frame", text=stage, icon="RENDER_STILL")
        row.operator("flipbook.toggle_live", depress=look.is_live(scene))
        for error in viewer.errors if viewer else look.errors:
            paragraph(layout.box(), context, error, "ERROR")
        if picture := glimpse.shown(scene):
            across = context.region.width / context.preferences.system.ui_scale
            layout.template_icon(picture.icon_id, scale=min(across - 55, 512) / 20)
        if (controls := scene.flipbook.controls) and controls.users_scene:
            column = layout.column(align=True)
            for name in (name for name in CONTROLS if name in controls):
                column.prop(controls, f'["{name}"]', text=name, slider=name not in ("Size", "Seed"))

    def _draw_preview(self, context: Any) -> None:
        layout: Any = self.layout
        chosen = context.scene.flipbook
        layout.operator("flipbook.leave_preview", icon="LOOP_BACK")
        layout.row().prop(chosen, "view", expand=True)
        row = layout.row()
        row.prop(chosen, "background", text="")
        row.prop(chosen, "outlines")
        if context.scene.get("flipbook_compares"):
            layout.prop(chosen, "slow_motion", slider=True)
            if not paths.true_frames_of(paths.result_of(context)):
                paragraph(layout, context, "Bake it here to see the true frames too.", "INFO")
        elif any(card.LIT in item for item in card.cards_in(context.scene)):
            row = layout.split(factor=0.5)
            row.prop(chosen, "is_lit")
            ball = row.column()
            ball.active = chosen.is_lit
            ball.prop(chosen, "sun", text="")

    def _draw_estimate(self, context: Any, scene: Any, book: Any) -> None:
        try:
            settings, settled = properties.settings_of(book), paths.job_of(scene, book)
        except FlipbookError:
            return  # The reason is shown under the Bake button.
        column = self.layout.box().column(align=True)
        column.scale_y = 0.8
        for line in estimate.lines(settled):
            column.label(text=line)
        second = int(time.monotonic())
        for note in filter(
            None,
            [
                stock_limit(settled),
                estimate.uncompressed_note(settled),
                *_advice(scene, settings, settled.members[0].render, second),
            ],
        ):
            paragraph(self.layout, context, note, "INFO")


class Subpanel(Sidebar):
    bl_parent_id = "FLIPBOOK_PT_main"
    bl_options = {"DEFAULT_CLOSED"}


class FLIPBOOK_PT_advanced(Subpanel):
    bl_label = "Advanced"

    def draw(self, context: Context) -> None:
        draw_section(self.layout, paths.book_of(context), "Output")


class Section(Subpanel):
    """It shows only for a kind of source that takes some of its options."""

    bl_parent_id = "FLIPBOOK_PT_advanced"

    @classmethod
    def poll(cls, context: Context) -> bool:
        kind, own = paths.book_of(context).source_kind, SECTIONS[cls.bl_label]
        return any(properties.takes(kind, option) for option in own)

    def draw(self, context: Any) -> None:
        draw_section(self.layout, paths.book_of(context), self.bl_label)


class FLIPBOOK_PT_result(Sidebar):
    bl_parent_id = "FLIPBOOK_PT_main"
    bl_label = ""
    bl_options = {"DEFAULT_CLOSED", "HEADER_LAYOUT_EXPAND"}

    def draw_header(self, context: Context) -> None:
        manifest, row = paths.peek(paths.result_of(context)), self.layout.row()
        figure = f": {manifest.quality['played']:.1f} dB" if manifest and manifest.quality else ""
        row.active = not paths.why_out_of_date(context)
        row.label(text=f"Result{figure}")
        row.operator("flipbook.open_atlas", text="Atlas", icon="IMAGE_DATA")

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not paths.why_no_result(context)

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        path = paths.result_of(context)
        if not (manifest := paths.peek(path)):
            return
        layout.active = not paths.why_out_of_date(context)
        row = layout.split(factor=0.3)
        atlas = path.parent / manifest.with_fallbacks().color.file
        row.template_icon(_thumbnail(atlas) if atlas.is_file() else 0, scale=3)
        column = row.column(align=True)
        column.scale_y = 0.8
        for line in report.brief(manifest):
            column.label(text=line)
        for line in paths.sizes_of(context):
            column.label(text=line)
        if manifest.quality:
            paragraph(
                layout, context, report.verdict(manifest.quality, has_field=bool(manifest.sdf))
            )
        layout.operator("flipbook.open_folder", icon="FILE_FOLDER")


class FLIPBOOK_MT_members(bpy.types.Menu):
    """Preview one member of the set"""

    bl_label = "Members"

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        for index, label in enumerate(found.labels if (found := paths.set_of(context)) else ()):
            layout.operator("flipbook.preview", text=label, translate=False).member = index


class FLIPBOOK_PT_blur(Section):
    bl_label = "Motion Blur"

    def draw(self, context: Any) -> None:
        Section.draw(self, context)
        book, item = paths.book_of(context), context.object
        if not item or (book.blur == "none" and book.output != "ladder"):
            return
        box = self.layout.box()
        box.label(text=item.name, icon="OBJECT_DATA", translate=False)
        box.prop(item, "flipbook_blur")
        if item.flipbook_blur == "OWN":
            box.prop(item, "flipbook_shutter", text="Degrees")
        if book.blur == "objects":
            box.prop(item, "flipbook_blur_group", placeholder=item.name)


class FLIPBOOK_PT_camera(Section):
    bl_label = "Camera"

    def draw(self, context: Context) -> None:
        self.layout.operator("flipbook.set_up_camera", icon="CAMERA_DATA")
        Section.draw(self, context)


def _section(label: str) -> type[Section]:
    own = {each.bl_label: each for each in (FLIPBOOK_PT_blur, FLIPBOOK_PT_camera)}
    name = f"FLIPBOOK_PT_{label.split()[0].lower()}"
    return own.get(label) or type(name, (Section,), {"bl_label": label})


class FLIPBOOK_PT_reuse(Subpanel):
    bl_label = "Reuse"

    def draw(self, context: Context) -> None:
        self.layout.operator("flipbook.import_flipbook", icon="IMPORT")
        self.layout.operator_menu_enum("flipbook.add_crowd", "kind", icon="PARTICLES")
        self.layout.operator("flipbook.scatter", icon="PARTICLE_POINT")
        self.layout.operator("flipbook.follow_sun", icon="LIGHT_SUN")
        self.layout.operator("flipbook.save_asset", icon="ASSET_MANAGER")
        layout: Any = self.layout
        if sys.platform == "win32":
            for shell, name in (("POWERSHELL", "PowerShell"), ("COMMAND_PROMPT", "Command Prompt")):
                text = f"Copy for {name}"
                layout.operator("flipbook.copy_command", text=text, icon="CONSOLE").shell = shell
        else:
            layout.operator("flipbook.copy_command", icon="CONSOLE")


class FLIPBOOK_PT_cache(Subpanel):
    bl_label = "Render Cache"

    def draw(self, context: Context) -> None:
        size = paths.cache_size(int(time.monotonic() / 10))
        self.layout.label(text=f"Kept Renders: {size_text(size)}")
        self.layout.operator("flipbook.clear_cache", icon="TRASH")


CLASSES = (
    FLIPBOOK_PT_main,
    FLIPBOOK_MT_members,
    FLIPBOOK_PT_result,
    FLIPBOOK_PT_advanced,
    *(_section(label) for label in SECTIONS if label not in ("Main", "Output")),
    FLIPBOOK_PT_reuse,
    FLIPBOOK_PT_cache,
)
