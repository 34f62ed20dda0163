"""The manual's first page, in the real window: from an empty file to a lit explosion in Godot."""

import numpy as np
import pytest
from godot_project import make_project, render
from outside import blender_script
from reference import Book
from window import blender_window, until

pytestmark = pytest.mark.linux


def test_an_explosion_is_added_seen_live_baked_and_lit_in_godot(tmp_path, with_extension):
    blender_script(f"scenes.stage(); scenes.save(Path({str(tmp_path)!r}))")
    with blender_window(tmp_path / "scene.blend", tmp_path, with_extension, width=800) as window:
        window.add_effect("Fireball")
        left, top, width, _ = window.bounds("UI")

        def fire():
            """How many pixels of the sidebar are orange."""
            blue, _, red = window.screenshot()[top:, left : left + width].astype(int).T
            return np.count_nonzero(red > blue + 100)

        until(lambda: fire() > 500)
        window.ask("(item := scene().flipbook.controls)['Heat'] = 0.0", "item.update_tag()")
        until(lambda: fire() < 50)
        window.ask("look().stop()", "book = scene().flipbook.active", "0")
        window.ask("book.memory_choice, book.quality = '64KB', 'draft'", "0")
        window.ask("scene().render.resolution_percentage = 25", "0")
        window.click(0.5, 48)
        until(lambda: window.ask("bool(job().status.manifests) and not job().is_running()"), 300)
        window.click(0.17, 80)
        assert window.ask("scene().name") == "Flipbook Preview"
        window.send("key", "Escape")
        window.click(0.5, 106)
        assert window.ask("scene().name") == "Fireball"
        stale = "sys.modules['bl_ext.user_default.flipbook.ui.paths'].why_out_of_date(bpy.context)"
        assert not window.ask(stale) and not window.ask("'cv2' in sys.modules")
        assert "Traceback" not in window.log()

    book = Book(tmp_path / "flipbooks/fireball.flipbook.json")
    make_project(tmp_path, {"first": book})
    shot = {"scene": f"{book.scenes}_3d.tscn", "size": 64, "span": 7, "gray": 0, "phase": 0.6}
    shot |= {"target": (0, 2.5, 0), "energy": 4}
    suns = [shot | {"sun": (side, 0, 0.1)} for side in (-1, 1)]
    from_left, from_right = (each[..., 2] for each in render(tmp_path, "forward_plus", suns))
    assert from_left[:, :30].sum() > 1.3 * from_right[:, :30].sum() > 0
