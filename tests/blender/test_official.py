"""What only the builds from blender.org can do. scripts/test_official.py runs these."""

import bpy
import numpy as np
import pytest
import scenes
from reference import centroid, likeness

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
