"""Every pair of options is refused before the work, with its cause, or plays as the docs say."""

import json
import re
import shutil
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import rows
import scenes
from answers import PERIOD, SIDE, Answer, extent, miss, presence
from reference import Book, decode_srgb, likeness, load
from sources import Files, Images, Scene

from flipbook_addon.spec.gpu import parse_size
from flipbook_addon.spec.settings import OPTIONS

pytestmark = pytest.mark.usefixtures("small_screen")

KINDS = {"images": Images, "scene": Scene, "vdb": Files}
# Two options that have met on a cheaper source meet again only if that is asked for.
MET = {"scene": Images.names, "vdb": set(Scene.names) - {"focus_distance"}}
if rows.ALL_PAIRS:
    MET = {}
# The most of a frame that may be wrong: in a cell, and halfway between two.
IN_A_CELL, IN_A_STEP = 0.07, 0.15
WHOLE = np.array([0.0, 0, 1, 1])


def factors(kind):
    return rows.factors_of(KINDS[kind].names, **dict(KINDS[kind].fixed))


@cache
def covering(kind):
    return rows.Covering(factors(kind), KINDS[kind].most_cost, MET.get(kind, ())).rows()


@pytest.fixture(scope="module")
def source_of(tmp_path_factory):
    return cache(lambda kind: KINDS[kind](tmp_path_factory.mktemp(kind)))


def settled(given):
    """Every option's value, as Python has it."""
    row = {name: option.default for name, option in OPTIONS.items()} | rows.PLAIN
    row |= {k: OPTIONS[k].accept(v) for k, v in given.items() if v is not None}
    row["lit"] &= bool(given.get("light_map_2", True))  # Images are lit only by their maps.
    is_for_us = row["engine"] != "none" and not row["sdf"]
    is_exr_film = (row["output"], row["format"]) == ("sequence", "exr")
    is_fitted = row["lit"] and row["output"] == "flipbook" and not row["sdf"]
    is_fitted &= row["format"] != "exr" and "six-way" not in row["passes"]
    premultiplies = is_fitted or is_for_us or is_exr_film or row["fire_opacity"] < 1
    return row | {
        "stored": row["alpha"].replace("auto", "premultiplied" if premultiplies else "straight")
    }


def carried_out(source, given, folder):
    (folder / "in").mkdir()
    given = given | (source.maps(settled(given), folder / "in") if source.verb == "pack" else {})
    flags = [OPTIONS[k].as_flag(OPTIONS[k].accept(v)) for k, v in given.items() if v is not None]
    path = source.path(settled(given), folder / "in")
    return scenes.run(source.verb, path, *flags, out=folder / "out")


class Expected:
    """The bounds of what one member must show."""

    def __init__(self, source, row, footage, times, period):
        self.row, self.channels = row, source.channels
        is_twice_the_cell = source.verb == "bake" or 0 < 2 * row["cell"][0] <= SIDE
        is_enlarged = is_twice_the_cell and row["texels"] == "fitted" and not row["sdf"]
        self.is_fitted_to_steps = row["quality"] == "best" or (
            is_enlarged and row["quality"] != "draft"
        )
        span = footage.last - footage.first
        overlap = round(row["loop_overlap"] * span) * (span < PERIOD) * row["loop"]
        self.answer = Answer(footage, row, times, period, overlap if period else 0)
        if row["output"] == "ladder":
            assert times == pytest.approx(np.linspace(0, span, len(times))) and not period
        elif overlap and row["output"] == "flipbook":  # It may drop frames for a better match.
            assert footage.first <= times[0] <= footage.last - overlap - period
            assert period >= 0.6 * (span - overlap)
        elif row["loop"]:
            assert (times[0], period) == (footage.first, span - overlap)
        else:
            assert [times[0], times[-1]] == pytest.approx([footage.first, footage.last])
            assert not period

        members = source.members(row)
        every = (m.moving(t) + m.still for m in members for t in range(m.first, m.last + 1))
        is_cropped = row["crop"] != "none" and row["output"] != "sequence"
        # The effect's extent is looked for at a few moments and in few pixels.
        content, doubt = (extent(list(every)), 2 / SIDE) if is_cropped else (WHOLE, 0)
        grown = (np.clip(content + way * doubt * (2 * WHOLE - 1), 0, 1) for way in (-1, 1))
        self.feathers = [self.answer.feather(edges) for edges in grown]

    def miss(self, shown, time, kept, texel, what="color"):
        """`kept` is what the fades leave."""
        frame = whole = self.answer.unfaded(time)
        low = high = np.dstack([frame[..., :3], presence(frame)])
        channels = self.channels
        if what == "shape":
            row = self.row
            is_smeared = self.answer.is_ladder or row["blur"] != "none" or row["echo"] != "none"
            # Whole frames have their distances blended, and renders their opacities.
            levels = (0.9, 0.05) if is_smeared else [row["sdf_threshold"]] * 2
            low, high = (np.dstack([presence(frame) > level] * 4) for level in levels)
            whole, channels = np.maximum(high, presence(frame)[..., None]), np.s_[3:]
        elif what.startswith("pass"):
            whole, channels = high, np.s_[3:]
            if self.row["echo"] == "add" and not frame[..., 3].any():
                low = high - high**2 / 4  # Light adds up, but coverage is a + b - ab.
            if what == "pass albedo" and self.row["emission_map"] and not frame[..., 3].any():
                low = high = high / 2  # With no alpha, it covers by the light that is not emitted.
        else:
            shown = np.dstack([shown[..., :3], presence(shown)]) if channels == np.s_[:] else shown
            whole = high
        low, high = (b * kept * f for b, f in zip((low, high), self.feathers, strict=True))
        return miss(*(each[..., channels] for each in (shown, low, high, whole)), texel)


def as_seen(book, position, cell):
    """A picture of the whole cell, in its place in the source's frame."""
    left, top, right, bottom = np.multiply(book.window(position), 2 * SIDE)
    scale = np.array([right - left, bottom - top]) / cell.shape[1::-1]
    matrix = np.column_stack([np.diag(scale), np.array([left, top]) + scale / 2 - 0.5])
    placed = cv2.warpAffine(cell, matrix, (2 * SIDE,) * 2)
    return cv2.resize(placed, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def misses_of(book, expected):
    """By what was looked at: its miss, as a share of the most that it may be."""
    answer, found, fine = expected.answer, {}, (2 * SIDE,) * 2
    knots = book.knots
    for position in np.arange(0, len(book.times) - 1 + 0.75 * bool(book.data["period"]) + 0.1, 0.5):
        cell, share = int(position), position % 1
        time, ends = np.interp(position, range(len(knots)), knots), knots[cell : cell + 2]
        if any(map(answer.is_blended, [time, *ends] if share else [time])):
            continue
        if share and answer.is_ladder:  # It is not played.
            continue
        fades = [answer.fade(book.times[n % len(book.times)]) for n in (cell, cell + 1)]
        kept = np.interp(share, (0, 1), fades)
        texel = np.ptp(np.reshape(book.window(position), (2, 2)), axis=0) * SIDE / book.size
        pictures, texels = {"color": book.cell(position, fine)}, {}
        if "sdf" in book.data:
            pictures["shape"] = book.cut_out(position, fine)
            if share and expected.row["blur"] != "none":
                del pictures["color"]  # The vectors follow the field, and no game draws the streak.
        for kind in book.data.get("passes", {}).keys() - {"six_way_negative", "emission", "glow"}:
            pictures[f"pass {kind}"] = book.values(kind, position, fine)
            # A tight budget shrinks the six-way maps. A box and a bilinear filter blur by half a
            # texel, where `miss` allows 0.65 of one.
            stored = book.texture(book.data["passes"][kind]["file"])
            coarser = np.divide(book.color.shape[1::-1], stored.shape[1::-1])
            texels[f"pass {kind}"] = texel * np.maximum(coarser * 0.5 / 0.65, 1)
        for what, picture in pictures.items():
            # A fit gives up some of a cell for the frames around it.
            # In a tiny cell a ball is a few texels across, and its outline is too coarse to hold.
            is_tiny = min(book.size) < (32 if expected.row["memory"] else 24)
            is_traded = expected.is_fitted_to_steps or is_tiny
            is_exact = not (share or is_traded) and what != "shape"
            seen, most = as_seen(book, position, picture), IN_A_CELL if is_exact else IN_A_STEP
            found[what, position] = (
                expected.miss(seen, time, kept, texels.get(what, texel), what) / most
            )
    return found


def check_what_no_picture_shows(book, row):
    data, steps = book.data, np.diff(book.times)
    assert data["color"]["file"].endswith("." + row["format"].removesuffix("16"))
    assert data["name"].startswith(row["name"])
    assert row["timing"] == "auto" or steps == pytest.approx(steps.mean(), rel=0.05)
    assert row["crop"] == "follow" or "windows" not in data
    assert row["crop"] != "none" or data["window"] == list(WHOLE)
    if row["fire_opacity"] < 1:
        assert data["color"]["fire_opacity"] == row["fire_opacity"]
    families = {"mobile": ("astc", "rgba")}.get(row["platform"], ("bc", "rgba"))
    assert all(name.startswith(families) for name in data["gpu"].values())
    if row["motion_bits"] == "16":
        assert data["gpu"]["motion"] == "rgba16f"
    if "normal" in data.get("passes", {}):
        assert data["passes"]["normal"]["green"] == row["normal_green"]


def check_flipbook(book, source, row, footage):
    data, expected = book.data, Expected(source, row, footage, book.times, book.data["period"])
    assert (data["color"]["alpha"], book.layout) == (row["stored"], row["motion_layout"])
    assert ("sdf" in data, data["ladder"]) == (row["sdf"], row["output"] == "ladder")
    has_passes = any(map(row.get, ("passes", "light_map_2", "normal_map", "emission_map"))) or (
        row["lit"] and row["output"] == "flipbook"
    )
    assert bool(data.get("passes") or data.get("light")) == has_passes
    for key, value in source.placement(row).items():
        assert data.get(key) == (value and pytest.approx(value, abs=1e-3)), key
    if row["grid"] != "auto":
        assert (book.columns, book.rows) == row["grid"]
    if row["atlas"]:
        assert np.less_equal(book.color.shape[1::-1], row["atlas"]).all()
    elif row["grid"] != "auto" and not row["memory"]:
        assert max(book.size) == row["cell"][0]
    if row["channels"]:
        copied = book.texture(data["packed"]["file"])[..., 0]  # As large as its largest source.
        assert np.abs(copied - cv2.resize(book.color[..., 3], copied.shape[::-1])).mean() < 0.01
    check_what_no_picture_shows(book, row)
    misses = misses_of(book, expected)
    assert len(misses) >= 2
    assert max(misses.values()) < 1, {key: round(n, 2) for key, n in misses.items() if n > 1}


def check_sequence(folder, source, row):
    (footage,) = source.members(row)
    paths = {int(path.stem.rpartition("_")[2]): path for path in sorted(folder.iterdir())}
    expected = Expected(source, row, footage, list(paths), len(paths) * row["loop"])
    for time, path in paths.items():
        frame = load(path)
        if row["format"] != "exr":
            frame[..., :3] = decode_srgb(frame[..., :3])
        if row["stored"] == "straight":
            frame[..., :3] *= frame[..., 3:]
        seen = cv2.resize(frame, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        if not expected.answer.is_blended(time):
            texel = SIDE / np.array(frame.shape[1::-1])
            assert expected.miss(seen, time, expected.answer.fade(time), texel) < IN_A_CELL, time


def check(source, row, done):
    if row["output"] == "sequence":
        return check_sequence(Path(done["frames"]), source, row)
    members, paths = source.members(row), done.get("manifests", [done["manifest"]])
    is_shared = row["shared_atlas"] and "set" in done
    assert len(paths) == len(members) + is_shared
    books = list(map(Book, paths))
    for book, footage in zip(books, members, strict=False):
        check_flipbook(book, source, row, footage)
    for variant, book in enumerate(books[:-1] if is_shared else ()):
        books[-1].variant = variant
        # Its vectors are rounded again, to one strength, and its blocks lie elsewhere.
        assert likeness(books[-1].cell(0.5), book.cell(0.5)) > 36
        if row["format"] not in ("dds", "ktx2"):
            assert books[-1].cell(1) == pytest.approx(book.cell(1), abs=0.005)
    pages = list(Path(paths[0]).parent.glob("*_review.html"))
    assert len(pages) == len(members) * row["review"]
    assert ("engine_folder" in done) == (row["engine"] != "none")
    if "engine_folder" in done:
        folder = Path(done["engine_folder"])
        (listed,) = [*folder.glob("*.set.json"), *folder.glob("*.flipbook.json")]
        first = json.loads(listed.read_bytes()).get("members", [listed.name])[0]
        assert Book(folder / first).cell(0.5) == pytest.approx(books[0].cell(0.5), abs=0.02)
    return None


@pytest.mark.parametrize(
    ("kind", "given"),
    [pytest.param(k, row, id=f"{k}-{n}") for k in KINDS for n, row in enumerate(covering(k))],
)
def test_a_row_plays_right(source_of, tmp_path, kind, given):
    print({name: value for name, value in given.items() if rows.is_on(name, value)})
    code, events = carried_out(source_of(kind), given, tmp_path)
    if least := re.search(r"--memory to at least ([\d.]+ .B)", events[-1]["message"]):
        shutil.rmtree(tmp_path / "in")
        code, events = carried_out(source_of(kind), given := given | {"memory": least[1]}, tmp_path)
    assert code == 0, events[-1]
    assert not given.get("memory") or events[-1]["memory"] <= parse_size(given["memory"])
    check(source_of(kind), settled(given), events[-1])


@pytest.mark.parametrize("kind", KINDS)
def test_the_rows_hold_every_pair_that_may_meet(kind):
    every, own = factors(kind), covering(kind)
    met = set().union(*(rows.pairs_in(row) for each in KINDS for row in covering(each)))
    wanted = {frozenset(pair.items()) for pair in rows.Covering(every).pairs()}
    values = sum(map(len, every.values()))
    unused = {(k, v) for k in every for v in every[k]}.difference(*(row.items() for row in own))
    # A .vdb file's frames go the same way as a scene's, once they are rendered.
    assert {name for name, _ in unused} <= (rows.AFTERWARD | {"lit"} if kind == "vdb" else set())
    assert wanted <= met and len(wanted) > 0.7 * values * (values - 5) / 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_pair_that_may_not_meet_is_refused_before_the_work(source_of, tmp_path_factory, kind):
    for pair, cause in rows.refused_pairs(factors(kind)):
        code, events = carried_out(source_of(kind), pair, folder := tmp_path_factory.mktemp(kind))
        assert code == 2 and cause in events[-1]["message"], pair
        assert "progress" not in (event["event"] for event in events)
        assert not (folder / "out").exists()


@pytest.mark.parametrize(
    "claimed",
    [
        {"blur": "none"},
        {"shutter": 540},
        {"shutter_position": "trailing"},
        {"fade_in": 0.4},
        {"fade_out": 0.5},
        {"feather": 0.25},
        {"echo": "blend"},
        {"echo": "add"},
        {"loop": True},
        {"crop": "none"},
        {"fps": 48},
        {"motion_bits": "16"},
        {"format": "tga"},
        {"alpha": "premultiplied"},
    ],
    ids=str,
)
def test_an_option_that_was_ignored_would_be_noticed(source_of, tmp_path, claimed):
    given = {"grid": "3x3", "cell": "48", "blur": "scene", "shutter": 300}
    _, events = carried_out(source := source_of("images"), given, tmp_path)
    check(source, settled(given), events[-1])
    with pytest.raises(AssertionError):
        check(source, settled(given | claimed), events[-1])
