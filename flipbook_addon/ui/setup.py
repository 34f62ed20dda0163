"""Operators that get a scene ready: its list of flipbooks, presets and a camera."""

from __future__ import annotations

import math
from itertools import count
from pathlib import Path
from typing import Any

import bpy
from bl_operators.presets import AddPresetBase
from bl_ui.utils import PresetPanel
from bpy.types import Context
from mathutils import Euler, Vector

from ..blender import compat, properties
from ..errors import FlipbookError
from ..spec.kinds import PASSES, listed_passes
from ..spec.settings import OPTIONS
from . import paths
from .feedback import Operator

SIDES = {"FRONT": (math.pi / 2, 0, 0), "RIGHT": (math.pi / 2, 0, math.pi / 2), "TOP": (0, 0, 0)}
MARGIN = 1.05
# A preset holds how a flipbook is made, and not what it is made from.
OF_ONE_SOURCE = ("name", "frames", "view_layer", "device")
IN_PRESETS = [
    *(
        name
        for name, option in OPTIONS.items()
        if not (option.block or option.only == "pack" or name in OF_ONE_SOURCE)
    ),
    "use_atlas",
    "use_auto_grid",
    "use_cell_height",
]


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


def _swept_bounds(context: Any, frames: range, inward: Any) -> tuple[Vector, Vector]:
    """The selection's bounds in the camera's axes. Frames go in order, as simulations need."""
    scene, chosen = context.scene, set(context.selected_objects)
    was, low, high = (scene.frame_current, scene.frame_subframe), [math.inf] * 3, [-math.inf] * 3
    try:
        for frame in frames:
            scene.frame_set(frame)
            for instance in context.evaluated_depsgraph_get().object_instances:
                item = instance.object
                owner = instance.parent if instance.is_instance else item
                if owner.original in chosen and any(item.dimensions):
                    matrix = inward @ instance.matrix_world
                    axes = list(zip(*(matrix @ Vector(c) for c in item.bound_box), strict=True))
                    low, high = (
                        list(map(min, low, map(min, axes))),
                        list(map(max, high, map(max, axes))),
                    )
    finally:
        scene.frame_set(was[0], subframe=was[1])
    if low[0] > high[0]:
        raise FlipbookError("The selected objects have no size. Select the effect itself.")
    return Vector(low), Vector(high)


class FLIPBOOK_OT_set_up_camera(Operator):
    """Add an orthographic camera that frames the selected objects over the whole range"""

    bl_idname = "flipbook.set_up_camera"
    bl_label = "Set Up Camera"
    bl_options = {"REGISTER", "UNDO"}

    side: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="View",
        description="Look at the effect from this side",
        items=[(side, side.title(), "") for side in (*SIDES, "CURRENT")],
    )

    @classmethod
    def why_not(cls, context: Context) -> str:
        if paths.scene_of(context) != context.scene:
            return "Go back to the scene first"
        return "" if context.selected_objects else "Select the objects to frame"

    def run(self, context: Context) -> None:
        scene, book = context.scene, paths.book_of(context)
        view = getattr(context.space_data, "region_3d", None)
        from_view = self.side == "CURRENT" and view
        turn = view.view_rotation if from_view else Euler(SIDES.get(self.side, SIDES["FRONT"]))
        outward = turn.to_matrix().to_4x4()
        first, last = book.frames if book.use_frames else (scene.frame_start, scene.frame_end)
        low, high = _swept_bounds(context, range(first, last + 1), outward.inverted())

        size, center, aspect = high - low, (low + high) / 2, compat.frame_aspect(scene.render)
        lens = bpy.data.cameras.new("Flipbook Camera")
        lens.type = "ORTHO"
        lens.ortho_scale = MARGIN * max(size.x, size.y * aspect) / min(aspect, 1)
        # Volumes are sliced between the clipping planes, so a tight pair renders them best.
        room = 0.25 * max(size.to_tuple())
        lens.clip_start, lens.clip_end = room / 100, size.z + 2 * room
        camera = bpy.data.objects.new(lens.name, lens)
        camera.rotation_euler = outward.to_euler()
        camera.location = outward @ Vector((center.x, center.y, high.z + room))
        scene.collection.objects.link(camera)
        # With several flipbooks, the others keep the camera that they have.
        if book.camera or (scene.camera and len(scene.flipbook.entries) > 1):
            book.camera = camera
        else:
            scene.camera = camera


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
        book, lines = paths.book_of(context), ["book = bpy.context.scene.flipbook.active"]
        for name in IN_PRESETS:
            value = getattr(book, name)
            value = tuple(value) if name in ("atlas", "grid", "cell") else value
            is_set = book.is_property_set(name)
            lines.append(f"book.{name} = {value!r}" if is_set else f"book.property_unset({name!r})")
        Path(filepath).write_text("\n".join(["import bpy", "", *lines, ""]), encoding="utf-8")


CLASSES = (
    FLIPBOOK_OT_add,
    FLIPBOOK_OT_remove,
    FLIPBOOK_OT_toggle_pass,
    FLIPBOOK_OT_set_up_camera,
    FLIPBOOK_PT_presets,
    FLIPBOOK_OT_add_preset,
)
