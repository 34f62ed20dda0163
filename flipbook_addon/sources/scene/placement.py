"""How large the effect is in meters, and which point of it a game places."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene
from mathutils import Vector

from ...blender.pivot import pivot_point
from ...errors import FlipbookError
from ...imaging.window import WHOLE
from ..protocol import Footage, Placement
from .contents import geometry, inspection
from .rendering.engine import go_to
from .rendering.velocity import domain_grid

# A domain's walls by axis and end. Smoke is meant to lie on its floor.
WALLS = {(0, -1): "top", (1, 0): "side", (1, -1): "side", (2, 0): "side", (2, -1): "side"}
PLAIN_DENSITY = 0.1


def check(scene: Scene, pivot: str) -> None:
    if pivot and pivot not in scene.objects:
        raise FlipbookError(f"The scene has no object '{pivot}' to be the pivot. Choose another.")


def place(scene: Scene, footage: Footage, pivot: str, center: Vector | None) -> Placement:
    """Measure the frame as the camera sees it on the first frame. `center` is a set's pivot."""
    notes = _domain_notes(scene, footage)
    go_to(scene, footage.first)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    if scene.camera.data.type not in ("PERSP", "ORTHO"):
        return Placement(notes=notes)
    lens = geometry.Lens.of(depsgraph, footage.aspect, WHOLE)
    point = np.array(pivot_point(scene, pivot) if center is None else center)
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


def late_frames(footage: Footage) -> list[int]:
    """A few frames by which smoke has spread."""
    span = footage.last - footage.first
    return [math.floor(footage.first + share * span) for share in (0.5, 0.75, 1)]


def _domain_notes(scene: Scene, footage: Footage) -> list[str]:
    """Say where smoke reaches a wall of its domain, which cuts it flat."""
    domains = [d for d in inspection.gas_domains(scene) if not d.id_data.hide_render]
    found: dict[str, str] = {}
    for frame in late_frames(footage) if domains else ():
        go_to(scene, frame)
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
    if not (all(settings.domain_resolution) and len(settings.density_grid)):
        return ""
    density = domain_grid(settings, "density")
    fineness = len(density) // settings.domain_resolution[2]
    for (axis, end), name in WALLS.items():
        # The outermost cells are the wall itself, and stay empty.
        beside = np.take(density, -1 - 2 * fineness if end else 2 * fineness, axis)
        if (beside > PLAIN_DENSITY).mean() > 0.01:
            return name
    return ""
