"""Image files, through OpenImageIO."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import OpenImageIO as oiio

from ..errors import FlipbookError
from ..imaging.arrays import Image, Size, blank
from ..imaging.color import to_linear, with_alpha
from ..imaging.texels import decode_color, normalized
from ..spec.formats import format_of
from ..spec.names import checked_path
from ..spec.settings import LARGEST_ATLAS
from . import color_spaces
from .color_spaces import LINEAR, SRGB, ColorSpace

SUFFIXES = (".png", ".tga", ".tif", ".tiff", ".jpg", ".jpeg", ".exr", ".webp", ".bmp")
BRIGHTEST = 60000.0  # Still finite as a half float.


def is_image_suffix(suffix: str) -> bool:
    """Whether OpenImageIO reads such files as still pictures."""
    formats = (each.split(":") for each in oiio.get_string_attribute("extension_list").split(";"))
    return any(
        suffix[1:].lower() in known.split(",") for name, known in formats if name != "ffmpeg"
    )


@contextmanager
def own_size_limit() -> Iterator[None]:
    """Our limit is checked from the header, and its message is clearer than OpenImageIO's."""
    name = "limits:imagesize_MB"
    earlier = oiio.get_int_attribute(name)
    oiio.attribute(name, 0)
    try:
        yield
    finally:
        oiio.attribute(name, earlier)


@dataclass(frozen=True)
class Header:
    size: Size
    fps: float | None


@dataclass(frozen=True)
class StoredImage:
    """One image as its file has it."""

    pixels: Image  # (height, width, 4).
    associated: bool  # Whether alpha is multiplied in.
    space: Callable[[], ColorSpace]
    by_blender: bool = False
    fps: float | None = None

    def linear(self, space_name: str = "") -> Image:
        """Return float RGBA in linear Rec.709, associated or not as it was."""
        space = color_spaces.named(space_name) if space_name else self.space()
        is_float = self.pixels.dtype == np.float32
        if space.name == SRGB and not (is_float or self.associated):
            return decode_color(self.pixels)
        if is_float and space.name == LINEAR:
            return finite(self.pixels)
        values = finite(self.pixels) if is_float else normalized(self.pixels)
        color, alpha = values[..., :3], values[..., 3:]
        # Whole numbers were multiplied after they were encoded, so that is undone first.
        if undone := self.associated and not is_float:
            color = np.minimum(color / np.maximum(alpha, np.float32(1e-6)), 1)
        color = to_linear(color) if space.name == SRGB else color_spaces.to_rec709(color, space)
        color = np.maximum(color * alpha if undone else color, 0)
        return with_alpha(np.ascontiguousarray(color, np.float32), alpha[..., 0])


def _unreadable(path: Path, cause: str) -> FlipbookError:
    cause = cause.strip().split("\n")[0].rstrip(".") or "it is cut short or damaged"
    return FlipbookError(f"Cannot read {path}: {cause}. Replace the file, or render it again.")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)  # Or it multiplies by alpha before we decode sRGB.
    file = oiio.ImageInput.open(str(checked_path(path)), hints)
    if file is None:
        raise _unreadable(path, oiio.geterror())
    try:
        spec = file.spec()
        if max(spec.width, spec.height, spec.full_width, spec.full_height) > LARGEST_ATLAS:
            raise FlipbookError(
                f"{path} is {spec.width} x {spec.height} px, over the limit of {LARGEST_ATLAS}."
                " Scale it down."
            )
        yield file
    finally:
        file.close()


def _layers(file: oiio.ImageInput) -> dict[str, tuple[int, dict[str, int]]]:
    """For each layer, the part of the file that holds it and its channels' places by letter."""
    layers: dict[str, tuple[int, dict[str, int]]] = {}
    part = 0
    while (part == 0 or file.format_name() == "openexr") and file.seek_subimage(part, 0):
        for index, name in enumerate(file.spec().channelnames):
            layer, _, letter = name.rpartition(".")
            if layers.setdefault(layer, (part, {}))[0] == part:
                layers[layer][1][letter.upper()[:1] if len(letter) > 1 else letter.upper()] = index
        part += 1
    return layers


def _picture_layer(path: Path, file: oiio.ImageInput) -> tuple[int, list[int]]:
    """Return the part and the channels (RGB or RGBA) that hold the picture."""
    if file.format_name() != "openexr":
        count = file.spec().nchannels
        return 0, [0, 0, 0, 1][: count + 2] if count < 3 else [0, 1, 2, 3][:count]
    colored = {
        name: (part, [letters[c] for c in (color + "A") if c in letters])
        for name, (part, letters) in _layers(file).items()
        for color in ("YYY", "RGB")
        if set(color) <= set(letters) and (color == "RGB" or not name)
    }
    for wanted in ("", "composite.combined", "combined", "rgba", "beauty", "image", "c"):
        found = [name for name in colored if f".{name.lower()}".endswith(f".{wanted}")]
        if len(found) == 1:
            return colored[found[0]]
    if len(colored) == 1:
        return next(iter(colored.values()))
    raise FlipbookError(
        f"Cannot tell which layer of {path} is the picture"
        f" ({', '.join(colored) or 'none has color'}). Save the one that you want on its own."
    )


def _read(path: Path, file: oiio.ImageInput, part: int, channels: list[int], kind: str) -> Image:
    first = min(channels)
    pixels = file.read_image(part, 0, first, max(channels) + 1, kind)
    if pixels is None or file.has_error:
        raise _unreadable(path, file.geterror())
    wanted = [channel - first for channel in channels]
    return pixels if wanted == list(range(pixels.shape[2])) else np.take(pixels, wanted, axis=2)


def read_header(path: Path) -> Header:
    with _opened(path) as file:
        spec = file.spec(_picture_layer(path, file)[0], 0)
        whole = file.format_name() == "openexr"
        size = (spec.full_width, spec.full_height) if whole else (spec.width, spec.height)
        return Header(size, _frame_rate(spec))


def _frame_rate(spec: oiio.ImageSpec) -> float | None:
    frames, seconds = spec.getattribute("FramesPerSecond", "rational") or (0, 0)
    return frames / seconds if frames > 0 and seconds > 0 else None


def _stored(path: Path, file: oiio.ImageInput) -> StoredImage:
    part, channels = _picture_layer(path, file)
    spec, format_name = file.spec(part, 0), file.format_name()
    kind = str(spec.format) if str(spec.format) in ("uint8", "uint16") else "float"
    pixels = _read(path, file, part, channels, kind)
    if len(channels) == 3:
        pixels = with_alpha(pixels, np.array(1 if kind == "float" else np.iinfo(kind).max))
    if format_name == "openexr":
        pixels = _in_display_window(pixels, spec)
    is_straight = spec.get_int_attribute("oiio:UnassociatedAlpha")
    return StoredImage(
        pixels,
        associated=format_name == "openexr" or (format_name == "tiff" and not is_straight),
        space=partial(color_spaces.declared, path, spec, format_name),
        by_blender=all(spec.getattribute(name) is not None for name in ("Scene", "RenderTime")),
        fps=_frame_rate(spec),
    )


def read_image(path: Path) -> StoredImage:
    with _opened(path) as file:
        return _stored(path, file)


def read_texture(path: Path) -> Image:
    """Return (height, width, 4) stored values as a GPU has them: no blue is 0, no alpha is 1."""
    if not format_of(path).is_compressed:
        return read_image(path).pixels
    with _opened(path) as file:
        pixels = _read(path, file, 0, list(range(file.spec().nchannels)), "uint8")
    lacking = np.array([0, 0, 0, 255], np.uint8)[pixels.shape[2] :]
    return np.dstack([pixels, np.broadcast_to(lacking, (*pixels.shape[:2], len(lacking)))])


def _in_display_window(pixels: Image, spec: oiio.ImageSpec) -> Image:
    if (spec.roi.xbegin, spec.roi.xend, spec.roi.ybegin, spec.roi.yend) == (
        *(spec.roi_full.xbegin, spec.roi_full.xend, spec.roi_full.ybegin, spec.roi_full.yend),
    ):
        return pixels
    canvas = blank((spec.full_width, spec.full_height))
    x, y = spec.x - spec.full_x, spec.y - spec.full_y
    room, shown = canvas[max(y, 0) :, max(x, 0) :], pixels[max(-y, 0) :, max(-x, 0) :]
    room[: shown.shape[0], : shown.shape[1]] = shown[: room.shape[0], : room.shape[1]]
    return canvas


def finite(light: Image) -> Image:
    """Return RGBA with no NaN, infinite or negative values, and alpha no more than 1."""
    if not np.isfinite(light.max(initial=0)):
        light = np.nan_to_num(light, nan=0, posinf=1)
    light = np.clip(light, 0, BRIGHTEST)
    np.minimum(light[..., 3], 1, out=light[..., 3])
    return light


def read_passes(path: Path) -> dict[str, Image]:
    """Read a render's multilayer EXR: float32 (height, width, channels) for each pass."""
    with _opened(path) as file:
        return {
            name: _read(path, file, part, [at[c] for c in "RGBXYZWVA" if c in at], "float")
            for name, (part, at) in _layers(file).items()
            if set(at) & set("RGBXYZWVA")
        }


def write_texture(path: Path, pixels: Image) -> None:
    """Write (height, width, channels) values exactly as they are; the suffix gives the format."""
    height, width, channels = pixels.shape
    if path.suffix == ".png":
        # OpenImageIO tags every PNG with a gamma, which some importers would apply to vectors.
        order = {3: cv2.COLOR_RGB2BGR, 4: cv2.COLOR_RGBA2BGRA}.get(channels)
        swapped = cv2.cvtColor(pixels, order) if order else pixels
        try:
            path.write_bytes(cv2.imencode(".png", swapped)[1].data)
        except OSError as error:  # A failed write does not say of which file.
            raise OSError(error.errno, error.strerror, path) from error
        return
    kind = {"float16": "half", "float32": "float"}.get(pixels.dtype.name, pixels.dtype.name)
    spec = oiio.ImageSpec(width, height, channels, kind)
    spec.attribute("oiio:UnassociatedAlpha", 1)
    spec.attribute("DateTime", "")  # The same pixels give the same bytes.
    file: Any = oiio.ImageOutput.create(str(path))
    written = file.open(str(path), spec) and file.write_image(np.ascontiguousarray(pixels))
    if not (file.close() and written):
        raise OSError(f"cannot write {path}: {file.geterror()}")
    # OpenImageIO does not notice a disk that fills as the last bytes are flushed.
    with _opened(path) as check:
        if check.read_image(0, 0, 0, channels, kind) is None:
            raise OSError(f"cannot write {path}: {check.geterror()}")
