"""Turn baked colors back into the scene's light, so that a view transform is applied only once.

A flipbook's colors have been through the view transform of its bake, as a game needs them. In a
scene that has no view transform, they are shown as they are.
"""

import os
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...playback.screen import to_srgb
from ...playback.values import Value, brightest, clamp, floor, fract, mix, step, vector
from ...spec.manifest import ViewTransform
from .graph import find
from .tracing import (
    COLOR,
    FLOAT,
    Tracer,
    fill_group,
    float_image,
    new_group,
    node_value,
    texture,
    wire,
)

STEPS = 33  # Along each channel of the lookup table.
PLAIN = {"view_transform": 0, "look": 0, "exposure": 0, "gamma": 1}  # As a driver reads them.
# A color that is this bright for its alpha was viewed as a glow, and not as a surface.
GLOWS = 0.6, 1.0


def _inverse_table(view: ViewTransform) -> Any:
    """Return (green, blue and red, 4) scene light for sRGB values, or None."""
    import PyOpenColorIO as ocio

    utilities: Any = bpy.utils
    own = Path(utilities.system_resource("DATAFILES", path="colormanagement"), "config.ocio")
    config = ocio.Config.CreateFromFile(os.environ.get("OCIO") or str(own))
    linear = ocio.ROLE_SCENE_LINEAR
    look = ocio.LookTransform(linear, linear, "" if view.look == "None" else view.look)
    shown = ocio.DisplayViewTransform(linear, view.display, view.transform, bool(look.getLooks()))
    try:
        inverse = config.getProcessor(
            ocio.GroupTransform([look, shown]), ocio.TRANSFORM_DIR_INVERSE
        )
    except ocio.Exception:  # It was baked under a configuration that is not here.
        return None
    green, blue, red = (np.indices((STEPS,) * 3) / (STEPS - 1)) ** view.gamma
    table = np.stack([red, green, blue, np.ones_like(red)], axis=-1, dtype=np.float32)
    inverse.getDefaultCPUProcessor().applyRGBA(table)
    return np.maximum(table, 0).reshape(STEPS, -1, 4) / 2**view.exposure


def _has_a_view(g: Tracer) -> Value:
    """Return 1 in a scene whose view changes its light, and else 0. It needs no Python."""
    socket = g.node("Value", "Has a View Transform").outputs[0]
    driver = socket.driver_add("default_value").driver
    for name in PLAIN:
        variable = driver.variables.new()
        variable.name, variable.type = name, "CONTEXT_PROP"
        variable.targets[0].data_path = f"view_settings.{name}"
    driver.expression = " or ".join(f"{name} != {value}" for name, value in PLAIN.items())
    return wire(socket)


def _undoing(view: ViewTransform) -> Any:
    """Return the file's one group that undoes `view`, or None where it cannot be undone."""
    key = f"Undo {view.display} {view.transform} {view.look} {view.exposure:g} {view.gamma:g}"
    if (tree := find(bpy.data.node_groups, key)) or (table := _inverse_table(view)) is None:
        return tree
    image = float_image(f".{view.transform}", key, table)

    def body(g: Tracer, given: Any) -> dict[str, Value]:
        light, alpha = given["Light"], given["Alpha"]
        peak = brightest(light / alpha) + step(alpha, 1e-4)
        cover = mix(alpha, 1, clamp((peak - GLOWS[0]) / (GLOWS[1] - GLOWS[0])))
        red, green, blue = to_srgb(light / cover) * (STEPS - 1.001)
        texel = vector(floor(blue) * STEPS + red, green) + 0.5
        tiles = (texture(image, (texel + (later, 0)) / (STEPS**2, STEPS)) for later in (0, STEPS))  # noqa: RUF005
        undone = mix(*(tile.rgb for tile in tiles), fract(blue)) * cover
        return {"Light": mix(light, undone, _has_a_view(g))}

    tree = new_group(f"Flipbook Undo {view.transform}", key)
    return fill_group(tree, {"Light": COLOR, "Alpha": FLOAT}, {"Light": COLOR}, body)


def as_scene_light(view: ViewTransform | None, light: Value, alpha: Value | float = 1) -> Value:
    """Return premultiplied `light` as it was before `view`."""
    if not (group := view and _undoing(view)):
        return light
    return node_value("Group", {"Light": light, "Alpha": alpha}, size=3, node_tree=group)
