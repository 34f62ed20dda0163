"""Unity's shader in each pipeline, with stand-ins for the headers that no registry here has."""

import itertools
import json
import re

import numpy as np
import pytest
from books import STYLED_AT, STYLES, noise_book, styled_book
from cases import FIRES, SIZE, SUN_ENERGY, SUNS
from drawn import export
from hlsl_stage import MAIN_IN_GAMMA, compiled, drawn, settings_as_hlsl, unity_pass
from outside import run
from reference import composite, decode_srgb, flame_likeness, psnr
from slang import check_with_slang
from unity_standins import UNITY_6_1, UNITY_2022, passes_of

pytestmark = pytest.mark.linux

# What each renderer's source says that it draws, among transparent things.
DRAWS = {
    ("UniversalPipeline", "forward"): {
        "SRPDefaultUnlit",
        "UniversalForward",
        "UniversalForwardOnly",
    },
    ("UniversalPipeline", "2D"): {"SRPDefaultUnlit", "Universal2D"},
    ("HDRenderPipeline", ""): {"SRPDefaultUnlit", "ForwardOnly", "Forward"},
    ("", "built-in"): {"Always", "ForwardBase"},
}
EYES = "_", "STEREO_INSTANCING_ON", "STEREO_MULTIVIEW_ON"


@pytest.fixture(scope="module")
def shaders(tmp_path_factory):
    folder = export(styled_book(tmp_path_factory.mktemp("unity"), "six_way")[0], "unity")
    return {name: passes_of(folder / f"six_way{name}.shader") for name in ("", "_lit")}


@pytest.mark.parametrize("lit", ["", "_lit"])
def test_each_renderer_draws_it_once_and_no_missing_package_is_included(shaders, lit):
    for (pipeline, _), modes in DRAWS.items():
        assert (
            sum(each.pipeline == pipeline and mode in modes for mode, each in shaders[lit].items())
            == 1
        )
    packages = [each.package.rpartition(".")[2] for each in shaders[lit].values()]
    assert packages[:4] == ["universal", "universal", "high-definition", ""]


@pytest.mark.parametrize("lit", ["", "_lit"])
def test_every_variant_compiles(shaders, tmp_path, lit):
    """The color space and the depth's direction are not keywords, so they take turns."""
    others = itertools.cycle(
        [
            ["UNITY_REVERSED_Z"],
            ["UNITY_COLORSPACE_GAMMA"],
            [],
            ["UNITY_REVERSED_Z", "UNITY_COLORSPACE_GAMMA"],
        ]
    )
    programs = {
        (mode, *keywords, eyes): each.program(*keywords, eyes, *next(others), version=version)
        for mode, each in shaders[lit].items()
        for version in (UNITY_2022, UNITY_6_1)
        for keywords in each.variants(version)
        for eyes in EYES
    }
    assert len(programs) == (222 if lit else 42)
    for (*_, eyes), program in programs.items():
        compiled(tmp_path, program, "frag", "Fragment")  # This checks the vertex function too.
        if eyes == "_":
            check_with_slang(program)


def test_each_eye_gets_its_own_view(shaders, tmp_path):
    for each in shaders["_lit"].values():
        program = each.program("STEREO_INSTANCING_ON", *next(each.variants(UNITY_6_1)))
        vertex = run("spirv-cross", compiled(tmp_path, program, "vert", "Vertex")).stdout
        fragment = run("glslangValidator", "-D", "-E", "-S", "frag", tmp_path / "test.hlsl").stdout
        assert re.search(r"stereoTargetEyeIndex = .+;", vertex) and "gl_InstanceID" in vertex
        assert not re.search(r"stereoTargetEyeIndex = 0u|unity_StereoMatrixVP\[0u?\]", vertex)
        assert "unity_StereoEyeIndex=input.stereoTargetEyeIndex" in fragment.replace(" ", "")


@pytest.mark.parametrize("case", ["smoke", "ball"])
def test_unitys_lit_shader_matches_the_blender_material(browser, game_bakes, case):
    folder = export(book := game_bakes[case], "unity")
    (image,) = drawn(
        browser,
        folder,
        unity_pass(folder, "*_lit.shader", given=f"sunEnergy = {SUN_ENERGY};"),
        book,
        [0],
    )
    truth = np.load(book.path.with_name(f"{case}.npy"))[SUNS.index((1, 1, 1))]
    assert psnr(image, composite(truth, 0.3)) > 35


@pytest.mark.parametrize("case", FIRES)
def test_a_smokeless_fire_is_the_same_lit_and_unlit(browser, game_bakes, case):
    folder = export(book := game_bakes[case], "unity")
    (image,) = drawn(
        browser,
        folder,
        unity_pass(folder, "*_lit.shader", given=f"sunEnergy = {SUN_ENERGY};"),
        book,
        [0.4],
    )
    assert flame_likeness(image, book.cell(0.4, (SIZE, SIZE)), 0.3) > 33


def lit_by(sun):
    return f"sunDirection = normalize(float3{sun[0], sun[1], -sun[2]});"  # Unity's Z points away.


@pytest.mark.parametrize("style", STYLES)
def test_light_outline_glow_and_recolor_match_the_player(browser, tmp_path, style):
    (book, truth), sun = styled_book(tmp_path, style), STYLES[style][2]
    folder = export(book, "unity")
    given = "".join(f"_{name} = {value};" for name, value in settings_as_hlsl(style).items())
    code = unity_pass(
        folder, f"*{style}{'_lit' * bool(sun)}.shader", given=given + (lit_by(sun) if sun else "")
    )
    (image,) = drawn(browser, folder, code, book, [book.phase(STYLED_AT)])
    assert psnr(image, composite(truth, 0.3)) > 42


@pytest.mark.parametrize(
    ("mode", "keyword", "version"),
    [
        ("UniversalForward", "_FORWARD_PLUS", UNITY_2022),
        ("UniversalForward", "_CLUSTER_LIGHT_LOOP", UNITY_6_1),
        *(
            (mode, "POINT", UNITY_6_1)
            for mode in ("Universal2D", "ForwardOnly", "ForwardBase", "ForwardAdd")
        ),
    ],
)
def test_the_lit_material_in_each_other_pipeline(browser, tmp_path, mode, keyword, version):
    (book, _), sun, size = styled_book(tmp_path, "ramp"), STYLES["ramp"][2], (SIZE, SIZE)
    folder, truth = export(book, "unity"), book.styled(STYLED_AT, size, sun)
    if mode in ("Universal2D", "ForwardOnly"):
        truth = book.card(STYLED_AT, size)
    elif mode == "ForwardAdd":  # Half the smoke's light, and none of the fire's.
        fire = unity_pass(folder, "*_lit.shader", given="sunEnergy = 0;")
        (unlit,) = drawn(browser, folder, fire, book, [book.phase(STYLED_AT)])
        truth = np.dstack(
            [(decode_srgb(composite(truth, 0.3)) - decode_srgb(unlit)) / 2, np.zeros(size)]
        )
    code = unity_pass(folder, "*_lit.shader", mode, [keyword], lit_by(sun), version=version)
    (image,) = drawn(browser, folder, code, book, [book.phase(STYLED_AT)])
    unclipped = composite(book.styled(STYLED_AT, size, sun), 0.3).max(axis=2) < 0.99
    assert unclipped.mean() > 0.3 and psnr(image[unclipped], composite(truth, 0.3)[unclipped]) > 42


@pytest.mark.parametrize("mode", ["Universal2D", "ForwardBase"])
def test_a_project_in_the_gamma_color_space_shows_the_same(browser, tmp_path, mode):
    folder = export(book := noise_book(tmp_path), "unity")
    code = unity_pass(folder, mode=mode, keywords=["UNITY_COLORSPACE_GAMMA"])
    (image,) = drawn(browser, folder, code, book, [book.phase(2.5)], MAIN_IN_GAMMA)
    assert psnr(image, composite(book.card(2.5, (SIZE, SIZE)), 0.03)) > 38


@pytest.mark.parametrize("reverses", [False, True])
@pytest.mark.parametrize("mode", ["UniversalForward", "ForwardOnly", "ForwardBase"])
def test_a_blank_depth_texture_hides_nothing_and_a_true_one_softens(
    browser, tmp_path, mode, reverses
):
    """The card is 5 away. Each kind of camera gets three blanks, and then a wall at 5.5."""
    folder = export(book := noise_book(tmp_path), "unity")
    walls = {1: 5.4 / 99.9, 0: (1 / 0.1 - 1 / 5.5) / (1 / 0.1 - 1 / 100)}
    cases = [
        (flat, stored)
        for flat, wall in walls.items()
        for stored in (0, 1, 0.001, 1 - wall if reverses else wall)
    ]
    table = ", ".join(f"float2{case}" for case in cases)
    given = f"""float2 cases[8] = {{{table}}}, now = cases[int(phase)];
        unity_OrthoParams.w = now.x; storedDepth = now.y; _SoftDistance = 1; phase = 0;"""
    keywords = ["SOFTPARTICLES_ON"] * (mode == "ForwardBase") + ["UNITY_REVERSED_Z"] * reverses
    images = drawn(
        browser,
        folder,
        unity_pass(folder, mode=mode, keywords=keywords, given=given),
        book,
        list(range(8)),
    )
    for image, kept in zip(images, (1, 1, 1, 0.5) * 2, strict=True):
        assert psnr(image, composite(book.card(0, (SIZE, SIZE)) * kept, 0.3)) > 42


def test_a_card_leaves_out_its_own_fires_lamp_and_no_other(browser, tmp_path):
    (book, _), sun = styled_book(tmp_path, "ramp"), STYLES["ramp"][2]
    folder = export(book, "unity")

    def shown(lamp):
        code = unity_pass(folder, "*_lit.shader", given=f"{lit_by(sun)} _OwnLamp = {lamp};")
        return drawn(browser, folder, code, book, [book.phase(STYLED_AT)])[0]

    none, other, own = (shown(f"float4({n} * sunDirection, {abs(n)} > 0)") for n in (0, -999, 999))
    assert np.array_equal(none, other) and own.mean() < 0.99 * none.mean()


def test_the_sub_graph_is_whole_and_its_function_draws_a_mirrored_lit_particle(browser, tmp_path):
    (book, _), size = styled_book(tmp_path, "fitted"), (SIZE, SIZE)
    folder = export(book, "unity")
    graph, *rest = map(
        json.loads, (folder / "fitted.shadersubgraph").read_text().split("\n\n")[:-1]
    )
    by_id = {each["m_ObjectId"]: each for each in rest}
    named = set(re.findall(r'"m_Id": "(\w+)"', json.dumps([graph, *rest])))
    assert graph["m_Type"].endswith("GraphData") and named == set(by_id)
    (node,) = (each for each in rest if "m_FunctionName" in each)
    assert node["m_FunctionSource"] in (folder / "fitted_graph.hlsl.meta").read_text()

    # The call as Shader Graph writes it: each slot in turn, with its default unless it is given.
    given = {"UV": "uv", "Age": "phase", "Random": "0.0184", "Variety": "1"}
    lines, slots = [], [by_id[each["m_Id"]] for each in node["m_Slots"]]
    for name, value in ((slot["m_ShaderOutputName"], slot.get("m_Value")) for slot in slots):
        if value is None:
            lines += [
                f"UnityTexture2D {name}; {name}.tex = _{name};",
                f"{name}.samplerstate = sampler_{name};",
            ]
            continue
        parts = list(value.values()) if isinstance(value, dict) else [value]
        kind = f"float{len(parts)}".rstrip("1")
        lines += [f"{kind} {name} = {given.get(name) or f'{kind}({str(parts)[1:-1]})'};"]
    textures = (slot["m_ShaderOutputName"] for slot in slots if "m_Texture" in slot)
    names = ", ".join(slot["m_ShaderOutputName"] for slot in slots)
    code = f"""{"".join(f"Texture2D _{n}; SamplerState sampler_{n};" for n in textures)}
        struct UnityTexture2D {{ Texture2D tex; SamplerState samplerstate; }};
        {(folder / "fitted_graph.hlsl").read_text()}
        float4 draw(float2 uv, float phase) {{
            {"".join(lines)}
            {node["m_FunctionName"]}_float({names});
            return float4(LitEmission + Paint * 0.25, LitAlpha);
        }}"""
    (image,) = drawn(browser, folder, code, book, [0.5])
    position = 7 * (0.00184 + 0.99816 * 0.5 ** (2 ** (-0.6 * 0.0184 * 17)))
    truth = book.styled(position, size, (0, 0, 1), light=(0, 0.25))
    assert psnr(image, composite(truth[:, ::-1], 0.3)) > 40


@pytest.mark.parametrize("style", STYLES)
def test_the_graphs_functions_compile_at_half_precision(tmp_path, style):
    """Shader Graph then declares each slot as a half, and calls NAME_half."""
    folder = export(styled_book(tmp_path, style)[0], "unity")
    code = (folder / f"{style}_graph.hlsl").read_text()
    functions = re.findall(r"void (Flipbook\w+)_float\((.*?)\)", code, re.S)
    code = "struct UnityTexture2D { Texture2D tex; SamplerState samplerstate; };\n" + code
    for name, parameters in functions:
        slots = ", ".join(each.split()[-1] for each in parameters.split(","))
        code += (
            f"void Call{name}({parameters.replace('float', 'half')}) {{ {name}_half({slots}); }}"
        )
    assert len(functions) == 2
    check_with_slang(code)
    with pytest.raises(Exception, match="l-value"):  # The float ones alone would not do.
        check_with_slang(re.sub(r"{ (Flipbook\w+)_half", r"{ \1_float", code))
