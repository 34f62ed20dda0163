"""One flipbook's own node group. Shader groups have no image socket, so it holds the images."""

import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy

from ...errors import FlipbookError
from ...playback.cells import Atlases, Sampling, seconds_of
from ...playback.controls import controls_of, look_of
from ...playback.values import (
    Value,
    constant,
    floor,
    mix,
    section,
    step,
    variable,
    vector,
)
from ...spec.kinds import COLORS
from ...spec.manifest import SUFFIX, Manifest
from ...spec.systems import systems
from . import edits, lighting, shapes
from .graph import KEY, find, merge_shared_groups
from .outputs import outputs_of
from .tracing import (
    COLOR,
    FLOAT,
    SIZES,
    VECTOR,
    Port,
    Tracer,
    fill_group,
    new_group,
    node_value,
    texture,
)

NAME, FOLDER, GRID = "flipbook_name", "flipbook_folder", "flipbook_grid"
LARGEST, HAS_MASK = "flipbook_largest_rectangle", "flipbook_has_fire_mask"
CARD, STANDS = "flipbook_card", "flipbook_stands"
FRAMES, LOOPS = "flipbook_frames", "flipbook_loops"
SYSTEMS, FADE = "flipbook_systems", "Fade Out"
VARIANT = "Show this member of the set; -1 picks one for each object or instance"


def _inputs(manifest: Manifest) -> dict[str, Port]:
    unit = (0.0, 1.0)
    timing = {
        "Frame": Port("Float", manifest.times[0], "Show this moment of the source"),
        "Speed": Port("Float", 1.0, "Play faster or slower than the source"),
        "Phase": Port("Float", 0.0, "Show this share of the animation, such as an age", unit),
        "Use Phase": Port("Bool", False, "Follow Phase instead of Frame"),
        "Loop": Port("Bool", bool(manifest.period), "Start again instead of holding the end"),
        "Random Offset": Port("Float", 0.0, "Shift each object in time by up to this share", unit),
    }
    if manifest.ladder:
        timing = {"Speed": Port("Float", 0.0, "Pick the blur, from none to the most baked", unit)}
    lights = {"Scene Lights": Port("Float", 1.0, "Take this share of the scene's light", (0, 1e6))}
    return {
        "UV": Port("Vector", tooltip="Place the cell on the mesh"),
        **timing,
        **(
            {"Variant": Port("Int", -1, VARIANT, (-1, manifest.variant_count - 1))}
            if manifest.variants
            else {}
        ),
        "Motion": Port("Float", 1.0, "Follow the vectors; 0 is a plain cross-fade", unit),
        "Blend Cells": Port("Bool", True, "Draw the moments between cells"),
        "Tint": Port("Color", (1, 1, 1, 1), "Multiply the color"),
        "Emission Strength": Port("Float", 1.0, "Brighten the color", (0, 1e6)),
        "Opacity": Port("Float", 1.0, "Fade the flipbook, or mask it with a Distance Fill", unit),
        **{
            each.label: Port("Color", (*each.default, 1), each.tooltip)
            if each.is_color
            else Port("Float", each.default, each.tooltip, each.limits)
            for each in controls_of(manifest)
            if each.key != "variety"  # The geometry nodes that scatter cards have it.
        },
        **(lights | lighting.SUN if manifest.has_baked_light else {}),
    }


def packed_image(path: Path, key: str, *, is_color: bool) -> Any:
    """Load a texture into the .blend itself, so that moving files cannot break the material."""
    image: Any = bpy.data.images.load(str(path))
    image.alpha_mode = "CHANNEL_PACKED"
    if not is_color:
        image.colorspace_settings.is_data = True
    if not image.size[0]:
        bpy.data.images.remove(image)
        raise FlipbookError(f"Blender cannot read {path}. Restore the file, or bake again.")
    image.pack()
    edits.seal(image)
    if earlier := find(bpy.data.images, key):
        earlier.user_remap(image)
        if edits.is_edited(earlier):
            edits.set_aside(earlier, path.name)
        else:
            bpy.data.images.remove(earlier)
    image.name, image[KEY] = path.name, key
    return image


def player_of(material: Any) -> Any:
    """The group that plays a flipbook's own material, or None."""
    return find(bpy.data.node_groups, material.get(KEY, "").partition("/")[2])


def own_group(name: str, key: str, kind: str = "ShaderNodeTree") -> Any:
    if not (tree := find(bpy.data.node_groups, key)):
        return new_group(name, key, kind)
    if edits.is_edited(tree):
        edits.set_aside(tree.copy(), tree.name)
    return tree


def _filtering_group(image: Any) -> Any:
    """Read a color as a game's GPU does, which decodes sRGB and then filters.

    Cycles and EEVEE each do otherwise, so the four texels are read unfiltered and mixed here.
    """
    position = variable("UV", 3).xy * (size := tuple(image.size)) - 0.5
    corner = floor(position)
    across, up = position - corner
    lower, upper = (
        mix(
            *(texture(image, (corner + vector(x, y)) / size, "Closest") for x in (0.5, 1.5)), across
        )
        for y in (0.5, 1.5)
    )
    found, tree = mix(lower, upper, up), own_group(f".{image.name}", f"filter {image[KEY]}")
    outputs = {"Color": found.rgb, "Alpha": found.a}
    fill_group(tree, {"UV": VECTOR}, {"Color": COLOR, "Alpha": FLOAT}, lambda *_: outputs)
    return edits.seal(tree)


@section
def _timing(manifest: Manifest, given: Mapping[str, Value]) -> tuple[Value, Value]:
    """Find how far this object has played, and which member of a set it shows."""
    random, member = node_value("ObjectInfo", output="Random"), constant(0)
    if manifest.variants:  # Its chance is not the one that shifts it in time.
        chance = node_value("TexWhiteNoise", {"W": random * 1000}, noise_dimensions="1D")
        any_member = floor(chance * (manifest.variant_count - 1e-3))
        member = mix(any_member, given["Variant"], step(0, given["Variant"]))
    if manifest.ladder:
        return given["Speed"], member
    seconds = (given["Frame"] - manifest.times[0]) * given["Speed"] / manifest.fps
    phase = mix(seconds / seconds_of(manifest, member), given["Phase"], given["Use Phase"])
    return phase + random * given["Random Offset"], member


def _follow_the_bake(tree: Any, name: str, earlier: float | None, baked: float) -> None:
    """Give a new bake's value to the nodes of this group where the artist has not set their own."""
    trees = [*(each.node_tree for each in bpy.data.materials), *bpy.data.node_groups]
    for node in (node for each in trees if each and not each.library for node in each.nodes):
        socket = node.inputs.get(name) if getattr(node, "node_tree", None) == tree else None
        if socket and earlier in (None, socket.default_value):
            socket.default_value = baked


def existing_player(manifest: Manifest, folder: Path) -> Any:
    """This flipbook's group. One of the same name is another's, if that one is still elsewhere."""
    namesakes = [t for t in bpy.data.node_groups if t.get(NAME) == manifest.name and not t.library]
    same = [tree for tree in namesakes if Path(tree[FOLDER]) == folder.resolve()]
    moved = [t for t in namesakes if not (Path(t[FOLDER]) / f"{manifest.name}{SUFFIX}").exists()]
    return next(iter(same + moved), None)


def player_group(manifest: Manifest, folder: Path) -> Any:
    """Build the flipbook's group, or rebuild it in place so that its users follow."""
    merge_shared_groups()
    tree = existing_player(manifest, folder)
    identity = tree[KEY] if tree else f"player/{uuid.uuid4().hex}"
    images = {
        kind: packed_image(folder / entry.file, f"{kind}/{identity}", is_color=kind in COLORS)
        for kind, entry in manifest.entries().items()
        if kind != "packed"
    }

    filters = {k: _filtering_group(image) for k, image in images.items() if manifest.is_srgb(k)}

    def special(g: Tracer, value: Value) -> Value:
        if value.operation == "fwidth":
            return shapes.pixel_size(value.operands[0])
        image = images[value.detail]
        if value.operation == "srgb":
            return node_value(
                "Group", {0: value.operands[0]}, size=4, node_tree=filters[value.detail]
            )
        return (
            constant(image.size[:])
            if value.operation == "size"
            else texture(image, value.operands[0])
        )

    inputs, grid = _inputs(manifest), manifest.tiles("color")
    given = {name: variable(name, SIZES[port.kind]) for name, port in inputs.items()}
    look = look_of(manifest, lambda control: given.get(control.label))
    look |= {key: given.get(key.replace("_", " ").title(), value) for key, value in look.items()}
    (progress, member), card = _timing(manifest, given), vector(given["UV"].x, 1 - given["UV"].y)
    atlases = Atlases(manifest, card, progress, look, member, Sampling(False, v_is_up=True))

    def light_group(engine: str) -> Any:
        return own_group(f".{manifest.name} Light in {engine}", f"light {engine}/{identity}")

    outputs = outputs_of(atlases, progress, look, given, light_group)
    tree = own_group(f"{manifest.name} Flipbook", identity)
    tree[NAME], tree[FOLDER], tree[GRID] = manifest.name, str(folder.resolve()), grid
    rectangles = manifest.packing.rectangles if manifest.packing else []
    tree[LARGEST] = list(max(rectangles, key=lambda each: each.width * each.height, default=()))
    tree[HAS_MASK] = bool(manifest.light and manifest.light.ramp)
    tree[CARD], tree[STANDS] = list(manifest.card), manifest.stands
    tree[SYSTEMS] = {kind: list(map(float, each)) for kind, each in systems(manifest).items()}
    tree[FRAMES], tree[LOOPS] = manifest.length, bool(manifest.period)
    if recolor := tree.interface.items_tree.get("Recolor"):
        recolor.name = "Gradient"  # A group from 0.3 keeps the values and links that it was given.
    baked = {"Fire Opacity": manifest.fire_opacity, FADE: manifest.fade_out}
    earlier = {k: getattr(tree.interface.items_tree.get(k), "default_value", None) for k in baked}
    ports, values = ({name: each[part] for name, each in outputs.items()} for part in (0, 1))
    fill_group(tree, inputs, ports, lambda *_: values, special)  # type: ignore[arg-type]
    for name, value in baked.items():
        _follow_the_bake(tree, name, earlier[name], value)
    tree.interface.items_tree["UV"].hide_value = True
    return edits.seal(tree)
