import numpy as np
import pytest
from drawn import command, disc, pack, write_sequence
from reference import likeness


def test_fades_follow_a_smooth_step(tmp_path):
    frames = write_sequence(tmp_path / "in", [disc(28 + n, 32) for n in range(9)])
    book = pack(frames, tmp_path, grid="3x3", crop="none", fade_in=0.5, fade_out=0.25)
    alphas = [book.cell(n)[32, 32, 3] for n in range(9)]
    assert alphas == pytest.approx([0, 0.156, 0.5, 0.844, 1, 1, 1, 0.5, 0], abs=0.01)


@pytest.mark.parametrize("crop", ["none", "auto"])
def test_a_cut_is_noted_until_it_is_feathered(tmp_path, crop):
    frames = write_sequence(tmp_path / "in", [disc(32, 30 - 5 * n, 20) for n in range(4)])

    def notes(**options):
        events = command("pack", frames, out=tmp_path, grid="2x2", crop=crop, **options)[1]
        return " ".join(event["message"] for event in events if event["event"] == "note")

    assert "cut off by the frame's top." in notes() and "cut off" not in notes(feather=0.2)
    assert pack(frames, tmp_path, grid="2x2", crop=crop).data["cut_sides"] == ["top"]
    shown = pack(frames, tmp_path, grid="2x2", crop=crop, feather=0.2).frame(4, (64, 64))[..., 3]
    assert shown[0].max() < 0.05 and shown[20, 32] > 0.98 and (np.diff(shown[:7, 32]) > 0).all()


def test_a_pack_takes_its_size_and_pivot_from_flags(tmp_path):
    frames = write_sequence(tmp_path / "in", [disc(28 + n, 16, size=(64, 32)) for n in range(4)])
    assert "frame_size" not in pack(frames, tmp_path, grid="2x2").data
    data = pack(frames, tmp_path, grid="2x2", frame_height=3, pivot_height=0.1).data
    assert data["frame_size"] == [6, 3] and data["pivot"] == pytest.approx([0.5, 0.9])


@pytest.mark.parametrize("alpha", ["straight", "premultiplied"])
def test_a_distance_field_fades_and_keeps_its_shape(tmp_path, alpha):
    def truth(time):
        return disc(16 + time, 32, 12, plain=True)

    frames = write_sequence(tmp_path / "in", map(truth, range(1, 34)))
    book = pack(frames, tmp_path, grid="3x3", crop="none", sdf=True, fade_out=0.5, alpha=alpha)
    assert book.data["format"] == 3
    for position, kept in ((2.5, 1), (5.5, 0.684), (6, 0.5), (6.5, 0.316), (8, 0)):
        wanted = truth(1 + 4 * position) * kept
        assert likeness(book.cut_out(position, (64, 64)), wanted) > 38
