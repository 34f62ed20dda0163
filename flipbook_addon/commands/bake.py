"""`flipbook bake` and its farm steps, inside Blender: which flipbooks, with what settings."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ..blender import properties, snapshot
from ..blender.blend_files import already_open, open_to_bake
from ..errors import FlipbookError, UsageError, guarded
from ..files import cache
from ..locations import renders_folder
from ..progress import Progress
from ..sources.scene import inspection, node_files
from ..sources.scene import source as baking
from ..spec.settings import Settings
from . import chunks

FARM_STEPS = {"prepare": chunks.prepare, "render": chunks.render, "assemble": chunks.assemble}


def _open(path: Path, arguments: Namespace) -> Any:
    """Open the file as the arguments ask, and return the scene to bake."""
    if arguments.snapshot:
        snapshot.bring_disk_caches(path)
    open_to_bake(path, arguments.scripts)
    if arguments.snapshot:
        snapshot.restore(path)
        if snapshot.origin_of(path).is_absolute():
            node_files.rebase(snapshot.origin_of(path))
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


def _carry_out(scene: Any, order: baking.Order, arguments: Namespace, progress: Progress) -> None:
    written = (order.out / order.settings.name).resolve()
    if str(written).lower() in (str(each.resolve()).lower() for each in arguments.taken):
        raise FlipbookError(
            f"An earlier file of this batch was baked as {written}. Name the flipbooks apart,"
            " or leave out --out."
        )
    for note in order.settings.idle_notes(arguments.chosen):
        progress.note(note)
    if arguments.command == "bake":
        result = baking.bake(scene, order, progress)
    else:
        with baking.Bake(scene, order, progress) as job:
            result = FARM_STEPS[arguments.command](job, arguments)
    progress.send(result | {"out": str(written.parent), "name": written.name})


def run(arguments: Namespace, progress: Progress) -> int:
    path = arguments.files[arguments.file_index or 0] if arguments.files else already_open()
    is_open = not (arguments.files or arguments.scripts) and bpy.data.filepath
    origin = snapshot.origin_of(path) if arguments.snapshot else path.absolute()
    reopen = partial(_open, path, arguments)
    scene = _scene(arguments) if is_open else reopen()
    codes = []
    for index, (out, settings) in enumerate(_wanted(scene, origin, arguments)):
        usual = renders_folder() if arguments.command == "bake" else out / cache.FARM_FOLDER
        order = baking.Order(origin, reopen, settings, out, (arguments.cache or usual).absolute())

        def work(index: int = index, order: baking.Order = order) -> None:
            # A bake leaves the scene changed, so each one starts from the file again.
            _carry_out(reopen() if index else scene, order, arguments, progress)

        codes.append(guarded(work, progress.send, arguments.verbose))
    return max(codes)
