"""The scene and the .vdb files of sources.py."""

import bpy
import numpy as np
import scenes
from answers import COLOR, PERIOD, RADIUS, orbit
from features import composite_through, into_collection
from voxel_scenes import principled, write_vdb

STILL = {"right": -25, "up": -24, "radius": 4, "color": (0.1, 0.5, 0.2)}
RAISED, ANCHOR, GRADE = 3, 2, 0.5
ACTIONS = {"Whole": (0, PERIOD), "Part": (4, 12)}
VOXEL = 3  # In the other sources' pixels.


def _seeded(item):
    """Its seed moves it along the line of sight, so that every take looks the same."""
    g, given = scenes.seeded_modifier(item)
    offset = g.vector("SCALE", (0, 1, 0), g.math("SINE", given["Seed"]))
    moved = g.node("GeometryNodeSetPosition", inputs={"Geometry": given[0], "Offset": offset})
    g.node("NodeGroupOutput", inputs={0: moved.outputs[0]})


def scene(folder):
    staged = scenes.stage(last=PERIOD, samples=8)
    staged.frame_start, staged.render.compositor_device = 0, "CPU"
    ball = scenes.shape("ball", 2 * RADIUS, scenes.glowing(COLOR))
    ball.name, into_collection(ball).name = "Ball", "Moving"
    _seeded(ball)
    for name, (first, last) in reversed(ACTIONS.items()):
        ball.animation_data_create().action = None
        quarters = np.arange(4 * PERIOD + 1) / 4
        scenes.animate(ball, "location", lambda t: np.insert(orbit(t), 1, 0), quarters.tolist())
        action = ball.animation_data.action
        action.name, action.use_fake_user, action.use_frame_range = name, True, True
        action.frame_start, action.frame_end = first, last

    place = STILL["right"], 0, STILL["up"]
    still = scenes.shape("ball", 2 * STILL["radius"], scenes.glowing(STILL["color"]), place)
    part, bare = into_collection(still), staged.view_layers.new("Bare")
    bare.layer_collection.children[part.name].exclude, bare.use = True, False
    scenes.add("Anchor", None, location=(ANCHOR, 0, 0))
    raised = scenes.add("Raised", staged.camera.data, rotation_euler=staged.camera.rotation_euler)
    raised.location = np.add(staged.camera.location, (0, 0, RAISED))
    composite_through(staged, "Exposure", Exposure=np.log2(GRADE))
    scenes.save(folder, "ball")
    # The voxel renderer needs a volume. The ball passes through one too thin to show.
    haze = scenes.shape("cube", 20, principled(Density=2e-5), (12, 0, 0))
    bpy.data.collections["Moving"].objects.link(haze)
    scenes.save(folder, "hazy")


def files(folder):
    """The ball rises along both Y and Z, so that either can be up."""
    places = np.indices((20,) * 3) - 10
    for time in range(PERIOD + 1):
        middle, before = (orbit(t)[[0, 1, 1]] / VOXEL for t in (time, time - 1))
        away = np.linalg.norm(places - middle[:, None, None, None], axis=0)
        density = np.clip(1 - (away / 4.5) ** 2, 0, 1)
        heat, speed = np.clip(1 - away / 2, 0, 1), (away < 7)[..., None] * (middle - before)
        grids = {"density": density, "flame": heat, "temperature": 2 * heat}
        write_vdb(folder / f"ball_{time:04}.vdb", **grids)
        write_vdb(folder / f"carried_{time:04}.vdb", **grids, vel=speed)
