"""Pictures of a scene: its color and every pass from one march, and its motion on screen."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..imaging import passes, suns
from ..imaging.arrays import Image, Picture, Size, blank, presence, resize, scaled_size, softened
from ..imaging.color import with_alpha
from ..spec.kinds import LIGHT, SIX_WAY, SIX_WAY_SKY
from .gpu import LARGEST_BUFFER, Gpu, in_fours
from .inputs import Inputs
from .lattice import STEP, Lattice
from .lighting import COLOR, Lighting
from .matrices import moved
from .medium import SHADING, Medium
from .scene import Scene, Sun, Surfaces, View
from .uploads import Uploads

FILTER_VARIANCE = 0.17  # Of Blender's usual pixel filter, in square pixels.
PASS_PLANES = 5  # As march.wgsl writes them: color, glow, the two sides, and their mean.
MOTION_ROUGHNESS = 2  # A velocity grid is smooth.
SUNS_ROUGHNESS = 3  # Set by hand. At 1, they take three times as long, for 0.3 dB.
MARCHING = *SHADING, "solids", "sweep", "light", "rays", "march"


class Drawn(NamedTuple):
    """A picture of smoke. With surfaces, its layers hold only what they do not hide."""

    layers: Picture  # `color` is premultiplied scene light.
    # Each of these is (height, width, 3), or one number where there is no smoke or no surface.
    through: Any = 1  # The share of a surface that shows through the smoke.
    shadow: Any = 1  # The share of its light that the smoke leaves it.
    glow: Any = 0  # What the smoke and the fire would make a white one show.
    firelight: Any = 0  # The fire's part of that, for the six-way pass.


def _pixel_to(corners: Image, size: Size) -> Image:
    """Return (3, 4): from a pixel's x, y and 1 to a plane, given as `View.plane` gives one."""
    across, down = (corners[1:] - corners[0]) / np.reshape(size, (2, 1))
    return in_fours(np.array([across, down, corners[0]]))


def _by_pixel(
    medium: Medium,
    files: tuple[str, ...],
    size: tuple[int, int],
    planes: int,
    lookups: float,
    given: Inputs,
    surfaces: Surfaces | None,
    **flags: bool | int,
) -> Image:
    """Run a kernel that uses rays.wgsl, in bands. Return (planes, height, width, 4)."""
    lattice, gpu, (width, height) = medium.lattice, medium.gpu, size
    near, far = (moved(lattice.inward, medium.view.plane(z)) for z in (-1, 1))
    given = given | {"near": _pixel_to(near, size), "onward": _pixel_to(far - near, size)}
    rows, bands = max(LARGEST_BUFFER // 2 // (16 * max(planes, 2) * width), 1), []
    for top in range(0, height, rows):
        count = min(rows, height - top)
        given |= {"band": (width, count, top), "seen": gpu.buffer(16 * planes * width * count)}
        if surfaces:
            depth, cover, normal = (each[top : top + count] for each in surfaces[:3])
            ahead = np.minimum(depth / lattice.spacing, 1e9) + medium.given["eye"][2]
            known = np.dstack([ahead, cover, 0 * cover, 0 * cover, lattice.turned(normal), cover])
            given["surfaces"] = gpu.buffer(known.astype(np.float32))
        medium.run(files, (width, count, 1), lookups, given, **flags)
        bands.append(gpu.read(given["seen"]).reshape(planes, count, width, 4))
    return np.concatenate(bands, axis=1)


def _march(
    medium: Medium, planes: int, surfaces: Surfaces | None, **flags: bool | int
) -> list[Image]:
    """Return each plane of march.wgsl, at the view's size."""
    lattice, view, holdouts = medium.lattice, medium.view, medium.scene.holdouts
    has_edges = bool(holdouts or surfaces)
    # More rays than voxels would show nothing that enlarging does not.
    size = view.size if has_edges or lattice.rays > 0.8 else scaled_size(view.size, lattice.rays)
    across = max(math.ceil(lattice.rays - 0.25), 2 if holdouts else 1)
    given = medium.solids(holdouts) | {"across": across, "stride": lattice.step / lattice.spacing}
    given |= {
        "to_clip": view.to_clip @ lattice.to_world,
        "has_sky": bool(surfaces and surfaces.has_sky),
    }
    given["scatter"] = view.pixel / across > 0.7 * lattice.detail and across > 1
    steps = np.linalg.norm(lattice.nodes) * lattice.spacing / lattice.step
    lookups = across**2 * steps * (medium.program.lookups + 2 * planes)
    flags |= {"SOLIDS": bool(holdouts), "SURFACES": bool(surfaces)}
    found = _by_pixel(medium, MARCHING, size, planes, lookups, given, surfaces, **flags)
    if size != view.size:
        return [cv2.resize(plane, view.size, interpolation=cv2.INTER_LINEAR) for plane in found]
    lacking = FILTER_VARIANCE - (1 - across**-2) / 12
    return [softened(plane, lacking, lacking) for plane in found]


def _layers(planes: list[Image], names: Collection[str]) -> Picture:
    color, picture = planes[0], {"color": planes[0]}
    if not names:
        return picture
    alpha, shown = np.ascontiguousarray(color[..., 3]), presence(color)
    glow, positive, negative, mean = (np.ascontiguousarray(p[..., :3]) for p in planes[1:5])
    for name in names:
        if name == "depth":
            depth = planes[2][..., 3:] / np.maximum(planes[1][..., 3:], np.float32(1e-9))
            picture[name] = passes.layer(depth, shown)
        elif name == "emission":
            picture[name] = with_alpha(glow, alpha)
        elif name == "heat":
            picture[name] = passes.heat_layer(glow, color)
        elif name == "normal":
            sides = [cv2.merge([side] * 3) for side in (*cv2.split(positive), *cv2.split(negative))]
            picture[name] = passes.layer(passes.normal_of_lights(sides) / 2 + 0.5, shown)
        elif name == "albedo":  # What it gives back of an even sky.
            given = mean * np.float32(6 * SIX_WAY_SKY)
            picture[name] = with_alpha(np.minimum(given, alpha[..., None]), alpha)
        else:
            lights = zip(
                (*SIX_WAY, "six_way_sum", "glow"), (positive, negative, mean, glow), strict=True
            )
            picture |= {key: with_alpha(light, alpha) for key, light in lights}
    return picture


def _sunlit(medium: Medium, sun: Sun, size: Size) -> Image:
    """Return (height, width, 4): gray light from one sun in red, and the opacity."""
    given = Lighting(medium, has_six=False).sweep(sun) | {"stride": STEP}
    files, lookups = ("sweep", "light", "rays", "sunlit"), 4 * medium.lattice.nodes.sum()
    (seen,) = _by_pixel(medium, files, size, 1, lookups, given, None, SUN=True, LAMPS=False)
    assert given["sun_light"]
    medium.gpu.destroy(given["sun_light"])
    return seen


def _on_surfaces(lighting: Lighting, surfaces: Surfaces) -> list[Image]:
    """Return the shadow, the glow and the firelight of `Drawn`."""
    medium, lattice = lighting.medium, lighting.lattice
    rows = [[(*lattice.turned(s.toward), s.casts_shadows), (*s.color, 0)] for s in lighting.suns]
    given = lighting.sent_on(COLOR) | lighting.listed(lighting.lamps) | {"sun_count": len(rows)}
    given["suns"] = medium.gpu.buffer(np.array(rows, np.float32)) if rows else None
    given["sky"] = in_fours(medium.scene.sky)
    lookups = 500 + 2 * lattice.nodes.max() * (len(rows) + len(lighting.points))
    files = "lamps", "cones", "rays", "surfaces"
    planes = _by_pixel(medium, files, medium.view.size, 2, lookups, given, surfaces)
    if lighting.has_six and medium.glows:
        fire = _by_pixel(medium, files, medium.view.size, 2, lookups, lighting.own_light, surfaces)
        planes = np.concatenate([planes, fire[1:]])
    return [plane[..., :3] for plane in planes]


class VolumeRenderer:
    """Draws scenes on one device."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu, self._uploads = gpu, Uploads(gpu)

    def close(self) -> None:
        self._uploads.keep_only()

    def draw(
        self,
        scene: Scene,
        view: View,
        names: Collection[str] = (),
        surfaces: Surfaces | None = None,
        roughness: float = 1,
        light_pixels: float = 1,
    ) -> Drawn:
        """Draw the color and the passes in `names`. A `roughness` over 1 gives up detail."""
        count = PASS_PLANES if names else 1
        if not (lattice := Lattice.around(scene.volumes, view, roughness, light_pixels)):
            empty = _layers([blank(view.size)] * count, names)
            return Drawn(empty | dict.fromkeys(suns.LAYERS * (LIGHT in names), empty["color"]))
        with self.gpu.scratch():
            medium = Medium(self._uploads, scene, view, lattice)
            medium.shade(keeps_scattering=bool(scene.bounces or surfaces))
            lighting = Lighting(medium, has_six=bool(set(names) - {"depth"}), roughness=roughness)
            lighting.work_out()
            flags = lighting.flags | {"SOFT": lighting.is_soft, "BOUNCES": bool(lighting.bounces)}
            flags |= {"PASSES": bool(names), "MOTION": False}
            planes = _march(medium, count + bool(surfaces), surfaces, **flags)
            on_surfaces = (
                [planes[-1][..., :3], *_on_surfaces(lighting, surfaces)] if surfaces else []
            )
        if names:
            planes[2][..., 3] *= lattice.spacing
        layers = _layers(planes, names)
        if LIGHT in names:
            layers |= self._oblique(scene, view, layers)
        return Drawn(layers, *on_surfaces)

    def _oblique(self, scene: Scene, view: View, layers: Picture) -> Picture:
        """Draw the oblique suns: the six-way mix, and what that misses of a coarse picture."""
        lattice = Lattice.around(scene.volumes, view, SUNS_ROUGHNESS)
        assert lattice
        size = scaled_size(view.size, min(view.pixel / lattice.spacing, 1))
        towards = np.vstack([suns.AXES, suns.OBLIQUE]) @ view.to_world[:3, :3].T
        with self.gpu.scratch():
            medium = Medium(self._uploads, scene, view, lattice)
            medium.shade(keeps_scattering=True)
            seen = [_sunlit(medium, Sun(toward, np.full(3, math.pi)), size) for toward in towards]
        six, oblique = np.dsplit(np.dstack([each[..., 0] for each in seen]), [len(suns.AXES)])
        missed = resize(np.sqrt(oblique) - suns.mixed_roots(six), view.size)
        alpha, coarse = layers["color"][..., 3], resize(seen[0], view.size)[..., 3]
        missed *= np.sqrt(np.clip(alpha / np.maximum(coarse, 1e-4), 0, 2))[..., None]
        mixed = suns.mixed_roots(np.dstack([layers[side][..., :3] for side in SIX_WAY]))
        return suns.as_layers(np.maximum(mixed + missed, 0) ** 2, np.ascontiguousarray(alpha))

    def motion(self, scene: Scene, view: View) -> Image:
        """Return (height, width, 5): a frame's motion as a field, twice, and 1 where known."""
        if not (lattice := Lattice.around(scene.volumes, view, MOTION_ROUGHNESS)):
            return np.zeros((*view.size[::-1], 5), np.float32)
        with self.gpu.scratch():
            medium = Medium(self._uploads, scene, view, lattice)
            medium.shade(keeps_scattering=False)
            flags = dict.fromkeys(("SUN", "LAMPS", "SOFT", "BOUNCES", "PASSES"), False)
            (seen,) = _march(medium, 1, None, MOTION=True, **flags)
        shows = seen[..., 2:3]
        motion = seen[..., :2] / np.maximum(shows, np.float32(1e-9))
        return np.dstack([motion, motion, np.minimum(10 * shows / max(shows.max(), 1e-9), 1)])
