"""Read KTX2 files, and compress as an engine would. It shares no code with the product."""

import math
import struct

import astc_encoder as astc
import ispc_texcomp
import numpy as np
import texture2ddecoder
from reference import Book, decode_srgb, load

# Vulkan's numbers, without sRGB.
NAMES = {
    37: "rgba8",
    141: "bc5",
    145: "bc7",
    157: "astc4x4",
    161: "astc5x5",
    165: "astc6x6",
    171: "astc8x8",
}


def block_of(name):
    """Its side in texels, and its bytes."""
    return {"rgba8": (1, 4), "rgba16f": (1, 8), "bc5": (4, 16), "bc7": (4, 16)}.get(name) or (
        int(name[-1]),
        16,
    )


def memory_of(name, width, height):
    (side, size), total = block_of(name), 0
    while True:
        total += size * math.ceil(width / side) * math.ceil(height / side)
        if width == height == 1:
            return total
        width, height = max(width // 2, 1), max(height // 2, 1)


def decoded(data, name, width, height):
    if name == "rgba8":
        return np.frombuffer(data, np.uint8).reshape(height, width, 4) / 255
    if name.startswith("astc"):
        pixels = texture2ddecoder.decode_astc(data, width, height, *[block_of(name)[0]] * 2)
    else:
        pixels = getattr(texture2ddecoder, f"decode_{name}")(data, width, height)
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)[..., [2, 1, 0, 3]] / 255


def read_ktx2(path):
    """Its format's name, whether that is sRGB, and every level's values."""
    data = path.read_bytes()
    assert data[:12] == bytes.fromhex("AB4B5458203230BB0D0A1A0A")
    number, _, width, height, _, _, faces, count, supercompression = struct.unpack_from(
        "<9I", data, 12
    )
    name, levels = NAMES[number - 1 + number % 2], []
    assert (faces, supercompression, count) == (1, 0, max(width, height).bit_length())
    for level in range(count):
        start, length, _ = struct.unpack_from("<3Q", data, 80 + 24 * level)
        assert start % block_of(name)[1] == 0
        size = max(width >> level, 1), max(height >> level, 1)
        levels.append(decoded(data[start : start + length], name, *size))
    return name, not number % 2, levels


def recompressed(values, name):
    """With slower settings than the product's, as an engine's own encoder would differ from it."""
    pixels, (height, width) = np.rint(values * 255).astype(np.uint8), values.shape[:2]
    if name.startswith("astc"):
        context = astc.ASTCContext(
            astc.ASTCConfig(astc.ASTCProfile.LDR, *[block_of(name)[0]] * 2, quality=98)
        )
        image = astc.ASTCImage(astc.ASTCType.U8, width, height, data=pixels.tobytes())
        data = context.compress(image, astc.ASTCSwizzle.from_str("RGBA"))
    elif name == "bc5":
        surface = ispc_texcomp.RGBASurface(pixels[..., :2].tobytes() * 2, width, height, 2 * width)
        data = ispc_texcomp.compress_blocks_bc5(surface)
    elif name == "bc7":
        surface = ispc_texcomp.RGBASurface(pixels.tobytes(), width, height, 4 * width)
        data = ispc_texcomp.compress_blocks_bc7(
            surface, ispc_texcomp.BC7EncSettings.from_profile("alpha_slow")
        )
    else:
        return values
    return decoded(data, name, width, height)


def with_textures(book, color, motion):
    """A copy of `book` that plays these stored values."""
    copy = Book(book.path)
    copy.color, copy.motion = np.dstack([decode_srgb(color[..., :3]), color[..., 3]]), motion
    return copy


def shipped(book):
    """`book` as the game has it, in the formats that its manifest names."""
    files = (book.path.with_name(book.data[kind]["file"]) for kind in ("color", "motion"))
    formats = (book.data["gpu"][kind] for kind in ("color", "motion"))
    return with_textures(book, *map(recompressed, map(load, files), formats))


def memory_taken(book):
    entries = book.data | book.data.get("passes", {})
    shapes = {kind: book.texture(entries[kind]["file"]).shape for kind in book.data["gpu"]}
    return sum(memory_of(book.data["gpu"][kind], *shape[1::-1]) for kind, shape in shapes.items())
