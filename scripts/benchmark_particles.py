"""A frame of 1,000 particles in Godot, beside its stock particle material."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from godot_project import in_a_window, make_project
from outside import FLIPBOOK, run
from reference import Book

# Godot's own material plays only an even grid with one window.
LAYOUTS = {"grid": ["--grid", "4x4", "--crop", "auto"], "packed": []}


def _shots(name: str, book: Book) -> list[dict[str, Any]]:
    window = np.array(book.data["window"])
    size = ((window[2:] - window[:2]) * book.data["frame_size"]).tolist()
    shot = {
        "scene": f"{book.scenes}_particles.tscn",
        "size": size,
        "grid": (book.columns, book.rows),
    }
    found = [shot | {"name": "one particle", "amount": 1, "lit": False}] * (name == "grid")
    for label, lit in (("unlit", ""), ("lit", "_lit")):
        found += [shot | {"name": f"stock, {label}", "lit": bool(lit)}] * (name == "grid")
        found.append(
            shot | {"name": f"{name}, {label}", "material": f"{book.scenes}_particles{lit}.tres"}
        )
    return found


def frame_times(effect: str = "embers") -> None:
    books, folder = {}, Path("game").absolute()
    for name, flags in LAYOUTS.items():
        run(*FLIPBOOK, "demo", effect, "--quality", "draft", *flags, "--out", name, check=True)
        books[name] = Book(f"{name}/{effect}.flipbook.json")
    make_project(folder, books)
    shots = [shot for name, book in books.items() for shot in _shots(name, book)]
    (folder / "project/shots.json").write_text(json.dumps(shots))
    shutil.copy(Path(__file__).with_name("godot_crowd.gd"), folder / "project")
    for renderer in ("forward_plus", "gl_compatibility"):
        said = in_a_window(folder, renderer, "-s", "godot_crowd.gd", GALLIVM_PERF="")
        lines = (
            line.removeprefix("TIME ") for line in said.splitlines() if line.startswith("TIME")
        )
        print(f"  {renderer}: {'; '.join(lines)}", flush=True)
