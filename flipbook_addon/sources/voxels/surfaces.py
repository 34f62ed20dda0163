"""What is not a volume: the scene's engine renders it, and the smoke is laid over it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from ...blender import compat
from ...files.images import finite
from ...imaging import passes
from ...imaging.arrays import Image, Picture, Size, extend
from ...imaging.color import with_alpha
from ...imaging.window import Window
from ...volume.drawing import Drawn
from ...volume.scene import Surfaces
from ..scene.overrides import Overrides
from ..scene.rendering.engine import Engine
from ..scene.rendering.passes import Passes
from . import refusals
from .stage import SceneContents


def are_needed(engine: Engine, cast: SceneContents) -> bool:
    return bool(cast.with_surfaces) or not engine.scene.render.film_transparent


@contextmanager
def without_volumes(engine: Engine, cast: SceneContents) -> Iterator[Overrides]:
    with Overrides() as overrides:
        overrides.set(engine.layer, use_volumes=False)
        for item in cast.with_volumes - cast.with_surfaces:
            overrides.set(item, hide_render=True)
        # That switch leaves out voxels, but not a mesh that has a volume material.
        refusals.refuse(
            f"'{item.name}' makes surfaces and meshes full of smoke: make them two objects"
            for item in cast.with_filled_meshes & cast.with_surfaces
        )
        yield overrides


@dataclass(frozen=True)
class Rendered:
    layers: Picture
    surfaces: Surfaces
    glow: Image  # (height, width, 3): their own light, which no smoke shadows.
    albedo: Image

    @classmethod
    def of(
        cls, engine: Engine, time: float, window: Window, size: Size, names: Sequence[str]
    ) -> Rendered:
        """The volumes must be hidden."""
        engine.forget()
        with Overrides() as overrides:
            overrides.set(engine.layer, use_pass_diffuse_color=True)
            asked = Passes(engine, overrides, names)
            found = engine.with_depth(engine.passes(time, window, size), time, window, size)
            layers = asked.of_render(found, time, window, size) if names else {}
        color, normal = finite(found["Combined"]), np.nan_to_num(found["Normal"][..., :3])
        has_sky = not engine.scene.render.film_transparent
        cover = np.minimum(passes.length(normal), 1) if has_sky else color[..., 3]
        depth = found["Depth"].reshape(cover.shape)
        depth = passes.surface_depth(depth) if passes.has_depth(depth).any() else depth
        normal = extend(normal, (passes.length(normal) > 1e-3).astype(np.float32))
        albedo, glow = (
            found[name][..., :3] for name in (compat.COLOR_PASSES[0], compat.EMISSION_PASS)
        )
        glow = glow + color[..., :3] * (1 - cover[..., None]) * has_sky
        surfaces = Surfaces(depth, cover, normal, has_sky)
        return cls(layers | {"color": color}, surfaces, np.minimum(glow, color[..., :3]), albedo)

    def under(self, smoke: Drawn) -> Picture:
        color, added = self.layers["color"], self.albedo * smoke.glow
        lit = self.glow + (color[..., :3] - self.glow) * smoke.shadow + added
        layers = self.layers | {"color": with_alpha(lit.astype(np.float32), color[..., 3])}
        if "glow" in layers:
            layers["glow"] = layers["glow"] + np.pad(
                self.albedo * smoke.firelight, ((0, 0), (0, 0), (0, 1))
            )
        through = np.broadcast_to(np.float32(smoke.through), self.glow.shape)
        gray = through.mean(axis=2, keepdims=True)
        shares = {"color": np.dstack([through, gray])}
        return {k: own + layers[k] * shares.get(k, gray) for k, own in smoke.layers.items()}
