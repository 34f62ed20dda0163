"""Other tools' light maps, normals, emission and alpha."""

import numpy as np
import pytest
from books import write_png
from drawn import command, pack, refusal
from reference import Book, composite, encode_srgb, psnr

SIDE, TINT = 48, np.array([1.2, 1, 0.8])
WAYS = {"right": (1, 0, 0), "top": (0, 1, 0), "back": (0, 0, -1)}
WAYS |= {"left": (-1, 0, 0), "bottom": (0, -1, 0), "front": (0, 0, 1)}
UNITY = ["right", "top", "back", "alpha"], ["left", "bottom", "front", "fire"]
EMBERGEN = ["top", "left", "right"], ["bottom", "back", "front"]
EXACT = {"crop": "none", "texels": "averaged", "quality": "draft", "grid": "2x2"}


def puff(index):
    """Each channel that a tool could export, for a soft ball with a fire inside it."""
    down, right = (np.indices((SIDE, SIDE)) - np.reshape((24, 17 + index), (2, 1, 1))) / 14
    away = np.hypot(down, right)
    normal = np.dstack([right, -down, np.sqrt(np.clip(1 - away**2, 0.05, 1))])
    normal /= np.linalg.norm(normal, axis=2, keepdims=True)
    held = {name: 0.3 + 0.25 * normal @ way for name, way in WAYS.items()}
    held |= {"alpha": np.clip(2.5 * (1 - away), 0, 1), "fire": np.clip(1 - 2.5 * away, 0, 1)}
    held["glow"] = held["fire"][..., None] ** (1, 2, 4) * (0.5, 0.4, 0.2)
    held["color"] = ((held["top"] + held["left"]) * held["alpha"] / 2)[..., None] * TINT + held[
        "glow"
    ]
    return held | {"normal": normal}


PUFFS = [puff(index) for index in range(16)]


def saved(folder, name, picture, as_sheet=True):
    images = list(map(picture, PUFFS))
    if as_sheet:
        write_png(
            path := folder / f"{name}_4x4.png",
            np.vstack([np.hstack(images[n : n + 4]) for n in (0, 4, 8, 12)]),
        )
        return path
    for index, image in enumerate(images):
        write_png(path := folder / f"{name}_{index + len(name):03}.png", image)
    return path


def colors(p):
    return np.dstack(
        [encode_srgb(p["color"] / np.maximum(p["alpha"], 1e-6)[..., None]), p["alpha"]]
    )


def light_maps(folder, layout, as_sheet=True, change=lambda value, p: value):
    def channels(names):
        return lambda p: np.dstack([change(p[n], p) if n in WAYS else p[n] for n in names])

    names = zip(("light_map_1", "light_map_2"), ("positive", "other_side"), layout, strict=True)
    return {key: saved(folder, name, channels(each), as_sheet) for key, name, each in names}


def check_lights(book, cell=1, index=5, tint=TINT, glows=True):
    p = PUFFS[index]
    for name, way in WAYS.items():
        light = (p[name] * p["alpha"])[..., None] * tint + p["glow"] * glows
        shown = book.styled(cell, (SIDE, SIDE), way)
        truth = np.dstack([light, p["alpha"]])
        outside = np.s_[:] if glows else p["fire"] == 0
        assert psnr(composite(shown, 0.1)[outside], composite(truth, 0.1)[outside]) > 38, name


@pytest.mark.parametrize("as_sheet", [True, False])
def test_unitys_maps_with_their_color(tmp_path, as_sheet):
    source = saved(tmp_path, "puff", colors, as_sheet)
    book = pack(source, tmp_path / "out", **light_maps(tmp_path, UNITY, as_sheet), **EXACT)
    check_lights(book)
    assert "its own light maps" in book.report and "looks like" not in book.report


@pytest.mark.parametrize("kind", ["straight", "on black", "sRGB", "dim"])
def test_embergens_maps_with_emission(tmp_path, kind):
    change, options = {
        "straight": (lambda value, p: value, {}),
        "on black": (lambda value, p: value * p["alpha"], {}),
        "sRGB": (lambda value, p: encode_srgb(value * p["alpha"]), {"light_srgb": True}),
        "dim": (lambda value, p: value / 2, {"light_scale": 2}),
    }[kind]
    maps = light_maps(tmp_path, EMBERGEN, change=change) | options | {"light_layout": "EmberGen"}
    maps["emission_map"] = saved(tmp_path, "fire", lambda p: encode_srgb(p["glow"]))
    check_lights(pack(saved(tmp_path, "puff", colors), tmp_path / "out", **maps, **EXACT))


def test_two_maps_alone_make_a_lit_card_inside_a_budget(tmp_path):
    maps = light_maps(tmp_path, UNITY)
    book = pack(maps["light_map_1"], tmp_path / "out", light_map_2=maps["light_map_2"], **EXACT)
    check_lights(book, tint=np.ones(3), glows=False)
    assert book.cell(1)[24, 22, 0] > 0.9 and book.cell(1)[24, 40, 3] == 0
    options = {"memory": "24KB", "engine": "godot", "quality": "draft", "name": "small"}
    book = pack(maps["light_map_1"], tmp_path / "out", light_map_2=maps["light_map_2"], **options)
    assert (
        book.data["memory"] <= 24 * 1024
        and (tmp_path / "out/small_godot/small_3d_lit.tres").exists()
    )


def test_a_wrong_layout_is_noticed_and_any_other_can_be_given(tmp_path):
    maps = light_maps(tmp_path, (["right", "left", "top"], ["bottom", "back", "front"]))
    source = saved(tmp_path, "puff", colors)
    report = pack(source, tmp_path / "out", **maps, light_layout="embergen", **EXACT).report
    assert "right looks like top, and top looks like right" in report
    own = "right, left, top, none, bottom, back, front, none"
    book = pack(source, tmp_path / "out", **maps, light_layout=own, **EXACT)
    assert "looks like" not in book.report
    assert (
        book.values("six_way_positive", 1)[24, 30, 0]
        > 1.5 * book.values("six_way_negative", 1)[24, 30, 0]
    )
    for wrong in ("houdini", own.replace("back", "top"), "right,left"):
        assert "--light-layout cannot be" in refusal("pack", source, **maps, light_layout=wrong)


@pytest.mark.parametrize("green", ["up", "down"])
def test_a_normal_map_lights_the_color(tmp_path, green):
    flip = (1, 1 if green == "up" else -1, 1)
    maps = {"normal_map": saved(tmp_path, "n", lambda p: p["normal"] * flip / 2 + 0.5)}
    maps["emission_map"] = saved(tmp_path, "fire", lambda p: encode_srgb(p["glow"]))
    book = pack(
        saved(tmp_path, "puff", colors), tmp_path / "out", **maps, normal_green=green, **EXACT
    )
    p = PUFFS[5]
    light = (p["color"] - p["glow"]) * p["normal"][..., 1:2].clip(0) + p["glow"]
    shown = book.styled(1, (SIDE, SIDE), (0, 1, 0))
    assert psnr(composite(shown, 0.1), composite(np.dstack([light, p["alpha"]]), 0.1)) > 38


@pytest.mark.parametrize("on_black", [True, False])
def test_a_separate_alpha(tmp_path, on_black):
    source = saved(
        tmp_path, "puff", lambda p: encode_srgb(p["color"]) if on_black else colors(p)[..., :3]
    )
    matte = saved(tmp_path, "matte", lambda p: np.dstack([p["alpha"]] * 3))
    book = pack(source, tmp_path / "out", alpha_map=matte, **EXACT)
    truth = np.dstack([PUFFS[5]["color"], PUFFS[5]["alpha"]])
    assert psnr(composite(book.cell(1), 0.5), composite(truth, 0.5)) > 48


def test_import_takes_the_maps_too(tmp_path):
    motion = saved(tmp_path, "motion", lambda p: np.full((SIDE, SIDE, 3), (0.75, 0.5, 0)))
    maps = light_maps(tmp_path, UNITY)
    code, events = command(
        "import", saved(tmp_path, "puff", colors), motion, out=tmp_path / "out", **maps
    )
    assert code == 0, events[-1]
    check_lights(Book(events[-1]["manifest"]), cell=5)
    assert not command("export", events[-1]["manifest"], engine="unity")[0]


def test_import_fits_the_maps_when_lit_and_plain_images_stay_unlit(tmp_path):
    motion = saved(tmp_path, "motion", lambda p: np.full((SIDE, SIDE, 3), (0.75, 0.5, 0)))
    color, maps = saved(tmp_path, "puff", colors), light_maps(tmp_path, UNITY)
    done = (
        command("import", color, motion, out=tmp_path / str(len(more)), **maps, **more)[1][-1]
        for more in ({}, {"lit": True})
    )
    six_way, fitted = (Book(each["manifest"]) for each in done)
    assert fitted.data["light"] and "passes" not in fitted.data
    for sun in (1, 0, 0), (-1, 1, 1), (0, -1, -1):
        shown = (composite(each.styled(5, (SIDE, SIDE), sun), 0.3) for each in (six_way, fitted))
        assert psnr(*shown) > 33
    assert "light" not in pack(color, tmp_path / "plain", lit=True, **EXACT).data


def test_maps_that_do_not_belong_are_named(tmp_path):
    source = saved(tmp_path, "puff", colors)
    for index in range(3):
        write_png(tmp_path / f"n_{index}.png", np.ones((SIDE, 2 * SIDE, 3)))
    assert "--normal-map does not match" in refusal("pack", source, normal_map=tmp_path / "n_0.png")
    assert "does not exist" in refusal("pack", source, alpha_map=tmp_path / "gone.png")
    assert "--light-map-2 too" in refusal("pack", source, light_map_1=source)
    maps = light_maps(tmp_path, EMBERGEN)
    alone = {"light_map_2": maps["light_map_2"], "light_layout": "embergen"}
    assert "hold no alpha" in refusal("pack", maps["light_map_1"], **alone)
