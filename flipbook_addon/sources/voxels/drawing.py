"""Pictures of a medium: its color and every pass from one march, and its motion on screen."""

from __future__ import annotations

from collections.abc import Collection

import cv2
import numpy as np

from ...imaging import passes
from ...imaging.arrays import Image, Picture, blur, presence, scaled_size
from ...imaging.color import with_alpha
from ...spec.kinds import SIX_WAY
from .bricks import Bricks
from .lighting import COLOR, EMISSION, GLOW, SCATTERING, SIX, Lighting, Lights
from .marching import march
from .solids import Solids
from .view import View

RAYS_FOR_EACH_NODE = 2  # Across. More would show nothing that enlarging does not.
FILTER_PIXELS = 0.4  # The standard deviation of Blender's usual pixel filter.


def _seen(lit: Bricks, view: View, holdouts: Solids) -> Image:
    """Return (height, width, channels), with the opacity first."""
    scale = RAYS_FOR_EACH_NODE * view.pixel / lit.lattice.spacing
    size = view.size if holdouts or scale > 0.8 else scaled_size(view.size, scale)
    rays = view.rays(size)
    if holdouts:
        reach = holdouts.reach(rays.origins, rays.directions)
        rays = rays._replace(lengths=np.minimum(rays.lengths, reach))
    image = march(lit, rays).reshape(size[1], size[0], -1)
    if size != view.size:
        return cv2.resize(image, view.size, interpolation=cv2.INTER_LINEAR)
    return blur(image, FILTER_PIXELS)


def _part(image: Image, channels: slice) -> Image:
    return np.ascontiguousarray(image[..., channels])


def _with_depths(lit: Bricks, view: View) -> Bricks:
    """Add how much each node shows, and that times its depth."""

    def change(points: Image, values: Image) -> Image:
        shows = values[:, 0] + values[:, COLOR].max(axis=1)
        return np.column_stack([values, shows, shows * view.depths(points)])

    return lit.mapped(lit.channels + 2, change)


def draw(
    medium: Bricks, lights: Lights, view: View, holdouts: Solids, names: Collection[str] = ()
) -> Picture:
    """Give `color` as premultiplied scene light, and the layers of the passes in `names`."""
    lit = Lighting(medium, lights, view, has_six=bool(set(names) - {"depth"})).lit()
    image = _seen(_with_depths(lit, view) if "depth" in names else lit, view, holdouts)
    alpha = np.ascontiguousarray(image[..., 0])
    picture = {"color": with_alpha(_part(image, COLOR), alpha)}
    if not names:
        return picture
    color, shown = picture["color"], presence(picture["color"])
    glow, six = _part(image, GLOW), _part(image, SIX)
    scattering = medium.values[..., SCATTERING].reshape(-1, 3).sum(axis=0, dtype=np.float64) + 1e-9
    hue = (scattering / scattering.mean()).astype(np.float32)
    for name in names:
        if name == "depth":
            depth = image[..., -1:] / np.maximum(image[..., -2:-1], np.float32(1e-9))
            picture[name] = passes.layer(depth, shown)
        elif name == "emission":
            picture[name] = with_alpha(glow, alpha)
        elif name == "heat":
            picture[name] = passes.heat_layer(glow, color)
        elif name == "normal":
            lit_sides = [cv2.merge([side] * 3) for side in cv2.split(six)]
            picture[name] = passes.layer(passes.normal_of_lights(lit_sides) / 2 + 0.5, shown)
        elif name == "albedo":  # What it gives back of an even sky.
            given = six.sum(axis=2, keepdims=True) * np.float32(4 / 6) * hue
            picture[name] = with_alpha(np.minimum(given, alpha[..., None]), alpha)
        else:
            sides = six[..., :3], six[..., 3:], six.mean(axis=2, keepdims=True) * hue, glow
            for key, light in zip((*SIX_WAY, "six_way_sum", "glow"), sides, strict=True):
                picture[key] = with_alpha(np.ascontiguousarray(light), alpha)
    return picture


def draw_motion(medium: Bricks, velocity: Bricks, view: View, holdouts: Solids) -> Image:
    """Return (height, width, 5): a frame's motion as a field, twice, and 1 where it is known.

    `velocity` is in the world's units for each frame.
    """

    def change(points: Image, values: Image) -> Image:
        shows = values[:, 0] + values[:, EMISSION].max(axis=1, initial=0)
        x, y = view.places(points + velocity.at(points).T) - view.places(points)
        return np.column_stack([values[:, 0], shows, shows * x, shows * y])

    image = _seen(medium.mapped(4, change), view, holdouts)
    shows = image[..., 1:2]
    motion = image[..., 2:] / np.maximum(shows, np.float32(1e-9))
    return np.dstack([motion, motion, np.minimum(10 * shows / max(shows.max(), 1e-9), 1)])
