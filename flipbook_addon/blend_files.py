"""Open .blend files in a bake's own Blender."""

from __future__ import annotations

import sys
from pathlib import Path

import bpy

from .errors import FlipbookError, UsageError


def open_blend(path: Path, scripts: str | None = None) -> None:
    """Open a file. Its Python runs only if `scripts` is "on", or None and Blender allows it."""
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise FlipbookError(f"{path} {cause}. Give the path of a .blend file.")
    choice = {} if scripts is None else {"use_scripts": scripts == "on"}
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, **choice)  # type: ignore[arg-type]
    except RuntimeError as error:
        if not bpy.data.filepath or not Path(bpy.data.filepath).samefile(path):
            cause = str(error).strip().split("\n")[-1].removeprefix("Error: ").rstrip(".")
            raise FlipbookError(
                f"Blender cannot read {path} ({cause}). Check that it is a whole .blend file,"
                " from this version of Blender or an older one."
            ) from error


def already_open() -> Path:
    """The file of `blender -b FILE -c flipbook`, which goes on without one if it cannot load it."""
    if bpy.data.filepath:
        return Path(bpy.data.filepath)
    for word in sys.argv:
        if word.lower().endswith(".blend"):
            return Path(word)
    raise UsageError("There is no scene to bake. Give a .blend file.")
