"""DDS files: block-compressed for the GPU, with a whole chain of mips."""

from __future__ import annotations

import struct
from pathlib import Path

import ispc_texcomp
import numpy as np

from ..imaging.arrays import Image, Size, size_of
from ..imaging.mips import chain
from ..imaging.parallel import parallel_map
from ..scratch import scratch_folder
from ..spec.kinds import COLORS, is_compressible
from .images import read_texture

# DXGI_FORMAT numbers.
RGBA8, BC5, BC7, BC7_SRGB = 28, 83, 98, 99
BAND = 64  # Rows that one worker compresses at a time.


def encoding_of(kind: str, layout: str) -> int:
    if not is_compressible(kind, layout):
        return RGBA8
    return BC7_SRGB if kind in COLORS else BC5 if kind == "motion" else BC7


def _rgba(pixels: Image) -> Image:
    return np.pad(pixels, ((0, 0), (0, 0), (0, 4 - pixels.shape[2])), constant_values=255)


def compress(level: Image, encoding: int) -> bytes:
    """Encode one level, which is (height, width, 3 or 4) bytes."""
    pixels = _rgba(level)
    if encoding == RGBA8:
        return pixels.tobytes()
    width, height = size_of(pixels)
    # BC5 takes two packed channels. Given four, it returns garbage and no error.
    used = pixels[..., : 2 if encoding == BC5 else 4]
    padded = np.pad(used, ((0, -height % 4), (0, -width % 4), (0, 0)), mode="edge")
    profile = ispc_texcomp.BC7EncSettings.from_profile("alpha_basic")

    def compress_band(top: int) -> bytes:
        band = padded[top : top + BAND]
        surface = ispc_texcomp.RGBASurface(band.tobytes(), *size_of(band), band.strides[0])
        if encoding == BC5:
            return ispc_texcomp.compress_blocks_bc5(surface)[: band.shape[0] * band.shape[1]]
        return ispc_texcomp.compress_blocks_bc7(surface, profile)

    return b"".join(parallel_map(compress_band, range(0, len(padded), BAND)))


def _write(path: Path, data: list[bytes], size: Size, encoding: int) -> None:
    width, height = size
    pitch_flag, pitch = (0x8, 4 * width) if encoding == RGBA8 else (0x80000, len(data[0]))
    flags, is_mipmapped_texture, is_2d = 0x21007 | pitch_flag, 0x401008, 3
    header = struct.pack("<4s7I44x", b"DDS ", 124, flags, height, width, pitch, 0, len(data))
    header += struct.pack("<2I4s20xI16x", 32, 0x4, b"DX10", is_mipmapped_texture)
    header += struct.pack("<5I", encoding, is_2d, 0, 1, 0)
    path.write_bytes(b"".join([header, *data]))


def write(path: Path, first: bytes, atlas: Image, encoding: int, *, straight: bool) -> None:
    """Write `atlas` and its mips. `first` is the atlas itself, already compressed."""
    _, *mips = chain(_rgba(atlas), srgb=encoding == BC7_SRGB, straight=straight)
    _write(path, [first, *(compress(level, encoding) for level in mips)], size_of(atlas), encoding)


def decompress(blocks: bytes, atlas: Image, encoding: int) -> Image:
    """Return 8-bit (height, width, 4): what a GPU reads from the `blocks` of `atlas`."""
    with scratch_folder() as scratch:
        _write(scratch / "trial.dds", [blocks], size_of(atlas), encoding)
        return read_texture(scratch / "trial.dds")
