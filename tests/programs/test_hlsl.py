"""The exported HLSL, compiled by glslang and run on software GL. The engines' own headers are
replaced by the few definitions that the shaders use, since neither engine can run here."""

import json
import re

import pytest
from books import EDGE, STYLED_AT, STYLES, banded, styled_book
from cases import CASES, POSITIONS, SIZE, book_for
from drawn import export
from hlsl_stage import compiled, drawn, settings_as_hlsl, unity_pass
from reference import composite, decode_srgb, psnr
from unreal_editor import Editor

from flipbook_addon.export.engines.hlsl import TEXTURES

pytestmark = pytest.mark.linux

INPUTS = """
Texture2D _Atlas, _Motion, _Field;
SamplerState sampler_Atlas, sampler_Motion, sampler_Field;
static float Member = 2, FireOpacity = -1, FadeOut = 0, Erosion, Gradient, Variety, Chance;
static float4 CoolColor, WarmColor, HotColor;
"""
# Unreal's definitions for a ray's hit, which has no neighbors.
RAY_TRACING = "#define ddx(x) 0\n#define ddy(x) 0\n#define fwidth(x) 0\n"


def particle_shader(folder, has_field):
    return unity_pass(folder)


def shader_graph(folder, has_field):
    (graph,) = folder.glob("*_graph.hlsl")
    text = graph.read_text(encoding="utf-8")
    function = re.search(r"void (\w+)", text)[1]
    given = "uv, phase" + ", field, (float4)0, (float3)0, (float3)0" * has_field
    given += ", Member" * ("float member" in text)
    return f"""{INPUTS}
        struct UnityTexture2D {{ Texture2D tex; SamplerState samplerstate; }};
        {text}
        float4 draw(float2 uv, float phase) {{
            UnityTexture2D atlas, motion, field;
            atlas.tex = _Atlas; atlas.samplerstate = sampler_Atlas;
            motion.tex = _Motion; motion.samplerstate = sampler_Motion;
            field.tex = _Field; field.samplerstate = sampler_Field;
            float4 color;
            {function}(atlas, motion, {given}, color);
            return color;
        }}"""


def custom_node(folder, has_field):
    (code,) = folder.glob("*_custom_node.hlsl")
    names = ("Atlas", "Motion", "Field")
    declared = ", ".join(f"Texture2D {name}, SamplerState {name}Sampler" for name in names)
    given = ", ".join(f"_{name}, sampler_{name}" for name in names)
    return f"""{INPUTS}
        float4 Custom(float2 UV, float Phase, {declared}, float4 Edge, float3 OutlineColor, float3 GlowColor) {{
        {code.read_text(encoding="utf-8")}
        }}
        float4 draw(float2 uv, float phase) {{
            return Custom(float2(uv.x, 1 - uv.y), phase, {given}, (float4)0, (float3)0, (float3)0);
        }}"""


def traced_custom_node(folder, has_field):
    return RAY_TRACING + custom_node(folder, has_field)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("use", [particle_shader, shader_graph, custom_node, traced_custom_node])
def test_the_hlsl_matches_the_player(browser, tmp_path, use, case):
    book, engine = book_for(case, tmp_path), "unreal" if "node" in use.__name__ else "unity"
    folder, has_field = export(book, engine), "sdf" in book.data
    phases = [book.phase(position) for position in POSITIONS]
    images = drawn(browser, folder, use(folder, has_field), book, phases)
    play = book.cut_out if has_field else book.card
    least = 22 if has_field and use is traced_custom_node else 42  # A ray sees a hard edge.
    for image, position in zip(images, POSITIONS, strict=True):
        assert psnr(image, composite(play(position, (SIZE, SIZE)), 0.3)) > least


@pytest.mark.parametrize(
    ("use", "layout"),
    [(particle_shader, "single"), (shader_graph, "dual"), (custom_node, "stagger")],
)
def test_the_hlsl_plays_a_member_of_a_shared_atlas(browser, tmp_path, use, layout):
    book = banded(tmp_path, layout=layout, loop=True)
    folder, book.variant = export(book, "unreal" if use is custom_node else "unity"), 2
    (image,) = drawn(browser, folder, use(folder, False), book, [book.phase(2.5)])
    assert psnr(image, composite(book.card(2.5, (SIZE, SIZE)), 0.3)) > 42


def test_the_hlsl_picks_the_view_that_the_camera_sees(browser, tmp_path):
    folder = export(book := banded(tmp_path, views=3), "unreal")
    code = f"""float Pick(float Choice, float Chance, float2 Toward) {{
        {(folder / "bands_member_node.hlsl").read_text()}
        }}
        float4 draw(float2 uv, float phase) {{
            return float4(Pick(-1, 0.99, uv - 0.5) == float3(0, 1, 2), 1);
        }}"""
    (image,) = drawn(browser, folder, code, book, [0])
    assert [image[spot].argmax() for spot in ((4, 32), (48, 60), (48, 4))] == [0, 1, 2]


def test_unreal_paces_each_member_by_its_own_length(browser, tmp_path):
    book = banded(tmp_path)
    book.path.write_text(json.dumps(book.data | {"variants": {"count": 3, "lengths": [4, 8, 16]}}))
    folder = export(book, "unreal")
    code = f"""float Pace(float Rate, float Member) {{
        {(folder / "bands_pace_node.hlsl").read_text()}
        }}
        float4 draw(float2 uv, float phase) {{
            return float4(Pace(0.8, 0), Pace(0.8, 1), Pace(0.8, 2), 1);
        }}"""
    (image,) = drawn(browser, folder, code, book, [0])
    assert decode_srgb(image[0, 0]) == pytest.approx([0.8, 0.4, 0.2], abs=0.01)


@pytest.mark.parametrize("definitions", ["", RAY_TRACING])
@pytest.mark.parametrize("style", STYLES)
def test_unreals_light_outline_glow_and_recolor_match_the_player(
    browser, tmp_path, style, definitions
):
    (book, truth), sun = styled_book(tmp_path, style), STYLES[style][2]
    folder, light = export(book, "unreal"), 0
    if style == "normal":  # Unreal lights it by Bump, whose Y points down.
        light = f"saturate(dot(Bump, normalize(float3{sun[0], -sun[1], sun[2]})))"
    elif sun:  # On an axis, the mix is one of the six.
        light = "Minus.y"
        truth = book.styled(STYLED_AT, (SIZE, SIZE), (0, -1, 0), **STYLES[style][1])
    names = "".join(f"Texture2D {n}; SamplerState {n}Sampler;" for n in TEXTURES.values())
    given = "".join(f"{name} = {value};" for name, value in settings_as_hlsl(style).items())
    code = f"""{definitions}{names}
        static float Gradient, Erosion, Variety, Chance, FadeOut, FireOpacity = -1;
        static float3 Paint, Bump, Plus, Minus;
        static float4 Edge, OutlineColor, GlowColor, CoolColor, WarmColor, HotColor, SmokeColor;
        float4 Custom(float2 UV, float Phase) {{
        {(folder / f"{style}_custom_node{'_lit' * bool(sun)}.hlsl").read_text()}
        }}
        float4 draw(float2 uv, float phase) {{
            {given}
            float4 own = Custom(float2(uv.x, 1 - uv.y), phase);
            return own + float4(Paint * {light}, 0);
        }}"""
    (image,) = drawn(browser, folder, code, book, [book.phase(STYLED_AT)])
    if definitions and style == "outlined":  # A ray has no pixel, which is 1/8 of the spread here.
        truth = book.styled(
            STYLED_AT, (SIZE, SIZE), **EDGE | {"softness": EDGE["softness"] - 1 / 8}
        )
    assert psnr(image, composite(truth, 0.3)) > 42


def test_one_graph_can_include_two_flipbooks(tmp_path):
    folders = [export(book_for(case, tmp_path / case), "unity") for case in ("varying", "field")]
    code = "".join(next(folder.glob("*_graph.hlsl")).read_text() for folder in folders)
    code = "struct UnityTexture2D { Texture2D tex; SamplerState samplerstate; };\n" + code
    assert compiled(tmp_path, code + "float4 main() : SV_Target { return 0; }").exists()


@pytest.mark.parametrize(
    ("axes", "turned"),
    [
        ("0, -2, 0, 0, 0, 3, 1, 0, 0", "world.yz"),
        ("0, 2, 0, 0, 0, 3, 1, 0, 0", "float2(-world.y, world.z)"),
        ("0, 0, -2, 0, -3, 0, 1, 0, 0", "float2(-world.z, world.y)"),
    ],
    ids=["upright", "mirrored", "rolled clockwise"],
)
def test_unreals_card_has_its_real_size_and_faces_the_camera(browser, game_bakes, axes, turned):
    folder = export(book := game_bakes["post"], "unreal")
    editor = Editor("5.6")
    editor.run(folder / "import_flipbook.py")
    (pose, *_) = (e[2] for e in editor.history if e[1:2] == ("code",) and "Front" in e[2])
    code = f"""static float2 CardUV;
        float3 Posed(float3 Right, float3 Up, float3 Front, float Scale) {{
        {pose}
        }}
        float3 Custom(float2 UV, float Phase, float3 ToPivot, float3 ToCamera, float Facing, float3 Pose) {{
        {(folder / "post_card_node.hlsl").read_text()}
        }}
        float4 draw(float2 uv, float phase) {{
            float3x3 axes = float3x3({axes});
            float3 pose = Posed(axes[0], axes[1], axes[2], 1);
            float3 world = Custom(float2(uv.x, 1 - uv.y), phase, (float3)0, float3(-9, 0, 0), 2, pose);
            float2 place = {turned};
            bool isOnItsSide = (place.x > 0) == (uv.x > 0.5);
            return (float4)(abs(world.x) < 1 && abs(place.x) < 100 && abs(place.y - 300) < 300 && isOnItsSide);
        }}"""
    (image,) = drawn(browser, folder, code, book, [0])
    assert ((image[..., 0] > 0.9) != (book.cell(0)[..., 3] > 0.5)).mean() < 0.01
