import bpy
import numpy as np
import pytest
import scenes
from books import noise_book
from cards import card_stage, on_card, show
from drawn import disc, pack, write_sequence
from reference import likeness
from scenes import bake, light_of, shape, stage

from flipbook_addon.blender.nodes import shapes

U, V = np.meshgrid((np.arange(64) + 0.5) / 64, 1 - (np.arange(64) + 0.5) / 64)
RADIUS = np.hypot(U - 0.5, V - 0.5)


def test_a_bake_finds_the_edge_from_a_larger_render(tmp_path):
    stage(last=3, samples=16)
    shape("square", 30.5, location=(0.4, 0, 0))
    book = bake(tmp_path, grid="2x1", cell=16, sdf=True, sdf_oversample=8, sdf_spread=0.25)
    truth = (15.25 - np.abs(np.arange(2, 64, 4) - 32.4)) / 64
    assert book.field(0)[8, [1, 2, 3, 4, 5, 10, 11, 12, 13]] == pytest.approx(
        truth[[1, 2, 3, 4, 5, 10, 11, 12, 13]], abs=0.2 / 64
    )


@pytest.mark.parametrize(
    ("engine", "alpha", "sdf"),
    [
        ("cycles", "straight", True),
        ("cycles", "premultiplied", "fades"),
        ("eevee", "straight", True),
    ],
)
def test_the_material_matches_the_player(tmp_path, engine, alpha, sdf):
    book = noise_book(tmp_path, sdf=sdf, alpha=alpha)
    show(book, engine)
    assert likeness(light_of(13, tmp_path), book.cut_out(1.5, (64, 64))) > 40


@pytest.fixture(scope="module")
def round_book(tmp_path_factory):
    folder = tmp_path_factory.mktemp("round")
    frames = [disc(128, 128, 64, (256, 256), (1, 0, 0), plain=True)] * 2
    return pack(write_sequence(folder / "in", frames), folder, sdf=True, cell=32, crop="none")


@pytest.mark.parametrize(("size", "scale"), [(32, 1), (256, 1), (128, 3)])
@pytest.mark.parametrize("lens", ["ORTHO", "PERSP"])
def test_the_edge_is_a_pixel_wide_at_any_size(round_book, tmp_path, size, scale, lens):
    show(round_book, size=size)
    bpy.data.objects["Card"].scale = (scale / 2,) * 3
    camera = bpy.context.scene.camera.data
    camera.type, camera.lens = lens, 1800
    alpha = light_of(1, tmp_path)[..., 3]
    radius = size * scale / 8
    assert alpha.sum() == pytest.approx(np.pi * radius**2, rel=0.03)
    # Across an edge of width w, alpha times its opposite adds up to w / 6.
    assert 6 * (alpha * (1 - alpha)).sum() / (2 * np.pi * radius) == pytest.approx(1, abs=0.2)


def test_softness_thickness_outline_and_glow(round_book, tmp_path):
    def drawn(**values):
        inputs = show(round_book)
        for name, value in values.items():
            inputs[name.replace("_", " ")].default_value = value
        return light_of(1, tmp_path)

    def radius(weight):
        return np.sqrt(weight.sum() / np.pi)

    assert radius(drawn(Thickness=-0.5)[..., 3]) == pytest.approx(12, abs=0.4)
    assert drawn(Thickness=-1, Outline=0.5, Glow=1).max() < 1e-5
    assert drawn(Thickness=1, Outline=1, Glow=1)[0, 0] == pytest.approx(0, abs=1e-4)
    assert drawn(Softness=1)[32, 44:52, 3] == pytest.approx(
        0.5 + (3.5 - np.arange(8)) / 9, abs=0.02
    )
    lined = drawn(Outline=0.5, Outline_Color=(0, 1, 0, 1))
    assert [radius(lined[..., k]) for k in (0, 3)] == pytest.approx([16, 20], abs=0.2)
    assert lined[32, 50] == pytest.approx([0, 1, 0, 1])
    assert drawn(Glow=1, Glow_Color=(0, 0, 1, 1))[32, 51] == pytest.approx(
        [0, 0, 0.32, 0], abs=0.02
    )


def to_outline(corners):
    """The signed distance to a convex polygon whose corners run counterclockwise."""
    point, found, inside = np.dstack([U, V]), [], True
    for a, b in zip(np.array(corners), np.roll(corners, -1, axis=0), strict=True):
        along = np.linspace(0, 1, 400)[:, None] * (b - a) + a
        found.append(np.linalg.norm(point[:, :, None] - along, axis=3).min(axis=2))
        inside &= (b - a)[0] * (V - a[1]) > (b - a)[1] * (U - a[0])
    return np.min(found, axis=0) * np.where(inside, -1, 1)


def distance_of(folder, build):
    def surface(g):
        uv = g.node("UVMap").outputs[0]

        def use(shape_, **inputs):
            placed = {"Vector": uv} if "Vector" in shape_().interface.items_tree else {}
            return g.group(shape_(), inputs=placed | inputs)[0]

        return g.node("Emission", inputs={"Strength": g.math("ADD", build(use), 1)})

    card_stage()
    on_card(scenes.shader(surface))
    return light_of(1, folder)[..., 0] - 1


WIDE = {"Size": (0.6, 0.2, 0)}
BOX = [(0.2, 0.4), (0.8, 0.4), (0.8, 0.6), (0.2, 0.6)]
CASES = {
    "circle": (lambda use: use(shapes.circle), lambda: RADIUS - 0.25),
    "box": (lambda use: use(shapes.box, **WIDE), lambda: to_outline(BOX)),
    "diamond": (
        lambda use: use(shapes.diamond, **WIDE),
        lambda: to_outline([(0.2, 0.5), (0.5, 0.4), (0.8, 0.5), (0.5, 0.6)]),
    ),
    "segment": (
        lambda use: use(shapes.segment, End=(0.7, 0.9, 0)),
        lambda: to_outline([(0.25, 0.5), (0.7, 0.9)]) - 0.05,
    ),
    **{
        name: (
            lambda use, name=name: use(
                getattr(shapes, name), A=use(shapes.circle), B=use(shapes.box, **WIDE)
            ),
            lambda join=join: join(RADIUS - 0.25, to_outline(BOX)),
        )
        for name, join in {
            "union": np.minimum,
            "intersect": np.maximum,
            "subtract": lambda a, b: np.maximum(a, -b),
        }.items()
    },
    "rotate": (
        lambda use: use(shapes.segment, Vector=use(shapes.rotate, Angle=np.arctan2(3, 4))),
        lambda: to_outline([(0.3, 0.35), (0.7, 0.65)]) - 0.05,
    ),
    "repeat": (
        lambda use: use(shapes.circle, Vector=use(shapes.repeat, Spacing=(0.5, 0, 0))),
        lambda: np.min([np.hypot(U - x, V - 0.5) for x in (0, 0.5, 1)], axis=0) - 0.25,
    ),
    "fill": (
        lambda use: use(shapes.fill, Distance=use(shapes.circle)),
        lambda: np.clip(0.5 + 64 * (0.25 - RADIUS), 0, 1),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_each_shape_gives_the_true_distance(tmp_path, name):
    build, truth = CASES[name]
    assert distance_of(tmp_path, build) == pytest.approx(
        truth(), abs=0.02 if name == "fill" else 0.002
    )


def test_smooth_shapes_bridge_a_gap_and_leave_the_rest(tmp_path):
    def joined(use):
        left, right = (use(shapes.circle, Center=(x, 0.5, 0), Radius=0.13) for x in (0.35, 0.65))
        return use(shapes.smooth_union, A=left, B=right, Smoothness=0.2)

    apart = np.minimum(*(np.hypot(U - x, V - 0.5) for x in (0.35, 0.65))) - 0.13
    for build in (joined, lambda use: use(shapes.metaballs)):
        found = distance_of(tmp_path, build)
        assert found[32, 32] < 0 < apart[32, 32]
        assert found[32, :12] == pytest.approx(apart[32, :12], abs=0.002)


def test_a_shape_masks_a_flipbook(tmp_path):
    book = noise_book(tmp_path)
    opacity = show(book)["Opacity"]
    g = scenes.Graph(opacity.id_data)
    uv = g.node("UVMap").outputs[0]
    bpy.ops.flipbook.add_shape(shape="Circle")
    ring = g.group(bpy.data.node_groups["Distance Circle"], inputs={"Vector": uv})[0]
    g.feed(opacity, g.group(shapes.fill(), inputs={"Vector": uv, "Distance": ring})[0])
    masked = book.cell(1, (64, 64)) * CASES["fill"][1]()[..., None]
    assert likeness(light_of(12, tmp_path), masked) > 45


def test_the_splash_demo(tmp_path):
    code, events = scenes.run("demo", "splash", out=tmp_path, cell=32, quality="draft")
    assert code == 0, events[-1]
    book = scenes.Book(events[-1]["manifest"])
    assert book.field(1)[16, 16] > 0 > book.field(12)[16, 16] and book.field(12).max() > 0
