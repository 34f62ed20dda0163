"""How large the effect is in meters, and which point of it a game places."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...errors import FlipbookError
from ...imaging.arrays import Image
from ...imaging.window import WHOLE
from ..protocol import Footage, Placement
from . import geometry, inspection
from .renderer import Renderer

# A domain's walls by axis and end. Smoke is meant to lie on its floor.
WALLS = {(0, -1): "top", (1, 0): "side", (1, -1): "side", (2, 0): "side", (2, -1): "side"}
PLAIN_DENSITY = 0.1


def check(scene: Scene, pivot: str) -> None:
    if pivot and pivot not in scene.objects:
        raise FlipbookError(f"The scene has no object '{pivot}' to be the pivot. Choose another.")


def place(renderer: Renderer, footage: Footage, pivot: str) -> Placement:
    """As the camera sees it on the first frame."""
    scene, notes = renderer.scene, _domain_notes(renderer, footage)
    renderer.go_to(footage.first)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    if scene.camera.data.type not in ("PERSP", "ORTHO"):
        return Placement(notes=notes)
    lens = geometry.Lens.of(depsgraph, footage.aspect, WHOLE)
    if pivot:
        point = np.array(scene.objects[pivot].evaluated_get(depsgraph).matrix_world.translation)
    else:
        point = _origin([item.evaluated_get(depsgraph) for item in _sources(scene)])
    right, up = lens.to_world[:3, 0], lens.to_world[:3, 1]
    here, beside, above = lens.project(np.array([point, point + right, point + up]))
    if here[2] <= 0 and scene.camera.data.type == "PERSP":
        if pivot:
            raise FlipbookError(f"The pivot '{pivot}' is behind the camera. Choose another.")
        return Placement(notes=notes)
    meters = 1 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length
    size = meters / (beside[0] - here[0]), meters / (here[1] - above[1])
    return Placement(_rounded(size), _rounded(here[:2]), notes)


def _rounded(values: Any) -> list[float]:
    return [float(f"{value:.5g}") for value in values]


def _sources(scene: Scene) -> list[Any]:
    """The objects that the effect starts from: a fluid's emitters, or else all that is drawn."""
    flows = [m.id_data for m in inspection.modifiers(scene, "FLUID") if m.fluid_type == "FLOW"]
    drawn = (
        item for item in scene.objects if item.type in inspection.DRAWN_TYPES or item.is_instancer
    )
    return flows or [item for item in drawn if not (item.hide_render or item.is_holdout)]


def _origin(items: list[Any]) -> Image:
    """The scene's origin, if the effect starts on or over it. Or else its objects' own."""
    if not items:
        return np.zeros(3)
    corners = np.concatenate(
        [geometry.transformed(np.array(item.bound_box), item.matrix_world) for item in items]
    )
    low, high = corners.min(axis=0), corners.max(axis=0)
    reach = np.max(high - low) * np.array([0.25, 0.25, 1])
    if ((low - reach <= 0) & (high + reach >= 0)).all():
        return np.zeros(3)
    return np.mean([item.matrix_world.translation for item in items], axis=0)


def _domain_notes(renderer: Renderer, footage: Footage) -> list[str]:
    """Say where smoke reaches a wall of its domain, which cuts it flat."""
    domains = [d for d in inspection.gas_domains(renderer.scene) if not d.id_data.hide_render]
    found: dict[str, str] = {}
    for share in (0.5, 0.75, 1) if domains else ():
        frame = math.floor(footage.first + share * (footage.last - footage.first))
        renderer.go_to(frame)
        for domain in domains:
            if wall := _wall_reached(domain):
                found.setdefault(
                    domain.id_data.name,
                    f"By frame {frame}, smoke is cut off by the {wall} of its domain,"
                    f" '{domain.id_data.name}'. Enlarge it, or soften the cut with Feather.",
                )
    return list(found.values())


def _wall_reached(domain: Any) -> str:
    item = domain.id_data.evaluated_get(bpy.context.evaluated_depsgraph_get())
    settings = item.modifiers[domain.name].domain_settings
    counts = np.array(settings.domain_resolution)[::-1]
    if not (counts.all() and len(settings.density_grid)):
        return ""
    density = np.empty(len(settings.density_grid), np.float32)
    settings.density_grid.foreach_get(density)
    fineness = round((len(density) / counts.prod()) ** (1 / 3))  # Noise adds cells.
    density = density.reshape(counts * fineness)
    for (axis, end), name in WALLS.items():
        # The outermost cells are the wall itself, and stay empty.
        beside = np.take(density, -1 - 2 * fineness if end else 2 * fineness, axis)
        if (beside > PLAIN_DENSITY).mean() > 0.01:
            return name
    return ""
