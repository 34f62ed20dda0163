import json
import os
import shutil

import numpy as np
import pytest
from books import primaries
from browser import page_of, pixels
from cases import CASES, POSITIONS, SIZE, book_for, expected
from drawn import command, crossing, export, pack, write_sequence
from reference import composite, psnr

PANE = (384, 384)


def scrub_to(page, position):
    """Return the three panes at `position`."""
    page.wait_for_function("() => document.getElementById('time').textContent")
    page.locator("#scrub").fill(f"{position:g}")
    return np.hsplit(pixels(page.evaluate("document.getElementById('view').toDataURL()")), 3)


def review_of(book):
    code, events = command("export", book.path, review=True)
    assert code == 0, events[-1]
    return book.path.with_name(events[-1]["review"].rpartition("/")[2])


@pytest.mark.parametrize("case", CASES)
def test_the_review_page_matches_the_player(browser, tmp_path, case):
    book = book_for(case, tmp_path / "bake")
    alone = review_of(book).rename(tmp_path / "sent.html")
    with page_of(browser, alone) as page:
        page.select_option("#background", label="Light")
        for position in POSITIONS[:5]:
            assert psnr(scrub_to(page, position)[2], expected(book, position, 0.7, PANE)) > 42


@pytest.mark.parametrize("name", ["png", "png16", "exr", "dds"])
def test_a_bakes_own_page_and_its_controls(browser, tmp_path, name):
    frames = write_sequence(tmp_path / "in", [crossing(n / 24) for n in range(25)])
    book = pack(frames, tmp_path, grid="4x1", quality="draft", review=True, format=name)
    with page_of(browser, tmp_path / "f_review.html") as page:
        page.wait_for_function("() => document.getElementById('scrub').value > 0.05")
        unblended, faded, moved = scrub_to(page, 1.5)
        assert psnr(unblended, composite(book.cell(1, PANE), 0.03)) > 42
        assert psnr(faded, composite(book.cell(1.5, PANE, moving=False), 0.03)) > 42
        assert psnr(moved, composite(book.cell(1.5, PANE), 0.03)) > 42 > psnr(moved, faded) + 10

        box = page.locator("#scrub").bounding_box()
        page.mouse.click(box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2)
        position = float(page.input_value("#scrub"))
        shown = np.hsplit(pixels(page.evaluate("document.getElementById('view').toDataURL()")), 3)
        assert 2.3 < position < 2.5 and page.inner_text("#play") == "Play"
        assert psnr(shown[2], composite(book.cell(position, PANE), 0.03)) > 42

        overlay = "document.getElementById('arrows').toDataURL()"
        assert not pixels(page.evaluate(overlay)).any()
        page.check("#vectors")
        assert pixels(page.evaluate(overlay))[:, 768:].any()
        assert page.locator("#plot circle").count() == 6
        assert f"{book.strength:.6g}" in page.inner_text("#values")
        assert "only square grids" in page.inner_text("#values")


def test_a_name_stays_text(browser, tmp_path):
    book = book_for("stagger", tmp_path)
    name = "</title></script><img src=x onerror=alert(1)>@script@ & <!--"
    book.path.write_text(json.dumps(book.data | {"name": name}))
    with page_of(browser, review_of(book)) as page:
        assert page.inner_text("h1") == page.title() == name
        assert not page.locator("img").count() and scrub_to(page, 1)[2].std() > 0.05


THREE_PAGE = """<!doctype html><link rel="icon" href="data:,">
<script type="importmap">{"imports": {"three": "./three.module.js"}}</script>
<script type="module">
import * as THREE from "three";
const renderer = new THREE.WebGLRenderer({ preserveDrawingBuffer: true });
const scene = new THREE.Scene();
window.load = async (file) => {
  const { loadFlipbook } = await import("./" + encodeURIComponent(file));
  scene.add(new THREE.Mesh(new THREE.PlaneGeometry(2, 2), await loadFlipbook()));
};
window.draw = ([phase, gray, size]) => {
  const { uniforms } = scene.children[0].material;
  uniforms.phase.value = phase;
  scene.background = uniforms.backdrop.value.setScalar(gray);
  renderer.setSize(size, size);
  renderer.render(scene, new THREE.OrthographicCamera(-1, 1, 1, -1, -1, 1));
  return renderer.domElement.toDataURL();
};
</script>"""


def drawn_by_three(browser, book, shots):
    folder = export(book, "web")
    (module,) = folder.glob("*.js")
    shutil.copytree(os.environ["THREE"], folder, dirs_exist_ok=True)
    (folder / "index.html").write_text(THREE_PAGE)
    with page_of(browser, folder / "index.html", served=True) as page:
        page.evaluate("(file) => load(file)", module.name)
        return [pixels(page.evaluate("(shot) => draw(shot)", shot)) for shot in shots]


@pytest.mark.parametrize("case", CASES)
def test_the_three_js_material_matches_the_player(browser, tmp_path, case):
    book, wanted = book_for(case, tmp_path), list(zip(POSITIONS, (0, 0.03, 0.7) * 2, strict=True))
    images = drawn_by_three(browser, book, [[book.phase(p), gray, SIZE] for p, gray in wanted])
    for image, (position, gray) in zip(images, wanted, strict=True):
        assert psnr(image, expected(book, position, gray)) > 42


@pytest.mark.parametrize("cell", [64, 50])
def test_no_neighbor_shows_at_a_distance(browser, tmp_path, cell):
    shots = [[0.5, 0, size] for size in (40, 24, 13, 7, 3, 2)]
    for image in drawn_by_three(browser, primaries(tmp_path, cell), shots):
        assert np.abs(image - (0, 0, 1)).max() < 0.01
