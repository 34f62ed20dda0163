"""Drive a real Blender window under Xvfb, with real clicks and screenshots."""

import json
import os
import subprocess
import time
from contextlib import contextmanager

import cv2

WIDTH, HEIGHT = 1280, 1000
# Runs in Blender, and answers questions from its event loop, so an answer proves that loop alive.
LISTENER = """
import bpy, json, os, sys
from pathlib import Path
folder = Path(os.environ["WINDOW_MAILBOX"])
def area(): return max(bpy.context.window_manager.windows[0].screen.areas, key=lambda a: a.width * a.height)
def region(kind): return next(r for r in area().regions if r.type == kind)
def job(): return sys.modules["bl_ext.user_default.flipbook.ui.job"]
def look(): return sys.modules["bl_ext.user_default.flipbook.ui.look"]
def scene(): return bpy.context.window_manager.windows[0].scene
def answer():
    if (question := folder / "question").exists():
        *statements, expression = question.read_text().split("\\n")
        question.unlink()
        exec("\\n".join(statements), globals())
        (folder / "draft").write_text(json.dumps(eval(expression, globals())))
        (folder / "draft").rename(folder / "answer")
    return 0.02
bpy.app.timers.register(answer, persistent=True)
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.show_tooltips = False
"""  # noqa: E501


@contextmanager
def display():
    """Start a screen, and give the value of DISPLAY for it."""
    words = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", f"{WIDTH}x{HEIGHT}x24"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


class Window:
    def __init__(self, process, folder, variables):
        self.process, self.folder, self.variables = process, folder, variables

    def ask(self, *lines):
        (self.folder / "asking").write_text("\n".join(lines))
        (self.folder / "asking").rename(self.folder / "question")
        answer = self.folder / "answer"
        until(lambda: answer.exists() or self.process.poll() is not None)
        assert answer.exists(), self.log()
        value = json.loads(answer.read_text())
        answer.unlink()
        return value

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def send(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.variables, check=True)
        self.settle()

    def settle(self):
        for _ in range(3):
            self.ask("0")

    def bounds(self, kind):
        """A region's left, top, width and height on the screen."""
        x, y, width, height = self.ask(f"r = region({kind!r})", "r.x, r.y, r.width, r.height")
        return x, HEIGHT - y - height, width, height

    def click(self, across, down):
        """Click in the sidebar, a share of the way across it and so many pixels down."""
        left, top, width, _ = self.bounds("UI")
        x = left + round(across * (width - 25))
        self.send("mousemove", x - 2, top + down)
        self.send("mousemove", x, top + down)
        self.send("click", 1)

    def screenshot(self):
        """The screen as (height, width, 3) BGR."""
        self.settle()
        path = self.folder / "screen.bmp"
        subprocess.run(["import", "-window", "root", path], env=self.variables, check=True)
        return cv2.imread(str(path))

    def add_effect(self, label):
        """Find it in the Add menu, by typing. It waits for the first live picture."""
        left, top, _, _ = self.bounds("WINDOW")
        for x in (300, 302):
            self.send("mousemove", left + x, top + 200)
        for words in (("key", "shift+a"), ("type", label), ("key", "Return")):
            self.send(*words)
        assert self.ask("scene().name") == label
        until(lambda: self.ask("not look().viewer.is_busy"))

    def open_sidebar(self):
        self.ask("area().spaces[0].show_region_ui = True", "0")
        self.settle()
        self.ask("region('UI').active_panel_category = 'Flipbook'", "region('UI').tag_redraw()")
        self.settle()


@contextmanager
def blender_window(blend, folder, variables, *, smooths=False, width=WIDTH):
    """With `smooths`, the 3D view draws eight times after each change, as it does by default."""
    listener = LISTENER + "bpy.context.preferences.system.viewport_aa = 'OFF'" * (not smooths)
    with display() as screen, (folder / "log").open("w") as log:
        variables = variables | {"DISPLAY": screen, "WINDOW_MAILBOX": str(folder)}
        words = ["-p", "0", "0", str(width), str(HEIGHT), str(blend)]
        command = [os.environ["BLENDER"], *words, "--python-expr", listener]
        with subprocess.Popen(command, env=variables, stdout=log, stderr=log) as process:
            try:
                yield Window(process, folder, variables)
            finally:
                process.kill()
