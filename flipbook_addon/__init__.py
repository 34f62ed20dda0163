"""Flipbook: bake animations into motion-vector flipbooks for games.

Nothing heavy is imported here. The command line works without Blender, and the panel leaves OpenCV
to a child Blender.
"""

import sys
from contextlib import ExitStack
from itertools import pairwise

VERSION = "0.4.0"

_undo = ExitStack()


def _command(arguments: list[str]) -> int:
    from .cli import main_as_blender_command

    return main_as_blender_command(arguments)


def register() -> None:
    import bpy

    from . import ui
    from .blender import properties

    for part in (properties, ui):
        part.register()
        _undo.callback(part.unregister)
    handle = bpy.utils.register_cli_command("flipbook", _command)
    _undo.callback(bpy.utils.unregister_cli_command, handle)
    if {("-c", "flipbook"), ("--command", "flipbook")} & set(pairwise(sys.argv)):
        from .blender.blend_files import fluids_paused

        _undo.enter_context(fluids_paused())  # Blender opens the file before it calls us.


def unregister() -> None:
    _undo.close()
