"""Video files, written by the encoders that people's tools use."""

from fractions import Fraction

import av
import numpy as np
from reference import composite, encode_srgb, psnr

from flipbook_addon.progress import Progress
from flipbook_addon.sources.images.reading import open_footage
from flipbook_addon.spec.settings import Settings
from flipbook_addon.spec.settling import reading

# Each one's file ending, encoder, pixel format and options.
CODECS = {
    "h264": ("mp4", "libx264", "yuv420p", {"crf": "8"}),
    "hevc": (
        "mp4",
        "libx265",
        "yuv420p10le",
        {"crf": "8", "x265-params": "log-level=none:bframes=0"},
    ),
    "prores": ("mov", "prores_ks", "yuva444p10le", {"profile": "4444"}),
    "vp9": ("webm", "libvpx-vp9", "yuva420p", {"crf": "4", "b": "0"}),
    "animation": ("mov", "qtrle", "argb", {}),
    "lossless": ("mkv", "ffv1", "yuv444p16le", {}),
    "gif": ("gif", "gif", "rgb8", {}),
    "apng": ("apng", "apng", "rgba", {}),
}
# Red's and blue's shares of luma, and the matrix's number in ITU-T H.273.
MATRICES = {"601": (0.299, 0.114, 6), "709": (0.2126, 0.0722, 1), "2020": (0.2627, 0.0593, 9)}
EXACT = {"crop": "none", "texels": "averaged", "alpha": "premultiplied", "quality": "draft"}


def on_black(frame):
    return np.dstack([encode_srgb(frame[..., :3]), np.ones(frame.shape[:2])])


def straight(frame):
    color = np.clip(frame[..., :3] / np.maximum(frame[..., 3:], 1e-6), 0, 1)
    return np.dstack([encode_srgb(color), frame[..., 3]])


def opened(path, store=lambda image: lambda: image, **options):
    return open_footage(
        path, reading(Settings().changed(**options)), store, Progress(lambda _: None)
    )


def likeness(source, frames, gray=0):
    return min(
        psnr(composite(source.frame(n), gray), composite(f, gray)) for n, f in enumerate(frames)
    )


def _yuv(image, matrix, is_full, pixel_format):
    """By the standards' own formulas, so that no converter is checked against itself."""
    (of_red, of_blue, _), (red, green, blue, alpha) = MATRICES[matrix], np.moveaxis(image, 2, 0)
    luma = of_red * red + (1 - of_red - of_blue) * green + of_blue * blue
    chromas = (blue - luma) / (2 - 2 * of_blue), (red - luma) / (2 - 2 * of_red)
    frame = av.VideoFrame(*luma.shape[::-1], pixel_format)
    bits = frame.format.components[0].bits
    top, unit = 2**bits - 1, 2 ** (bits - 8)
    planes = [luma * top if is_full else (16 + 219 * luma) * unit]
    planes += [128 * unit + each * (top if is_full else 224 * unit) for each in chromas]
    for plane, values in zip(frame.planes, [*planes, alpha * top], strict=False):
        times = luma.shape[0] // plane.height
        means = values.reshape(plane.height, times, plane.width, times).mean((1, 3))
        rows = np.zeros(
            (plane.height, plane.line_size // (1 + (bits > 8))), "<u2" if bits > 8 else "u1"
        )
        rows[:, : plane.width] = np.rint(means).clip(0, top)
        plane.update(rows)
    return frame


def write_video(
    stem,
    images,
    codec="h264",
    matrix="709",
    is_full=False,
    fps=30,
    ticks=None,
    prepare=None,
    **tags,
):
    """`images` are stored RGBA from 0 to 1. `ticks` are when each starts, in frames."""
    ending, encoder, pixel_format, options = CODECS[codec]
    path = stem.with_name(f"{stem.name}.{ending}")
    with av.open(str(path), "w", options=tags.pop("container", {})) as file:
        stream = file.add_stream(encoder, fps, options)
        for index, image in enumerate(images):
            if is_yuv := pixel_format.startswith("yuv"):
                frame = _yuv(image, matrix, is_full, pixel_format)
            else:
                frame = av.VideoFrame.from_ndarray(np.rint(image * 255).astype(np.uint8), "rgba")
            tagged = (
                {"colorspace": MATRICES[matrix][2], "color_range": 1 + is_full} if is_yuv else {}
            )
            for owner in (frame, stream.codec_context)[: 1 + (not index)]:
                for name, value in (tagged | tags).items():
                    setattr(owner, name, value)
            if not index:
                stream.width, stream.height, stream.pix_fmt = (
                    frame.width,
                    frame.height,
                    pixel_format,
                )
                stream.codec_context.time_base = Fraction(1, fps)
                prepare and prepare(stream)
            frame.pts, frame.time_base = ticks[index] if ticks else index, Fraction(1, fps)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path
