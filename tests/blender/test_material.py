import bpy
import numpy as np
import pytest
import scenes
from books import noise_book
from cards import appended, card_stage, on_card, show
from drawn import crossing, pack, write_sequence
from reference import likeness
from scenes import light_of

SIZE = (64, 64)


@pytest.mark.parametrize("engine", scenes.ENGINES)
@pytest.mark.parametrize("alpha", ["straight", "premultiplied"])
def test_the_material_matches_the_player(tmp_path, engine, alpha):
    book = noise_book(tmp_path, alpha=alpha)
    show(book, engine)
    for time in (12, 14.75):
        assert likeness(light_of(time, tmp_path), book.frame(time, SIZE)) > 45


@pytest.mark.parametrize("layout", ["dual", "stagger"])
@pytest.mark.parametrize("bits", [np.uint8, np.uint16])
def test_every_layout_and_the_loops_seam(tmp_path, layout, bits):
    book = noise_book(tmp_path, layout=layout, loop=True, motion_type=bits)
    show(book)
    for time in (10.5, 13, 25.25, 29, -3):
        assert likeness(light_of(time, tmp_path), book.frame(time, SIZE)) > 45


@pytest.mark.parametrize("name", ["png16", "tga", "exr", "dds"])
def test_every_file_format(tmp_path, name):
    frames = write_sequence(tmp_path / "in", [crossing(n / 24) for n in range(13)])
    book = pack(frames, tmp_path, grid="2x2", quality="draft", format=name)
    show(book)
    assert likeness(light_of(7, tmp_path), book.cell(1.5, SIZE)) > 45


@pytest.mark.parametrize(("engine", "loop"), list(zip(scenes.ENGINES, (True, False), strict=False)))
def test_uneven_times_and_each_cells_own_window(tmp_path, engine, loop):
    book = noise_book(tmp_path, grid=(8, 8), cells=64, size=(16, 16), loop=loop, varies=True)
    show(book, engine)
    for time in (11.25, 83.5, 170):
        assert likeness(light_of(time, tmp_path), book.frame(time, SIZE)) > 40


def test_a_one_shot_holds_at_both_ends(tmp_path):
    book = noise_book(tmp_path)
    show(book)
    assert likeness(light_of(2, tmp_path), book.cell(0, SIZE)) > 45
    assert likeness(light_of(90, tmp_path), book.cell(7, SIZE)) > 45


@pytest.mark.parametrize(
    ("grid", "positions"), [((8, 6), [7.5]), ((5, 5), [4.9999, 5.0, 24.0])], ids=["8x6", "5x5"]
)
def test_the_right_cells_show_at_the_ends_of_rows(tmp_path, grid, positions):
    book = noise_book(tmp_path, grid=grid, cells=grid[0] * grid[1], size=(16, 24))
    show(book)
    for position in positions:
        assert likeness(light_of(10 + 2 * position, tmp_path), book.cell(position, SIZE)) > 45


def test_the_command_adds_to_a_library_under_the_flipbooks_name(tmp_path):
    library = tmp_path / "new/library.blend"
    first, second = noise_book(tmp_path, "fire"), noise_book(tmp_path, "smoke", seed=2)
    for book in (first, second, first):
        assert scenes.run("material", book.path, out=library)[0] == 0
    bpy.ops.wm.open_mainfile(filepath=str(library))
    assert sorted(bpy.data.materials.keys()) == ["fire", "smoke"]
    card_stage()
    on_card(appended(library, "smoke"))
    assert likeness(light_of(13, tmp_path), second.frame(13, SIZE)) > 45


def test_a_missing_texture_is_named_and_writes_no_library(tmp_path):
    book = noise_book(tmp_path)
    (tmp_path / "noise_motion.png").unlink()
    message, _ = scenes.refusal("material", book.path, out=tmp_path / "library.blend")
    assert "noise_motion.png is missing" in message
    assert not (tmp_path / "library.blend").exists()


def test_held_cells_are_not_blended(tmp_path):
    book = noise_book(tmp_path, format=5, held=2.0)
    show(book)
    for time, cell in ((11.5, 0), (12, 1), (25.5, 7), (40, 7)):
        assert likeness(light_of(time, tmp_path), book.cell(cell, SIZE)) > 45
