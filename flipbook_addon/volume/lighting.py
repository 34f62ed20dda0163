"""Work out the light that reaches each part of a medium.

Suns, small lamps and the six lights are swept through the lattice. Other lamps, the sky, the fire's
own light and bounces trace cones through ever coarser copies of it.
"""

import math
from functools import cached_property
from typing import Literal

import numpy as np

from ..imaging.arrays import Image
from .gpu import in_fours
from .inputs import Inputs, Texture3d
from .lamps import fan_of, points_of
from .medium import Medium
from .scene import SKY_WAYS, Lamp, Sun

MOST_BOUNCES, MOST_FANS = 12, 4
SOFT_ACROSS = 24  # Nodes across the picture, for light that comes from all around.
CONE_STEPS, MOST_LEVELS = 16, 6
# What `average.wgsl` can take the mean of: a texture, or what the medium sends on of some light.
PLAIN, COLOR, GLOW, POSITIVE, NEGATIVE = range(5)
SOFT: dict[int, Literal["soft_color", "soft_glow", "soft_positive", "soft_negative"]] = {
    COLOR: "soft_color",
    GLOW: "soft_glow",
    POSITIVE: "soft_positive",
    NEGATIVE: "soft_negative",
}


def _lined_up(axis: int, nodes: Image) -> Inputs:
    """Return a sweep's axes in the lattice, with `axis` last, and their lengths."""
    order = [*(other for other in range(3) if other != axis), axis]
    return {"sweep_axes": np.eye(4)[order], "sweep_size": nodes[order]}


class Lighting:
    def __init__(self, medium: Medium, *, has_six: bool, roughness: float = 1) -> None:
        self.medium, self.gpu, self.lattice = medium, medium.gpu, medium.lattice
        scene, self.has_six = medium.scene, has_six
        self.bounces = min(scene.bounces, MOST_BOUNCES)
        self.suns = [sun for sun in scene.suns if sun.color.any()]
        self.lamps = [lamp for lamp in scene.lamps if lamp.color.any()]
        self.points = [rows for lamp in self.lamps for rows in points_of(lamp, self.lattice)]
        self.is_soft = bool(scene.sky.any() or medium.glows or self.bounces)
        self._shadowed = {"SOLIDS": bool(scene.shadow_casters)}
        # It goes by the picture and not by the smoke, so that it cannot change between frames.
        nodes = medium.view.sides.max() / SOFT_ACROSS * roughness / self.lattice.spacing
        doublings = max(round(math.log2(nodes)), 0)
        self._soft_level = min(doublings, 1)
        self._finest = 2 ** (doublings - self._soft_level)

    @property
    def flags(self) -> dict[str, bool]:
        """Return the constants of light.wgsl."""
        return {"SUN": bool(self.suns), "LAMPS": bool(self.points or self.suns[1:])}

    def work_out(self) -> None:
        given, scene = self.medium.given, self.medium.scene
        ways = self.lattice.turned(SKY_WAYS)
        g = scene.anisotropy
        weights = (1 + g * g - 2 * g * ways[:, 2:]) ** -1.5
        given["sky_ways"] = in_fours(ways)
        given["sky"] = in_fours(scene.sky * weights / weights.mean())
        self._gather_lamps()
        for sun in self.suns[1:]:
            self._gather(self.sweep(sun))
        if self.suns:
            given |= self.sweep(self.suns[0])
        if self.has_six:
            given["six_x"], given["six_y"], given["six_z"] = map(self._both_ways, range(3))
        if scene.sky.any() or self.medium.glows:
            given[SOFT[COLOR]], given[SOFT[GLOW]] = self._cones(self.own_light)
        kinds = (
            [COLOR, *[GLOW] * self.medium.glows, POSITIVE, NEGATIVE] if self.has_six else [COLOR]
        )
        for kind in kinds * self.bounces:
            given[SOFT[kind]] = self._cones(self.sent_on(kind))[kind != COLOR]

    def sweep(self, sun: Sun) -> Inputs:
        """Sweep a sun's light along lines that lean toward it, and wrap around the lattice."""
        toward = self.lattice.turned(sun.toward)
        given = _lined_up(int(np.argmax(np.abs(toward))), self.lattice.nodes)
        own = given["sweep_axes"][:, :3] @ toward
        given |= {"sun_lean": own[:2] / own[2], "sun_way": toward, "sun_color": sun.color}
        light, (x, y, z) = self.gpu.texture(given["sweep_size"]), given["sweep_size"]
        more: Inputs = {"new_light": light, "casts_shadows": sun.casts_shadows}
        self.medium.run(
            ("solids", "sweep", "sun"), (x, y, 1), 8 * z, given | more, **self._shadowed
        )
        return given | {"sun_light": light}

    def _both_ways(self, axis: int) -> Texture3d:
        given, light = _lined_up(axis, self.lattice.nodes), self.gpu.texture(self.lattice.nodes)
        (x, y, z), given["new_light"] = given["sweep_size"], light
        self.medium.run(("solids", "sweep", "six"), (x, y, 1), 12 * z, given, **self._shadowed)
        return light

    def listed(self, lamps: list[Lamp]) -> Inputs:
        """Return what lamps.wgsl asks for."""
        points = [rows for lamp in lamps for rows in points_of(lamp, self.lattice)]
        listed = self.gpu.buffer(np.array(points, np.float32)) if points else None
        return {"lamps": listed, "lamp_count": len(points)}

    def _gather_lamps(self) -> None:
        """Give the strongest small lamps a sharp shadow each, and the rest one coarse shadow."""
        fans, others = 0, []
        for lamp in sorted(self.lamps, key=lambda each: -each.color.sum()):
            if fans == MOST_FANS or not (fan := fan_of(lamp, self.lattice)):
                others.append(lamp)
                continue
            given, shadows, fans = fan[0] | self.listed([lamp]), self.gpu.texture(fan[1]), fans + 1
            (x, y, z), given["new_light"] = shadows.size, shadows
            self.medium.run(("sweep", "lamps", "fan"), (x, y, 1), 4 * z, given)
            self._gather(given | {"lamp_shadows": shadows})
            self.gpu.destroy(shadows)
        if others:
            given = self.listed(others)
            self._gather(given | {"lamp_shadows": self._lamp_shadows(given)})

    def _gather(self, given: Inputs) -> None:
        """Add to the light of the lamps and of every sun but the first."""
        light, files = self.gpu.texture(self.lattice.nodes), ("solids", "sweep", "lamps", "light")
        flags = self._shadowed | {"SUN": "sun_light" in given, "LAMPS": True}
        flags["FAN"] = "fan_axes" in given
        lookups = 8 + len(self.points) * (1 + len(self.medium.scene.shadow_casters))
        given = given | {"new_light": light}
        self.medium.run((*files, "gather"), self.lattice.nodes, lookups, given, **flags)
        if earlier := self.medium.given.get("lamp_light"):
            self.gpu.destroy(earlier)
        self.medium.given["lamp_light"] = light

    def _lamp_shadows(self, lamps: Inputs) -> Texture3d:
        shadows = self.gpu.texture(self._shape[1])
        given = self.own_light | lamps | {"new_light": shadows}
        lookups = 4 * CONE_STEPS * len(self.points)
        self.medium.run(("lamps", "cones", "lamp_shadows"), shadows.size, lookups, given)
        return shadows

    def _cones(self, pyramid: Inputs) -> tuple[Texture3d, Texture3d]:
        """The mean light from all around: with the sky's, and without."""
        size = self._shape[1] >> self._soft_level
        made = self.gpu.texture(size), self.gpu.texture(size)
        given = pyramid | {"with_sky": made[0], "without_sky": made[1], "level": self._soft_level}
        lookups = len(SKY_WAYS) * (CONE_STEPS + 4 * len(self.medium.scene.shadow_casters))
        self.medium.run(("solids", "cones", "soft"), size, lookups, given, **self._shadowed)
        return made

    @cached_property
    def _shape(self) -> tuple[int, Image]:
        """The levels of a pyramid, and the size of its first."""
        lattice, finest = self.lattice, self._finest
        top = max(math.ceil(math.log2(np.linalg.norm(lattice.nodes) / finest / 5)), 1)
        top = min(top, MOST_LEVELS - 1)
        block = finest << top
        # Every level's texels stay in place as the smoke grows, or its light would flicker.
        before = lattice.first % block
        extent = -(-(before + lattice.nodes) // block) * block
        self.medium.given |= {"corner": -before, "extent": extent, "finest": finest, "top": top}
        return top + 1, extent // finest

    def _pyramid(self, source: Texture3d | None, kind: int = PLAIN) -> Texture3d:
        (levels, size), given = self._shape, self.medium.given
        whole = self.gpu.texture(size, levels=levels)
        span, start = self._finest, given["corner"]
        for level in map(whole.level, range(levels)):
            means: Inputs = {"source": source, "means": level, "span": span, "start": start}
            flags = self.flags if kind else dict.fromkeys(self.flags, False)
            files, means["kind"] = ("sweep", "light", "average"), kind
            self.medium.run(files, level.size, 8 * span**3, means, SENDS_ON=bool(kind), **flags)
            source, span, start, kind = level, 2, (0, 0, 0), PLAIN
        return whole

    @cached_property
    def _dimming(self) -> Texture3d | None:
        medium = self.medium
        return self._pyramid(medium.given["extinction"]) if medium.is_colored else None

    @cached_property
    def own_light(self) -> Inputs:
        """Return the inputs of cones.wgsl for the fire alone."""
        return {"pyramid": self._pyramid(self.medium.given["glow"]), "dimming": self._dimming}

    def sent_on(self, kind: int) -> Inputs:
        """Return the inputs of cones.wgsl for the fire, and the light scattered so far."""
        return {"pyramid": self._pyramid(self.medium.given["glow"], kind), "dimming": self._dimming}
