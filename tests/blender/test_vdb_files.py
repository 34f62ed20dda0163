"""Bakes of .vdb files alone, shaped as other programs write them."""

import shutil
import struct
from pathlib import Path

import bpy
import numpy as np
import pytest
import scenes
from reference import Book, centroid, likeness, load_frame
from scenes import stage
from voxel_scenes import grid_of, lumpy_ball, rising, write_grids, write_vdb

from flipbook_addon.ui import job, paths

pytestmark = pytest.mark.usefixtures("small_screen")


def bake_vdb(*files, **options):
    code, events = scenes.run("bake", *files, grid="2x1", cell=48, quality="draft", **options)
    assert code == 0, events[-1]
    return Book(events[-1]["manifest"])


@pytest.mark.parametrize(
    "written",
    [
        {"way": (0, 0, 6)},
        {"way": (0, 6, 0), "density_name": "Smoke", "voxel": 0.01},
        {"way": (0, 6, 7), "creator": "Houdini 20.5/GEO_VDBTranslator", "name": "pyro.v2."},
    ],
)
def test_a_vdb_needs_no_scene(tmp_path, written):
    rising(tmp_path / "in", arrays={"flames": lumpy_ball() ** 3}, **written)
    book = bake_vdb(*sorted((tmp_path / "in").iterdir()))
    first, last = book.cell(0), book.cell(1)
    meters = book.data["frame_size"][1] * np.ptp(book.data["window"][1::2]) / len(first)
    risen = (centroid(first[..., 3]) - centroid(last[..., 3])) * meters / written.get("voxel", 1)
    assert risen == pytest.approx([0, 18], abs=0.5) and book.path.parent == tmp_path / "flipbooks"
    assert first[..., 3].max() > 0.95 and first[..., 0].sum() > 1.5 * first[..., 2].sum() > 0
    assert book.data["pivot"][1] > 0.9


def test_flags_change_a_vdbs_look_and_the_panel_bakes_one(tmp_path):
    path = rising(tmp_path, arrays={"fuel": lumpy_ball()})
    usual, thin = bake_vdb(path).cell(0), bake_vdb(path, smoke_density=0.2).cell(0)
    assert usual[..., 0].max() < 0.5 and thin[..., 3].sum() < 0.6 * usual[..., 3].sum()
    book = stage().flipbook.active
    book.vdb, book.out, book.fire_grid = str(path), str(tmp_path), "fuel"
    book.grid, book.cell, book.quality = (2, 1), (32, 32), "draft"
    bpy.ops.flipbook.bake_vdb()
    assert Book(job.status.manifests[0]).cell(0)[..., 0].max() > 0.6
    assert paths.result_of(bpy.context).name == "puff.flipbook.json"
    assert not paths.why_out_of_date(bpy.context)


def test_frames_with_no_smoke_are_drawn_empty(tmp_path):
    path = rising(tmp_path, speed_unit=1)
    write_vdb(path, density=np.zeros((2, 2, 2)))
    write_vdb(path.with_name("puff_0004.vdb"), dust=lumpy_ball())
    options = {"grid": "5x1", "cell": 32, "quality": "draft", "passes": "six-way"}
    code, events = scenes.run("bake", path, **options)
    assert code == 0, events[-1]
    alphas = [Book(events[-1]["manifest"]).cell(cell)[..., 3].max() for cell in (0, 2, 4)]
    assert alphas == pytest.approx([0, 1, 0], abs=0.02)


def test_a_vdbs_renders_are_kept_until_a_file_changes(tmp_path):
    def rendered():
        words = "bake", path, "--grid=2x1", "--cell=32", "--quality=draft"
        return scenes.run(*words)[1][-1]["rendered"]

    path = rising(tmp_path / "in", frames=2)
    assert rendered() and not rendered()
    write_vdb(path.with_name("puff_0002.vdb"), density=lumpy_ball())
    assert rendered()


def test_bad_vdb_files_get_one_clear_message(tmp_path):
    import openvdb

    def cut(path):
        path.write_bytes(path.read_bytes()[:-3000])

    def huge(path):
        (grid := openvdb.FloatGrid()).name = "density"
        grid.fill((0, 0, 0), (1023, 1023, 1023), 1.0)
        openvdb.write(str(path), grids=[grid])

    def no_density(path):
        for each in path.parent.iterdir():
            write_vdb(each, dust=lumpy_ball(), sand=lumpy_ball())

    for index, (damage, cause) in enumerate(
        (
            (cut, "puff_0002.vdb is damaged"),
            (lambda path: path.write_text("not voxels"), "puff_0002.vdb is damaged"),
            (lambda path: path.unlink(), "Frame 2 of"),
            (huge, "1,073,741,824 voxels"),
            (no_density, "Its grids are: dust, sand. Name one with --smoke-grid"),
        )
    ):
        path = rising(tmp_path / str(index))
        damage(path.with_name("puff_0002.vdb"))
        message, stages = scenes.refusal("bake", path)
        assert cause in message and not stages, (message, stages)


def written(folder, grids_at, count=3):
    for frame in range(1, count + 1):
        path = write_grids(folder / f"s_{frame:04}.vdb", grids_at(frame))
    return path


def puff(name, frame, values=None, **more):
    return grid_of(
        name, lumpy_ball() if values is None else values, first=(0, 0, 4 * frame), **more
    )


def cells(path, **options):
    """Five cells of three frames, so that two lie between frames. Then the notes."""
    options = {"grid": "5x1", "cell": 32, "quality": "draft", "crop": "none"} | options
    code, events = scenes.run("bake", path, out=path.parent / "out", **options)
    assert code == 0, events[-1]
    notes = " ".join(event["message"] for event in events if event["event"] == "note")
    book = Book(events[-1]["manifest"])
    return np.hstack([book.cell(cell) for cell in range(len(book.times))]), notes


def streamed(path, grids):
    """As a writer that is not OpenVDB's does it: no counts, no offsets and no compression."""

    def text(words):
        return struct.pack("<I", len(words)) + words.encode()

    def mask(size, on=()):
        return np.packbits(np.isin(np.arange(size), on), bitorder="little").tobytes()

    leaves, data = (
        np.argwhere(np.ones((3, 3, 3))),
        [b" BDV\0\0\0\0", struct.pack("<3I?", 224, 8, 1, False)],
    )
    data += [b"12345678-1234-4234-8234-123456789012", struct.pack("<2I", 0, len(grids))]
    for name, kind, values in grids:
        zero = bytes(values.itemsize)
        data += [
            text(name),
            text(f"Tree_{kind}_5_4_3"),
            text(""),
            struct.pack("<3q2I", 0, 0, 0, 0, 1),
        ]
        data += [text("name"), text("string"), text(name), text("AffineMap"), np.eye(4).tobytes()]
        data += [struct.pack("<I", 1), zero, struct.pack("<2I3i", 0, 1, 0, 0, 0)]
        for size, on in ((32**3, [0]), (16**3, leaves @ (256, 16, 1))):
            data += [mask(size, on), mask(size), b"\6", zero * size]
        data += [b"\xff" * 64 * len(leaves)]
        for x, y, z in 8 * leaves:
            data += [b"\xff" * 64, b"\6", values[x : x + 8, y : y + 8, z : z + 8].tobytes()]
    path.write_bytes(b"".join(data))
    return path


@pytest.mark.parametrize("build", ["this", pytest.param("official", marks=pytest.mark.official)])
def test_a_still_of_doubles_with_no_counts_beside_whole_numbers_is_a_card(tmp_path, build):
    ball = lumpy_ball()
    plain, _ = cells(
        streamed(tmp_path / "plain.vdb", [("density", "float", ball.astype("f4"))]), grid="2x1"
    )
    grids = [("flags", "int32", np.ones(ball.shape, "i4")), ("cloud", "double", ball)]
    code, events = scenes.run(
        "bake", streamed(tmp_path / "Cloud 7.vdb", grids), cell=32, crop="none", quality="draft"
    )
    assert code == 0, events[-1]
    book = Book(events[-1]["manifest"])
    assert len(book.times) == 2 and plain[..., 3].max() > 0.9
    assert likeness(np.hstack([book.cell(0), book.cell(1)]), plain) > 50
    notes = [event["message"] for event in events if event["event"] == "note"]
    assert "Grids used: cloud for the smoke. Not used: flags." in notes
    assert any(note.startswith("The voxel renderer draws on ") for note in notes)


def test_halves_a_split_velocity_and_grids_that_share_a_name(tmp_path):
    ball, left = lumpy_ball(), np.indices((24,) * 3)[0] < 12
    rise = (ball > 0)[..., None] * (0.01, 0.01, 96)

    def as_houdini(frame):
        halves = [puff("density", frame, ball * side) for side in (left, ~left)]
        halves[0].saveFloatAsHalf = True
        return [
            *halves,
            *(puff(f"vel.{axis}", frame, rise[..., n]) for n, axis in enumerate("xyz")),
        ]

    plain, _ = cells(written(tmp_path / "a", lambda f: [puff("density", f), puff("vel", f, rise)]))
    parts, notes = cells(written(tmp_path / "b", as_houdini))
    assert likeness(parts, plain) > 38 and "vel.x, vel.y, vel.z for the velocity" in notes


def test_which_grid_is_the_fire_and_which_the_smoke(tmp_path):
    def redness(name, grids_at, **options):
        picture, notes = cells(written(tmp_path / name, grids_at, 2), grid="2x1", **options)
        return (picture[..., 0] - picture[..., 2]).max(), notes

    def hot(frame):
        kelvin = np.where(lumpy_ball() > 0, 293 + 2000 * lumpy_ball(), 0)
        return [puff("density", frame), puff("temperature", frame, kelvin), puff("dust", frame)]

    assert redness("fire", lambda f: [puff("flames", f), puff("temperature", f)])[0] > 0.5
    glow, notes = redness("hot", hot)
    assert glow > 0.2 and "temperature for the fire. Not used: dust." in notes
    glow, notes = redness("cold", hot, fire_strength=0, smoke_grid="dust")
    assert glow < 0.02 and "dust for the smoke. Not used: density, temperature." in notes


def test_a_part_of_a_sequence_looks_as_it_does_in_the_whole(tmp_path):
    def flash(frame):
        (flame := puff("flame", frame, lumpy_ball() * (frame == 2))).fill(
            (0,) * 3, (3,) * 3, 0, True
        )
        return [puff("density", frame), flame]

    path, film = written(tmp_path, flash, 9), {"output": "sequence", "cell": 32}
    for name, frames in (("whole", None), ("part", "2-3")):
        assert not scenes.run(
            "bake", path, name=name, **film, **{"frames": frames} if frames else {}
        )[0]
    whole, part = (
        load_frame(Path(f"flipbooks/{n}_frames/{n}_0002.png")) for n in ("whole", "part")
    )
    assert np.array_equal(whole, part) and whole[..., 0].max() > 0.5 and whole[..., 2].max() < 0.5


@pytest.mark.mantaflow
def test_a_cache_with_adaptive_domain_and_noise_is_put_back_in_place(tmp_path):
    books = []
    for name in ("fixed", "adaptive"):
        settings = scenes.fire(last=8, cache=str(tmp_path / name))
        scenes.glide(bpy.data.objects["ball"], right=0.15)
        settings.cache_type, settings.use_adaptive_domain = "ALL", name == "adaptive"
        settings.use_noise, settings.noise_strength = True, 0
        with bpy.context.temp_override(object=settings.id_data, active_object=settings.id_data):
            bpy.ops.fluid.bake_all()
        files = (f"{tmp_path}/{name}/{part}/fluid_{part}_0001.vdb" for part in ("data", "noise"))
        books.append([bake_vdb(file, out=tmp_path / str(n) / name) for n, file in enumerate(files)])

    def travel(book):
        size = np.multiply(
            book.data["frame_size"], np.ptp(np.reshape(book.data["window"], (2, 2)), 0)
        )
        return (centroid(book.cell(1)[..., 3]) - centroid(book.cell(0)[..., 3])) * size / book.size

    for fixed, adaptive in zip(*books, strict=True):
        assert travel(fixed)[0] > 0.3 and travel(adaptive) == pytest.approx(travel(fixed), abs=0.08)
    shutil.rmtree(tmp_path / "adaptive/config")
    assert (
        "'config' folder"
        in scenes.refusal("bake", tmp_path / "adaptive/data/fluid_data_0001.vdb")[0]
    )


@pytest.mark.parametrize("has_velocity", [False, True])
def test_a_loop_blends_its_volumes_and_leaves_no_ghost(tmp_path, has_velocity):
    places = np.indices((40, 24, 24)).T
    for frame in range(9):
        heat = np.maximum(1 - np.linalg.norm(places - (15 + frame, 12, 12), axis=3).T / 9, 0)
        ways = {"velocity": np.ones((*heat.shape, 3)) * (1, 0, 0)} if has_velocity else {}
        write_vdb(tmp_path / f"fx_{frame:04}.vdb", density=heat, flame=heat, **ways)
    options = {"grid": "8x1", "cell": 48, "loop": True, "loop_overlap": 0.5, "crop": "none"}
    code, events = scenes.run("bake", tmp_path / "fx_0000.vdb", format="exr", up="z", **options)
    assert code == 0, events[-1]
    book = Book(events[-1]["manifest"])
    light = [book.cell(n)[..., 0] for n in range(8)]
    assert (book.data["period"], book.data["dissolve"]) == (4, 4)
    assert [each.max() for each in light] == pytest.approx([light[0].max()] * 8, rel=0.12)
    assert [each.sum() for each in light] == pytest.approx([light[0].sum()] * 8, rel=0.12)
    # It starts as frame 4. Halfway it is between frames 2 and 6, which is the same place.
    across = [centroid(each)[0] for each in light]
    assert (
        across[4] == pytest.approx(across[0], abs=0.3) and across[2] > across[0] + 0.2 > across[6]
    )
