"""How each picture in the docs is made. scripts/pictures.py runs this in a scratch folder."""

from __future__ import annotations

import json
import shutil
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from benchmark_cases import film
from benchmark_runs import measured, scene
from godot_project import in_a_window, make_project, render
from outside import FLIPBOOK, ROOT, install_extension, run
from reference import Book, composite, decode_srgb
from window import blender_window, until

PICTURES = ROOT / "docs/pictures"


def captioned(frames: dict[str, Any]) -> Any:
    """Premultiplied frames side by side over a dark gray, as 8-bit BGR."""
    tiles = []
    for caption, frame in frames.items():
        shown = np.rint(composite(frame, 0.03)[..., ::-1] * 255).astype(np.uint8)
        tile = np.pad(shown, ((0, 24), (1, 1), (0, 0)), constant_values=24)
        font = cv2.FONT_HERSHEY_SIMPLEX, 0.45, (230, 230, 230), 1, cv2.LINE_AA
        tiles.append(cv2.putText(tile, caption, (6, len(tile) - 8), *font))
    return np.hstack(tiles)


@cache
def demo(name: str = "explosion") -> Book:
    measured(*FLIPBOOK, "demo", name, "--out", "flipbooks")
    return Book(f"flipbooks/{name}.flipbook.json")


def slow_motion() -> None:
    book = demo()
    for index, position in enumerate(np.arange(2, 8, 0.125)):
        frames = {
            "No blending": book.cell(int(position)),
            "Cross-fade": book.cell(position, moving=False),
            "Motion vectors": book.cell(position),
        }
        cv2.imwrite(f"slow_{index:02}.png", captioned(frames))
    options = ["+dither", "-colors", 64, "-layers", "optimize"]
    run("convert", "-delay", 6, "slow_*.png", *options, PICTURES / "slow_motion.gif", check=True)


def distance_field() -> None:
    book, size = demo("splash"), (320, 320)
    frames = {"64 px cells, by alpha": book.cell(6.5, size), "By distance": book.cut_out(6.5, size)}
    cv2.imwrite(str(PICTURES / "distance_field.png"), captioned(frames))


def day_and_night() -> None:
    book, folder = demo("fire"), Path("game").absolute()
    make_project(folder, {"demo": book})
    view = {"scene": f"{book.scenes}_3d.tscn", "size": 400, "span": 5, "fov": 30, "phase": 0.62}
    view |= {"eye": (0.4, 0.1, 1.6), "target": (0, 1.7, 0), "ground": 0, "shadows": True}
    lights = {
        "By day": {"sun": (1, 1, 0.6), "energy": 2.5, "ambient": 0.45, "gray": 0.45, "fog": 0.03},
        "By night": {"lamp": (-0.4, 0.45, 0.1), "energy": 2, "ambient": 0.004, "gray": 0.003},
    }
    shots = render(folder, "forward_plus", [view | light for light in lights.values()])
    frames = (np.dstack([decode_srgb(shot), np.ones(shot.shape[:2])]) for shot in shots)
    picture = captioned(dict(zip(lights, frames, strict=True)))
    cv2.imwrite(str(PICTURES / "day_and_night.png"), picture)


def in_godot(books: dict[str, Book], phases: list[float], side: int) -> Any:
    """Return (phases, day and night, books, side, side, 3) as 8-bit BGR."""
    make_project(folder := Path("starters").absolute(), books)
    lights = [
        {"sun": (1, 1, 0.7), "energy": 2.2, "ambient": 0.3, "gray": 0.4},
        {"sun": (-1, 0.5, -0.1), "energy": 0.35, "ambient": 0.01, "gray": 0.006},
    ]

    def shot(book: Book) -> dict[str, Any]:
        window, meters, pivot = (np.array(book.data[k]) for k in ("window", "frame_size", "pivot"))
        right, down = ((window[:2] + window[2:]) / 2 - pivot) * meters
        span = max((window[2:] - window[:2]) * meters)
        return {"scene": f"{book.scenes}_3d.tscn", "span": span, "target": (right, -down, 0)}

    shots = [
        shot(book) | light | {"size": side, "phase": phase}
        for phase in phases
        for light in lights
        for book in books.values()
    ]
    drawn = np.rint(255 * np.array(render(folder, "forward_plus", shots))[..., ::-1])
    return drawn.astype(np.uint8).reshape(len(phases), 2, len(books), side, side, 3)


def starters() -> None:
    order = "fireball", "campfire", "column", "puff", "dust", "muzzle", "slash"
    frames = in_godot({name: demo(name) for name in order}, [n / 60 for n in range(60)], 200)
    for index, frame in enumerate(frames):
        cv2.imwrite(f"starters_{index:02}.png", np.vstack(list(map(np.hstack, frame))))
    options = ["-delay", 4, "starters_*.png", "-quality", 80, "-loop", 0]
    run("convert", *options, PICTURES / "starters.webp", check=True)


def particles() -> None:
    books, folder = (
        {name: demo(name) for name in ("lick", "wisp", "embers")},
        Path("crowd").absolute(),
    )
    make_project(folder, books)
    shutil.copy(Path(__file__).with_name("godot_particles.gd"), folder / "project")

    def part(name: str, kind: str, y: float) -> dict[str, Any]:
        return {"scene": f"{books[name].scenes}_{kind}.tscn", "y": y}

    campfire = {"height": 1.1, "distance": 4.2, "pitch": 0.2, "logs": 3, "frames": [78]}
    campfire["parts"] = [part("lick", "stream", 0.2), part("wisp", "stream", 0.7)]
    explosion = {"height": 2.4, "distance": 10, "pitch": 0.2, "frames": [9, 20]}
    explosion["parts"] = [part("embers", "burst", 1.6)]
    shots = [each | {"day": day} for day in (True, False) for each in (campfire, explosion)]
    (folder / "project/shots.json").write_text(json.dumps(shots))
    in_a_window(folder, "forward_plus", "--fixed-fps", 30, "-s", "godot_particles.gd")
    rows: Any = ([cv2.imread(f"{folder}/shot_{row + n}.png") for n in range(3)] for row in (0, 3))
    cv2.imwrite(
        str(PICTURES / "particles.webp"),
        np.vstack(list(map(np.hstack, rows))),
        [cv2.IMWRITE_WEBP_QUALITY, 88],
    )


def start() -> None:
    variables = install_extension(Path("blender"))
    with blender_window(scene("scenes.stage()"), Path.cwd(), variables, smooths=True) as window:
        window.add_effect("Fireball")
        left, top, width, _ = window.bounds("UI")
        picture = window.screenshot()[top : top + 620, left : left + width]
        cv2.imwrite(str(PICTURES / "start.png"), picture)


def fire_opacity() -> None:
    book, frames = demo("fire"), {}
    for opacity in (1, 0.5, 0):
        card = book.styled(5, (240, 320), (1, 1, 1), fire_opacity=opacity)
        frames[f"Fire opacity {opacity}"] = card + (1 - card[..., 3:]) * (0.24, 0.49, 0.89, 1)
    cv2.imwrite(str(PICTURES / "fire_opacity.png"), captioned(frames))


def panel() -> None:
    variables = install_extension(Path("blender"))
    with blender_window(scene("scenes.stage()"), Path.cwd(), variables, smooths=True) as window:
        window.add_effect("Fireball")
        window.click(0.5, 48)
        until(lambda: window.ask("job().status.manifests != [] and not job().is_running()"), 300)
        window.click(0.5, 80)
        window.send("key", "Escape")
        window.ask("scene().frame_set(round(scene().frame_end * 0.23))", "0")
        left, top, width, height = window.bounds("UI")
        until(lambda: (window.screenshot()[top:, 100 : left - 100, 2] > 240).sum() > 3000)
        time.sleep(5)
        cv2.imwrite(
            str(PICTURES / "panel.png"), window.screenshot()[top : top + height, : left + width]
        )


def blur_modes() -> None:
    blend = scene("scenes.dice(last=9, samples=96).render.resolution_percentage = 250")
    trail = {"blur": "scene", "shutter": 900, "shutter_position": "trailing"}
    modes: dict[str, dict[str, Any]] = {
        "none": {},
        "scene": {"blur": "scene", "shutter": 360},
        "objects": {"blur": "objects", "shutter": 360},
        "fading trail": trail | {"shutter_shape": "fading"},
        "sharp over a trail": trail | {"peak_opacity": 1},
        "echo": {"echo": "blend"},
    }
    frames = {name: film(blend, frames="5-6", **options)[1][1] for name, options in modes.items()}
    cv2.imwrite(str(PICTURES / "blur_modes.png"), captioned(frames))


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    recipes = slow_motion, distance_field, day_and_night, fire_opacity, panel, blur_modes
    for recipe in (*recipes, starters, particles, start):
        if recipe.__name__ in sys.argv[1:] or not sys.argv[1:]:
            recipe()
