"""The commands that need Blender. They use up the session that they run in."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import bpy

from . import baking, demo, properties
from .blend_files import already_open, open_blend
from .capture import inspection
from .errors import FlipbookError, UsageError
from .files.manifest import read_complete
from .files.names import name_from
from .nodes.material import flipbook_material
from .progress import Progress
from .settings import Settings


def _bake(arguments: Namespace, progress: Progress) -> None:
    if not hasattr(bpy.types.Scene, "flipbook"):
        properties.register()
    path = arguments.scene or already_open()
    if arguments.scene or arguments.scripts or not bpy.data.filepath:
        open_blend(path, arguments.scripts)
    if arguments.scripts is None and (driver := inspection.blocked_driver()):
        raise FlipbookError(
            f"The driver on {driver} needs Python, which Blender blocks in this file. Add"
            " '--scripts on' if you trust the file, or '--scripts off' to bake without it."
        )
    book = properties.active(bpy.context.scene)
    settings = Settings().changed(**properties.chosen(book, "bake") | arguments.chosen)
    settings = replace(settings, name=settings.name or name_from(path.stem))
    out = arguments.out or Path(bpy.path.abspath(book.out))
    progress.send(baking.bake(out, settings, progress))


def _material(arguments: Namespace, progress: Progress) -> None:
    manifest, library = read_complete(arguments.manifest), arguments.out.absolute()
    if library.suffix.lower() != ".blend":
        raise UsageError(f"--out names the library file, so {library.name} must end in .blend.")
    if library.exists():
        open_blend(library, scripts="off")
    else:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    material = flipbook_material(manifest, arguments.manifest.absolute().parent)
    material.use_fake_user = True
    library.parent.mkdir(parents=True, exist_ok=True)
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(library))
    except RuntimeError as error:
        raise FlipbookError(f"Cannot write {library}. Check its folder and disk.") from error
    message = f"Wrote the material '{material.name}' to {library}"
    progress.send({"event": "done", "message": message, "library": str(library)})


def _demo(arguments: Namespace, progress: Progress) -> None:
    progress.send(demo.run(arguments.out, arguments.chosen, progress))


COMMANDS = {"bake": _bake, "material": _material, "demo": _demo}
