"""A simulated campfire for the benchmarks, and how much of it a loop's dissolve washes out."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from outside import blender_script
from reference import Book, composite, load_frame

# The fire demo, but small and fed to the end, under Blender's usual view transform.
CAMPFIRE = """
from flipbook_addon.commands.examples import fire
fire.LAST_FRAME, fire.FUEL_FRAMES, fire.RESOLUTION, fire.DOMAIN = 96, 200, 64, (2.4, 2.4, 4)
fire.build()
scene, fuel = bpy.context.scene, bpy.data.objects["Fuel"]
scene.view_settings.view_transform, fuel.scale = "AgX", (1, 1, 0.3)
flow = fuel.modifiers[0].flow_settings
flow.velocity_normal, flow.velocity_coord, flow.fuel_amount = 0.5, (0, 0, 1), 1.3
domain = bpy.data.objects["Domain"].modifiers[0].domain_settings
domain.use_dissolve_smoke, domain.dissolve_speed, domain.flame_smoke = True, 8, 0.5
scenes.save(Path.cwd(), "campfire")
"""


def campfire() -> Path:
    blender_script(CAMPFIRE)
    return Path("campfire.blend")


def _vividness(frame: Any) -> Any:
    """Return (2,): its sharpness and its contrast over black, as mean squares of sRGB."""
    shown = composite(frame, 0)
    return np.array([sum(np.square(np.diff(shown, axis=n)).mean() for n in (0, 1)), shown.var()])


def ghosting(book: Book, frames: Path) -> str:
    """What the middle half of the dissolve lacks of the two true frames that each cell is from.

    The cells must be the size of the files in `frames`, which are numbered from 1.
    """
    files, data, shares = sorted(frames.glob("*.png")), book.data, []
    for index, time in enumerate(book.times):
        part = (time - book.times[0]) / data["dissolve"]
        if 0.25 <= part <= 0.75:
            ends = (files[round(time + later) - 1] for later in (data["period"], 0))
            late, early = (_vividness(load_frame(path)) for path in ends)
            true = late + (early - late) * part * part * (3 - 2 * part)
            shares.append(np.sqrt(_vividness(book.cell(index)) / true))
    sharpness, contrast = 1 - np.mean(shares, axis=0)
    return (
        f"from frame {book.times[0]:g}, {data['period']:g} long: it loses {sharpness:.0%} of its"
        f" sharpness and {contrast:.0%} of its contrast"
    )
