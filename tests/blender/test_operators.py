"""The panel's operators, called from a script. Each bake here runs in a real child Blender."""

import re
import shutil
import sys
import tempfile
import threading
from functools import partial
from pathlib import Path

import addon_utils
import bpy
import numpy as np
import pytest
import scenes
from drawn import disc, write_sequence
from reference import Book, centroid
from scenes import glide, press_f12, save, shape, stage
from videos import write_video

from flipbook_addon.blender import properties
from flipbook_addon.errors import FlipbookError
from flipbook_addon.spec import estimate
from flipbook_addon.spec.settings import OPTIONS, Settings
from flipbook_addon.spec.settling import settle
from flipbook_addon.spec.source_facts import SourceFacts
from flipbook_addon.ui import bake as bake_operators
from flipbook_addon.ui import job

EXTENSION = "bl_ext.user_default.flipbook"


def small_book(out=None):
    book = bpy.context.scene.flipbook.active
    book.grid, book.cell, book.quality, book.crop = (2, 1), (32, 32), "draft", "none"
    if out:
        book.out = str(out)
    return book


def everything(struct, depth=4):
    """Every setting that can be reached from `struct`, for comparing."""
    found = {}
    for each in struct.bl_rna.properties:
        value = getattr(struct, each.identifier, None)
        if each.identifier in ("rna_type", "depsgraph") or isinstance(value, bpy.types.ID):
            found[each.identifier] = getattr(value, "name", None)
        elif each.type == "COLLECTION":
            found[each.identifier] = [depth and everything(item, depth - 1) for item in value]
        elif each.type == "POINTER":
            found[each.identifier] = value and depth and everything(value, depth - 1)
        else:
            found[each.identifier] = (
                np.array(value).tolist() if getattr(each, "is_array", 0) else value
            )
    return found


def whole_file():
    kinds = (bpy.data.scenes, bpy.data.objects, bpy.data.cameras, bpy.data.actions)
    return (
        bpy.data.filepath,
        sorted(b.name for b in bpy.data.user_map()),
        [
            everything(block, 5 if isinstance(block, bpy.types.Action) else 1)
            for kind in kinds
            for block in kind
        ],
    )


def test_the_scene_is_identical_after_success_failure_and_cancel(tmp_path):
    scenes.dice(last=4).frame_set(2)
    path = save(tmp_path)
    saved, book = path.read_bytes(), small_book()
    book.blur = "objects"
    before = whole_file()
    assert bpy.ops.flipbook.bake() == {"FINISHED"}
    assert whole_file() == before

    (tmp_path / "flipbooks/scene.flipbook.json").write_text("damaged")
    with pytest.raises(RuntimeError, match="is in the way") as failure:
        bpy.ops.flipbook.bake()
    assert "Traceback" not in str(failure.value) and "is in the way" in job.status.errors[0]
    assert whole_file() == before

    job.start(partial(bake_operators.bake_request, bpy.context.scene), print)
    assert bpy.ops.flipbook.cancel() == {"FINISHED"}
    assert whole_file() == before and path.read_bytes() == saved


def textured(image):
    def build(g):
        return g.node("Emission", inputs={0: g.node("TexImage", image=image).outputs[0]})

    return scenes.shader(build)


def test_unsaved_edits_relative_textures_paint_and_memory_caches_are_baked(tmp_path):
    scene = stage(last=12)
    scene.gravity.z = -100
    save(tmp_path / "project")
    write_sequence(tmp_path / "project/maps", [np.full((4, 4, 4), (0, 1, 0, 1.0))])
    painted = bpy.data.images.new("Paint", 4, 4)
    painted.pixels = [0, 0, 1, 1] * 16
    shape("square", 16, textured(bpy.data.images.load("//maps/fx_0001.png")), (-20, 0, 0))
    shape("square", 16, textured(painted), (20, 0, 0))
    cube = shape("cube", 8, scenes.glowing((1, 0, 0)))
    scenes.let_fall(cube)
    bpy.ops.ptcache.bake_all(bake=True)
    scene.gravity.z = 100  # The bake in memory still falls.
    small_book()
    bpy.ops.flipbook.bake()
    cell = Book(tmp_path / "project/flipbooks/scene.flipbook.json").cell(1)
    assert cell[16, 6] == pytest.approx([0, 1, 0, 1], abs=0.01)
    assert cell[16, 26] == pytest.approx([0, 0, 1, 1], abs=0.01)
    assert centroid(cell[..., 0])[1] == pytest.approx(21, abs=1)


@pytest.mark.parametrize("allowed", [True, False])
def test_drivers_run_exactly_as_far_as_the_artist_allowed(tmp_path, allowed):
    stage()
    shape("disc", 16).driver_add("location", 0).driver.expression = "len(str(10**15))"
    small_book()
    path = save(tmp_path)
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=allowed)
    try:
        bpy.context.scene.frame_set(1)
        seen = bpy.data.objects["disc"].matrix_world.translation.x
        bpy.ops.flipbook.bake()
    finally:
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    alpha = Book(tmp_path / "flipbooks/scene.flipbook.json").cell(0)[..., 3]
    assert seen == 16 * allowed
    assert centroid(alpha)[0] == pytest.approx(16 + seen / 2, abs=0.2)


def two_flipbooks(out):
    scene = stage()
    for name, x in (("Left", -16), ("Right", 16)):
        collection, item = bpy.data.collections.new(name), shape("disc", 12, location=(x, 0, 0))
        scene.collection.children.link(collection)
        scene.collection.objects.unlink(item)
        collection.objects.link(item)
    small_book(out).name = "left"
    bpy.ops.flipbook.add()
    left, right = scene.flipbook.entries
    right.name, right.grid = "right", (3, 1)
    left.collection, right.collection = bpy.data.collections["Left"], bpy.data.collections["Right"]


def test_bake_all_in_a_file_that_was_never_saved(tmp_path):
    two_flipbooks(tmp_path)
    assert not bpy.data.filepath and bpy.ops.flipbook.bake_all() == {"FINISHED"}
    left, right = (Book(tmp_path / f"{name}.flipbook.json") for name in ("left", "right"))
    assert (left.columns, right.columns) == (2, 3)
    places = [centroid(book.cell(0)[..., 3])[0] for book in (left, right)]
    assert places == pytest.approx([8, 24], abs=0.2)


def test_the_command_line_picks_a_saved_flipbook_and_flags_override_it(tmp_path):
    two_flipbooks("//out")
    path = save(tmp_path, "my 'fx'")
    words = bake_operators.command_arguments(
        bpy.context.scene, bpy.context.scene.flipbook.entries[0]
    )
    assert words[1:5] == ["-b", str(path), "-c", "flipbook"]
    assert scenes.run(*words[5:], "--cell", 16)[0] == 0
    assert Book(tmp_path / "out/left.flipbook.json").size == (16, 16)
    assert not (tmp_path / "out/right.flipbook.json").exists()
    assert "has: left, right" in scenes.refusal("bake", path, flipbook="middle")[0]
    assert "its own name" in scenes.refusal("bake", path, all=True, name="same")[0]


def test_a_rebake_updates_the_preview_in_place(tmp_path):
    scene = stage()
    item = shape("disc", 20, scenes.glowing((1, 0, 0)))
    small_book(tmp_path)
    bpy.ops.flipbook.bake()
    bpy.ops.flipbook.compare()
    preview = bpy.data.scenes["Flipbook Preview"]
    preview.flipbook.slow_motion = 0.1
    assert preview.frame_preview_end == 130
    assert sum(each.type == "MESH" for each in preview.objects) == 4
    bpy.ops.flipbook.preview()
    (card,) = preview.objects
    assert card.name not in scene.objects and len(scene.objects) == 2
    item.active_material = scenes.glowing((0, 0, 1))
    with bpy.context.temp_override(scene=preview):
        bpy.ops.flipbook.bake()
    assert list(preview.objects) == [card]
    pixels = np.array(bpy.data.images["untitled_color.png"].pixels).reshape(32, 64, 4)
    assert pixels[16, 16] == pytest.approx([0, 0, 1, 1])


def test_pack_from_the_panel(tmp_path):
    stage()
    source = write_sequence(tmp_path / "in", [disc(20 + n, 32) for n in range(4)])
    small_book(tmp_path).source = str(source / "fx_0001.png")
    assert bpy.ops.flipbook.pack() == bpy.ops.flipbook.preview() == {"FINISHED"}
    assert Book(tmp_path / "fx.flipbook.json").times == [1, 4] and "fx" in bpy.data.materials


def test_pack_a_video_and_a_map_from_the_panel(tmp_path):
    stage()
    save(tmp_path)
    filmed = [disc(20 + n, 32, color=(0.5,) * 3) for n in range(4)]
    write_video(tmp_path / "clip", (f + (1 - f[..., 3:]) * (0.1, 0.8, 0.2, 1) for f in filmed))
    (book := small_book(tmp_path)).source = "//clip.mp4"
    assert bpy.ops.flipbook.pack() == bpy.ops.flipbook.preview() == {"FINISHED"}
    alpha = Book(tmp_path / "clip.flipbook.json").cell(0)[..., 3]
    assert alpha[16, 10] > 0.95 and not alpha[:, 24:].any()

    write_sequence(tmp_path / "in", filmed)
    book.source, book.normal_map = "//in", "//in/fx_0001.png"
    assert bpy.ops.flipbook.pack() == {"FINISHED"}
    assert set(Book(tmp_path / "fx.flipbook.json").data["passes"]) == {"normal", "albedo"}


@pytest.mark.parametrize("side", ["FRONT", "TOP"])
@pytest.mark.parametrize("shape_", [(64, 32), (32, 64)])
def test_set_up_camera_frames_the_whole_range(tmp_path, side, shape_):
    scene = stage(last=9)
    scene.render.resolution_x, scene.render.resolution_y = shape_
    bpy.data.objects.remove(scene.camera)
    glide(shape("cube", 4, scenes.glowing(), (300, 50, 20)), right=2, up=1).select_set(True)
    scene.frame_set(4)
    with pytest.raises(RuntimeError, match="no camera"):
        bpy.ops.flipbook.bake()
    bpy.ops.flipbook.set_up_camera(side=side)
    assert scene.frame_current == 4 and scene.camera.data.type == "ORTHO"
    ends = [press_f12(frame, tmp_path)[..., 3] for frame in (1, 9)]
    shape_ = scene.render.resolution_x, scene.render.resolution_y
    assert shape_ == ((64, 38) if side == "FRONT" else (64, 16))
    area = (4 * 64 / scene.camera.data.ortho_scale) ** 2
    assert [end.sum() for end in ends] == pytest.approx([area] * 2, rel=0.03)
    spans = [np.ptp(np.flatnonzero(sum(ends).any(axis=axis))) / shape_[axis] for axis in (0, 1)]
    assert spans[0] > 0.9 and spans[1] > (0.85 if side == "FRONT" else 0.7)


def test_disabled_buttons_say_why():
    stage()
    for operator, reason in (
        (bpy.ops.flipbook.preview, "Bake this flipbook first"),
        (bpy.ops.flipbook.set_up_camera, "Select the objects"),
        (bpy.ops.flipbook.copy_command, "Save the file"),
    ):
        with pytest.raises(RuntimeError, match=reason):
            operator()
    bpy.context.scene.flipbook.active.cell = (4096, 4096)
    with pytest.raises(RuntimeError, match="32768 x 32768"):
        bpy.ops.flipbook.bake()


def test_the_panel_starts_from_the_command_lines_defaults():
    book = stage().flipbook.active
    assert properties.chosen(book, "bake") == properties.chosen(book, "pack") == {}
    for name in OPTIONS:
        setattr(book, name, getattr(book, name))
    for kind in ("bake", "pack"):  # A number that is no longer automatic starts as the usual one.
        chosen = properties.chosen(book, kind)
        assert chosen == {name: OPTIONS[name].example for name in chosen} != {}


def test_the_estimate():
    def lines(last, **options):
        return estimate.lines(
            settle(
                Settings().changed(**options),
                SourceFacts("bake", "x", (1, last), 2, (8, 4)),
                Path(),
            )
        )

    assert lines(20)[0] == "Cells: up to 20"
    assert lines(127, grid=(8, 8)) == [
        "Atlas: 2048 x 1024 px",
        "GPU Memory: 13.34 MB, uncompressed",
        "Frames per Cell: 2",
    ]
    assert lines(129, loop=True, seeds=3, grid=(8, 8)) == [
        "Set: 3 flipbooks",
        "Atlas: 2048 x 1024 px",
        "GPU Memory: 40.01 MB, uncompressed",
        "Frames per Cell: 1.5",
        "If It Cycles Already: 2.02",
    ]


def test_disabling_leaves_nothing_behind():
    def traces():
        handlers = (bpy.app.handlers.load_pre, bpy.app.handlers.blend_import_post)
        drawers = bpy.types.TOPBAR_MT_file_import._dyn_ui_initialize()
        return (
            [name for name in dir(bpy.types) if "FLIPBOOK" in name.upper()]
            + [f for each in (*handlers, drawers) for f in each if EXTENSION in f.__module__]
            + [
                kind
                for kind in (bpy.types.Scene, bpy.types.Object)
                if "flipbook" in str(kind.bl_rna.properties.keys())
            ]
            + bpy.utils.preset_paths("flipbook")
        )

    enabled = traces()
    for _ in range(2):
        sys.modules[EXTENSION].unregister()
        assert not traces()
        sys.modules[EXTENSION].register()
    addon_utils.disable(EXTENSION)
    assert not traces()
    addon_utils.enable(EXTENSION)
    assert len(traces()) == len(enabled) > 20


@pytest.mark.skipif(sys.platform == "win32", reason="a symbolic link takes a privilege there")
def test_relative_textures_when_the_temporary_folder_is_a_link(tmp_path, monkeypatch):
    (tmp_path / "private/var/deep").mkdir(parents=True)
    (tmp_path / "var").symlink_to(tmp_path / "private/var/deep")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "var"))
    stage()
    save(tmp_path / "project")
    write_sequence(tmp_path / "project/maps", [np.full((4, 4, 4), (0, 1, 0, 1.0))])
    shape("square", 64, textured(bpy.data.images.load("//maps/fx_0001.png")))
    small_book()
    for color in ((0, 1, 0, 1.0), (1, 0, 0, 1.0)):
        write_sequence(tmp_path / "project/maps", [np.full((4, 4, 4), color)])
        bpy.ops.flipbook.bake()
        cell = Book(tmp_path / "project/flipbooks/scene.flipbook.json").cell(0)
        assert cell[16, 16] == pytest.approx(color, abs=0.01)


def test_events_that_cannot_be_read_are_a_failure(tmp_path):
    scenes.dice(samples=512)
    finished = []
    job.start(partial(bake_operators.bake_request, bpy.context.scene), finished.append)
    scratch = job._job.scratch
    with (scratch / "events.jsonl").open("a") as events:
        events.write("{ damaged\n")
    with pytest.raises(FlipbookError, match="JSONDecodeError"):
        job.wait()
    assert not (finished or job.is_running() or scratch.exists())


def test_the_extension_keeps_to_the_platforms_guidelines(tmp_path, monkeypatch):
    folder = Path(sys.modules[EXTENSION].__file__).parent
    for path in folder.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        assert not re.search(r"sys\.path\b|sys\.modules\[.*\] =|\b(exec|eval)\(", text), path
    monkeypatch.delenv("FLIPBOOK_CACHE")
    stage()
    shape("disc", 20)
    small_book(tmp_path)
    threads = threading.active_count()
    job.start(partial(bake_operators.bake_request, bpy.context.scene), print)
    assert threading.active_count() == threads
    job.wait()
    assert list(Path(bpy.utils.extension_path_user(EXTENSION)).rglob("cell_*"))


def test_a_preset_restores_all_that_it_shows_and_nothing_else(tmp_path):
    def choose(path):
        bpy.ops.script.execute_preset(filepath=str(path), menu_idname="FLIPBOOK_PT_presets")

    def asked():
        return properties.chosen(book, "bake")

    book = stage().flipbook.active
    book.cell, book.use_cell_height, book.name = (256, 128), True, "mine"
    bpy.ops.flipbook.add_preset(name="Wide")
    try:
        (wide,) = (p for d in bpy.utils.preset_paths("flipbook") for p in Path(d).glob("Wide.py"))
        choose(Path(sys.modules[EXTENSION].__file__).parent / "presets/flipbook/Quick_Draft.py")
        assert asked()["cell"] == (128, 0)
        book.use_frames = True
        choose(wide)
        assert asked() == {"cell": (256, 128), "name": "mine", "frames": (1, 48)}
    finally:
        shutil.rmtree(bpy.utils.user_resource("SCRIPTS", path="presets"))
