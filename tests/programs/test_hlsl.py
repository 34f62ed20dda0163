"""The exported HLSL, compiled by glslang and run on software GL. The engines' own headers are
replaced by the few definitions that the shaders use, since neither engine can run here."""

import json
import re

import numpy as np
import pytest
from books import BAKED_FIRE, EDGE, STYLED_AT, STYLES, banded, styled_book
from browser import page_of, pixels
from cases import CASES, FIRES, POSITIONS, SIZE, SUNS, book_for
from drawn import export
from outside import run
from reference import RAMP, composite, decode_srgb, flame_likeness, load, psnr

from flipbook_addon.export.engines.templates import HLSL_NAMES

pytestmark = pytest.mark.linux

INPUTS = """
Texture2D _Atlas, _Motion, _Field;
SamplerState sampler_Atlas, sampler_Motion, sampler_Field;
static float Member = 2, FireOpacity = -1;
"""
MAIN = """
float4 main(float4 place : TEXCOORD0) : SV_Target {
    float4 color = draw(place.xy, place.z);
    float3 light = saturate(color.rgb + 0.3 * (1 - color.a));
    float3 curve = 1.055 * pow(light, 1 / 2.4) - 0.055;
    return float4(lerp(light * 12.92, curve, step(0.0031308, light)), 1);
}
"""
# A camera that looks along Z with nothing behind the card, no fog, and one sun.
URP = """
#define TEXTURE2D(name) Texture2D name
#define SAMPLER(name) SamplerState name
#define CBUFFER_START(name) cbuffer name {
#define CBUFFER_END };
#define _ADDITIONAL_LIGHTS
#define LIGHT_LOOP_BEGIN(count) for (uint lightIndex = 0; lightIndex < count; lightIndex++) {
#define LIGHT_LOOP_END }
struct Light { float3 direction; float3 color; float distanceAttenuation; };
struct InputData { float3 positionWS; float2 normalizedScreenSpaceUV; };
static const float4 _Time = 0, _ZBufferParams = 0, unity_OrthoParams = 1, unity_FogColor = 0;
static const float4x4 UNITY_MATRIX_V = float4x4(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1);
float3 TransformObjectToWorld(float3 position) { return position; }
float3 TransformWorldToObjectDir(float3 direction) { return direction; }
float3 TransformWorldToView(float3 position) { return position; }
float4 TransformWorldToHClip(float3 position) { return float4(position, 1); }
float3 GetWorldSpaceNormalizeViewDir(float3 position) { return float3(0, 0, -1); }
float2 GetNormalizedScreenSpaceUV(float4 position) { return position.xy; }
float SampleSceneDepth(float2 uv) { return 0; }
float LinearEyeDepth(float depth, float4 parameters) { return 100; }
float LinearDepthToEyeDepth(float depth) { return 100; }
float ComputeFogFactor(float z) { return 0; }
float3 MixFogColor(float3 color, float3 fog, float factor) { return color; }
float3 SampleSH(float3 normal) { return 0; }
uint GetAdditionalLightsCount() { return 1; }
Light GetMainLight() { Light sun = { normalize(float3(1, 1, -1)), float3(1, 1, 1), 1 }; return sun; }
Light GetAdditionalLight(uint index, float3 position) { return GetMainLight(); }
"""
# Unreal's definitions for a ray's hit, which has no neighbors.
RAY_TRACING = "#define ddx(x) 0\n#define ddy(x) 0\n#define fwidth(x) 0\n"
PAGE = """<canvas></canvas><script>
window.draw = ({ shader, textures, phases, size }) => {
  const canvas = document.querySelector("canvas");
  canvas.width = canvas.height = size;
  const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true, antialias: false });
  const program = gl.createProgram();
  const vertex = `#version 300 es
    uniform float phase; out vec4 place;
    void main() {
      place = vec4(gl_VertexID & 1, gl_VertexID >> 1, phase, 0);
      gl_Position = vec4(place.xy * 2.0 - 1.0, 0, 1);
    }`;
  for (const [type, source] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, shader]]) {
    const each = gl.createShader(type);
    gl.shaderSource(each, source);
    gl.compileShader(each);
    if (!gl.getShaderParameter(each, gl.COMPILE_STATUS)) throw new Error(gl.getShaderInfoLog(each));
    gl.attachShader(program, each);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  textures.forEach(({ name, srgb, width, height, bytes }, unit) => {
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    const format = srgb ? gl.SRGB8_ALPHA8 : gl.RGBA8;
    const data = Uint8Array.from(bytes.match(/../g), (pair) => parseInt(pair, 16));
    gl.texImage2D(gl.TEXTURE_2D, 0, format, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, data);
    gl.generateMipmap(gl.TEXTURE_2D);
    for (const [, uniform] of shader.matchAll(/uniform .*sampler2D (\\w+);/g)) {
      if (uniform.includes(name)) gl.uniform1i(gl.getUniformLocation(program, uniform), unit);
    }
  });
  return phases.map((phase) => {
    gl.uniform1f(gl.getUniformLocation(program, "phase"), phase);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    return canvas.toDataURL();
  });
};
</script>"""


def hoisted(code):
    """A Custom node's methods as functions before it, since glslang's methods cannot call others."""
    node = r"^( *\w+ \w+\(.*{\s*)// For a Custom node(?s:.*?)\n((?s:.*?))struct Player {((?s:.*?))\n};\nPlayer player;"
    return re.sub(node, r"\2\3\n\1", code, flags=re.MULTILINE).replace("player.", "")


def compiled(folder, code, stage="frag", entry="main"):
    (folder / "test.hlsl").write_text(hoisted(code), encoding="utf-8")
    words = ["-D", "-V", "-S", stage, "-e", entry, "--amb", "--aml", "test.hlsl", "-o", "test.spv"]
    result = run("glslangValidator", *words, cwd=folder)
    assert result.returncode == 0, result.stdout
    return folder / "test.spv"


def urp_program(shader):
    program = shader.read_text(encoding="utf-8").split("HLSLPROGRAM")[1].split("ENDHLSL")[0]
    return URP + re.sub('#include "Packages/.*|#pragma .*', "", program)


def particle_shader(folder, has_field, pattern="*.shader"):
    (shader,) = folder.glob(pattern)
    program = urp_program(shader)
    compiled(folder, program, "vert", "Vertex")
    # With no values for the material's other properties, they stay at zero.
    fire = re.search(r"_FireOpacity .* = (.*)", shader.read_text(encoding="utf-8"))[1]
    constant = program.replace("CBUFFER_START(UnityPerMaterial)", "static")
    constant = constant.replace("float _Timing", "static float _Timing").replace(
        " CBUFFER_END\n", ""
    )
    return (
        "static float Member = 2;"
        + constant.replace(
            "_FireOpacity, _Recolor, _Card", f"_FireOpacity = {fire}, _Recolor, _Card"
        )
        + """
        float4 draw(float2 uv, float phase) {
            Varyings input = { (float4)0, (float4)1, float4(uv, phase, Member), float4(uv, 0, 0) };
            return Fragment(input);
        }"""
    )


def shader_graph(folder, has_field):
    (graph,) = folder.glob("*_graph.hlsl")
    text = graph.read_text(encoding="utf-8")
    function = re.search(r"void (\w+)", text)[1]
    given = "uv, phase" + ", field, (float4)0, (float3)0, (float3)0" * has_field
    given += ", Member" * ("float Member" in text)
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


def drawn(browser, folder, code, book, phases):
    words = ["--es", "--version", "300", "--rename-interface-variable", "in", "0", "place"]
    glsl = run("spirv-cross", compiled(folder, code + MAIN), *words)
    assert glsl.returncode == 0, glsl.stderr
    textures, entries = [], book.data | book.data.get("passes", {})
    for kind in HLSL_NAMES.keys() & entries.keys():
        image = load(folder / entries[kind]["file"])[:: -1 if "_unity" in folder.name else 1]
        data = np.rint(image * 255).astype(np.uint8).tobytes().hex()
        shape = {"height": image.shape[0], "width": image.shape[1]}
        srgb = kind == "color" or entries[kind].get("srgb", False)
        textures.append({"name": HLSL_NAMES[kind], "srgb": srgb, "bytes": data, **shape})
    (folder / "page.html").write_text(PAGE)
    with page_of(browser, folder / "page.html") as page:
        job = {"shader": glsl.stdout, "textures": textures, "size": SIZE, "phases": phases}
        return [pixels(image) for image in page.evaluate("(job) => draw(job)", job)]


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


@pytest.mark.parametrize("case", ["smoke", "ball"])
def test_unitys_lit_shader_matches_the_blender_material(browser, game_bakes, case):
    folder = export(book := game_bakes[case], "unity")
    (image,) = drawn(browser, folder, particle_shader(folder, False, "*_lit.shader"), book, [0])
    truth = np.load(book.path.with_name(f"{case}.npy"))[SUNS.index((1, 1, 1))]
    assert psnr(image, composite(truth, 0.3)) > 35


@pytest.mark.parametrize("case", FIRES)
def test_a_smokeless_fire_is_the_same_lit_and_unlit(browser, game_bakes, case):
    folder = export(book := game_bakes[case], "unity")
    (image,) = drawn(browser, folder, particle_shader(folder, False, "*_lit.shader"), book, [0.4])
    assert flame_likeness(image, book.cell(0.4, (SIZE, SIZE)), 0.3) > 33


def settings_as_hlsl(style):
    edge = ", ".join(str(EDGE[key]) for key in ("softness", "thickness", "outline", "glow"))
    ramp = zip(("CoolColor", "WarmColor", "HotColor"), RAMP, strict=True)
    return {
        "Edge": f"float4({edge})",
        "OutlineColor": "(float4)0",
        "GlowColor": "(float4)1",
        "Recolor": STYLES[style][1].get("recolor", 0),
        "FireOpacity": STYLES[style][1].get("fire_opacity", BAKED_FIRE.get(style, 1)),
        **{name: f"float4{(*color, 1)}" for name, color in ramp},
    }


@pytest.mark.parametrize("style", STYLES)
def test_unitys_light_outline_glow_and_recolor_match_the_player(browser, tmp_path, style):
    (book, truth), sun = styled_book(tmp_path, style), STYLES[style][2]
    folder = export(book, "unity")
    code = particle_shader(folder, False, "*_lit.shader" if sun else "*.shader")
    given = "".join(f"_{name} = {value};" for name, value in settings_as_hlsl(style).items())
    code = code.replace("Varyings input = {", given + "Varyings input = {")
    if sun:  # It shines twice, as the main light and as another. Unity's Z points away.
        light = f"float3{sun[0], sun[1], -sun[2]}), (float3)0.5"
        code = code.replace("float3(1, 1, -1)), float3(1, 1, 1)", light)
    (image,) = drawn(browser, folder, code, book, [book.phase(STYLED_AT)])
    assert psnr(image, composite(truth, 0.3)) > 42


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
    names = "".join(f"Texture2D {n}; SamplerState {n}Sampler;" for n in HLSL_NAMES.values())
    given = "".join(f"{name} = {value};" for name, value in settings_as_hlsl(style).items())
    code = f"""{definitions}{names}
        static float Recolor, FireOpacity = -1; static float3 Paint, Bump, Plus, Minus;
        static float4 Edge, OutlineColor, GlowColor, CoolColor, WarmColor, HotColor;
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
    code = "".join((folder / "Flipbook.hlsl").read_text() for folder in folders)
    assert compiled(tmp_path, code + "float4 main() : SV_Target { return 0; }").exists()


def test_unreals_card_has_its_real_size_and_faces_the_camera(browser, game_bakes):
    folder = export(book := game_bakes["post"], "unreal")
    code = f"""static float2 CardUV;
        float3 Custom(float2 UV, float Phase, float3 ToPivot, float3 ToCamera, float Facing, float Scale) {{
        {(folder / "post_card_node.hlsl").read_text()}
        }}
        float4 draw(float2 uv, float phase) {{
            float3 world = Custom(float2(uv.x, 1 - uv.y), phase, (float3)0, float3(-9, 0, 5), 2, 1);
            return (float4)(abs(world.x) < 1 && abs(world.y) < 50 && abs(world.z - 100) < 100);
        }}"""
    (image,) = drawn(browser, folder, code, book, [0])
    assert ((image[..., 0] > 0.9) != (book.cell(0)[..., 3] > 0.5)).mean() < 0.01
