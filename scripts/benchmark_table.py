"""Every kind of job, small and large, through each interface, beside its unavoidable work."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmark_runs import Run, cells_alone, flipbook, measured, scene
from benchmark_smoke import drawn_smoke
from benchmark_video import write_clip
from outside import install_extension

PANEL = """
import bpy
from bl_ext.user_default.flipbook.blender import properties
from bl_ext.user_default.flipbook.spec.settings import OPTIONS
book, options = bpy.context.scene.flipbook.active, {options!r}
properties.store(book, {{name: OPTIONS[name].accept(value) for name, value in options.items()}})
book.out, book.source = {out!r}, {source!r}
assert bpy.ops.flipbook.{command}() == {{"FINISHED"}}
"""
READ = """
import cv2, pathlib, sys
for each in pathlib.Path(sys.argv[1]).iterdir(): cv2.imread(each, -1)
"""
DECODE = """
import av, sys
(clip := av.open(sys.argv[1])).streams.video[0].thread_type = "AUTO"
for _ in clip.decode(): pass
"""
CLOUD = """
puff, _ = scenes.cloud(last=31, samples=16), scenes.sun()
scenes.animate(puff, "rotation_euler", lambda frame: (0, 0, frame / 30))
"""


class Job(NamedTuple):
    name: str
    source: Callable[[bool], Path]  # Given whether it is the large one.
    options: dict[str, Any]


def _frames(is_large: bool) -> Path:
    return drawn_smoke(*((151, 320) if is_large else (31, 160)))


def _clip(is_large: bool) -> Path:
    if not (path := Path(f"clip_{is_large}.mp4")).exists():
        write_clip(path, 3 if is_large else 1)
    return path


def _dice(engine: str) -> Callable[[bool], Path]:
    code = f"scene = scenes.dice(last=31, samples=16, engine={engine!r})"
    return lambda _: scene(f"{code}\nscene.world = bpy.data.worlds.new('Sky')")


JOBS = [
    Job("Pack frames", _frames, {}),
    Job("Pack a loop", _frames, {"loop": True}),
    Job("Pack a distance field", _frames, {"sdf": True}),
    Job("Pack into 256 KB for Godot", _frames, {"memory": "256KB", "engine": "godot"}),
    Job("Pack 4K video", _clip, {}),
    Job("Bake in Cycles", _dice("cycles"), {}),
    Job("Bake in EEVEE", _dice("eevee"), {}),
    Job("Bake with blur", _dice("cycles"), {"blur": "objects"}),
    Job("Bake two views", _dice("cycles"), {"views": 2}),
    Job("Bake lit smoke", lambda _: scene(CLOUD), {"renderer": "voxel", "lit": True}),
]


def _unavoidable(source: Path, side: int, count: int, options: dict[str, Any]) -> float:
    """Return the seconds that it takes to read each frame once, or to render only the cells."""
    if source.suffix != ".blend":
        return measured(sys.executable, "-c", READ if source.is_dir() else DECODE, source).seconds
    if "renderer" in options:  # Not every Blender draws volumes, so these are our own plain frames.
        plain = {"renderer": "voxel", "cell": side, "frames": f"1-{count}"}
        return flipbook("bake", source, output="sequence", **plain).seconds
    return cells_alone(source, range(1, count + 1), side).seconds * options.get("views", 1)


def _through_each(source: Path, options: dict[str, Any], extension: Any) -> list[Run]:
    """Return the runs of the command line, the Python API and the panel."""
    command, out = "bake" if source.suffix == ".blend" else "pack", str(Path("out").absolute())
    call = f"from flipbook_addon import api; api.{command}({str(source)!r}, out='out', **{options})"
    given = str((min(source.iterdir()) if source.is_dir() else source).absolute())
    press = PANEL.format(options=options, out=out, source=given, command=command)
    opened = [source] * (command == "bake")
    blender = os.environ["BLENDER"], "-b", *opened, "--python-exit-code", 1, "--python-expr", press
    return [
        flipbook(command, source, **options),
        measured(sys.executable, "-c", call),
        measured(*blender, env=extension),
    ]


def table() -> None:
    """Each job in 3x3 cells of 64 px, and in 5x5 of 128: its seconds, and its peak MiB."""
    extension = install_extension(Path("blender"))
    for job in JOBS:
        for is_large, across, side in ((False, 3, 64), (True, 5, 128)):
            # In a process of its own, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as apart:
                is_drawn = job.source in (_frames, _clip)
                source = (
                    apart.submit(job.source, is_large).result()
                    if is_drawn
                    else job.source(is_large)
                )
            options = {"grid": f"{across}x{across}"} | job.options
            options |= {} if "memory" in options else {"cell": side}
            runs = _through_each(source, options, extension)
            figures = [
                *(run.seconds for run in runs),
                _unavoidable(source, side, across**2, options),
            ]
            row = [job.name, "large" if is_large else "small", *(f"{n:.1f}" for n in figures)]
            print(f"| {' | '.join(row)} | {runs[0].mebibytes:.0f} |", flush=True)
