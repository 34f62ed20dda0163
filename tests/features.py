"""Small scenes made from random combinations of Blender's features, and how each bake compares.

A feature changes the open scene. `compare` bakes it, has Blender render the same frames in its
plain way, and returns the worst cell's likeness. Blender renders a simulation rightly only once it
is baked with the viewport showing what the render does, so that is done for its side alone.
"""

import math
import random

import bpy
import cv2
import numpy as np
import scenes
from drawn import write_sequence
from reference import composite, psnr
from scenes import add, animate, glide, glowing, shape

from flipbook_addon.blender import compat

LAST, SIDE = 7, 48
FEATURES = {}


def feature(function):
    FEATURES[function.__name__] = function
    return function


def spot(chance):
    return chance.uniform(-18, 18), chance.uniform(-10, 10), chance.uniform(-18, 18)


def paint(chance):
    return glowing([chance.uniform(0.05, 1) for _ in range(3)])


def thing(chance, kind="ball", size=14, material=None):
    return shape(kind, size, material or paint(chance), spot(chance))


def into_collection(item, parent=None):
    collection = bpy.data.collections.new("Part")
    (parent or bpy.context.scene.collection).children.link(collection)
    for each in item.users_collection:
        each.objects.unlink(item)
    collection.objects.link(item)
    return collection


def zone(item, build):
    """Give `item` a simulation zone; `build` adds what happens to its geometry in each frame."""
    tree = bpy.data.node_groups.new("Zone", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeSimulationInput", "GeometryNodeSimulationOutput")
    start, opening, closing = map(tree.nodes.new, kinds)
    opening.pair_with_output(closing)
    tree.links.new(start.outputs[0], opening.inputs["Geometry"])
    tree.links.new(build(tree, opening.outputs["Geometry"]), closing.inputs["Geometry"])
    tree.links.new(closing.outputs["Geometry"], tree.nodes.new("NodeGroupOutput").inputs[0])
    modifier = item.modifiers.new("Zone", "NODES")
    modifier.node_group = tree
    return modifier


def nudged(tree, geometry):
    move = tree.nodes.new("GeometryNodeSetPosition")
    move.inputs["Offset"].default_value = (0, 0, -2)
    tree.links.new(geometry, move.inputs["Geometry"])
    return move.outputs[0]


def composite_through(scene, kind, **inputs):
    """Put one more node at the end of the scene's compositor, which is made if need be."""
    if not (tree := compat.compositor(scene)):
        tree, result = compat.new_compositor(scene)
        tree.links.new(tree.nodes.new("CompositorNodeRLayers").outputs[0], result)
        scene.render.compositor_device = "CPU"
    result = next(n for n in tree.nodes if n.type in ("COMPOSITE", "GROUP_OUTPUT")).inputs[0]
    node = tree.nodes.new(f"CompositorNode{kind}")
    for name, value in inputs.items():
        node.inputs[name].default_value = value
    picture = next(socket for socket in node.inputs if socket.type == "RGBA")
    tree.links.new(result.links[0].from_socket, picture)
    tree.links.new(node.outputs[0], result)
    return node


def add_glare(scene, kind="Bloom", **inputs):
    node = composite_through(scene, "Glare", **inputs)
    if compat.IS_5:
        node.inputs["Type"].default_value = kind
    else:
        node.glare_type = kind.upper().replace(" ", "_")
    return node


def tints(folder):
    colors = [(n % 2, n // 2 % 2, n // 4 % 2, 1.0) for n in range(1, 4 * LAST)]
    image = bpy.data.images.load(
        str(
            write_sequence(folder / "tints", [np.full((4, 4, 4), c) for c in colors])
            / "fx_0001.png"
        )
    )
    image.source = "SEQUENCE"
    return image


# Objects.


@feature
def lit_and_spinning(scene, chance, folder):
    scenes.sun(energy=chance.uniform(2, 8))
    cube = thing(chance, "cube", 16, scenes.mottled(kind="BsdfDiffuse"))
    animate(cube, "rotation_euler", lambda f: (f / 5, f / 9, 0))


@feature
def half_transparent(scene, chance, folder):
    def build(g):
        parts = g.node("BsdfTransparent"), g.node("Emission", inputs={0: (0.2, 0.7, 0.9, 1)})
        return g.node("MixShader", inputs={0: 0.4, 1: parts[0].outputs[0], 2: parts[1].outputs[0]})

    thing(chance, "square", 24, scenes.shader(build))


@feature
def image_sequence(scene, chance, folder):
    def build(g):
        node = g.node("TexImage", image=tints(folder))
        node.image_user.frame_duration, node.image_user.frame_offset = 20, chance.randrange(3)
        return g.node("Emission", inputs={0: node.outputs[0]})

    thing(chance, material=scenes.shader(build))


@feature
def keyed_material(scene, chance, folder):
    strength = thing(chance).active_material.node_tree.nodes["Emission"].inputs[1]
    animate(strength, "default_value", lambda f: abs(f) / LAST)


@feature
def keyed_world(scene, chance, folder):
    scene.world = bpy.data.worlds.new("Sky")
    strength = compat.node_tree(scene.world).nodes["Background"].inputs[1]
    animate(strength, "default_value", lambda f: 3 * abs(f))
    thing(chance, material=scenes.matte())


@feature
def keyed_visibility(scene, chance, folder):
    animate(thing(chance), "hide_render", lambda f: f in (3, 4))


@feature
def hidden_in_viewports(scene, chance, folder):
    glide(thing(chance)).hide_viewport = True


@feature
def hidden_from_renders(scene, chance, folder):
    into_collection(thing(chance)).hide_render = True


@feature
def render_only_modifier(scene, chance, folder):
    modifier = thing(chance, "cube").modifiers.new("Smooth", "SUBSURF")
    modifier.show_viewport = chance.random() < 0.5
    modifier.levels, modifier.render_levels = 0, 2


@feature
def viewport_only_modifier(scene, chance, folder):
    thing(chance, "cube", 8).modifiers.new("Twice", "ARRAY").show_render = False


@feature
def collection_instance(scene, chance, folder):
    collection = into_collection(glide(thing(chance, size=8)))
    scene.collection.children.unlink(collection)
    add("Instance", None, instance_type="COLLECTION", instance_collection=collection)


@feature
def holdout(scene, chance, folder):
    shape("square", 20, location=(chance.uniform(-9, 9), -30, 0)).is_holdout = True


@feature
def shape_key(scene, chance, folder):
    item = thing(chance, "cube")
    item.shape_key_add()
    key = item.shape_key_add()
    key.data[0].co *= 2.5
    animate(key, "value", lambda f: f / LAST, range(1, LAST + 1))


@feature
def driver(scene, chance, folder):
    thing(chance).driver_add("location", 0).driver.expression = "10 * sin(frame)"


@feature
def text(scene, chance, folder):
    letters = bpy.data.curves.new("Text", "FONT")
    letters.body, letters.size = "Fx", 24
    letters.materials.append(paint(chance))
    add("Text", letters, location=spot(chance), rotation_euler=(math.pi / 2, 0, 0))


# Simulations.


@feature
def rigid_body(scene, chance, folder):
    scene.gravity.z = -300
    cube = thing(chance, "cube", 10)
    with bpy.context.temp_override(object=cube, active_object=cube):
        bpy.ops.rigidbody.object_add()


@feature
def particles(scene, chance, folder):
    source, spark = thing(chance, "cube", 4), shape("cube", 5, paint(chance), (500, 0, 0))
    settings = source.modifiers.new("Sparks", "PARTICLE_SYSTEM").particle_system.settings
    settings.count, settings.frame_end, settings.normal_factor = 12, 3, 60
    settings.render_type, settings.instance_object, settings.particle_size = "OBJECT", spark, 1
    settings.display_percentage = chance.in_viewport(100, 30)
    source.modifiers[0].show_viewport = chance.in_viewport(True, False)


@feature
def cloth(scene, chance, folder):
    scene.gravity.z = -300
    sheet = thing(chance, "square", 16)
    smooth = sheet.modifiers.new("Finer", "SUBSURF")
    smooth.levels, smooth.render_levels = chance.in_viewport(2, 1), 2
    sheet.modifiers.new("Cloth", "CLOTH")


@feature
def simulation_zone(scene, chance, folder):
    item = thing(chance, "disc")
    modifier, parent = zone(item, nudged), into_collection(item)
    into_collection(item, parent)
    parent.hide_viewport = chance.in_viewport(False, True)
    modifier.show_viewport = chance.in_viewport(True, False)


@feature
def time_stretching(scene, chance, folder):
    scene.render.frame_map_old = 200


# The camera and the film.


@feature
def perspective(scene, chance, folder):
    lens = scene.camera.data
    lens.type, lens.lens, lens.shift_x = "PERSP", chance.uniform(35, 70), chance.uniform(-0.1, 0.1)
    glide(scene.camera, right=0.5)


@feature
def depth_of_field(scene, chance, folder):
    lens = scene.camera.data
    lens.type, lens.dof.use_dof = "PERSP", True
    lens.dof.focus_distance, lens.dof.aperture_fstop = 70, 0.01


@feature
def camera_cut(scene, chance, folder):
    second = add("Second", scene.camera.data, rotation_euler=scene.camera.rotation_euler)
    second.location = (6, -100, -6)
    for frame, camera in ((1, scene.camera), (4, second)):
        scene.timeline_markers.new("Cut", frame=frame).camera = camera


@feature
def own_motion_blur(scene, chance, folder):
    scene.render.use_motion_blur = True
    glide(thing(chance), right=4)


@feature
def percentage(scene, chance, folder):
    scene.render.resolution_x = scene.render.resolution_y = 2 * SIDE
    scene.render.resolution_percentage = 50


@feature
def second_view_layer(scene, chance, folder):
    name = into_collection(thing(chance)).name
    scene.view_layers[0].layer_collection.children[name].exclude = True
    scene.view_layers.new("Other")


@feature
def material_override(scene, chance, folder):
    scene.view_layers[0].material_override = paint(chance)


@feature
def adaptive_subset(scene, chance, folder):
    cycles = scene.cycles
    cycles.use_sample_subset, cycles.sample_offset = True, 32
    cycles.sample_subset_length, cycles.samples = 64, 256


# Color.


@feature
def view_transform(scene, chance, folder):
    scene.view_settings.view_transform = chance.choice(["AgX", "Filmic", "Khronos PBR Neutral"])


@feature
def keyed_exposure(scene, chance, folder):
    animate(scene.view_settings, "exposure", lambda f: -f / LAST, range(1, LAST + 1))


@feature
def curves_and_white_balance(scene, chance, folder):
    view = scene.view_settings
    view.use_curve_mapping = view.use_white_balance = True
    view.white_balance_temperature = chance.uniform(4000, 9000)
    view.curve_mapping.curves[3].points.new(0.4, 0.6)
    view.curve_mapping.update()


@feature
def output_override(scene, chance, folder):
    output = scene.render.image_settings
    output.color_management = "OVERRIDE"
    view = output.view_settings
    view.view_transform, view.gamma, view.use_curve_mapping = "Filmic", 1.3, True
    view.curve_mapping.curves[0].points.new(0.5, 0.3)
    view.curve_mapping.update()


# The compositor.


@feature
def graded(scene, chance, folder):
    composite_through(scene, "HueSat", Hue=chance.uniform(0.3, 0.7))


@feature
def blurred_by_pixels(scene, chance, folder):
    composite_through(scene, "Blur", Size=(4, 2))


@feature
def moved_by_pixels(scene, chance, folder):
    node = composite_through(scene, "Translate", Y=5)
    animate(node.inputs["X"], "default_value", float, range(1, LAST + 1))


@feature
def flipped(scene, chance, folder):
    composite_through(scene, "Flip")


@feature
def faded_by_mist(scene, chance, folder):
    scene.world = scene.world or bpy.data.worlds.new("Sky")
    scene.world.mist_settings.start, scene.world.mist_settings.depth = 60, 80
    scene.view_layers[0].use_pass_mist = True
    node = composite_through(scene, "Exposure")
    source = next(each for each in node.id_data.nodes if each.type == "R_LAYERS")
    node.id_data.links.new(source.outputs["Mist"], node.inputs["Exposure"])


@feature
def eevee(scene, chance, folder):
    scene.render.engine, scene.eevee.taa_render_samples = compat.EEVEE, 2
    scene.eevee.use_shadows = False  # They take most of a minute on software GL.


class Chance(random.Random):
    is_tidy = False

    def in_viewport(self, as_rendered, lighter):
        chosen = self.choice([as_rendered, lighter])
        return as_rendered if self.is_tidy else chosen


def build(seed, folder, without, *, tidy):
    chance = Chance(seed)
    chance.is_tidy = tidy
    names = chance.sample([name for name in FEATURES if name not in without], chance.randint(3, 6))
    scene = scenes.stage(last=LAST, samples=64)
    scene.render.resolution_x = scene.render.resolution_y = SIDE
    glide(thing(chance, material=scenes.mottled()), up=1)
    for name in names:
        FEATURES[name](scene, chance, folder)
    return names


def compare(seed, folder, without=()):
    """Return the chosen features' names, and the worst cell's likeness in decibels."""
    names = build(seed, folder, without, tidy=False)
    quality = "draft" if seed % 4 else "standard"
    book = scenes.bake(folder, cell=SIDE, quality=quality, alpha="premultiplied")
    build(seed, folder, without, tidy=True)
    bpy.ops.wm.open_mainfile(filepath=str(scenes.save(folder, "tidy")))
    everything = list(bpy.data.objects)
    with bpy.context.temp_override(active_object=everything[0], selected_objects=everything):
        bpy.ops.object.simulation_nodes_cache_bake(selected=True)
    systems = [system for item in bpy.data.objects for system in item.particle_systems]
    cloths = [m for item in bpy.data.objects for m in item.modifiers if m.type == "CLOTH"]
    for owner in filter(None, (bpy.context.scene.rigidbody_world, *systems, *cloths)):
        owner.point_cache.frame_end = 3 * LAST
    bpy.ops.ptcache.bake_all(bake=True)

    def seen(frame):  # A little blur sets the noise aside.
        return [cv2.GaussianBlur(composite(frame, gray), (0, 0), 0.8) for gray in (0.03, 0.7)]

    plain = [scenes.press_f12(round(time), folder) for time in book.times]
    return names, min(psnr(seen(book.cell(n)), seen(frame)) for n, frame in enumerate(plain))
