import shutil

import bpy
import numpy as np
import pytest
import scenes
from books import noise_book
from cards import appended, card_stage, group_inputs, on_card, show
from drawn import foreign_pair
from reference import likeness
from scenes import light_of

from flipbook_addon.blender.nodes.graph import KEY, merge_shared_groups

SIZE = (64, 64)


def test_speed_phase_loop_tint_and_strength(tmp_path):
    book = noise_book(tmp_path)
    inputs = show(book)
    inputs["Speed"].default_value, inputs["Loop"].default_value = 0.5, True
    assert likeness(light_of(10 + 2 * 19, tmp_path), book.cell(2.5, SIZE)) > 45
    inputs["Tint"].default_value, inputs["Emission Strength"].default_value = (0.1, 0.2, 0.4, 1), 2
    for name, value in (("Use Phase", True), ("Phase", 0.5)):
        inputs.data.id_data.links.remove(inputs[name].links[0])
        inputs[name].default_value = value
    assert likeness(light_of(1, tmp_path), book.cell(3.5, SIZE) * (0.2, 0.4, 0.8, 1)) > 45


def test_a_random_offset_differs_by_object(tmp_path):
    inputs = show(noise_book(tmp_path, loop=True))
    frames = []
    for offset, name in ((0, "A"), (0, "B"), (1, "A"), (1, "B")):
        inputs["Random Offset"].default_value = offset
        next(item for item in bpy.data.objects if item.type == "MESH").name = name
        frames.append(light_of(10, tmp_path))
    assert likeness(*frames[:2]) > 60 and likeness(*frames[2:]) < 30


@pytest.mark.parametrize("engine", scenes.ENGINES)
def test_an_instances_age_drives_its_phase(tmp_path, engine):
    book = noise_book(tmp_path)
    show(book, engine)
    tree = bpy.data.node_groups.new("Aged", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = ("GeometryNodeGeometryToInstance", "GeometryNodeStoreNamedAttribute")
    chain = [tree.nodes.new(kind) for kind in ("NodeGroupInput", *kinds, "NodeGroupOutput")]
    for before, after in zip(chain, chain[1:], strict=False):  # noqa: RUF007
        tree.links.new(before.outputs[0], after.inputs[0])
    chain[2].domain = "INSTANCE"
    chain[2].inputs["Name"].default_value, chain[2].inputs["Value"].default_value = (
        "flipbook_age",
        0.75,
    )
    bpy.data.objects["Card"].modifiers.new("Aged", "NODES").node_group = tree
    assert likeness(light_of(1, tmp_path), book.cell(5.25, SIZE)) > 45


def test_the_additive_and_lit_variants(tmp_path):
    book = noise_book(tmp_path)
    show(book, variant="additive")
    assert likeness(light_of(12, tmp_path), book.cell(1, SIZE) * (1, 1, 1, 0)) > 45
    show(book, variant="lit", size=32)
    bpy.context.scene.cycles.samples = 256
    assert light_of(12, tmp_path)[..., :3].max() == 0
    scenes.sun((np.pi / 2, 0, 0), energy=np.pi)
    assert likeness(light_of(12, tmp_path), book.cell(1)) > 35


def shared_groups():
    return sorted(tree[KEY] for tree in bpy.data.node_groups if "/" not in tree[KEY])


def test_ten_flipbooks_share_one_copy_of_the_common_groups(tmp_path):
    card_stage()
    for index in range(10):
        bpy.ops.flipbook.import_flipbook(filepath=str(noise_book(tmp_path, f"n{index}").path))
    once = shared_groups()
    assert len(bpy.data.materials) == 10 and len(once) == len(set(once)) > 1
    bpy.data.libraries.write(str(tmp_path / "one.blend"), {bpy.data.materials["n0"]})
    appended(tmp_path / "one.blend", "n0")
    assert bpy.app.timers.is_registered(merge_shared_groups)
    merge_shared_groups()
    assert shared_groups() == once


def test_a_reimport_keeps_the_artists_edits_and_a_namesake_is_kept_apart(tmp_path):
    inputs = show(noise_book(tmp_path))
    material = bpy.data.materials["noise"]
    material.name, inputs["Speed"].default_value = "Renamed", 2
    material.node_tree.nodes.new("ShaderNodeRGB").name = "Mine"
    rebaked = noise_book(tmp_path, grid=(2, 2), cells=4, seed=5, layout="dual")
    bpy.ops.flipbook.import_flipbook(filepath=str(rebaked.path))
    assert list(bpy.data.materials) == [material] and len(bpy.data.images) == 2
    assert "Mine" in material.node_tree.nodes and group_inputs(material)["Speed"].default_value == 2
    bpy.ops.flipbook.import_flipbook(filepath=str(noise_book(tmp_path / "elsewhere").path))
    assert len(bpy.data.materials) == 2
    assert likeness(light_of(11.5, tmp_path), rebaked.cell(1.5, SIZE)) > 45


@pytest.mark.parametrize("link", [False, True])
def test_an_asset_has_a_thumbnail_and_survives_a_move(tmp_path, link):
    book = noise_book(tmp_path / "bake")
    show(book)["Speed"].default_value = 2
    bpy.context.view_layer.objects.active = bpy.data.objects["Card"]
    for _ in range(2):
        bpy.ops.flipbook.save_asset(directory=str(tmp_path / "library"))
    assert not bpy.data.materials["noise"].asset_data
    shutil.rmtree(tmp_path / "bake")
    library = (tmp_path / "library").rename(tmp_path / "moved") / "noise.blend"
    card_stage()
    on_card(appended(library, "noise", link))
    assert likeness(light_of(11.5, tmp_path), book.cell(1.5, SIZE)) > 45
    bpy.ops.wm.open_mainfile(filepath=str(library))
    material = bpy.data.materials["noise"]
    assert material.asset_data and np.std(material.preview.image_pixels_float) > 0.1


def test_an_asset_never_replaces_other_work(tmp_path):
    show(noise_book(tmp_path))
    bpy.context.view_layer.objects.active = bpy.data.objects["Card"]
    scenes.save(tmp_path / "library", "noise")
    scenes.save(tmp_path)
    with pytest.raises(RuntimeError, match="holds other work"):
        bpy.ops.flipbook.save_asset(directory=str(tmp_path / "library"))


def test_import_takes_another_tools_pair(tmp_path):
    card_stage()
    color, motion, truth = foreign_pair(tmp_path, (1, 1), 0.2)
    files = [{"name": motion.name}, {"name": color.name}]
    bpy.ops.flipbook.import_flipbook(filepath=str(color), files=files)
    on_card(bpy.data.materials["spin_4x2"])
    assert likeness(light_of(2.5, tmp_path), truth(2.5)) > 35


def test_no_two_nodes_overlap(tmp_path):
    from flipbook_addon.blender.nodes.graph import _height

    show(noise_book(tmp_path, layout="stagger"))
    player = bpy.data.node_groups["noise Flipbook"].nodes
    assert {"Blend the two cells' colors", "Blend", "First Uv"} <= {node.label for node in player}
    for tree in (*bpy.data.node_groups, bpy.data.materials["noise"].node_tree):
        nodes = [node for node in tree.nodes if node.type != "FRAME"]
        boxes = np.array([(n.location.x, -n.location.y, n.width, _height(n)) for n in nodes])
        before = (boxes[:, None, :2] < boxes[None, :, :2] + boxes[None, :, 2:]).all(axis=2)
        assert (before & before.T).sum() == len(boxes)
        assert all(k.from_node.location.x < k.to_node.location.x for k in tree.links)


def test_a_library_keeps_its_workspaces_and_the_artists_edits(tmp_path):
    book, library = noise_book(tmp_path), tmp_path / "library.blend"
    assert scenes.run("material", book.path, out=library)[0] == 0
    assert "Edited" not in scenes.run("material", book.path, out=library)[1][-1]["message"]
    bpy.data.workspaces[0].name = "Mine"
    bpy.data.node_groups["noise Flipbook"].nodes.new("ShaderNodeGamma")
    image = bpy.data.images["noise_color.png"]
    image.pixels[0] = 0
    image.pack()
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    said = scenes.run("material", book.path, out=library)[1][-1]["message"]
    bpy.ops.wm.open_mainfile(filepath=str(library))
    assert "Mine" in bpy.data.workspaces
    assert "'noise Flipbook Edited'" in said and "'noise_color.png Edited'" in said
    assert "Gamma" in bpy.data.node_groups["noise Flipbook Edited"].nodes
    assert bpy.data.images["noise_color.png Edited"].pixels[0] == 0
