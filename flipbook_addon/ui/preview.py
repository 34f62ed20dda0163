"""Operators that show a finished flipbook."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from .. import properties
from ..files.manifest import read_complete
from ..nodes.card import preview_scene
from ..nodes.graph import find
from ..nodes.player import player_group
from . import paths


def refresh(path: Path) -> None:
    """Bring a material that is in this file up to date with its new bake."""
    manifest = read_complete(path)
    if find(bpy.data.node_groups, f"player/{manifest.name}"):
        player_group(manifest, path.parent)


class FLIPBOOK_OT_preview(bpy.types.Operator):
    """Show the flipbook on a card, as a game will draw it"""

    bl_idname = "flipbook.preview"
    bl_label = "Preview"

    def execute(self, context: Any) -> Any:
        path = paths.manifest_of(properties.active(context.scene))
        scene = preview_scene(read_complete(path), path.parent)
        if context.window:
            context.window.scene = scene
        return {"FINISHED"}


CLASSES = (FLIPBOOK_OT_preview,)
