"""Cells with rectangles and scales of their own, which only our shaders play."""

import json

import cv2
import numpy as np
import pytest
from drawn import pack, refusal, write_sequence
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Book, likeness

from flipbook_addon.errors import FlipbookError
from flipbook_addon.export.engines.templates import OCTAGON
from flipbook_addon.imaging.packing import packed, shared_out
from flipbook_addon.playback.arrays import evaluate
from flipbook_addon.playback.cells import corner_on_card
from flipbook_addon.playback.controls import look_of
from flipbook_addon.playback.values import constant, variable
from flipbook_addon.spec.manifest import read_manifest

SIDE, FRAMES = 192, 41
BUDGET = {"engine": "godot", "memory": "48KB"}


def swelling(age):
    """A striped ball that comes from nothing, and swells as it rises."""
    y, x = (np.indices((SIDE, SIDE)) + 0.5) / SIDE - np.reshape((0.7 - 0.25 * age, 0.5), (2, 1, 1))
    radius = 0.4 * age + 1e-6
    alpha = np.clip((radius - np.hypot(x, y)) * SIDE / 2, 0, 1)
    stripes = 0.5 + 0.4 * np.sin(14 * x / radius) * np.cos(11 * y / radius)
    return np.dstack([stripes, 0.6 * stripes, 1 - stripes, np.ones_like(x)]) * alpha[..., None]


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    every = [swelling(n / (FRAMES - 1)) for n in range(FRAMES)]
    return write_sequence(tmp_path_factory.mktemp("swelling") / "frames", every)


@pytest.fixture(scope="module")
def book(frames):
    return pack(frames, frames.parent / "packed", **BUDGET)


def score(book):
    ages = np.arange(0.03, 1, 0.07)
    shown = [book.frame(book.times[0] + age * (FRAMES - 1), (SIDE, SIDE)) for age in ages]
    return likeness(shown, list(map(swelling, ages)))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(2, 80), st.integers(20, 70), st.integers(20, 70), st.integers(0, 999))
def test_rectangles_fill_the_atlas_and_never_overlap(count, columns, rows, seed):
    sizes = np.exp(np.random.default_rng(seed).normal(3, 0.5, (count, 2)))
    covered = np.zeros((rows, columns), int)
    for left, top, width, height in packed(sizes, [(columns, rows)]).rectangles:
        assert min(width, height) >= 1 and left + width <= columns and top + height <= rows
        covered[top : top + height, left : left + width] += 1
    assert (covered == 1).all()


def test_texels_go_by_the_root_of_the_need_and_no_finer_than_the_source():
    windows, needs = np.ones((2, 2)), np.array([1, 4])
    assert shared_out(300, windows, needs, 1e9).prod(axis=1) == pytest.approx([100, 200])
    assert shared_out(300, windows, needs, 160).prod(axis=1) == pytest.approx([140, 160], rel=0.01)


def test_it_plays_better_than_a_grid_of_the_same_bytes(book, frames, tmp_path):
    grid = pack(
        frames,
        tmp_path,
        **BUDGET,
        grid=f"{book.columns}x{book.rows}",
        crop="follow",
        timing="auto",
        motion_layout="dual",
    )
    assert (book.data["format"], grid.data["format"]) == (5, 2) and "packing" not in grid.data
    assert 0.9 * 48 * 1024 < book.data["memory"] <= 48 * 1024
    assert score(book) > score(grid) + 0.5


def test_an_empty_cell_is_one_tile_wide_and_a_large_one_gets_most(book):
    widths = [width for _, _, width, _ in book.data["packing"]["rectangles"]]
    assert widths[0] == 1 and widths[-2] > 2 * widths[1]


def test_the_mesh_shrinks_to_what_it_shows_and_cuts_none_of_it(book):
    manifest, areas = read_manifest(book.path), []
    for position in np.linspace(0.3, book.steps - 0.01, 23):
        moved = corner_on_card(
            manifest, variable("at", 2), constant(book.phase(position)), look_of(manifest)
        )
        corners = evaluate(moved, {"at": np.array(OCTAGON)}).astype(np.float32)
        shown = np.argwhere(book.card(position, (96, 96)).max(axis=2) > 1 / 255)[:, ::-1] + 0.5
        assert all(cv2.pointPolygonTest(corners, tuple(each), True) > -1e-3 for each in shown / 96)
        areas.append((cv2.contourArea(corners), len(shown) / 96**2))
    drawn, needed = np.sum(areas, axis=0)
    assert drawn < 1.5 * needed and drawn / len(areas) < 0.45


@pytest.mark.parametrize(("engine", "platform"), [("unity", "desktop"), ("web", "mobile")])
def test_each_engine_can_compress_it(frames, tmp_path, engine, platform):
    book = pack(frames, tmp_path, **BUDGET | {"engine": engine}, platform=platform, quality="draft")
    copy = Book(tmp_path / f"fx_{engine}/fx.flipbook.json")
    assert copy.data["packing"] and copy.data["memory"] == book.data["memory"] <= 48 * 1024
    assert "rectangle" in (copy.path.parent / "README.txt").read_text()


def test_with_no_engine_it_stays_a_grid(frames, tmp_path):
    book = pack(frames, tmp_path, memory="48KB", crop="follow", quality="draft")
    assert "packing" not in book.data and book.data["format"] == 2


def test_too_small_a_budget_names_one_that_does(frames, tmp_path):
    said = refusal("pack", frames, out=tmp_path, **BUDGET | {"memory": "2KB"})
    least = said.split("at least ")[1].split(",")[0]
    assert pack(frames, tmp_path, **BUDGET | {"memory": least}).data["memory"] > 2048


@pytest.mark.parametrize("rectangle", [[0, 0, 0, 1], [-1, 0, 2, 2], [0, 0, 999, 1], [0.5, 0, 1, 1]])
def test_a_rectangle_outside_the_atlas_is_refused(book, tmp_path, rectangle):
    data = json.loads(book.path.read_text())
    data["packing"]["rectangles"][1] = rectangle
    (path := tmp_path / "x.flipbook.json").write_text(json.dumps(data))
    with pytest.raises(FlipbookError, match="'packing' is not"):
        read_manifest(path)
