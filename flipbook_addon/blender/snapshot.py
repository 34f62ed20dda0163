"""Hand the artist's session to a child Blender: a saved copy, and what a saved file leaves out."""

import json
import shutil
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from . import compat

SESSION = "flipbook_session.json"


def disk_cache_folder(blend: Path) -> Path:
    """Where Blender keeps a file's point caches. It follows the file's name."""
    return blend.parent / f"blendcache_{blend.stem}"


def scripts_are_allowed() -> bool:
    """Whether this session runs the file's Python. Blender has no way to ask but to try."""
    if bpy.app.autoexec_fail:
        return False
    has_python = any(text.use_module for text in bpy.data.texts) or any(
        curve.driver.type == "SCRIPTED" and not curve.driver.is_simple_expression
        for _, curve in compat.all_drivers()
    )
    if not has_python:
        return False
    trial: Any = bpy.data.scenes.new("Flipbook Trial")
    try:
        trial["ran"] = 0.0
        trial.driver_add('["ran"]').driver.expression = "len(globals()) > 0"
        trial.view_layers[0].update()
        return bool(trial.evaluated_get(trial.view_layers[0].depsgraph)["ran"])
    finally:
        bpy.data.scenes.remove(trial)


@contextmanager
def _without_thumbnails() -> Iterator[None]:
    """Each would take a render, and would stay in the system's thumbnail folder."""
    preferences: Any = bpy.context.preferences
    before = preferences.filepaths.file_preview_type, preferences.is_dirty
    preferences.filepaths.file_preview_type = "NONE"
    try:
        yield
    finally:
        preferences.filepaths.file_preview_type, preferences.is_dirty = before


def save(folder: Path) -> Path:
    """Write the snapshot, and return the path of its .blend."""
    origin = bpy.data.filepath
    copy = folder / (Path(origin).name or "untitled.blend")
    painted: dict[str, str] = {}
    for image in (image for image in bpy.data.images if image.is_dirty and image.users):
        pixels: Any = image.pixels
        values = array("f", bytes(4 * len(pixels)))
        pixels.foreach_get(values)
        painted[image.name] = f"painted_{len(painted)}.floats"
        (folder / painted[image.name]).write_bytes(values)
    extras: dict[str, Any] = {"origin": origin, "painted": painted}
    if "cycles" in bpy.context.preferences.addons:
        cycles = compat.cycles_preferences()
        extras["gpu"] = cycles.get_compute_device_type(), [d.id for d in cycles.devices if d.use]
    (folder / SESSION).write_text(json.dumps(extras), encoding="utf-8")
    with _without_thumbnails():
        bpy.ops.wm.save_as_mainfile(
            filepath=str(copy), copy=True, relative_remap=True, compress=False
        )
    return copy


def is_copy(blend: Path) -> bool:
    return (blend.parent / SESSION).exists()


def _extras(copy: Path) -> Any:
    return json.loads(copy.with_name(SESSION).read_bytes())


def origin_of(copy: Path) -> Path:
    return Path(_extras(copy)["origin"] or "untitled.blend")


def bring_disk_caches(copy: Path) -> None:
    """Do this before opening the copy. They are copied, since Blender may write to them."""
    if (caches := disk_cache_folder(origin_of(copy))).is_absolute() and caches.is_dir():
        shutil.copytree(caches, disk_cache_folder(copy), dirs_exist_ok=True)


def restore(copy: Path) -> None:
    """Do this after opening the copy."""
    extras = _extras(copy)
    for name, file in extras["painted"].items():
        image: Any = bpy.data.images[name]
        image.pixels.foreach_set(array("f", copy.with_name(file).read_bytes()))
        image.pack()
    if "gpu" in extras:
        cycles = compat.cycles_preferences()
        cycles.compute_device_type, used = extras["gpu"]
        if cycles.compute_device_type != "NONE":
            for device in cycles.get_devices_for_type(cycles.compute_device_type):
                device.use = device.id in used
