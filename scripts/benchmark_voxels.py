"""The voxel renderer's speed. scripts/benchmark.py runs this in a scratch folder."""

from __future__ import annotations

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import toolchain
from benchmark_cases import compare
from benchmark_runs import flipbook, measured
from outside import blender_script
from reference import encode_srgb
from volumes import ball, camera, painter, smoke_of

from flipbook_addon.volume.matrices import scaling
from flipbook_addon.volume.scene import SKY_WAYS, Lamp, Scene, Sun
from flipbook_addon.volume.shader import Place, Shader, formula

RELEASED = "ed27aba"  # The last commit whose renderer was NumPy.
DEMO = """
from flipbook_addon.effects import fire
fire.build()
scenes.save(Path.cwd(), "fire")
item = bpy.data.objects["Domain"]
item.modifiers[0].domain_settings.cache_type = "ALL"
with bpy.context.temp_override(object=item, active_object=item):
    bpy.ops.fluid.bake_all()
bpy.ops.wm.save_mainfile()
"""
SIMULATION = """
import numpy as np
scenes.quick_smoke(Path("fluid").absolute(), last=40, resolution=128, scale=(3, 3, 3))
scene, domain = bpy.context.scene, bpy.context.object
scene.frame_end, scene.objects["Cube"].hide_render = 40, True
scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 6.3
scene.camera.location, scene.camera.rotation_euler = (0, -10, 1), (1.5708, 0, 0)
scene.render.resolution_x = scene.render.resolution_y = 256
scene.frame_set(40)
settings = domain.evaluated_get(bpy.context.evaluated_depsgraph_get()).modifiers[0].domain_settings
np.save("density.npy", np.array(settings.density_grid[:], "f4").reshape(128, 128, 128).T)
scenes.save(Path.cwd(), "smoke")
"""
# Balls that are strewn through 512 voxels on a side, until they fill a share of it.
STREWN = """
import numpy as np, openvdb
corners = [(0, 0, 0), (7, 7, 7), *np.random.default_rng(1).permutation(list(np.ndindex(8, 8, 8)))]
ball = np.maximum(1 - np.linalg.norm(np.indices((64,) * 3) - 31.5, axis=0) / 32, 0).astype("f4")
for frame in (1, 2):
    density, flame, velocity = openvdb.FloatGrid(), openvdb.FloatGrid(), openvdb.Vec3SGrid()
    density.name, flame.name, velocity.name = "density", "flame", "vel"
    for corner in corners[: round({share} * 512**3 / np.count_nonzero(ball))]:
        place = (64 * np.array(corner) + (0, 0, 3 * frame)).tolist()
        density.copyFromArray(ball, ijk=place)
        flame.copyFromArray(ball**3, ijk=place)
        velocity.copyFromArray((ball > 0)[..., None] * np.float32([0, 0, 72]), ijk=place)
    openvdb.write(f"strewn_{{frame}}.vdb", grids=[density, flame, velocity])
print("voxels", density.activeVoxelCount())
"""
BAKE_HERE = """
import resource
flags = ["--grid=2x1", "--quality=draft", "--cache=kept{share}", "--out=out"]
assert not scenes.run("bake", "strewn_1.vdb", *flags, cell=512)[0]
print("peak", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
SUN, STRENGTH, ALBEDO, DENSITY, SIDE = np.array([0.6, -0.48, 0.64]), 10, 0.5, 15, 256
BATCHES, BATCH_SAMPLES = 8, 16


def simulated() -> Path:
    """Quick Smoke's fire and smoke at 128 voxels on every side, for 40 frames."""
    if not Path("smoke.blend").exists():
        blender_script(SIMULATION)
    return Path("smoke.blend")


def _best_of_three(work: Callable[[], Any]) -> tuple[float, Any]:
    times = []
    for _ in range(3):
        started, result = time.perf_counter(), work()
        times.append(time.perf_counter() - started)
    return min(times), result


def _path_tracer(density: Any, variant: str) -> Callable[[int, int], Any]:
    import mitsuba as mi

    mi.set_variant(variant)
    grid = mi.VolumeGrid(np.ascontiguousarray(density.T[..., None]))
    box = mi.ScalarTransform4f().translate(-1).scale(2)
    medium = {"type": "heterogeneous", "albedo": ALBEDO}
    sensor = {
        "type": "orthographic",
        "to_world": mi.ScalarTransform4f().look_at((0, -5, 0), (0, 0, 0), (0, 0, 1)),
        "film": {
            "type": "hdrfilm",
            "width": SIDE,
            "height": SIDE,
            "rfilter": {"type": "gaussian", "stddev": 0.4},
        },
    }
    scene = mi.load_dict(
        {
            "type": "scene",
            "integrator": {"type": "volpath", "max_depth": 2},
            "sensor": sensor,
            "sun": {"type": "directional", "direction": (-SUN).tolist(), "irradiance": STRENGTH},
            "smoke": {
                "type": "cube",
                "bsdf": {"type": "null"},
                "interior": medium
                | {"sigma_t": {"type": "gridvolume", "grid": grid, "to_world": box}},
            },
        }
    )
    return lambda samples, seed: np.array(mi.render(scene, spp=samples, seed=seed))[..., 0]


def mitsuba() -> None:
    """One frame under a sun, beside Mitsuba's volume path tracer with one scattering."""
    simulated()
    density, sun = DENSITY * np.load("density.npy"), Sun(SUN, np.full(3, STRENGTH))
    device, view, smoke = painter(), camera(SIDE), smoke_of(density, ALBEDO)
    ours, (picture, *_) = _best_of_three(
        lambda: device.draw(Scene([smoke_of(density, ALBEDO)], [sun]), view)
    )
    one, _ = _best_of_three(lambda: device.draw(Scene([smoke], [sun]), view))
    six, _ = _best_of_three(lambda: device.draw(Scene([smoke]), view, ["six-way"]))
    print(f"On {device.gpu.name}, with the grid already there, one sun: {1000 * one:.0f} ms")
    print(f"All six lights: {1000 * six:.0f} ms, {six / one:.2f} x that")
    for variant in ("scalar_rgb", "llvm_ad_mono"):
        render = _path_tracer(density, variant)
        render(1, 99)  # It compiles on its first run.
        started = time.perf_counter()
        batches = np.array([render(BATCH_SAMPLES, seed) for seed in range(BATCHES)])
        each, mean = (time.perf_counter() - started) / BATCHES, batches.mean(axis=0)
        # Errors are taken to sRGB by its slope. Noise falls as one over the samples.
        smooth = picture["color"][..., 0] + 0.03
        slope = (encode_srgb(smooth + 1e-4) - encode_srgb(smooth)) / 1e-4
        noise = np.mean(batches.var(axis=0, ddof=1) * slope**2)
        apart = np.mean(((picture["color"][..., 0] - mean) * slope) ** 2)
        print(f"{variant}, {BATCH_SAMPLES} samples: {each:.1f} s, {-10 * math.log10(noise):.1f} dB")
        for name, error in (("with", apart), ("without", max(apart - noise / BATCHES, 1e-9))):
            equal = each * noise / error
            print(
                f"  Ours, {name} the reference's noise: {-10 * math.log10(error):.1f} dB in"
                f" {ours:.2f} s. It needs {equal:.0f} s for that: {equal / ours:.0f} x."
            )


def demo() -> None:
    """The fire demo's scene with its simulation cached, beside the NumPy renderer."""
    blender_script(DEMO)
    subprocess.run(["git", "clone", "-q", toolchain.REPOSITORY, "released"], check=True)
    subprocess.run(["git", "-C", "released", "checkout", "-q", RELEASED], check=True)
    flags = "--renderer=voxel", "--grid=6x6", "--passes=six-way", "--out=out"

    def seconds(code: Path, name: str) -> float:
        words = [sys.executable, "-m", "flipbook_addon", "bake", "fire.blend", *flags]
        variables = {"PYTHONPATH": str(code), "MESA_SHADER_CACHE_DIR": str(Path("mesa").absolute())}
        started = time.perf_counter()
        subprocess.run(
            [*words, f"--cache={name}"], env=os.environ | variables, capture_output=True, check=True
        )
        return time.perf_counter() - started

    print(f"The first bake, which compiles: {seconds(toolchain.REPOSITORY, 'first'):.1f} s")
    for turn in range(3):
        ours, theirs = (
            seconds(toolchain.REPOSITORY, f"new{turn}"),
            seconds(Path("released").absolute(), f"old{turn}"),
        )
        print(
            f"{ours:.1f} s, {ours / theirs:.3f} x the NumPy renderer's {theirs:.1f} s", flush=True
        )


def bake() -> None:
    """A default bake with six-way, against EEVEE rendering only 64 cells of color."""
    blend = simulated()
    ours = flipbook("bake", blend, renderer="voxel", passes="six-way")
    first, both = (
        measured(os.environ["BLENDER"], "-b", blend, "-o", "//cells/", "-f", n)
        for n in ("20", "20,21")
    )
    each = both.seconds - first.seconds
    compare(
        f"bake, with {each:.0f} s for one EEVEE cell",
        ours,
        first._replace(seconds=64 * each),
        "64 of them",
    )


def sparse() -> None:
    """Smoke and fire of 512 on a side with a tenth occupied, against a hundredth."""
    for share in (0.01, 0.1):
        voxels = int(blender_script(STREWN.format(share=share)).split("voxels ")[1].split()[0])
        started = time.perf_counter()
        peak = int(blender_script(BAKE_HERE.format(share=share)).split("peak ")[1].split()[0])
        seconds = time.perf_counter() - started
        print(f"{voxels:,} voxels: {seconds:.1f} s, {peak >> 10} MiB", flush=True)


def dispatches() -> None:
    """The longest dispatch of a cloud of noise and Voronoi, of five octaves each, under lamps."""
    place, device, seconds = Place("object"), painter(), list[float]()
    octaves = 4, 0.5, 2
    noise = formula("noise", place, 0, 3, *octaves, 0, 1, 0, choices=[3, 0, 1, 0])
    cells = formula("voronoi", place, 0, 3, *octaves, 1, 1, 1, choices=[3, 0, 0, 1, 1, 0])
    density = formula("mean", formula("multiply", formula("multiply", noise, cells), 4))
    cloud = replace(smoke_of(ball(1)), shader=Shader(density, density))
    lamps = [Lamp("point", scaling(1, 4 * SUN), np.full(3, 500), (n, n)) for n in (0, 2)]
    scene = Scene([cloud], [Sun(SUN, np.ones(3))], lamps, np.ones_like(SKY_WAYS), bounces=1)
    device.draw(scene, camera(16))  # A software driver compiles as it first runs.
    gpu: Any = device.gpu
    ask, tell = gpu._ask, gpu._tell

    def timed(name: str, *arguments: Any) -> Any:
        answer = ask(name, *arguments)
        seconds.extend([answer] * (name == "timed"))
        return answer

    gpu._ask = timed
    gpu._tell = lambda name, *rest: (
        timed("timed", *rest) if name == "dispatch" else tell(name, *rest)
    )
    for side in (256, 512, 1024):
        seconds.clear()
        device.draw(scene, camera(side))
        print(
            f"{side} px: {len(seconds)} dispatches in {sum(seconds):.0f} s. The longest takes"
            f" {max(seconds) / gpu.dispatch_seconds:.1f} x its target.",
            flush=True,
        )


CASES = {case.__name__: case for case in (mitsuba, demo, bake, sparse, dispatches)}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        print(f"{name}: {CASES[name].__doc__}", flush=True)
        with ProcessPoolExecutor(1) as apart:
            apart.submit(CASES[name]).result()
