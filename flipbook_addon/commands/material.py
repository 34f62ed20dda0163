"""The commands that need Blender. They use up the session that they run in."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable

import bpy

from ..blender import compat, properties
from ..blender.blend_files import open_to_save
from ..blender.nodes import asset, edits
from ..blender.nodes.material import flipbook_material, follow_sun, suns
from ..blender.nodes.player import existing_player
from ..errors import FlipbookError, UsageError
from ..locations import OLDEST_BLENDER
from ..progress import Progress
from ..sources.scene import mantaflow
from ..spec.manifest import read_complete
from . import bake as bake_command
from . import demo


def _material(arguments: Namespace, progress: Progress) -> None:
    manifest, library = read_complete(arguments.manifest), arguments.out.absolute()
    if library.suffix.lower() != ".blend":
        raise UsageError(f"--out names the library file, so {library.name} must end in .blend.")
    if library.exists():
        open_to_save(library)
    else:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    material = flipbook_material(manifest, arguments.manifest.parent.absolute(), arguments.variant)
    notes = edits.take_notes()
    if arguments.variant == "six-way" and (lamps := suns(bpy.context.scene)):
        follow_sun(material, lamps[0])
    asset.mark(material, existing_player(manifest, arguments.manifest.parent))
    library.parent.mkdir(parents=True, exist_ok=True)
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(library))
    except RuntimeError as error:
        raise FlipbookError(f"Cannot write {library}. Check its folder and disk.") from error
    message = "\n".join([f"Wrote the material '{material.name}' to {library}", *notes])
    progress.send({"event": "done", "message": message, "library": str(library)})


def _demo(arguments: Namespace, progress: Progress) -> None:
    progress.send(demo.run(arguments.example, arguments.out, arguments.chosen, progress))


def run(arguments: Namespace, progress: Progress) -> int | None:
    if bpy.app.version < OLDEST_BLENDER:
        raise FlipbookError(
            f"This is Blender {bpy.app.version_string}, and Flipbook needs 4.5 or later."
            " Set the BLENDER environment variable to a newer one."
        )
    if not hasattr(bpy.types.Scene, "flipbook"):
        properties.register()
    compat.cycles_preferences()  # Cycles renders the velocity, whatever renders the color.
    others: dict[str, Callable[..., int | None]] = {"material": _material, "demo": _demo}
    with mantaflow.watched():
        return others.get(arguments.command, bake_command.run)(arguments, progress)
