"""Objects that have a shutter of their own, or stay sharp."""

from typing import Any

from bpy.types import Scene

from ....blender import compat
from ....errors import FlipbookError
from ....spec.job import Blur
from ..contents import dependencies, feeds, inspection


def _own_degrees(item: Any) -> float | None:
    """Return an object's own shutter, or else its nearest parent's."""
    if item.flipbook_blur == "PARENT":
        return _own_degrees(item.parent) if item.parent else None
    return item.flipbook_shutter if item.flipbook_blur == "OWN" else 0.0


def differing(scene: Scene, blur: Blur | None) -> dict[str, float]:
    """Return the degrees of each object, by name, whose shutter is not the scene's."""
    if not blur:
        return {}
    drawn = filter(compat.draws, scene.objects)
    found = {item.name_full: _own_degrees(item) for item in drawn if not item.hide_render}
    return {k: own for k, own in found.items() if own is not None and own != blur.shutter}


def check(scene: Scene, blur: Blur | None) -> None:
    if not (own := differing(scene, blur)):
        return
    obstacle = inspection.why_not_apart(scene)
    if dependencies.holds_whole_frames(scene):
        obstacle = "a fluid or a sequence of files, which has only whole frames"
    if any(feed.name != "Combined" for feed in feeds.of(scene)):
        obstacle = "a compositor that reads passes"
    if obstacle or len(inspection.view_layers(scene)) > 1:
        raise FlipbookError(
            f"'{min(own)}' has its own shutter, which cannot be combined with"
            f" {obstacle or 'several view layers'}. Set its Blur to Inherit, or leave that out."
        )
