"""Set Up Camera: frame the selection over the whole range, in its own shape."""

import math
from typing import Any

import bpy
from bpy.types import Context
from mathutils import Euler, Matrix, Vector

from ..blender import checks, framing, properties
from ..blender.pivot import pivot_point
from ..errors import FlipbookError
from ..spec.options import listed
from . import paths
from .feedback import Operator

SIDES = {"FRONT": (math.pi / 2, 0, 0), "RIGHT": (math.pi / 2, 0, math.pi / 2), "TOP": (0, 0, 0)}


def _swept_bounds(context: Any, frames: range, inwards: list[Any]) -> tuple[Vector, Vector]:
    """The selection's bounds in the axes of each view. Frames go in order, as simulations need."""
    scene, chosen = context.scene, set(context.selected_objects)
    was, ends = (scene.frame_current, scene.frame_subframe), list[Vector]()
    try:
        for frame in frames:
            scene.frame_set(frame)
            for instance in context.evaluated_depsgraph_get().object_instances:
                item = instance.object
                owner = instance.parent if instance.is_instance else item
                if owner.original in chosen and any(item.dimensions):
                    corners = [instance.matrix_world @ Vector(c) for c in item.bound_box]
                    ends = [*framing.bounds([*ends, *framing.bounds(corners, inwards)], [Matrix()])]
    finally:
        scene.frame_set(was[0], subframe=was[1])
    if not ends:
        raise FlipbookError("The selected objects have no size. Select the effect itself.")
    return ends[0], ends[1]


def _action_bounds(context: Any, book: Any, inwards: list[Any]) -> list[Vector]:
    """The ends of `_swept_bounds` for each action of a set, over its own range."""
    from ..sources.scene.setup import actions

    scene, names, ends = context.scene, listed(book.actions), list[Vector]()
    source = checks.as_source(scene, "", properties.settings_of(book))
    for name, ((first, last), _) in zip(names, source.actions, strict=True):
        with actions.tried(scene, name, names):
            ends += _swept_bounds(context, range(first, last + 1), inwards)
    return ends


class FLIPBOOK_OT_set_up_camera(Operator):
    """Add an orthographic camera that frames the selection, and give the frame its shape"""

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
        pivot = pivot_point(scene, book.pivot.name if book.pivot else "")
        first, last = book.frames if book.use_frames else (scene.frame_start, scene.frame_end)
        inwards = framing.view_axes(outward, pivot, book.views)
        ends = _action_bounds(context, book, inwards)
        ends = ends or [*_swept_bounds(context, range(first, last + 1), inwards)]
        low, high = framing.bounds(ends, [Matrix()])

        # With several flipbooks, the others keep the camera and the frame that they have.
        is_own = book.camera or (scene.camera and len(scene.flipbook.entries) > 1)
        if is_own:
            longer = max(book.cell) if book.use_cell_height else book.cell[0]
            book.cell, book.use_cell_height = framing.shaped(longer, high - low), True
        else:
            render = scene.render
            longer = max(render.resolution_x, render.resolution_y)
            pixels = render.pixel_aspect_x / render.pixel_aspect_y
            render.resolution_x, render.resolution_y = framing.shaped(longer, high - low, pixels)
        (book if is_own else scene).camera = framing.add_camera(scene, outward, low, high)


CLASSES = (FLIPBOOK_OT_set_up_camera,)
