"""A bake is what Blender renders, whatever the scene uses. FLIPBOOK_SEEDS=0-199 runs more."""

import os

import bpy
import pytest
from features import compare

FIRST, LAST = map(int, os.environ.get("FLIPBOOK_SEEDS", "0-11").split("-"))
STRETCHED_ZONE = 118


@pytest.mark.parametrize("seed", sorted({*range(FIRST, LAST + 1), STRETCHED_ZONE}))
def test_a_random_scene_matches_blenders_own_render(tmp_path, seed):
    # The bpy module under Wine has no EEVEE.
    names, decibels = compare(seed, tmp_path, () if bpy.app.binary_path else ["eevee"])
    print(f"\nseed {seed}: {decibels:.1f} dB with {', '.join(names)}")
    assert decibels >= 35, names
