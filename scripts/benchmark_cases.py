"""The benchmark's cases. scripts/benchmark.py runs this in a scratch folder."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from books import png
from drawn import flags
from outside import FLIPBOOK, blender, blender_script, install_extension, run
from reference import Book, composite, likeness, load_frame, save_frame


class Run(NamedTuple):
    seconds: float
    mebibytes: float
    cores: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.mebibytes:.0f} MiB, {self.cores:.1f} cores busy"


def measured(*command: Any) -> Run:
    shutil.rmtree(os.environ["FLIPBOOK_CACHE"], ignore_errors=True)
    started = time.perf_counter()
    with Path("log").open("w") as log:
        child = subprocess.Popen([str(word) for word in command], stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(Path("log").read_text())
    seconds = time.perf_counter() - started
    return Run(seconds, usage.ru_maxrss / 1024, (usage.ru_utime + usage.ru_stime) / seconds)


def flipbook(command: str, source: Any, **options: Any) -> Run:
    return measured(*FLIPBOOK, command, source, *flags({"out": "out", "name": "case"} | options))


def result() -> Book:
    return Book("out/case.flipbook.json")


def scene(code: str) -> Path:
    blender_script(f"{code}\nscenes.save(Path.cwd())")
    return Path("scene.blend")


def cells_alone(blend: Path, frames: range, size: int) -> Run:
    code = f"import bpy; r = bpy.context.scene.render; r.resolution_x = r.resolution_y = {size}"
    words = ["--python-expr", code, "-o", "//cells/", "-f", ",".join(map(str, frames))]
    return measured(os.environ["BLENDER"], "-b", blend, *words)


def compare(label: str, ours: Run, baseline: Run, baseline_name: str) -> None:
    ratio = ours.seconds / baseline.seconds
    print(
        f"{label}: {ours.seconds:.1f} s, {ratio:.2f} x {baseline_name} ({baseline.seconds:.1f} s)"
    )


def bake() -> None:
    """Tumbling dice, 4x4 cells of 256 px, against rendering those 16 frames."""
    for quality, samples in (("draft", 32), ("standard", 128)):
        blend = scene(f"scenes.dice(last=121, samples={samples})")
        baseline = cells_alone(blend, range(1, 122, 8), 256)
        for crop in ("none", "auto"):
            ours = flipbook("bake", blend, grid="4x4", quality=quality, crop=crop)
            compare(f"{quality}, {samples} samples, crop {crop}", ours, baseline, "the cells alone")


def smoke_frame(time: float, size: int) -> Any:
    """A lit, billowing cloud that rises and swirls: seeded noise, moved by a smooth flow."""
    y, x = (np.indices((size, size), np.float32) + 0.5) / size - 0.5
    turn = 0.5 * time * np.exp(-8 * (x * x + y * y))
    u, v = x * np.cos(turn) - y * np.sin(turn), x * np.sin(turn) + y * np.cos(turn) + 0.2 * time
    noise = np.random.default_rng(7).random((64, 64), np.float32)
    detail = sum(
        cv2.remap(noise, u * k + 32, v * k + 32, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
        * 6
        / k
        for k in (11, 23, 47)
    )
    alpha = np.clip(3 * (detail - 7 * (x * x * 1.5 + y * y) + 0.2), 0, 1)
    return np.dstack(
        [(alpha * detail * shade).clip(0, alpha) for shade in (0.7, 0.6, 0.5)] + [alpha]
    )


def smoke(count: int, size: int) -> Path:
    folder = Path(f"smoke_{count}_{size}")
    if not folder.exists():
        folder.mkdir()
        for number in range(count):
            save_frame(folder / f"f_{number:04}.png", smoke_frame(6 * number / count, size))
    return folder


def plain_flow_packer(folder: Path, step: int = 4) -> Run:
    """What other tools do: Farneback flow through every frame, tiled and written."""
    started = time.perf_counter()
    frames: list[Any] = [cv2.imread(str(p), cv2.IMREAD_UNCHANGED) for p in sorted(folder.iterdir())]
    grays = [cv2.multiply(frame[..., 1], frame[..., 3], scale=1 / 255) for frame in frames]
    none: Any = None
    hops = [
        cv2.calcOpticalFlowFarneback(a, b, none, 0.5, 8, 15, 5, 5, 1.5, 0)
        for a, b in pairwise(grays)
    ]
    motion = np.vstack([np.sum(hops[i : i + step], axis=0) for i in range(0, len(hops), step)])
    cv2.imwrite("color.png", np.vstack(frames[::step]))
    cv2.imwrite("motion.png", cv2.convertScaleAbs(motion[..., [0, 1, 1]], alpha=8, beta=128))
    return Run(time.perf_counter() - started, 0, 1)


def pack() -> None:
    """253 frames of smoke into 8x8 cells, against a plain optical-flow packer."""
    for size, qualities in ((256, ("draft", "standard", "best")), (512, ("standard",))):
        folder = smoke(253, size)
        runs = {name: flipbook("pack", folder, cell=size, quality=name) for name in qualities}
        # In a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as apart:
            baseline = apart.submit(plain_flow_packer, folder).result()
        for name, ours in runs.items():
            compare(f"{name}, {size} px ({ours})", ours, baseline, "plain flow")


def quality() -> None:
    """Dice and smoke in 4x4 cells of 128 px, scored on frames that the packer never saw."""
    blend = scene("scenes.dice(last=121, samples=32)")
    cells_alone(blend, range(1, 122), 128)
    for label, folder in (("dice", Path("cells")), ("smoke", smoke(121, 128))):
        paths, given = sorted(folder.iterdir()), Path(f"given_{label}")
        given.mkdir()
        for number in range(0, 121, 2):
            shutil.copy(paths[number], given / f"f_{number:04}.png")
        truth = [load_frame(path) for path in paths[1::2]]
        for level, layout in (("draft", "single"), ("standard", "single"), ("best", "dual")):
            flipbook("pack", given, grid="4x4", crop="none", quality=level, motion_layout=layout)
            book = result()
            played, faded = (
                likeness([book.frame(t, moving=moving) for t in range(1, 121, 2)], truth)
                for moving in (True, False)
            )
            print(f"{label}, {level}, {layout}: {played:.1f} dB, cross-fade {faded:.1f} dB")
        _engine_costs(label, given, truth)


def _engine_costs(label: str, given: Path, truth: list[Any]) -> None:
    def score(book: Book, **how: Any) -> float:
        return likeness([book.frame(t, (128, 128), **how) for t in range(1, 121, 2)], truth)

    flipbook("pack", given, grid="4x4")
    plain = result()
    flipbook("pack", given, grid="4x4", format="dds")
    compressed, vectors_only = result(), result()
    vectors_only.color = plain.color
    changes = {
        "unclamped": score(plain, clamp=False),
        "BC5": score(vectors_only),
        "BC5 and BC7": score(compressed),
    }
    print(f"{label}:", ", ".join(f"{k} {v - score(plain):+.2f} dB" for k, v in changes.items()))


def budget() -> None:
    """Dice and smoke of 256 px in an atlas of 384, scored at 256 px on frames never seen."""
    cells_alone(scene("scenes.dice(last=121, samples=16)"), range(1, 122), 256)
    ways: dict[str, dict[str, str]] = {
        "optical flow": {"grid": "4x4", "texels": "averaged", "quality": "draft"},
        "fitted vectors": {"grid": "4x4", "texels": "averaged"},
        "fitted texels": {"grid": "4x4"},
        "automatic grid": {"grid": "auto"},
        "times and windows": {"grid": "auto", "timing": "auto", "crop": "follow"},
    }
    for label, folder in (("dice", Path("cells")), ("smoke", smoke(121, 256))):
        paths, given = sorted(folder.iterdir()), Path(f"budget_{label}")
        given.mkdir()
        for number in range(0, 121, 2):
            shutil.copy(paths[number], given / f"f_{number:04}.png")
        truth = [load_frame(path) for path in paths[1::2]]
        for way, options in ways.items():
            cost, book = flipbook("pack", given, atlas=384, **options), result()
            played = likeness([book.frame(t, (256, 256)) for t in range(1, 121, 2)], truth)
            grid = f"{book.columns}x{book.rows}"
            print(f"{label}, {way}: {played:.1f} dB, {grid}, {cost.seconds:.1f} s")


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


def large() -> None:
    """2,500 frames into an 8192 px atlas, against 157 frames into one a sixteenth of the size."""
    usual = flipbook("pack", smoke(157, 256), grid="8x8")
    ours = flipbook("pack", smoke(2500, 256), grid="32x32")
    compare(f"large ({ours})", ours, usual, "the usual size")
    png(Path("huge_8x8.png"), np.zeros((1, 1), np.uint8), 6, size=(100_000, 100_000))
    started = time.perf_counter()
    refusal = run(*FLIPBOOK, "pack", "huge_8x8.png").stderr.strip()
    print(f"{time.perf_counter() - started:.2f} s to say: {refusal}")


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
    for case in (quality, budget, pack, bake, blur, jitter, six_way, large, enable)
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(CASES):
        sys.exit(f"There is no case '{unknown.pop()}'. Choose from {', '.join(CASES)}.")
    for name in sys.argv[1:] or CASES:
        print(f"{name}: {CASES[name].__doc__}", flush=True)
        CASES[name]()
