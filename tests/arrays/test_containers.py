"""Containers and codecs, with and without sound, against the frames that they were made from."""

from fractions import Fraction

import av
import numpy as np
import pytest
from drawn import disc, pack, refusal, write_sequence
from reference import centroid
from videos import EXACT, likeness, on_black, opened, write_video

COUNT, RATE = 40, 25
FRAMES = [disc(12 + n, 32, 8, plain=True, color=(0.9, 0.2, 0.02)) for n in range(COUNT)]
B_FRAMES = {"crf": "10", "bf": "3", "b_strategy": "0", "g": "12"}
ENCODERS = {
    "libx264": ("yuv420p", B_FRAMES),
    "libx265": ("yuv420p", {"x265-params": "log-level=none:keyint=12"}),
    "mpeg4": ("yuv420p", {"bf": "2"}),
    "mpeg2video": ("yuv420p", {"bf": "2"}),
    "mjpeg": ("yuvj420p", {}),
    "wmv2": ("yuv420p", {}),
    "libvpx": ("yuv420p", {}),
    "prores_ks": ("yuv422p10le", {}),
}
# Each one's ending, and the encoders of its picture and of its sound.
FILES = [
    *((ending, "libx264", "aac") for ending in ("mp4", "mov", "mkv", "flv", "ts")),
    ("avi", "libx264", "pcm_s16le"),
    ("avi", "mpeg4", "pcm_s16le"),
    ("avi", "mjpeg", "pcm_s16le"),
    ("mts", "libx264", "ac3"),
    ("mkv", "libx265", "aac"),
    ("mpg", "mpeg2video", "mp2"),
    ("wmv", "wmv2", "wmav2"),
    ("webm", "libvpx", "libopus"),
    ("mov", "prores_ks", "pcm_s16le"),
]


def written(folder, ending, encoder, sound):
    """Its sound, if it has any, runs on for a second after the picture."""
    path, (pixel_format, options) = folder / f"clip.{ending}", ENCODERS[encoder]
    with av.open(str(path), "w") as file:
        picture = file.add_stream(encoder, RATE, options, width=64, height=64, pix_fmt=pixel_format)
        audio = sound and file.add_stream(sound, 48000, layout="stereo", bit_rate=64000)
        for index, image in enumerate(FRAMES):
            frame = av.VideoFrame.from_ndarray(np.uint8(on_black(image) * 255), "rgba")
            frame.pts, frame.time_base = index, Fraction(1, RATE)
            file.mux(picture.encode(frame))
        file.mux(picture.encode())
        if audio:
            silence = np.zeros((1, 2 * 48000 * (COUNT + RATE) // RATE), np.int16)
            samples = av.AudioFrame.from_ndarray(silence, "s16", "stereo")
            samples.sample_rate, samples.pts = 48000, 0
            file.mux([*audio.encode(samples), *audio.encode()])
    return path


def numbers_shown(source, numbers):
    return [round(centroid(source.frame(n)[..., 0] > 0.4)[0] - 12) for n in numbers]


@pytest.mark.parametrize("has_sound", [False, True])
@pytest.mark.parametrize(("ending", "encoder", "sound"), FILES)
def test_every_frame_comes_once_and_in_order(tmp_path, ending, encoder, sound, has_sound):
    path = written(tmp_path, ending, encoder, has_sound and sound)
    whole, part = opened(path), opened(path, frames=(15, 30))
    assert (whole.footage.first, whole.footage.last, whole.footage.fps) == (0, COUNT - 1, RATE)
    assert numbers_shown(whole, range(COUNT)) == list(range(COUNT))
    assert numbers_shown(part, range(15, 31)) == list(range(15, 31))


@pytest.mark.parametrize("ending", ["mkv", "avi", "flv"])
def test_a_clip_with_sound_that_is_cut_short_is_refused(tmp_path, ending):
    path = written(tmp_path, ending, "libx264", "aac")
    with av.open(str(path)) as file:
        middle = [packet.pos for packet in file.demux(video=0)][COUNT // 2]
    path.write_bytes(path.read_bytes()[:middle])
    assert "cut short" in refusal("pack", path, out=tmp_path)


def test_an_alpha_that_is_opaque_counts_as_none(tmp_path):
    source = opened(write_video(tmp_path / "clip", map(on_black, FRAMES[:6]), "prores"))
    assert likeness(source, FRAMES[:6]) > 40 and source.frame(2)[0, 0, 3] == 0


def test_a_long_video_loops_as_its_frames_do(tmp_path):
    turns = 2 * np.pi * np.arange(602) / 602
    frames = [disc(16 + 7 * np.cos(t), 16 + 7 * np.sin(t), 6, (32, 32)) for t in turns]
    video = write_video(tmp_path / "clip", map(on_black, frames), "lossless")
    for source in (video, write_sequence(tmp_path / "in", frames)):
        assert pack(source, tmp_path, grid="4x2", loop=True, **EXACT).data["period"] == 602
