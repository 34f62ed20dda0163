"""HLSL, compiled by glslang and drawn on software GL."""

import re

import numpy as np
from books import BAKED_FIRE, EDGE, STYLES
from browser import page_of, pixels
from cases import SIZE
from outside import run
from reference import RAMP, load
from unity_standins import passes_of

from flipbook_addon.export.engines.hlsl import TEXTURES

MAIN = """
float4 main(float4 place : TEXCOORD0) : SV_Target {
    float4 color = draw(place.xy, place.z);
    float3 light = saturate(color.rgb + 0.3 * (1 - color.a));
    float3 curve = 1.055 * pow(light, 1 / 2.4) - 0.055;
    return float4(lerp(light * 12.92, curve, step(0.0031308, light)), 1);
}
"""
# A project in the gamma color space decodes no texture, and blends what is stored.
MAIN_IN_GAMMA = """
float4 main(float4 place : TEXCOORD0) : SV_Target {
    float4 color = draw(place.xy, place.z);
    return float4(color.rgb + 0.19 * (1 - color.a), 1);
}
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


def unity_pass(
    folder,
    pattern="*.shader",
    mode="UniversalForward",
    keywords=("_ADDITIONAL_LIGHTS",),
    given="",
    **version,
):
    """A pass as a function that draws. `given` is run first. Sliders have their defaults, and the rest are zero."""
    (shader,) = folder.glob(pattern)
    defaults = re.findall(r"(_\w+) \(.*Range.* = (.*)", shader.read_text(encoding="utf-8"))
    program = passes_of(shader)[mode].program(*keywords, **version)
    values = r"CBUFFER_START\(UnityPerMaterial\)(.*?;)(.*?;)\s*CBUFFER_END"
    return (
        re.sub(values, r"static \1 static \2", program, flags=re.S)
        + f"""
        float4 draw(float2 uv, float phase) {{
            {"".join(f"{name} = {value};" for name, value in defaults)}
            {given}
            Varyings input = {{ (float4)0, (float4)1, float4(uv, phase, 2), float4(uv, 0, 5), (float4)1, 0 }};
            return Fragment(input);
        }}"""
    )


def drawn(browser, folder, code, book, phases, main=MAIN):
    words = ["--es", "--version", "300", "--rename-interface-variable", "in", "0", "place"]
    glsl = run("spirv-cross", compiled(folder, code + main), *words)
    assert glsl.returncode == 0, glsl.stderr
    textures, entries = [], book.data | book.data.get("passes", {})
    for kind in TEXTURES.keys() & entries.keys():
        image = load(folder / entries[kind]["file"])[:: -1 if "_unity" in folder.name else 1]
        data = np.rint(image * 255).astype(np.uint8).tobytes().hex()
        shape = {"height": image.shape[0], "width": image.shape[1]}
        srgb = main is MAIN and (kind == "color" or entries[kind].get("srgb", False))
        textures.append({"name": TEXTURES[kind], "srgb": srgb, "bytes": data, **shape})
    (folder / "page.html").write_text(PAGE)
    with page_of(browser, folder / "page.html") as page:
        job = {"shader": glsl.stdout, "textures": textures, "size": SIZE, "phases": phases}
        return [pixels(image) for image in page.evaluate("(job) => draw(job)", job)]


def settings_as_hlsl(style):
    edge = ", ".join(str(EDGE[key]) for key in ("softness", "thickness", "outline", "glow"))
    ramp, settings = (
        zip(("CoolColor", "WarmColor", "HotColor"), RAMP, strict=True),
        STYLES[style][1],
    )
    if "glow" in settings:
        return {"Edge": f"float4({edge})", "OutlineColor": "(float4)0", "GlowColor": "(float4)1"}
    found = {"FireOpacity": settings.get("fire_opacity", BAKED_FIRE.get(style, 1))}
    found |= {"Erosion": settings.get("erosion", 0)}
    if "gradient" in settings:
        found |= {"Gradient": settings["gradient"], "SmokeColor": "(float4)0.5"}
        found |= {k: f"float4{(*color, 1)}" for k, color in ramp}
    return found
