"""Video, against the frames that it was made from."""

import re
import tracemalloc
import wave
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from drawn import command, crossing, disc, pack, refusal
from reference import centroid, composite, decode_srgb, encode_srgb, psnr
from videos import EXACT, likeness, on_black, opened, straight, write_video

from flipbook_addon.files import video
from flipbook_addon.imaging.window import Window
from flipbook_addon.sources.protocol import Framing, Purpose, Shot

FRAMES = [cv2.GaussianBlur(crossing(n / 7, (96, 64)), None, 1.2) for n in range(8)]


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize("matrix", ["601", "709"])
@pytest.mark.parametrize("codec", ["h264", "hevc", "prores", "vp9", "animation", "lossless"])
def test_each_codec_matches_its_frames(tmp_path, codec, matrix, is_full):
    if codec == "prores" and is_full:
        is_full = False  # The format has only the limited range.
    has_alpha = codec in ("prores", "vp9", "animation")
    images = map(straight if has_alpha else on_black, FRAMES)
    source = opened(write_video(tmp_path / "clip", images, codec, matrix, is_full))
    least = {"h264": 42, "hevc": 42, "vp9": 50, "lossless": 75}.get(codec, 58)
    assert likeness(source, FRAMES, 0.5 * has_alpha) > least
    assert (source.footage.frame_count, source.footage.fps) == (8, 30)


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize("matrix", ["601", "709", "2020"])
@pytest.mark.parametrize("codec", ["h264", "hevc", "vp9"])
def test_flat_colors_are_right_to_two_levels(tmp_path, codec, matrix, is_full):
    """The wrong matrix or range would miss these by ten or more."""
    colors = np.array(
        [[0.9, 0.1, 0.1, 1], [0.1, 0.8, 0.2, 1], [0.1, 0.2, 0.9, 1], [0.95] * 3 + [1]]
    )
    image = colors[None].repeat(64, 0).repeat(32, 1)
    source = opened(write_video(tmp_path / "bars", [image] * 2, codec, matrix, is_full), key="none")
    assert encode_srgb(source.frame(0)[32, 16::32, :3]) == pytest.approx(
        colors[:, :3], abs=2.5 / 255
    )


@pytest.mark.parametrize(("height", "matrix"), [(480, "601"), (720, "709")])
def test_with_no_tag_the_size_tells_the_matrix(tmp_path, height, matrix):
    image = np.full((height, height * 16 // 18 * 2, 4), (0.9, 0.1, 0.1, 1))
    path = write_video(tmp_path / "red", [image] * 2, "h264", matrix, colorspace=2)
    source = opened(path, key="none")
    assert encode_srgb(source.frame(0)[9, 9, :3]) == pytest.approx(image[0, 0, :3], abs=0.01)


# Signals for a known light: PQ's 100 and 203 nits, and HLG's reference white.
@pytest.mark.parametrize(
    ("transfer", "signal", "light"),
    [(8, 0.3, 0.3), (4, 0.5, 0.2176), (1, 0.5, 0.214), (16, 0.5081, 100 / 203), (18, 0.75, 1)],
)
def test_the_transfer_is_followed(tmp_path, transfer, signal, light):
    images = [np.full((64, 64, 4), signal)] * 2
    source = opened(write_video(tmp_path / "gray", images, "lossless", color_trc=transfer))
    assert source.frame(0)[9, 9, :3] == pytest.approx([light] * 3, rel=0.012)


def test_wide_primaries_are_converted(tmp_path):
    red = np.full((64, 64, 4), (0.6274, 0.0691, 0.0164, 1))  # Rec.709's, from ITU-R BT.2087.
    path = write_video(
        tmp_path / "red", [red] * 2, "lossless", "2020", color_trc=8, color_primaries=9
    )
    assert opened(path, key="none").frame(0)[9, 9, :3] == pytest.approx([1, 0, 0], abs=0.01)


def test_alpha_that_was_matted_with_black_is_not_multiplied_again(tmp_path):
    images = [np.dstack([on_black(frame)[..., :3], frame[..., 3]]) for frame in FRAMES]
    source = opened(write_video(tmp_path / "clip", images, "prores"))
    assert "premultiplied" in source.description and likeness(source, FRAMES, 0.5) > 48


@pytest.mark.parametrize("flips", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_it_is_turned_as_a_player_turns_it(tmp_path, quarters, flips):
    def prepare(stream):
        stream.set_display_rotation(90 * quarters, hflip=flips)

    source = opened(write_video(tmp_path / "clip", map(on_black, FRAMES), prepare=prepare))
    assert likeness(source, [np.rot90(f, quarters)[:, :: -1 if flips else 1] for f in FRAMES]) > 37


def test_wide_pixels_give_a_round_disc(tmp_path):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    round_discs = [disc(40 + 4 * n, 32, 20, (128, 64), plain=True) for n in range(4)]
    squeezed = [cv2.resize(each, (64, 64), interpolation=cv2.INTER_AREA) for each in round_discs]
    book = pack(
        write_video(tmp_path / "c", map(on_black, squeezed), prepare=prepare),
        tmp_path,
        grid="2x2",
        **EXACT,
    )
    assert (
        book.size == (128, 64)
        and psnr(composite(book.cell(1), 0), composite(round_discs[1], 0)) > 26
    )


def test_uneven_timestamps_keep_their_times(tmp_path):
    ticks = [0, 1, 2, 3, 7, 8, 9, 10, 11, 12]
    images = [on_black(disc(12 + 3 * tick, 32, plain=True)) for tick in ticks]
    source = opened(write_video(tmp_path / "clip", images, ticks=ticks))
    shown = [round((centroid(source.frame(n)[..., 0])[0] - 12) / 3) for n in range(13)]
    assert shown == [0, 1, 2, 3, 3, 3, 3, 7, 8, 9, 10, 11, 12] and source.footage.fps == 30


@pytest.fixture(scope="module")
def padded(tmp_path_factory):
    """A disc is at x = n in frames 10 to 49, and all else is black."""
    images = (on_black(disc(n, 32, 8, plain=True) * (10 <= n < 50)) for n in range(64))

    def prepare(stream):
        stream.codec_context.gop_size = 12

    return write_video(tmp_path_factory.mktemp("video") / "Zoë's clip: 1", images, prepare=prepare)


def test_black_ends_are_left_out_and_a_part_can_be_chosen(padded, tmp_path):
    book = pack(padded, tmp_path, grid="2x2", name="a", **EXACT)
    assert book.times[::3] == [10, 49] and "Only frames 10 to 49 of 0 to 63" in book.report
    book = pack(padded, tmp_path, grid="2x2", name="b", frames="29-56", **EXACT)
    assert book.times == [29, 38, 47, 56] and not book.cell(3).any() and "Only" not in book.report
    assert [centroid(book.cell(n)[..., 0])[0] for n in range(3)] == pytest.approx(
        [29, 38, 47], abs=0.2
    )
    assert "runs from 0 to 63" in refusal("pack", padded, out=tmp_path, frames="60-90")


def test_each_frame_is_decoded_once_and_in_order(padded, tmp_path, monkeypatch):
    times, frames = [], video.Video.frames

    def watched(*given):
        for frame in frames(*given):
            times.append(frame.number)
            yield frame

    monkeypatch.setattr(video.Video, "frames", watched)
    pack(padded, tmp_path, memory="16KB", loop=True, review=True, quality="draft", name="a")
    assert times == list(range(64))


def test_a_long_video_keeps_no_more_than_a_short_one(tmp_path):
    def peak(count):
        images = (on_black(disc(16 + 32 * n / count, 32)) for n in range(count))
        path = write_video(tmp_path / str(count), images)
        tracemalloc.start()
        source = opened(path, grid=(2, 2))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return source, most

    (_, short), (source, long) = peak(256), peak(1500)
    assert long < 1.2 * short and "One frame in 8" in source.description
    assert centroid(source.frame(752)[..., 0])[0] == pytest.approx(32, abs=0.7)


def test_a_small_effect_in_a_large_frame_keeps_its_detail_and_little_else(tmp_path):
    frames, sizes = [disc(900 + 8 * n, 200, 40, (1280, 720)) for n in range(3)], []

    def store(image):
        sizes.append(image.size // 4)
        return lambda: image

    source = opened(write_video(tmp_path / "clip", map(straight, frames), "animation"), store)
    window = Window(850 / 1280, 150 / 720, 950 / 1280, 250 / 720)
    shot = Shot(0, Purpose.CELL)
    cell = source.load([shot], Framing(window, (100, 100)))(shot)["color"]
    assert psnr(composite(cell, 0.3), composite(frames[0][150:250, 850:950], 0.3)) > 50
    assert max(sizes) < 130**2
    book = pack(tmp_path / "clip.mov", tmp_path, grid="3x1", cell=128, quality="draft")
    left, top, right, bottom = np.multiply(book.data["window"], (1280, 720) * 2)
    assert left < 860 and right > 956 and top < 160 and bottom > 240 and right - left < 200


@pytest.mark.parametrize("codec", ["gif", "apng"])
def test_an_animated_image_keeps_its_timing(tmp_path, codec):
    images = [np.zeros((16, 16, 4)) for _ in range(4)]
    for index, image in enumerate(images):
        image[...] = (0, 0, 0, 1)
        image[4:12, 3 * index : 3 * index + 4] = 1
    path = write_video(tmp_path / "blink", images, codec, fps=10, ticks=[0, 1, 4, 5])
    source = opened(path.rename(path.with_suffix(".png")) if codec == "apng" else path)
    shown = [round((centroid(source.frame(n)[..., 0])[0] - 2) / 3) for n in range(6)]
    assert shown == [0, 1, 1, 1, 2, 3] and source.footage.fps == pytest.approx(10)
    (path := source.files[0]).write_bytes(path.read_bytes()[:-40])
    assert "damaged" in refusal("pack", path, out=tmp_path)


@pytest.mark.parametrize(
    "fault", ["no index", "cut short", "cut webm", "noise", "empty", "playlist"]
)
def test_a_damaged_file_is_named(tmp_path, fault):
    images = [on_black(disc(12 + n, 32, turn=n)) for n in range(40)]
    how = {"cut short": {"container": {"movflags": "faststart"}}, "cut webm": {"codec": "vp9"}}
    path = write_video(tmp_path / "clip", images, **how.get(fault, {}))
    data = path.read_bytes()
    whole = path.with_stem("whole")
    whole.write_bytes(data)
    instead = {"noise": np.random.default_rng(1).bytes(9000), "empty": b""}
    instead["playlist"] = f"ffconcat version 1.0\nfile {whole.name}\n".encode()
    path.write_bytes(instead.get(fault, data[: len(data) * 2 // 3]))
    assert re.search(
        r"clip\.\w+: it is cut short or damaged", refusal("pack", path, out=tmp_path / "out")
    )
    assert not (tmp_path / "out").exists()


def test_sound_alone_and_black_alone_are_refused(tmp_path):
    with wave.open(str(tmp_path / "in.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    with (
        av.open(str(tmp_path / "in.wav")) as given,
        av.open(str(tmp_path / "boom.mov"), "w") as made,
    ):
        stream = made.add_stream("pcm_s16le", 8000)
        made.mux([packet for frame in given.decode() for packet in stream.encode(frame)])
    assert "has no video" in refusal("pack", tmp_path / "boom.mov")
    black = write_video(tmp_path / "black", [on_black(np.zeros((32, 32, 4)))] * 9)
    assert "fewer than two frames" in refusal("pack", black, out=tmp_path)


def test_a_video_on_green_becomes_a_flipbook(tmp_path):
    smoke = [np.dstack([0.5 * f[..., 3]] * 3 + [f[..., 3]]) for f in FRAMES]
    shots = [
        on_black(f + (1 - f[..., 3:]) * (*decode_srgb(np.array([0.1, 0.7, 0.25])), 1))
        for f in smoke
    ]
    path = write_video(tmp_path / "clip", [on_black(0 * smoke[0])] * 3 + shots)
    code, events = command("pack", path, out=tmp_path, grid="4x2", **EXACT)
    assert (
        code == 0 and "green screen" in events[-1]["message"] and "3 to 10" in events[-1]["message"]
    )
    book = pack(path, tmp_path, grid="4x2", **EXACT)
    assert min(psnr(composite(book.cell(3), g), composite(smoke[3], g)) for g in (0.03, 0.7)) > 32
