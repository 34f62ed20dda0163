import json

import cv2
import numpy as np
import pytest
from books import styled_book
from browser import page_of, pixels
from cases import CASES, POSITIONS, book_for, expected
from drawn import crossing, disc, pack, write_sequence
from reference import composite, decode_srgb, eroded, psnr
from review_page import panes, review_of, scrub_to

from flipbook_addon.spec.surroundings import SUN, SURROUNDINGS

PANE = (384, 384)
BROKEN_WORDS = """() => [...document.querySelectorAll("dt, dd, p")]
  .flatMap((each) => [...each.childNodes])
  .filter((node) => node.nodeType === Node.TEXT_NODE)
  .flatMap((node) => [...node.data.matchAll(/[a-z]+/gi)].filter((word) => {
    const range = new Range();
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    return range.getClientRects().length > 1;
  }).map(String))"""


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
    book = pack(
        frames, tmp_path, grid="4x1", quality="draft", review=True, format=name, crop="none"
    )
    with page_of(browser, tmp_path / "fx_review.html", plays=True) as page:
        page.wait_for_function("() => document.getElementById('scrub').value > 0.05")
        unblended, faded, moved, true = scrub_to(page, 1.5)
        middle = cv2.resize(crossing(0.5), PANE)
        assert psnr(true, composite(middle, 0.03)) > 36 and "13.0" in page.inner_text("#labels")
        assert psnr(unblended, composite(book.cell(1, PANE), 0.03)) > 42
        assert psnr(faded, composite(book.cell(1.5, PANE, moving=False), 0.03)) > 42
        assert psnr(moved, composite(book.cell(1.5, PANE), 0.03)) > 42 > psnr(moved, faded) + 10

        box = page.locator("#scrub").bounding_box()
        page.mouse.click(box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2)
        position = float(page.input_value("#scrub"))
        shown = panes(page)
        assert 2.2 < position < 2.6 and page.inner_text("#play") == "Play"
        assert psnr(shown[2], composite(book.cell(position, PANE), 0.03)) > 42

        overlay = "document.getElementById('arrows').toDataURL()"
        assert not pixels(page.evaluate(overlay)).any()
        page.check("#vectors")
        arrows = pixels(page.evaluate(overlay))
        assert arrows[:, 768:1152].any() and not arrows[:, :700].any()
        assert page.locator("#plot circle").count() == 6
        assert f"{book.strength:.6g}" in page.inner_text("#values")
        assert "only square grids" in page.inner_text("#values")


def test_the_page_as_a_lead_uses_it_on_a_phone(browser, tmp_path):
    turning = [disc(32, 32, 24, turn=n * np.pi / 24) for n in range(48)]
    options = {"grid": "5x3", "loop": True, "sdf": True, "quality": "draft", "review": True}
    book = pack(write_sequence(tmp_path / "in", turning), tmp_path, **options)
    with page_of(browser, tmp_path / "fx_review.html") as page:
        scrub_to(page, 15)
        assert page.inner_text("#time").startswith("Cell 0, frame 1.0")
        assert page.inner_text("#labels").endswith("True Frame 1.0")
        page.press("body", "ArrowLeft")
        assert page.inner_text("#time").startswith("Cell 14, 68% to 0, frame 48.0")
        assert page.inner_text("#labels").endswith("True Frame 48.0")
        text = page.inner_text("body")
        assert "More is better" in text and "Lower is better" not in text and "Godot" in text
        assert f"{book.data['sdf']['spread']} cell widths" in text

        page.get_by_label("Copy Strength").click()
        page.wait_for_selector("#copied:not(:empty)")
        assert page.inner_text("#copied").split()[1:] == [f"{book.strength:.6g}"]
        page.set_viewport_size({"width": 320, "height": 700})
        page.wait_for_function("() => document.getElementById('view').height == 768")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        assert page.locator("#worst").bounding_box()["height"] > 11
        controls = page.locator("button:visible, select, #scrub, label:visible").all()
        assert min(each.bounding_box()["height"] for each in controls) >= 44
        assert not page.evaluate(BROKEN_WORDS)
        page.click("#to-worst")
        assert -1 <= page.locator("#view").bounding_box()["y"] < 700
        scrolled = page.evaluate("document.activeElement.blur(), scrollY")
        page.press("body", " ")
        page.wait_for_selector("#play:has-text('Pause')")
        assert page.evaluate("scrollY") == scrolled

        lose = "view.getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()"
        page.evaluate(lose)
        page.wait_for_selector("#problem:has-text('Reload')")
    without = browser.new_context(java_script_enabled=False).new_page()
    without.goto((tmp_path / "fx_review.html").as_uri())
    assert "needs JavaScript" in without.inner_text("body")


def test_steps_stop_on_true_moments_and_the_page_explains_its_plot(browser, tmp_path):
    drift = [disc(20 + 0.6 * n, 32, 12, turn=0.002 * n * n) for n in range(41)]
    options = {"grid": "5x4", "loop": True, "quality": "draft", "review": True, "crop": "none"}
    book = pack(write_sequence(tmp_path / "in", drift), tmp_path, timing="auto", **options)
    with page_of(browser, tmp_path / "fx_review.html") as page:
        scrub_to(page, 0)
        assert "in the dissolve" in page.inner_text("#time") and page.is_visible("#dissolve")
        assert "dissolve into frames" in page.inner_text(
            "#summary"
        ) and "That is" in page.inner_text("#summary")
        assert page.is_visible("#unmeasured") == (None in book.data["quality"]["steps"])
        figures = book.data["quality"]
        has_figure = [step for step, each in enumerate(figures["steps"]) if each]
        assert page.is_visible("#estimated") == (has_figure != figures["measured_steps"])
        moments = set()
        for _ in range(12):
            page.click("#forward")
            frame = page.inner_text("#time").split("frame ")[1].split(",")[0]
            label = page.locator("#labels span").last.inner_text()
            assert label in (f"True Frame {frame}", "No True Frame Here")
            moments.add(label)
        assert len(moments) > 4
        page.click("#worst text")
        assert int(float(page.input_value("#scrub"))) == book.data["quality"]["worst_step"]


@pytest.mark.parametrize("style", ["ramp", "glow", "normal", "fitted"])
def test_the_page_plays_the_lit_card_under_a_sun_that_is_dragged(browser, tmp_path, style):
    book, _ = styled_book(tmp_path, style)
    with page_of(browser, review_of(book)) as page:
        page.wait_for_function("() => document.getElementById('time').textContent")
        assert page.input_value("#background") != "Dark" and page.inner_text("#play") == "Play"
        for around in (SURROUNDINGS["NIGHT"], SURROUNDINGS["SKY"]):
            page.select_option("#background", label=around.label)
            truth = book.styled(2.5, PANE, SUN, light=(around.sun, around.ambient))
            assert psnr(scrub_to(page, 2.5)[2], composite(truth, np.array(around.backdrop))) > 40

        # Halfway to the pad's rim is the side. The black background has an ambient light too.
        page.select_option("#background", label="Black")
        box, shown = page.locator("#sun").bounding_box(), []
        for way in (1, -1):
            middle = np.array([box["x"], box["y"]]) + box["width"] / 2
            page.mouse.move(*middle.tolist())
            page.mouse.down()
            page.mouse.move(*np.add(middle, (way * box["width"] / 4.6, 0)).tolist())
            page.mouse.up()
            shown.append(decode_srgb(panes(page)[2]))
        right, left = (book.styled(2.5, PANE, (way, 0, 0))[..., :3] for way in (1, -1))
        unclipped = np.max(shown, axis=0) < 0.99
        assert psnr((shown[0] - shown[1])[unclipped], (right - left)[unclipped]) > 35

        page.uncheck("#lit")
        assert psnr(panes(page)[2], composite(book.cell(2.5, PANE), 0)) > 42
        assert page.get_attribute("#sun", "aria-disabled") == "true"
        listed = page.inner_text("#values")
        assert "_curves.csv" not in listed
        assert ("Light Maps" in listed) == (style != "fitted")
        assert all(e["file"] in listed for e in book.data["passes"].values())
        assert ("#000000" in listed) == (style in ("ramp", "glow"))


def test_a_name_stays_text(browser, tmp_path):
    book = book_for("stagger", tmp_path)
    name = "</title></script><img src=x onerror=alert(1)>@script@ & <!--"
    book.path.write_text(json.dumps(book.data | {"name": name}))
    with page_of(browser, review_of(book)) as page:
        assert page.inner_text("h1") == page.title() == name
        assert not page.locator("img").count() and scrub_to(page, 1)[2].std() > 0.05


def test_keyed_footage_is_shown_beside_its_source(browser, tmp_path):
    frames = [disc(20 + 3 * n, 32, 12, color=(0.5, 0.5, 0.5), plain=True) for n in range(9)]
    filmed = [frame + (1 - frame[..., 3:]) * (0.02, 0.5, 0.05, 1) for frame in frames]
    pack(write_sequence(tmp_path / "in", filmed), tmp_path, grid="3x1", review=True, crop="none")
    with page_of(browser, tmp_path / "fx_review.html") as page:
        *_, true, source = scrub_to(page, 1)
        assert page.locator("#labels span").all_inner_texts()[3:] == ["True Frame 5.0", "Source"]
        assert psnr(true, composite(cv2.resize(frames[4], PANE), 0.03)) > 36
        assert psnr(source, composite(cv2.resize(filmed[4], PANE), 0.03)) > 36


def test_the_sliders_change_the_card_that_ships_and_a_crowd_spreads(browser, tmp_path):
    book = book_for("spare", tmp_path)
    with page_of(browser, review_of(book)) as page:
        page.select_option("#background", label="Light")
        before = scrub_to(page, 2.5)
        page.locator("#erosion").fill("0.4")
        after = panes(page)
        assert psnr(after[2], composite(eroded(book.card(2.5, PANE), 0.4), 0.7)) > 40
        assert np.array_equal(after[1], before[1])
        page.locator("#erosion").fill("0")
        page.check("#crowd")
        early, late = (np.ptp(scrub_to(page, each)[2], axis=2) > 0.02 for each in (1, 3))
        assert 0.1 < early.mean() < 0.7 * late.mean()
