"""Every option, once, as a user asks for it. The flags, the panel and the docs derive from here.

A .blend stores a choice as its place in the list, so new choices go at the end.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Literal

from ..errors import UsageError
from .formats import FORMATS
from .kinds import AOV, LIGHT, LIGHT_LAYOUTS, PASSES, listed_passes
from .options import AUTO, DEFAULT, Auto, Option, Pair, listed, option

LARGEST_ATLAS = 16384
MOST_CELLS = 4096
MOST_VARYING_CELLS = 256  # With their own times or windows, which shaders hold as tables.
SMALLEST_CELL = 8
OFF = False, "none", ""  # The values at which an option that others need is off.
# A flag, and the saved options that it replaces.
IN_PLACE_OF = {"cell": ("atlas", "memory"), "passes": ("lit",)}
OF_A_FLIPBOOK = ("engine", "review", "memory", "atlas", "grid", "sdf", "channels", "platform")
LAST_FRAME = 1_048_574  # Blender's own limit.

# Each declares an option of one section.
_main = partial(option, "Main")
_output = partial(option, "Output")
_layout = partial(option, "Layout")
_textures = partial(option, "Textures")
_set = partial(option, "Set", only="bake")
_card = partial(option, "Card")
_field = partial(option, "Distance Field")
_passes = partial(option, "Passes")
_blur = partial(option, "Motion Blur", needs="blur")
_camera = partial(option, "Camera", only="bake")
_source = partial(option, "Source", only="bake")
_vdb = partial(option, "VDB Files", only="vdb")
_pack = partial(option, "Pack Images", only="pack")
_keying = partial(option, "Keying", only="pack")
_maps = partial(option, "Maps", only="pack")


@dataclass(frozen=True)
class Settings:
    name: str = _main("", "Name", "Name the files; if empty, use the source's name")
    engine: str = _main(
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
    platform: str = _main(
        "auto",
        "Platform",
        "Choose the GPUs that the textures are compressed for",
        choices={
            "desktop": "Compress with BC7 and BC5, for PCs and consoles",
            "mobile": "Compress with ASTC, for phones, tablets and standalone headsets",
            "web": "Compress so that both kinds of GPU need the same memory",
            "auto": "Take the web for the web engine, and else the desktop",
        },
    )
    memory: str = _main(
        "",
        "Memory",
        "Set the most GPU memory for all the textures, such as 256KB. The sizes, the grid and the"
        " compression follow. With an engine and no sizes given, it is 2MB, or 1MB on the web",
    )
    loop: bool = _main(
        False, "Loop", "Blend the last cell into the first, and make the animation cycle if need be"
    )
    lit: bool = _main(
        False,
        "Lit",
        "Store what our shaders need to light the card by the game's lights",
    )

    output: str = _output(
        "flipbook",
        "Output",
        "Choose what to make",
        choices={
            "flipbook": "Make atlases that play the animation",
            "sequence": "Save every frame as its own image, for film and video",
            "ladder": "Make atlases of one pose at rising blur, up to the whole frame range",
        },
    )
    quality: str = _output(
        "standard",
        "Quality",
        "Choose how hard to work on playback between cells",
        choices={
            "standard": "Fit the vectors to true in-between frames",
            "draft": "Fit the vectors only briefly, to few frames",
            "best": "Fit for longer and to more frames, and adjust the color cells too",
        },
    )
    renderer: str = _output(
        "auto",
        "Renderer",
        "Choose what draws the frames",
        choices={
            "scene": "Render with the scene's own engine, Cycles or EEVEE",
            "voxel": "March rays through smoke and fire on the GPU, with no noise, in seconds",
            "auto": "Take the voxel renderer for .vdb files, and else the scene's own engine",
        },
        only="bake",
    )
    frames: Pair | None = _output(
        None,
        "Custom Range",
        "Use these frames instead of the source's whole range",
        usual=(1, 48),
        form="range",
        limits=(-LAST_FRAME, LAST_FRAME),
    )
    review: bool = _output(
        False, "Review Page", "Also write one HTML file that plays the flipbook, to send to others"
    )

    atlas: Pair | None = _layout(
        None,
        "Atlas Size",
        "Set the most pixels that the color atlas may have across and down. The cell follows",
        usual=(1024, 1024),
        form="size",
        limits=(32, LARGEST_ATLAS),
    )
    grid: Pair | Literal["auto", "default"] = _layout(
        DEFAULT,
        "Grid",
        "Set the columns and rows of cells. Auto finds those that play best. The default does that"
        " with a budget or an engine, and else gives each frame a cell, up to 64",
        usual=(8, 8),
        form="grid",
        limits=(1, MOST_CELLS),
    )
    cell: Pair | Auto = _layout(
        AUTO,
        "Cell",
        "Set a cell's size in pixels. One number is the longer side, in the source's shape. Auto is"
        " 256, and takes the effect's shape if the grid is left as it is",
        usual=(256, 0),
        form="size",
        limits=(SMALLEST_CELL, LARGEST_ATLAS),
    )
    crop: str = _layout(
        "default",
        "Crop",
        "Choose the part of the frame that a cell shows",
        choices={
            "auto": "Zoom in on the effect, and leave a gutter for warping",
            "none": "Show exactly the source frame, with no gutter",
            "follow": "Give each cell its own window, where that plays better than one for all",
            "default": "Follow where an engine sets the budget, and else zoom in once",
        },
    )
    timing: str = _layout(
        "default",
        "Timing",
        "Choose which moments the cells show",
        choices={
            "even": "Space the cells evenly, as stock engine shaders expect",
            "auto": "Put more cells where the picture changes most",
            "default": "Take auto where an engine sets the budget, and else even",
        },
    )
    loop_overlap: float = _layout(
        0.25,
        "Loop Overlap",
        "Spend this fraction of the frames on blending the end into the start, if they do not meet",
        needs="loop",
        limits=(0.02, 0.5),
    )

    alpha: str = _textures(
        "auto",
        "Alpha",
        "Choose how color and alpha are stored",
        choices={
            "straight": "Store color apart from alpha, for ordinary alpha blending",
            "premultiplied": "Store color multiplied by alpha, which keeps fire exactly",
            "auto": "Premultiply for our engine exports, and for fire that lets light through",
        },
    )
    fire_opacity: float | Auto = _textures(
        AUTO,
        "Fire Opacity",
        "Set how much fire hides what is behind it. At 0 it only adds light, and pales over a"
        " bright sky. Auto is 1, or 0 if you choose premultiplied alpha",
        usual=1.0,
        limits=(0, 1),
    )
    format: str = _textures(
        "png",
        "Format",
        "Choose the textures' file format",
        choices={name: each.tooltip for name, each in FORMATS.items()},
        labels={name: each.label for name, each in FORMATS.items()},
    )
    texels: str = _textures(
        "auto",
        "Texels",
        "Choose how a cell is made from a frame that is larger than it",
        choices={
            "fitted": "Fit the texels, so that the cell is sharp when the game enlarges it",
            "averaged": "Average the pixels under each texel",
            "auto": "Fit them for images, and for renders where a budget or Follow saves texture",
        },
    )
    motion_layout: str = _textures(
        "auto",
        "Motion Layout",
        "Choose how the motion texture holds its vectors",
        choices={
            "single": "Store one vector for each cell, as stock engine shaders expect",
            "dual": "Store one vector for the step out and one for the step back",
            "stagger": "Store two cells in each tile, for a texture half as tall",
            "auto": "Take dual where Godot or the web sets the budget, and else single",
        },
    )
    motion_scale: float | Auto = _textures(
        AUTO,
        "Motion Scale",
        "Set the motion texture's size, as a fraction of the color atlas's; 0 leaves the vectors"
        " out. Auto is 0.5, or what a memory budget is best spent on",
        usual=0.5,
        limits=(0, 1),
    )
    motion_bits: str = _textures(
        "8",
        "Motion Bits",
        "Choose the precision of the motion texture",
        choices={"8": "Store 8 bits a channel", "16": "Store 16 bits a channel"},
    )

    views: int = _set(
        1,
        "Views",
        "Bake from this many sides, by turning the camera around the pivot",
        limits=(1, 64),
    )
    turn_lights: bool = _set(
        True,
        "Turn Lights",
        "Turn the lights and the world with the camera, so that every view is lit alike",
    )
    actions: str = _set(
        "", "Actions", "Bake each of these actions over its own range, separated by commas"
    )
    seeds: int = _set(
        1,
        "Seeds",
        "Bake this many takes of the particles, fluids and geometry-nodes inputs named Seed",
        limits=(1, 256),
    )
    shared_atlas: bool = _set(
        False,
        "Shared Atlas",
        "Also stack the whole set in one atlas, so that each particle can pick a variant",
    )

    pivot: str = _card(
        "",
        "Pivot",
        "Place the card by this object's origin; if empty, by the effect's own",
        block="Object",
        only="bake",
    )
    fade_in: float = _card(
        0.0, "Fade In", "Fade in over this fraction of the animation", limits=(0, 1)
    )
    fade_out: float = _card(
        0.0, "Fade Out", "Fade out over this fraction of the animation", limits=(0, 1)
    )
    feather: float = _card(
        0.0,
        "Feather",
        "Fade toward each side over this fraction of the effect, so that no cut shows",
        limits=(0, 0.5),
    )

    sdf: bool = _field(
        False,
        "Distance Field",
        "Also store each cell's outline as distances, which stay crisp at any size",
    )
    sdf_threshold: float = _field(
        0.5,
        "Threshold",
        "Put the edge where alpha has this value",
        needs="sdf",
        limits=(0.01, 0.99),
    )
    sdf_spread: float = _field(
        0.125,
        "Spread",
        "Store distances up to this fraction of the cell's width, on each side of the edge",
        needs="sdf",
        limits=(0.005, 0.5),
    )
    sdf_oversample: int = _field(
        4,
        "Oversample",
        "Render this many times as wide and as tall as the cell, to find the edge",
        needs="sdf",
        limits=(1, 16),
        only="bake",
    )

    passes: str = _passes(
        "",
        "Passes",
        f"Bake more atlases, separated by commas: {', '.join(PASSES)}, or {AOV}NAME",
        only="bake",
    )
    normal_green: str = _passes(
        "up",
        "Normal Green",
        "Choose where the normal's green channel points, in a packed normal map too",
        choices={
            "up": "Follow OpenGL, as Blender, Godot and Unity do",
            "down": "Follow DirectX, as Unreal does",
        },
    )
    channels: str = _passes(
        "",
        "Pack Channels",
        "Also write up to four channels as one texture, such as motion.rg,normal.rg",
    )

    blur: str = _blur(
        "none",
        "Blur",
        "Choose how subframes blur each cell",
        choices={
            "none": "Render one moment for each cell",
            "objects": "Give each object only the subframes that its own motion needs",
            "scene": "Render everything at every subframe",
        },
        needs="",
    )
    shutter: float = _blur(
        180.0,
        "Shutter",
        "Keep the shutter open for this many degrees of one cell step, or of one frame in a"
        " sequence; over 360 leaves trails",
        limits=(0, 3600),
    )
    shutter_position: str = _blur(
        "center",
        "Position",
        "Choose where the streak lies",
        choices={
            "center": "Blur equally before and after",
            "trailing": "Lay the streak behind the object",
            "leading": "Lay the streak ahead of the object",
        },
    )
    shutter_shape: str = _blur(
        "box",
        "Shape",
        "Choose how the exposures are weighted",
        choices={
            "box": "Weight every moment the same",
            "triangle": "Rise to the middle of the shutter, and fall again",
            "fading": "Fade away from the cell's own moment",
        },
    )
    peak_opacity: float = _blur(
        0.0,
        "Peak Opacity",
        "Draw a sharp image of what moves over its trail, at this opacity",
        limits=(0, 1),
    )
    subframes: int = _blur(
        0,
        "Subframes",
        "Use this many subframes for whatever moves; 0 counts them from its speed",
        limits=(0, 1024),
    )
    subframe_gap: float = _blur(
        1.0,
        "Largest Gap",
        "Add subframes until nothing jumps more than this many pixels",
        limits=(0.1, 64),
    )
    max_subframes: int = _blur(64, "Most Subframes", "Cap the counted subframes", limits=(2, 1024))

    camera: str = _camera("", "Camera", "Use this camera instead of the scene's", block="Object")
    supersample: int = _camera(
        1,
        "Supersample",
        "Render this many times as wide and as tall, so that thin lines do not crawl",
        limits=(1, 4),
    )
    jitter: str = _camera(
        "none",
        "Jitter",
        "Move the camera around the focus on each exposure, which softens all else",
        choices={
            "none": "Hold the camera still",
            "toggle": "Alternate between two positions",
            "disc": "Spread the positions over a disc",
        },
    )
    jitter_angle: float = _camera(
        0.5, "Angle", "Turn the camera by up to this many degrees", needs="jitter", limits=(0, 10)
    )
    focus_distance: float = _camera(
        0.0,
        "Focus Distance",
        "Keep this distance sharp; 0 uses the camera's own focus, or else the middle object",
        needs="jitter",
        limits=(0, 1e6),
    )
    focus_object: str = _camera(
        "", "Focus Object", "Keep this object sharp", needs="jitter", block="Object"
    )
    echo: str = _camera(
        "none",
        "Echo",
        "Repeat the previous image in each one",
        choices={
            "none": "Show no echo",
            "blend": "Mix the previous image in",
            "add": "Add the previous image's light",
        },
        only="",
    )
    echo_strength: float = _camera(
        0.3,
        "Strength",
        "Set how much of the previous image shows",
        needs="echo",
        limits=(0, 1),
        only="",
    )

    collection: str = _source(
        "", "Collection", "Show only this collection; lights still shine", block="Collection"
    )
    keep_emitters: bool = _source(
        False,
        "Keep Emitters",
        "Also draw the fluid emitters and colliders that the viewport shows as wire or bounds",
    )
    view_layer: str = _source(
        "", "View Layer", "Render this layer; if empty, the first that is in use"
    )
    compositor: str = _source(
        "on",
        "Compositor",
        "Choose whether the scene's compositor is applied",
        choices={
            "on": "Apply it as a render does, after motion blur",
            "off": "Bake the render itself",
        },
    )
    device: str = _source(
        "auto",
        "Device",
        "Choose what Cycles and the voxel renderer draw on",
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
    )

    up: str = _vdb(
        "auto",
        "Up",
        "Choose which of the files' axes points up",
        choices={
            "auto": "Go by the program that wrote them, or else by where the smoke rises",
            "z": "Take Z, as Blender does",
            "y": "Take Y, as Houdini does",
        },
    )
    smoke_density: float = _vdb(
        1.0, "Density", "Make the smoke this many times as thick", limits=(0, 100)
    )
    smoke_brightness: float = _vdb(
        0.35, "Brightness", "Set the fraction of light that the smoke scatters", limits=(0, 1)
    )
    fire_strength: float = _vdb(
        1.0, "Fire", "Make the fire this many times as bright", limits=(0, 100)
    )
    smoke_grid: str = _vdb(
        "",
        "Smoke Grid",
        "Take the smoke from this grid; if empty, from one named like density, or the only one",
    )
    fire_grid: str = _vdb(
        "",
        "Fire Grid",
        "Take the fire from this grid; if empty, from one named like flame or temperature",
    )
    vdb_fps: float = _vdb(24.0, "Frame Rate", "Set the files' frames a second", limits=(0.1, 1000))

    fps: float | Auto = _pack(
        AUTO,
        "Frame Rate",
        "Set the frames a second, in place of what the source says",
        usual=24.0,
        limits=(0.1, 1000),
    )
    frame_height: float = _pack(
        0.0,
        "Frame Height",
        "Make the whole frame this many meters tall in the game; 0 leaves the card 1 m across",
        limits=(0, 1e6),
    )
    pivot_height: float | Auto = _pack(
        AUTO,
        "Pivot Height",
        "Place the card by the point that is this fraction of the way up the frame",
        usual=0.5,
        limits=(-1, 2),
    )
    sheet_grid: Pair | None = _pack(
        None,
        "Sheet Grid",
        "Read the source as a sheet with these columns and rows, whatever its name says",
        usual=(8, 8),
        form="grid",
        limits=(1, MOST_CELLS),
    )
    sheet_margin: int = _pack(
        0, "Margin", "Skip this many pixels around a sheet's cells", limits=(0, 1024)
    )
    sheet_spacing: int = _pack(
        0, "Spacing", "Skip this many pixels between a sheet's cells", limits=(0, 1024)
    )
    source_alpha: str = _pack(
        "auto",
        "Source Alpha",
        "Choose what the source's alpha means",
        choices={
            "auto": "Work it out from the format and the pictures",
            "straight": "Multiply color by alpha",
            "premultiplied": "Take color as already multiplied by alpha",
            "glow": "Multiply color by alpha, and keep the light where alpha is 0",
            "additive": "Take the picture as light that hides nothing",
            "opaque": "Ignore alpha",
            "matted": "Take color as multiplied by alpha in sRGB, as compositors write it",
        },
    )
    color_space: str = _pack(
        "",
        "Color Space",
        "Read the source as this OpenColorIO space, such as ACEScg; if empty, follow its tags",
    )

    key: str = _keying(
        "auto",
        "Key",
        "Choose the backdrop to take out of footage that has no alpha",
        choices={
            "auto": "Take out black or a screen, if the frames are on one",
            "none": "Take nothing out",
            "black": "Take out black and its grain. What is gray is smoke, and the rest light",
            "green": "Take out a green screen and its spill",
            "blue": "Take out a blue screen and its spill",
            "color": "Take out the color at the frame's edges, and its spill",
        },
    )
    black_point: float = _keying(
        0.0,
        "Black Point",
        "Take this sRGB value, and all under it, as black; 0 measures the black and its grain",
        limits=(0, 0.5),
    )
    alpha_gain: float | Auto = _keying(
        AUTO,
        "Alpha Gain",
        "Make all that was keyed hide this many times as much. Auto makes gray smoke opaque",
        usual=1.0,
        limits=(1, 64),
    )

    light_map_1: str = _maps(
        "",
        "Light Map 1",
        "Take the first six-way map from this file; if empty, from the source itself",
        is_path=True,
    )
    light_map_2: str = _maps(
        "", "Light Map 2", "Take the second six-way map from this file", is_path=True
    )
    light_layout: str = _maps(
        "unity",
        "Layout",
        "Say what the light maps' channels hold: unity, embergen, or eight words such as"
        f" {LIGHT_LAYOUTS['embergen']}",
        needs="light_map_2",
    )
    light_scale: float = _maps(
        1.0,
        "Light Scale",
        "Multiply the light maps by this; at 1, white is as bright as a white wall facing the sun",
        needs="light_map_2",
        limits=(0.001, 1000),
    )
    light_srgb: bool = _maps(
        False,
        "sRGB Light Maps",
        "Decode the light maps from sRGB, instead of taking their values as they are",
        needs="light_map_2",
    )
    normal_map: str = _maps(
        "", "Normal Map", "Take the normals from this sheet or sequence", is_path=True
    )
    emission_map: str = _maps(
        "", "Emission Map", "Take the fire's light from this sheet or sequence", is_path=True
    )
    alpha_map: str = _maps(
        "", "Alpha Map", "Take the alpha from this sheet or sequence", is_path=True
    )

    def changed(self, **values: Any) -> Settings:
        """Return these settings with `values` checked and put in."""
        for name, value in values.items():
            if name not in OPTIONS:
                raise UsageError(f"There is no option '{name}'. Choose from {', '.join(OPTIONS)}.")
            OPTIONS[name].check(value)
        return replace(self, **values)

    @property
    def members(self) -> int:
        return max(len(listed(self.actions)), 1) * self.seeds * self.views

    @property
    def is_set(self) -> bool:
        return self.seeds * self.views > 1 or bool(listed(self.actions))

    @property
    def pass_names(self) -> list[str]:
        # Fitted light takes over the color, which these need to stay as it was rendered.
        needs_color = self.sdf or self.alpha == "straight" or self.format == "exr"
        is_lit = self.lit and self.output == "flipbook"
        light = LIGHT if is_lit and not needs_color else "six-way"
        if self.light_map_2:
            return [light, *["normal"] * bool(self.normal_map)]
        if self.normal_map or self.emission_map:
            return ["normal", "albedo"] * bool(self.normal_map) + ["emission"] * bool(
                self.emission_map
            )
        names = listed_passes(self.passes)
        if is_lit and "six-way" not in names:
            names.append(light)
        if "normal" in names and not {"six-way", LIGHT} & set(names) and self.output != "sequence":
            # The color is lit already, so a lit material needs these in its place.
            names += [name for name in ("albedo", "emission") if name not in names]
        return names

    def idle_notes(self, given: Collection[str]) -> list[str]:
        """Say which of the `given` options do nothing, since another is off."""
        idle = [OPTIONS[name] for name in given if OPTIONS[name].needs and self.output != "ladder"]
        notes = [
            f"{each.flag} has no effect without {OPTIONS[each.needs].flag}."
            for each in idle
            if getattr(self, each.needs) in OFF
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
SECTIONS = {
    section: [each for each in OPTIONS.values() if each.section == section]
    for section in dict.fromkeys(each.section for each in OPTIONS.values())
}
MAP_FILES = [name for name, each in OPTIONS.items() if each.is_path]


def as_flags(values: Mapping[str, Any]) -> list[str]:
    """The command-line arguments that give these options these values."""
    return [OPTIONS[name].as_flag(value) for name, value in values.items()]


def overridden(saved: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return saved options with flags over them, less those that a flag leaves no room for."""
    dropped = {saved_name for name in flags for saved_name in IN_PLACE_OF.get(name, ())}
    dropped |= set(OF_A_FLIPBOOK) if flags.get("output") == "sequence" else set()
    return {name: value for name, value in saved.items() if name not in dropped} | dict(flags)
