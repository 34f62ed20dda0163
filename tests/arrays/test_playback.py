"""The one player: on arrays against the reference, and as the source that it writes."""

import re

import numpy as np
import pytest
from books import STYLED_AT, STYLES, noise_book, styled_book
from cases import CASES, POSITIONS, book_for
from drawn import export
from hypothesis import given
from hypothesis import strategies as st
from reference import likeness

from flipbook_addon.imaging.playback import ColorCells, play
from flipbook_addon.imaging.window import Window
from flipbook_addon.playback import arrays, surface
from flipbook_addon.playback.cells import Atlases, Sampling
from flipbook_addon.playback.controls import look_of
from flipbook_addon.playback.source import Glsl
from flipbook_addon.playback.values import constant, variable
from flipbook_addon.spec.manifest import read_manifest

SIZE = 64, 64
SHADERS = ".gdshader", ".gdshaderinc", ".hlsl", ".shader", ".glsl", ".js"


def textures_of(book, manifest):
    entries = manifest.entries().items()
    return {k: np.float32(book.texture(e.file, manifest.is_srgb(k))) for k, e in entries}


@pytest.mark.parametrize("case", CASES)
def test_on_arrays_it_matches_the_reference(tmp_path, case):
    manifest = read_manifest((book := book_for(case, tmp_path)).path)
    for position in POSITIONS:
        card = arrays.surface_at(manifest, book.phase(position))
        truth = (book.cut_out if manifest.sdf else book.card)(position, SIZE)
        assert likeness(arrays.drawn(card.color, textures_of(book, manifest), SIZE), truth) > 45


@pytest.mark.parametrize("style", STYLES)
def test_on_arrays_its_light_and_its_looks_match_the_reference(tmp_path, style):
    (book, truth), (_, settings, sun) = styled_book(tmp_path, style), STYLES[style]
    manifest, progress = read_manifest(book.path), constant(book.phase(STYLED_AT))
    look = look_of(manifest) | {key: constant(value) for key, value in settings.items()}
    atlases = Atlases(manifest, variable("card", 2), progress, look, 0, Sampling(has_mips=False))
    card = surface.surface_of(atlases, progress, look, manifest.lighting if sun else "")
    textures = textures_of(book, manifest)
    shown = arrays.drawn(card.color, textures, SIZE).copy()
    if sun:
        light = surface.response(manifest, card.shading, np.divide(sun, np.linalg.norm(sun)))
        shown[..., :3] += arrays.drawn(card.paint * light, textures, SIZE)
    assert likeness(shown, truth) > 45


def test_the_fits_own_loop_plays_as_the_player_does(tmp_path):
    manifest = read_manifest((book := noise_book(tmp_path)).path)
    cells = [np.float32(each) for each in np.hsplit(book.color[:32], 3)]
    fields = tuple(np.float32(book.vectors(cell, book.uv((16, 16)))) for cell in (1, 2))
    own = ColorCells([lambda each=each: each for each in cells], straight=True, loop=False)
    card = arrays.surface_at(manifest, 1.3 / 7)
    traced = arrays.drawn(card.color, textures_of(book, manifest), SIZE)
    assert likeness(play(own, 1, fields, 0.3, Window(), SIZE), traced) > 55


@pytest.mark.parametrize("engine", ["godot", "unity", "unreal", "web"])
def test_a_shader_has_only_what_its_flipbook_uses(tmp_path, engine):
    def shaders(book):
        files = (each for each in export(book, engine).rglob("*") if each.suffix in SHADERS)
        return {each.name: each.read_text(encoding="utf-8") for each in files}

    plain, lit = shaders(noise_book(tmp_path)), shaders(styled_book(tmp_path, "six_way")[0])
    assert not re.search("six_way|flipbook_window|flipbook_member|halo", "".join(plain.values()))
    for name, text in [*plain.items(), *lit.items()]:
        assert not re.search(r"#(el)?if \d|\b(true|false) \?|@\w|\* 1\.0\b", text), name
    whole = "".join(lit.values())
    for function in set(re.findall(r"flipbook_\w+\(", whole)) - {"flipbook_draw("}:
        assert whole.count(function) > 1, f"{function} is never called"


def test_a_new_term_in_the_formula_reaches_every_engine(tmp_path, monkeypatch):
    monkeypatch.setattr(surface, "left_by", lambda erosion, thickness: thickness * 0.4321)
    book = noise_book(tmp_path)
    for engine, count in (("godot", 1), ("unity", 2), ("unreal", 1), ("web", 3)):
        files = (each for each in export(book, engine).rglob("*") if each.suffix in SHADERS)
        assert sum("0.4321" in each.read_text(encoding="utf-8") for each in files) == count


EXPRESSIONS = st.recursive(
    st.sampled_from(["x", "y", "2.0", "1.0", "-3.0"]),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
    max_leaves=8,
)


@given(EXPRESSIONS)
def test_arithmetic_is_written_with_the_brackets_that_it_needs(expression):
    numbers = {"x": 1.37, "y": -0.61}
    try:
        wanted = eval(expression, numbers)
    except ZeroDivisionError:
        return
    traced = constant(eval(expression, {name: variable(name) for name in "xy"}))
    (lines, (written,)) = Glsl().statements({"": traced})
    assert not lines and eval(written, numbers) == pytest.approx(wanted, rel=1e-5, abs=1e-6)
