"""Block compression: the bytes that a GPU holds, and the values that it reads from them."""

from typing import Any

import ispc_texcomp
import numpy as np

from ..imaging.arrays import Image, Size, size_of
from ..imaging.mips import chain
from ..imaging.parallel import parallel_map
from ..imaging.texels import normalized, quantize
from ..scratch import scratch_folder
from ..spec.gpu import ASTC, BLOCKS
from . import dds
from .images import read_texture

BAND = 16  # Rows of blocks that one worker compresses at a time.
ASTC_QUALITY = 60  # Arm's "medium", which is about what engines use.


def rgba(pixels: Image) -> Image:
    return np.pad(pixels, ((0, 0), (0, 0), (0, 4 - pixels.shape[2])), constant_values=255)


def _astc(name: str, size: Size, data: bytes) -> tuple[Any, Any, Any]:
    """Return a context, an image and a swizzle. It is slow to import, and few bakes need it."""
    import astc_encoder as astc

    side = BLOCKS[name][0]
    context = astc.ASTCContext(
        astc.ASTCConfig(astc.ASTCProfile.LDR, side, side, quality=ASTC_QUALITY)
    )
    return (
        context,
        astc.ASTCImage(astc.ASTCType.U8, *size, data=data),
        astc.ASTCSwizzle.from_str("RGBA"),
    )


def _compress_band(band: Image, name: str) -> bytes:
    if name in ASTC:
        context, image, order = _astc(name, size_of(band), band.tobytes())
        return context.compress(image, order)
    # BC5 takes two packed channels. Given four, it returns garbage and no error.
    used = band[..., : 2 if name == "bc5" else 4]
    padded = np.pad(used, ((0, -len(band) % 4), (0, -band.shape[1] % 4), (0, 0)), mode="edge")
    surface = ispc_texcomp.RGBASurface(padded.tobytes(), *size_of(padded), padded[0].nbytes)
    if name == "bc5":
        return ispc_texcomp.compress_blocks_bc5(surface)[: padded[..., 0].size]
    return ispc_texcomp.compress_blocks_bc7(
        surface, ispc_texcomp.BC7EncSettings.from_profile("alpha_basic")
    )


def compress(level: Image, name: str) -> bytes:
    """Encode (height, width, 3 or 4) whole numbers in the format of that name."""
    pixels, rows = rgba(_as_bytes(level)), BAND * BLOCKS[name][0]
    if name == "rgba8":
        return pixels.tobytes()
    bands = np.split(pixels, range(rows, len(pixels), rows))
    return b"".join(parallel_map(lambda band: _compress_band(band, name), bands))


def with_mips(
    atlas: Image, name: str, *, srgb: bool, straight: bool, first: bytes = b""
) -> list[bytes]:
    """Every level. `first` is the atlas itself, if that is compressed already."""
    _, *mips = chain(rgba(atlas), srgb=srgb, straight=straight)
    return [first or compress(atlas, name), *(compress(level, name) for level in mips)]


def decompress(blocks: bytes, size: Size, name: str) -> Image:
    """Return 8-bit (height, width, 4)."""
    if name in ASTC:
        context, image, order = _astc(name, size, bytes(4 * size[0] * size[1]))
        context.decompress(blocks, image, order)
        return np.frombuffer(image.data, np.uint8).reshape(*size[::-1], 4)
    with scratch_folder() as scratch:
        dds.write(scratch / "trial.dds", [blocks], size, name, srgb=False)
        return read_texture(scratch / "trial.dds")


def as_played(atlas: Image, name: str) -> Image:
    """What a GPU reads of an atlas, once it is compressed."""
    return decompress(compress(atlas, name), size_of(atlas), name)


def _as_bytes(atlas: Image) -> Image:
    return atlas if atlas.dtype == np.uint8 else quantize(normalized(atlas), np.uint8)
