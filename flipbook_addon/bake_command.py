"""`flipbook bake` inside Blender: which files, scenes and flipbooks, and with what settings."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from . import baking, properties, snapshot
from .blend_files import already_open, open_blend
from .capture import inspection
from .errors import FlipbookError, UsageError, guarded
from .progress import Progress
from .settings import Settings


def _open(path: Path, arguments: Namespace) -> Any:
    """Open the file as the arguments ask, and return the scene to bake."""
    if arguments.snapshot:
        snapshot.bring_disk_caches(path)
    open_blend(path, arguments.scripts)
    if arguments.snapshot:
        snapshot.restore(path)
    return _scene(arguments)


def _scene(arguments: Namespace) -> Any:
    if arguments.scripts is None and (driver := inspection.blocked_driver()):
        raise FlipbookError(
            f"The driver on {driver} needs Python, which Blender blocks in this file. Add"
            " '--scripts on' if you trust the file, or '--scripts off' to bake without it."
        )
    if not arguments.scene:
        return properties.source_scene(bpy.context.scene)
    if arguments.scene not in bpy.data.scenes:
        names = ", ".join(bpy.data.scenes.keys())
        raise FlipbookError(f"There is no scene '{arguments.scene}'. The file has: {names}.")
    return bpy.data.scenes[arguments.scene]


def _wanted(scene: Any, origin: Path, arguments: Namespace) -> list[tuple[Path, Settings]]:
    """The output folder and settings of each flipbook to bake. Flags win over the file."""
    books = properties.books(scene)
    names = [properties.name_of(book, origin) for book in books]
    if arguments.flipbook:
        if arguments.flipbook not in names:
            raise FlipbookError(
                f"There is no flipbook '{arguments.flipbook}'. The scene has: {', '.join(names)}."
            )
        books = [books[names.index(arguments.flipbook)]]
    elif not arguments.all:
        books = [scene.flipbook.active]
    wanted = []
    for book in books:
        settings = Settings().changed(**properties.chosen(book, "bake") | arguments.chosen)
        settings = replace(settings, name=settings.name or properties.name_of(book, origin))
        wanted.append((arguments.out or properties.absolute(book.out, origin), settings))
    (_, name), uses = Counter((out, s.name.lower()) for out, s in wanted).most_common(1)[0]
    if uses > 1:
        raise UsageError(f"{uses} flipbooks would be written as '{name}'. Give each its own name.")
    return wanted


def run(arguments: Namespace, progress: Progress) -> int:
    if not hasattr(bpy.types.Scene, "flipbook"):
        properties.register()
    path = arguments.file or already_open()
    is_open = not (arguments.file or arguments.scripts) and bpy.data.filepath
    origin = snapshot.origin_of(path) if arguments.snapshot else path.absolute()
    scene = _scene(arguments) if is_open else _open(path, arguments)
    codes = []
    for index, (out, settings) in enumerate(_wanted(scene, origin, arguments)):

        def bake(index: int = index, out: Path = out, settings: Settings = settings) -> None:
            # A bake leaves the scene changed, so each one starts from the file again.
            fresh = _open(path, arguments) if index else scene
            progress.send(baking.bake(fresh, out, settings, progress))

        codes.append(guarded(bake, progress.send, arguments.verbose))
    return max(codes)
