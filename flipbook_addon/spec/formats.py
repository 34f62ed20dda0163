"""The file formats that textures are written in, and all that follows from the choice."""

from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True)
class Format:
    label: str
    tooltip: str
    suffix: str
    texel_type: str = "uint8"  # NumPy's name for what a channel holds.
    deep_type: str | None = None  # The same for vectors of 16 bits, if it can hold those.
    is_compressed: bool = False  # In blocks, for the GPU, and with mips.
    has_fallback: bool = False  # A PNG beside it, for what cannot read it, as Blender cannot.

    @property
    def keeps_scene_light(self) -> bool:
        """Whether it holds linear light, above 1 too, and so needs no view transform."""
        return self.texel_type == "float16"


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
    "ktx2": Format(
        "KTX2",
        "Write the platform's compressed format with mips, and a PNG to fall back on",
        ".ktx2",
        is_compressed=True,
        has_fallback=True,
    ),
}
TEXTURE_SUFFIXES = {each.suffix for each in FORMATS.values()}


def format_of(file: str | PurePath) -> Format:
    """A texture's format, by its suffix. One that we never write is read as a PNG is."""
    suffix = PurePath(file).suffix.lower()
    return next((each for each in FORMATS.values() if each.suffix == suffix), FORMATS["png"])
