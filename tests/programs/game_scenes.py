"""Bakes of lit effects, and what their Blender materials show. This runs in Blender."""

import math

import bpy
import cards
import numpy as np
import scenes
from cases import FIRES, SUN_ENERGY, SUNS


def campfire():
    scenes.cloud(samples=96)
    bpy.context.scene.render.resolution_percentage = 100
    fire = scenes.shape("cube", 2, scenes.puff_material(0.15, (1, 0.3, 0.05)), (0, -32, -22))
    fire.scale = (8, 3, 8)


def bake_all(folder):
    campfire()
    options = {"grid": "2x1", "alpha": "premultiplied", "out": folder}
    smoke = scenes.bake(folder, name="smoke", passes="six-way,heat", **options)
    scenes.stage(last=2, samples=16)
    scenes.sun_from((-1, 0, 1), 12)
    scenes.shape("ball", 44, scenes.matte((0.3, 0.25, 0.2)))
    scenes.shape("disc", 10, scenes.glowing((1, 0.3, 0.05)), (24, 0, -24))
    ball = scenes.bake(folder, name="ball", passes="normal", engine="web", **options)
    scenes.stage(last=2, width=7).camera.location = (1, -10, 2)
    scenes.shape("square", 2, scenes.glowing(), (0, 0, 1)).scale.x = 0.5
    scenes.bake(folder, name="post", crop="auto", **options)
    for name, colors in zip(FIRES, ([(1, 0.2, 0.03)], [(0.1, 1, 0.2), (0.2, 0.1, 1)]), strict=True):
        scenes.flames(*colors).view_settings.view_transform = "AgX"
        scenes.bake(folder, name=name, grid="2x1", passes="six-way", engine="web", out=folder)
    budget = {"engine": "godot", "memory": "26KB", "grid": "auto", "out": folder}
    scenes.bake(folder, name="lit_budget", passes="six-way", **budget)
    scenes.bake(folder, name="set_budget", views=2, shared_atlas=True, platform="mobile", **budget)

    for name, book, variant in (("smoke", smoke, "six-way"), ("ball", ball, "lit")):
        shown = []
        cards.show(book, variant=variant)
        bpy.context.scene.cycles.samples = 16
        for direction in SUNS:
            sun = scenes.sun_from(direction, SUN_ENERGY * math.pi)
            shown.append(scenes.light_of(1, folder))
            bpy.data.objects.remove(sun)
        np.save(folder / f"{name}.npy", shown)
