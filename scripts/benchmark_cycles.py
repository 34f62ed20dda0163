"""The voxel renderer against Cycles, in the official build. scripts/benchmark.py runs this."""

from __future__ import annotations

import time
from pathlib import Path

import bpy
import numpy as np

bpy.utils.expose_bundled_modules()

import outside  # noqa: E402
import voxel_scenes  # noqa: E402
from reference import likeness  # noqa: E402

if __name__ == "__main__":
    for number, case in enumerate([*voxel_scenes.CASES, *voxel_scenes.SECOND_CASES]):
        is_first = case in voxel_scenes.CASES
        (voxel_scenes.simulated_frame if is_first else voxel_scenes.second_frame)(Path.cwd(), case)
        ours = voxel_scenes.drawn(Path.cwd() / str(number))
        started = time.perf_counter()
        truth = voxel_scenes.drawn(Path.cwd() / str(number), renderer="scene")
        seconds = time.perf_counter() - started
        rows, columns = np.nonzero(truth.max(axis=2) > 1 / 255)
        effect = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        score = likeness(ours[effect], truth[effect])
        print(f"Result: {case}, {score:.1f} dB. Cycles took {seconds:.0f} s.", flush=True)
        np.save(f"{number}.npy", truth)
    outside.end_at_once(0)
