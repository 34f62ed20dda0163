"""Kept renders are used again exactly when they are still right."""

import os
import shutil

import bpy
import numpy as np
import pytest
import scenes
from drawn import command, contents, write_sequence
from reference import likeness
from scenes import bake_file, glide, save, shape, stage

from flipbook_addon import cli
from flipbook_addon.blender.nodes.graph import Graph
from flipbook_addon.files import cache
from flipbook_addon.locations import renders_folder
from flipbook_addon.sources.scene import opening, source


def rendered(path, **options):
    return bake_file(path, **{"grid": "2x1", "cell": 16} | options).events[-1]["rendered"]


def flat(folder, color, count=1, pattern="fx_{:04}.png"):
    return write_sequence(folder, [np.full((4, 4, 4), (*color, 1.0))] * count, pattern=pattern)


def image_material(path, source="FILE"):
    image = bpy.data.images.load(str(path))
    image.source = source

    def build(g):
        node = g.node("TexImage", image=image)
        node.image_user.frame_duration = 3
        return g.node("Emission", inputs={0: node.outputs[0]})

    return scenes.shader(build)


@pytest.fixture
def project(tmp_path):
    """A scene with a texture, an image sequence, and a linked object that has its own texture."""
    stage()
    shape("cube", 8, image_material(flat(tmp_path / "far", (0, 0, 1)) / "fx_0001.png"))
    save(tmp_path, "library")
    stage(last=3)
    save(tmp_path)
    glide(shape("disc", 20, image_material(flat(tmp_path / "maps", (1, 0, 0)) / "fx_0001.png")))
    film = flat(tmp_path / "film", (0, 1, 0), 3) / "fx_0001.png"
    shape("square", 10, image_material(film, "SEQUENCE"), (20, 0, 0))
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = ["cube"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    bpy.ops.file.make_paths_relative()
    return save(tmp_path)


def test_a_repack_renders_nothing(project, tmp_path):
    scene = bpy.context.scene
    scene.view_settings.view_transform = "AgX"
    save(tmp_path)
    options = {"crop": "auto", "quality": "standard", "loop": True}
    assert rendered(project, **options) > 0
    for change in (
        {"alpha": "premultiplied", "motion_layout": "dual", "motion_scale": 1},
        {"format": "exr", "name": "other"},
        {"format": "dds", "engine": "godot", "review": True},
    ):
        assert rendered(project, **options | change) == 0
    bpy.context.scene.flipbook.active.alpha = "premultiplied"
    bpy.context.scene.frame_set(3)
    bpy.data.objects["disc"].select_set(True)
    bpy.data.materials.new("Unused").use_fake_user = True
    assert rendered(save(tmp_path), **options) == 0
    moved = shutil.copytree(tmp_path, tmp_path.with_name("moved"))
    assert rendered(moved / project.name, **options) == 0


def same_size_and_date(path, color):
    status = path.stat()
    flat(path.parent, color)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def edit_library(folder):
    bpy.ops.wm.open_mainfile(filepath=str(folder / "library.blend"))
    bpy.data.objects["cube"].location.x = 9
    save(folder, "library")
    bpy.ops.wm.open_mainfile(filepath=str(folder / "scene.blend"))


def disc():
    return bpy.data.objects["disc"]


def emission():
    return disc().active_material.node_tree.nodes["Emission"]


EDITS = {
    "material": lambda _: setattr(emission().inputs[1], "default_value", 0.99),
    "link": lambda _: emission().id_data.links.remove(emission().inputs[0].links[0]),
    "slot": lambda _: setattr(
        disc(), "active_material", bpy.data.objects["square"].active_material
    ),
    "vertex": lambda _: setattr(disc().data.vertices[3].co, "x", 5),
    "key": lambda _: disc().keyframe_insert("location", frame=2.5),
    "samples": lambda _: setattr(bpy.context.scene.cycles, "samples", 9),
    "exposure": lambda _: setattr(bpy.context.scene.view_settings, "exposure", 1),
    "hidden": lambda _: setattr(disc(), "hide_render", True),
    "texture": lambda folder: same_size_and_date(folder / "maps/fx_0001.png", (0, 1, 0)),
    "later frame": lambda folder: flat(folder / "film", (1, 1, 0), pattern="fx_0003.png"),
    "library": edit_library,
    "library's texture": lambda folder: flat(folder / "far", (1, 1, 1)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_any_edit_renders_everything_again(project, tmp_path, edit):
    everything = rendered(project)
    assert rendered(save(tmp_path)) == 0
    EDITS[edit](tmp_path)
    assert rendered(save(tmp_path)) == everything > 0


@pytest.mark.parametrize(
    "change",
    [{"cell": 24}, {"supersample": 2}, {"passes": "depth"}, {"sdf": True}, {"blur": "scene"}],
)
def test_a_setting_that_affects_rendering_is_noticed(project, change):
    everything = rendered(project)
    # The two frames to measure on are the same for any cell.
    assert rendered(project, **change) >= everything - 2 * ("cell" in change)


def test_another_layout_renders_only_what_is_new(tmp_path):
    stage(last=7)
    glide(shape("disc", 20, scenes.glowing()))
    path = save(tmp_path)
    assert rendered(path, grid="7x1", cell=64) >= 7
    for layout in ({"grid": "2x2", "cell": 64}, {"grid": "3x1", "cell": 32}):
        reused = bake_file(path, **layout, name="reused")
        fresh = bake_file(path, **layout, name="fresh", cache=tmp_path / layout["grid"])
        assert reused.events[-1]["rendered"] < fresh.events[-1]["rendered"]
        assert min(likeness(reused.cell(i), fresh.cell(i)) for i in (0, 1, 2)) > 35
    cells = set(renders_folder().rglob("cell_*"))
    rendered(path, grid="7x1", cell=32)
    assert set(renders_folder().rglob("cell_*")) == cells
    assert rendered(path, grid="7x1", cell=96) >= 7


@pytest.mark.parametrize(("module", "name"), [(source, "VERSION"), (opening, "CACHE_FORMAT")])
def test_another_release_or_cache_format_renders_again(project, monkeypatch, module, name):
    everything = rendered(project)
    assert rendered(project) == 0
    monkeypatch.setattr(module, name, "another")
    assert rendered(project) == everything > 0


def test_a_damaged_render_is_made_again(project, tmp_path):
    rendered(project)
    whole = contents(tmp_path / "out")
    first, second = renders_folder().rglob("cell_*")
    first.write_bytes(first.read_bytes()[:-40])
    second.write_bytes(second.read_bytes()[:90] + b"noise" + second.read_bytes()[95:])
    assert rendered(project) == 2 and contents(tmp_path / "out") == whole


def test_the_panel_reuses_renders_and_can_clear_them(project):
    book = bpy.context.scene.flipbook.active
    book.grid, book.cell, book.quality = (2, 1), (16, 16), "draft"
    bpy.ops.flipbook.bake()
    bpy.ops.flipbook.preview()
    book.alpha = "premultiplied"
    bpy.context.scene.frame_set(2)
    bpy.ops.flipbook.bake()
    entries = cache.entries(renders_folder())
    assert [entry.scene for entry in entries].count(str(project)) == 1
    assert command("cache")[1][0]["bytes"] == sum(entry.size for entry in entries) > 1000
    mine = renders_folder() / ("a" * 24) / "mine.txt"
    mine.parent.mkdir()
    mine.touch()
    bpy.ops.flipbook.clear_cache()
    assert list(renders_folder().iterdir()) == [mine.parent] and mine.exists()


def test_a_simulation_is_baked_once(tmp_path):
    stage(last=6)
    cube = shape("cube", 16)
    scenes.let_fall(cube)
    path = save(tmp_path)
    stages = [{e.get("stage") for e in bake_file(path, cell=size).events} for size in (16, 24)]
    assert ["Baking simulations" in each for each in stages] == [True, False]
    assert "Rendering" in stages[1]


def test_a_copied_project_does_not_borrow_the_originals_simulated_file(tmp_path):
    stage(last=3)
    cube = shape("cube", 16, image_material(flat(tmp_path / "a/maps", (0, 1, 0)) / "fx_0001.png"))
    scenes.let_fall(cube)
    save(tmp_path / "a")
    bpy.ops.file.make_paths_relative()
    rendered(save(tmp_path / "a"))
    moved = (tmp_path / "a").rename(tmp_path / "b") / "scene.blend"
    assert bake_file(moved, cell=24).cell(0)[12, 12] == pytest.approx([0, 1, 0, 1], abs=0.01)


@pytest.mark.parametrize(
    ("file", "named"),
    [
        ("maps/fx_0001.png", "fx_0001.png"),
        ("film/fx_0002.png", "fx_0002.png"),
        ("far/fx_0001.png", "far"),
        ("library.blend", "The linked 'cube'"),
    ],
)
def test_a_missing_file_stops_the_bake_before_it_renders(project, tmp_path, file, named):
    (tmp_path / file).unlink()
    message, stages = scenes.refusal("bake", project, out=tmp_path / "out")
    assert "is missing" in message and named in message and not stages


def test_a_missing_file_that_no_render_uses_does_not(project, tmp_path):
    emission().id_data.links.remove(emission().inputs[0].links[0])
    bpy.data.objects["square"].hide_render = True
    scenes.add("Reference", None).empty_display_type = "IMAGE"
    bpy.data.objects["Reference"].data = bpy.data.images.load(str(tmp_path / "maps/fx_0001.png"))
    save(tmp_path)
    for folder in ("maps", "film"):
        shutil.rmtree(tmp_path / folder)
    assert rendered(project)


def test_a_missing_volume_or_disk_cache(tmp_path):
    stage(last=3)
    cloth = shape("square", 20).modifiers.new("Cloth", "CLOTH")
    save(tmp_path)
    cloth.point_cache.use_disk_cache, cloth.point_cache.frame_end = True, 4
    bpy.ops.ptcache.bake_all(bake=True)
    everything = rendered(save(tmp_path))
    os.utime(max((tmp_path / "blendcache_scene").iterdir()))
    assert rendered(tmp_path / "scene.blend") == everything
    shutil.rmtree(tmp_path / "blendcache_scene")
    assert "cache of 'square' is missing" in scenes.refusal("bake", tmp_path / "scene.blend")[0]
    stage()
    scenes.add("Puff", bpy.data.volumes.new("Puff")).data.filepath = "//puff.vdb"
    assert "puff.vdb" in scenes.refusal("bake", save(tmp_path))[0]


@pytest.mark.mantaflow
def test_a_baked_fluids_cache_is_watched(tmp_path):
    settings = scenes.fire(last=3, engine="cycles", resolution=12, cache=str(tmp_path / "smoke"))
    settings.cache_type = "ALL"
    shape("disc", 1)
    with bpy.context.temp_override(object=settings.id_data, active_object=settings.id_data):
        bpy.ops.fluid.bake_all()
    path = save(tmp_path)
    assert rendered(path) and not rendered(path)
    (frame,) = (tmp_path / "smoke/data").glob("*0002*")
    os.utime(frame)
    assert rendered(path)
    frame.unlink()
    assert "Frame 2 of the fluid cache" in scenes.refusal("bake", path)[0]


def test_assemble_names_what_is_wrong_with_each_chunk(project, tmp_path):
    options = {"out": tmp_path / "farm", "grid": "2x2", "cell": 16}
    assert "No chunk has been rendered" in scenes.refusal("assemble", project, **options)[0]
    scenes.run("render", project, chunk="2/4", **options)
    bpy.ops.wm.open_mainfile(filepath=str(project))
    EDITS["material"](tmp_path)
    save(tmp_path)
    scenes.run("render", project, chunk="3/4", **options | {"cell": 24})
    scenes.run("render", project, chunk="1/4", **options)
    message, stages = scenes.refusal("assemble", project, **options)
    assert "another version of the scene, or of Blender: chunk 2/4." in message
    assert "other settings: chunk 3/4. Missing: chunk 4/4." in message
    assert "1/4" not in message and not stages
    assert "counting from 1" in scenes.refusal("render", project, chunk="0/4")[0]


def importing(item, path):
    """Replace `item`'s mesh by the file that a modifier's input names."""
    tree = bpy.data.node_groups.new("Import", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Path", socket_type="NodeSocketString").default_value = path
    given, reader, result = map(
        tree.nodes.new, ("NodeGroupInput", "GeometryNodeImportOBJ", "NodeGroupOutput")
    )
    tree.links.new(given.outputs["Path"], reader.inputs[0])
    tree.links.new(reader.outputs[0], result.inputs[0])
    item.modifiers.new("Import", "NODES").node_group = tree


@pytest.mark.parametrize("way", ["command", "simulated", "panel"])
def test_a_file_that_a_modifier_imports_is_found_watched_and_missed(tmp_path, way):
    stage(last=2)
    importing(shape("disc", 1), "//triangle.obj")
    if way == "simulated":
        shape("square", 1, location=(99, 0, 0)).modifiers.new("Cloth", "CLOTH")
    path, book = save(tmp_path), bpy.context.scene.flipbook.active
    book.grid, book.cell, book.quality, book.crop, book.out = (
        (2, 1),
        (64, 64),
        "draft",
        "none",
        "//out",
    )
    for size in (10, 20):
        (tmp_path / "triangle.obj").write_text(f"v 0 0 0\nv {size} 0 0\nv 0 0 20\nf 1 2 3\n")
        os.utime(tmp_path / "triangle.obj", (size, size))  # This Blender remembers it by its date.
        bpy.ops.flipbook.bake() if way == "panel" else bake_file(path, grid="2x1")
        alpha = scenes.Book(tmp_path / "out/scene.flipbook.json").cell(0)[..., 3]
        assert alpha.sum() == pytest.approx(10 * size, rel=0.05)
    (tmp_path / "triangle.obj").unlink()
    assert "triangle.obj" in scenes.refusal("bake", path)[0]


@pytest.mark.parametrize("pattern", ["plan-*", "scene.blend", "receipt.json", "*.txt", "*.npz"])
def test_a_damaged_cache_heals_itself(tmp_path, pattern):
    stage(last=3).gravity.z = -900
    shape("square", 16).modifiers.new("Cloth", "CLOTH")
    rendered(path := save(tmp_path), crop="auto")
    whole = contents(tmp_path / "out")
    next(renders_folder().rglob("cell_*")).unlink()
    damaged = list(renders_folder().rglob(pattern))
    for file in damaged:
        file.write_bytes(file.read_bytes()[:20])
    rendered(path, crop="auto")
    assert damaged and contents(tmp_path / "out") == whole


def test_a_texture_that_changes_during_a_bake_is_not_kept(project, tmp_path):
    texture = tmp_path / "maps/fx_0001.png"
    red = texture.read_bytes()

    def repaint(event):
        if event.get("stage") == "Rendering" and texture.read_bytes() == red:
            flat(texture.parent, (0, 1, 0))
        events.append(event)

    events, words = [], ["bake", str(project), "--grid=2x1", "--cell=16", "--crop=none"]
    assert cli.run(words, repaint, own_blender=True) == 1
    assert f"{texture} changed during the bake" in events[-1]["message"]
    texture.write_bytes(red)
    red, green = bake_file(project, grid="2x1", cell=16).cell(0)[8, 6, :2]
    assert red > 0.8 and green == 0


def filled_by_mesh(volume):
    volume.modifiers.new("Fill", "MESH_TO_VOLUME").object = shape("ball", 8)


def filled_by_nodes(volume):
    tree = bpy.data.node_groups.new("Cube", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    g = Graph(tree)
    g.node("NodeGroupOutput", inputs={0: g.node("GeometryNodeVolumeCube").outputs[0]})
    volume.modifiers.new("Fill", "NODES").node_group = tree


@pytest.mark.parametrize("fill", [filled_by_mesh, filled_by_nodes])
@pytest.mark.parametrize("unused", ["//../", "//../other/fx_0001.png", "//gone.vdb"])
def test_the_path_of_a_volume_that_a_modifier_fills_is_not_followed(tmp_path, fill, unused):
    stage(last=2)
    glide(shape("disc", 20))
    fill(volume := scenes.add("Cloud", bpy.data.volumes.new("Cloud")))
    flat(tmp_path / "other", (1, 0, 0))
    save(tmp_path / "project")
    volume.data.filepath = unused
    assert rendered(path := save(tmp_path / "project"))
    flat(tmp_path / "other", (0, 1, 0), count=2)
    assert not rendered(path)


def test_only_the_files_that_a_path_names_are_watched(tmp_path):
    stage(last=2)
    frames = flat(tmp_path / "maps", (1, 0, 0), count=3, pattern="{}.png")
    glide(shape("disc", 20, image_material(frames / "1.png", "SEQUENCE")))
    save(tmp_path)
    # A cache may be in any folder, and reference footage never renders.
    shape("disc", 2).modifiers.new("Nodes", "NODES").bake_directory = "//"
    behind = bpy.context.scene.camera.data.background_images.new()
    behind.image = bpy.data.images.load(str(flat(tmp_path / "plate", (0, 0, 1)) / "fx_0001.png"))
    assert rendered(path := save(tmp_path))
    flat(tmp_path / "maps", (0, 1, 0), pattern="holiday_{}.png")
    flat(tmp_path / "plate", (0, 1, 0))
    assert not rendered(path)
    flat(tmp_path / "maps", (0, 1, 0), count=2, pattern="{}.png")
    assert rendered(path)


def test_the_limit_holds_but_for_bakes_that_are_running(tmp_path, monkeypatch):
    def entry(digit):
        cache.claim(folder := renders_folder() / (digit * 24), tmp_path / f"{digit}.blend")
        (folder / "render").write_bytes(bytes(2**20))
        return folder

    stage(last=2)
    shape("disc", 20)
    monkeypatch.setattr(cache, "BUDGET", 2.5 * 2**20)
    with cache.in_use(running := entry("0"), tmp_path / "0.blend"):
        others = [entry(digit) for digit in "123"]
        os.utime(running / cache.MARKER, (0, 0))
        assert rendered(path := save(tmp_path)) and not rendered(path)
        assert [folder.exists() for folder in (running, *others)] == [True, False, False, True]
        cache.clear(renders_folder())
        assert [each.folder for each in cache.entries(renders_folder())] == [running]
