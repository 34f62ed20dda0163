"""The picture in the panel: the last look, or the cells of the running bake."""

from array import array
from pathlib import Path
from typing import Any

import bpy.utils.previews

from ..progress import Glimpse

_previews: Any = None
_owner = 0  # The session_uid of the scene that it shows.


def expect(scene: Any) -> None:
    """The pictures from now on are of this scene."""
    global _owner
    if _owner != scene.session_uid:
        forget()
    _owner = scene.session_uid


def take(event: Glimpse) -> None:
    global _previews
    pixels = array("i", (path := Path(event["path"])).read_bytes())
    path.unlink()
    if _previews is None:
        _previews = bpy.utils.previews.new()
        _previews.new("")
    _previews[""].image_size = event["size"]
    _previews[""].image_pixels.foreach_set(pixels)


def shown(scene: Any) -> Any:
    """An ImagePreview, or None."""
    return _previews[""] if _previews and _owner == scene.session_uid else None


def forget() -> None:
    global _previews
    if _previews is not None:
        bpy.utils.previews.remove(_previews)
        _previews = None
