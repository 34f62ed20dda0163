"""How far each object moves on screen while the shutter is open."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....blender import compat
from ....imaging.arrays import Image, Size
from ....imaging.layering import Body, together
from ....imaging.shutter import subframes_for
from ....imaging.window import Window
from ....spec.job import Blur
from ..contents import geometry
from ..rendering.engine import Engine

# Uneven, so that a wheel cannot look still by turning a whole number of times between two looks.
LOOKS = (0, 0.07, 0.27, 0.5, 0.76, 1)
MOST_POINTS = 512  # Of each mesh.
UNKNOWN_SUBFRAMES = 8  # For what changes in a way that has no length on screen.
EVERYWHERE = Window(-1e3, -1e3, 1e3, 1e3)


@dataclass(frozen=True)
class Movement:
    bodies: list[Body]  # What is on screen. Areas are in cells, from the top left.
    subframes: int  # For the whole scene, with lights and unseen objects that may cast shadows.
    eye: Image  # The camera's (x, y, z, 0).


@dataclass
class _Pose:
    """One object at one time."""

    points: dict[Any, Image]  # By instance: (count, 3) in the world, to follow through time.
    corners: list[Image]  # (8, 3) for each instance: its bounds in the world.


def _thinned(points: Image, most: int) -> Image:
    return points[:: math.ceil(len(points) / most)]


def _vertices(item: Object) -> Image | None:
    if item.type not in ("MESH", "POINTCLOUD", "CURVES"):
        return None
    if not (positions := item.data.attributes.get("position")) or not len(positions.data):
        return None
    points = np.empty((len(positions.data), 3), np.float32)
    positions.data.foreach_get("vector", points.ravel())
    return _thinned(points, MOST_POINTS)


def _poses(depsgraph: Any, sources: dict[str, set[str]]) -> dict[str, _Pose]:
    found: dict[str, _Pose] = defaultdict(lambda: _Pose({}, []))
    shapes: dict[int, tuple[Image, Image]] = {}
    for instance in depsgraph.object_instances:
        item = instance.object
        owner = (instance.parent if instance.is_instance else item).original
        if owner.hide_render or item.type not in {*compat.DRAWN_TYPES, "LIGHT"}:
            continue
        if instance.is_instance:
            sources[owner.name_full].add(item.original.name_full)
        elif item.is_instancer and not item.show_instancer_for_render:
            continue
        if (key := item.data.as_pointer()) not in shapes:
            box = np.array(item.bound_box, np.float32)
            own = np.eye(4, 3, dtype=np.float32) if item.type == "LIGHT" else _vertices(item)
            shapes[key] = box if own is None else own, box
        points, box = shapes[key]
        matrix, look = np.array(instance.matrix_world, np.float32), found[owner.name_full]
        thinned = _thinned(points, 8) if instance.is_instance else points
        look.points[tuple(instance.persistent_id)] = geometry.transformed(thinned, matrix)
        if item.type != "LIGHT":
            look.corners.append(geometry.transformed(box, matrix))
    return found


def track(
    engine: Engine, times: list[float], window: Window, size: Size, blur: Blur, inner: float
) -> Movement:
    """Follow each object through the LOOKS at `times`. `inner` pixels of travel have no mesh."""
    sources: dict[str, set[str]] = defaultdict(set)
    looks, lenses = [], []
    for time in times:
        engine.go_to(time)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        looks.append(_poses(depsgraph, sources))
        lenses.append(geometry.Lens.of(depsgraph, engine.aspect, window))

    bodies, unseen = {}, 1
    for name in sorted({name for look in looks for name in look}):
        history = [look.get(name, _Pose({}, [])) for look in looks]
        pixels, changes = _travel(history, lenses, size)
        count = subframes_for(pixels, blur.subframe_gap, blur.max_subframes)
        if changes:
            count = max(count, min(UNKNOWN_SUBFRAMES, blur.max_subframes))
        if blur.subframes and count > 1:
            count = blur.subframes
        if body := _body(name, count, history, lenses):
            bodies[name] = body
        elif _moves_in_world(history):
            unseen = max(unseen, blur.subframes or min(UNKNOWN_SUBFRAMES, blur.max_subframes))
    grouped = _grouped(bodies, sources, engine.scene)
    unseen = max(unseen, subframes_for(inner, blur.subframe_gap, blur.max_subframes))
    most = max([unseen, *(body.subframes for body in grouped)])
    return Movement(grouped, most, lenses[len(lenses) // 2].eye)


def _travel(history: list[_Pose], lenses: list[geometry.Lens], size: Size) -> tuple[float, bool]:
    """The streak's length in pixels at its top speed, and whether parts come or go."""
    fastest, changes = 0.0, False
    pairs = zip(pairwise(history), pairwise(lenses), np.diff(LOOKS), strict=True)
    for (early, late), (early_lens, late_lens), share in pairs:
        same = [
            k for k, points in early.points.items() if len(late.points.get(k, ())) == len(points)
        ]
        changes |= len(same) < max(len(early.points), len(late.points))
        followed = [(early.points[key], late.points[key]) for key in same]
        if not followed and len(early.corners) == len(late.corners):
            followed = list(zip(early.corners, late.corners, strict=True))
        if not followed:
            continue
        before, after = (np.concatenate(side) for side in zip(*followed, strict=True))
        start, end = early_lens.project(before), late_lens.project(after)
        ahead = (start[:, 2] > 0) & (end[:, 2] > 0)
        # Points far outside the cell can move at any speed, and say nothing about those in it.
        near = ahead & (np.abs(start[:, :2] - 0.5) < 1.5).all(axis=1)
        moves = np.linalg.norm((end - start)[near if near.any() else ahead, :2] * size, axis=1)
        fastest = max(fastest, float(moves.max(initial=0)) / share)
    return fastest, changes


def _moves_in_world(history: list[_Pose]) -> bool:
    places = [np.concatenate([np.zeros((1, 3)), *look.points.values()]) for look in history]
    return any(a.shape != b.shape or not np.allclose(a, b, atol=1e-5) for a, b in pairwise(places))


def _body(name: str, count: int, history: list[_Pose], lenses: list[geometry.Lens]) -> Body | None:
    seen = [
        (np.concatenate(h.corners), lens)
        for h, lens in zip(history, lenses, strict=True)
        if h.corners
    ]
    if not seen:
        return None
    world = np.concatenate([corners for corners, _ in seen])
    screen = np.concatenate([lens.project(corners) for corners, lens in seen])
    area = Window(*screen[:, :2].min(axis=0).tolist(), *screen[:, :2].max(axis=0).tolist())
    if screen[:, 2].min() <= 0:
        area = EVERYWHERE
    if screen[:, 2].max() <= 0 or min(area.right, area.bottom) < 0 or max(area.left, area.top) > 1:
        return None
    # Room for the pixel filter, for displacement, and for a path that curves between looks.
    margin = 0.03 + 0.1 * min(max(area.width, area.height), 1)
    area = Window(*(np.array(area) + margin * np.array([-1, -1, 1, 1])).tolist())
    extent = np.hstack([world, screen[:, 2:]])
    return Body(frozenset([name]), count, area, extent.min(axis=0), extent.max(axis=0))


def _grouped(bodies: dict[str, Body], sources: dict[str, set[str]], scene: Scene) -> list[Body]:
    """Join the artist's groups, and instancers with their sources: hiding one hides the other."""
    marked = defaultdict(set)
    for item in scene.objects:
        if group := getattr(item, "flipbook_blur_group", ""):
            marked[group].add(item.name_full)
    for names in [*marked.values(), *({owner, *used} for owner, used in sources.items())]:
        if members := [bodies[name] for name in names if name in bodies]:
            joined = together(members)
            joined = replace(joined, names=joined.names | names)
            bodies.update(dict.fromkeys(joined.names, joined))
    return list({body.names: body for _, body in sorted(bodies.items())}.values())
