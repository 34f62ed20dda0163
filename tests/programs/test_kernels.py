"""Every kernel through other compilers: Tint reads it, SPIRV-Cross writes HLSL and Metal from that,
and Slang compiles the HLSL."""

import itertools
import os
from dataclasses import replace
from string import Formatter

import numpy as np
import pytest
from outside import run
from slang import check_with_slang
from volumes import ball, camera, smoke_of

from flipbook_addon.volume import adapters, gpu
from flipbook_addon.volume.drawing import VolumeRenderer
from flipbook_addon.volume.flow import Flow
from flipbook_addon.volume.matrices import scaling
from flipbook_addon.volume.scene import SKY_WAYS, Lamp, Scene, Sun, Surfaces
from flipbook_addon.volume.shader import FORMULAS, GridLookup, Place, Shader, Table, formula
from flipbook_addon.volume.solids import DistanceField, Solid

pytestmark = pytest.mark.linux

# The choices of the formulas that have any, after their inputs.
CHOICES = {"part": [1], "gradient": [1], "wave": [0, 1, 0], "noise": [3, 0, 1, 0]}
CHOICES["voronoi"] = [3, 0, 0, 1, 1, 0]


class Recorder(gpu.Gpu):
    """Lists the kernels that a picture takes, and runs none."""

    def __init__(self):
        self._numbers, self._made, self._sizes, self.kernels = itertools.count(), [], {}, {}

    def _tell(self, name, number, contents=None, *_):
        self._sizes[number] = contents if name == "buffer" else None

    def read(self, buffer):
        return np.zeros(self._sizes[buffer.number] // 4, np.float32)

    def run(self, kernel, *_):
        self.kernels[kernel] = None


def every_formula():
    total = Table([(0, 0.5, 1)] * 257, Place("object"))
    for name, text in FORMULAS.items():
        slots = {field for _, field, _, _ in Formatter().parse(text) if field}
        choices = CHOICES.get(name, [])
        term = formula(name, *[Place("world")] * (len(slots) - len(choices)), choices=choices)
        total = formula("add", total, term)
    return formula("multiply", total, GridLookup("smoke"))


def every_kernel():
    """Those of a scene with every feature on, and of one with all of them off."""
    painter, view = VolumeRenderer(device := Recorder()), camera(8)
    plain, term, white = smoke_of(ball(1, side=8)), every_formula(), np.ones(3)
    rich = replace(plain, shader=Shader(term, term, term), late=plain.early, flow=Flow.of([]))
    ends = np.array([[-1.0] * 3, [1.0] * 3])
    solids = [Solid(DistanceField.around(ends, lambda p: np.clip(p, *ends)), np.eye(4))]
    lamps = [Lamp("point", scaling(1, 9 * white), white, (size, size)) for size in (0, 9)]
    suns, even = [Sun(white / 3**0.5, white)] * 2, np.ones((8, 8), np.float32)
    scene = Scene([rich], suns, lamps, np.ones_like(SKY_WAYS), 0, 1, solids, solids)
    painter.draw(scene, view, ["six-way", "light"], Surfaces(even, even, even[..., None] * white))
    painter.draw(Scene([plain]), view)
    painter.motion(Scene([replace(plain, flow=rich.flow)]), view)
    for pattern in ("noise", "voronoi"):
        adapters._knows(device, pattern)
    return list(device.kernels)


def succeeds(*words):
    result = run(*words)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_every_kernel_translates_to_hlsl_and_metal(tmp_path):
    kernels = every_kernel()
    assert {file for each in kernels for file in each.files} == {
        path.stem for path in gpu.KERNELS.iterdir()
    }
    for number, kernel in enumerate(kernels):
        stem = tmp_path / f"{kernel.files[-1]}_{number}"
        wgsl, spirv, hlsl = (stem.with_suffix(each) for each in (".wgsl", ".spv", ".hlsl"))
        wgsl.write_text(kernel.wgsl)
        succeeds(os.environ["TINT"], wgsl, "-o", spirv)
        assert "kernel void" in succeeds("spirv-cross", spirv, "--msl", "--msl-version", 20100)
        succeeds("spirv-cross", spirv, "--hlsl", "--shader-model", 51, "--output", hlsl)
        check_with_slang(hlsl.read_text())
