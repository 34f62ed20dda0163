"""Readings of Blender's data that several parts share, and all that differs between 4.5 and 5."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import addon_utils
import bpy
from bpy.types import Modifier

IS_5 = bpy.app.version >= (5, 0, 0)
EEVEE = "BLENDER_EEVEE" if IS_5 else "BLENDER_EEVEE_NEXT"
EMISSION_PASS = "Emission" if IS_5 else "Emit"
COLOR_PASSES = ("Diffuse Color", "Glossy Color") if IS_5 else ("DiffCol", "GlossCol")
DRAWN_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT", "CURVES", "POINTCLOUD", "VOLUME"}
DRAWN_TYPES |= {"GREASEPENCIL"}


def set_file_format(image_settings: Any, file_format: str) -> None:
    if IS_5:
        layered = file_format == "OPEN_EXR_MULTILAYER"
        image_settings.media_type = "MULTI_LAYER_IMAGE" if layered else "IMAGE"
    image_settings.file_format = file_format


def node_tree(owner: Any) -> Any:
    """A material's, world's or light's nodes, which 4.5 makes only when asked."""
    if not IS_5:
        owner.use_nodes = True
    return owner.node_tree


def draws(item: Any) -> bool:
    """Whether an object has something of its own to draw, or instances."""
    return item.type in DRAWN_TYPES or item.is_instancer


def nodes_in_use(owner: Any) -> Any:
    """Its node tree, unless 4.5 has that turned off."""
    return owner.node_tree if IS_5 or owner.use_nodes else None


def compositor(scene: Any) -> Any:
    if IS_5:
        return scene.compositing_node_group
    return scene.node_tree if scene.use_nodes else None


def new_compositor(scene: Any) -> tuple[Any, Any]:
    """Give `scene` an empty compositor. Return its tree, and the socket that takes the result."""
    if IS_5:
        tree: Any = bpy.data.node_groups.new("Flipbook Compositor", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        scene.compositing_node_group = tree
        return tree, tree.nodes.new("NodeGroupOutput").inputs[0]
    scene.use_nodes = True
    scene.node_tree.nodes.clear()
    return scene.node_tree, scene.node_tree.nodes.new("CompositorNodeComposite").inputs[0]


def cycles_preferences() -> Any:
    addons = bpy.context.preferences.addons  # type: ignore[union-attr]
    if "cycles" not in addons:
        addon_utils.enable("cycles", default_set=True)
    return addons["cycles"].preferences


def has_denoiser() -> bool:
    import _cycles  # type: ignore[import-not-found]

    return _cycles.with_openimagedenoise


def modifier_input(modifier: Modifier, identifier: str) -> tuple[Any, Callable[[Any], None]]:
    """The value of one input of a Geometry Nodes modifier, and the function that sets it."""
    if hasattr(modifier, "properties"):  # Since 5.2.
        holder = getattr(modifier.properties.inputs, identifier)
        return holder.value, partial(setattr, holder, "value")
    return modifier[identifier], partial(modifier.__setitem__, identifier)


def works_in_rec709() -> bool:
    data: Any = bpy.data
    return not IS_5 or data.colorspace.working_space == "Linear Rec.709"


def time_scale(scene: Any) -> float:
    """How many frames of animation pass in one of the scene's, by its time stretching."""
    return scene.render.frame_map_old / scene.render.frame_map_new


def render_size(scene: Any) -> tuple[int, int]:
    render = scene.render
    share = render.resolution_percentage
    return max(render.resolution_x * share // 100, 4), max(render.resolution_y * share // 100, 4)


def frame_aspect(render: Any) -> float:
    return (
        render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)
    )


def is_unbaked_domain(modifier: Any) -> bool:
    if modifier.type != "FLUID" or modifier.fluid_type != "DOMAIN":
        return False
    settings = modifier.domain_settings
    return settings.cache_type == "REPLAY" or not settings.has_cache_baked_data


def all_drivers() -> Iterator[tuple[Any, Any]]:
    """Every driver in the file, as its data-block and its curve."""
    for block in bpy.data.user_map():
        for owner in (block, getattr(block, "node_tree", None)):
            if animation := getattr(owner, "animation_data", None):
                yield from ((block, curve) for curve in animation.drivers)


def animation_curves(owner: Any) -> Iterator[Any]:
    """The drivers and keyed curves that act on one data-block."""
    if not (animation := getattr(owner, "animation_data", None)):
        return
    yield from animation.drivers
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    for user in (animation, *strips):
        for layer in user.action.layers if user.action and user.action_slot else ():
            for strip in layer.strips:
                if channels := strip.channelbag(user.action_slot):
                    yield from channels.fcurves


def is_animated(owner: Any, path: str) -> bool:
    return any(curve.data_path == path for curve in animation_curves(owner))
