"""Denoise where it pays: once for each picture, at the cell's size, and a volume's alpha too.

The denoiser's cost does not shrink with the samples, and it leaves alpha as it is.
"""

from collections.abc import Callable
from typing import Any

import bpy
import cv2
import numpy as np

from ....blender import compat
from ....files.images import finite
from ....imaging.arrays import Image, Picture, size_of
from ....imaging.color import with_alpha
from ...protocol import Purpose
from ..contents import inspection
from ..overrides import Overrides
from .engine import Engine
from .images import as_image, composited

# The Denoise node's inputs, and the passes that feed them.
GUIDES = {"Albedo": "Denoising Albedo", "Normal": "Denoising Normal"}


def prepare(
    engine: Engine, overrides: Overrides, purpose: Purpose, *, is_sum: bool
) -> Callable[[Picture, str], Image]:
    """Set up one shot's renders, and return what finishes the named layer of its picture.

    `is_sum` says that the picture adds up several exposures, or finer pixels.
    """
    cycles, layer = engine.scene.cycles, engine.layer.cycles
    is_on = engine.is_cycles and cycles.use_denoising and layer.use_denoising
    # Only the color can be denoised afterward, and a compositor may read more than that.
    is_sum = is_sum and (not engine.compositor or engine.compositor.reads_only_color)
    by_cycles = is_on and purpose == Purpose.CELL and not is_sum
    overrides.set(cycles, use_denoising=by_cycles)
    if not is_on or purpose == Purpose.FIT:  # The fit averages noise away.
        return lambda picture, name: picture[name]
    # Guides are four fifths of the cost, and a check frame does well enough without them.
    if purpose == Purpose.CELL and is_sum:
        overrides.set(layer, denoising_store_passes=True)

    def finish(picture: Picture, name: str) -> Image:
        is_done = by_cycles and name == "color"
        light = picture[name] if is_done else _denoised_color(engine, picture, name)
        return _denoised_alpha(engine, light)

    return finish


def guides(passes: dict[str, Image]) -> Picture:
    """The guides among one render's passes, as layers that add up as its color does."""
    alpha = passes["Combined"][..., 3]
    found = (name for name in GUIDES.values() if name in passes)
    return {name: with_alpha(np.nan_to_num(passes[name]), alpha) for name in found}


def _denoised_color(engine: Engine, picture: Picture, layer: str) -> Image:
    inputs = {socket: picture[name] for socket, name in GUIDES.items() if name in picture}
    color = picture[layer]
    return finite(with_alpha(_filtered(engine, Image=color, **inputs), color[..., 3]))


def _denoised_alpha(engine: Engine, light: Image) -> Image:
    """Return `light` with less noise in its alpha, if that comes from a volume.

    A surface's alpha has no noise but at its edge, which the denoiser would only soften.
    """
    objects = inspection.objects(engine.scene)
    if not any(inspection.is_volume(item) and not item.hide_render for item in objects):
        return light
    alpha, nearby = np.ascontiguousarray(light[..., 3]), np.ones((5, 5))
    smooth = _filtered(engine, Image=cv2.merge([alpha] * 4))[..., 0]
    # What is clear or solid all around stays exactly so.
    return with_alpha(light, np.clip(smooth, cv2.erode(alpha, nearby), cv2.dilate(alpha, nearby)))


def _filtered(engine: Engine, **inputs: Image) -> Image:
    """Run the compositor's Denoise node, in a scene of its own, on (height, width, 4) inputs."""
    with Overrides() as overrides:
        scene: Any = bpy.data.scenes.new("Flipbook Denoiser")
        tree, result = compat.new_compositor(scene)
        if not tree.is_embedded_data:
            overrides.callback(bpy.data.node_groups.remove, tree)
        overrides.callback(bpy.data.scenes.remove, scene)
        denoiser = tree.nodes.new("CompositorNodeDenoise")
        tree.links.new(denoiser.outputs[0], result)
        for socket, pixels in inputs.items():
            node = tree.nodes.new("CompositorNodeImage")
            node.image = as_image(pixels, overrides)
            tree.links.new(node.outputs[0], denoiser.inputs[socket])
        scene.render.engine = "CYCLES"
        return composited(scene, size_of(inputs["Image"]), engine.scratch)
