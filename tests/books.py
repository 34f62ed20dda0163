"""Flipbooks of seeded noise. Every texel differs, so any slip in a player shows."""

import json
import struct
import zlib

import cv2
import numpy as np
from reference import Book, encode_srgb

# Nine cells in 12 x 12 tiles, in no order.
RECTANGLES = [[7, 5, 5, 4], [0, 0, 4, 5], [5, 9, 7, 3], [4, 0, 3, 5], [4, 5, 3, 4]]
RECTANGLES += [[7, 0, 5, 5], [0, 5, 4, 4], [0, 9, 2, 3], [2, 9, 3, 3]]


def smooth_noise(chance, shape, cell):
    coarse = chance.random((shape[0] // cell + 1, shape[1] // cell + 1, 4))
    return np.clip(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), 0, 1)


def write_png(path, rgba, dtype=np.uint8):
    stored = np.rint(rgba[..., [2, 1, 0, 3][: rgba.shape[2]]] * np.iinfo(dtype).max)
    path.write_bytes(cv2.imencode(".png", stored.astype(dtype))[1].tobytes())


def primaries(folder, cell=64, name="rgb", packed=False):
    """Opaque cells of red, green and blue in turn, so that any bleeding shows. Cell 4 is blue."""
    book = noise_book(folder, name, cells=9, size=(cell, cell), packed=packed)
    colors = np.eye(3)[(np.arange(3) + np.arange(3)[:, None]) % 3].repeat(4, 0).repeat(4, 1)
    for index, (left, top, width, height) in enumerate(RECTANGLES * packed):
        colors[top : top + height, left : left + width] = np.eye(3)[2 if index == 4 else index % 2]
    write_png(folder / f"{name}_color.png", colors.repeat(cell // 4, 0).repeat(cell // 4, 1))
    return Book(book.path)


def banded(folder, views=1, **options):
    """A shared atlas of three variants: noise if there are `options`, or else red, green, blue."""
    book = noise_book(folder, "bands", cells=3, **options)
    book.path.write_text(json.dumps(book.data | {"variants": {"count": 3, "views": views}}))
    if not options:
        write_png(folder / "bands_color.png", np.eye(3)[:, None].repeat(32, 0).repeat(96, 1))
    return Book(book.path)


def noise_book(
    folder,
    name="noise",
    grid=(3, 3),
    cells=8,
    alpha="straight",
    layout="single",
    loop=False,
    size=(32, 32),
    seed=1,
    motion_type=np.uint8,
    sdf=False,
    varies=False,
    packed=False,
    **more,
):
    chance, (columns, rows) = np.random.default_rng(seed), grid
    color = smooth_noise(chance, (rows * size[1], columns * size[0]), 5)
    if sdf:  # Inside a distance field's edge, alpha is never near zero.
        color[..., 3] = 0.5 + color[..., 3] / 2
    if alpha == "premultiplied":
        color[..., :3] *= color[..., 3:]
    color[..., :3] = encode_srgb(color[..., :3])
    tiles = (rows + 1) // 2 if layout == "stagger" else rows
    motion = smooth_noise(chance, (tiles * size[1] // 2, columns * size[0] // 2), 8)
    folder.mkdir(parents=True, exist_ok=True)
    write_png(folder / f"{name}_color.png", color)
    write_png(
        folder / f"{name}_motion.png", motion[..., : 3 if layout == "single" else 4], motion_type
    )
    manifest = {
        "format": 1,
        "columns": columns,
        "rows": rows,
        "fps": 24.0,
        "times": [10.0 + 2 * index for index in range(cells)],
        "period": 2.0 * cells if loop else None,
        "window": [0, 0, 1, 1],
        "color": {"file": f"{name}_color.png", "alpha": alpha},
        "motion": {"file": f"{name}_motion.png", "layout": layout, "strength": 0.2},
    }
    if varies:
        times = 10 + np.cumsum([0, *chance.uniform(0.5, 4, cells)])
        corners = np.hstack(
            [chance.uniform(0, 0.3, (cells, 2)), chance.uniform(0.7, 1, (cells, 2))]
        )
        manifest |= {"format": 2, "times": times[:-1].tolist(), "windows": corners.tolist()}
        manifest["period"] = times[-1] - 10 if loop else None
    if packed:
        packing = {"columns": 12, "rows": 12, "rectangles": RECTANGLES[:cells]}
        whole = [[0, 0, 1, 1, 0, 0, 0, 0]] * (cells - (not loop))
        manifest |= {"format": 5, "packing": packing, "cutouts": whole}
    if sdf:
        field = smooth_noise(chance, color.shape[:2], 12)[..., [0, 0, 0]]
        manifest["sdf"] = {"file": f"{name}_sdf.png", "spread": 0.125}
        if sdf == "fades":
            field[..., 1] = smooth_noise(chance, color.shape[:2], 12)[..., 0]
            manifest["format"], manifest["sdf"]["fades"] = 3, True
        write_png(folder / f"{name}_sdf.png", field)
    path = folder / f"{name}.flipbook.json"
    path.write_text(json.dumps(manifest | more))
    return Book(path)


PASSES = {
    "heat": {},
    "six_way_positive": {"range": [0, 1.5], "color": [0.9, 0.7, 0.5]},
    "six_way_negative": {"range": [0, 1.5], "color": [0.3, 0.1, 0.02]},
    "normal": {"green": "down"},
    "albedo": {"srgb": True},
    "emission": {"srgb": True, "range": [0, 0.4]},
    "glow": {"srgb": True, "range": [0, 0.8]},
}
FIRE_RAMP = [[min(n / 4, 1), (n / 7) ** 2, 0.3 * (n % 2)] for n in range(8)]
EDGE = {"softness": 0.2, "thickness": -0.15, "outline": 0.3, "glow": 0.5}
SUN = 0.6, -0.4, 0.7
# Each style's passes, its material's settings, and its sun.
STYLES = {
    "outlined": ((), EDGE, None),
    "recolored": (("heat",), {"gradient": 0.7}, None),
    "six_way": (("six_way_positive", "six_way_negative", "heat"), {"gradient": 0.7}, SUN),
    "eroded": ((), {"erosion": 0.4}, None),
    "normal": (("normal", "albedo", "emission"), {}, SUN),
    "ramp": (("six_way_positive", "six_way_negative"), {"fire_opacity": 0.6}, SUN),
    "glow": (("six_way_positive", "six_way_negative", "glow"), {}, SUN),
    "fitted": ((), {"fire_opacity": 0.6}, SUN),
    "fitted_unlit": (("glow",), {}, None),
    "fire_raised": ((), {"fire_opacity": 0.9}, None),
    "fire_lowered": ((), {"fire_opacity": 0.2}, None),
}
# The fire's opacity, in those that were baked with one. The rest are as an earlier release's are.
BAKED_FIRE = {"normal": 1, "ramp": 1, "glow": 0.8, "fire_raised": 0.25, "fire_lowered": 1}
BAKED_FIRE |= {"fitted": 1, "fitted_unlit": 0.5}
STYLED_AT = 2.4


def styled_book(folder, style):
    """A flipbook for one of STYLES, and what it should show at STYLED_AT, 64 pixels across."""
    kinds, settings, sun = STYLES[style]
    book, chance = (
        noise_book(folder, style, sdf="glow" in settings, packed=style == "fitted"),
        np.random.default_rng(2),
    )
    passes = {}
    for kind in kinds:
        texels = smooth_noise(chance, book.color.shape[:2], 10)
        if kind == "normal":
            texels[..., :3] = (0.3, 0.3, 0.9) + texels[..., :3] * (0.4, 0.4, 0.1)
        passes[kind] = {"file": f"{style}_{kind}.png", "range": [0, 1], "srgb": False} | PASSES[
            kind
        ]
        write_png(folder / passes[kind]["file"], texels)
    if style in ("ramp", "glow"):
        passes["six_way_negative"]["ramp"], book.data["format"] = FIRE_RAMP, 4
    if style in BAKED_FIRE:
        book.data["color"] |= {"fire_opacity": BAKED_FIRE[style]}
    if style.startswith("fitted"):
        write_png(folder / f"{style}_light.png", smooth_noise(chance, (48, 48), 8))
        *suns, sky, baked = chance.normal(0, 0.8, (18, 5)).round(3).tolist()
        light = {"file": f"{style}_light.png", "suns": suns, "sky": sky, "baked": baked}
        light |= {"baked_color": [0.9, 1.2, 0.7], "color": [0.7, 0.6, 0.5]}
        book.data |= {"format": 5, "light": light | {"ramp": None if kinds else FIRE_RAMP}}
    if style in ("fire_raised", "fitted", "fitted_unlit"):
        book.data["color"]["alpha"] = "premultiplied"
    book.path.write_text(json.dumps(book.data | {"passes": passes}))
    book = Book(book.path)
    return book, book.styled(STYLED_AT, (64, 64), sun, **settings)


def lit_from_each_side(folder, name="sides"):
    """Still smoke whose halves each take only the light from their side. The left is thicker."""
    book = noise_book(folder, name, grid=(2, 1), cells=2)
    is_right, is_top = (np.indices((32, 64)) % 32)[::-1] * np.reshape(
        (1, -1), (2, 1, 1)
    ) >= np.reshape((16, -15), (2, 1, 1))
    alpha, nothing = np.where(is_right, 0.7, 1), np.zeros((32, 64))
    maps = {
        "positive": [is_right, is_top, nothing, alpha],
        "negative": [~is_right, ~is_top, nothing, nothing],
    }
    passes = {
        f"six_way_{side}": {"file": f"{name}_{side}.png", "range": [0, 0.5], "srgb": False}
        for side in maps
    }
    for side, channels in maps.items():
        write_png(folder / f"{name}_{side}.png", np.dstack(channels))
    book.data["motion"]["strength"] = 0
    book.path.write_text(json.dumps(book.data | {"passes": passes}))
    return Book(book.path)


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(path, rows, color_type, *more, size=None):
    header = struct.pack(">2I5B", *(size or rows.shape[1::-1]), 8, color_type, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    parts = [chunk(b"IHDR", header), *more, chunk(b"IDAT", data), chunk(b"IEND", b"")]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(parts))
