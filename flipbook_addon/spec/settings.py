"""Every option, once. The flags, the panel's properties and the docs' table derive from here.

A .blend stores a choice as its place in the list, so new choices go at the end.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..errors import UsageError

Pair = tuple[int, int]

LARGEST_ATLAS = 16384
MOST_CELLS = 4096
LAST_FRAME = 1_048_574  # Blender's own limit.
PAIR_FORMS = {
    "grid": (r"(\d+)\s*[x×]\s*(\d+)", "COLUMNSxROWS", "8x8"),  # noqa: RUF001
    "size": (r"(\d+)(?:\s*[x×]\s*(\d+))?", "SIZE|WxH", "256 or 256x128"),  # noqa: RUF001
    "range": (r"(-?\d+)\s*-\s*(-?\d+)", "A-B", "1-48"),
}
VARIANTS = {
    "blended": "Draw it unlit, with alpha blending",
    "additive": "Add its light to what is behind",
    "lit": "Let the scene's lights shade it, by its normal pass if it has one",
    "six-way": "Light it from its six-way pass, by one sun",
}
PASSES = {
    "normal": "Bake the surface's direction, in the card's space",
    "emission": "Bake the light that the effect gives off",
    "depth": "Bake the distance from the camera",
    "six-way": "Bake the response to six lights, for smoke that is lit in the game",
}
AOV = "aov:"
SIX_WAY = ("six_way_positive", "six_way_negative")
CHOICE_LABELS = {
    **{value: value.upper() for value in ("png", "tga", "exr", "dds", "cpu", "gpu", "cuda", "hip")},
    **{"png16": "PNG, 16 Bits", "optix": "OptiX", "oneapi": "oneAPI"},
}


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    label: str
    tooltip: str
    section: str = "Main"
    choices: dict[str, str] = field(default_factory=dict)  # Value to tooltip.
    limits: tuple[float, float] = (-math.inf, math.inf)
    form: str = ""  # For a pair of whole numbers, one of PAIR_FORMS.
    block: str = ""  # For a name, the type of data-block that it names.
    needs: str = ""  # The option that must be on for this one to matter.
    only: str = ""  # "bake" or "pack", where the other has no use for it.
    renders: bool = True  # False where a change leaves every kept render as good as it was.

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def choice_label(self, value: str) -> str:
        return CHOICE_LABELS.get(value, value.title())

    def parse(self, text: str) -> Any:
        if self.form:
            pattern, _, example = PAIR_FORMS[self.form]
            if not (match := re.fullmatch(pattern, text.strip(), re.IGNORECASE)):
                raise UsageError(f"{self.flag} cannot be '{text}'. Write it like {example}.")
            if self.form == "size" and match[2] and not int(match[2]):
                raise UsageError(f"{self.flag} cannot have a height of 0. Write it like {example}.")
            return int(match[1]), int(match[2] or 0)
        try:
            return type(self.default)(text)
        except ValueError:
            kind = "a whole number" if isinstance(self.default, int) else "a number"
            raise UsageError(f"{self.flag} cannot be '{text}'. Give {kind}.") from None

    def text(self, value: Any) -> str:
        """The value as it is typed after the flag."""
        if self.form == "range":
            return f"{value[0]}-{value[1]}"
        if self.form:
            return f"{value[0]}x{value[1]}" if value[1] or self.form == "grid" else str(value[0])
        return f"{value:.7g}" if isinstance(value, float) else str(value)

    def check(self, value: Any) -> None:
        if self.choices and value not in self.choices:
            raise UsageError(f"{self.flag} cannot be '{value}'. Choose {', '.join(self.choices)}.")
        if value is None or isinstance(value, str | bool):
            return
        numbers = list(value) if self.form else [value]
        if self.form == "size" and not numbers[1]:
            numbers.pop()
        low, high = self.limits
        if not all(low <= number <= high for number in numbers):
            raise UsageError(
                f"{self.flag} cannot be {self.text(value)}. Keep it from {low:.9g} to {high:.9g}."
            )


def option(default: Any, label: str, tooltip: str, section: str = "Main", **more: Any) -> Any:
    described = {"label": label, "tooltip": tooltip, "section": section, **more}
    return field(default=default, metadata=described)


@dataclass(frozen=True)
class Settings:
    name: str = option("", "Name", "Name the files; if empty, use the source's name", renders=False)
    grid: Pair = option(
        (8, 8), "Grid", "Set the columns and rows of cells", form="grid", limits=(1, MOST_CELLS)
    )
    cell: Pair = option(
        (256, 0),
        "Cell",
        "Set a cell's size in pixels. One number is the longer side, in the source's shape",
        form="size",
        limits=(8, LARGEST_ATLAS),
    )
    frames: Pair | None = option(
        None,
        "Custom Range",
        "Use these frames instead of the source's whole range",
        form="range",
        limits=(-LAST_FRAME, LAST_FRAME),
    )
    loop: bool = option(
        False, "Loop", "Blend the last cell into the first, and make the animation cycle if need be"
    )
    quality: str = option(
        "standard",
        "Quality",
        "Choose how hard to work on playback between cells",
        choices={
            "standard": "Fit the vectors to true in-between frames",
            "draft": "Use the velocity pass and optical flow, with no fit",
            "best": "Fit for longer and to more frames, and adjust the color cells too",
        },
        renders=False,
    )
    engine: str = option(
        "none",
        "Engine",
        "Also write a folder with all that this game engine needs",
        choices={
            "none": "Write only the textures and the manifest",
            "godot": "Write shaders, materials, scenes and import settings for Godot 4",
            "unity": "Write HLSL, a URP particle material and import settings",
            "unreal": "Write HLSL, and an editor script that builds the material",
            "web": "Write a GLSL function and a three.js material",
        },
        renders=False,
    )
    review: bool = option(
        False,
        "Review Page",
        "Also write one HTML file that plays the flipbook, to send to others",
        renders=False,
    )
    crop: str = option(
        "auto",
        "Crop",
        "Choose the part of the frame that a cell shows",
        "Textures",
        choices={
            "auto": "Zoom in on the effect, and leave a gutter for warping",
            "none": "Show exactly the source frame, with no gutter",
        },
    )
    alpha: str = option(
        "straight",
        "Alpha",
        "Choose how color and alpha are stored",
        "Textures",
        choices={
            "straight": "Store color apart from alpha, for ordinary alpha blending",
            "premultiplied": "Store color multiplied by alpha, which keeps fire exactly",
        },
        renders=False,
    )
    format: str = option(
        "png",
        "Format",
        "Choose the textures' file format",
        "Textures",
        choices={
            "png": "Write PNG with 8 bits a channel",
            "png16": "Write PNG with 16 bits a channel",
            "tga": "Write TGA with 8 bits a channel",
            "exr": "Write half floats of the scene's own light, which keep fire above 1",
            "dds": "Write BC7 color and BC5 vectors with mips, ready for the GPU",
        },
        renders=False,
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
        renders=False,
    )
    motion_scale: float = option(
        0.5,
        "Motion Scale",
        "Set the motion texture's size, as a share of the color atlas's",
        "Textures",
        limits=(0.05, 1),
        renders=False,
    )
    motion_bits: str = option(
        "8",
        "Motion Bits",
        "Choose the precision of the motion texture",
        "Textures",
        choices={"8": "Store 8 bits a channel", "16": "Store 16 bits a channel"},
        renders=False,
    )
    output: str = option(
        "flipbook",
        "Output",
        "Choose what to make",
        "Textures",
        choices={
            "flipbook": "Make atlases that play the animation",
            "sequence": "Save every frame as its own image, for film and video",
            "ladder": "Make atlases of one pose at rising blur, up to the whole frame range",
        },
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
        renders=False,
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
        "Choose where the normal's green channel points",
        "Passes",
        choices={
            "up": "Follow OpenGL, as Blender, Godot and Unity do",
            "down": "Follow DirectX, as Unreal does",
        },
        only="bake",
        renders=False,
    )
    channels: str = option(
        "",
        "Pack Channels",
        "Also write up to four channels as one texture, such as motion.rg,normal.rg",
        "Passes",
        renders=False,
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
        "Keep the shutter open for this many degrees of one cell step; over 360 leaves trails",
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
        renders=False,
    )
    echo_strength: float = option(
        0.3,
        "Strength",
        "Set how much of the previous image shows",
        "Camera",
        needs="echo",
        limits=(0, 1),
        renders=False,
    )
    collection: str = option(
        "",
        "Collection",
        "Show only this collection; lights still shine",
        "Source",
        block="Collection",
        only="bake",
    )
    camera: str = option(
        "",
        "Camera",
        "Use this camera instead of the scene's",
        "Source",
        block="Object",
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
        "Choose what Cycles renders on",
        "Source",
        choices={
            "auto": "Follow the scene and Blender's preferences",
            "cpu": "Render on the processor",
            "gpu": "Render on the GPU in the preferences, or else on the one whose driver is here",
            "optix": "Render on an NVIDIA GPU, with OptiX",
            "cuda": "Render on an NVIDIA GPU, with CUDA",
            "hip": "Render on an AMD GPU",
            "oneapi": "Render on an Intel GPU",
            "metal": "Render on an Apple GPU",
        },
        only="bake",
        renders=False,
    )
    loop_overlap: float = option(
        0.25,
        "Loop Overlap",
        "Spend this share of the frames on blending the end into the start, if they do not meet",
        "Source",
        needs="loop",
        limits=(0.02, 0.5),
    )
    fps: float = option(
        24.0,
        "Frame Rate",
        "Set the frames a second, in place of what the source says",
        "Pack Images",
        limits=(0.1, 1000),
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
    def straight(self) -> bool:
        return self.alpha == "straight"

    @property
    def pass_names(self) -> list[str]:
        return listed_passes(self.passes)

    @property
    def suffix(self) -> str:
        return "." + self.format.removesuffix("16")

    @property
    def texel_type(self) -> str:
        return {"png16": "uint16", "exr": "float16"}.get(self.format, "uint8")

    @property
    def motion_type(self) -> str:
        return "uint16" if (self.format, self.motion_bits) == ("png", "16") else self.texel_type

    def for_rendering(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name, each in OPTIONS.items() if each.renders}

    def cell_size(self, frame_aspect: float) -> Pair:
        """A cell's width and height in pixels, for a frame that is `frame_aspect` times as wide."""
        side, height = self.cell
        if height:
            return side, height
        shorter = max(round(side / max(frame_aspect, 1 / frame_aspect)), 8)
        return self.storable((side, shorter) if frame_aspect >= 1 else (shorter, side))

    def storable(self, cell: Pair) -> Pair:
        """Round a cell that was worked out, where its atlas would not divide into DDS blocks."""
        width, height = (
            side + -side % 4 if self.format == "dds" and side * count % 4 else side
            for side, count in zip(cell, self.grid, strict=True)
        )
        return width, height

    def idle_notes(self, given: Iterable[str]) -> list[str]:
        """Say which of the `given` options do nothing, since another is off."""
        idle = [OPTIONS[name] for name in given if OPTIONS[name].needs and self.output != "ladder"]
        return [
            f"{each.flag} has no effect without {OPTIONS[each.needs].flag}."
            for each in idle
            if getattr(self, each.needs) in (False, "none")
        ]

    def motion_size(self, cell: Pair) -> Pair:
        block = 4 if self.format == "dds" else 1
        width, height = (max(round(side * self.motion_scale / block) * block, 4) for side in cell)
        return width, height


OPTIONS = {
    each.name: Option(each.name, each.default, **each.metadata)
    for each in fields(Settings)
    if each.metadata
}


def listed_passes(text: str) -> list[str]:
    """Each pass in `text`, once. A word that names none of ours names an AOV."""
    ours = {name.replace("-", ""): name for name in PASSES}
    words = filter(None, (word.strip() for word in text.split(",")))
    names = (ours.get(re.sub("[-_]", "", w.lower()), AOV + w.removeprefix(AOV)) for w in words)
    return list(dict.fromkeys(names))


def as_flags(values: dict[str, Any]) -> list[str]:
    """The command-line words that give these options these values."""
    words = []
    for name, value in values.items():
        described = OPTIONS[name]
        if isinstance(value, bool):
            words.append(described.flag if value else f"--no-{described.flag[2:]}")
        else:
            words.append(f"{described.flag}={described.text(value)}")
    return words
