"""The exported HLSL, compiled by glslang and run on software GL. The engines' own headers are
replaced by the few definitions that the shaders use, since neither engine can run here."""

import re

import numpy as np
import pytest
from browser import page_of, pixels
from cases import CASES, POSITIONS, SIZE, book_for
from drawn import export
from outside import run
from reference import composite, load, psnr

pytestmark = pytest.mark.linux

INPUTS = """
Texture2D _Atlas, _Motion, _Field;
SamplerState sampler_Atlas, sampler_Motion, sampler_Field;
"""
MAIN = """
float4 main(float4 place : TEXCOORD0) : SV_Target {
    float4 color = draw(place.xy, place.z);
    float3 light = saturate(color.rgb + 0.3 * (1 - color.a));
    float3 curve = 1.055 * pow(light, 1 / 2.4) - 0.055;
    return float4(lerp(light * 12.92, curve, step(0.0031308, light)), 1);
}
"""
URP = """
#define TEXTURE2D(name) Texture2D name
#define SAMPLER(name) SamplerState name
#define CBUFFER_START(name) cbuffer name {
#define CBUFFER_END };
float4 _Time;
float4 TransformObjectToHClip(float3 position) { return float4(position, 1); }
"""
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


def compiled(folder, code, stage="frag", entry="main"):
    (folder / "test.hlsl").write_text(code, encoding="utf-8")
    words = ["-D", "-V", "-S", stage, "-e", entry, "--amb", "--aml", "test.hlsl", "-o", "test.spv"]
    result = run("glslangValidator", *words, cwd=folder)
    assert result.returncode == 0, result.stdout
    return folder / "test.spv"


def urp_program(folder):
    (shader,) = folder.glob("*.shader")
    program = shader.read_text(encoding="utf-8").split("HLSLPROGRAM")[1].split("ENDHLSL")[0]
    return re.sub('#include "Packages/.*', URP, re.sub("#pragma .*", "", program))


def particle_shader(folder, has_field):
    program = urp_program(folder)
    compiled(folder, program, "vert", "Vertex")
    # With no values for the material's properties, they stay at zero, as their defaults are.
    constant = program.replace("CBUFFER_START(UnityPerMaterial)", "static")
    constant = constant.replace("float _Timing", "static float _Timing").replace(
        " CBUFFER_END\n", ""
    )
    return (
        constant
        + """
        float4 draw(float2 uv, float phase) {
            Varyings input = { float4(0, 0, 0, 1), float4(1, 1, 1, 1), float3(uv, phase) };
            return Fragment(input);
        }"""
    )


def shader_graph(folder, has_field):
    (graph,) = folder.glob("*_graph.hlsl")
    text = graph.read_text(encoding="utf-8")
    function = re.search(r"void (\w+)", text)[1]
    given = "uv, phase" + ", field, (float4)0, (float3)0, (float3)0" * has_field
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
    (code,) = folder.glob("*.hlsl")
    names = ("Atlas", "Motion", "Field")
    declared = ", ".join(f"Texture2D {name}, SamplerState {name}Sampler" for name in names)
    given = ", ".join(f"_{name}, sampler_{name}" for name in names)
    return f"""{INPUTS}
        float4 Custom(float2 UV, float Phase, {declared}, float4 Edge, float3 OutlineColor, float3 GlowColor) {{
        {code.read_text(encoding="utf-8")}
        }}
        float4 draw(float2 uv, float phase) {{
            return Custom(float2(uv.x, 1 - uv.y), phase, {given}, (float4)0, (float3)0, (float3)0);
        }}"""  # noqa: E501


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("use", [particle_shader, shader_graph, custom_node])
def test_the_hlsl_matches_the_player(browser, tmp_path, use, case):
    book, engine = book_for(case, tmp_path), "unreal" if use is custom_node else "unity"
    folder, has_field = export(book, engine), "sdf" in book.data
    words = ["--es", "--version", "300", "--rename-interface-variable", "in", "0", "place"]
    glsl = run("spirv-cross", compiled(folder, use(folder, has_field) + MAIN), *words)
    assert glsl.returncode == 0, glsl.stderr
    textures = []
    for name, kind in [("Atlas", "color"), ("Motion", "motion"), ("Field", "sdf")][: 2 + has_field]:
        image = load(folder / book.data[kind]["file"])[:: -1 if engine == "unity" else 1]
        data = np.rint(image * 255).astype(np.uint8).tobytes().hex()
        shape = {"height": image.shape[0], "width": image.shape[1]}
        textures.append({"name": name, "srgb": kind == "color", "bytes": data, **shape})
    (folder / "page.html").write_text(PAGE)
    with page_of(browser, folder / "page.html") as page:
        job = {"shader": glsl.stdout, "textures": textures, "size": SIZE}
        images = page.evaluate(
            "(job) => draw(job)", job | {"phases": [book.phase(p) for p in POSITIONS]}
        )
    play = book.cut_out if has_field else book.card
    for image, position in zip(images, POSITIONS, strict=True):
        assert psnr(pixels(image), composite(play(position, (SIZE, SIZE)), 0.3)) > 42
