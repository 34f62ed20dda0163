"""Flipbook: bake animations into motion-vector flipbooks for games.

Nothing heavy is imported here. The command line works without Blender, and an artist's Blender
never loads OpenCV.
"""

from collections.abc import Callable

_undo: list[Callable[[], object]] = []


def _command(words: list[str]) -> int:
    from .cli import main_as_blender_command

    return main_as_blender_command(words)


def register() -> None:
    import bpy

    from . import properties, ui

    for part in (properties, ui):
        part.register()
        _undo.append(part.unregister)
    handle = bpy.utils.register_cli_command("flipbook", _command)
    _undo.append(lambda: bpy.utils.unregister_cli_command(handle))


def unregister() -> None:
    while _undo:
        _undo.pop()()
