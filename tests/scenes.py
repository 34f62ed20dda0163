"""Tiny scenes whose right answers are known. The camera sees 64 units, so one is a pixel."""

import math

import bmesh
import bpy
import numpy as np
from drawn import flags
from mathutils import Matrix, Vector
from reference import Book, load_frame

from flipbook_addon import cli
from flipbook_addon.blender import compat
from flipbook_addon.blender.nodes.graph import Graph
from flipbook_addon.effects.stage import add, empty_stage
from flipbook_addon.files.images import read_texture

ENGINES = {"cycles": "CYCLES", "eevee": compat.EEVEE}


def stage(last=13, engine="cycles", samples=8, width=64):
    scene = empty_stage(last, width)
    scene.render.resolution_x = scene.render.resolution_y = 64
    scene.render.engine, scene.render.dither_intensity = ENGINES[engine], 0
    scene.cycles.samples = scene.eevee.taa_render_samples = samples
    scene.camera.location.y = -100
    scene.eevee.use_shadows = False  # On software GL, they take twenty times as long as the rest.
    if compat.IS_5:  # Plain ray marching, which spares each tiny render two seconds of set-up.
        scene.cycles.volume_biased = True
    return scene


def shader(build, socket="Surface"):
    material = bpy.data.materials.new("Test")
    g = Graph(compat.node_tree(material))
    g.tree.nodes.clear()
    g.node("OutputMaterial", inputs={socket: build(g).outputs[0]})
    return material


def glowing(color=(1, 1, 1), strength=1.0):
    return shader(lambda g: g.node("Emission", inputs={0: (*color, 1), 1: strength}))


def mottled(color=(0.9, 0.5, 0.2), scale=0.25, kind="Emission"):
    def build(g):
        place = g.node("TexCoord").outputs["Object"]
        noise = g.node("TexNoise", inputs={"Vector": place, "Scale": scale, "Detail": 0})
        return g.node(
            kind, inputs={0: g.vector("SCALE", color, g.math("POWER", noise.outputs[0], 1.5))}
        )

    return shader(build)


def matte(color=(0.8, 0.8, 0.8)):
    return shader(lambda g: g.node("BsdfDiffuse", inputs={0: (*color, 1)}))


def shape(kind, size, material=None, location=(0, 0, 0)):
    """A disc or square that faces the camera, a cube or a ball, `size` across."""
    built, facing = bmesh.new(), Matrix.Rotation(math.pi / 2, 4, "X")
    if kind == "disc":
        bmesh.ops.create_circle(built, cap_ends=True, segments=48, radius=size / 2, matrix=facing)
    elif kind == "square":
        bmesh.ops.create_grid(built, x_segments=1, y_segments=1, size=size / 2, matrix=facing)
    elif kind == "cube":
        bmesh.ops.create_cube(built, size=size)
    else:
        bmesh.ops.create_uvsphere(built, u_segments=48, v_segments=24, radius=size / 2)
    mesh = bpy.data.meshes.new(kind)
    built.to_mesh(mesh)
    if kind == "ball":
        mesh.shade_smooth()
    mesh.materials.append(material or mottled())
    return add(kind, mesh, location=location)


def sun(rotation=(0.9, 0.3, 0.5), energy=3):
    light = add("Sun", bpy.data.lights.new("Sun", "SUN"), rotation_euler=rotation)
    light.data.energy = energy
    return light


def sun_from(direction, energy=3):
    """The camera looks along Y, so the card's (right, up, front) is the world's (X, Z, -Y)."""
    right, up, front = direction
    return sun(Vector((right, -front, up)).to_track_quat("Z", "Y").to_euler(), energy)


def animate(owner, path, value_at, frames=None):
    """Key `path` on each frame, with straight lines between."""
    scene = bpy.context.scene
    for frame in frames or range(scene.frame_start - 8, scene.frame_end + 9):
        setattr(owner, path, value_at(frame))
        owner.keyframe_insert(path, frame=frame)
    for curve in compat.animation_curves(owner.id_data):
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"
    return owner


def glide(item, right=1.0, up=0.0):
    """Move `item` so many pixels a frame, from where it is on frame 1."""
    x, y, z = item.location
    return animate(item, "location", lambda f: (x + right * (f - 1), y, z + up * (f - 1)))


def seeded_modifier(item):
    """Give `item` geometry nodes with an input named Seed. Return their graph and its inputs."""
    tree = bpy.data.node_groups.new("Seeded", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Seed", socket_type="NodeSocketInt")
    item.modifiers.new("Seeded", "NODES").node_group = tree
    g = Graph(tree)
    return g, g.node("NodeGroupInput").outputs


def let_fall(item):
    with bpy.context.temp_override(object=item, active_object=item):
        bpy.ops.rigidbody.object_add()


def dice(last=25, samples=8, engine="cycles"):
    scene = stage(last, engine, samples)
    sun(energy=5)
    for way, color in ((1, (1, 0.2, 0.2)), (-1, (1, 1, 0.9))):
        die = shape("cube", 16, mottled(color, kind="BsdfDiffuse"))
        animate(die, "location", lambda f, w=way: (w * (32 * f / last - 16), -20 * w, 4 * w))
        animate(die, "rotation_euler", lambda f, w=way: (w * f / last, 1.5 * f / last, 0.5))
    return scene


def emitter(last, count=60, lifetime=16):
    stage(last)
    source, spark = shape("disc", 6, location=(0, 0, -20)), shape("ball", 4, glowing())
    spark.location.x, source.show_instancer_for_render = 1000, False
    system = source.modifiers.new("Sparks", "PARTICLE_SYSTEM").particle_system
    settings = system.settings
    settings.count, settings.frame_end, settings.lifetime = count, last, lifetime
    settings.render_type, settings.instance_object, settings.particle_size = "OBJECT", spark, 1
    settings.normal_factor, settings.object_align_factor, settings.factor_random = 0, (0, 0, 60), 20
    return system


def puff_material(density=0.25, emission=None):
    """A soft ball of smoke, or of pure light, that fills a cube 2 across."""

    def build(g):
        radius = g.vector("LENGTH", g.node("TexCoord").outputs["Object"])
        amount = g.math("MULTIPLY", g.math("SUBTRACT", 1, radius, clamp=True), density)
        if emission:
            return g.node("Emission", inputs={0: (*emission, 1), 1: amount})
        return g.node("VolumePrincipled", inputs={"Color": (0.8, 0.8, 0.8, 1), "Density": amount})

    return shader(build, "Volume")


def flames(*colors):
    """Balls of light with no smoke, side by side, that rise. Their cores are far above white."""
    scene = stage(last=2, samples=16)
    for index, color in enumerate(colors):
        item = shape("cube", 2, puff_material(0.3, color))
        item.scale, across = (14, 14, 22), 30 * (index - (len(colors) - 1) / 2)
        animate(item, "location", lambda frame, across=across: (across, 0, 3 * frame - 4))
    return scene


def cloud(last=2, samples=128):
    """A lumpy puff of smoke, 32 px across."""

    def build(g):
        place = g.node("TexCoord").outputs["Object"]
        lumps = g.node("TexNoise", inputs={"Vector": place, "Scale": 2.5, "Detail": 0}).outputs[0]
        reach = g.math(
            "SUBTRACT", g.math("MULTIPLY_ADD", lumps, 0.5, 0.6), g.vector("LENGTH", place)
        )
        amount = g.math("MULTIPLY", reach, 0.5, clamp=True)
        return g.node("VolumePrincipled", inputs={"Color": (0.9, 0.8, 0.7, 1), "Density": amount})

    stage(last=last, samples=samples).render.resolution_percentage = 50
    item = shape("cube", 2, shader(build, "Volume"))
    item.scale = (28, 28, 28)
    return item


def fire(last=12, engine="eevee", resolution=24, cache="//fluid_cache"):
    """An unbaked Mantaflow fire that rises through a frame 4 meters across."""
    scene = stage(last, engine, samples=1, width=4)
    scene.camera.location.y, scene.camera.data.clip_end = -5, 10
    scene.eevee.volumetric_tile_size, scene.eevee.volumetric_samples = "2", 24
    sun()

    def build(g):
        flame = g.node("Attribute", attribute_name="flame").outputs["Fac"]
        inputs = {"Density": 5, "Emission Strength": g.math("MULTIPLY", flame, 3)}
        return g.node("VolumePrincipled", inputs=inputs | {"Emission Color": (1, 0.3, 0.05, 1)})

    source = shape("ball", 0.8, location=(0, 0, -1.2))
    source.hide_render = True
    flow = source.modifiers.new("Fluid", "FLUID")
    flow.fluid_type = "FLOW"
    flow.flow_settings.flow_type, flow.flow_settings.flow_behavior = "BOTH", "INFLOW"
    flow.flow_settings.use_initial_velocity, flow.flow_settings.velocity_coord = True, (0, 0, 3)
    domain = shape("cube", 3.8, shader(build, "Volume")).modifiers.new("Fluid", "FLUID")
    domain.fluid_type = "DOMAIN"
    settings = domain.domain_settings
    settings.resolution_max, settings.cache_frame_end = resolution, last
    settings.cache_directory = cache
    return settings


def quick_smoke(folder, last=40, resolution=48, style="BOTH", scale=None):
    """Bake Blender's own Quick Smoke into `folder`."""
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    bpy.ops.object.quick_smoke(style=style)
    bpy.context.object.scale = scale or bpy.context.object.scale
    settings = bpy.context.object.modifiers[0].domain_settings
    settings.cache_directory, settings.cache_type = str(folder), "ALL"
    settings.cache_frame_end, settings.resolution_max = last, resolution
    bpy.ops.fluid.bake_all()


def cached_smoke(folder, last=40, samples=32):
    """The cache of `quick_smoke` as a Volume object, in Cycles, with the denoiser on."""
    scene = stage(last, samples=samples, width=6.4)
    scene.camera.location.z, scene.cycles.use_denoising = 1, True
    sun(energy=5)
    volume = bpy.data.volumes.new("Smoke")
    volume.filepath, volume.is_sequence = str(folder / "data/fluid_data_0001.vdb"), True
    volume.frame_duration = last
    inputs = {"Density": 5, "Blackbody Intensity": 1}
    volume.materials.append(shader(lambda g: g.node("VolumePrincipled", inputs=inputs), "Volume"))
    add("Smoke", volume, location=(-2, -2, -2))
    return scene


def save(folder, name="scene"):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


def run(*words, **options):
    """Run a command in this Blender. Return its exit code and its events."""
    events = []
    code = cli.run(
        [*map(str, words), *flags(options), "--verbose"], events.append, own_blender=True
    )
    return code, events


def bake_file(path, **options):
    defaults = {"out": path.parent / "out", "grid": "2x2", "cell": 64, "crop": "none"}
    code, events = run("bake", path, **defaults | {"quality": "draft"} | options)
    assert code == 0, events[-1]
    book = Book(events[-1]["manifest"])
    book.events = events
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return book


def bake(folder, **options):
    """Save the open scene and bake it. The scene is open again afterward."""
    return bake_file(save(folder), **options)


def refusal(*words, **options):
    code, events = run(*words, **options)
    (error,) = [event["message"] for event in events if event["event"] == "error"]
    assert code in (1, 2)
    assert "report it" not in error
    return error, [event["stage"] for event in events if event["event"] == "progress"]


def black_world():
    """It looks as no world does, and spares each EEVEE render the seconds of a full-sized probe."""
    world = bpy.data.worlds.new("Black")
    world.probe_resolution = "128"
    compat.node_tree(world).nodes["Background"].inputs["Strength"].default_value = 0
    return world


def press_f12(time, folder, file_format="PNG"):
    """Blender's own render of the open scene: as saved for display, or as linear light."""
    scene, suffix = bpy.context.scene, {"PNG": "png", "OPEN_EXR": "exr"}[file_format]
    scene.frame_set(math.floor(time), subframe=time % 1)
    compat.set_file_format(scene.render.image_settings, file_format)
    scene.render.image_settings.color_mode = "RGBA"
    scene.render.filepath = str(folder / f"f12.{suffix}")
    if scene.render.engine != "CYCLES" and not scene.world:
        scene.world = black_world()
    bpy.ops.render.render(write_still=True)
    if file_format == "PNG":
        return load_frame(folder / "f12.png")
    return read_texture(folder / "f12.exr").astype(np.float64)


def light_of(time, folder):
    return press_f12(time, folder, "OPEN_EXR")
