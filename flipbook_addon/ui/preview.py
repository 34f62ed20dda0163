"""Operators that show a finished flipbook."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context
from bpy_extras.view3d_utils import region_2d_to_location_3d
from mathutils import Matrix

from ..blender.nodes import card, edits, inspecting
from ..blender.nodes.graph import KEY
from ..blender.nodes.player import existing_player, player_group
from ..spec.kinds import VARIANTS
from ..spec.manifest import read_complete
from . import job, paths
from .feedback import Operator

# How the artist had the view, to put back when they leave the preview.
_view_before: dict[str, Any] = {}


def variant_property() -> Any:
    return bpy.props.EnumProperty(
        name="Material",
        description="Choose how the flipbook is drawn",
        items=[(name, name.title(), tooltip) for name, tooltip in VARIANTS.items()],
        options={"SKIP_SAVE"},
    )


def refresh(path: Path) -> None:
    """Bring this file's materials and preview up to date with a new bake."""
    manifest = read_complete(path)
    if not existing_player(manifest, path.parent):
        return
    player, scene = player_group(manifest, path.parent), card.existing_scene()
    job.status.notes += edits.take_notes()
    if scene and scene.get("flipbook_shown") == player[KEY]:
        card.fit_to(scene, manifest)
    if (truth := paths.true_frames_of(path)) and existing_player(
        kept := read_complete(truth), truth.parent
    ):
        player_group(kept, truth.parent)
    if not bpy.app.background:
        bpy.ops.ed.undo_push(message="Update Flipbook")


def _view(context: Context) -> Any:
    space = context.space_data
    return space if space and space.type == "VIEW_3D" and not bpy.app.background else None


def _in_view(context: Context, across: float, down: float) -> Matrix:
    """Face the view, and fit so many cards in what the toolbar and the sidebar leave open."""
    regions = {region.type: region for region in context.area.regions}
    window, eye = regions["WINDOW"], context.space_data.region_3d
    left, right = 0, window.width
    if context.preferences.system.use_region_overlap:
        left, right = regions["TOOLS"].width, window.width - regions["UI"].width
    middle = (left + right) / 2
    radius = 0.45 * min((right - left) / across, 0.8 * window.height / down)
    center, edge = (
        region_2d_to_location_3d(window, eye, (x, window.height / 2), eye.view_location)
        for x in (middle, middle + radius)
    )
    return Matrix.LocRotScale(center, eye.view_rotation, ((edge - center).length,) * 3)


def _show(context: Context, variant: str = "", *, compare: bool = False) -> None:
    path, source, view = paths.result_of(context), paths.scene_of(context), _view(context)
    place, truth = card.FACING_FRONT, paths.true_frames_of(path) if compare else None
    if view:
        eye = view.region_3d
        if not _view_before:
            _view_before.update(shading=view.shading.type, perspective=eye.view_perspective)
            _view_before.update(overlays=view.overlay.show_overlays)
            _view_before.update(lights=view.shading.use_scene_lights)
            _view_before.update(world=view.shading.use_scene_world)
        view.shading.type, view.overlay.show_overlays = "MATERIAL", False
        view.shading.use_scene_lights = view.shading.use_scene_world = True
        if eye.view_perspective == "CAMERA":
            eye.view_perspective = "PERSP"
            eye.update()
        place = _in_view(context, *((2, 2.2) if truth else (3 if compare else 1, 1)))
    manifest = read_complete(path)
    scene = card.preview_scene(manifest, path.parent, place, variant, compare=compare, truth=truth)
    scene.flipbook.baked_scene = source
    scene.flipbook.is_lit |= bool(variant)
    inspecting.restyle(scene)
    if compare:
        card.set_speed(scene, scene.flipbook.slow_motion)
    if view:
        context.window.scene = scene
        if not context.screen.is_animation_playing:
            with context.temp_override(scene=scene):
                bpy.ops.screen.animation_play()


class FLIPBOOK_OT_preview(Operator):
    """Play the flipbook on a card, as a game will draw it"""

    bl_idname = "flipbook.preview"
    bl_label = "Preview"
    bl_options = {"UNDO"}

    variant: variant_property()  # type: ignore[valid-type]
    member: bpy.props.IntProperty(  # type: ignore[valid-type]
        name="Member",
        description="Show this member of a set; -1 keeps the one that is chosen",
        default=-1,
        options={"SKIP_SAVE"},
    )

    @classmethod
    def why_not(cls, context: Context) -> str:
        return paths.why_no_result(context)

    def run(self, context: Context) -> None:
        if self.member >= 0:
            paths.scene_of(context).flipbook.member = self.member
        _show(context, self.variant if self.properties.is_property_set("variant") else "")


class FLIPBOOK_OT_compare(Operator):
    """Play no blending, a cross-fade, motion vectors and the true frames side by side"""

    bl_idname = "flipbook.compare"
    bl_label = "Compare"
    bl_options = {"UNDO"}

    @classmethod
    def why_not(cls, context: Context) -> str:
        manifest = paths.peek(paths.result_of(context))
        return (
            "A ladder has no motion"
            if manifest and manifest.ladder
            else paths.why_no_result(context)
        )

    def run(self, context: Context) -> None:
        _show(context, compare=True)


class FLIPBOOK_OT_leave_preview(Operator):
    """Return to the scene that was baked"""

    bl_idname = "flipbook.leave_preview"
    bl_label = "Back to Scene"
    bl_options = {"UNDO"}

    @classmethod
    def why_not(cls, context: Context) -> str:
        return "The preview is not showing" if paths.scene_of(context) == context.scene else ""

    def run(self, context: Context) -> None:
        if view := _view(context):
            if context.screen.is_animation_playing:
                bpy.ops.screen.animation_cancel()
            view.shading.type = _view_before.pop("shading", view.shading.type)
            view.overlay.show_overlays = _view_before.pop("overlays", True)
            view.shading.use_scene_lights = _view_before.pop("lights", False)
            view.shading.use_scene_world = _view_before.pop("world", False)
            eye = view.region_3d
            eye.view_perspective = _view_before.pop("perspective", eye.view_perspective)
        if context.window:
            context.window.scene = paths.scene_of(context)


class FLIPBOOK_OT_open_atlas(Operator):
    """Show the color atlas in a window of its own"""

    bl_idname = "flipbook.open_atlas"
    bl_label = "Open Atlas"

    @classmethod
    def why_not(cls, context: Context) -> str:
        return "It needs a window" if bpy.app.background else paths.why_no_result(context)

    def run(self, context: Context) -> None:
        path = paths.result_of(context)
        image = bpy.data.images.load(str(path.parent / read_complete(path).color.file))
        bpy.ops.wm.window_new()
        window = context.window_manager.windows[-1]
        area: Any = window.screen.areas[0]
        area.ui_type = "IMAGE_EDITOR"
        area.spaces.active.image, area.spaces.active.show_region_ui = image, False
        region = next(region for region in area.regions if region.type == "WINDOW")
        with context.temp_override(window=window, area=area, region=region):
            bpy.ops.image.view_all(fit_view=True)


class FLIPBOOK_OT_open_folder(Operator):
    """Show the flipbook's files"""

    bl_idname = "flipbook.open_folder"
    bl_label = "Open Folder"

    @classmethod
    def why_not(cls, context: Context) -> str:
        return "" if paths.result_of(context).parent.is_dir() else "Bake this flipbook first"

    def run(self, context: Context) -> None:
        folder = str(paths.result_of(context).parent)
        if bpy.app.background:
            self.report({"INFO"}, folder)
        else:
            bpy.ops.wm.path_open(filepath=folder)


CLASSES = (
    FLIPBOOK_OT_preview,
    FLIPBOOK_OT_compare,
    FLIPBOOK_OT_leave_preview,
    FLIPBOOK_OT_open_atlas,
    FLIPBOOK_OT_open_folder,
)
