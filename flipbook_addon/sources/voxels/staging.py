"""Build a scene around a sequence of .vdb files: upright, framed, lit, and with a good look."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...blender import compat, framing
from ...blender.nodes.graph import Graph
from ...errors import FlipbookError
from ...imaging.arrays import Image
from ...spec import conflicts
from ...spec.names import numbered_name
from ...spec.settings import OPTIONS, Settings
from ..cache import code_hash, short_hash
from . import vdb
from .bricks import Bricks
from .lattice import SIDE, scaling

PIVOT = "Pivot"
SIDE_PIXELS = 512
THICKNESS = 6  # The optical depth through the thicker smoke.
FIRE_LIGHT = 4  # Through the brighter fire.
FLAME_COLORS = {0: (0.5, 0.02, 0, 1), 0.4: (1, 0.16, 0.01, 1), 1: (1, 0.5, 0.1, 1)}
SUN_STRENGTH, SUN_TURN, SKY = 9, (0.9, 0, -0.9), (0.42, 0.46, 0.55, 1)
Y_TO_Z = Matrix.Rotation(math.pi / 2, 4, "X")


def sequence_of(path: Path) -> dict[int, Path]:
    """By frame. `path` is any one of them."""
    if not path.is_file():
        raise FlipbookError(f"{path} does not exist. Give one frame of a .vdb sequence.")
    prefix, _ = numbered_name(path)
    others = (
        (numbered_name(p), p) for p in path.absolute().parent.iterdir() if p.suffix == path.suffix
    )
    found = {number: p for (start, number), p in others if start == prefix and number is not None}
    if len(found) < 2:
        raise FlipbookError(
            f"{path} has no numbered neighbor, such as {prefix}0002{path.suffix}. A flipbook needs"
            " a sequence of two or more."
        )
    return dict(sorted(found.items()))


def _grid_names(
    path: Path, frames: dict[int, dict[str, vdb.Header]], wanted: str
) -> tuple[str, str]:
    """Of the smoke, and of any fire."""
    every = {name: header for headers in frames.values() for name, header in headers.items()}
    listed = ", ".join(every) or "none"
    if not (density := vdb.named("density", every)):
        raise FlipbookError(
            f"{path} has no density: no fog grid is named {', '.join(vdb.NAMES['density'])}. Its"
            f" grids are: {listed}. Export it with its density."
        )
    if wanted and not (wanted in every and every[wanted].channels == 1):
        raise FlipbookError(f"{path} has no grid of numbers named '{wanted}'. It has: {listed}.")
    return density, wanted or vdb.named("flame", every)


def _is_y_up(boxes: list[Image], program: str) -> bool:
    """By the program that wrote it, or else by where the smoke goes: it rises."""
    if program:
        return program == "houdini"
    _, y, z = boxes[-1].mean(axis=1) - boxes[0].mean(axis=1)
    return bool(y > max(z, 0))


def _columns(grid: Bricks, direction: int) -> tuple[float, float]:
    """A high value of the grid, and a high sum of it along lines of sight in that direction."""
    lattice, values = grid.lattice, grid.by_brick[..., :SIDE, :SIDE, :SIDE, 0][grid.lattice.slots]
    if not (values > 0).any():
        return 0, 0
    across = np.delete(lattice.cells, direction, axis=0)
    lines, line_of = np.unique(across[0] + across[1] * (across[0].max() + 1), return_inverse=True)
    sums = np.zeros((len(lines), SIDE, SIDE))
    np.add.at(sums, line_of, values.sum(axis=direction + 1) * lattice.spacing)
    return float(np.percentile(values[values > 0], 98)), float(np.percentile(sums[sums > 0], 90))


def _levels(
    paths: dict[int, Path], frames: dict[int, dict[str, vdb.Header]], name: str, direction: int
) -> tuple[float, float]:
    """`_columns` at its most, over a few frames."""
    filled = [n for n, headers in frames.items() if name in headers and headers[name].corners.size]
    chosen = {filled[int(share * len(filled))] for share in (0.15, 0.4, 0.75)} if filled else ()
    found = [_columns(vdb.read(paths[n], frames[n][name]), direction) for n in chosen]
    top, through = np.max([(1e-9, 1e-9), *found], axis=0).tolist()
    return top, through


class Fire(NamedTuple):
    grid: str
    hottest: float  # The grid's value that gets the ramp's last color.
    strength: float  # Of its light, for each unit of the grid.


def _material(density: str, thickness: float, gray: float, fire: Fire) -> Any:
    material = bpy.data.materials.new("Smoke")
    g = Graph(compat.node_tree(material))
    g.tree.nodes.clear()
    inputs: dict[str, Any] = {"Density": thickness, "Density Attribute": density}
    inputs["Color"] = gray, gray, gray, 1
    if fire.grid:
        flame = g.node("Attribute", attribute_name=fire.grid).outputs["Fac"]
        ramp = g.node("ValToRGB", "Flame", {0: g.math("DIVIDE", flame, fire.hottest)})
        ramp.color_ramp.elements.new(0.5)
        for stop, (place, color) in zip(
            ramp.color_ramp.elements, FLAME_COLORS.items(), strict=True
        ):
            stop.position, stop.color = place, color
        # Sunlit smoke would turn the flames pink, so it is soot where they are.
        is_burning = g.math("DIVIDE", flame, fire.hottest / 8)
        inputs["Color"] = g.mix("RGBA", is_burning, inputs["Color"], (*[gray / 8] * 3, 1))
        inputs["Emission Color"] = ramp.outputs[0]
        inputs["Emission Strength"] = g.math("MULTIPLY", flame, fire.strength)
    g.node(
        "OutputMaterial", inputs={"Volume": g.node("VolumePrincipled", inputs=inputs).outputs[0]}
    )
    return material


def _add(scene: Any, name: str, data: Any) -> Any:
    scene.collection.objects.link(item := bpy.data.objects.new(name, data))
    return item


def _empty_scene(first: int, last: int, fps: float) -> Any:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.frame_end, scene.frame_start = last, first
    scene.render.fps = max(round(fps), 1)
    scene.render.fps_base = scene.render.fps / fps
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.cycles.samples, scene.cycles.volume_bounces = 128, 1
    scene.view_settings.view_transform, scene.world = "Standard", bpy.data.worlds.new("Sky")
    compat.node_tree(scene.world).nodes["Background"].inputs[0].default_value = SKY
    sun = _add(scene, "Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.rotation_euler = SUN_STRENGTH, SUN_TURN
    return scene


def identity(settings: Settings) -> str:
    """A hash of all that `build` goes by, besides the files."""
    looks = [getattr(settings, name) for name, option in OPTIONS.items() if option.only == "vdb"]
    code = code_hash("sources/voxels/*.py", "blender/framing.py")
    return short_hash(looks, settings.frames, settings.views, code)


def build(path: Path, settings: Settings) -> None:
    """Replace the open file. The smoke starts at the origin, where the object PIVOT is."""
    paths = sequence_of(path)
    first, last = settings.frames or (min(paths), max(paths))
    conflicts.check_range(first, last, settings)
    if lacking := next((str(n) for n in range(first, last + 1) if n not in paths), ""):
        raise FlipbookError(
            f"Frame {lacking} of {path} is missing. Export it again, or leave it out with --frames."
        )
    frames = {number: vdb.headers(paths[number]) for number in range(first, last + 1)}
    density, flame = _grid_names(path, frames, settings.fire_grid)
    drawn = [headers[k] for headers in frames.values() for k in (density, flame) if k in headers]
    if not (boxes := [header.corners for header in drawn if header.corners.size]):
        raise FlipbookError(
            f"The grid '{density}' of {path} is empty on every frame. Export it again."
        )
    is_y_up = _is_y_up(boxes, drawn[0].program) if settings.up == "auto" else settings.up == "y"
    upright = np.array(Y_TO_Z) if is_y_up else np.eye(4)
    source = upright[:3, :3] @ boxes[0]
    place = scaling(1, -np.append(source[:2].mean(axis=1), source[2].min())) @ upright

    sight = 2 if is_y_up else 1
    (_, smoke), (hottest, fire) = (_levels(paths, frames, name, sight) for name in (density, flame))
    scene = _empty_scene(first, last, settings.vdb_fps)
    volume: Any = bpy.data.volumes.new(path.stem)
    volume.filepath, volume.is_sequence = str(paths[first]), True
    volume.frame_start, volume.frame_offset, volume.frame_duration = first, first - 1, len(frames)
    glow = Fire(flame, hottest, settings.fire_strength * FIRE_LIGHT / fire)
    thickness = settings.smoke_density * THICKNESS / smoke
    volume.materials.append(_material(density, thickness, settings.smoke_brightness, glow))
    _add(scene, "Smoke", volume).matrix_world = Matrix(place.tolist())
    _add(scene, PIVOT, None)

    corners = (place[:3, :3] @ np.hstack(boxes) + place[:3, 3:]).T.tolist()
    inwards = framing.view_axes(framing.FRONT, Vector(), settings.views)
    low, high = framing.bounds([Vector(corner) for corner in corners], inwards)
    scene.render.resolution_x, scene.render.resolution_y = framing.shaped(SIDE_PIXELS, high - low)
    scene.camera = framing.add_camera(scene, framing.FRONT, low, high)
