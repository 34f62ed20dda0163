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
        spec = oiio.ImageInput.open(str(tmp_path / f"f_{texture}.{suffix}")).spec()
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
    assert packed[..., 2] == pytest.approx(load(tmp_path / "f_sdf.png")[..., 0])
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
        ({"output": "sequence", "sdf": True}, "color only"),
    ],
)
def test_settings_that_do_not_go_together(frames, tmp_path, options, cause):
    assert cause in refusal("pack", frames, out=tmp_path, **options)
