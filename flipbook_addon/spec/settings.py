"""Every option, once, as a user asks for it. The flags, the panel and the docs derive from here.

A .blend stores a choice as its place in the list, so new choices go at the end.
"""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from ..errors import UsageError
from .formats import FORMATS
from .kinds import AOV, LIGHT_LAYOUTS, PASSES, listed_passes
from .options import AUTO, Auto, Option, Pair, listed, option

LARGEST_ATLAS = 16384
MOST_CELLS = 4096
MOST_VARYING_CELLS = 256  # With their own times or windows, which shaders hold as tables.
SMALLEST_CELL = 8
LAST_FRAME = 1_048_574  # Blender's own limit.
# A change to one of these leaves a flipbook's own textures up to date.
OUTSIDE_THE_RECIPE = ("name", "engine", "review", "device")


def _map_file(label: str, tooltip: str) -> Any:
    return option("", label, tooltip, "Maps", is_path=True, only="pack")


@dataclass(frozen=True)
class Settings:
    name: str = option("", "Name", "Name the files; if empty, use the source's name")
    output: str = option(
        "flipbook",
        "Output",
        "Choose what to make",
        choices={
            "flipbook": "Make atlases that play the animation",
            "sequence": "Save every frame as its own image, for film and video",
            "ladder": "Make atlases of one pose at rising blur, up to the whole frame range",
        },
    )
    platform: str = option(
        "desktop",
        "Platform",
        "Choose the GPUs that the textures are compressed for",
        choices={
            "desktop": "Compress with BC7 and BC5, for PCs and consoles",
            "mobile": "Compress with ASTC, for phones, tablets and standalone headsets",
            "web": "Compress so that both kinds of GPU need the same memory",
        },
    )
    memory: str = option(
        "",
        "Memory",
        "Set the most GPU memory for all the textures with their mips, such as 256KB or 2MB. The"
        " sizes, the grid and the compression follow",
    )
    atlas: Pair | None = option(
        None,
        "Atlas Size",
        "Set the most pixels that the color atlas may have across and down. The cell follows",
        form="size",
        limits=(32, LARGEST_ATLAS),
    )
    grid: Pair | Auto = option(
        (8, 8),
        "Grid",
        "Set the columns and rows of cells. If left out, each frame gets a cell, up to 64",
        form="grid",
        may_be_auto=True,
        limits=(1, MOST_CELLS),
    )
    cell: Pair = option(
        (256, 0),
        "Cell",
        "Set a cell's size in pixels. One number is the longer side, in the source's shape. With no"
        " grid or cell given, it takes the effect's shape",
        form="size",
        limits=(SMALLEST_CELL, LARGEST_ATLAS),
    )
    frames: Pair | None = option(
        None,
        "Custom Range",
        "Use these frames instead of the source's whole range",
        form="range",
        limits=(-LAST_FRAME, LAST_FRAME),
    )
    loop: bool = option(
        False,
        "Loop",
        "Blend the last cell into the first, and make the animation cycle if need be",
    )
    loop_overlap: float = option(
        0.25,
        "Loop Overlap",
        "Spend this share of the frames on blending the end into the start, if they do not meet",
        needs="loop",
        limits=(0.02, 0.5),
    )
    quality: str = option(
        "standard",
        "Quality",
        "Choose how hard to work on playback between cells",
        choices={
            "standard": "Fit the vectors to true in-between frames",
            "draft": "Fit the vectors only briefly, to few frames",
            "best": "Fit for longer and to more frames, and adjust the color cells too",
        },
    )
    engine: str = option(
        "none",
        "Engine",
        "Also write a folder with all that this game engine needs",
        choices={
            "none": "Write only the textures and the manifest",
            "godot": "Write shaders, materials, scenes and import settings for Godot 4",
            "unity": "Write a shader for each pipeline, materials, a prefab and import settings",
            "unreal": "Write HLSL, and an editor script that builds the material",
            "web": "Write a GLSL function and a three.js material",
        },
    )
    renderer: str = option(
        "scene",
        "Renderer",
        "Choose what draws the frames. A .vdb file takes the voxel renderer unless this is given",
        choices={
            "scene": "Render with the scene's own engine, Cycles or EEVEE",
            "voxel": "March rays through smoke and fire on the GPU, with no noise, in seconds",
        },
        only="bake",
    )
    review: bool = option(
        False,
        "Review Page",
        "Also write one HTML file that plays the flipbook, to send to others",
    )
    crop: str = option(
        "auto",
        "Crop",
        "Choose the part of the frame that a cell shows",
        "Textures",
        choices={
            "auto": "Zoom in on the effect, and leave a gutter for warping",
            "none": "Show exactly the source frame, with no gutter",
            "follow": "Give each cell its own window, where that plays better than one for all",
        },
    )
    timing: str = option(
        "even",
        "Timing",
        "Choose which moments the cells show",
        "Textures",
        choices={
            "even": "Space the cells evenly, as stock engine shaders expect",
            "auto": "Put more cells where the picture changes most",
        },
    )
    alpha: str = option(
        "auto",
        "Alpha",
        "Choose how color and alpha are stored",
        "Textures",
        choices={
            "straight": "Store color apart from alpha, for ordinary alpha blending",
            "premultiplied": "Store color multiplied by alpha, which keeps fire exactly",
            "auto": "Premultiply for our engine exports, and for fire that lets light through",
        },
    )
    fire_opacity: float = option(
        1.0,
        "Fire Opacity",
        "Set how much fire hides what is behind it. At 0 it only adds light, and pales over a"
        " bright sky",
        "Textures",
        limits=(0, 1),
    )
    format: str = option(
        "png",
        "Format",
        "Choose the textures' file format",
        "Textures",
        choices={name: each.tooltip for name, each in FORMATS.items()},
        labels={name: each.label for name, each in FORMATS.items()},
    )
    texels: str = option(
        "auto",
        "Texels",
        "Choose how a cell is made from a frame that is larger than it",
        "Textures",
        choices={
            "fitted": "Fit the texels, so that the cell is sharp when the game enlarges it",
            "averaged": "Average the pixels under each texel",
            "auto": "Fit them for images, and for renders where a budget or Follow saves texture",
        },
    )
    motion_layout: str = option(
        "single",
        "Motion Layout",
        "Choose how the motion texture holds its vectors",
        "Textures",
        choices={
            "single": "Store one vector for each cell, as stock engine shaders expect",
            "dual": "Store one vector for the step out and one for the step back",
            "stagger": "Store two cells in each tile, for a texture half as tall",
        },
    )
    motion_scale: float = option(
        0.5,
        "Motion Scale",
        "Set the motion texture's size, as a share of the color atlas's; 0 leaves the vectors out",
        "Textures",
        limits=(0, 1),
    )
    motion_bits: str = option(
        "8",
        "Motion Bits",
        "Choose the precision of the motion texture",
        "Textures",
        choices={"8": "Store 8 bits a channel", "16": "Store 16 bits a channel"},
    )
    views: int = option(
        1,
        "Views",
        "Bake from this many sides, by turning the camera around the pivot",
        "Set",
        limits=(1, 64),
        only="bake",
    )
    turn_lights: bool = option(
        True,
        "Turn Lights",
        "Turn the lights and the world with the camera, so that every view is lit alike",
        "Set",
        only="bake",
    )
    actions: str = option(
        "",
        "Actions",
        "Bake each of these actions over its own range, separated by commas",
        "Set",
        only="bake",
    )
    seeds: int = option(
        1,
        "Seeds",
        "Bake this many takes of the particles, fluids and geometry-nodes inputs named Seed",
        "Set",
        limits=(1, 256),
        only="bake",
    )
    shared_atlas: bool = option(
        False,
        "Shared Atlas",
        "Also stack the whole set in one atlas, so that each particle can pick a variant",
        "Set",
        only="bake",
    )
    pivot: str = option(
        "",
        "Pivot",
        "Place the card by this object's origin; if empty, by the effect's own",
        "Card",
        block="Object",
        only="bake",
    )
    fade_in: float = option(
        0.0,
        "Fade In",
        "Fade in over this share of the animation",
        "Card",
        limits=(0, 1),
    )
    fade_out: float = option(
        0.0,
        "Fade Out",
        "Fade out over this share of the animation",
        "Card",
        limits=(0, 1),
    )
    feather: float = option(
        0.0,
        "Feather",
        "Fade toward each side over this share of the effect, so that no cut shows",
        "Card",
        limits=(0, 0.5),
    )
    sdf: bool = option(
        False,
        "Distance Field",
        "Also store each cell's outline as distances, which stay crisp at any size",
        "Distance Field",
    )
    sdf_threshold: float = option(
        0.5,
        "Threshold",
        "Put the edge where alpha has this value",
        "Distance Field",
        needs="sdf",
        limits=(0.01, 0.99),
    )
    sdf_spread: float = option(
        0.125,
        "Spread",
        "Store distances up to this share of the cell's width, on each side of the edge",
        "Distance Field",
        needs="sdf",
        limits=(0.005, 0.5),
    )
    sdf_oversample: int = option(
        4,
        "Oversample",
        "Render this many times as wide and as tall as the cell, to find the edge",
        "Distance Field",
        needs="sdf",
        limits=(1, 16),
        only="bake",
    )
    passes: str = option(
        "",
        "Passes",
        f"Bake more atlases, separated by commas: {', '.join(PASSES)}, or {AOV}NAME",
        "Passes",
        only="bake",
    )
    normal_green: str = option(
        "up",
        "Normal Green",
        "Choose where the normal's green channel points, in a packed normal map too",
        "Passes",
        choices={
            "up": "Follow OpenGL, as Blender, Godot and Unity do",
            "down": "Follow DirectX, as Unreal does",
        },
    )
    channels: str = option(
        "",
        "Pack Channels",
        "Also write up to four channels as one texture, such as motion.rg,normal.rg",
        "Passes",
    )
    blur: str = option(
        "none",
        "Blur",
        "Choose how subframes blur each cell",
        "Motion Blur",
        choices={
            "none": "Render one moment for each cell",
            "objects": "Give each object only the subframes that its own motion needs",
            "scene": "Render everything at every subframe",
        },
    )
    shutter: float = option(
        180.0,
        "Shutter",
        "Keep the shutter open for this many degrees of one cell step, or of one frame in a"
        " sequence; over 360 leaves trails",
        "Motion Blur",
        needs="blur",
        limits=(0, 3600),
    )
    shutter_position: str = option(
        "center",
        "Position",
        "Choose where the streak lies",
        "Motion Blur",
        needs="blur",
        choices={
            "center": "Blur equally before and after",
            "trailing": "Lay the streak behind the object",
            "leading": "Lay the streak ahead of the object",
        },
    )
    shutter_shape: str = option(
        "box",
        "Shape",
        "Choose how the exposures are weighted",
        "Motion Blur",
        needs="blur",
        choices={
            "box": "Weight every moment the same",
            "triangle": "Rise to the middle of the shutter, and fall again",
            "fading": "Fade away from the cell's own moment",
        },
    )
    peak_opacity: float = option(
        0.0,
        "Peak Opacity",
        "Draw a sharp image of what moves over its trail, at this opacity",
        "Motion Blur",
        needs="blur",
        limits=(0, 1),
    )
    subframes: int = option(
        0,
        "Subframes",
        "Use this many subframes for whatever moves; 0 counts them from its speed",
        "Motion Blur",
        needs="blur",
        limits=(0, 1024),
    )
    subframe_gap: float = option(
        1.0,
        "Largest Gap",
        "Add subframes until nothing jumps more than this many pixels",
        "Motion Blur",
        needs="blur",
        limits=(0.1, 64),
    )
    max_subframes: int = option(
        64,
        "Most Subframes",
        "Cap the counted subframes",
        "Motion Blur",
        needs="blur",
        limits=(2, 1024),
    )
    camera: str = option(
        "",
        "Camera",
        "Use this camera instead of the scene's",
        "Camera",
        block="Object",
        only="bake",
    )
    supersample: int = option(
        1,
        "Supersample",
        "Render this many times as wide and as tall, so that thin lines do not crawl",
        "Camera",
        limits=(1, 4),
        only="bake",
    )
    jitter: str = option(
        "none",
        "Jitter",
        "Move the camera around the focus on each exposure, which softens all else",
        "Camera",
        choices={
            "none": "Hold the camera still",
            "toggle": "Alternate between two positions",
            "disc": "Spread the positions over a disc",
        },
        only="bake",
    )
    jitter_angle: float = option(
        0.5,
        "Angle",
        "Turn the camera by up to this many degrees",
        "Camera",
        needs="jitter",
        limits=(0, 10),
        only="bake",
    )
    focus_distance: float = option(
        0.0,
        "Focus Distance",
        "Keep this distance sharp; 0 uses the camera's own focus, or else the middle object",
        "Camera",
        needs="jitter",
        limits=(0, 1e6),
        only="bake",
    )
    focus_object: str = option(
        "",
        "Focus Object",
        "Keep this object sharp",
        "Camera",
        needs="jitter",
        block="Object",
        only="bake",
    )
    echo: str = option(
        "none",
        "Echo",
        "Repeat the previous image in each one",
        "Camera",
        choices={
            "none": "Show no echo",
            "blend": "Mix the previous image in",
            "add": "Add the previous image's light",
        },
    )
    echo_strength: float = option(
        0.3,
        "Strength",
        "Set how much of the previous image shows",
        "Camera",
        needs="echo",
        limits=(0, 1),
    )
    collection: str = option(
        "",
        "Collection",
        "Show only this collection; lights still shine",
        "Source",
        block="Collection",
        only="bake",
    )
    keep_emitters: bool = option(
        False,
        "Keep Emitters",
        "Also draw the fluid emitters and colliders that the viewport shows as wire or bounds",
        "Source",
        only="bake",
    )
    view_layer: str = option(
        "",
        "View Layer",
        "Render this layer; if empty, the first that is in use",
        "Source",
        only="bake",
    )
    compositor: str = option(
        "on",
        "Compositor",
        "Choose whether the scene's compositor is applied",
        "Source",
        choices={
            "on": "Apply it as a render does, after motion blur",
            "off": "Bake the render itself",
        },
        only="bake",
    )
    device: str = option(
        "auto",
        "Device",
        "Choose what Cycles and the voxel renderer draw on",
        "Source",
        choices={
            "auto": "Follow the scene and the preferences. The voxel renderer takes the best GPU",
            "cpu": "Render on the processor",
            "gpu": "Render on the GPU in the preferences, or else on the one whose driver is here",
            "optix": "Render on an NVIDIA GPU, with OptiX",
            "cuda": "Render on an NVIDIA GPU, with CUDA",
            "hip": "Render on an AMD GPU",
            "oneapi": "Render on an Intel GPU",
            "metal": "Render on an Apple GPU",
        },
        labels={"optix": "OptiX", "oneapi": "oneAPI"}
        | {n: n.upper() for n in ("cpu", "gpu", "cuda", "hip")},
        only="bake",
    )
    up: str = option(
        "auto",
        "Up",
        "Choose which of the files' axes points up",
        "VDB Files",
        choices={
            "auto": "Go by the program that wrote them, or else by where the smoke rises",
            "z": "Take Z, as Blender does",
            "y": "Take Y, as Houdini does",
        },
        only="vdb",
    )
    smoke_density: float = option(
        1.0,
        "Density",
        "Make the smoke this many times as thick",
        "VDB Files",
        limits=(0, 100),
        only="vdb",
    )
    smoke_brightness: float = option(
        0.35,
        "Brightness",
        "Set the share of light that the smoke scatters",
        "VDB Files",
        limits=(0, 1),
        only="vdb",
    )
    fire_strength: float = option(
        1.0,
        "Fire",
        "Make the fire this many times as bright",
        "VDB Files",
        limits=(0, 100),
        only="vdb",
    )
    smoke_grid: str = option(
        "",
        "Smoke Grid",
        "Take the smoke from this grid; if empty, from one named like density, or the only one",
        "VDB Files",
        only="vdb",
    )
    fire_grid: str = option(
        "",
        "Fire Grid",
        "Take the fire from this grid; if empty, from one named like flame or temperature",
        "VDB Files",
        only="vdb",
    )
    vdb_fps: float = option(
        24.0,
        "Frame Rate",
        "Set the files' frames a second",
        "VDB Files",
        limits=(0.1, 1000),
        only="vdb",
    )
    fps: float = option(
        24.0,
        "Frame Rate",
        "Set the frames a second, in place of what the source says",
        "Pack Images",
        limits=(0.1, 1000),
        only="pack",
    )
    frame_height: float = option(
        0.0,
        "Frame Height",
        "Make the whole frame this many meters tall in the game; 0 leaves the card 1 m across",
        "Pack Images",
        limits=(0, 1e6),
        only="pack",
    )
    pivot_height: float = option(
        0.5,
        "Pivot Height",
        "Place the card by the point that is this share of the way up the frame",
        "Pack Images",
        limits=(-1, 2),
        only="pack",
    )
    sheet_grid: Pair | None = option(
        None,
        "Sheet Grid",
        "Read the source as a sheet with these columns and rows, whatever its name says",
        "Pack Images",
        form="grid",
        limits=(1, MOST_CELLS),
        only="pack",
    )

    sheet_margin: int = option(
        0,
        "Margin",
        "Skip this many pixels around a sheet's cells",
        "Pack Images",
        limits=(0, 1024),
        only="pack",
    )
    sheet_spacing: int = option(
        0,
        "Spacing",
        "Skip this many pixels between a sheet's cells",
        "Pack Images",
        limits=(0, 1024),
        only="pack",
    )
    source_alpha: str = option(
        "auto",
        "Source Alpha",
        "Choose what the source's alpha means",
        "Pack Images",
        choices={
            "auto": "Work it out from the format and the pictures",
            "straight": "Multiply color by alpha",
            "premultiplied": "Take color as already multiplied by alpha",
            "glow": "Multiply color by alpha, and keep the light where alpha is 0",
            "additive": "Take the picture as light that hides nothing",
            "opaque": "Ignore alpha",
            "matted": "Take color as multiplied by alpha in sRGB, as compositors write it",
        },
        only="pack",
    )
    color_space: str = option(
        "",
        "Color Space",
        "Read the source as this OpenColorIO space, such as ACEScg; if empty, follow its tags",
        "Pack Images",
        only="pack",
    )
    key: str = option(
        "auto",
        "Key",
        "Choose the backdrop to take out of footage that has no alpha",
        "Keying",
        choices={
            "auto": "Take out black or a screen, if the frames are on one",
            "none": "Take nothing out",
            "black": "Take out black and its grain. What is gray is smoke, and the rest light",
            "green": "Take out a green screen and its spill",
            "blue": "Take out a blue screen and its spill",
            "color": "Take out the color at the frame's edges, and its spill",
        },
        only="pack",
    )
    black_point: float = option(
        0.0,
        "Black Point",
        "Take this sRGB value, and all under it, as black; 0 measures the black and its grain",
        "Keying",
        limits=(0, 0.5),
        only="pack",
    )
    alpha_gain: float = option(
        1.0,
        "Alpha Gain",
        "Make all that was keyed hide this many times as much",
        "Keying",
        limits=(1, 64),
        only="pack",
    )
    light_map_1: str = _map_file(
        "Light Map 1", "Take the first six-way map from this file; if empty, from the source itself"
    )
    light_map_2: str = _map_file("Light Map 2", "Take the second six-way map from this file")
    light_layout: str = option(
        "unity",
        "Layout",
        "Say what the light maps' channels hold: unity, embergen, or eight words such as"
        f" {LIGHT_LAYOUTS['embergen']}",
        "Maps",
        needs="light_map_2",
        only="pack",
    )
    light_scale: float = option(
        1.0,
        "Light Scale",
        "Multiply the light maps by this; at 1, white is as bright as a white wall facing the sun",
        "Maps",
        needs="light_map_2",
        limits=(0.001, 1000),
        only="pack",
    )
    light_srgb: bool = option(
        False,
        "sRGB Light Maps",
        "Decode the light maps from sRGB, instead of taking their values as they are",
        "Maps",
        needs="light_map_2",
        only="pack",
    )
    normal_map: str = _map_file("Normal Map", "Take the normals from this sheet or sequence")
    emission_map: str = _map_file(
        "Emission Map", "Take the fire's light from this sheet or sequence"
    )
    alpha_map: str = _map_file("Alpha Map", "Take the alpha from this sheet or sequence")

    # The options that someone chose, where a source may otherwise suggest its own value.
    asked: frozenset[str] = frozenset()

    def changed(self, **values: Any) -> Settings:
        """Return these settings with `values` checked and put in."""
        for name, value in values.items():
            if name not in OPTIONS:
                raise UsageError(f"There is no option '{name}'. Choose from {', '.join(OPTIONS)}.")
            OPTIONS[name].check(value)
        return replace(self, asked=self.asked.union(values), **values)

    @property
    def engine_defaults(self) -> dict[str, Any]:
        """What our own shaders play best, for a flipbook whose layout nobody has fixed."""
        is_fixed = self.asked & {"cell", "atlas"} or ("grid" in self.asked and self.grid != AUTO)
        if self.engine == "none" or self.output != "flipbook" or is_fixed:
            return {}
        members = max(len(listed(self.actions)), 1) * self.seeds * self.views
        megabytes = (
            (1 if self.engine == "web" else 2) * members * (1 + (self.shared_atlas and self.is_set))
        )
        found = {"memory": f"{megabytes}MB", "grid": AUTO, "timing": AUTO, "crop": "follow"}
        found |= {"platform": "web"} if self.engine == "web" else {}
        # Unity's and Unreal's own players can then still read the vectors.
        return found | ({"motion_layout": "dual"} if self.engine in ("godot", "web") else {})

    @property
    def recipe(self) -> str:
        """A hash of what was chosen, which tells the panel whether a result is out of date."""
        chosen = {k: v for k, each in OPTIONS.items() if (v := getattr(self, k)) != each.default}
        if self.alpha == "premultiplied" and self.fire_look:
            chosen["fire_opacity"] = self.fire_look
        flags = as_flags({k: v for k, v in sorted(chosen.items()) if k not in OUTSIDE_THE_RECIPE})
        return hashlib.sha256(ascii([flags, self.pass_names]).encode()).hexdigest()[:16]

    @property
    def fire_look(self) -> float:
        """The fire's opacity. Premultiplied alpha by itself keeps fire exactly as it was drawn."""
        is_exact = self.alpha == "premultiplied" and "fire_opacity" not in self.asked
        return 0.0 if is_exact else self.fire_opacity

    @property
    def is_set(self) -> bool:
        return self.seeds * self.views > 1 or bool(listed(self.actions))

    @property
    def pass_names(self) -> list[str]:
        if self.light_map_2:
            return ["six-way", *["normal"] * bool(self.normal_map)]
        if self.normal_map or self.emission_map:
            return ["normal", "albedo"] * bool(self.normal_map) + ["emission"] * bool(
                self.emission_map
            )
        names = listed_passes(self.passes)
        if "normal" in names and "six-way" not in names and self.output != "sequence":
            # The color is lit already, so a lit material needs these in its place.
            names += [name for name in ("albedo", "emission") if name not in names]
        return names

    def idle_notes(self, given: Collection[str]) -> list[str]:
        """Say which of the `given` options do nothing, since another is off."""
        idle = [OPTIONS[name] for name in given if OPTIONS[name].needs and self.output != "ladder"]
        notes = [
            f"{each.flag} has no effect without {OPTIONS[each.needs].flag}."
            for each in idle
            if getattr(self, each.needs) in (False, "none", "")
        ]
        if "shared_atlas" in given and self.shared_atlas and not self.is_set:
            notes.append("--shared-atlas has no effect without --views, --actions or --seeds.")
        if "cell" in given and (self.memory or self.atlas or self.grid == AUTO):
            notes.append("--cell has no effect with --memory, --atlas or --grid auto.")
        return notes


OPTIONS = {
    each.name: Option(each.name, each.default, **each.metadata)
    for each in fields(Settings)
    if each.metadata
}
MAP_FILES = [name for name, each in OPTIONS.items() if each.is_path]


def as_flags(values: Mapping[str, Any]) -> list[str]:
    """The command-line arguments that give these options these values."""
    return [OPTIONS[name].as_flag(value) for name, value in values.items()]
