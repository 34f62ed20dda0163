import numpy as np
import OpenImageIO as oiio
import pytest
from drawn import crossing, disc, pack, refusal, write_sequence
from reference import likeness, load

SMALL = {"grid": "2x2", "crop": "none", "quality": "draft"}


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return write_sequence(tmp_path_factory.mktemp("in"), [crossing(n / 36) for n in range(13)])


@pytest.mark.parametrize(
    ("name", "suffix", "kind"),
    [("png16", "png", "uint16"), ("tga", "tga", "uint8"), ("exr", "exr", "half")],
)
@pytest.mark.parametrize("layout", ["single", "dual"])
def test_every_format_plays_as_png_does(frames, tmp_path, name, suffix, kind, layout):
    plain = pack(frames, tmp_path / "png", sdf=True, motion_layout=layout, **SMALL)
    book = pack(frames, tmp_path, format=name, sdf=True, motion_layout=layout, **SMALL)
    for texture in ("color", "motion", "sdf"):
        spec = oiio.ImageInput.open(str(tmp_path / f"fx_{texture}.{suffix}")).spec()
        assert str(spec.format) == kind
    assert likeness(book.cell(1.5), plain.cell(1.5)) > 45
    assert book.field(1.5) == pytest.approx(plain.field(1.5), abs=0.01)


@pytest.mark.parametrize("alpha", ["straight", "premultiplied"])
def test_exr_keeps_fire_above_one(tmp_path, alpha):
    def fire(time):
        return disc(20 + 2 * time, 32, color=(9, 3, 0.5)) * np.float32([1, 1, 1, 0.3])

    for n in range(9):
        oiio.ImageBuf(fire(n)).write(str(tmp_path / f"fire_{n}.exr"))
    options = {"grid": "3x1", "crop": "none", "quality": "best", "alpha": alpha}
    book = pack(tmp_path, tmp_path / "out", format="exr", **options)
    for time in (4, 5):
        assert np.abs(book.frame(time) - fire(time))[..., :3].mean() < 0.01
    assert book.color.max() > 8


def test_channels_are_packed_in_the_order_given(frames, tmp_path):
    book = pack(frames, tmp_path, sdf=True, channels="motion.rg, sdf, color.a", **SMALL)
    assert book.data["packed"]["channels"] == ["motion.r", "motion.g", "sdf.r", "color.a"]
    packed = load(tmp_path / book.data["packed"]["file"])
    assert packed[..., 2] == pytest.approx(load(tmp_path / "fx_sdf.png")[..., 0])
    assert packed[..., 3] == pytest.approx(book.color[..., 3])
    before, book.motion = book.cell(1.5), packed
    assert likeness(book.cell(1.5), before) > 50


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"channels": "normal.rg"}, "being made: color, motion"),
        ({"channels": "color.rgb,motion.rg"}, "5 channels"),
        ({"channels": "motion.rg", "motion_layout": "stagger"}, "Staggered"),
        ({"format": "tga", "motion_bits": 16}, "TGA has no 16-bit"),
        ({"output": "sequence", "sdf": True}, "no distance field"),
        ({"format": "dds", "grid": "3x2", "cell": "30x30"}, "cell of 32x30"),
    ],
)
def test_settings_that_do_not_go_together(frames, tmp_path, options, cause):
    assert cause in refusal("pack", frames, out=tmp_path, **options)


def playback(book, **how):
    times = np.arange(1.5, 37, 2)
    truth = [crossing((time - 1) / 36) for time in times]
    return likeness([book.frame(time, (64, 64), **how) for time in times], truth)


@pytest.fixture(scope="module")
def crossing_book(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crossing")
    write_sequence(folder / "in", [crossing(n / 36) for n in range(37)])
    return pack(folder / "in", folder, grid="3x2")


def test_an_engine_that_does_not_clamp_plays_as_well(crossing_book):
    assert playback(crossing_book, clamp=False) > playback(crossing_book) - 0.05


def test_dds_is_bc7_and_bc5_and_is_measured_as_compressed(crossing_book, tmp_path):
    book = pack(crossing_book.path.parent / "in", tmp_path, grid="3x2", format="dds")
    for kind, method in (("color", "BC7"), ("motion", "BC5")):
        spec = oiio.ImageInput.open(str(tmp_path / f"fx_{kind}.dds")).spec()
        assert spec.get_string_attribute("compression") == method
    assert likeness(book.cell(2), crossing_book.cell(2)) > 40
    assert -1 < book.data["quality"]["played"] - crossing_book.data["quality"]["played"] < 0
    book.color = crossing_book.color
    assert playback(book) > playback(crossing_book) - 0.3


@pytest.mark.parametrize("layout", ["single", "dual"])
def test_mips_keep_cells_apart_down_to_the_stated_level(tmp_path, layout):
    colors = np.eye(3)[[0, 1, 2, 1, 2, 0]]
    solid = [np.full((64, 64, 4), (*color, 1)) for color in colors]
    options = {"grid": "3x2", "crop": "none", "quality": "draft", "motion_layout": layout}
    book = pack(write_sequence(tmp_path / "in", solid), tmp_path, format="dds", **options)
    assert book.data["mips"] == 4
    for level in range(5):
        mip = oiio.ImageBuf(str(tmp_path / "fx_color.dds"), 0, level).get_pixels()
        truth = colors.reshape(2, 3, 3).repeat(64 >> level, 0).repeat(64 >> level, 1)
        assert mip[..., :3] == pytest.approx(truth, abs=0.01)
    assert oiio.ImageBuf(str(tmp_path / "fx_motion.dds"), 0, 6).get_pixels()[
        0, 0, :2
    ] == pytest.approx(0.5, abs=0.01)


def test_a_mip_does_not_darken_an_edge(tmp_path):
    source = write_sequence(tmp_path / "in", [disc(32, 32, color=(1, 1, 1), plain=True)] * 2)
    pack(source, tmp_path, grid="2x1", crop="none", format="dds")
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    mip = oiio.ImageBuf(str(tmp_path / "fx_color.dds"), 0, 3, hints).get_pixels()
    assert mip[..., :3].min() > 0.97 and mip[..., 3].sum() == pytest.approx(2 * 314 / 64, rel=0.03)
