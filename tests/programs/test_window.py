"""The real window, with real clicks."""

import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from drawn import contents
from outside import blender_script
from reference import Book, composite
from window import blender_window, until

pytestmark = pytest.mark.linux

BAKE, PREVIEW = (0.5, 48), (0.17, 80)


@pytest.fixture(scope="module")
def window(tmp_path_factory, with_extension):
    folder = tmp_path_factory.mktemp("window")
    blender_script(
        "scenes.stage(last=64, samples=16).view_settings.view_transform = 'AgX'\n"
        "scenes.glide(scenes.shape('disc', 20, scenes.glowing((1, 0.1, 0)), (-16, 0, 0)), 0.5)\n"
        f"scenes.save(Path({str(folder)!r}))"
    )
    with blender_window(folder / "scene.blend", folder, with_extension) as opened:
        opened.ask(
            "book = bpy.context.scene.flipbook.active", "book.grid = 4, 4", "book.cell[0] = 64", "0"
        )
        opened.open_sidebar()
        yield opened
        assert "Traceback" not in opened.log()


def is_running(window):
    return window.ask("job().is_running()")


def start_long_bake(window):
    """Start 64 slow cells, and return the child's process id once a few are done."""
    window.ask("book.grid, book.crop, bpy.context.scene.cycles.samples = (8, 8), 'none', 512", "0")
    window.click(*BAKE)
    until(lambda: window.ask("job().status.stage == 'Rendering' and job().status.seconds_left"))
    return window.ask("job()._job.child.process.pid")


def test_bake_then_preview_shows_the_flipbook_in_the_viewport(window):
    window.click(*BAKE)
    left, top, width, _ = window.bounds("UI")
    bars = set()
    while is_running(window) and len(bars) < 3:
        bars.add(window.screenshot()[top + 70 : top + 90, left : left + width].tobytes())
    assert len(bars) >= 3, "the progress bar must move while the bake runs"
    until(lambda: not is_running(window))
    assert not window.ask("job().status.errors") and not window.ask("'cv2' in sys.modules")

    window.click(*PREVIEW)
    assert window.ask("bpy.context.window_manager.windows[0].screen.is_animation_playing")
    window.send("key", "Escape")
    book, places = Book(window.folder / "flipbooks/scene.flipbook.json"), []
    for frame in (3, 48):
        window.ask(f"bpy.context.scene.frame_set({frame})", "0")
        cell = book.cell(book.position(frame))
        wanted = 255 * composite(cell, 0)[cell[..., 3] == 1].mean(axis=0)[::-1]

        def disc(wanted=wanted):
            found = np.abs(window.screenshot()[top:, :left] - wanted).max(axis=2) < 4
            column = np.nonzero(found)[1].mean() if found.sum() > 5000 else None
            return column if column and all(abs(column - other) > 150 for other in places) else None

        places.append(until(disc))
    assert places[1] > places[0]
    window.click(0.5, 106)
    assert window.ask("bpy.context.scene.name, area().spaces[0].shading.type") == ["Scene", "SOLID"]


@pytest.mark.parametrize("way", ["Esc", "Cancel"])
def test_cancelling_stops_the_child_and_keeps_the_earlier_output(window, way):
    earlier = contents(window.folder / "flipbooks")
    child = start_long_bake(window)
    if way == "Esc":
        window.send("key", "Escape")
    else:
        window.click(*BAKE)
    assert not is_running(window) and not Path(f"/proc/{child}").exists()
    assert "Cancelled" in window.ask("job().status.notes")[0]
    assert earlier and contents(window.folder / "flipbooks") == earlier


def test_undo_takes_back_a_new_flipbook(window):
    window.ask("job().forget()", "book.name = 'other'", "0")  # No notes show now.
    window.ask("bpy.ops.ed.undo_push(message='Before')", "region('UI').tag_redraw()")
    window.click(0.93, 132)
    assert window.ask("len(bpy.context.scene.flipbook.entries)") == 2
    window.send("key", "ctrl+z")
    assert (
        window.ask(
            "book = bpy.context.scene.flipbook.active", "len(bpy.context.scene.flipbook.entries)"
        )
        == 0
    )


def test_every_section_draws(window):
    window.ask(
        "panels, drawn = sys.modules['bl_ext.user_default.flipbook.ui.panels'], set()",
        "parts = [each for each in panels.CLASSES if hasattr(each, 'bl_parent_id')]",
        "for each in parts[::-1]: bpy.utils.unregister_class(each)",
        "for each in parts: each.bl_parent_id = 'FLIPBOOK_PT_main'",
        "for each in parts: each.bl_idname, each.bl_options = each.__name__ + '_open', set()",
        "for each in parts: each.append(lambda self, _: drawn.add(self.bl_idname))",
        "for each in parts: bpy.utils.register_class(each)",
        "book.blur, book.channels, book.loop = 'objects', 'motion.r', True",
        "book.use_atlas, book.auto_cell, book.auto_fps, book.name = True, False, False, ''",
        "bpy.context.view_layer.objects.active = bpy.data.objects['disc']",
        "region('UI').tag_redraw()",
    )
    for kind, title in (("vdb", "vdb"), ("pack", "maps"), ("bake", "camera")):
        window.ask(f"book.source_kind = {kind!r}", "region('UI').tag_redraw()")
        until(lambda title=title: window.ask(f"'FLIPBOOK_PT_{title}_open' in drawn"))
    assert window.ask("len(drawn) == len(parts)")
    window.ask("book.blur, book.loop, book.use_atlas = 'none', False, False", "0")
    assert "Traceback" not in window.log() and "property not found" not in window.log()


def test_opening_another_file_or_dying_ends_the_child(window):
    child = start_long_bake(window)
    other = shutil.copy(window.folder / "scene.blend", window.folder / "other.blend")
    window.ask(f"bpy.ops.wm.open_mainfile(filepath={str(other)!r}, load_ui=False)", "0")
    assert not is_running(window) and not Path(f"/proc/{child}").exists()

    window.ask("book = bpy.context.scene.flipbook.active", "0")
    status = Path(f"/proc/{start_long_bake(window)}/status")
    window.process.kill()
    time.sleep(0.1)
    until(lambda: not status.exists() or "zombie" in status.read_text(), seconds=20)
