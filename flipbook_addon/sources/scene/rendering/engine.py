"""Render one window of the camera's frame at one moment, and read its passes."""

import math
from functools import partial
from pathlib import Path
from typing import Any, Final

import bpy
import numpy as np
from bpy.types import Scene

from ....blender import compat, node_trees
from ....errors import FlipbookError
from ....files.images import read_passes
from ....imaging.arrays import Image, Picture, Size
from ....imaging.color import apply_view
from ....imaging.window import Window, cut
from ..contents import feeds, inspection
from ..overrides import Overrides
from ..simulation import mantaflow
from . import compositor, images, view
from .compositor import Compositor

FEWEST_SAMPLES = 4
# EEVEE filters the world again for each render, which can take most of its time.
COARSEST_SKY: Final = "128"
BLACK_WORLD = "Flipbook: No World"
FIRST_SAMPLE_ONLY = {"Depth", "Position", "IndexOB", "IndexMA", "Object Index", "Material Index"}


def _refresh_animated_images() -> None:
    """Turn on Auto Refresh, or Cycles' persistent data would hold a movie on one frame."""
    for block in bpy.data.user_map():
        tree = node_trees.tree_of(block)
        for owner in (block, *(tree.nodes if tree else ())):
            if user := getattr(owner, "image_user", None):
                user.use_auto_refresh = True


def _black_world() -> Any:
    """Return an empty world. With none, EEVEE filters a full-sized probe for each render."""
    if not (world := bpy.data.worlds.get(BLACK_WORLD)):
        world = bpy.data.worlds.new(BLACK_WORLD)
        compat.node_tree(world).nodes.clear()
        world.probe_resolution = COARSEST_SKY
    return world


def go_to(scene: Scene, time: float) -> None:
    frame = math.floor(time)
    scene.frame_set(frame, subframe=time - frame)


class Engine:
    """Blender's own render of a scene, by Cycles or EEVEE, with its compositor and its view."""

    def __init__(self, scene: Scene, aspect: float, scratch: Path) -> None:
        self.scene, self.aspect, self.scratch = scene, aspect, scratch
        self.layer = inspection.view_layer(scene)
        self.artists_size = compat.render_size(scene)
        view.set_up(scene)
        compositor.take_over_denoising(scene)
        self.compositor = None
        if feeds.tree_in_use(scene):
            self.compositor = Compositor(scene, self.layer.name, self.artists_size, scratch)
        for layer in inspection.view_layers(scene):
            # Even when nothing reads it, this pass changes the color of dying particles.
            layer.use_pass_vector = self.composites(layer.name, "Vector")
        self._take_layer_samples()
        self.artists_samples = self.samples
        self._line_thickness = (
            scene.render.line_thickness * scene.render.resolution_percentage / 100
        )
        self._artists_tile = int(scene.eevee.volumetric_tile_size)
        _refresh_animated_images()
        tree = scene.world and node_trees.tree_of(scene.world)
        if not tree or all(node.type in ("BACKGROUND", "OUTPUT_WORLD") for node in tree.nodes):
            self.blur_sky(Overrides())  # One color looks the same.
        Overrides().set(
            scene.render,
            resolution_percentage=100,
            use_border=True,
            use_crop_to_border=True,
            use_compositing=False,
            use_sequencer=False,
            use_multiview=False,
            use_single_layer=False,
            use_stamp=False,
            use_persistent_data=True,
        )

    def composites(self, layer: str, name: str) -> bool:
        return bool(self.compositor and self.compositor.reads(layer, name))

    def composited(self, picture: Picture, window: Window) -> Image:
        """The picture's light, after the compositor if there is one, at the present frame."""
        return self.compositor.apply(picture, window) if self.compositor else picture["color"]

    def displayed(self, light: Image) -> Image:
        """Scene light as a frame for an sRGB display."""
        return apply_view(light, partial(view.view_transform, self.scene, self.scratch))

    @property
    def exposure(self) -> np.float32:
        return view.exposure(self.scene)

    @property
    def is_cycles(self) -> bool:
        return self.scene.render.engine == "CYCLES"

    @property
    def samples(self) -> int:
        return self.scene.cycles.samples if self.is_cycles else self.scene.eevee.taa_render_samples

    def _take_layer_samples(self) -> None:
        own, rule = self.layer.samples, self.scene.cycles.use_layer_samples
        if own and not (self.is_cycles and rule == "IGNORE"):
            bounded = self.is_cycles and rule == "BOUNDED"
            self.use_samples(Overrides(), min(own, self.samples) if bounded else own)
        for layer in self.scene.view_layers:
            layer.samples = 0

    def use_samples(self, overrides: Overrides, count: int) -> None:
        if not self.is_cycles:
            overrides.set(self.scene.eevee, taa_render_samples=count)
            return
        cycles = self.scene.cycles
        share = count / cycles.samples
        overrides.set(cycles, samples=count, time_limit=cycles.time_limit * share)
        # Adaptive sampling stops at a noise level, so that has to give way as well.
        overrides.set(cycles, adaptive_threshold=min(cycles.adaptive_threshold / share**0.5, 1))

    def spend(self, overrides: Overrides, share: float, fewest: int = FEWEST_SAMPLES) -> None:
        """Use `share` of the present samples."""
        count, cycles = self.samples, self.scene.cycles
        if self.is_cycles and cycles.use_sample_subset:
            count = cycles.sample_subset_length
            self.reseed(overrides, cycles.sample_offset)
            threshold = cycles.adaptive_threshold * math.sqrt(count / cycles.samples)
            overrides.set(cycles, use_sample_subset=False, adaptive_threshold=threshold)
            overrides.set(cycles, samples=count)
        self.use_samples(overrides, max(round(count * share), min(count, fewest)))

    def blur_sky(self, overrides: Overrides) -> None:
        """Let EEVEE light the scene by a coarse copy of its world."""
        if self.scene.world:
            overrides.set(self.scene.world, probe_resolution=COARSEST_SKY)

    def reseed(self, overrides: Overrides, offset: int) -> None:
        overrides.set(self.scene.cycles, seed=(self.scene.cycles.seed + offset) % 2**30)

    def take_share(self, overrides: Overrides, index: int, count: int, fewest: int) -> None:
        """Use only the samples of exposure `index` of `count`, and at least `fewest`.

        In Cycles each exposure takes its own run of one sequence of samples. Its noise is then
        its own, as with a new seed, but the runs together stay evenly spread, which seeds do not.
        """
        self.spend(overrides, 1 / count, fewest)
        each = self.samples
        if self.is_cycles and each < self.artists_samples:
            # The very first sample aims at the pixel's center, which aliases when there are few.
            skipped = each * count if each * count < self.artists_samples else 0
            cycles, total = self.scene.cycles, skipped + each * count
            overrides.set(cycles, samples=total, use_sample_subset=True)
            overrides.set(cycles, sample_offset=skipped + each * index, sample_subset_length=each)
            # Cycles lowers a subset's threshold by this much, which would undo `spend`.
            raised = cycles.adaptive_threshold * math.sqrt(total / each)
            overrides.set(cycles, adaptive_threshold=min(raised, 1))

    def widen_filter(self, overrides: Overrides, fineness: int) -> None:
        """Keep a pixel as soft as the artist set it, when it is averaged from finer ones."""
        owner, name = (
            (self.scene.cycles, "filter_width")
            if self.is_cycles
            else (self.scene.render, "filter_size")
        )
        # Averaging finer pixels blurs as much as a filter of width 1 does.
        width = getattr(owner, name)
        if fineness > 1:
            overrides.set(owner, **{name: fineness * math.sqrt(max(width**2 - 1, 0.25))})

    def match_volume_detail(self, overrides: Overrides, frame_width: float) -> None:
        """EEVEE's volumes have a share of the picture's pixels, so a smaller one needs more."""
        tile = int(self.scene.eevee.volumetric_tile_size)
        while tile > 1 and frame_width / tile < self.artists_size[0] / self._artists_tile:
            tile //= 2
        overrides.set(self.scene.eevee, volumetric_tile_size=str(tile))

    def forget(self) -> None:
        """Drop persistent data. Kept across a change of passes, it gives false vectors."""
        self.scene.render.use_persistent_data = False
        self.scene.render.use_persistent_data = True

    def go_to(self, time: float) -> None:
        go_to(self.scene, time)

    def camera_matrix(self) -> Any:
        """Return the camera's matrix to the world, at the present moment and with no scale."""
        camera = self.scene.camera.evaluated_get(bpy.context.evaluated_depsgraph_get())
        return camera.matrix_world.normalized()

    def passes(self, time: float, window: Window, size: Size) -> dict[str, Image]:
        """Return each pass, (height, width, channels) at `size`, and zero outside the frame.

        The window is a render border on a larger frame, so the artist's camera is used as it is,
        whatever its type, animation or markers.
        """
        frame = np.maximum(np.round(np.array(size) / (window.width, window.height)), 4)
        edges = np.clip(window, 0, 1) * np.tile(frame, 2)
        low = np.minimum(np.floor(edges[:2] + 1e-3), frame - 4)
        high = np.maximum(np.ceil(edges[2:] - 1e-3), low + 4)
        self._set_border(frame, low, high)
        self.go_to(time)
        if not (self.is_cycles or self.scene.world):
            self.scene.world = _black_world()
        try:
            bpy.ops.render.render()
        except RuntimeError as error:
            cause = str(error).strip().removeprefix("Error: ").rstrip(".")
            raise FlipbookError(
                f"Blender could not render frame {time:g}: {cause}. Check that F12 works there."
            ) from error
        mantaflow.check()
        wanted = window.seen_from(Window(*(low / frame), *(high / frame)))
        prefix = f"{self.layer.name}."
        return {
            name.removeprefix(prefix): cut(np.ascontiguousarray(image), wanted, size)
            for name, image in self._read_result().items()
        }

    def _set_border(self, frame: Image, low: Image, high: Image) -> None:
        render, (width, height) = self.scene.render, frame
        stretch = self.aspect * height / width
        # Blender truncates the border to pixels, and counts from the bottom.
        values = {
            "resolution_x": int(width),
            "resolution_y": int(height),
            "pixel_aspect_x": max(stretch, 1),
            "pixel_aspect_y": max(1 / stretch, 1),
            "border_min_x": (low[0] + 0.25) / width,
            "border_max_x": (high[0] + 0.25) / width,
            "border_min_y": (height - high[1] + 0.25) / height,
            "border_max_y": (height - low[1] + 0.25) / height,
        }
        if render.use_freestyle and render.line_thickness_mode == "ABSOLUTE":
            values["line_thickness"] = self._line_thickness * width / self.artists_size[0]
        for name, value in values.items():
            setattr(render, name, value)

    def _read_result(self) -> dict[str, Image]:
        images.save_result(self.scene, self.scratch / "render.exr", "OPEN_EXR_MULTILAYER")
        return read_passes(self.scratch / "render.exr")

    def with_depth(
        self, found: dict[str, Image], time: float, window: Window, size: Size
    ) -> dict[str, Image]:
        """Add the passes that only Cycles' very first sample writes, if `found` went without it."""
        cycles = self.scene.cycles
        if not (self.is_cycles and cycles.use_sample_subset and cycles.sample_offset):
            return found
        with Overrides() as overrides:
            overrides.set(cycles, use_sample_subset=False, samples=1, use_denoising=False)
            first = self.passes(time, window, size)
        return found | {k: v for k, v in first.items() if k.rpartition(".")[2] in FIRST_SAMPLE_ONLY}
