"""What only the official bpy module shows. scripts/test_windows.py and test_official.py run it."""

import bpy
import numpy as np
import pytest
import scenes
from cards import show
from reference import centroid, likeness, psnr

pytestmark = pytest.mark.official


def test_a_vdb_sequence_in_cycles(tmp_path):
    import openvdb

    x, y, z = np.indices((24, 24, 24)) - 12
    ball = np.clip(1 - np.sqrt(x * x + y * y + z * z) / 10, 0, 1) * (1.2 + np.sin(x) * np.cos(z))
    for frame in range(1, 5):
        grid = openvdb.FloatGrid()
        grid.name = "density"
        grid.copyFromArray(ball.astype(np.float32), ijk=(4 * frame - 24, -12, -12))
        openvdb.write(str(tmp_path / f"puff_{frame:04}.vdb"), grids=[grid])
    scenes.stage(last=4, samples=8).render.resolution_percentage = 50
    scenes.sun()
    volume = bpy.data.volumes.new("Puff")
    volume.filepath, volume.is_sequence = str(tmp_path / "puff_0001.vdb"), True
    volume.frame_duration = 4
    scenes.add("Puff", volume)
    book = scenes.bake(tmp_path, grid="3x1", cell=32)
    places = [centroid(book.cell(cell)[..., 3])[0] for cell in range(3)]
    assert np.diff(places) == pytest.approx([3, 3], abs=0.3)
    assert likeness(book.frame(4), scenes.press_f12(4, tmp_path)) > 40


def noisy_smoke(samples):
    puff = scenes.cloud(samples=samples)
    scenes.glide(puff, right=2)
    scenes.sun(energy=5)
    return bpy.context.scene


def test_a_blurred_cell_is_denoised_once_and_a_volumes_alpha_too(tmp_path):
    options = {"grid": "2x1", "cell": 32, "blur": "scene", "subframes": 4}
    noisy_smoke(256).cycles.seed = 3
    truth = scenes.bake(tmp_path, **options).cell(0)
    noisy_smoke(16)
    raw = scenes.bake(tmp_path, **options).cell(0)
    bpy.context.scene.cycles.use_denoising = True
    denoised_renders = []

    @bpy.app.handlers.persistent
    def count(scene, _):
        denoised_renders.append(scene.cycles.use_denoising and scene.camera is not None)

    bpy.app.handlers.render_pre.append(count)
    try:
        denoised = scenes.bake(tmp_path, **options).cell(0)
    finally:
        bpy.app.handlers.render_pre.remove(count)
    assert len(denoised_renders) > 8 and not any(denoised_renders)
    assert likeness(denoised, truth) > likeness(raw, truth) + 2
    assert psnr(denoised[..., 3], truth[..., 3]) > psnr(raw[..., 3], truth[..., 3]) + 2
    assert not denoised[:2, :2].any()


def test_a_card_undoes_its_view_transform(tmp_path):
    scenes.stage(last=2, samples=4).view_settings.view_transform = "AgX"
    scenes.shape("square", 64, scenes.glowing((1.5, 0.3, 0.05)))
    book = scenes.bake(tmp_path, grid="2x1", cell=16)
    show(book, size=16)
    for view in ("Standard", "AgX"):
        bpy.context.scene.view_settings.view_transform = view
        assert likeness(scenes.press_f12(1, tmp_path), book.cell(0)) > 38
