"""Narrow a scene to what one flipbook shows: its view layer, camera and collection."""

from __future__ import annotations

from typing import Any

import bpy

from ..errors import FlipbookError
from ..settings import Settings
from . import inspection
from .overrides import Overrides


def _named(kind: str, name: str, blocks: Any) -> Any:
    if name not in blocks:
        known = ", ".join(list(blocks.keys())[:20]) or "none"
        raise FlipbookError(f"There is no {kind} '{name}'. The file has: {known}.")
    return blocks[name]


def apply(scene: Any, settings: Settings) -> None:
    lasting = Overrides()
    if settings.view_layer:
        chosen = _named("view layer", settings.view_layer, scene.view_layers)
        for layer in scene.view_layers:
            layer.use = layer == chosen
    if settings.camera:
        cameras = {item.name: item for item in scene.objects if item.type == "CAMERA"}
        scene.camera = _named("camera", settings.camera, cameras)
        for marker in scene.timeline_markers:
            marker.camera = None
    if settings.collection:
        collection = _named("collection", settings.collection, bpy.data.collections)
        kept = set(inspection.with_instanced(collection.all_objects))
        # Particles draw the objects of a collection only if those are enabled for renders.
        sources = {
            source
            for item in kept
            for system in item.particle_systems
            if system.settings.render_type == "COLLECTION" and system.settings.instance_collection
            for source in system.settings.instance_collection.all_objects
        }
        for item in scene.objects:
            drawn = item.type in inspection.DRAWN_TYPES or item.is_instancer
            if drawn and item not in kept | sources:
                lasting.set(item, hide_render=True)
