"""Godot's 2D, 3D and particle scenes, against the reference player."""

import numpy as np
import pytest
from books import primaries
from cases import CASES, POSITIONS, SIZE, book_for, expected, framing
from drawn import crossing, pack, write_sequence
from godot_project import RENDERERS, make_project, render
from reference import psnr

pytestmark = pytest.mark.linux

FORMATS = ("dds", "exr", "tga", "png")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The project's folder, and each flipbook with the start of its scenes' paths."""
    folder = tmp_path_factory.mktemp("godot")
    books = {case: book_for(case, folder / case) for case in CASES}
    books["rgb"] = primaries(folder / "rgb")
    frames = write_sequence(folder / "frames", [crossing(n / 28) for n in range(29)])
    for name in FORMATS:
        books[name] = pack(
            frames, folder, name=f"Bo's {name}", format=name, grid="4x2", quality="draft"
        )
    make_project(folder, books, lossless=[*CASES, "rgb"])
    return folder, books


def shot(book, use, position, gray=0.03, size=SIZE):
    scene = f"{book.scenes}_{use}.tscn"
    return {
        "scene": scene,
        "phase": book.phase(position),
        "gray": gray,
        "size": size,
        **framing(book),
    }


@pytest.mark.parametrize("renderer", RENDERERS)
def test_2d_3d_and_particles_match_the_player(project, renderer):
    folder, books = project
    wanted = [
        (case, use, position, (0, 0.7, 0.03)[index % 3])
        for case in (*CASES, *FORMATS)
        for use in ("2d", "3d", "particles")
        for index, position in enumerate(POSITIONS[1:4] if use == "particles" else POSITIONS)
    ]
    images = render(folder, renderer, [shot(books[case], *rest) for case, *rest in wanted])
    scores = {
        (case, use, position): round(psnr(image, expected(books[case], position, gray)), 1)
        for image, (case, use, position, gray) in zip(images, wanted, strict=True)
    }
    assert not {key: score for key, score in scores.items() if score < 38}


def test_no_neighbor_shows_at_a_distance_and_it_plays_by_itself(project):
    folder, books = project
    shots = [shot(books["rgb"], use, 4, size=n) for use in ("2d", "3d") for n in (24, 7, 3)]
    untouched = {"scene": books["dds"].scenes + "_3d.tscn", "gray": 0, "size": SIZE}
    timed = [untouched | {"wait": frames} for frames in (2, 40)]
    *small, early, late = render(folder, "gl_compatibility", [*timed, *shots])[::-1]
    for image in small:
        assert np.abs(image - (0, 0, 1)).max() < 0.01
    assert psnr(early, late) < 30
