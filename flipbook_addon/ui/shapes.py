"""The distance shapes, in the shader editor's Add menu."""

from typing import Any

import bpy
from bpy.types import Context

from ..blender.nodes.shapes import LIBRARY
from .feedback import Operator


class FLIPBOOK_OT_add_shape(Operator):
    """Add a 2D distance node, to mask a flipbook or to build a shape to bake"""

    bl_idname = "flipbook.add_shape"
    bl_label = "Add Distance Shape"
    bl_options = {"UNDO"}

    shape: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="Shape", items=[(name, name, "") for name in LIBRARY]
    )

    def run(self, context: Context) -> None:
        """Outside the shader editor, the group is only added to the file."""
        group, space = LIBRARY[self.shape](), context.space_data
        if tree := getattr(space, "edit_tree", None):
            bpy.ops.node.select_all(action="DESELECT")
            node = tree.nodes.active = tree.nodes.new("ShaderNodeGroup")
            node.node_tree, node.width, node.location = group, 200, space.cursor_location
            bpy.ops.node.translate_attach_remove_on_cancel("INVOKE_DEFAULT")


def add_menu_entry(menu: Any, context: Context) -> None:
    if context.space_data.tree_type == "ShaderNodeTree" and context.space_data.edit_tree:
        menu.layout.operator_menu_enum("flipbook.add_shape", "shape", text="Distance Shape")


CLASSES = (FLIPBOOK_OT_add_shape,)
