"""DDS files: blocks for the GPU, with their mips."""

import struct
from collections.abc import Sequence
from pathlib import Path

from ..imaging.arrays import Size

DXGI_FORMATS = {"rgba8": 28, "bc5": 83, "bc7": 98}  # The next number is the same in sRGB.


def write(path: Path, levels: Sequence[bytes], size: Size, name: str, *, srgb: bool) -> None:
    width, height = size
    pitch_flag, pitch = (0x8, 4 * width) if name == "rgba8" else (0x80000, len(levels[0]))
    flags, is_mipmapped_texture, is_2d = 0x21007 | pitch_flag, 0x401008, 3
    header = struct.pack("<4s7I44x", b"DDS ", 124, flags, height, width, pitch, 0, len(levels))
    header += struct.pack("<2I4s20xI16x", 32, 0x4, b"DX10", is_mipmapped_texture)
    header += struct.pack("<5I", DXGI_FORMATS[name] + srgb, is_2d, 0, 1, 0)
    path.write_bytes(b"".join([header, *levels]))
