"""The benchmark's cases. scripts/benchmark.py runs this in a scratch folder."""

from __future__ import annotations

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from benchmark_baselines import plain_flow_packer, with_plain_flow
from benchmark_fire import CAMPFIRE, QUICK_SMOKE, ghosting
from benchmark_particles import frame_times
from benchmark_runs import Run, cells_alone, flipbook, measured, result, scene
from benchmark_smoke import drawn_smoke, simulated_smoke
from benchmark_starters import UNBAKED_SMOKE, seconds_to_look
from benchmark_table import DECODE, table
from benchmark_video import write_clip
from books import png
from gpu_reader import memory_taken, shipped
from outside import FLIPBOOK, blender, blender_script, install_extension, run
from reference import Book, composite, likeness, load_frame

from flipbook_addon.spec.effects import STARTERS


def compare(label: str, ours: Run, baseline: Run, baseline_name: str) -> None:
    ratio = ours.seconds / baseline.seconds
    print(
        f"{label}: {ours.seconds:.1f} s, {ratio:.2f} x {baseline_name} ({baseline.seconds:.1f} s)"
    )


DEMO = """
from flipbook_addon.effects import explosion
explosion.LAST_FRAME = 64
explosion.build()
bpy.context.scene.cycles.samples = 128
"""


def bake() -> None:
    """The demo in Cycles, in 8x8 cells of 128 px, against rendering those 64 frames."""
    blend = scene(DEMO)
    baseline = cells_alone(blend, range(1, 65), 128)
    for crop in ("none", "auto"):
        compare(f"crop {crop}", flipbook("bake", blend, cell=128, crop=crop), baseline, "the cells")
    chosen = flipbook("bake", blend, atlas=512, grid="auto")
    grid = f"{result().columns}x{result().rows}"
    compare("--grid auto", chosen, flipbook("bake", blend, atlas=512, grid=grid), grid)


def eevee() -> None:
    """Dice in EEVEE, in 4x4 cells of 128 px, against rendering those 16 frames."""
    code = "scene = scenes.dice(last=61, samples=64, engine='eevee')"
    blend = scene(f"{code}\nscene.world = bpy.data.worlds.new('Sky')")
    baseline = cells_alone(blend, range(1, 62, 4), 128)
    compare("defaults", flipbook("bake", blend, cell=128, grid="4x4"), baseline, "the cells")


def pack() -> None:
    """253 frames of smoke into 8x8 cells, against a plain optical-flow packer."""
    for size, qualities in ((256, ("draft", "standard", "best")), (512, ("standard",))):
        folder = drawn_smoke(253, size)
        runs = {name: flipbook("pack", folder, cell=size, quality=name) for name in qualities}
        # In a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as apart:
            baseline = Run(apart.submit(plain_flow_packer, folder).result(), 0, 1)
        for name, ours in runs.items():
            compare(f"{name}, {size} px ({ours})", ours, baseline, "plain flow")


def effects(size: int, samples: int) -> Iterator[tuple[str, Path, list[Any]]]:
    """For dice and for smoke: its name, a folder of every other frame, and the frames between."""
    cells_alone(scene(f"scenes.dice(last=121, samples={samples})"), range(1, 122), size)
    for label, folder in (("dice", Path("cells")), ("smoke", simulated_smoke(size))):
        paths, given = sorted(folder.iterdir()), Path(f"given_{label}_{size}")
        given.mkdir(exist_ok=True)
        for number in range(0, 121, 2):
            shutil.copy(paths[number], given / f"f_{number:04}.png")
        yield label, given, [load_frame(path) for path in paths[1::2]]


def score(book: Book, truth: list[Any], **how: Any) -> float:
    return likeness([book.frame(t, truth[0].shape[:2], **how) for t in range(1, 121, 2)], truth)


def quality() -> None:
    """Dice and smoke in 4x4 cells of 128 px, scored on frames that the packer never saw."""
    for label, given, truth in effects(128, 32):
        flipbook("pack", given, grid="4x4", crop="none", quality="draft")
        print(f"{label}, cross-fade: {score(result(), truth, moving=False):.1f} dB")
        print(f"{label}, optical flow: {score(with_plain_flow(result(), given), truth):.1f} dB")
        for level, layout in (("draft", "single"), ("standard", "single"), ("best", "dual")):
            flipbook("pack", given, grid="4x4", crop="none", quality=level, motion_layout=layout)
            print(f"{label}, {level}, {layout}: {score(result(), truth):.1f} dB")
        _engine_costs(label, given, truth)


def _engine_costs(label: str, given: Path, truth: list[Any]) -> None:
    flipbook("pack", given, grid="4x4")
    plain = result()
    flipbook("pack", given, grid="4x4", format="dds")
    compressed, vectors_only = result(), result()
    vectors_only.color = plain.color
    changes = {
        "unclamped": score(plain, truth, clamp=False),
        "BC5": score(vectors_only, truth),
        "BC5 and BC7": score(compressed, truth),
    }
    usual = score(plain, truth)
    print(f"{label}:", ", ".join(f"{k} {v - usual:+.2f} dB" for k, v in changes.items()))


def budget() -> None:
    """Dice and smoke of 256 px in an atlas of 384, scored at 256 px on frames never seen."""
    ways: dict[str, dict[str, str]] = {
        "fitted vectors": {"grid": "4x4", "texels": "averaged"},
        "fitted texels": {"grid": "4x4"},
        "automatic grid": {"grid": "auto"},
        "times and windows": {"grid": "auto", "timing": "auto", "crop": "follow"},
    }
    for label, given, truth in effects(256, 16):
        flipbook("pack", given, atlas=384, grid="4x4", texels="averaged", quality="draft")
        print(f"{label}, optical flow: {score(with_plain_flow(result(), given), truth):.1f} dB")
        for way, options in ways.items():
            cost, book = flipbook("pack", given, atlas=384, **options), result()
            played, told = score(book, truth), book.data["quality"]["played"]
            grid = f"{book.columns}x{book.rows}"
            print(f"{label}, {way}: {played:.1f} dB (told {told}), {grid}, {cost.seconds:.1f} s")


def memory() -> None:
    """The same two in 128 KB, scored after another encoder has compressed them."""
    varying = {"timing": "auto", "crop": "follow", "alpha": "premultiplied"}
    ways: dict[str, dict[str, Any]] = {
        "uncompressed": {"atlas": 140, "grid": "auto"},
        "atlas of 280": {"atlas": 280, "grid": "auto", "engine": "godot"},
        **{each: {"memory": "128KB", "platform": each} for each in ("desktop", "mobile")},
        "packed": {"memory": "128KB", "engine": "godot"},
    }
    for label, given, truth in effects(256, 16):
        for name, options in ways.items():
            cost, book = flipbook("pack", given, **options, **varying), result()
            chosen = (
                f"{book.columns}x{book.rows}, {book.data['gpu']}, {memory_taken(book) >> 10} KB"
            )
            played = score(shipped(book), truth)
            print(f"{label}, {name}: {played:.1f} dB, {chosen}, {cost.seconds:.1f} s")


BULLET = """
scene = scenes.stage(last=2, samples=32)
scene.render.resolution_x = scene.render.resolution_y = 128
def marble(g):
    place = g.node("TexCoord").outputs["Object"]
    for _ in range(12):
        inputs = {"Vector": place, "Scale": 0.05, "Detail": 8, "Roughness": 0.2}
        noise = g.node("TexNoise", inputs=inputs)
        place = g.vector("MULTIPLY_ADD", noise.outputs["Color"], 4, place)
    return g.node("Emission", inputs={0: noise.outputs["Color"]})
scenes.shape("ball", 60, scenes.shader(marble), (0, 40, 0))
scenes.glide(scenes.shape("ball", 2, scenes.glowing((1, 0.2, 0)), (-16, -20, 0)), right=32)
"""


def film(blend: Path, **options: Any) -> tuple[Run, Any]:
    cost = flipbook("bake", blend, output="sequence", **options)
    return cost, np.array([load_frame(p) for p in sorted(Path("out/case_frames").iterdir())])


def blur() -> None:
    """A small fast ball before a costly still one, scored along the streak and as a whole."""
    truth = film(
        scene(BULLET + "scene.cycles.samples, scene.cycles.seed = 384, 5"),
        blur="scene",
        subframes=96,
        shutter=360,
    )[1]
    blend = scene(BULLET)
    print(f"sharp: {film(blend)[0].seconds:.1f} s")
    for mode, count in (("scene", 0), ("scene", 12), ("objects", 0), ("objects", 12)):
        cost, frames = film(blend, blur=mode, shutter=360, subframes=count)
        whole, streak = (likeness(frames[:, r], truth[:, r]) for r in (slice(None), slice(61, 67)))
        print(
            f"{mode}, {count or 'counted'}: {cost.seconds:.1f} s, {whole:.1f} and {streak:.1f} dB"
        )


ROTOR = """
scene, _ = scenes.stage(last=16, samples=SAMPLES), scenes.sun(energy=4)
bpy.ops.mesh.primitive_torus_add(major_radius=25, minor_radius=5, rotation=(1.5708, 0, 0))
bpy.context.object.data.materials.append(scenes.mottled(kind="BsdfDiffuse"))
blade = scenes.shape("cube", LENGTH, scenes.matte((0.8, 0.2, 0.1)), (0, -12, 0))
blade.scale = 1, 0.1, 0.15
scenes.animate(blade, "rotation_euler", lambda frame: (0, frame * 18 / LENGTH, 0))
"""


def rotor() -> None:
    """A rotor that spins in a still ring, in 4x4 cells: per-object blur against the scene's."""
    for cell, samples, length in ((128, 64, 30), (256, 8, 12)):
        blend = scene(f"SAMPLES, LENGTH = {samples}, {length}{ROTOR}")
        whole, apart = (
            flipbook("bake", blend, grid="4x4", cell=cell, blur=mode)
            for mode in ("scene", "objects")
        )
        compare(f"{cell} px, {samples} samples", apart, whole, "--blur scene")


EMBERS = """
from flipbook_addon.blender import properties
from flipbook_addon.effects import catalog
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
properties.register()
properties.store(bpy.context.scene.flipbook.active, catalog.build("embers", bpy.context.scene))
"""


def again() -> None:
    """Ember Puff, baked again after one change, against its first bake."""
    words = [*FLIPBOOK, "bake", scene(EMBERS), "--out=out", "--name=embers"]
    first = measured(*words)
    for change in (
        "--engine=godot",
        "--engine=unity",
        "--memory=128KB",
        "--memory=512KB",
        "--loop",
    ):
        compare(change, measured(*words, change, keeps_renders=True), first, "the first")


FENCE = """
scene = scenes.stage(last=16, samples=256)
scene.render.resolution_x = scene.render.resolution_y = 128
scene.camera.data.type, scene.cycles.filter_width = "PERSP", 1
scenes.shape("ball", 14, location=(0, -20, 0))
for x in range(-64, 65, 4):
    wire = scenes.shape("square", 160, scenes.glowing(), (x, 60, 0))
    wire.scale.x, wire.rotation_euler.y = 0.003, 0.05
    scenes.glide(wire, right=0.23)
"""


def jitter() -> None:
    """Thin wires that drift behind a ball in focus: their flicker, and their size as MPEG-4."""
    blend = scene(FENCE)
    for pattern in ("none", "toggle", "disc"):
        shown = composite(film(blend, jitter=pattern, focus_object="ball")[1], 0.3)
        # Steady motion changes a pixel steadily, so the second difference is the flicker.
        flicker = 255 * np.sqrt(np.mean(np.diff(shown, 2, axis=0) ** 2))
        video = cv2.VideoWriter("film.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 240, (128, 128))
        for frame in shown:
            video.write(np.rint(frame * 255).astype(np.uint8))
        video.release()
        print(f"{pattern}: flicker {flicker:.1f} levels, {Path('film.mp4').stat().st_size} bytes")


SIX_WAY_LIKENESS = """
import cards, reference
from flipbook_addon.blender.nodes.material import follow_sun
book, found = reference.Book("out/case.flipbook.json"), {}
for direction in ((1, 0, 0), (1, 1, 1), (-1, 1, -1)):
    bpy.ops.wm.open_mainfile(filepath="scene.blend")
    bpy.data.objects.remove(bpy.data.objects["Sun"])
    bpy.context.scene.render.resolution_percentage = 100
    scenes.sun_from(direction, 8)
    truth = scenes.light_of(1, Path.cwd())
    cards.show(book, variant="six-way")
    follow_sun(bpy.data.materials["case Six-Way"], scenes.sun_from(direction, 8))
    found[direction] = f"{reference.likeness(scenes.light_of(1, Path.cwd()), truth):.1f} dB"
print("likeness", found, "likeness")
"""


def six_way() -> None:
    """A turning puff of smoke in 4x4 cells of 64 px, against its color bake."""
    blend = scene(
        "puff = scenes.cloud(last=61, samples=256); scenes.sun()\n"
        "scenes.animate(puff, 'rotation_euler', lambda frame: (0, 0, frame / 30))"
    )
    for quality in ("draft", "standard"):
        options = {"grid": "4x4", "cell": 64, "quality": quality, "crop": "none"}
        color = flipbook("bake", blend, **options)
        compare(quality, flipbook("bake", blend, passes="six-way", **options), color, "color alone")
    print(blender_script(SIX_WAY_LIKENESS).split("likeness")[1].strip())


def loop() -> None:
    """Two simulated fires of 96 frames, looped, against a cut at their very ends."""

    def frames(folder: str) -> list[Any]:
        return [load_frame(path) for path in sorted(Path(folder, "case_frames").iterdir())]

    for name, code in (("campfire", CAMPFIRE), ("Quick Smoke", QUICK_SMOKE)):
        blend, options = scene(code), {"loop": True, "cell": "192x256", "quality": "draft"}
        flipbook("bake", blend, renderer="voxel", output="sequence", cell="192x256", out="true")
        flipbook("pack", "true/case_frames", output="sequence", out=name, **options)
        true, plain = frames("true"), frames(name)
        print(f"{name}, cut at its ends: {ghosting(plain, true, 0, len(true) - 1 - len(plain))}")
        flipbook("pack", "true/case_frames", grid="12x8", crop="none", **options)
        for way in ("in 2D", "in 3D"):
            if way == "in 3D":
                flipbook("bake", blend, renderer="voxel", grid="2x1", crop="none", **options)
                grid = f"{result().data['period']:g}x1"
                flipbook("bake", blend, renderer="voxel", grid=grid, crop="none", **options)
            book = result()
            cells = [book.cell(index) for index in range(len(book.times))]
            found = ghosting(cells, true, round(book.times[0]) - 1, round(book.data["dissolve"]))
            print(f"{name}, best match {way}: {found}", flush=True)


def large() -> None:
    """2,500 frames into an 8192 px atlas, against 157 frames into one a sixteenth of the size."""
    usual = flipbook("pack", drawn_smoke(157, 256), grid="8x8")
    ours = flipbook("pack", drawn_smoke(2500, 256), grid="32x32")
    compare(f"large ({ours})", ours, usual, "the usual size")
    png(Path("huge_8x8.png"), np.zeros((1, 1), np.uint8), 6, size=(100_000, 100_000))
    started = time.perf_counter()
    refusal = run(*FLIPBOOK, "pack", "huge_8x8.png").stderr.strip()
    print(f"{time.perf_counter() - started:.2f} s to say: {refusal}")


def video() -> None:
    """Ten seconds and a minute of 4K, beside decoding them alone."""
    for seconds in (10, 60):
        with ProcessPoolExecutor(1) as apart:
            apart.submit(write_clip, clip := Path(f"clip_{seconds}.mp4"), seconds).result()
        alone = measured(sys.executable, "-c", DECODE, clip)
        print(f"  {seconds} s: {flipbook('pack', clip)}; decoding alone: {alone}", flush=True)


def starters() -> None:
    """Each starter effect, from an empty cache to its Godot folder."""
    for name in STARTERS:
        run = measured(*FLIPBOOK, "demo", name, "--out", "out")
        book = Book(f"out/{name}.flipbook.json")
        played, plain, lit = map(book.data["quality"].get, ("played", "cross_fade", "lit"))
        sizes = f"{book.data['memory'] >> 10} KB"
        print(f"  {name}: {run}; {played} dB, cross-fade {plain}, lit {lit}; {sizes}", flush=True)


def particles() -> None:
    """A frame of 1,000 particles in Godot, beside its stock particle material."""
    frame_times()


def live() -> None:
    """From a change of material to its picture in the panel, at 256 px."""
    seconds_to_look(scene(UNBAKED_SMOKE))


def enable() -> None:
    """Enabling the installed extension for the first time in a session, beside Node Wrangler."""
    variables = install_extension(Path("blender"))
    for module in ("bl_ext.user_default.flipbook", "node_wrangler"):
        code = (
            f"import addon_utils, time; t = time.perf_counter(); addon_utils.enable({module!r},"
            " default_set=True); print('took', round(1000 * (time.perf_counter() - t)))"
        )
        runs = [
            blender("-b", "--factory-startup", "--python-expr", code, env=variables) for _ in "ab"
        ]
        print(f"{module}: {runs[-1].stdout.split('took ')[1].split()[0]} ms")


CASES: dict[str, Callable[[], None]] = {
    case.__name__: case
    for case in (
        table,
        again,
        rotor,
        quality,
        budget,
        memory,
        pack,
        bake,
        eevee,
        blur,
        jitter,
        six_way,
        loop,
        large,
        video,
        starters,
        particles,
        live,
        enable,
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(CASES):
        sys.exit(f"There is no case '{unknown.pop()}'. Choose from {', '.join(CASES)}.")
    for name in sys.argv[1:] or CASES:
        print(f"{name}: {CASES[name].__doc__}", flush=True)
        # Each in a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as apart:
            apart.submit(CASES[name]).result()
