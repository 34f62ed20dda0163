"""KTX 2.0 files: blocks for the GPU, with their mips, and a description of their format."""

import struct
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from ..imaging.arrays import Size
from ..spec.gpu import BLOCKS

IDENTIFIER = b"\xabKTX 20\xbb\r\n\x1a\n"
# The next number is the same in sRGB.
VULKAN_FORMATS = {"rgba8": 37, "bc5": 141, "bc7": 145}
VULKAN_FORMATS |= {"astc4x4": 157, "astc5x5": 161, "astc6x6": 165, "astc8x8": 171}
# Khronos's number for each color model, and its channels. They share a block's bits evenly.
MODELS = {"rgba8": (1, (0, 1, 2, 15)), "bc5": (132, (0, 1)), "bc7": (134, (0,))}
ASTC_MODEL = 162, (0,)
ALPHA, IS_LINEAR, REC_709 = 15, 0x10, 1
HEADER_BYTES, LEVEL_BYTES = 80, 24


def _description(name: str, *, srgb: bool, premultiplied: bool) -> bytes:
    (side, size), (model, channels) = BLOCKS[name], MODELS.get(name, ASTC_MODEL)
    bits, top = 8 * size // len(channels), 255 if name == "rgba8" else 2**32 - 1
    samples = b"".join(
        struct.pack(
            "<HBB4xII", n * bits, bits - 1, kind | IS_LINEAR * (srgb and kind == ALPHA), 0, top
        )
        for n, kind in enumerate(channels)
    )
    basics = model, REC_709, 1 + srgb, premultiplied, side - 1, side - 1, size
    block = struct.pack("<IHH6B2xB7x", 0, 2, 24 + len(samples), *basics) + samples
    return struct.pack("<I", 4 + len(block)) + block


def write(
    path: Path, levels: Sequence[bytes], size: Size, name: str, *, srgb: bool, premultiplied: bool
) -> None:
    description = _description(name, srgb=srgb, premultiplied=premultiplied)
    start = HEADER_BYTES + LEVEL_BYTES * len(levels)
    padding = bytes(-(start + len(description)) % BLOCKS[name][1])
    header = struct.pack(
        "<12s9I", IDENTIFIER, VULKAN_FORMATS[name] + srgb, 1, *size, 0, 0, 1, len(levels), 0
    )
    header += struct.pack("<2I24x", start, len(description))
    # The smallest level comes first in the file, and last in its index.
    places = [*accumulate(map(len, levels[:0:-1]), initial=start + len(description) + len(padding))]
    for place, level in zip(reversed(places), levels, strict=True):
        header += struct.pack("<3Q", place, len(level), len(level))
    path.write_bytes(b"".join([header, description, padding, *reversed(levels)]))
