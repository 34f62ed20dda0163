"""Turn baked colors back into the scene's light, so that a view transform is applied only once.

A flipbook's colors have been through the view transform of its bake, as a game needs them. In a
scene that has no view transform, they are shown as they are.
"""

from __future__ import annotations

import os
from array import array
from itertools import product
from pathlib import Path
from typing import Any

import bpy

from ...spec.manifest import View
from .graph import COLOR, FLOAT, KEY, Graph, Value, fill_group, find, new_group

STEPS = 33  # Along each channel of the lookup table.
PLAIN = {"view_transform": 0, "look": 0, "exposure": 0, "gamma": 1}  # As a driver reads them.
# A color that is this bright for its alpha was viewed as a glow, and not as a surface.
GLOWS = 0.6, 1.0


def _inverse_table(view: View) -> array[float] | None:
    """Return RGBA scene light for sRGB values. Red counts fastest, then blue, then green."""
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
    levels = [(step / (STEPS - 1)) ** view.gamma for step in range(STEPS)]
    table = array("f", (v for g, b, r in product(levels, repeat=3) for v in (r, g, b, 1)))
    inverse.getDefaultCPUProcessor().applyRGBA(table)
    return array("f", (max(value, 0) / 2**view.exposure for value in table))


def _table_image(view: View, key: str) -> Any:
    if not (table := _inverse_table(view)):
        return None
    image: Any = bpy.data.images.new(
        f".{view.transform}", STEPS**2, STEPS, float_buffer=True, is_data=True
    )
    image[KEY], table[3::4] = key, array("f", [1] * STEPS**3)
    image.pixels.foreach_set(table)
    image.pack()
    return image


def _has_a_view(g: Graph) -> Value:
    """Return 1 in a scene whose view changes its light, and else 0. It needs no Python."""
    socket = g.node("Value", "Has a View Transform").outputs[0]
    driver = socket.driver_add("default_value").driver
    for name in PLAIN:
        variable = driver.variables.new()
        variable.name, variable.type = name, "CONTEXT_PROP"
        variable.targets[0].data_path = f"view_settings.{name}"
    driver.expression = " or ".join(f"{name} != {value}" for name, value in PLAIN.items())
    return socket


def _looked_up(g: Graph, image: Any, color: Value) -> Value:
    def place(light: Value) -> Value:
        curve = g.math("MULTIPLY_ADD", g.math("POWER", light, 1 / 2.4), 1.055, -0.055)
        toe = g.math("MULTIPLY", light, 12.92)
        encoded = g.mix("FLOAT", g.math("LESS_THAN", light, 0.0031308), curve, toe, "sRGB")
        return g.math("MULTIPLY", g.math("ADD", encoded, 0, clamp=True), STEPS - 1.001)

    red, green, blue = map(place, g.split(color))
    across = g.math("MULTIPLY_ADD", g.math("FLOOR", blue), STEPS, red)

    def tile(later: int) -> Value:
        texel = g.vector("ADD", g.join(across, green), (0.5 + later * STEPS, 0.5, 0))
        uv = g.vector("DIVIDE", texel, (STEPS**2, STEPS, 1))
        return g.node("TexImage", "", {0: uv}, image=image, extension="EXTEND").outputs[0]

    return g.mix("RGBA", g.math("FRACT", blue), tile(0), tile(1))


def scene_light_group(view: View) -> Any:
    """Return the file's one group that undoes `view`, or None where it cannot be undone."""
    key = f"Undo {view.display} {view.transform} {view.look} {view.exposure:g} {view.gamma:g}"
    if (tree := find(bpy.data.node_groups, key)) or not (image := _table_image(view, key)):
        return tree

    def body(g: Graph, given: Any) -> dict[str, Value]:
        red, green, blue = g.split(g.vector("DIVIDE", given["Light"], given["Alpha"]))
        peak = g.math("MAXIMUM", g.math("MAXIMUM", red, green), blue)
        is_clear = g.math("LESS_THAN", given["Alpha"], 1e-4)
        inputs = {0: g.math("ADD", peak, is_clear), 1: GLOWS[0], 2: GLOWS[1], 3: given["Alpha"]}
        cover = g.node("MapRange", "Cover", inputs).outputs[0]
        light = _looked_up(g, image, g.vector("DIVIDE", given["Light"], cover))
        light = g.vector("SCALE", light, cover)
        return {"Light": g.mix("RGBA", _has_a_view(g), given["Light"], light)}

    tree = new_group(f"Flipbook Undo {view.transform}", key)
    return fill_group(tree, {"Light": COLOR, "Alpha": FLOAT}, {"Light": COLOR}, body)
