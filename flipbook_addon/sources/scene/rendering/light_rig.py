"""Suns around the effect, which stand in for the scene's own light."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene
from mathutils import Vector

from ....blender import compat
from ....errors import FlipbookError
from ....imaging.arrays import Image
from ....imaging.color import with_alpha
from ..contents import inspection
from ..overrides import Overrides
from .engine import Engine

# Renders the present exposure again, and returns its passes.
Again = Callable[[], dict[str, Image]]
# In one render the suns share the samples, so it gets more. Set by hand, by the noise.
SHARED_SAMPLES = 1.75


def _darken(scene: Scene, overrides: Overrides) -> None:
    overrides.set(scene, world=None)
    for light in bpy.data.lights:
        overrides.set(light, energy=0)


def unlit(engine: Engine, again: Again) -> Image:
    """Return the frame with only the light that the effect gives off itself."""
    with Overrides() as overrides:
        _darken(engine.scene, overrides)
        return again()["Combined"]


class LightRig:
    def __init__(self, engine: Engine, overrides: Overrides, towards: Sequence[Image]) -> None:
        """Add a dark sun in each direction of the card's, until `overrides` closes."""
        self.engine, self.towards, self.suns = engine, towards, {}
        drawn = [o for o in inspection.objects(engine.scene) if o.type in compat.DRAWN_TYPES]
        self._has_volumes = any(inspection.is_volume(o) and not o.hide_render for o in drawn)
        for side in range(len(self.towards)):
            light: Any = bpy.data.lights.new(f"Flipbook {side}", "SUN")
            overrides.callback(bpy.data.lights.remove, light)
            sun = self.suns[side] = bpy.data.objects.new(light.name, light)
            sun.hide_render, sun.rotation_mode = True, "QUATERNION"
            engine.scene.collection.objects.link(sun)
            if engine.is_cycles:
                group = engine.layer.lightgroups.add(name=f"flipbook_{side}")
                sun.lightgroup = group.name
                overrides.callback(self._remove_group, group.name)

    def _remove_group(self, name: str) -> None:
        groups = self.engine.layer.lightgroups
        groups.remove(groups[name])

    def _shine(self, overrides: Overrides, side: int) -> None:
        sun, camera = self.suns[side], self.engine.camera_matrix().to_3x3()
        sun.rotation_quaternion = (camera @ Vector(self.towards[side].tolist())).to_track_quat(
            "Z", "Y"
        )
        overrides.set(sun, hide_render=False)
        overrides.set(sun.data, energy=math.pi)  # A white surface that faces it shows as 1.

    def render(self, again: Again) -> tuple[list[Image], Image]:
        """Return (height, width, 3) light under each sun, and the frame with none."""
        return self._at_once(again) if self.engine.is_cycles else self._in_turn(again)

    def _at_once(self, again: Again) -> tuple[list[Image], Image]:
        engine = self.engine
        with Overrides() as overrides:
            _darken(engine.scene, overrides)
            engine.spend(overrides, SHARED_SAMPLES)
            # Both would judge by the sum of them, and the denoiser would change only that.
            overrides.set(engine.scene.cycles, use_denoising=False, use_adaptive_sampling=False)
            overrides.set(engine.scene.cycles, use_light_tree=False)
            for side in range(len(self.towards)):
                self._shine(overrides, side)
            found = again()
        lit = [found[f"Combined_{sun.lightgroup}"][..., :3] for sun in self.suns.values()]
        rest = found["Combined"][..., :3] - sum(lit)
        return lit, with_alpha(
            np.where(rest > 1e-4, rest, np.float32(0)), found["Combined"][..., 3]
        )

    def _in_turn(self, again: Again) -> tuple[list[Image], Image]:
        glow, lit = unlit(self.engine, again), []
        for side in range(len(self.towards)):
            with Overrides() as overrides:
                _darken(self.engine.scene, overrides)
                # Without them, smoke looks the same from every side.
                overrides.set(
                    self.engine.scene.eevee, use_volumetric_shadows=True, use_shadows=True
                )
                self._shine(overrides, side)
                lit.append(np.maximum((again()["Combined"] - glow)[..., :3], 0))
        right, top, back, left, bottom, front = (float(light.sum()) for light in lit)
        if self._has_volumes and right + top + left + bottom < 0.1 * (front + back):
            raise FlipbookError(
                "EEVEE draws this volume black under a sun from the side, as some builds do with"
                " an orthographic camera, so its light would be blank. Use Cycles or a perspective"
                " camera."
            )
        return lit, glow
