"""Lit, fogged, soft-edged and the right size, by the pixels of real Godot and real three.js.

A shot is a dictionary that both stages read. Lengths in it are shares of `span`, the view's width.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
from books import STYLED_AT, STYLES, lit_from_each_side, noise_book, styled_book
from cases import FIRES, SUN_ENERGY, SUNS
from godot_project import RENDERERS, godot, make_project, render
from reference import Book, composite, eroded, flame_likeness, psnr
from three_stage import THREE_RENDERERS, drawn_by_three

pytestmark = pytest.mark.linux

GRAY = 0.03
BACKDROP = composite(np.zeros((1, 1, 4)), GRAY)[0, 0, 0]
SMOKE, FIRE = np.s_[20:40, 22:42], np.s_[53:56, 31:34]
DAY = {"sun": (1, 1, 1), "energy": SUN_ENERGY}
# With fitted light, the ready card is always the lit one.
READY = {style: each for style, each in STYLES.items() if style != "fitted_unlit"}
LEFT_SUN = {"span": 1.5, "sun": (-1, 0, 0), "energy": 1}
POSES = (1, 1, 1, 0), (-1, 1, 1, 0), (1, 1, 1, 90), (-1, 1, 1, 90), (1, -1, 1, 0)  # Scale and roll.
MOMENTS = ("burst", 20), ("burst", 70), ("burst", 180), ("stream", 180)
SHOTS = {
    **{
        (case, direction): (case, {"sun": direction, "energy": SUN_ENERGY})
        for case in ("smoke", "ball")
        for direction in SUNS
    },
    **{(case, 0): (case, {"phase": 0.4, "gray": 0}) for case in FIRES},
    **{(case, 0.7): (case, DAY | {"phase": 0.4, "gray": 0.7}) for case in FIRES},
    "night": ("smoke", {}),
    "blue": ("smoke", {"set": {"gradient": 1}}),
    "ambient": ("smoke", {"ambient": 0.5}),
    "lamp": ("smoke", {"lamp": (-1, 0, 0), "energy": 100}),
    "day": ("smoke", DAY),
    "shadows": ("smoke", DAY | {"shadows": True, "cascaded": True}),
    "mist": ("smoke", DAY | {"fog": 0.35, "gray": 0.1}),
    "clear": ("smoke", DAY | {"gray": 0.1}),
    "fog": ("smoke", DAY | {"fog": 10, "gray": 0.1}),
    "far wall": ("smoke", DAY | {"wall": 0.5}),
    "near wall": ("smoke", DAY | {"wall": 0.05}),
    "touching": ("smoke", DAY | {"wall": 0.002}),
    "in the face": ("smoke", DAY | {"fov": 60, "eye": (0, 0, 0.05)}),
    "from afar": ("smoke", DAY | {"fov": 30, "eye": (0, 0, 1.866)}),
    "from aside": ("smoke", {"eye": (1.2, 1, -1.2)}),
    "post": ("post", {"span": 4, "target": (0, 1, 0)}),
    "post from above": ("post", {"span": 4, "eye": (1.732, 1, 0)}),
    "post from overhead": ("post", {"span": 4, "eye": (0, 2, 0.001)}),
    "starting": ("once", {"span": 1, "wait": 20}),
    "ended": ("once", {"span": 1, "wait": 150}),
    **{("fading", phase): ("fading", {"span": 1, "phase": phase}) for phase in (0.7, 0.9, 1)},
    "cut": ("cut", {"span": 1}),
    **{
        ("posed", *pose): ("sides", LEFT_SUN | {"scale": pose[:3], "roll": pose[3]})
        for pose in POSES
    },
    "put out": ("loop", {"span": 1, "stop": 0.1, "wait": 12}),
    "out": ("loop", {"span": 1, "stop": 0.1, "wait": 30}),
    "fire on a wall": ("flame", {"phase": 0.4, "gray": 0.5, "wall": 0.2, "lit_wall": True}),
    **{(kind, wait): ("once", {"system": kind, "span": 4, "wait": wait}) for kind, wait in MOMENTS},
    **{f"loop {n}": ("loop", {"span": 1, "wait": 1}) for n in range(3)},
    **{
        style: (style, {"span": 1, "phase": STYLED_AT / 7, "set": settings})
        if not sun
        else (style, {"span": 1, "phase": STYLED_AT / 7, "set": settings, "sun": sun, "energy": 1})
        for style, (_, settings, sun) in READY.items()
    },
}


@pytest.fixture(scope="module")
def books(game_bakes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("game")
    timed = {"once": noise_book(folder, "once"), "loop": noise_book(folder, "loop", loop=True)}
    timed["fading"] = noise_book(folder, "fading", fade_out=0.2)
    timed["cut"] = noise_book(folder, "cut", cut_sides=["top", "right"])
    timed["sides"] = lit_from_each_side(folder)
    timed |= {style: styled_book(folder, style)[0] for style in READY}
    make_project(folder, game_bakes | timed, lossless=timed)
    return folder, game_bakes | timed


@pytest.fixture(scope="module", params=[*RENDERERS, *THREE_RENDERERS])
def seen(request, books, browser):
    folder, by_case = books
    shots = [
        {"case": case, "size": 64, "span": 64, "gray": GRAY}
        | ({} if "wait" in shot else {"phase": 0})
        | shot
        for case, shot in SHOTS.values()
    ]
    if request.param in THREE_RENDERERS:
        images = drawn_by_three(browser, folder, by_case, shots, request.param)
    else:
        paths = (
            f"{by_case[each['case']].scenes}_{each.get('system', '3d')}.tscn" for each in shots
        )
        scenes = [shot | {"scene": path} for shot, path in zip(shots, paths, strict=True)]
        images = render(folder, request.param, scenes)
    return dict(zip(SHOTS, images, strict=True))


@pytest.mark.parametrize("case", ["smoke", "ball"])
def test_the_lit_side_follows_the_sun_as_in_blender(seen, game_bakes, case):
    right, left = (seen[case, way] - BACKDROP for way in ((1, 0, 0), (-1, 0, 0)))
    assert right[22:40, 36:46].mean() > left[22:40, 36:46].mean() + 0.1
    assert left[22:40, 18:28].mean() > right[22:40, 18:28].mean() + 0.1
    in_blender = np.load(game_bakes[case].path.with_name(f"{case}.npy"))
    scores = [
        round(psnr(seen[case, way], composite(truth, GRAY)), 1)
        for way, truth in zip(SUNS, in_blender, strict=True)
    ]
    assert min(scores) > 35, scores


@pytest.mark.parametrize("style", READY)
def test_light_outline_glow_and_recolor_match_the_player(seen, tmp_path, style):
    assert psnr(seen[style], composite(styled_book(tmp_path, style)[1], GRAY)) > 38


@pytest.mark.parametrize("gray", [0, 0.7])
@pytest.mark.parametrize("case", FIRES)
def test_a_smokeless_fire_is_the_same_lit_and_unlit(seen, game_bakes, case, gray):
    book = game_bakes[case]
    assert ("glow" in book.data["passes"]) == (case == "two_flames")
    assert flame_likeness(seen[case, gray], book.cell(0.4), gray) > 30


def test_smoke_is_dark_at_night_while_fire_glows_in_any_color(seen):
    night, blue = seen["night"], seen["blue"]
    assert night[SMOKE].max() < BACKDROP + 0.02 and night[FIRE][..., 0].min() > 0.6
    assert night[FIRE][..., 0].mean() > 1.8 * night[FIRE][..., 2].mean()
    assert blue[FIRE][..., 2].mean() == pytest.approx(night[FIRE][..., 0].mean(), abs=0.03)
    assert blue[50:52, 31:34, 2].mean() > blue[50:52, 31:34, 0].mean() + 0.1


def test_ambient_light_and_a_point_light(seen, game_bakes):
    book = game_bakes["smoke"]
    positive, negative = (book.values(f"six_way_{k}", 0) for k in ("positive", "negative"))
    sky = 0.5 * 4 / 6 * (positive + negative)[..., :3].sum(axis=2) * positive[..., 3]
    tint = book.data["passes"]["six_way_positive"]["color"]
    truth = composite(np.dstack([sky[..., None] * tint, positive[..., 3]]), GRAY)
    assert psnr(seen["ambient"][:44], truth[:44]) > 35
    assert seen["lamp"][22:40, 18:28].mean() > seen["lamp"][22:40, 36:46].mean() + 0.1


def test_a_sun_that_casts_shadows_lights_it_the_same(seen, request):
    # Compatibility adds each shadowed light in a pass of its own, in sRGB.
    in_srgb = request.node.callspec.params["seen"] == "gl_compatibility"
    assert psnr(seen["shadows"], seen["day"]) > (28 if in_srgb else 35)


def test_fog_hides_the_smoke_and_leaves_the_clear_card_clear(seen):
    clear, mist, fog = (seen[key] - seen["clear"][0, 0] for key in ("clear", "mist", "fog"))
    assert np.abs(fog[:44]).max() < 0.03 and np.abs(mist[:6]).max() < 0.01
    assert 0.3 < np.abs(mist[SMOKE]).mean() / np.abs(clear[SMOKE]).mean() < 0.7


def shows(image):
    return np.abs(image - BACKDROP).mean()


def test_it_fades_where_it_meets_a_wall_or_the_camera(seen):
    whole = shows(seen["day"])
    assert psnr(seen["far wall"], seen["day"]) > 40 and psnr(seen["from afar"], seen["day"]) > 38
    assert 0.3 * whole < shows(seen["near wall"]) < 0.8 * whole
    assert max(shows(seen["touching"]), shows(seen["in the face"])) < 0.1 * whole


def test_a_two_meter_effect_stands_on_its_pivot_and_turns_to_the_camera(seen):
    def covered(image):
        rows, columns = np.nonzero(image[..., 0] > 0.7)
        return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1

    assert covered(seen["post"]) == (24, 16, 40, 48)
    assert covered(seen["post from above"]) == pytest.approx((24, 0, 40, 32), abs=1)
    left, top, right, bottom = covered(seen["post from overhead"])
    assert (right - left, bottom - top) == (16, 32) and top < 24 < 40 < bottom
    assert psnr(seen["from aside"], seen["night"]) > 40


def test_a_one_shot_ends_and_loops_start_apart(seen):
    assert shows(seen["starting"]) > 0.1 and shows(seen["ended"]) < 0.005
    assert min(psnr(seen["loop 0"], seen[f"loop {n}"]) for n in (1, 2)) < 35


def test_a_one_shot_that_ends_thick_erodes_away(seen, books):
    for phase, erosion in ((0.7, 0), (0.9, 0.5), (1, 1)):
        frame = books[1]["fading"].cell(7 * phase, (64, 64))
        assert psnr(seen["fading", phase], composite(eroded(frame, erosion), GRAY)) > 38


def test_a_mirrored_or_rolled_card_turns_and_its_light_does_not(seen):
    def thick_side(image):
        """Unlit smoke hides the backdrop, and the thicker half hides more."""
        return "".join(
            "x" if image[spot].mean() < BACKDROP / 4 else "-" for spot in ((22, 42), (42, 42))
        )

    for pose in POSES:
        image = seen["posed", *pose]
        assert image[14:50, 14:30].min() > 0.4 and image[14:50, 34:50].max() < BACKDROP, pose
    # The top right and the bottom right. A quarter turn takes the left half to the bottom.
    assert [thick_side(seen["posed", *pose]) for pose in POSES] == ["--", "xx", "-x", "x-", "--"]


def test_a_loop_can_be_put_out(seen):
    assert shows(seen["out"]) < 0.005 < shows(seen["put out"]) < 0.6 * shows(seen["loop 0"])


def test_a_fire_lights_what_is_near_it_in_its_own_color(seen):
    red, _, blue = seen["fire on a wall"][2:6].mean(axis=(0, 1))
    assert red > 0.15 and red > 1.5 * blue


def test_heat_haze_bends_an_edge_behind_the_fire_and_not_a_plain_sky(game_bakes, tmp_path):
    make_project(tmp_path, {"hazy": (book := Book(game_bakes["flame"].path))})
    for shader in tmp_path.glob("project/**/*.gdshader"):
        shader.write_text(shader.read_text().replace("//#define HEAT_HAZE", "#define HEAT_HAZE"))
    horizon = {"scene": f"{book.scenes}_3d.tscn", "size": 64, "span": 64, "gray": 0.5, "fov": 30}
    shots = [horizon | {"phase": 0.4, "ground": -30, "set": {"heat_haze": n}} for n in (0.0, 4.0)]
    straight, bent = render(tmp_path, "forward_plus", shots)
    changed, sky = np.abs(bent - straight).max(axis=2) > 0.02, np.s_[:26]
    assert np.ptp(straight[sky][..., 0]) > 0.1, "The fire reaches into the plain sky."
    assert changed[28:36].sum() > 20 and not changed[sky].any()


def test_a_burst_spreads_and_ends_and_a_stream_rises(seen):
    early, late, ended, stream = (
        np.argwhere(np.abs(seen[each] - BACKDROP).max(axis=2) > 0.05) for each in MOMENTS
    )
    assert 100 < len(early) < len(late) / 1.5 and not len(ended)
    assert stream[:, 0].mean() < 24 and abs(stream[:, 1].mean() - 32) < 5


def test_the_card_fades_toward_the_sides_that_cut_its_effect(seen, books):
    book = books[1]["cut"]
    near = np.clip(np.abs(book.uv((64, 64)) - (1, 0)) / 0.15, 0, 1)
    kept = (near * near * (3 - 2 * near)).prod(axis=2, keepdims=True)
    assert psnr(seen["cut"], composite(kept * book.cell(0, (64, 64)), GRAY)) > 38


def test_godot_compresses_for_desktop_and_mobile(books):
    imported = {path.name for path in (books[0] / "project/.godot/imported").glob("smoke_*.ctex")}
    assert not list(books[0].rglob("*.translation"))
    for kind, formats in (("color", ("bptc", "astc")), ("motion", ("s3tc", "etc2"))):
        assert {name.split(".")[-2] for name in imported if kind in name} == set(formats)


def test_godots_own_count_is_within_the_budget(game_bakes, tmp_path):
    for folder in ("lit_budget_godot", "set_budget_set_godot"):
        shutil.copytree(game_bakes["smoke"].path.with_name(folder), tmp_path / "project" / folder)
    shutil.copy(Path(__file__).with_name("godot_memory.gd"), tmp_path / "project")
    make_project(tmp_path, {})
    said = godot(tmp_path, "--headless", "-s", "godot_memory.gd").splitlines()
    textures = [line.split()[1:] for line in said if line.startswith("TEXTURE")]
    for name, count in (("lit", 5), ("set", 6)):
        sizes = [int(size) for file, _, size in textures if file.startswith(name)]
        assert len(sizes) == count and 13 * 1024 < sum(sizes) <= 26 * 1024, textures
    assert all(
        is_compressed == "true" for file, is_compressed, _ in textures if "motion" not in file
    )
