"""The file formats that textures are written in, and all that follows from the choice."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import PurePath

GPU_BLOCK = 4  # Compressed textures come in squares of this many texels a side.


@dataclass(frozen=True)
class Format:
    label: str
    tooltip: str
    suffix: str
    texel_type: str = "uint8"  # NumPy's name for what a channel holds.
    deep_type: str | None = None  # The same for vectors of 16 bits, if it can hold those.
    is_compressed: bool = False  # In blocks, for the GPU, and with mips.

    @property
    def keeps_scene_light(self) -> bool:
        """Whether it holds linear light, above 1 too, and so needs no view transform."""
        return self.texel_type == "float16"

    @property
    def block(self) -> int:
        """What an atlas's sides must divide by."""
        return GPU_BLOCK if self.is_compressed else 1


FORMATS = {
    "png": Format("PNG", "Write PNG with 8 bits a channel", ".png", deep_type="uint16"),
    "png16": Format("PNG, 16 Bits", "Write PNG with 16 bits a channel", ".png", "uint16", "uint16"),
    "tga": Format("TGA", "Write TGA with 8 bits a channel", ".tga"),
    "exr": Format(
        "EXR",
        "Write half floats of the scene's own light, which keep fire above 1",
        ".exr",
        "float16",
        "float16",
    ),
    "dds": Format(
        "DDS",
        "Write BC7 color and BC5 vectors with mips, ready for the GPU",
        ".dds",
        is_compressed=True,
    ),
}
TEXTURE_SUFFIXES = {each.suffix for each in FORMATS.values()}


def format_of(file: str | PurePath) -> Format:
    """A texture's format, by its suffix. One that we never write is read as a PNG is."""
    suffix = PurePath(file).suffix.lower()
    return next((each for each in FORMATS.values() if each.suffix == suffix), FORMATS["png"])
