"""`--output sequence`."""

import json

import bpy
import numpy as np
import pytest
import scenes
from drawn import contents, pack
from reference import likeness, load, load_frame
from scenes import glide, press_f12, save, shape, stage

from flipbook_addon.blender import compat


def film(path, **options):
    code, events = scenes.run("bake", path, output="sequence", out=path.parent / "out", **options)
    assert code == 0, events[-1]
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return path.parent / "out"


def under_a_sky(last=2):
    scene = stage(last, samples=16)
    scene.world, scene.render.film_transparent = bpy.data.worlds.new("Sky"), False
    compat.node_tree(scene.world).nodes["Background"].inputs[0].default_value = (0.2, 0.4, 0.8, 1)
    return glide(shape("ball", 30), right=2)


@pytest.mark.parametrize("options", [{}, {"blur": "objects", "shutter": 1, "peak_opacity": 0.5}])
def test_it_keeps_its_sky(tmp_path, options):
    under_a_sky()
    frame = load_frame(film(save(tmp_path), **options) / "scene_frames/scene_0002.png")
    assert frame[..., 3].min() == 1 and likeness(frame, press_f12(2, tmp_path)) > 40


@pytest.mark.parametrize("suffix", ["png", "exr"])
def test_it_has_passes(tmp_path, suffix):
    under_a_sky()
    out = film(save(tmp_path), passes="depth,normal", format=suffix)
    low, high = json.loads((out / "scene.frames.json").read_bytes())["passes"]["depth"]["range"]
    depth, normal = (
        load(out / f"scene_{kind}_frames/scene_{kind}_0001.{suffix}")
        for kind in ("depth", "normal")
    )
    assert low + depth[32, 32, 0] * (high - low) == pytest.approx(85, abs=0.2)
    assert depth[2, 2, 3] == 0 and normal[32, 32] == pytest.approx([0.5, 0.5, 1, 1], abs=0.03)


@pytest.mark.parametrize("frames", ["3-4", "3-3"])
def test_rendering_some_frames_again_leaves_the_rest_and_gives_the_same(tmp_path, frames):
    item = under_a_sky(last=6)
    scenes.animate(item, "scale", lambda frame: [1 + frame / 9] * 3)
    item.modifiers.new("Nodes", "NODES")
    options = {"blur": "scene", "subframes": 2, "passes": "depth", "cell": 16}
    out = film(path := save(tmp_path), **options)
    whole = contents(out)
    (out / "scene_frames/scene_0003.png").unlink()
    film(path, frames=frames, **options)
    again = contents(out)
    record = next(name for name in whole if name.suffix == ".json")
    assert json.loads(again.pop(record)) == json.loads(whole.pop(record)) and again == whole


@pytest.mark.parametrize("options", [{"alpha": "premultiplied"}, {"format": "exr"}, {}])
def test_pack_reads_it_as_it_was_written(tmp_path, options):
    stage(last=2, samples=16).render.fps = 30
    shape("ball", 30)
    book = pack(film(save(tmp_path), **options) / "scene_frames", tmp_path, crop="none", grid="2x1")
    assert book.data["fps"] == 30 and likeness(book.cell(0), press_f12(1, tmp_path)) > 50


def test_pack_keeps_the_glow_in_blenders_own_pngs(tmp_path):
    scene = stage(last=2, samples=16)
    shape("cube", 2, scenes.puff_material(0.02, (1, 0.4, 0.05))).scale = [24] * 3
    shape("disc", 6, location=(0, -30, 0))
    scene.render.image_settings.color_mode, scene.render.filepath = "RGBA", str(tmp_path / "in/fx_")
    bpy.ops.render.render(animation=True)
    book = pack(tmp_path / "in", tmp_path, crop="none", grid="2x1")
    truth = scenes.light_of(1, tmp_path)
    assert "glow" in book.report and truth[20, 32, 3] == 0 < truth[20, 32, 0]
    assert np.abs(book.cell(0) - truth)[..., :3].mean() < 0.002
