"""Input as people really have it gives the result of a clean sequence, or one clear message."""

import json
import os
import sys

import cv2
import numpy as np
import OpenImageIO as oiio
import pytest
from books import chunk, png
from drawn import command, contents, disc, pack, refusal, write_sequence
from reference import composite, encode_srgb, likeness, psnr, save_frame

from flipbook_addon.sources.images import sequence

OPTIONS = {"name": "fx", "grid": "2x2", "crop": "none", "quality": "draft"}
FRAMES = [disc(14 + 3 * n, 32, color=(0.6, 0.6, 0.6)) for n in range(13)]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    return pack(write_sequence(folder / "in", FRAMES), folder, **OPTIONS)


@pytest.mark.parametrize(
    ("pattern", "first"),
    [
        ("f{}.png", 3),
        ("f.{:04}.png", 0),
        ("shot010_v2.{}.PNG", 1001),
        ("smoke_{:03}_v03.png", 1),
        ("fx_{:04}.png", -6),
        ("{}.png", -20),
        ("fire-{:02}.png", 1),
        ("fumée noire 煙 дым ({}).png", 1),
        ("[take] 100%d {}.png", 1),
    ],
)
def test_names_and_numbers(clean, tmp_path, pattern, first):
    source = write_sequence(tmp_path / "mes images é", FRAMES, first, pattern)
    for junk in ("Thumbs.db", ".DS_Store", "._" + pattern.format(first), "notes 2.txt"):
        (source / junk).write_bytes(b"\0\5\26\7")
    book = pack(source, tmp_path / "sortie 煙", **OPTIONS)
    assert book.times == [first + 4 * n for n in range(4)]
    assert (book.color == clean.color).all() and (book.motion == clean.motion).all()


def gray_and_alpha(frame):
    gray = encode_srgb(frame[..., 0] / np.maximum(frame[..., 3], 1e-9))
    return np.rint(np.dstack([gray, frame[..., 3]]) * 255).astype(np.uint8)


def paletted(path, frame):
    colors, places = np.unique(gray_and_alpha(frame).reshape(-1, 2), axis=0, return_inverse=True)
    tables = chunk(b"PLTE", colors[:, [0, 0, 0]].tobytes()), chunk(b"tRNS", colors[:, 1].tobytes())
    png(path, places.reshape(64, 64).astype(np.uint8), 3, *tables)


def exr(path, frame, names="RGBA", corner=(0, 0)):
    spec = oiio.ImageSpec(*frame.shape[1::-1], frame.shape[2], "float")
    spec.channelnames, (spec.x, spec.y) = list(names), corner
    spec.full_width = spec.full_height = 64
    file = oiio.ImageOutput.create(str(path))
    assert file.open(str(path), spec) and file.write_image(np.ascontiguousarray(frame))
    file.close()


def layered(path, frame):
    passes = {"Albedo": "RGB", "Combined": "RGBA", "Depth": "Z"}
    names = [f"ViewLayer.{name}.{letter}" for name, letters in passes.items() for letter in letters]
    exr(path, np.dstack([np.ones((64, 64, 3)), frame, np.full((64, 64), 1e10)]), names)


WRITERS = {
    "mixed.png": lambda path, frame, n: save_frame(path, frame, np.uint16 if n % 3 else np.uint8),
    "gray.png": lambda path, frame, n: png(path, gray_and_alpha(frame), 4),
    "palette.png": lambda path, frame, n: paletted(path, frame),
    "layers.exr": lambda path, frame, n: layered(path, frame),
    "window.exr": lambda path, frame, n: exr(path, frame[20:44, n:], corner=(n, 20)),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_depths_palettes_and_layers(tmp_path, kind):
    options = OPTIONS | {"quality": "standard"}  # A draft's fit stops before it has settled.
    clean = pack(write_sequence(tmp_path / "clean", FRAMES), tmp_path / "clean/out", **options)
    for n, frame in enumerate(FRAMES):
        WRITERS[kind](tmp_path / kind.replace(".", f"_{n}."), frame, n)
    book = pack(tmp_path, tmp_path / "out", **options)
    assert min(likeness(book.cell(n), clean.cell(n)) for n in range(4)) > 60
    assert likeness(book.cell(1.5), clean.cell(1.5)) > 48


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("alpha", ["straight", "premultiplied"])
def test_colored_frames_on_black_are_additive(tmp_path, suffix, alpha):
    frames = [frame * (1, 0.15, 0.02, 1) for frame in FRAMES]
    for n, frame in enumerate(frames):
        cv2.imwrite(
            str(tmp_path / f"f{n}.{suffix}"), np.uint8(composite(frame, 0)[..., ::-1] * 255)
        )
    cell = pack(tmp_path, tmp_path / "out", alpha=alpha, **OPTIONS).cell(1.5)
    assert psnr(composite(cell, 0), composite(frames[6], 0)) > 32
    assert cell[:10, :, 3].max() < 0.01 and cell[..., 3].any() == (alpha == "straight")


@pytest.mark.parametrize("name", ["png", "exr"])
def test_bad_numbers_do_not_spread(tmp_path, name):
    for n, frame in enumerate(FRAMES):
        spoiled = frame.copy()
        spoiled[32, 14 + 3 * n], spoiled[5, 5, :2] = np.nan, (np.inf, -np.inf)
        exr(tmp_path / f"f{n}.exr", spoiled)
    book = pack(tmp_path, tmp_path / "out", **OPTIONS | {"quality": "standard", "format": name})
    assert np.isfinite(book.color).all() and np.isfinite(book.motion).all()
    assert (np.abs(book.cell(1.5) - FRAMES[6]).max(axis=2) > 0.2).sum() <= 8


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_by_a_windows_editor(clean, tmp_path, encoding):
    book = pack(clean.path.parent / "in", tmp_path, **OPTIONS)
    command("export", book.path, engine="godot", out=tmp_path / "a")
    book.path.write_bytes(book.path.read_text().replace("\n", "\r\n").encode(encoding))
    assert command("export", book.path, engine="godot", out=tmp_path / "b")[0] == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    pack(clean.path.parent / "in", tmp_path, **OPTIONS)


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


SPOILERS = {
    "holds 2 sequences": lambda path: write_sequence(path.parent, FRAMES[:2], 7, "g_{:04}.png"),
    "Frame 7 is missing": lambda path: path.unlink(),
    "Cannot read": truncate,
    "Replace the file": lambda path: path.write_bytes(b""),
    "is 48 x 64 px": lambda path: save_frame(path, FRAMES[0][:, :48]),
    "limit of 16384": lambda path: png(path, np.zeros((1, 20_000), np.uint8), 0),
}


@pytest.mark.parametrize("cause", SPOILERS)
def test_a_bad_sequence_is_named_and_earlier_output_stays(tmp_path, cause):
    source = write_sequence(tmp_path / "in", FRAMES)
    pack(source, tmp_path / "out", **OPTIONS)
    earlier = contents(tmp_path / "out")
    SPOILERS[cause](source / "fx_0007.png")
    message = refusal("pack", source, out=tmp_path / "out", **OPTIONS)
    assert cause in message and ("_0006.png" if "missing" in cause else "_0007.png") in message
    assert contents(tmp_path / "out") == earlier


def test_too_many_frames_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sequence, "MOST_FRAMES", 12)
    assert "over the limit of 12" in refusal("pack", write_sequence(tmp_path, FRAMES))


def test_a_manifest_from_a_newer_format(clean, tmp_path):
    path = tmp_path / "fx.flipbook.json"
    path.write_text(json.dumps(clean.data | {"format": 99}))
    assert f"{path} is format 99" in refusal("export", path, engine="godot")
    assert "in the way" in refusal("pack", clean.path.parent / "in", out=tmp_path, **OPTIONS)


@pytest.mark.parametrize("name", ["../up", "/tmp/root", "a\\b", "..", "C:x", " "])
def test_a_name_cannot_leave_the_folder(clean, tmp_path, name):
    assert "cannot name files" in refusal("pack", clean.path.parent / "in", out=tmp_path, name=name)


def test_neither_a_source_nor_a_strangers_file_is_overwritten(clean, tmp_path):
    book = pack(clean.path.parent / "in", tmp_path, **OPTIONS)
    before = contents(tmp_path)
    assert "its own source" in refusal("pack", tmp_path / "fx_color.png", out=tmp_path, **OPTIONS)
    assert contents(tmp_path) == before
    book.path.unlink()
    assert "did not write it" in refusal("pack", clean.path.parent / "in", out=tmp_path, **OPTIONS)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf_8_is_named(tmp_path):
    source = write_sequence(tmp_path / os.fsdecode(b"caf\xe9"), FRAMES[:2])
    assert "caf\\xe9" in refusal("pack", source, out=tmp_path / "out")


@pytest.mark.parametrize("number", ["Infinity", "NaN"])
def test_a_list_of_frames_with_no_real_number_is_named(tmp_path, number):
    save_frame(tmp_path / "sheet.png", np.hstack(FRAMES[:2]))
    frames = [{"frame": {"x": x, "y": 0, "w": 64, "h": 64}} for x in (0, float(number))]
    listed = tmp_path / "sheet.json"
    listed.write_text(json.dumps({"frames": frames, "meta": {"image": "sheet.png"}}))
    assert "sheet.json" in refusal("pack", listed, out=tmp_path / "out")
