"""Narrow a scene to what one flipbook shows: its view layers, camera and collection."""

from typing import Any

import bpy
from bpy.types import Scene

from ....blender import checks, compat
from ....errors import FlipbookError
from ....spec.job import Render
from ..contents import feeds, inspection
from ..overrides import Overrides
from ..rendering import compositor
from . import effect_stack


def _named(kind: str, name: str, blocks: Any) -> Any:
    if name not in blocks:
        known = ", ".join(list(blocks.keys())[:20]) or "none"
        raise FlipbookError(f"There is no {kind} '{name}'. The file has: {known}.")
    return blocks[name]


def _choose_layers(scene: Scene, render: Render) -> None:
    """Leave only the view layers in use that the picture is made from."""
    is_on = render.compositor == "on" and scene.render.use_compositing
    Overrides().set(scene.render, use_compositing=is_on)
    effect_stack.join(scene)
    links = feeds.of(scene)
    if render.view_layer:
        chosen = [_named("view layer", render.view_layer, scene.view_layers)]
        if links and render.view_layer not in (feed.layer for feed in links):
            for feed in (feed for feed in links if feed.layer == links[0].layer):
                compositor.read_from(feed, render.view_layer)
    else:
        read = [k for k in inspection.view_layers(scene) if k.name in (f.layer for f in links)]
        chosen = read or [inspection.view_layer(scene)]
    for layer in scene.view_layers:
        Overrides().set(layer, use=layer in chosen)
    if not compositor.changes_the_picture(scene):
        scene.render.use_compositing = False


def apply(scene: Scene, render: Render) -> None:
    lasting = Overrides()
    _choose_layers(scene, render)
    if not render.keeps_sky:
        lasting.set(scene.render, film_transparent=True)
    if render.camera:
        cameras = {item.name: item for item in scene.objects if item.type == "CAMERA"}
        scene.camera = _named("camera", render.camera, cameras)
        for marker in scene.timeline_markers:
            marker.camera = None
    for item in () if render.keep_emitters else checks.fluid_helpers(scene):
        if item.particle_systems:  # Those would be hidden with it.
            lasting.set(item, show_instancer_for_render=False)
        else:
            lasting.set(item, hide_render=True)
    if render.collection:
        collection = _named("collection", render.collection, bpy.data.collections)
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
            if compat.draws(item) and item not in kept | sources:
                lasting.set(item, hide_render=True)
