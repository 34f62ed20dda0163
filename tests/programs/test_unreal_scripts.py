"""Unreal's scripts, run against what each version's Python API declares."""

import json
import re

import numpy as np
import pytest
from books import banded, noise_book, styled_book
from drawn import export
from hlsl_stage import compiled
from slang import check_with_slang
from unreal_editor import VERSIONS, Editor, as_function, parameters_of, upstream

BOOKS = {
    "plain": lambda folder: noise_book(folder, varies=True, motion_type=np.uint16),
    "shared": lambda folder: banded(folder, layout="stagger"),
    **{
        style: lambda folder, style=style: styled_book(folder, style)[0]
        for style in ("outlined", "six_way", "normal", "glow", "fitted")
    },
}


def of_kind(editor, kind):
    return [asset for asset in editor.assets.values() if asset.kind == kind]


@pytest.mark.parametrize("case", BOOKS)
@pytest.mark.parametrize("version", VERSIONS)
def test_it_builds_a_whole_card_and_a_second_run_keeps_it(tmp_path, version, case):
    script, editor = export(BOOKS[case](tmp_path), "unreal") / "import_flipbook.py", Editor(version)
    editor.run(script)
    (instance,), turns = of_kind(editor, "MaterialInstanceConstant"), version == "5.6"
    assert all(texture.own["never_stream"] for texture in of_kind(editor, "Texture2D"))
    assert bool(instance.own["Facing"]) == turns
    for material in of_kind(editor, "Material"):
        assert ("MP_WORLD_POSITION_OFFSET" in material.links) == turns
        assert {"Atlas", "Motion", "Phase", "Scale"} <= parameters_of(material)
        kinds = {node.kind.removeprefix("MaterialExpression") for node in upstream(material)}
        assert "TransformPosition" in kinds and "ActorPositionWS" not in kinds
    calls = [entry[0] for entry in editor.history]
    if turns:
        assert "log_warning" not in calls
    else:
        assert calls.index("log_warning") < calls.index("import_asset_tasks")
        assert "will not turn to the camera" in editor.said("log_warning")[0]

    before, instance.own["Facing"] = {m: upstream(m) for m in of_kind(editor, "Material")}, 7
    editor.run(script)
    assert {m: upstream(m) for m in of_kind(editor, "Material")} == before
    assert instance.own["Facing"] == 7 and len(editor.said("log")) == 2


@pytest.mark.linux
@pytest.mark.parametrize("case", BOOKS)
def test_each_custom_node_compiles_with_the_inputs_that_it_is_given(tmp_path, case):
    editor = Editor("5.6")
    editor.run(export(BOOKS[case](tmp_path), "unreal") / "import_flipbook.py")
    nodes = [node for node in upstream(of_kind(editor, "Material")[-1]) if "code" in node.own]
    (function,) = of_kind(editor, "MaterialFunction")
    nodes += [node for node in upstream(function) if "code" in node.own]
    assert len(nodes) >= 6
    for node in nodes:
        compiled(tmp_path, as_function(node, "Node") + "float4 main() : SV_Target { return 0; }")
        check_with_slang(as_function(node, "Node"))


def test_the_material_function_follows_niagara_unless_it_is_told_otherwise(tmp_path):
    editor, script = (
        Editor("5.4"),
        export(BOOKS["fitted"](tmp_path), "unreal") / "import_flipbook.py",
    )
    for _ in range(2):
        editor.run(script)
    (function,) = of_kind(editor, "MaterialFunction")
    nodes = list(function.links.values())
    usual = {n.own["input_name"]: n.links[""].kind for n in nodes if "input_name" in n.own}
    assert {name: kind.removeprefix("MaterialExpression") for name, kind in usual.items()} == {
        "UV": "TextureCoordinate",
        "Age": "ParticleRelativeTime",
        **dict.fromkeys(("Color", "Opacity"), "ParticleColor"),
        **dict.fromkeys(("Erosion", "Gradient", "Variety"), "DynamicParameter"),
    }
    outputs = [node.own["output_name"] for node in nodes if "output_name" in node.own]
    assert outputs == ["Emissive Color", "Opacity", "Base Color", "Normal"]


@pytest.mark.linux
@pytest.mark.parametrize("version", VERSIONS)
def test_a_fire_gets_an_actor_with_a_lamp_that_follows_its_power(tmp_path, version):
    book, editor = noise_book(tmp_path), Editor(version)
    keys = [[0.1, 0.05, 0, 0.5, 0.5], [0.4, 0.2, 0, 0.5, 0.5], [0, 0, 0, 0.5, 0.5]]
    book.path.write_text(json.dumps(book.data | {"firelight": keys}))
    script = export(book, "unreal") / "import_flipbook.py"
    editor.run(script)
    (actor,) = of_kind(editor, "Blueprint")
    card, lamp = (actor.links[f"{kind}Component"].own for kind in ("StaticMesh", "PointLight"))
    assert card["translucency_sort_priority"] == 1 and lamp["intensity"] > 0
    assert editor.said("set_light_color")[0].own["given"] == pytest.approx((1, 0.5, 0, 1), abs=1e-3)
    power = lamp["light_function_material"].links["MP_EMISSIVE_COLOR"]
    assert "{ 0.25, 1.0, 0.0 }" in power.own["code"]
    compiled(tmp_path, as_function(power, "Node") + "float4 main() : SV_Target { return 0; }")
    lamp["intensity"] = 7
    editor.run(script)
    assert actor.links["PointLightComponent"].own["intensity"] == 7


def test_a_rebake_changes_the_nodes_code(tmp_path):
    editor = Editor("5.5")
    for grid in ((3, 3), (4, 2)):
        editor.run(export(noise_book(tmp_path, grid=grid), "unreal") / "import_flipbook.py")
    codes = "".join(node.own.get("code", "") for node in upstream(*of_kind(editor, "Material")))
    assert "float2(4.0, 2.0)" in codes and "float2(3.0, 3.0)" not in codes


def test_a_run_that_stops_leaves_no_material_to_be_taken_for_a_whole_one(tmp_path):
    script, editor = export(noise_book(tmp_path), "unreal") / "import_flipbook.py", Editor("5.4")
    editor.fails_to_connect = "FadeDistance"
    with pytest.raises(RuntimeError, match="could not connect"):
        editor.run(script)
    assert not of_kind(editor, "Material") and not editor.said("log")
    editor.fails_to_connect = ""
    editor.run(script)
    (material,) = of_kind(editor, "Material")
    material.tags.clear()  # As an earlier release's script left it.
    editor.history.clear()
    with pytest.raises(RuntimeError, match="Delete it, or rename it"):
        editor.run(script)
    assert not editor.said("import_asset_tasks", "set_editor_property", "log")


def test_an_older_unreal_is_refused_before_any_asset(tmp_path):
    editor = Editor("5.4")
    editor.version = "5.3"
    with pytest.raises(RuntimeError, match=r"5\.4 or later, and this is 5\.3"):
        editor.run(export(noise_book(tmp_path), "unreal") / "import_flipbook.py")
    assert not editor.assets


@pytest.mark.parametrize(
    "line",
    [
        "unreal.MaterialProperty.MP_WORLD_POSITION_OFFSET",
        "unreal.MaterialExpressionNoSuchThing",
        "unreal.Texture2D().set_editor_property('never_streams', True)",
        "unreal.Texture2D().set_editor_property('lod_group', unreal.BlendMode.BLEND_OPAQUE)",
        "unreal.EditorAssetLibrary.save_loaded_asset()",
    ],
)
def test_the_stand_in_refuses_what_the_stub_lacks(tmp_path, line):
    (tmp_path / "wrong.py").write_text(f"import unreal\n{line}")
    with pytest.raises((AssertionError, AttributeError)):
        Editor("5.5").run(tmp_path / "wrong.py")


def test_the_mesh_is_upright_and_in_centimeters(game_bakes):
    text = (export(book := game_bakes["post"], "unreal") / "post_card.obj").read_text()
    points, uvs = (
        np.array([line.split() for line in re.findall(f"^{key} (.*)", text, re.M)], float)
        for key in ("v", "vt")
    )
    (left, top, right, bottom), size = book.data["window"], np.array(book.data["frame_size"])
    slopes = [np.polyfit(uvs[:, n], points[:, n + 1], 1)[0] for n in (0, 1)]
    assert slopes == pytest.approx(100 * size * (right - left, bottom - top), rel=1e-3)
    assert not points[:, 0].any() and np.ptp(points[:, 2]) >= 200 > -20 * points[:, 2].min()
