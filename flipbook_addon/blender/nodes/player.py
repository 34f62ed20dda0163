"""One flipbook's own node group. Shader groups have no image socket, so it holds the images."""

from __future__ import annotations

import uuid
from collections import ChainMap
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import bpy

from ...errors import FlipbookError
from ...spec.kinds import COLORS, GLOW, SIX_WAY, motion_grid
from ...spec.manifest import SUFFIX, Manifest
from . import common, edits, follow, lighting, looks, outputs
from .graph import (
    COLOR,
    FLOAT,
    KEY,
    VECTOR,
    Graph,
    Port,
    Value,
    fill_group,
    find,
    merge_shared_groups,
    new_group,
)
from .outputs import FIRE

NAME, FOLDER, GRID = "flipbook_name", "flipbook_folder", "flipbook_grid"
CARD, STANDS = "flipbook_card", "flipbook_stands"
FRAMES, LOOPS = "flipbook_frames", "flipbook_loops"
FADE = "Fade Out"
HIDES = "Set how much fire hides what is behind it; at 0 it only adds light"
VARIANT = "Show this member of the set; -1 picks one for each object or instance"


def _inputs(manifest: Manifest) -> dict[str, Port]:
    unit = (0.0, 1.0)
    timing = {
        "Frame": Port("Float", manifest.times[0], "Show this moment of the source"),
        "Speed": Port("Float", 1.0, "Play faster or slower than the source"),
        "Phase": Port("Float", 0.0, "Show this share of the animation, such as an age", unit),
        "Use Phase": Port("Bool", False, "Follow Phase instead of Frame"),
        "Loop": Port("Bool", bool(manifest.period), "Start again instead of holding the end"),
        FADE: Port("Float", manifest.fade_out, "Fade out over this much of its life", unit),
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
        **(
            looks.EDGE
            if manifest.sdf
            else {FIRE: Port("Float", manifest.fire_opacity, HIDES, unit)}
        ),
        **(looks.RAMP if "heat" in manifest.passes else {}),
        **(lights | lighting.SUN if SIX_WAY[0] in manifest.passes else {}),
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


def _lookup(image: Any, grid: tuple[int, int], key: str, *, is_color: bool) -> Any:
    """A group that reads one point of one cell of `image`."""
    size = (*image.size, 1)

    def body(g: Graph, given: Any) -> dict[str, Value]:
        def texture(label: str, uv: Value, interpolation: str) -> Any:
            options = {"image": image, "interpolation": interpolation, "extension": "EXTEND"}
            return g.node("TexImage", label, {0: uv}, **options).outputs

        place = {"UV": given["UV"], "Cell": given["Cell"], "Grid": (*grid, 1), "Atlas Size": size}
        uv = g.group(common.atlas_uv(), inputs=place)["UV"]
        if not is_color:
            found = texture("", uv, "Linear")
            return {"Color": found["Color"], "Alpha": found["Alpha"]}
        # A game's GPU decodes sRGB and then filters. Cycles and EEVEE each do otherwise, so the
        # four texels are read unfiltered and mixed here.
        around = g.group(common.texels(), inputs={"UV": uv, "Atlas Size": size})
        corners = [texture(name, around[name], "Closest") for name in common.CORNERS]
        x, y, _ = g.split(around["Fraction"])
        lower, upper = (
            common.mixed(g, label, x, *pair)
            for label, pair in (("Lower", corners[:2]), ("Upper", corners[2:]))
        )
        found = common.mixed(g, "Bilinear", y, lower, upper)
        return {"Color": found["Color"], "Alpha": found["Alpha"]}

    tree = own_group(f".{image.name}", key)
    fill_group(tree, {"UV": VECTOR, "Cell": FLOAT}, {"Color": COLOR, "Alpha": FLOAT}, body)
    return edits.seal(tree)


def _length(g: Graph, variant: Value, manifest: Manifest) -> Value:
    """Of the variant that shows, in frames."""
    length: Value = manifest.lengths[0]
    for index, (before, own) in enumerate(pairwise(manifest.lengths)):
        if own != before:
            is_reached = g.math("GREATER_THAN", variant, index + 0.5)
            length = g.math("MULTIPLY_ADD", is_reached, own - before, length, label="Length")
    return length


def _phase(g: Graph, given: Any, manifest: Manifest, length: Value) -> Value:
    elapsed = g.math("SUBTRACT", given["Frame"], manifest.times[0], label="Frames Since Start")
    paced = g.math("MULTIPLY", elapsed, given["Speed"], label="At Speed")
    by_frame = g.math("DIVIDE", paced, length, label="Share of Length")
    phase = g.mix("FLOAT", given["Use Phase"], by_frame, given["Phase"], "Frame or Phase")
    random = g.node("ObjectInfo").outputs["Random"]
    return g.math("MULTIPLY_ADD", random, given["Random Offset"], phase, label="Offset")


def _ending(g: Graph, given: Any, phase: Value) -> Value:
    """What is left of a one-shot that fades out."""
    inputs = {0: g.math("SUBTRACT", 1, phase), 1: 0, 2: given[FADE]}
    left = g.node("MapRange", "Ending", inputs, interpolation_type="SMOOTHSTEP").outputs[0]
    fades = g.math("GREATER_THAN", given[FADE], given["Loop"], label="Fades")
    return g.mix("FLOAT", fades, 1, left)


def _variant(g: Graph, given: Any, manifest: Manifest) -> Value:
    """The one to show. Its chance is not the one that shifts it in time."""
    seed = {"W": g.math("MULTIPLY", g.node("ObjectInfo").outputs["Random"], 1000)}
    chance = g.node("TexWhiteNoise", "Chance", seed, noise_dimensions="1D").outputs[0]
    any_one = g.math("FLOOR", g.math("MULTIPLY", chance, manifest.variant_count - 1e-3))
    is_free = g.math("LESS_THAN", given["Variant"], 0)
    return g.mix("FLOAT", is_free, given["Variant"], any_one, "Variant")


def _vectors(g: Graph, given: Any, lookup: Any, layout: str, cells: list[Value]) -> list[Value]:
    """The stored vectors that move the step's first cell and its second."""

    def read(label: str, tile: Value) -> Any:
        return g.group(lookup, label, {"UV": given["UV"], "Cell": tile})

    def pair(found: Any, second: Value) -> Value:
        inputs = {"Color": found["Color"], "Alpha": found["Alpha"], "Use Second": second}
        return g.group(common.channel_pair(), inputs=inputs)["Motion"]

    labelled = list(zip(("Motion", "Next Motion"), cells, strict=True))
    if layout == "single":
        return [read(label, cell)["Color"] for label, cell in labelled]
    if layout == "dual":
        both = read("Motion Out and Back", cells[0])
        return [both["Color"], pair(both, 1)]
    return [
        pair(
            read(label, g.math("FLOOR", g.math("MULTIPLY", cell, 0.5), label="Tile")),
            g.math("MODULO", cell, 2, label="Is Odd"),
        )
        for label, cell in labelled
    ]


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
    grid, layout = (manifest.columns, manifest.rows), manifest.motion.layout
    merge_shared_groups()
    tree = existing_player(manifest, folder)
    identity = tree[KEY] if tree else f"player/{uuid.uuid4().hex}"

    def lookup(kind: str, entry: Any) -> Any:
        key, is_color = f"{kind}/{identity}", kind in COLORS
        image = packed_image(folder / entry.file, key, is_color=is_color)
        tiles = motion_grid(grid, layout) if kind == "motion" else grid
        return _lookup(image, tiles, key, is_color=is_color)

    atlases = {k: lookup(k, entry) for k, entry in manifest.entries().items() if k != "packed"}
    motion = atlases.pop("motion")

    def own_part(name: str, fill: Callable[[Any, Manifest], None]) -> Any:
        fill(part := own_group(f".{manifest.name} {name}", f"{name}/{identity}"), manifest)
        return edits.seal(part)

    pacing = None if manifest.is_even else own_part("Timing", follow.fill_timing)
    placing = own_part("Windows", follow.fill_windows) if manifest.windows else None

    def body(g: Graph, given: Any) -> dict[str, Value]:
        variant = _variant(g, given, manifest) if manifest.variants else 0
        if manifest.ladder:
            timing = {"Phase": given["Speed"]}
        else:
            phase = _phase(g, given, manifest, _length(g, variant, manifest))
            timing = {"Phase": phase, "Loop": given["Loop"]}
            opacity = g.math("MULTIPLY", given["Opacity"], _ending(g, given, phase))
            given = ChainMap({"Opacity": opacity}, given)
        if pacing:
            timing = {"Phase": g.group(pacing, "Timing", timing)["Phase"]}
        timing |= {"Steps": manifest.steps, "Cells": len(manifest.times)}
        time = g.group(common.time(), inputs=timing)
        cells = [time["Cell"], time["Next Cell"]]
        if manifest.variants:
            first_cell = g.math("MULTIPLY", variant, manifest.variant_cells, label="First Cell")
            cells = [g.math("ADD", cell, first_cell, label="In Variant") for cell in cells]
        whole = g.math("GREATER_THAN", time["Blend"], 0.9999, label="Unblended")
        blend = g.mix("FLOAT", given["Blend Cells"], whole, time["Blend"], "Blend")
        blend = 0 if manifest.held else blend
        if placing:
            position = g.math("ADD", time["Cell"], blend, label="Position")
            placed = g.group(placing, "Window", {"UV": given["UV"], "Position": position})
            opacity = g.math("MULTIPLY", given["Opacity"], placed["Inside"], label="Inside")
            given = ChainMap({"UV": placed["UV"], "Opacity": opacity}, given)
        leaving, arriving = _vectors(g, given, motion, layout, cells)
        strength = g.math("MULTIPLY", given["Motion"], manifest.motion.strength, label="Strength")
        moving = {"UV": given["UV"], "Blend": blend, "Strength": strength}
        moved = g.group(common.warp(), inputs=moving | {"Motion": leaving, "Next Motion": arriving})

        shown = {}
        for kind, atlas in atlases.items():
            label = outputs.name_of(kind)
            first = g.group(atlas, label, {"UV": moved["UV"], "Cell": cells[0]})
            second = g.group(atlas, f"Next {label}", {"UV": moved["Next UV"], "Cell": cells[1]})
            shown[kind] = common.mixed(g, f"Blend {label}", blend, first, second)
            if kind == SIX_WAY[1] and (stops := manifest.fire_ramp) and GLOW not in atlases:
                # Each cell is colored before they are mixed, so that a fading flame keeps its hue.
                fire, later = (looks.fire_of(g, each["Alpha"], stops) for each in (first, second))
                shown["ramp"] = {"Color": g.mix("RGBA", blend, fire, later, "Blend Fire")}
        stored = {"Cell UV": given["UV"], "Vectors": g.mix("VECTOR", blend, leaving, arriving)}
        return outputs.values(g, given, manifest, shown) | stored

    tree = own_group(f"{manifest.name} Flipbook", identity)
    tree[NAME], tree[FOLDER], tree[GRID] = manifest.name, str(folder.resolve()), grid
    tree[CARD], tree[STANDS] = list(manifest.card), manifest.stands
    tree[FRAMES], tree[LOOPS] = manifest.length, bool(manifest.period)
    baked = {FIRE: manifest.fire_opacity, FADE: manifest.fade_out}
    earlier = {k: getattr(tree.interface.items_tree.get(k), "default_value", None) for k in baked}
    fill_group(tree, _inputs(manifest), outputs.ports_of(manifest), body)
    for name, value in baked.items():
        _follow_the_bake(tree, name, earlier[name], value)
    tree.interface.items_tree["UV"].hide_value = True
    return edits.seal(tree)
