"""A budget in bytes, and textures that compress in their engine."""

import re
from pathlib import Path

import numpy as np
import pytest
from drawn import command, crossing, disc, export, pack, refusal, write_sequence
from gpu_reader import memory_taken, read_ktx2, shipped
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Book, likeness, load, psnr

from flipbook_addon.spec import estimate
from flipbook_addon.spec.job import Cells
from flipbook_addon.spec.settings import Settings
from flipbook_addon.spec.settling import settle
from flipbook_addon.spec.source_facts import SourceFacts

SIZE, UNSEEN = (128, 128), np.arange(1.5, 33, 2)


def rolling(time):
    return disc(34 + 1.8 * time, 64 + 20 * np.sin(time / 6), 30, SIZE, turn=time / 9)


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return write_sequence(tmp_path_factory.mktemp("rolling"), map(rolling, range(1, 34)))


def score(book):
    return likeness([book.frame(time, SIZE) for time in UNSEEN], [rolling(t) for t in UNSEEN])


@pytest.mark.parametrize(
    ("platform", "family"), [("desktop", "bc"), ("mobile", "astc"), ("web", "bc")]
)
def test_the_bytes_buy_a_better_picture_than_plain_texels(frames, tmp_path, platform, family):
    book = pack(frames, tmp_path, memory="24KB", platform=platform)
    assert 0.9 * 24 * 1024 < memory_taken(book) == book.data["memory"] <= 24 * 1024
    assert all(name.startswith(family) for name in book.data["gpu"].values())
    disk = sum(path.stat().st_size for path in tmp_path.glob("*.png"))
    assert "24 KB of GPU memory" in book.report and f"{-(-disk // 1024)} KB on disk" in book.report
    plain = pack(frames, tmp_path / "plain", atlas=60, grid="auto")
    assert memory_taken(plain) > 22 * 1024 and score(shipped(book)) > score(plain) + 3


def test_the_figure_is_taken_after_compression(frames, tmp_path):
    options = {"grid": "4x4", "cell": 32, "alpha": "premultiplied", "texels": "averaged"}
    plain, small = (
        pack(frames, tmp_path / k, platform=k, **options) for k in ("desktop", "mobile")
    )
    assert (plain.color == small.color).all() and "after compression" in small.report
    assert set(plain.data["gpu"].values()) == {"rgba8"} and "uncompressed" in plain.report
    lost = plain.data["quality"]["played"] - small.data["quality"]["played"]
    assert lost > 0.05 and lost == pytest.approx(score(plain) - score(shipped(small)), abs=0.2)


@pytest.mark.parametrize(
    "options",
    [{}, {"grid": "4x4", "sdf": True}, {"engine": "unity", "platform": "mobile"}],
    ids=str,
)
def test_too_little_is_refused_with_the_least_that_would_do(frames, tmp_path, options):
    options = options | {"quality": "draft"}
    least = int(
        re.search(r"at least (\d+) KB", refusal("pack", frames, memory="1KB", **options))[1]
    )
    assert "too little" in refusal("pack", frames, memory=f"{least - 1}KB", **options)
    assert memory_taken(pack(frames, tmp_path, memory=f"{least} kb", **options)) <= least * 1024


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"memory": "256"}, "like 256KB"),
        ({"memory": "lots"}, "like 256KB"),
        ({"memory": "1MB", "output": "sequence"}, "Leave out --memory"),
        ({"format": "dds", "platform": "mobile"}, "ktx2 or png"),
    ],
)
def test_what_cannot_be_budgeted(frames, options, said):
    assert said in refusal("pack", frames, **options)


@pytest.mark.parametrize("options", [{"memory": "8MB"}, {"atlas": 2048, "grid": "auto"}], ids=str)
def test_it_stops_where_more_would_not_show(frames, tmp_path, options):
    book = pack(frames, tmp_path, quality="draft", **options)
    assert book.color.size / 4 < 700**2 and score(book) > 38
    assert "more would not look better" in book.report


def test_vectors_are_left_out_when_asked_or_when_nothing_moves(frames, tmp_path):
    book = pack(frames, tmp_path, grid="4x4", cell=64, motion_scale=0, engine="godot", review=True)
    assert book.motion.shape[:2] == (4, 4) and "no vectors" in book.report
    assert likeness(book.cell(2.5), book.cell(2.5, moving=False)) > 70
    pulsing = [
        disc(64, 64, 50, SIZE, color=np.multiply((0.9, 0.5, 0.2), 0.6 + 0.4 * np.sin(n / 3)))
        for n in range(25)
    ]
    book = pack(write_sequence(tmp_path / "in", pulsing), tmp_path / "still", memory="12KB")
    assert "no vectors" in book.report


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from(["godot", "unity", "unreal", "web"]),
    st.tuples(st.integers(2, 9), st.integers(1, 9)),
    st.one_of(st.none(), st.integers(200, 2000)),
    st.floats(0.3, 3),
    st.floats(0.1, 1),
)
def test_what_we_size_compresses_and_the_rest_is_noted(engine, grid, atlas, aspect, scale):
    asked = Settings().changed(
        engine=engine, grid=grid, atlas=atlas and (atlas, 0), motion_scale=scale
    )
    job = settle(asked, SourceFacts("bake", "x", (1, 9), aspect, (1000, 1000)), Path())
    cells = job.members[0].layout.cells
    sides = np.array([*cells.atlas, *Cells(grid, job.encoding.motion_size(cells)).atlas])
    is_binary = not (sides & (sides - 1)).any()
    assert not (sides % 4).any() and (not atlas or max(cells.atlas) <= atlas)
    assert bool(estimate.uncompressed_note(job)) == (engine == "unity" and not is_binary)
    assert is_binary or engine != "unity" or set(grid) - {1, 2, 4, 8}


def test_the_cost_of_the_artists_own_size_is_said_before_the_work(frames, tmp_path):
    options = {"grid": "3x3", "cell": "50x50", "engine": "godot", "quality": "draft"}
    _, events = command("pack", frames, out=tmp_path, **options)
    assert events[0]["event"] == "note" and "With a cell of 52x52" in events[0]["message"]
    taken = memory_taken(Book(tmp_path / "fx.flipbook.json"))
    assert f"it takes {-(-taken // 1024)} KB" in events[0]["message"]


@pytest.mark.parametrize(
    ("engine", "formats"),
    [("godot", "4"), ("unreal", "468"), ("web", "46"), ("unity", "4568")],
)
def test_a_phone_gets_only_what_the_engine_can_ask_for(frames, tmp_path, engine, formats):
    book = pack(frames, tmp_path, memory="12KB", platform="mobile", engine=engine, quality="draft")
    copy, color = Book(tmp_path / f"fx_{engine}/fx.flipbook.json"), book.data["gpu"]["color"]
    assert (
        copy.data["gpu"] == book.data["gpu"]
        and color[-1] in formats
        and memory_taken(copy) <= 12 * 1024
    )
    if engine == "unity":
        number = {"4": 48, "5": 49, "6": 50, "8": 51}[color[-1]]
        meta = copy.path.with_name("fx_color.png.meta").read_text()
        assert re.findall(r"textureFormat: (\d+)", meta) == ["25", str(number), str(number)]
        assert all(
            side.bit_count() == 1 for side in (*book.color.shape[:2], *book.motion.shape[:2])
        )
    if engine == "unreal":
        quality = {"4": "TCQ_HIGHEST", "6": "TCQ_HIGH", "8": "TCQ_MEDIUM"}[color[-1]]
        assert (
            re.findall(r"TCQ_\w+", copy.path.with_name("import_flipbook.py").read_text())[0]
            == quality
        )


def test_an_export_says_when_its_engine_needs_more(frames, tmp_path):
    book = pack(frames, tmp_path, memory="12KB", platform="mobile", quality="draft")
    _, events = command("export", book.path, engine="godot")
    copy = Book(tmp_path / "fx_godot/fx.flipbook.json")
    assert book.data["gpu"]["color"] != copy.data["gpu"]["color"] == "astc4x4"
    assert f"takes {-(-memory_taken(copy) // 1024)} KB" in events[-1]["message"]


@pytest.mark.parametrize("platform", ["desktop", "mobile"])
def test_ktx2_holds_the_named_formats_with_mips_beside_a_png(tmp_path, platform):
    source = write_sequence(tmp_path / "in", [crossing(n / 12) for n in range(13)])
    options = {"grid": "3x2", "format": "ktx2", "platform": platform, "sdf": True, "review": True}
    book = pack(source, tmp_path, quality="draft", **options)
    for kind in ("color", "motion", "sdf"):
        name, is_srgb, levels = read_ktx2(tmp_path / book.data[kind]["file"])
        plain, used = load(tmp_path / book.data["fallbacks"][kind]), np.s_[..., : 2 + 2 * is_srgb]
        assert (name, is_srgb) == (book.data["gpu"][kind], kind == "color")
        assert psnr(levels[0][used], plain[used]) > 34
        if kind == "motion":
            assert levels[-1][0, 0, :2] == pytest.approx(plain.mean(axis=(0, 1))[:2], abs=0.03)
    assert (export(book, "godot") / "textures/fx_color.png").exists()


def test_a_scene_at_the_cells_own_resolution_still_compresses(tmp_path):
    settings = Settings().changed(grid=(5, 5), engine="godot")
    job = settle(settings, SourceFacts("bake", "scene", (1, 60), 256 / 249, (256, 249)), tmp_path)
    assert job.members[0].layout.cells.atlas == (1280, 1240)
