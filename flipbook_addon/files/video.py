"""Video files, through PyAV: their frames in order, upright, and as linear light."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce
from operator import or_
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import FlipbookError
from ..imaging.arrays import Image, Size
from ..imaging.color import to_linear, with_alpha
from ..imaging.window import WHOLE, Window
from . import color_spaces
from .color_spaces import LINEAR, ColorSpace

LONGEST_SIDE, HIGHEST_RATE = 8192, 1000
# A playlist, whatever it is named, would have FFmpeg open other files and addresses.
NO_OTHER_FILES = {"protocol_whitelist": "none"}
# These store no presentation times, and those that FFmpeg makes up are wrong for B-frames.
WITHOUT_TIMES = ("avi", "asf")
LONGEST_HOLD = 10  # Seconds. A longer gap is a jump of the clock, as where two streams are joined.
OPAQUE = 65280  # Encoders widen an 8-bit alpha by a shift, which leaves it this far from full.
# FFmpeg's own VP8 and VP9 decoders drop alpha.
WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
REFERENCE_WHITE = 203  # In nits, from ITU-R BT.2408.


def _from_pq(signal: Image) -> Image:
    """SMPTE ST 2084."""
    power = signal ** (1 / 78.84375)
    share = (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610)
    return share * 10_000 / REFERENCE_WHITE


def _from_hlg(signal: Image) -> Image:
    """ITU-R BT.2100, on a display of 1000 nits. Its gamma is taken for each channel."""
    high = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, high) ** 1.2 * 1000 / REFERENCE_WHITE


# By their numbers in ITU-T H.273. Any other transfer, such as Rec.709's, is shown as sRGB is.
TRANSFERS: dict[int, tuple[str, Callable[[Image], Image]]] = {
    4: ("gamma 2.2", lambda signal: signal**2.2),
    5: ("gamma 2.8", lambda signal: signal**2.8),
    8: ("linear", lambda signal: signal),
    16: ("PQ", _from_pq),
    18: ("HLG", _from_hlg),
}
PRIMARIES = {9: "lin_rec2020", 12: "lin_p3d65"}
MATRICES = {1: "ITU709", 4: "FCC", 5: "ITU601", 6: "ITU601", 7: "SMPTE240M", 9: "BT2020"}
MATRIX_WORDS = {"ITU709": "Rec.709", "ITU601": "Rec.601", "BT2020": "Rec.2020"}
FULL_RANGE = 2
FILTERS = {
    "exact": ("BICUBIC", "FULL_CHR_H_INT"),
    "coarse color": ("BILINEAR",),  # In half the time, for pixels that will be averaged.
    "mean": ("AREA",),
    "picked": ("POINT", "FULL_CHR_H_INT"),
}


@cache
def _light_table(transfer: int, levels: int) -> Image:
    """(1, levels, 4): each stored value as light, and as alpha."""
    signal = np.linspace(0, 1, levels, dtype=np.float32)[None]
    light = (TRANSFERS[transfer][1] if transfer in TRANSFERS else to_linear)(signal)
    return np.dstack([light, light, light, signal]).astype(np.float32)


@dataclass(frozen=True)
class Frame:
    """It is decoded, and converted only when asked."""

    _own: Any
    number: int  # From 0, at the video's rate. It skips some where the frame before is held.
    seconds: float  # For which it shows, if the file says.

    @property
    def size(self) -> Size:
        """As it is stored."""
        return self._own.width, self._own.height

    @property
    def _matrix(self) -> str:
        """With no tag, players go by the size."""
        is_high_definition = self._own.width >= 1280 or self._own.height > 576
        return MATRICES.get(self._own.colorspace, "ITU709" if is_high_definition else "ITU601")

    @property
    def _is_full_range(self) -> bool:
        """FFmpeg takes gray as full, whatever its tag says."""
        is_named_so = self._own.format.name.startswith(("yuvj", "gray", "ya"))
        return bool(self._own.color_range == FULL_RANGE or is_named_so)

    @property
    def _turn(self) -> Image:
        """(2, 2): where a step right, and a step down, go on the screen."""
        stated = self._own.side_data.get("DISPLAYMATRIX")
        return np.frombuffer(bytes(stated), np.int32).reshape(3, 3)[:2, :2] if stated else np.eye(2)

    @property
    def is_on_its_side(self) -> bool:
        return bool(abs(self._turn[0, 1]) > abs(self._turn[0, 0]))

    @property
    def color(self) -> str:
        own = self._own
        words = [f"{own.format.components[0].bits}-bit"]
        if not (own.format.is_rgb or own.format.has_palette):
            matrix = MATRIX_WORDS.get(self._matrix, self._matrix)
            words.append(f"{matrix} in {'full' if self._is_full_range else 'limited'} range")
        return " ".join(words) + (
            f", {TRANSFERS[t][0]}" if (t := own.color_trc) in TRANSFERS else ""
        )

    @property
    def has_alpha(self) -> bool:
        own = self._own.format
        return bool(own.has_palette or any(each.is_alpha for each in own.components))

    @property
    def _signs(self) -> list[int]:
        """Return -1 where the upright picture runs backward: across, and down."""
        return [1 if total > 0 else -1 for total in self._turn.sum(axis=0)]

    def _cropped(self, window: Window) -> Any:
        """Return the stored frame's part that shows in a window of the upright picture."""
        import av.filter

        own = self._own
        spans = [
            (0.5 + sign * (np.array(window[n::2]) - 0.5)) for n, sign in enumerate(self._signs)
        ]
        stored = np.sort(spans[::-1] if self.is_on_its_side else spans)
        (left, right), (top, bottom) = np.rint(stored * np.reshape(self.size, (2, 1))).astype(int)
        graph = av.filter.Graph()
        graph.link_nodes(
            graph.add_buffer(None, *self.size, own.format, time_base=Fraction(1)),
            graph.add("crop", f"{right - left}:{bottom - top}:{left}:{top}:exact=1"),
            graph.add("buffersink"),
        ).configure()
        graph.push(own)
        return graph.pull()

    def pixels(self, shrink: int = 1, window: Window = WHOLE, sampling: str = "exact") -> Image:
        """Return upright (height, width, 4) stored values, of 8 or 16 bits. See FILTERS."""
        from av.video.reformatter import Interpolation, VideoReformatter

        own = self._own if window == WHOLE else self._cropped(window)
        is_yuv = not (own.format.is_rgb or own.format.has_palette)
        ranges = {"src_color_range": 1 + self._is_full_range, "dst_color_range": FULL_RANGE}
        flags = (Interpolation[name] for name in (*FILTERS[sampling], "ACCURATE_RND"))
        converter: Any = VideoReformatter()
        pixels = converter.reformat(
            own,
            max(own.width // shrink, 1),
            max(own.height // shrink, 1),
            "rgba64le" if own.format.components[0].bits > 8 else "rgba",
            interpolation=reduce(or_, flags),
            **{"src_colorspace": self._matrix, **ranges} if is_yuv else {},
        ).to_ndarray()
        if is_yuv and pixels.dtype == np.uint16 and not self._is_full_range:
            # FFmpeg widens the limited range by a shift, which leaves white at 65280.
            pixels = cv2.multiply(pixels, (257 / 256,) * 3 + (1,))
        if pixels.dtype == np.uint16:
            pixels[..., 3][pixels[..., 3] >= OPAQUE] = 65535
        pixels = pixels.swapaxes(0, 1) if self.is_on_its_side else pixels
        right, down = self._signs
        return np.ascontiguousarray(pixels[::down, ::right])

    def linear(self, pixels: Image) -> Image:
        """Return some of its stored values as float RGBA in linear Rec.709."""
        table = _light_table(self._own.color_trc, np.iinfo(pixels.dtype).max + 1)
        if pixels.dtype == np.uint8:
            light = cv2.LUT(pixels, table)
        else:
            light = with_alpha(table[0, :, 0].take(pixels), pixels[..., 3] / np.float32(65535))
        if (name := PRIMARIES.get(self._own.color_primaries, LINEAR)) == LINEAR:
            return light
        color = color_spaces.to_rec709(light[..., :3], ColorSpace(name))
        return with_alpha(np.maximum(color, 0), light[..., 3])


class Video:
    def __init__(self, path: Path, container: Any) -> None:
        from av.stream import Disposition

        moving = (
            s for s in container.streams.video if not s.disposition & Disposition.attached_pic
        )
        if not (stream := next(moving, None)):
            raise FlipbookError(f"{path} has no video in it. Give a file that has a picture.")
        self._path, self._container, self._stream = path, container, stream
        if not stream.codec_context:
            raise FlipbookError(f"There is no decoder for {path}. Save it as ProRes or H.264.")
        self.size: Size = stream.codec_context.width, stream.codec_context.height
        if max(self.size) > LONGEST_SIDE:
            raise FlipbookError(
                f"{path} is {self.size[0]} x {self.size[1]} px, over a video's limit of"
                f" {LONGEST_SIDE}. Scale it down."
            )
        index = stream.index_entries
        if len(index) and index[-1].pos + index[-1].size > path.stat().st_size:
            raise damaged(path)
        rates = (float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate)
        self.fps = next((rate for rate in rates if rate <= HIGHEST_RATE), 24)
        self.pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self.stated_seconds = _stated_seconds(stream)  # Of the picture. It may be wrong.

    def frames(self) -> Iterator[Frame]:
        """Yield every frame in the decoder's order. Few containers seek to the right one."""
        import av

        stream = self._stream
        decoder, number, earlier = stream.codec_context, -1, None
        has_times = not (decoder.has_b_frames and self._container.format.name in WITHOUT_TIMES)
        tags = {key.lower(): value for key, value in stream.metadata.items()}
        if tags.get("alpha_mode") == "1" and decoder.name in WITH_ALPHA:
            decoder = av.CodecContext.create(WITH_ALPHA[decoder.name], "r")
        decoder.thread_type, ends = "AUTO", dict[int, float]()
        for packet in self._container.demux():
            if packet.pts is not None:
                end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                ends[packet.stream.index] = max(end, ends.get(packet.stream.index, 0))
            for own in decoder.decode(packet) if packet.stream.index == stream.index else ():
                if own.is_corrupt:
                    raise damaged(self._path)
                time = own.pts * stream.time_base if has_times and own.pts is not None else None
                number += self._frames_between(earlier, time, is_first_gap=number == 0)
                earlier = time
                yield Frame(own, number, float(own.duration * stream.time_base))
        if self._is_cut_short(ends):
            raise damaged(self._path)

    def _frames_between(self, earlier: Any, time: Any, *, is_first_gap: bool) -> int:
        if earlier is None or time is None or time - earlier > LONGEST_HOLD:
            return 1
        count = max(round((time - earlier) * self.fps), 1)
        # A muxer holds the first frame for a moment, to line the picture up with the sound.
        return 1 if is_first_gap and count == 2 and len(self._container.streams) > 1 else count

    def _is_cut_short(self, ends: dict[int, float]) -> bool:
        """Whether the picture stops early. `ends` has the second at which each stream ended.

        Some files state only the sound's length. They are whole if the sound gets there.
        """

        def reaches(end: float, stated: float | None) -> bool:
            return bool(stated and end >= 0.98 * stated - 3 / self.fps)

        whole = (self._container.duration or 0) / 1e6
        if not (ends and whole) or reaches(ends.get(self._stream.index, 0), self.stated_seconds):
            return False
        return self._container.format.name == "avi" or not reaches(max(ends.values()), whole)


def _stated_seconds(stream: Any) -> float | None:
    if stream.container.format.name == "avi":  # FFmpeg shortens its duration to fit a cut file.
        return float(stream.frames * stream.time_base)
    if stream.duration:
        return float(stream.duration * stream.time_base)
    tag = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", ""))
    return tag and 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])


def damaged(path: Path) -> FlipbookError:
    return FlipbookError(f"Cannot read {path}: it is cut short or damaged. Replace the file.")


@contextmanager
def opened_video(path: Path) -> Iterator[Video]:
    try:
        import av
    except ImportError as error:
        raise FlipbookError(
            f"Cannot read {path}, since PyAV does not load here. On Apple silicon it needs macOS"
            " 14. Save the frames as numbered PNGs, and pack those."
        ) from error
    if not path.stat().st_size:
        raise damaged(path)
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=NO_OTHER_FILES, metadata_errors="replace") as own,
        ):
            yield Video(path, own)
    except av.FFmpegError as error:
        raise damaged(path) from error
