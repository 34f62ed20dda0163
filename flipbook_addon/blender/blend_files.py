"""Open .blend files in a bake's own Blender."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy

from ..errors import FlipbookError, UsageError
from . import compat


@bpy.app.handlers.persistent
def _pause_fluids(*_: object) -> None:
    for item in bpy.data.objects:
        for modifier in filter(compat.is_unbaked_domain, item.modifiers):
            modifier.show_viewport = False


@contextmanager
def fluids_paused() -> Iterator[None]:
    """Merely opening a file runs its unbaked fluids, which write into the artist's cache."""
    handlers = bpy.app.handlers.version_update  # The only ones that come before that.
    handlers.append(_pause_fluids)
    try:
        yield
    finally:
        handlers.remove(_pause_fluids)


def open_to_bake(path: Path, scripts: str | None) -> None:
    with fluids_paused():
        open_blend(path, scripts)


def open_to_save(path: Path) -> None:
    """Open a file with all that saving it again would otherwise lose."""
    open_blend(path, "off", load_ui=True)
    if tuple(bpy.data.version[:2]) > tuple(bpy.app.version[:2]):
        raise FlipbookError(
            f"{path} is from Blender {bpy.data.version[0]}.{bpy.data.version[1]}, and this older"
            " one would lose parts of it. Set BLENDER to the newer one, or choose another file."
        )


def open_blend(path: Path, scripts: str | None = None, *, load_ui: bool = False) -> None:
    """Open a file. Its Python runs only if `scripts` is "on", or None and Blender allows it."""
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise FlipbookError(f"{path} {cause}. Give the path of a .blend file.")
    choice = {} if scripts is None else {"use_scripts": scripts == "on"}
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=load_ui, **choice)  # type: ignore[arg-type]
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
