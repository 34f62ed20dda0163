"""The compositor gives in a cell what it gives in the artist's own render."""

import bpy
import cv2
import numpy as np
import pytest
import scenes
from features import add_glare, composite_through, into_collection
from reference import centroid, composite, likeness, psnr
from scenes import bake, glide, glowing, light_of, press_f12, shape, stage

from flipbook_addon.blender import compat


def sized(side, **details):
    scene = stage(last=2, **details)
    scene.render.resolution_x = scene.render.resolution_y = side
    return scene


def shrunk(frame, side):
    return cv2.resize(frame, (side, side), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("crop", ["none", "auto"])
@pytest.mark.parametrize("kind", ["Bloom", "Streaks"])
def test_glow_looks_as_it_does_at_the_artists_resolution(tmp_path, kind, crop):
    add_glare(sized(256, samples=64), kind, Size=0.1)
    shape("ball", 5, glowing((0.1, 0.5, 1), 8), (6, 0, 3))
    book = bake(tmp_path, grid="2x1", crop=crop, alpha="premultiplied")
    truth = shrunk(light_of(1, tmp_path), 64)
    ours = shrunk(book.frame(1, (256, 256)), 64)
    assert ((truth[..., 2] > 0.01) & (truth[..., 3] == 0)).sum() > 30
    assert psnr(composite(ours, 0), composite(truth, 0)) > 35
    reach = (np.flatnonzero((truth > 1e-3).any(axis=(0, 2)))[-1] + 1) / 64
    assert crop == "none" or book.data["window"][2] == pytest.approx(reach, abs=0.12)


def test_a_cell_that_is_finer_than_the_render_stays_sharp(tmp_path):
    sized(32, samples=32)
    shape("square", 30, glowing((0.8, 0.4, 0.2)))
    plain = bake(tmp_path, grid="2x1", cell=128).cell(0)
    composite_through(bpy.context.scene, "Translate", X=0)
    assert likeness(bake(tmp_path, grid="2x1", cell=128).cell(0), plain) > 45


def test_it_can_be_turned_off_and_writes_no_files(tmp_path):
    scene = sized(64)
    shape("square", 64, glowing((1, 0, 0)))
    invert = composite_through(scene, "Invert")
    writer = invert.id_data.nodes.new("CompositorNodeOutputFile")
    if compat.IS_5:
        writer.directory = str(tmp_path / "written")
        writer.file_output_items.new("RGBA", "Image")
    else:
        writer.base_path = str(tmp_path / "written")
    invert.id_data.links.new(invert.outputs[0], writer.inputs[0])
    for choice, color in (("on", (0, 1, 1, 1)), ("off", (1, 0, 0, 1))):
        cell = bake(tmp_path, grid="2x1", compositor=choice).cell(0)
        assert cell[32, 32] == pytest.approx(color, abs=0.01)
    assert not list(tmp_path.glob("written*"))
    press_f12(1, tmp_path)
    assert list(tmp_path.glob("written*"))


@pytest.mark.parametrize("mode", ["scene", "objects"])
def test_it_runs_after_blur(tmp_path, mode):
    """Squaring each exposure would give a streak of 0.25, and squaring their sum gives 0.0625."""
    scene = sized(64, samples=32)
    glide(shape("square", 8, glowing()), right=32)
    tree = composite_through(scene, "Invert").id_data
    square = tree.nodes.new("ShaderNodeMath")
    square.operation, square.inputs[1].default_value = "POWER", 2
    tree.links.new(tree.nodes["Render Layers"].outputs[0], square.inputs[0])
    tree.links.new(square.outputs[0], tree.nodes["Invert Color"].outputs[0].links[0].to_socket)
    book = bake(tmp_path, grid="2x1", blur=mode, shutter=360)
    assert book.cell(0)[32, 32, 0] == pytest.approx(0.0625, abs=0.01)


def test_it_reads_the_view_layers_that_it_names(tmp_path):
    scene = sized(64, samples=16)
    layers = scene.view_layers[0], scene.view_layers.new("Right"), scene.view_layers.new("Unused")
    for own, x in zip(layers, (-16, 16, 0), strict=True):
        name = into_collection(shape("disc", 12, location=(x, 0, 0))).name
        for layer in layers:
            layer.layer_collection.children[name].exclude = layer != own
    tree = (over := composite_through(scene, "AlphaOver")).id_data
    second = tree.nodes.new("CompositorNodeRLayers")
    second.layer = "Right"
    tree.links.new(second.outputs[0], [s for s in over.inputs if s.type == "RGBA"][1])
    cell = bake(tmp_path, grid="2x1").cell(0)
    assert likeness(cell, press_f12(1, tmp_path)) > 45 and cell[32, [16, 48], 3].all()
    for name, x in (("Right", 48), ("Unused", 32)):
        alone = bake(tmp_path, grid="2x1", view_layer=name).cell(0)[..., 3]
        assert centroid(alone)[0] == pytest.approx(x, abs=0.1)


def test_the_crop_holds_what_the_compositor_moves(tmp_path):
    composite_through(sized(128, samples=16), "Translate", X=60)
    shape("disc", 10, location=(-20, 0, 0))
    book = bake(tmp_path, grid="2x1", crop="auto")
    assert likeness(book.frame(1, (128, 128)), press_f12(1, tmp_path)) > 40


def test_what_it_cannot_do_is_said_before_the_render(tmp_path):
    scene = sized(64)
    shape("disc", 10)
    composite_through(scene, "CryptomatteV2")
    message, stages = scenes.refusal("bake", scenes.save(tmp_path))
    assert "Cryptomatte" in message and "--compositor off" in message and not stages


@pytest.mark.official
def test_a_denoise_node_before_a_glare_still_denoises(tmp_path):
    scene = scenes.dice(last=2, samples=4)
    scene.render.resolution_x = scene.render.resolution_y = 256
    bpy.data.lights["Sun"].angle = 2
    add_glare(scene)
    noisy = bake(tmp_path, grid="2x1").cell(0)
    scene = bpy.context.scene
    tree, result = compat.new_compositor(scene)
    tree.links.new(tree.nodes.new("CompositorNodeRLayers").outputs[0], result)
    composite_through(scene, "Denoise")
    add_glare(scene)
    denoised = bake(tmp_path, grid="2x1").cell(0)
    bpy.context.scene.cycles.samples = 64
    truth = shrunk(press_f12(1, tmp_path), 64)
    solid = np.minimum(truth, noisy)[..., 3] > 0.99
    assert likeness(denoised[solid], truth[solid]) > likeness(noisy[solid], truth[solid]) + 2


@pytest.mark.newest
def test_a_stack_of_effects_runs_in_order_with_its_settings(tmp_path):
    scene = scenes.dice(last=2, samples=4)
    scene.render.compositor_device = "CPU"
    for operation, amount, is_on in (
        ("MULTIPLY", 0.3, True),
        ("ADD", 1, False),
        ("POWER", 0.5, True),
    ):
        tree = bpy.data.node_groups.new(operation, "CompositorNodeTree")
        for in_out in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Image", in_out=in_out, socket_type="NodeSocketColor")
        setting = tree.interface.new_socket("Amount", socket_type="NodeSocketFloat")
        given, math = tree.nodes.new("NodeGroupInput"), tree.nodes.new("ShaderNodeMath")
        math.operation = operation
        for end in (0, 1):
            tree.links.new(given.outputs[end], math.inputs[end])
        tree.links.new(math.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
        effect = scene.compositor_effects.new(operation)
        effect.node_group, effect.enable_for_render = tree, is_on
        compat.modifier_input(effect, setting.identifier)[1](amount)
    cell = bake(tmp_path, grid="2x1").cell(0)
    assert np.ptp(cell[..., 0]) > 0.1 and likeness(cell, press_f12(1, tmp_path)) > 40
