"""What `pack` takes a source to be."""

import json
import struct

import cv2
import numpy as np
import OpenImageIO as oiio
import pytest
from books import write_png
from drawn import disc, pack, refusal, write_sequence
from reference import centroid, composite, decode_srgb, encode_srgb, likeness, save_frame

EXACT = {"crop": "none", "quality": "draft"}
FRAMES = [disc(20 + 6 * n, 32) for n in range(4)]


def write_each(folder, images):
    folder.mkdir(exist_ok=True)
    for number, image in enumerate(images):
        write_png(folder / f"fx_{number}.png", image)
    return folder


def opaque(rgb):
    return np.dstack([rgb, np.ones(rgb.shape[:2])])


def test_alpha_that_is_one_everywhere_is_no_alpha(tmp_path):
    source = write_each(tmp_path / "in", [opaque(composite(frame, 0)) for frame in FRAMES])
    book = pack(source, tmp_path, **EXACT)
    assert book.cell(0)[0, 0, 3] == 0 and "as light on black" in book.report
    assert pack(source, tmp_path, source_alpha="opaque", **EXACT).cell(0)[0, 0, 3] == 1


@pytest.mark.parametrize("kind", ["fade", "bars"])
def test_footage_with_some_black_is_still_opaque(tmp_path, kind):
    images = [composite(frame, 0.3) for frame in FRAMES]
    for image, share in zip(images, (0, 0.05, 1, 1), strict=True):
        image[...] *= share if kind == "fade" else (np.abs(np.arange(64) - 32) < 24)[:, None, None]
    book = pack(write_each(tmp_path / "in", images), tmp_path, **EXACT)
    assert book.cell(3)[..., 3].min() == 1 and "opaque" in book.report


def test_glow_under_zero_alpha_is_kept_and_bled_color_is_not(tmp_path):
    distance = np.hypot(*(np.indices((64, 64)) - 31.5))
    core, color = np.float64(distance < 6), np.array([1, 0.5, 0.2])
    glow = encode_srgb(np.exp(-((distance / 9) ** 2))[..., None] * color)
    bled = (distance < 14)[..., None] * color
    bar = np.zeros_like(glow)  # As an editor leaves behind, with an edge that resizing softened.
    bar[:, :-9], bar[:, -9] = 0.2, 0.01
    cases = ("glow", glow, np.exp(-((10.5 / 9) ** 2))), ("bled", bled, 0), ("bar", bar, 0)
    for name, rgb, light in cases:
        book = pack(write_each(tmp_path / name, [np.dstack([rgb, core])] * 2), tmp_path, **EXACT)
        assert book.cell(0)[32, 42, 0] == pytest.approx(light, abs=0.01)


def write_tagged(folder, suffix, kind, frames, tags):
    folder.mkdir()
    for number, frame in enumerate(frames):
        spec, path = oiio.ImageSpec(64, 64, 4, kind), str(folder / f"fx_{number}.{suffix}")
        for name, value in tags.items():
            spec.attribute(name, *value)
        file = oiio.ImageOutput.create(path)
        assert file.open(path, spec) and file.write_image(np.float32(frame)) and file.close()
    return folder


def icc_profile(primaries, gamma):
    """A version 2 display profile, from the ICC's specification. `primaries` are XYZ under D50."""

    def xyz(values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(65536 * v) for v in values))

    curve = b"curv" + struct.pack(">4xIH2x", 1, round(256 * gamma))
    tags = {f"{c}XYZ": xyz(p) for c, p in zip("rgb", primaries, strict=True)}
    tags |= {f"{c}TRC": curve for c in "rgb"} | {"wtpt": xyz((0.9642, 1, 0.8249))}
    tags["desc"] = b"desc" + struct.pack(">4xI", 5) + b"Wide".ljust(84, b"\0")
    start, table = 132 + 12 * len(tags), b""
    for name, data in tags.items():
        table, start = (
            table + struct.pack(">4s2I", name.encode(), start, len(data)),
            start + len(data),
        )
    header = struct.pack(">I4xI12s12x4s28x", start, 0x02100000, b"mntrRGB XYZ ", b"acsp")
    header = (header + tags["wtpt"][8:]).ljust(128, b"\0")
    return header + struct.pack(">I", len(tags)) + table + b"".join(tags.values())


COLOR = np.array([0.6, 0.3, 0.1])
TO_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])
TO_ADOBE = np.array([[0.7151, 0.2849, 0], [0, 1, 0], [0, 0.0412, 0.9588]])
ADOBE = icc_profile(
    [(0.6097, 0.3111, 0.0195), (0.2053, 0.6257, 0.0609), (0.1492, 0.0632, 0.7446)], 2.2
)
PRIMARIES_2020 = (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329)
TAGGED = {
    "chromaticities": ("exr", TO_2020 @ COLOR, {"chromaticities": ("float[8]", PRIMARIES_2020)}),
    "interop": ("exr", TO_2020 @ COLOR, {"colorInteropID": ("lin_rec2020_scene",)}),
    "linear": ("png", COLOR, {"oiio:ColorSpace": ("lin_rec709",)}),
    "profile": (
        "tif",
        (TO_ADOBE @ COLOR) ** (1 / 2.2),
        {"ICCProfile": (f"uint8[{len(ADOBE)}]", np.frombuffer(ADOBE, np.uint8))},
    ),
}


@pytest.mark.parametrize("case", TAGGED)
def test_color_tags_are_followed(tmp_path, case):
    suffix, color, tags = TAGGED[case]
    frames = [np.full((64, 64, 4), (*color, 1))] * 2
    kind = "half" if suffix == "exr" else "uint16"
    source = write_tagged(tmp_path / "in", suffix, kind, frames, tags)
    assert pack(source, tmp_path, **EXACT).cell(0)[9, 9, :3] == pytest.approx(COLOR, abs=0.006)
    told = pack(source, tmp_path, color_space="sRGB", **EXACT).cell(0)[9, 9, :3]
    assert told == pytest.approx(decode_srgb(color), abs=0.006)
    assert "--color-space" in refusal("pack", source, color_space="nonsense")


def test_fire_above_white_keeps_its_hue(tmp_path):
    frames = [disc(32, 32, 20, color=(8, 3, 0.5), plain=True)] * 2
    book = pack(write_tagged(tmp_path / "in", "exr", "half", frames, {}), tmp_path, **EXACT)
    assert book.cell(0)[32, 32] == pytest.approx([1, 3 / 8, 1 / 16, 1], abs=0.005)
    assert "--format exr" in book.report


def sheet(path, tiles, columns=4, gap=0, margin=0):
    padded = [np.pad(tile, ((0, gap), (0, gap), (0, 0))) for tile in tiles]
    whole = np.vstack([np.hstack(padded[n : n + columns]) for n in range(0, len(tiles), columns)])
    whole = whole[: len(whole) - gap, : whole.shape[1] - gap]
    save_frame(path, np.pad(whole, ((margin, margin), (margin, margin), (0, 0))))
    return path


@pytest.mark.parametrize(
    ("name", "columns", "side"),
    [("hit_32x32", 4, 32), ("hit_128x128", 2, 128), ("hit_16x16", 16, 24), ("a_4x4_32x32", 4, 32)],
)
def test_numbers_in_a_name_may_be_the_cells_size(tmp_path, name, columns, side):
    tiles = [disc(side / 2, side / 2, side / 3, (side, side))] * columns**2
    book = pack(sheet(tmp_path / f"{name}.png", tiles, columns), tmp_path / "out", **EXACT)
    assert (book.columns, book.size) == (columns, (side, side))


def test_a_name_that_could_mean_either_is_asked_about(tmp_path):
    write_png(tmp_path / "tile_32x32.png", np.random.default_rng(1).random((128, 128, 3)))
    assert "--sheet-grid 4x4" in refusal("pack", tmp_path / "tile_32x32.png")


def test_gaps_between_cells_can_be_given(tmp_path):
    path = sheet(tmp_path / "still_4x4.png", [FRAMES[0]] * 16, gap=4, margin=2)
    book = pack(path, tmp_path / "out", sheet_spacing=4, sheet_margin=2, **EXACT)
    assert min(likeness(book.cell(n), FRAMES[0]) for n in range(16)) > 55


def rectangle(x, y, w, h):
    return {"x": x, "y": y, "w": w, "h": h}


@pytest.mark.parametrize("given", ["png", "json"])
def test_aseprites_json_gives_the_cells_and_their_times(tmp_path, given):
    sheet(tmp_path / "run.png", FRAMES, 2, gap=4)
    frames = {
        f"run {n}.aseprite": {"frame": rectangle(n % 2 * 68, n // 2 * 68, 64, 64), "duration": ms}
        for n, ms in enumerate((50, 100, 50, 50))
    }
    data = json.dumps({"frames": frames, "meta": {"image": "run.png"}})
    (tmp_path / "run.json").write_text(data, encoding="utf-8-sig")
    book = pack(tmp_path / f"run.{given}", tmp_path / "out", **EXACT)
    assert book.data["fps"] == 20
    assert likeness([book.cell(n) for n in range(5)], [FRAMES[n] for n in (0, 1, 1, 2, 3)]) > 55


def test_texture_packers_trimmed_and_turned_cells(tmp_path):
    trimmed = [frame[20:44, 8:52] for frame in FRAMES[:2]]
    whole = np.zeros((80, 80, 4))
    whole[:24, :44], whole[30:74, 50:74] = trimmed[1], np.rot90(trimmed[0], -1)
    save_frame(tmp_path / "fx.png", whole)
    shared = {"spriteSourceSize": rectangle(8, 20, 44, 24), "sourceSize": {"w": 64, "h": 64}}
    frames = [
        {"filename": "fx10.png", "frame": rectangle(0, 0, 44, 24), **shared},
        {"filename": "fx9.png", "frame": rectangle(50, 30, 44, 24), "rotated": True, **shared},
    ]
    listing = tmp_path / "fx.json"
    listing.write_text(json.dumps({"frames": frames, "meta": {"image": "fx.png"}}))
    book = pack(listing, tmp_path / "out", **EXACT)
    assert likeness([book.cell(0), book.cell(1)], FRAMES[:2]) > 55
    listing.write_text(listing.read_text().replace('"x": 50', '"x": 70'))
    assert "do not fit" in refusal("pack", listing)
    listing.write_text('{"frames": [{}]}')
    assert "it has no 'frame'" in refusal("pack", listing)


def test_numbered_sheets_say_how_they_were_read(tmp_path):
    for number in (1, 2):
        path = sheet(tmp_path / f"boom_0{number}.png", FRAMES * 4)
    as_frames = pack(path, tmp_path / "out", **EXACT).report
    assert "Read 2 frames of 256 x 256 px from the sequence of boom_01.png" in as_frames
    for option in ("grid", "sheet_grid"):
        report = pack(path, tmp_path / "out", **{option: "4x4"}, **EXACT).report
        assert "Read 16 frames of 64 x 64 px from the 4x4 sheet boom_02.png" in report


@pytest.mark.parametrize("options", [{}, {"grid": "3x1"}, {"cell": 128, "crop": "none"}])
def test_pixel_art_keeps_its_colors(tmp_path, options):
    y, x = np.indices((32, 32))
    art = [np.dstack([x >= 0, (x + y + n) % 2, x < 0, (x + n) % 31 > 3]) for n in range(4)]
    write_png(path := tmp_path / "hero_4x1.png", np.hstack(art).astype(float))
    book = pack(path, tmp_path / "out", **{"quality": "best"} | options)
    assert len(np.unique(book.color[book.color[..., 3] > 0], axis=0)) == 2


def test_cells_are_true_frames_where_a_swing_cannot_be_interpolated(tmp_path):
    def blade(angle):
        canvas = np.zeros((64, 64), np.uint8)
        tip = round(32 + 28 * np.cos(angle)), round(32 + 28 * np.sin(angle))
        return np.dstack([cv2.line(canvas, (32, 32), tip, 255, 3, cv2.LINE_AA) / 255] * 4)

    frames = [blade(1.1 * n) for n in range(24)]
    book = pack(write_sequence(tmp_path / "in", frames), tmp_path, grid="4x4", **EXACT)
    for cell, time in enumerate(book.times):
        assert likeness(book.cell(cell), frames[round(time) - 1]) > 50


def test_an_animated_webp_is_read_or_the_old_opencv_is_named(tmp_path):
    path, frames = tmp_path / "puff.webp", [np.uint8(f[..., 3:] > 0.5) * 255 for f in FRAMES]
    if not hasattr(cv2, "imdecodeanimation"):
        path.write_bytes(b"RIFF\0\0\0\0WEBPVP8XANIM")
        assert "takes OpenCV 4.12" in refusal("pack", path)
        return
    animation = cv2.Animation()
    animation.frames, animation.durations = [np.dstack([f] * 4) for f in frames], [40] * 4
    path.write_bytes(cv2.imencodeanimation(path.suffix, animation)[1].tobytes())
    book = pack(path, tmp_path, **EXACT)
    assert book.data["fps"] == 25
    assert [centroid(book.cell(n)[..., 3])[0] for n in range(4)] == pytest.approx([20, 26, 32, 38])
    path.write_bytes(path.read_bytes()[:-20])
    assert "Replace the file" in refusal("pack", path)
