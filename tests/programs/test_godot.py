"""Godot's 2D, 3D and particle scenes, against the reference player."""

import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from books import noise_book, primaries, styled_book, write_png
from browser import page_of
from cases import CASES, POSITIONS, SIZE, book_for, expected, framing
from drawn import crossing, pack, write_sequence
from godot_project import RENDERERS, godot, make_project, render
from reference import decode_srgb, load, psnr
from review_page import review_of, scrub_to

from flipbook_addon.files import blocks, ktx2
from flipbook_addon.spec.surroundings import SUN, SURROUNDINGS

pytestmark = pytest.mark.linux

FORMATS = ("dds", "exr", "tga", "png")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The project's folder, and each flipbook with the start of its scenes' paths."""
    folder = tmp_path_factory.mktemp("godot")
    books = {case: book_for(case, folder / case) for case in CASES}
    books["rgb"] = primaries(folder / "rgb")
    books["rgb_packed"] = primaries(folder / "rgb_packed", 32, "rgb_packed", packed=True)
    books["wheel"] = noise_book(folder / "wheel", "wheel", (3, 1), 3, loop=True)
    write_png(folder / "wheel/wheel_color.png", np.eye(3)[None].repeat(32, 0).repeat(32, 1))
    frames = write_sequence(folder / "frames", [crossing(n / 28) for n in range(29)])
    for name in FORMATS:
        books[name] = pack(
            frames, folder, name=f"Bo's {name}", format=name, grid="4x2", quality="draft"
        )
        books[name].path.write_text(json.dumps(books[name].data | {"fade_out": 0}))
    books["packed"] = pack(
        frames, folder, name="packed", engine="godot", memory="32KB", quality="draft"
    )
    books["packed"].path.write_text(json.dumps(books["packed"].data | {"fade_out": 0}))
    make_project(folder, books, lossless=[*CASES, "rgb", "rgb_packed", "wheel", "packed"])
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
    """The two renderers on Vulkan share a compiler, and take every other position each."""
    (folder, books), turn = project, {"forward_plus": 0, "mobile": 1}.get(renderer)
    wanted = [
        (case, use, position, (0, 0.7, 0.03)[index % 3])
        for case in (*CASES, *FORMATS)
        for use in ("2d", "3d", "particles")
        for index, position in enumerate(POSITIONS[1:4] if use == "particles" else POSITIONS)
        if turn in (None, index % 2)
    ]
    images = render(folder, renderer, [shot(books[case], *rest) for case, *rest in wanted])
    scores = {
        (case, use, position): round(psnr(image, expected(books[case], position, gray)), 1)
        for image, (case, use, position, gray) in zip(images, wanted, strict=True)
    }
    assert not {key: score for key, score in scores.items() if score < 38}


def test_a_packed_card_shrinks_and_loses_nothing(project):
    folder, book = project[0], project[1]["packed"]
    assert book.data["packing"] and book.data["cutouts"]
    # Only a renderer that filters in linear light matches the player at enlarged, hard edges.
    images = render(
        folder, "forward_plus", [shot(book, "3d", each, size=256) for each in POSITIONS]
    )
    for image, position in zip(images, POSITIONS, strict=True):
        assert psnr(image, expected(book, position, 0.03, (256, 256))) > 50


def test_no_neighbor_shows_at_a_distance_and_it_plays_by_itself(project):
    folder, books = project
    shots = [shot(books["rgb"], use, 4, size=n) for use in ("2d", "3d") for n in (24, 7, 3)]
    shots += [shot(books["rgb_packed"], "3d", 4, size=n) for n in (24, 11, 7, 3)]
    untouched = {"scene": books["dds"].scenes + "_3d.tscn", "gray": 0, "size": SIZE}
    timed = [untouched | {"wait": frames} for frames in (2, 40)]
    *small, early, late = render(folder, "gl_compatibility", [*timed, *shots])[::-1]
    for image in small:
        assert np.abs(image - (0, 0, 1)).max() < 0.01
    assert psnr(early, late) < 30


def test_a_thousand_cards_each_keep_their_own_clock(project):
    folder, books = project
    field = {"field": (32, 1000), "size": 256, "span": 32, "gray": 0}
    shots = [
        field | {"scene": f"{books['wheel'].scenes}_{use}.tscn", "wait": wait}
        for use in ("3d", "2d")
        for wait in (2, 12)
    ]

    def phases(image):
        """A mix of two neighboring primaries says how far the loop has played."""
        colors = decode_srgb(image[4::8, 4::8]).reshape(-1, 3)[:1000]
        assert colors.sum(axis=1) == pytest.approx(1, abs=0.05)
        absent = colors.argmin(axis=1)
        return (absent + 1 + colors[np.arange(1000), (absent + 2) % 3]) / 3 % 1

    _, *images = render(
        folder, "gl_compatibility", [shots[0], *shots]
    )  # The first frames are idle.
    for early, late in (map(phases, images[:2]), map(phases, images[2:])):
        assert np.histogram(early, 20, (0, 1))[0].min() > 25
        assert (late - early) % 1 == pytest.approx(10 / 240 / 0.25, abs=0.02)


def test_khronos_own_reader_takes_the_ktx2_files(tmp_path):
    """Godot takes neither plain texels nor larger ASTC with mips."""
    (project := tmp_path / "project").mkdir()
    (project / "project.godot").write_text("config_version=5\n")
    shutil.copy(Path(__file__).with_name("godot_ktx.gd"), project)
    y, x = np.indices((32, 64))
    texels = np.dstack([4 * x, 8 * y, 255 - 2 * x, 255 - 4 * y]).astype(np.uint8)
    formats = {"bc5": 2, "bc7": 4, "astc4x4": 4}
    for name in formats:
        levels = [
            blocks.compress(np.ascontiguousarray(texels[::n, ::n]), name) for n in 2 ** np.arange(7)
        ]
        ktx2.write(
            project / f"{name}.ktx2", levels, (64, 32), name, srgb=False, premultiplied=False
        )
    godot(tmp_path, "--headless", "-s", "godot_ktx.gd")
    for (name, channels), level in itertools.product(formats.items(), (0, 1)):
        wanted = texels[:: level + 1, :: level + 1, :channels] / 255
        assert psnr(load(project / f"{name}_{level}.png")[..., :channels], wanted) > 30, name


def test_the_review_pages_lit_card_is_godots(browser, tmp_path):
    books = {style: styled_book(tmp_path, style)[0] for style in ("ramp", "fitted")}
    black, reviewed = SURROUNDINGS["BLACK"], []
    for book in books.values():
        with page_of(browser, review_of(book)) as page:
            page.select_option("#background", label=black.label)
            reviewed.append(scrub_to(page, 2.5)[2])
    make_project(tmp_path, books, lossless=books)
    view = {"size": len(reviewed[0]), "span": 1, "gray": 0}
    view |= {"energy": black.sun, "ambient": black.ambient[0]}
    shots = [
        view | {"scene": f"{book.scenes}_3d.tscn", "phase": book.phase(2.5), "sun": sun}
        for sun in (SUN, (-1, 0, 0))
        for book in books.values()
    ]
    images = render(tmp_path, "mobile", shots)
    for ours, same, other in zip(reviewed, images[:2], images[2:], strict=True):
        assert psnr(ours, same) > 38 > psnr(ours, other) + 8
