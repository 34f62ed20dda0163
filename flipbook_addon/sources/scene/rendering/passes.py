"""Render the passes that lit effects need, for one exposure."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import bpy
import cv2
import numpy as np
from bpy.types import Scene
from mathutils import Matrix

from ....blender import compat, node_trees
from ....errors import FlipbookError, UsageError
from ....files.images import BRIGHTEST, finite
from ....imaging import passes, suns
from ....imaging.arrays import Image, Picture, Size, extend, presence, weighted
from ....imaging.color import with_alpha
from ....imaging.window import Window
from ....spec.kinds import AOV, LIGHT, PASSES, SIX_WAY, SIX_WAY_SKY
from ..contents import dependencies, geometry, inspection
from ..overrides import Overrides
from . import denoiser
from .engine import Engine
from .light_rig import Again, LightRig, unlit

DEPTH_SLICES = 12


def _aovs_on_surfaces(scene: Scene) -> set[str]:
    blocks = dependencies.rendered(scene)
    materials = (b for b in blocks if b.id_type == "MATERIAL" and inspection.has_surface(b))
    nodes = (node for each in materials for node in node_trees.all_live_nodes(each.node_tree))
    return {AOV + node.aov_name for node in nodes if node.type == "OUTPUT_AOV"}


def check(scene: Scene, names: Sequence[str]) -> None:
    usable = [AOV + aov.name for aov in inspection.view_layer(scene).aovs if aov.is_valid]
    for name in names:
        if name not in (*PASSES, LIGHT, *usable):
            raise UsageError(
                f"There is no pass or AOV '{name.removeprefix(AOV)}'."
                f" Choose from {', '.join([*PASSES, *usable])}."
            )
        if name in usable and name not in _aovs_on_surfaces(scene):
            raise FlipbookError(
                f"The AOV '{name.removeprefix(AOV)}' would be blank: no surface that renders"
                " writes it, and Blender writes none from volumes. Add an AOV Output node to a"
                " surface's material, or leave the pass out."
            )


def _light(engine: Engine, found: dict[str, Image], window: Window) -> Picture:
    """One render's color, and what the denoiser and the compositor need besides."""
    inputs = engine.compositor.inputs(found, window) if engine.compositor else {}
    return {"color": finite(found["Combined"]), **denoiser.guides(found), **inputs}


def color_only(engine: Engine, time: float, window: Window, size: Size) -> Picture:
    found = engine.passes(time, window, size)
    if engine.compositor and not engine.compositor.reads_only_color:
        found = engine.with_depth(found, time, window, size)
    return _light(engine, found, window)


class Passes:
    """Called like `color_only`, and gives a layer for each of `names` too."""

    def __init__(self, engine: Engine, overrides: Overrides, names: Sequence[str]) -> None:
        self.engine, self.names = engine, names
        self.volumes = [
            item
            for item in inspection.objects(engine.scene)
            if inspection.is_volume(item) and not item.hide_render
        ]
        self.blended = [
            block
            for block in dependencies.rendered(engine.scene)
            if getattr(block, "surface_render_method", "") == "BLENDED" and not engine.is_cycles
        ]
        overrides.set(engine.layer, use_pass_normal=True, use_pass_z=True, use_pass_emit=True)
        overrides.set(engine.layer, pass_alpha_threshold=0.01)
        if "albedo" in names:
            overrides.set(engine.layer, use_pass_diffuse_color=True, use_pass_glossy_color=True)
        needs_rig = {"six-way", LIGHT, *("normal", "albedo") * bool(self.volumes)} & set(names)
        # EEVEE would need a render for each oblique sun, so it mixes them from the six.
        towards = [*suns.AXES, *suns.OBLIQUE][: None if LIGHT in names and engine.is_cycles else 6]
        self.rig = LightRig(engine, overrides, towards) if needs_rig else None

    def __call__(self, time: float, window: Window, size: Size) -> Picture:
        found = self.engine.passes(time, window, size)
        if "depth" in self.names or self.engine.compositor:
            found = self.engine.with_depth(found, time, window, size)
        return _light(self.engine, found, window) | self.of_render(found, time, window, size)

    def of_render(
        self, found: dict[str, Image], time: float, window: Window, size: Size
    ) -> Picture:
        """The layers alone, from the exposure's first render."""
        engine = self.engine
        again = partial(engine.passes, time, window, size)
        with Overrides() as overrides:
            # A sky would count as part of the effect, and EEVEE's blended materials write no pass.
            if self.blended or not engine.scene.render.film_transparent:
                overrides.set(engine.scene.render, film_transparent=True)
                for material in self.blended:
                    overrides.set(material, surface_render_method="DITHERED")
                found = engine.with_depth(again(), time, window, size)
            return self._passes(found, again)

    def _passes(self, found: dict[str, Image], again: Again) -> Picture:
        color, picture = finite(found["Combined"]), {}
        alpha = np.ascontiguousarray(color[..., 3])
        normal = np.nan_to_num(found["Normal"])
        every, glow = self.rig.render(again) if self.rig else ([], None)
        lit = every[: len(suns.AXES)]
        for name in self.names:
            if name == "normal":
                picture[name] = self._normal(normal, lit, color)
            elif name == "depth":
                depth = self._depth(found["Depth"].reshape(alpha.shape), again)
                picture[name] = passes.layer(depth[..., None], presence(color))
            elif name == "emission":
                picture[name] = finite(with_alpha(self._emission(found, glow, again), alpha))
            elif name == "albedo":
                picture[name] = finite(self._albedo(found, lit, alpha))
            elif name == "heat":
                picture[name] = finite(passes.heat_layer(self._emission(found, glow, again), color))
            elif name in ("six-way", LIGHT):
                assert glow is not None
                picture |= _under_suns(every, glow)
            else:
                picture[name] = _aov(found[name.removeprefix(AOV)], normal, alpha)
        return picture

    def _normal(self, in_world: Image, lit: list[Image], color: Image) -> Image:
        turn = np.array(self.engine.camera_matrix().inverted().to_3x3(), np.float32)
        normal = cv2.transform(in_world, turn)
        if self.volumes:
            # The pass has surfaces only, and its length is how much of the pixel they cover.
            rest = np.clip(color[..., 3] - passes.length(normal), 0, 1)
            normal = normal + weighted(passes.normal_of_lights(lit), rest)
        # Where the pass's samples missed an edge that has alpha, the neighbors' normals serve.
        normal = extend(normal, (passes.length(normal) > 1e-3).astype(np.float32))
        return passes.layer(passes.unit(normal) / 2 + 0.5, presence(color))

    def _albedo(self, found: dict[str, Image], lit: list[Image], alpha: Image) -> Image:
        colors = [np.nan_to_num(found[name][..., :3]) for name in compat.COLOR_PASSES]
        albedo = colors[0] + colors[1]
        if self.volumes:
            # A volume's is what it gives back of an even sky, which is 4/6 of the six suns.
            sky = passes.denoised(with_alpha(np.sum(lit, axis=0) * np.float32(SIX_WAY_SKY), alpha))
            rest = np.clip(alpha - passes.length(np.nan_to_num(found["Normal"])), 0, 1)
            albedo = albedo + weighted(np.ascontiguousarray(sky[..., :3]), rest)
        return with_alpha(np.minimum(albedo, alpha[..., None]), alpha)

    def _emission(self, found: dict[str, Image], glow: Image | None, again: Again) -> Image:
        if self.engine.is_cycles:
            return np.ascontiguousarray(found[compat.EMISSION_PASS][..., :3])
        # EEVEE's pass leaves out volumes and blended materials.
        return unlit(self.engine, again) if glow is None else glow

    def _depth(self, depth: Image, again: Again) -> Image:
        if not (cuts := self._cuts()):
            return passes.surface_depth(depth)
        engine, shown = self.engine, []
        with Overrides() as overrides:
            engine.spend(overrides, 1 / DEPTH_SLICES)
            overrides.set(engine.scene.cycles, use_denoising=False)
            curtain, camera = _curtain(engine.scene, overrides), engine.camera_matrix()
            for cut in (*cuts[1:], engine.scene.camera.data.clip_end):
                reach = 100 * max(cut, engine.scene.camera.data.ortho_scale)
                curtain.matrix_world = camera @ Matrix.LocRotScale((0, 0, -cut), None, (reach,) * 3)
                shown.append(presence(finite(again()["Combined"])))
        return passes.volume_depth(cuts, shown, depth)

    def _cuts(self) -> list[float]:
        """Even depths through the volumes, which have no depth pass and are sliced instead."""
        depsgraph, lens = bpy.context.evaluated_depsgraph_get(), self.engine.scene.camera.data
        inward = self.engine.camera_matrix().inverted()
        depths = [
            -geometry.transformed(np.array(each.object.bound_box), inward @ each.matrix_world)[:, 2]
            for each in depsgraph.object_instances
            if each.object.original in self.volumes
        ]
        if not depths:
            return []
        near, far = np.clip([np.min(depths), np.max(depths)], lens.clip_start, lens.clip_end)
        return np.linspace(near, far, DEPTH_SLICES + 1).tolist() if far > near else []


def _under_suns(lit: list[Image], glow: Image) -> Picture:
    """Return the six-way layers, and any oblique ones, from the light under each sun."""
    six, oblique = np.dsplit(np.dstack([passes.gray(light) for light in lit]), [len(suns.AXES)])
    sides = (*np.dsplit(six, 2), np.mean(lit, axis=0), glow)
    alpha, named = glow[..., 3], zip((*SIX_WAY, "six_way_sum", "glow"), sides, strict=True)
    picture = {key: with_alpha(np.ascontiguousarray(light), alpha) for key, light in named}
    if oblique.size:
        picture |= suns.as_layers(oblique, alpha)
    return {key: finite(layer) for key, layer in picture.items()}


def _curtain(scene: Scene, overrides: Overrides) -> Any:
    """A square that hides all behind it. Cycles drops a volume that the far clip plane cuts."""
    mesh = bpy.data.meshes.new("Flipbook Curtain")
    overrides.callback(bpy.data.meshes.remove, mesh)
    mesh.from_pydata([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [], [(0, 1, 2, 3)])
    curtain = bpy.data.objects.new(mesh.name, mesh)
    curtain.is_holdout = True
    scene.collection.objects.link(curtain)
    return curtain


def _aov(values: Image, normal: Image, alpha: Image) -> Image:
    """An AOV fades with a surface's coverage, but not with its transparency."""
    values = np.nan_to_num(values.reshape(*alpha.shape, -1)[..., :3]).clip(-BRIGHTEST, BRIGHTEST)
    coverage = np.maximum(np.maximum(alpha, passes.length(normal)), np.float32(1e-3))
    return passes.layer(values / coverage[..., None], alpha)
