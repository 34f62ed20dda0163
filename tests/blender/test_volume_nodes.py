"""Each node as the kernels work it out, against Cycles drawing it on a surface."""

from itertools import product

import bpy
import numpy as np
import pytest
import scenes
from volumes import camera, grid_of, painter

from flipbook_addon.blender import compat
from flipbook_addon.blender.nodes.graph import Graph
from flipbook_addon.imaging.window import WHOLE
from flipbook_addon.sources.scene.rendering.engine import Engine
from flipbook_addon.sources.voxels.materials import VolumeMaterial
from flipbook_addon.volume.adapters import KNOWN, PLACE
from flipbook_addon.volume.gpu import Kernel
from flipbook_addon.volume.lattice import Lattice
from flipbook_addon.volume.matrices import moved
from flipbook_addon.volume.medium import SHADING, Medium
from flipbook_addon.volume.scene import Scene, Volume

SIDE, DEPTH, LIFT = 16, 0.3, 8  # Light cannot be negative, so every value is lifted.
AT_POINTS = """
@compute @workgroup_size(4, 1, 1)
fn main(@builtin(global_invocation_id) id: vec3u) {
    seen[id.x + 256] = vec4f(medium_at(seen[id.x].xyz).emission, 0);
}"""


def place(g, scale=(1.3, 1.1, 1.7)):
    return g.vector("MULTIPLY", g.node("NewGeometry").outputs["Position"], scale)


def textured(kind, output, inputs=(), **settings):
    def build(g):
        node = g.node(
            kind,
            inputs={"Vector": place(g)} if settings.get(DIMENSIONS) != "1D" else {},
            **settings,
        )
        for socket in node.inputs:
            if socket.identifier in dict(inputs):
                socket.default_value = dict(inputs)[socket.identifier]
        if settings.get(DIMENSIONS) == "1D":
            g.feed(node.inputs["W"], g.split(place(g))[0])
        return next(each for each in node.outputs if each.identifier == output)

    return build


def operation(kind, name):
    def build(g):
        node, first = g.node(kind, operation=name), place(g)
        others = g.node("Mapping", inputs={0: first, "Rotation": (1, 2, 0.5)}).outputs[0]
        for socket, value in zip(
            (s for s in node.inputs if s.enabled), (first, others, 0.3), strict=False
        ):
            g.feed(socket, value)
        return next(each for each in node.outputs if each.enabled)

    return build


def mapping(kind):
    inputs = {"Rotation": (0.3, 1, 2), "Scale": (2, -0.5, 1)}
    inputs |= {"Location": (0.1, 0.2, 0.3)} if kind in ("POINT", "TEXTURE") else {}
    return lambda g: g.node("Mapping", inputs={0: place(g), **inputs}, vector_type=kind).outputs[0]


def blend(kind):
    def build(g):
        mixed = g.mix("RGBA", 0.7, g.vector("ABSOLUTE", place(g, (1, 1, 1))), (0.2, 0.5, 0.9, 1))
        mixed.node.blend_type = kind
        return mixed

    return build


def curved(kind):
    def build(g):
        node = g.node(kind, inputs={0: 0.8, 1: place(g, (1.2, 2, 0.9))})
        for number, curve in enumerate(node.mapping.curves):
            curve.points.new(0.3 + 0.1 * number, 0.6)
        node.mapping.update()
        return node.outputs[0]

    return build


def ranged(kind):
    inputs = {"From Min": -0.2, "From Max": 0.5, "To Min": 2, "To Max": 0.5}
    return lambda g: g.node(
        "MapRange", inputs={0: place(g), **inputs}, interpolation_type=kind
    ).outputs[0]


def grouped(g):
    tree = bpy.data.node_groups.new("Twice", "ShaderNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Value", in_out=way, socket_type="NodeSocketFloat")
    inner = Graph(tree)
    inner.node(
        "NodeGroupOutput",
        inputs={0: inner.math("MULTIPLY", inner.node("NodeGroupInput").outputs[0], 2)},
    )
    muted = g.math("SINE", g.group(tree, inputs={"Value": place(g)})[0])
    muted.node.mute = True
    return g.group(tree, inputs={"Value": muted})[0]


def from_an_empty(g):
    empty = scenes.add("Empty", None, location=(1, 2, 3), rotation_euler=(1, 0, 1), scale=(2, 3, 4))
    bpy.context.view_layer.update()
    return g.node("TexCoord", object=empty).outputs["Object"]


DIMENSIONS = "noise_dimensions"
ROUGH = {"Scale": 2, "Detail": 1.6, "Roughness": 0.6, "Lacunarity": 2.3, "W": 0.7}
FRACTALS = "MULTIFRACTAL RIDGED_MULTIFRACTAL HYBRID_MULTIFRACTAL HETERO_TERRAIN"
GRADIENTS = "LINEAR QUADRATIC EASING DIAGONAL RADIAL SPHERICAL QUADRATIC_SPHERE"
MATH = """SUBTRACT DIVIDE MULTIPLY_ADD POWER LOGARITHM SQRT INVERSE_SQRT EXPONENT SMOOTH_MIN
SMOOTH_MAX COMPARE ROUND TRUNC MODULO FLOORED_MODULO WRAP SNAP PINGPONG ARCSINE ARCTAN2 TANH"""
VECTOR_MATH = "CROSS_PRODUCT PROJECT REFLECT DOT_PRODUCT DISTANCE LENGTH SCALE NORMALIZE FRACTION"
BLENDS = "MULTIPLY DARKEN SCREEN OVERLAY SOFT_LIGHT LINEAR_LIGHT DIFFERENCE DIVIDE"
VORONOI = {
    f"{d} {feature} {output}": textured(
        "TexVoronoi",
        output,
        ROUGH | {"Randomness": 0.8},
        voronoi_dimensions=d,
        feature=feature,
        normalize=d != "2D",
    )
    for d, (feature, output) in [
        *product(("2D", "3D", "4D"), (("F1", "Distance"), ("F2", "Color"))),
        ("3D", ("F1", "Position")),
        ("3D", ("SMOOTH_F1", "Distance")),
        ("3D", ("DISTANCE_TO_EDGE", "Distance")),
    ]
}
CASES = {
    **{
        f"noise {d}": textured("TexNoise", "Color", ROUGH | {"Distortion": 0.4}, noise_dimensions=d)
        for d in ("1D", "2D", "3D", "4D")
    },
    **{
        kind: textured("TexNoise", "Fac", ROUGH | {"Offset": 0.6, "Gain": 1.5}, noise_type=kind)
        for kind in FRACTALS.split()
    },
    "raw noise": textured("TexNoise", "Fac", ROUGH, normalize=False),
    **VORONOI,
    **{
        kind: textured("TexVoronoi", "Distance", distance=kind)
        for kind in ("MANHATTAN", "CHEBYCHEV", "MINKOWSKI")
    },
    **{kind: textured("TexGradient", "Fac", gradient_type=kind) for kind in GRADIENTS.split()},
    "bands": textured(
        "TexWave", "Fac", {"Scale": 0.3, "Distortion": 3}, bands_direction="DIAGONAL"
    ),
    "saw": textured(
        "TexWave", "Fac", {"Scale": 0.3, "Phase Offset": 1}, bands_direction="Z", wave_profile="SAW"
    ),
    "rings": textured(
        "TexWave", "Fac", {"Scale": 0.3}, wave_type="RINGS", rings_direction="X", wave_profile="TRI"
    ),
    **{f"math {name}": operation("Math", name) for name in MATH.split()},
    **{f"vector {name}": operation("VectorMath", name) for name in VECTOR_MATH.split()},
    **{f"mapping {kind}": mapping(kind) for kind in ("POINT", "TEXTURE", "VECTOR", "NORMAL")},
    **{f"blend {kind}": blend(kind) for kind in BLENDS.split()},
    **{kind: curved(kind) for kind in ("RGBCurve", "VectorCurve", "FloatCurve")},
    **{kind: ranged(kind) for kind in ("STEPPED", "SMOOTHSTEP", "SMOOTHERSTEP")},
    "contrast": lambda g: g.node("BrightContrast", inputs={0: place(g), 1: 0.2, 2: 0.5}).outputs[0],
    "groups": grouped,
    "another object": from_an_empty,
}


def lifted(build, socket):
    return scenes.shader(
        lambda g: g.node("Emission", inputs={0: g.vector("ADD", build(g), LIFT)}), socket
    )


def in_the_kernels(material):
    read, view, device = VolumeMaterial.of(material), camera(SIDE), painter()
    assert not read.problems
    scene = Scene([Volume(read.shader, [grid_of(density=np.ones((4, 4, 4)))])])
    lattice = Lattice.around(scene.volumes, view)
    down, across = (np.indices((SIDE, SIDE)).reshape(2, -1) + 0.5) * 2 / SIDE - 1
    points = moved(lattice.inward, np.c_[across, np.full(SIDE**2, DEPTH), -down])
    with device.gpu.scratch():
        medium, room = (
            Medium(device._uploads, scene, view, lattice),
            np.pad(points, ((0, SIDE**2), (0, 1))),
        )
        buffer = device.gpu.buffer(room.astype("f4"))
        flags = ("COLORED", False), ("MOTION", False), ("SURFACES", False)
        kernel = Kernel(("common", *SHADING, "rays"), flags, medium.program.code + AT_POINTS)
        device.gpu.run(kernel, (SIDE**2, 1, 1), 1, medium.given | {"seen": buffer})
        return device.gpu.read(buffer).reshape(2, SIDE, SIDE, 4)[1, ..., :3] / lattice.spacing


def wrong_ones(cases, folder):
    scene = scenes.stage(last=1, samples=1, width=2)
    scene.cycles.filter_width, wrong = 0.01, {}
    mesh, renderer = (
        scenes.shape("square", 4, location=(0, DEPTH, 0)).data,
        Engine(scene, 1, folder),
    )
    for name, build in cases.items():
        mesh.materials[0] = lifted(build, "Surface")
        truth = renderer.passes(1, WHOLE, (SIDE, SIDE))["Combined"][..., :3]
        assert np.ptp(truth) > 0.1, name
        # A pixel may lie on one of a pattern's jumps.
        miss = np.percentile(abs(in_the_kernels(lifted(build, "Volume")) - truth.clip(0)), 97)
        wrong |= {name: miss} if not miss < 0.01 else {}
    return wrong


def test_every_node_gives_what_it_does_in_cycles(tmp_path):
    assert wrong_ones(CASES, tmp_path) == {}


@pytest.mark.official
def test_voronoi_has_the_hash_of_the_official_build(tmp_path):
    assert wrong_ones({k: v for k, v in VORONOI.items() if "Color" in k}, tmp_path) == {}


def test_an_adapter_is_held_to_the_patterns_that_cycles_gives(tmp_path):
    def build(g):
        point = g.node("CombineXYZ", inputs=dict(enumerate(PLACE[:3]))).outputs[0]
        given = {"Vector": point, "Scale": 1, "Detail": 2}
        flat, cells = (g.node(kind, inputs=given) for kind in ("TexNoise", "TexVoronoi"))
        deep = g.node("TexNoise", inputs=given, noise_dimensions="4D")
        deep.inputs["W"].default_value = PLACE[3]
        parts = flat.outputs[0], g.split(deep.outputs[1])[1], cells.outputs[0]
        return g.node("CombineXYZ", inputs=dict(enumerate(parts))).outputs[0]

    scene = scenes.stage(last=1, samples=1, width=2)
    scenes.shape("square", 4, lifted(build, "Surface"))
    found = Engine(scene, 1, tmp_path).passes(1, WHOLE, (4, 4))["Combined"][2, 2, :3] - LIFT
    assert found == pytest.approx([*KNOWN["noise"], KNOWN["voronoi"][compat.IS_5]], abs=1e-3)
