"""`flipbook material`: add a flipbook's material to a .blend."""

import bpy

from ..blender.blend_files import open_to_save
from ..blender.nodes import asset, edits
from ..blender.nodes.material import flipbook_material
from ..blender.nodes.player import existing_player
from ..errors import FlipbookError, UsageError
from ..progress import Progress
from ..spec.manifest import read_complete
from .requests import Material


def add_material(request: Material, progress: Progress) -> None:
    manifest, library = read_complete(request.manifest), request.out.absolute()
    if library.suffix.lower() != ".blend":
        raise UsageError(f"--out names the library file, so {library.name} must end in .blend.")
    if library.exists():
        open_to_save(library)
    else:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    material = flipbook_material(manifest, request.manifest.parent.absolute(), request.variant)
    asset.mark_cards(material)
    notes = edits.take_notes()
    asset.mark(material, existing_player(manifest, request.manifest.parent))
    library.parent.mkdir(parents=True, exist_ok=True)
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(library))
    except RuntimeError as error:
        raise FlipbookError(f"Cannot write {library}. Check its folder and disk.") from error
    message = "\n".join([f"Wrote the material '{material.name}' to {library}", *notes])
    progress.send({"event": "done", "message": message, "library": str(library)})
