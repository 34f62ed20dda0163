"""Run the artist's compositor on pictures that are already rendered, blurred and denoised.

Its Render Layers nodes are replaced by Image nodes. A tree that looks beyond one pixel runs on the
whole frame at the artist's resolution, so that every size in pixels means what it did to them.
"""

from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Scene

from ....blender import compat, node_trees
from ....errors import FlipbookError
from ....files.images import finite
from ....imaging.arrays import Image, Picture, Size, blank, size_of, with_detail
from ....imaging.color import with_alpha
from ....imaging.window import WHOLE, Window, cut
from ..contents import feeds
from ..contents.feeds import Feed, tree_in_use
from ..overrides import Overrides
from . import images

INPUT = "input:"  # Starts the name of each layer of a picture that only the compositor reads.
# Nodes that give the same picture at any size. All others are taken to depend on it.
PER_PIXEL = {
    *("R_LAYERS", "COMPOSITE", "GROUP", "GROUP_INPUT", "GROUP_OUTPUT", "REROUTE", "SWITCH"),
    *("VALUE", "RGB", "TIME", "SCENE_TIME", "MATH", "VECT_MATH", "CLAMP", "MAP_RANGE", "MAP_VALUE"),
    *("MIX", "MIX_RGB", "ALPHAOVER", "ZCOMBINE", "SETALPHA", "PREMULKEY", "VALTORGB", "RGBTOBW"),
    *("COLORBALANCE", "COLORCORRECTION", "CURVE_RGB", "HUE_SAT", "HUECORRECT", "BRIGHTCONTRAST"),
    *("EXPOSURE", "GAMMA", "INVERT", "POSTERIZE", "CONVERT_COLORSPACE", "ID_MASK", "DENOISE"),
    *("SEPARATE_COLOR", "COMBINE_COLOR", "SEPXYZ", "COMBXYZ"),
}
BACKGROUNDS = {"Depth": 1e10, "Mist": 1.0}  # What a pass holds where there is nothing.


def read_from(feed: Feed, layer: str) -> None:
    """Make one link come from another view layer, if that has the same pass."""
    tree = feed.link.id_data
    source = tree.nodes.new("CompositorNodeRLayers")
    source.scene = getattr(feed.link.from_node, "scene", None) or source.scene
    source.layer = layer
    if socket := source.outputs.get("Image" if feed.name == "Combined" else feed.name):
        tree.links.new(socket, feed.link.to_socket)


def changes_the_picture(scene: Scene) -> bool:
    nodes = node_trees.all_live_nodes(tree_in_use(scene))
    plain = ("COMPOSITE", "GROUP_OUTPUT", "REROUTE")
    return any(
        node.type not in plain and not feeds.reads_render(node, scene) for node in nodes
    ) or any(feed.name != "Combined" for feed in feeds.of(scene))


def check(scene: Scene) -> None:
    for node in node_trees.all_live_nodes(tree_in_use(scene)):
        if node.type.startswith("CRYPTOMATTE") and getattr(node, "source", "RENDER") == "RENDER":
            raise FlipbookError(
                f"The compositor's '{node.name}' node reads Cryptomatte passes, which cannot be"
                " resized or blurred. Use an AOV for its mask, or give --compositor off."
            )


def take_over_denoising(scene: Scene) -> None:
    """A Denoise node on the render itself would see enlarged noise, so the bake does its work."""
    if scene.render.engine != "CYCLES" or not compat.has_denoiser():
        return
    for feed in feeds.of(scene):
        node, source = feed.link.to_node, feed.link.from_node
        is_color = feed.name in ("Combined", "Noisy Image")
        if is_color and node.type == "DENOISE" and not node.mute:
            node.mute = scene.cycles.use_denoising = True
            scene.cycles.denoiser = "OPENIMAGEDENOISE"
            node.id_data.links.new(source.outputs[0], node.inputs[0])


class Compositor:
    """Making one rewires the scene's tree. The view layer `main` gives a picture's color."""

    def __init__(self, scene: Scene, main: str, frame: Size, scratch: Path) -> None:
        self.scene, self.main, self.frame, self.scratch = scene, main, frame, scratch
        tree = tree_in_use(scene)
        self.is_per_pixel = all(node.type in PER_PIXEL for node in node_trees.all_live_nodes(tree))
        # The Image nodes that show each view layer's passes.
        self._nodes: dict[tuple[str, str], list[Any]] = {}
        for link, layer, name in feeds.of(scene):
            node = link.id_data.nodes.new("CompositorNodeImage")
            self._nodes.setdefault((layer, "Combined" if name == "Alpha" else name), []).append(
                node
            )
            link.id_data.links.new(node.outputs["Alpha" if name == "Alpha" else 0], link.to_socket)
        for each in node_trees.with_groups(tree, live=False):
            for node in list(each.nodes):
                if node.type in ("OUTPUT_FILE", "VIEWER") or feeds.reads_render(node, scene):
                    each.nodes.remove(node)

    def reads(self, layer: str, name: str) -> bool:
        return (layer, name) in self._nodes

    @property
    def reads_only_color(self) -> bool:
        return set(self._nodes) <= {(self.main, "Combined")}

    def _layer_name(self, layer: str, name: str) -> str:
        return "color" if (layer, name) == (self.main, "Combined") else f"{INPUT}{layer}.{name}"

    def inputs(self, passes: dict[str, Image], window: Window) -> Picture:
        """What the tree reads besides the color, as RGBA layers, from one render's passes."""
        size, found = size_of(passes["Combined"]), {}
        for layer, name in self._nodes.keys() - {(self.main, "Combined")}:
            prefix = "" if layer == self.main else f"{layer}."
            # There is no noisy image apart from the color, when nothing was denoised.
            spare = passes.get(f"{prefix}Combined") if name == "Noisy Image" else None
            values = passes.get(prefix + name, spare)
            values = blank(size) if values is None else np.nan_to_num(np.atleast_3d(values))
            if name == "Vector":  # From our pixels to the artist's.
                scale = np.array(self.frame) * (window.width, window.height) / size
                values = values * np.tile(scale, 2).astype(np.float32)
            if values.shape[2] < 4:
                values = with_alpha(np.repeat(values, 3 // values.shape[2], axis=2), np.ones(1))
            found[self._layer_name(layer, name)] = values
        return found

    def apply(self, picture: Picture, window: Window) -> Image:
        """Return the composited light in `window`, at the picture's size."""
        color = picture["color"]
        size = size_of(color)
        layers = {key: picture[self._layer_name(*key)] for key in self._nodes}
        if self.is_per_pixel:
            in_frame = cut(np.ones((1, 1, 4), np.float32), window, size)
            return finite(self._run(layers, size) * in_frame)
        placed = {key: self._in_frame(layer, window, key[1]) for key, layer in layers.items()}
        result = cut(self._run(placed, self.frame), window, size)
        if (key := (self.main, "Combined")) in placed:
            # The trip to the artist's pixels and back has softened the picture.
            result = with_detail(result, cut(placed[key], window, size), color)
        return finite(result)

    def _in_frame(self, layer: Image, window: Window, name: str) -> Image:
        background, whole = np.float32(BACKGROUNDS.get(name, 0)), WHOLE.seen_from(window)
        placed = cut(layer, whole, self.frame)
        if background:
            placed[cut(np.ones_like(layer), whole, self.frame) < 0.999] = background
        return placed

    def _run(self, layers: dict[tuple[str, str], Image], size: Size) -> Image:
        with Overrides() as overrides:
            for key, pixels in layers.items():
                image = images.as_image(pixels, overrides)
                for node in self._nodes[key]:
                    node.image = image
            return images.composited(self.scene, size, self.scratch)
