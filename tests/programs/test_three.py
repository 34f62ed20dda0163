"""three.js with each of its renderers, against the reference player."""

import numpy as np
import pytest
from books import primaries
from cases import CASES, POSITIONS, SIZE, book_for, expected, framing
from drawn import crossing, pack, write_sequence
from gpu_reader import read_ktx2, with_textures
from reference import psnr
from three_stage import THREE_RENDERERS, drawn_by_three

each_renderer = pytest.mark.parametrize("renderer", THREE_RENDERERS)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("three")
    books = {case: book_for(case, folder / case) for case in CASES}
    return folder, books | {f"rgb{n}": primaries(folder / f"rgb{n}", n) for n in (64, 50)}


@each_renderer
def test_the_material_matches_the_player(browser, site, renderer):
    wanted = [
        (case, own_mesh, position, gray)
        for case in CASES
        for own_mesh in (False, True)
        for position, gray in zip(POSITIONS, (0, 0.03, 0.7) * 2, strict=True)
    ]
    folder, books = site
    shots = [
        {"case": case, "phase": books[case].phase(p), "gray": gray, "size": SIZE, "ownMesh": own}
        for case, own, p, gray in wanted
    ]
    images = drawn_by_three(browser, folder, books, shots, renderer)
    scores = {
        key: round(psnr(image, expected(books[key[0]], *key[2:])), 1)
        for key, image in zip(wanted, images, strict=True)
    }
    assert not {key: score for key, score in scores.items() if score <= 42}


@each_renderer
def test_cards_in_one_scene_each_show_their_own_flipbook_and_moment(browser, site, renderer):
    cards = [("rgb64", 0), ("rgb64", 1 / 8), ("rgb50", 2 / 8), ("stagger", 0.5)]
    shot = {"case": "rgb64", "gray": 0, "size": 64, "span": 4, "row": cards}
    (image,) = drawn_by_three(browser, *site, [shot], renderer)
    assert image[32, [8, 24, 40]] == pytest.approx(np.eye(3), abs=0.01)
    assert image[26:38, 50:62].std(axis=(0, 1)).min() > 0.01


@each_renderer
def test_no_neighbor_shows_at_a_distance(browser, site, renderer):
    sizes, cases = (40, 24, 13, 7, 3, 2), ("rgb64", "rgb50")
    shots = [{"case": case, "phase": 0.5, "gray": 0, "size": n} for n in sizes for case in cases]
    for image in drawn_by_three(browser, *site, shots, renderer):
        assert np.abs(image - (0, 0, 1)).max() < 0.01


@each_renderer
@pytest.mark.parametrize(
    "option", ["reversedDepthBuffer", "logarithmicDepthBuffer", "antialias", "stencil"]
)
def test_a_wall_softens_or_hides_it_with_any_depth(browser, site, renderer, option):
    views = {}, {"fov": 30, "eye": (0, 0, 1.866)}, {"postProcessed": True}
    shots = [
        {"case": "rgb64", "phase": 0, "gray": 0, "size": 16, "wall": wall} | view
        for view in views
        for wall in (0, 0.5, 0.05, -0.2)
    ]
    images = drawn_by_three(browser, *site, shots, renderer, **{option: True})
    half = 0.735  # Halfway into the soft edge, in sRGB.
    assert [image[8, 8, 0] for image in images] == pytest.approx([1, 1, half, 0] * 3, abs=0.02)


@pytest.mark.parametrize(
    ("platform", "extensions"), [("web", ["bptc", "rgtc"]), ("web", ["astc"]), ("mobile", ["astc"])]
)
def test_it_plays_the_ktx2_that_its_gpu_can_read(browser, tmp_path, platform, extensions):
    frames = write_sequence(tmp_path / "in", [crossing(n / 24) for n in range(25)])
    book = pack(frames, tmp_path, memory="12KB", platform=platform, engine="web", quality="draft")
    files = (
        next(tmp_path.glob(f"fx_web/fx_{k}.{extensions[0][0]}*.ktx2")) for k in ("color", "motion")
    )
    decoded = with_textures(book, *(read_ktx2(path)[2][0] for path in files))
    positions, view = (0, 1.5, 2.3), {"gray": 0.03, "size": 128, "compressed": extensions}
    shots = [view | {"case": "f", "phase": book.phase(p)} | framing(book) for p in positions]
    for renderer in THREE_RENDERERS:
        images = drawn_by_three(browser, tmp_path, {"f": book}, shots, renderer)
        for image, position in zip(images, positions, strict=True):
            likenesses = [
                psnr(image, expected(each, position, 0.03, (128, 128))) for each in (decoded, book)
            ]
            assert likenesses[0] > max(42, likenesses[1]), renderer
