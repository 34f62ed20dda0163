"""Run the player on NumPy arrays."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from ..imaging.arrays import Image, Size, pixel_positions, size_of
from ..spec.manifest import Manifest
from .cells import Atlases, Sampling
from .controls import look_of
from .surface import Surface, surface_of
from .values import OPERATIONS, Value, constant, steps_to, variable


def _sampled(texture: Image, uv: Image) -> Image:
    texels = (uv * np.array(size_of(texture), np.float32) - np.float32(0.5)).astype(np.float32)
    return cv2.remap(texture, texels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def evaluate(result: Value, given: Mapping[str, Any]) -> Image:
    """Return (..., size). `given` has each variable as such an array, and each texture, linear."""
    found: dict[Value, Any] = {}
    for value in steps_to(result):
        operands, detail = [found[each] for each in value.operands], value.detail
        match value.operation:
            case "constant":
                answer = detail.astype(np.float32)
            case "variable":
                answer = np.atleast_1d(np.asarray(given[detail], np.float32))
            case "pick":
                answer = operands[0][..., detail[1]]
            case "vector":
                shape = np.broadcast_shapes(*(each.shape[:-1] for each in operands))
                parts = [np.broadcast_to(each, (*shape, each.shape[-1])) for each in operands]
                answer = np.concatenate(parts, axis=-1)
            case "table":
                answer = detail[1].astype(np.float32)[np.rint(operands[0][..., 0]).astype(int)]
            case "call":
                names = (each.detail for each in detail.parameters)
                answer = evaluate(detail.results["result"], dict(zip(names, operands, strict=True)))
            case "size":
                answer = np.array(size_of(given[detail]), np.float32)
            case "texel" | "srgb":
                answer = _sampled(given[detail], operands[0])
            case "fwidth":
                answer = sum(np.abs(np.gradient(operands[0], axis=axis)) for axis in (0, 1))
            case operation:
                answer = OPERATIONS[operation](*operands)
        found[value] = answer
    return found[result]


def surface_at(book: Manifest, progress: float, lighting: str = "") -> Surface:
    """Return the card as it was baked, for `drawn`."""
    look, moment = look_of(book), constant(progress)
    atlases = Atlases(book, variable("card", 2), moment, look, sampling=Sampling(has_mips=False))
    return surface_of(atlases, moment, look, lighting)


def drawn(result: Value, textures: Mapping[str, Image], size: Size) -> Image:
    """Return (height, width, channels): `result` over the whole card. Textures are linear."""
    card = (pixel_positions(size) + np.float32(0.5)) / np.array(size, np.float32)
    found = evaluate(result, {"card": card, **textures})
    return np.ascontiguousarray(np.broadcast_to(found, (*size[::-1], result.size)))
