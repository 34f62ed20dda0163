"""Turn a medium into the light that each node sends toward the camera.

A medium has seven channels, all for each unit of length: extinction, then scattering and emission
as red, green and blue. The last three may be left out.

Light is in Blender's units, where a sun's strength is its irradiance.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...imaging.arrays import Image
from . import cones, shadows
from .bricks import Bricks
from .cones import Pyramid
from .marching import transmitted
from .solids import Solids
from .view import View

MEDIUM_CHANNELS, SCATTERING, EMISSION = 7, slice(1, 4), slice(4, 7)
# Of lit smoke, after its extinction. The last two are there only with the six lights.
COLOR, GLOW, SIX = slice(1, 4), slice(4, 7), slice(7, 13)
MOST_BOUNCES = 12


class Lamp(NamedTuple):
    place: Image  # (3,): the way to a sun, or where a point light is.
    color: Image  # (3,): a sun's irradiance, or a point light's watts.
    radius: float | None = None  # None for a sun.
    casts_shadows: bool = True


@dataclass(frozen=True)
class Lights:
    lamps: Sequence[Lamp] = ()
    sky: Image = field(default_factory=lambda: np.zeros((cones.CONES, 3), np.float32))
    anisotropy: float = 0
    bounces: int = 0  # After the first scattering.
    solids: Solids = field(default_factory=Solids)  # Those that cast shadows.
    soft_nodes: int = 24  # Across the picture, for light that comes from all around.

    def phase(self, toward: Image, onward: Image) -> Image | float:
        """Henyey and Greenstein's, for light from `toward` seen by a ray that heads `onward`."""
        if not (g := self.anisotropy):
            return 1 / (4 * math.pi)
        spread = 1 + g * g - 2 * g * (toward * onward).sum(axis=0)
        return (1 - g * g) / (4 * math.pi) / (spread * np.sqrt(spread))


@dataclass(frozen=True)
class Lighting:
    medium: Bricks
    lights: Lights
    view: View
    has_six: bool

    @property
    def _channels(self) -> int:
        return SIX.stop if self.has_six else COLOR.stop

    @property
    def _extinction(self) -> Bricks:
        return self.medium.only(0)

    @cached_property
    def _glows(self) -> bool:
        return bool(self.medium.values[..., EMISSION].any())

    def _coarsened(self, bricks: Bricks, nodes_across: int) -> Bricks:
        """It goes by the picture and not by the smoke, so that it cannot change between frames."""
        wanted = self.view.side_at(self.view.focus) / nodes_across
        while bricks.lattice.spacing * math.sqrt(2) < wanted:
            bricks = bricks.coarser()
        return bricks

    @cached_property
    def _pyramid(self) -> Pyramid:
        return Pyramid.over(self._coarsened(self.medium, 2 * self.lights.soft_nodes))

    def _from_lamp(self, lamp: Lamp) -> Callable[[Image], Image]:
        """Return what gives, at any points, the share of the lamp's color that a ray there gets."""
        place, solids = lamp.place.astype(np.float32)[:, None], self.lights.solids

        def ways(points: Image) -> tuple[Image, Image | float]:
            if lamp.radius is None:
                return place, math.inf
            distances = np.maximum(np.linalg.norm(place - points, axis=0), np.float32(1e-6))
            return (place - points) / distances, distances

        depths = None
        if lamp.casts_shadows and lamp.radius is None:
            depths = shadows.toward_sun(self._extinction, lamp.place)
        elif lamp.casts_shadows:
            pyramid = self._pyramid.only(0)

            def traced(points: Image) -> Image:
                toward, distances = ways(points)
                return pyramid.trace(points, toward, np.asarray(distances), cones.NARROW)[0]

            depths = Bricks.filled(pyramid.levels[0].lattice, 1, traced)

        def share(points: Image) -> Image:
            toward, distances = ways(points)
            found = (
                transmitted(depths.at(points)[:, 0]) if depths else np.ones(points.shape[1], "f4")
            )
            if solids and lamp.casts_shadows:
                found *= solids.reach(points, toward) >= distances
            if lamp.radius is not None:
                near = max(lamp.radius, self.medium.lattice.spacing / 2)
                found /= 4 * math.pi * np.maximum(distances, near) ** 2
            return found * self.lights.phase(toward, self.view.onward(points))

        return share

    def _from_six(self) -> Callable[[Image], Image]:
        """Suns of strength pi: from the right, top and back, and then from the other sides."""
        axes = self.view.to_world[:3, :3] * (1, 1, -1)
        depths, lights = shadows.along_axes(self._extinction, axes), self.lights
        ways = np.hstack([axes, -axes]).astype(np.float32).T[..., None]

        def shares(points: Image) -> Image:
            found = transmitted(depths.at(points)) * np.float32(1 / 4)
            for index, toward in enumerate(ways if lights.anisotropy or lights.solids else ()):
                found[:, index] *= 4 * math.pi * lights.phase(toward, self.view.onward(points))
                found[:, index] *= np.isinf(lights.solids.reach(points, toward))
            return found

        return shares

    @cached_property
    def _spread(self) -> tuple[Image, Image]:
        """Two matrices from a medium's channels to lit ones: its scattering, and its own light."""
        scattering, own = np.zeros((2, MEDIUM_CHANNELS, SIX.stop), np.float32)
        for part in (COLOR, GLOW):
            scattering[SCATTERING, part] = own[EMISSION, part] = np.eye(3)
        scattering[SCATTERING, SIX], own[0, 0] = 1 / 3, 1
        used = np.s_[: self.medium.channels, : self._channels]
        return scattering[used].copy(), own[used].copy()

    def _direct(self) -> Callable[[Image], Image]:
        """Return what gives the lamps' light at points, in lit channels."""
        lamps = [lamp for lamp in self.lights.lamps if lamp.color.any()]
        shares, six = list(map(self._from_lamp, lamps)), self._from_six() if self.has_six else None
        colors = np.zeros((len(lamps), self._channels), np.float32)
        colors[:, COLOR] = np.reshape([lamp.color for lamp in lamps], (-1, 3))

        def light(points: Image) -> Image:
            each = np.reshape([share(points) for share in shares], (len(lamps), points.shape[1]))
            found = each.astype(np.float32).T @ colors
            if six:
                found[:, SIX] = six(points)
            return found

        return light

    def _soft(self, scattered: Bricks | None) -> Bricks | None:
        """The light from all around, in lit channels: the sky's, the fire's, and what has bounced.

        `scattered` is the extinction with the lamps' light, scattered once and made coarse.
        """
        lights, (scattering, _) = self.lights, self._spread
        if not (lights.sky.any() or self._glows or scattered):
            return None
        medium = self._coarsened(self._pyramid.levels[0], self.lights.soft_nodes)
        weights = 4 * math.pi * lights.phase(cones.DIRECTIONS, -self.view.to_world[:3, 2:3])
        sky = (lights.sky * np.reshape(weights / np.mean(weights), (-1, 1))).astype(np.float32)
        fire = self._pyramid.only(0, *range(MEDIUM_CHANNELS)[EMISSION] if self._glows else ())
        into = np.zeros((6, SIX.stop), np.float32)
        into[:3, COLOR] = into[3:, COLOR] = into[3:, GLOW] = np.eye(3)
        into = into[: 2 + fire.levels[0].channels, : self._channels]
        latest = total = medium.around(
            self._channels, lambda points: fire.all_around(points, sky, lights.solids) @ into
        )
        for bounce in range(min(lights.bounces, MOST_BOUNCES) if scattered else 0):
            given = medium.values @ scattering * latest.values
            if scattered and not bounce:
                given += Bricks.filled(medium.lattice, self._channels, scattered.at).values
            given[..., 0] = medium.values[..., 0]
            latest = self._bounced(medium, Pyramid.over(Bricks(medium.lattice, given)))
            total = Bricks(medium.lattice, total.values + latest.values)
        return total

    def _bounced(self, medium: Bricks, given: Pyramid) -> Bricks:
        """The light that reaches `medium` from `given`, in lit channels. The first stays 0."""
        dark, solids = 0 * self.lights.sky.astype(np.float32), self.lights.solids
        return medium.around(self._channels, lambda p: given.all_around(p, dark, solids)[:, 2:])

    def lit(self) -> Bricks:
        """Its extinction, and the light that each unit of length gives: COLOR, GLOW and SIX."""
        (scattering, own), direct = self._spread, self._direct()

        def once(points: Image, medium: Image) -> Image:
            found = medium @ scattering * direct(points)
            found[:, 0] = medium[:, 0]
            return found

        scattered = None
        if self.lights.bounces:
            scattered = self._coarsened(
                self._pyramid.levels[0].mapped(self._channels, once), self.lights.soft_nodes
            )
        soft = self._soft(scattered)

        def whole(points: Image, medium: Image) -> Image:
            light = direct(points) + soft.at(points) if soft else direct(points)
            return medium @ scattering * light + medium @ own

        return self.medium.mapped(self._channels, whole)
