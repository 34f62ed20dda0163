"""What denoising costs and gains, on the official Windows build. scripts/benchmark.py runs this."""

from __future__ import annotations

import shutil
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bpy

bpy.utils.expose_bundled_modules()

import scenes  # noqa: E402
from outside import end_at_once  # noqa: E402
from reference import likeness  # noqa: E402

from flipbook_addon.sources.scene.rendering import denoiser  # noqa: E402

HERE, BETWEEN = Path.cwd(), (18, 23, 27, 32)


def baked(path: Path, every_render: bool, **options: Any) -> tuple[Any, float]:
    """With `every_render`, Cycles denoises each render as the scene says, and that is all."""
    shutil.rmtree(HERE / "cache", ignore_errors=True)
    prepare = (lambda *_, **__: lambda picture: picture) if every_render else denoiser.prepare
    started = time.perf_counter()
    with patch.object(denoiser, "prepare", prepare):
        book = scenes.bake_file(path, cache=HERE / "cache", **options)
    return book, time.perf_counter() - started


def soft_dice(samples: int) -> Any:
    scene = scenes.dice(last=40, samples=samples)
    scene.objects["Sun"].data.angle, scene.cycles.use_denoising = 1, True
    return scene


def smoke(samples: int) -> Any:
    return scenes.cached_smoke(HERE, samples=samples)


def clean(scene: Any) -> Any:
    scene.cycles.use_denoising, scene.cycles.seed = False, 7
    return scenes.save(HERE, "clean")


def main() -> None:
    flipbook = {"frames": "16-34", "quality": "standard"}
    for build in (soft_dice, smoke):
        clean(build(256))
        truth = [scenes.press_f12(frame, HERE) for frame in BETWEEN]
        build(16)
        path = scenes.save(HERE)
        for every_render in (True, False):
            book, seconds = baked(path, every_render, **flipbook)
            played = likeness([book.frame(frame) for frame in BETWEEN], truth)
            print(
                f"{build.__name__}, every render {every_render}: {seconds:.1f} s, {played:.2f} dB"
            )
    blurred = {"frames": "16-34", "grid": "2x1", "blur": "scene", "subframes": 8, "shutter": 90}
    truth = baked(clean(soft_dice(1024)), False, **blurred)[0]
    soft_dice(32)
    path = scenes.save(HERE)
    for every_render in (True, False):
        book, seconds = baked(path, every_render, **blurred)
        score = likeness(*([each.cell(0), each.cell(1)] for each in (book, truth)))
        print(f"blur, every render {every_render}: {seconds:.1f} s, {score:.2f} dB", flush=True)


if __name__ == "__main__":
    main()
    end_at_once(0)
