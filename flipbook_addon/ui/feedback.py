"""How operators and panels tell the artist things."""

import textwrap
from typing import Any

import bpy
from bpy.types import Context

from ..blender.nodes import edits
from ..errors import FlipbookError
from . import job


class Operator(bpy.types.Operator):
    """An operator that says why it is disabled, and fails with a message and no traceback."""

    @classmethod
    def why_not(cls, context: Context) -> str:
        return ""

    def run(self, context: Context) -> Any:
        raise NotImplementedError

    def attempt(self, action: Any, context: Context) -> Any:
        try:
            result = action(context) or {"FINISHED"}
            for note in edits.take_notes():
                self.report({"WARNING"}, note)
            return result
        except FlipbookError as error:
            message = str(error)
        except (OSError, RuntimeError) as error:
            message = str(error).strip().removeprefix("Error: ")
        job.fail(message)
        self.report({"ERROR"}, message)
        return {"CANCELLED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        if reason := cls.why_not(context):
            cls.poll_message_set(reason)
        return not reason

    def execute(self, context: Context) -> Any:
        return self.attempt(self.run, context)


def paragraph(layout: Any, context: Any, text: str, icon: str = "NONE") -> None:
    """Labels do not wrap, so break the text to the sidebar's width."""
    pixels = context.region.width / context.preferences.system.ui_scale
    column = layout.column(align=True)
    column.scale_y = 0.8
    width = max(int((pixels - (90 if icon != "NONE" else 70)) / 5.6), 12)
    lines = [line for part in text.splitlines() for line in textwrap.wrap(part, width)]
    for index, line in enumerate(lines):
        column.label(text=line, icon=icon if not index or icon == "NONE" else "BLANK1")
