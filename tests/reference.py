"""An independent reader and player. It shares no code with the product, and uses plain NumPy."""

import json
from pathlib import Path

import cv2
import numpy as np
import OpenImageIO as oiio

RAMP = (0, 0.01, 1), (0.01, 0.32, 1), (0.69, 1, 1)  # Cool, warm and hot, unless changed.


def decode_srgb(values):
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def encode_srgb(light):
    light = np.clip(light, 0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def load(path):
    """An image's stored values as RGBA from 0 to 1."""
    if Path(path).suffix != ".png":
        hints = oiio.ImageSpec()
        hints.attribute("oiio:UnassociatedAlpha", 1)
        values = oiio.ImageInput.open(str(path), hints).read_image("float")
        lacking = np.broadcast_to([0, 0, 0, 1], (*values.shape[:2], 4))[..., values.shape[2] :]
        return np.dstack([values, lacking]).astype(np.float64)
    stored = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    values = stored / np.iinfo(stored.dtype).max
    alpha = values[..., 3] if values.shape[2] == 4 else np.ones(values.shape[:2])
    return np.dstack([values[..., 2::-1], alpha])


def load_frame(path):
    """A straight-alpha PNG as linear, premultiplied light."""
    values = load(path)
    return np.dstack([decode_srgb(values[..., :3]) * values[..., 3:], values[..., 3]])


def save_frame(path, frame, dtype=np.uint8):
    color = encode_srgb(frame[..., :3] / np.maximum(frame[..., 3:], 1e-9))
    stored = np.rint(np.dstack([color[..., ::-1], frame[..., 3]]) * np.iinfo(dtype).max)
    Path(path).write_bytes(cv2.imencode(".png", stored.astype(dtype))[1].tobytes())


def composite(frame, gray):
    return encode_srgb(frame[..., :3] + gray * (1 - frame[..., 3:]))


def psnr(first, second):
    return -10 * np.log10(max(np.mean((np.asarray(first) - np.asarray(second)) ** 2), 1e-12))


def likeness(first, second):
    """The PSNR of premultiplied frames, or of lists of them, over a dark and a light gray."""
    first, second = np.asarray(first), np.asarray(second)
    return psnr(*([composite(frames, gray) for gray in (0.03, 0.7)] for frames in (first, second)))


def flame_likeness(shown, frame, gray):
    """Of a picture on screen and a premultiplied frame over `gray`, where the frame has light."""
    there = composite(frame, 0).max(axis=2) > 0.02
    return psnr(shown[there], composite(frame, gray)[there])


def centroid(weight):
    """(x, y) in pixels from the top left corner."""
    rows, columns = np.indices(weight.shape) + 0.5
    return np.array([(columns * weight).sum(), (rows * weight).sum()]) / weight.sum()


def on_ramp(mask, stops):
    places = np.linspace(0, 1, len(stops))
    return decode_srgb(np.dstack([np.interp(mask, places, c) for c in np.transpose(stops)]))


def eroded(frame, erosion):
    """Of a premultiplied frame that has no fire, and whose smoke was not measured."""
    cover = frame.max(axis=2, keepdims=True)
    detail = (2 * frame[..., :3].mean(axis=2, keepdims=True) / cover.clip(1e-5)).clip(0, 1)
    thickness = (1 - np.sqrt(1 - cover.clip(0, 1))) * (1 + detail) / 2
    left = ((thickness - 1.35 * erosion) / 0.35 + 1).clip(0, 1)
    return frame * left * left * (3 - 2 * left)


def bilinear(image, x, y):
    """Sample at pixel coordinates, where a texel's center is a whole number; edges wrap."""
    height, width, channels = image.shape
    left, top, texels = np.floor(x), np.floor(y), image.reshape(-1, channels)
    columns = [(left.astype(int) + across) % width for across in (0, 1)]
    rows = [(top.astype(int) + down) % height * width for down in (0, 1)]
    total = 0
    for row, vertical in zip(rows, (1 - (y - top), y - top), strict=True):
        for column, horizontal in zip(columns, (1 - (x - left), x - left), strict=True):
            total += (vertical * horizontal)[..., None] * texels.take(row + column, axis=0)
    return total


class Book:
    def __init__(self, manifest):
        self.path = Path(manifest)
        self.data = json.loads(self.path.read_text(encoding="utf-8"))
        self.columns, self.rows, self.times = (self.data[k] for k in ("columns", "rows", "times"))
        self.color = self.texture(self.data["color"]["file"], srgb=True)
        self.motion = self.texture(self.data["motion"]["file"])
        self.strength, self.layout = (self.data["motion"][k] for k in ("strength", "layout"))
        self.size = self.color.shape[1] // self.columns, self.color.shape[0] // self.rows
        period, held = self.data["period"], self.data.get("held")
        end = self.times[0] + period if period else held and self.times[-1] + held
        self.knots = [*self.times, end] if period or held else self.times
        self.steps = len(self.knots) - 1
        self.variant = 0  # Of a shared atlas, the one to play.

    def texture(self, name, srgb=False):
        values = load(self.path.parent / name.replace(".ktx2", ".png"))
        srgb = srgb and not name.endswith(".exr")
        return np.dstack([decode_srgb(values[..., :3]), values[..., 3]]) if srgb else values

    def position(self, time):
        period, first = self.data["period"], self.times[0]
        time = first + (time - first) % period if period else time
        return np.interp(time, self.knots, range(len(self.knots)))

    def phase(self, position):
        """The share of the animation's length at which `position` shows. It goes on past 1."""
        times = np.array(self.knots) - self.times[0]
        past = max(position - self.steps, 0) / self.steps
        return float(np.interp(position, range(len(times)), times / times[-1])) + past

    def window(self, position):
        if not (windows := self.data.get("windows")):
            return self.data["window"]
        edges = np.transpose([*windows, windows[0]][: self.steps + 1])
        return [np.interp(position, range(len(edge)), edge) for edge in edges]

    def card(self, position, size):
        """What a card that covers every window shows at `position`."""
        left, top, right, bottom = self.data["window"]
        return self.seen_at(self.uv(size) * (right - left, bottom - top) + (left, top), position)

    def seen_at(self, places, position, **how):
        left, top, right, bottom = self.window(position)
        uv = (places - (left, top)) / (right - left, bottom - top)
        inside = ((uv >= 0) & (uv <= 1)).all(axis=-1, keepdims=True)
        return self.cell(position, uv=uv, **how) * inside

    def sample(self, atlas, tile, uv, clamp=True, rows=None):
        grid, place = (self.columns, rows or self.rows), (*divmod(tile, self.columns)[::-1], 1, 1)
        if (packing := self.data.get("packing")) and atlas is not self.motion:
            grid, place = (packing["columns"], packing["rows"]), packing["rectangles"][tile]
        left, top, width, height = np.tile(np.divide(atlas.shape[1::-1], grid), 2) * place
        x, y = uv[..., 0] * width - 0.5, uv[..., 1] * height - 0.5
        if clamp:
            x, y = np.clip(x, 0, width - 1), np.clip(y, 0, height - 1)
        return bilinear(atlas, x + left, y + top)

    def uv(self, size=None):
        width, height = size or self.size
        return np.dstack(
            np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
        )

    def vectors(self, cell, uv=None, clamp=True, back=False):
        """A cell's vectors in cell sizes, Y down; `back` is the second pair of a dual layout."""
        tile, second, rows = cell, back, None
        if self.layout == "stagger":
            tile, second, rows = cell // 2, cell % 2, (self.rows + 1) // 2
        stored = self.sample(self.motion, tile, self.uv() if uv is None else uv, clamp, rows)
        return (2 * stored[..., 2 * second :][..., :2] - 1) * self.strength * (1, -1)

    def mixed(self, atlas, position, uv, clamp=True, moving=True, each=lambda texels: texels):
        loops = self.data["period"]
        position = position % self.steps if loops else np.clip(position, 0, self.steps)
        cell = min(int(position), self.steps - 1)
        following, t = (cell + 1) % len(self.times), position - cell
        t *= not self.data.get("held")
        count = self.data.get("variants", {"count": 1})["count"]
        start = self.variant * self.columns * self.rows // count
        cell, following, dual = start + cell, start + following, self.layout == "dual"
        out = self.vectors(cell, uv, clamp) * moving
        back = self.vectors(cell if dual else following, uv, clamp, back=dual) * moving
        first = each(self.sample(atlas, cell, uv - t * out, clamp))
        return (1 - t) * first + t * each(self.sample(atlas, following, uv + (1 - t) * back, clamp))

    def cell(self, position, size=None, uv=None, **how):
        """The whole cell at `position`, in cells from the first: premultiplied."""
        if light := self.data.get("light"):
            fire, smoke, taken = self.fitted(position, self.uv(size) if uv is None else uv, **how)
            hidden = (fire.max(axis=2).clip(0, 1) - smoke[..., 3]).clip(0)
            as_baked = smoke[..., :3] * taken(light["baked"]) * light["baked_color"]
            alpha = smoke[..., 3] + self.data["color"]["fire_opacity"] * hidden
            return np.dstack([fire + as_baked, alpha])
        image = self.mixed(self.color, position, self.uv(size) if uv is None else uv, **how)
        if self.data["color"]["alpha"] == "straight":
            image[..., :3] *= image[..., 3:]
        return image

    def fitted(self, position, uv, **how):
        """Fitted light's fire, its smoke with alpha, and what gives the part taken of one light."""
        light = self.data["light"]
        smoke, fire = self.mixed(self.color, position, uv, **how), np.zeros((*uv.shape[:2], 3))
        shape = self.mixed(self.texture(light["file"]), position, uv, **how)
        if light["ramp"]:
            smoke = smoke[..., [1, 1, 1, 3]]

            def colored(texels):
                return on_ramp((np.cbrt(texels[..., 0] + 0.001) - 0.1) / 0.9, light["ramp"])

            fire = self.mixed(self.color, position, uv, each=colored, **how)
        elif glow := self.data.get("passes", {}).get("glow"):
            stored = self.mixed(self.texture(glow["file"], srgb=True), position, uv, **how)
            fire = stored[..., :3] * glow["range"][1]

        def taken(weights):
            return (1 + np.exp(-(shape @ weights[:4] + weights[4])))[..., None] ** -2

        return fire, smoke * (*light["color"], 1), taken

    def field(self, position, size=None, **how):
        """The distance field at `position`, in cell widths, positive inside."""
        stored = self.mixed(self.texture(self.data["sdf"]["file"]), position, self.uv(size), **how)
        return (2 * stored[..., 0] - 1) * self.data["sdf"]["spread"]

    def cut_out(self, position, size):
        """The cell, premultiplied, with the distance field's edge one pixel wide."""
        image = self.mixed(self.color, position, self.uv(size))
        if self.data["color"]["alpha"] == "premultiplied":
            image /= np.clip(image.max(axis=2, keepdims=True), 1e-6, 1)
        image[..., 3] = 1
        if self.data["sdf"].get("fades"):
            field = self.texture(self.data["sdf"]["file"])
            image *= self.mixed(field, position, self.uv(size))[..., 1:2]
        return image * np.clip(self.field(position, size) * size[0] + 0.5, 0, 1)[..., None]

    def values(self, kind, position, size=None, **how):
        """A pass at `position`: RGB in its own unit, and its fourth channel as stored."""
        entry = self.data["passes"][kind]
        atlas = self.texture(entry["file"], entry["srgb"])
        image, (low, high) = self.mixed(atlas, position, self.uv(size), **how), entry["range"]
        return np.dstack([low + image[..., :3] * (high - low), image[..., 3]])

    def edged(self, position, size, softness, thickness, outline, glow):
        """The cell with a black outline and a white glow. Lengths are in spreads, outward."""
        spread = self.data["sdf"]["spread"]
        outside = -self.field(position, size)[..., None] / spread
        width = 1 / size[0] / spread + softness
        edge, left = thickness * (1 + width / 2), min(1 + thickness, 1)
        rim = edge + outline * left
        assert rim + max(width / 2, glow * left) <= 1, "this is past the field's end"
        body, whole = (np.clip(0.5 + (end - outside) / width, 0, 1) for end in (edge, rim))
        halo = np.clip(1 - (outside - rim) / (glow * left), 0, 1) ** 2 * (1 - whole)
        paint = self.mixed(self.color, position, self.uv(size))[..., :3]
        return np.dstack([paint * body + halo, whole])

    def lit(self, position, size, sun, energy=1, ambient=0):
        """Its own light and the rest, under a sun from (right, up, toward the viewer)."""
        sun, passes = np.array(sun) / np.linalg.norm(sun), self.data.get("passes")
        if light := self.data.get("light"):
            fire, smoke, taken = self.fitted(position, self.uv(size))
            powers = [
                "000",
                "100",
                "010",
                "200",
                "110",
                "020",
                "300",
                "210",
                "120",
                "030",
                "001",
                "101",
                "011",
                "201",
                "111",
                "021",
            ]
            terms = np.array([np.prod(sun ** np.array(list(each), int)) for each in powers])
            smoke[..., :3] *= (
                energy * taken(terms @ light["suns"]) + 4 * taken(light["sky"]) * ambient
            )
            return fire, smoke
        if "six_way_positive" not in passes:
            normal = 2 * self.values("normal", position, size)[..., :3] - 1
            normal *= (1, -1 if passes["normal"]["green"] == "down" else 1, 1)
            facing = np.maximum(normal @ sun / np.linalg.norm(normal, axis=2), 0)[..., None]
            facing = energy * facing + ambient
            paint, own = (self.values(kind, position, size) for kind in ("albedo", "emission"))
            alpha = paint[..., 3:]
            return own[..., :3] * own[..., 3:], np.dstack([paint[..., :3] * facing * alpha, alpha])
        plus, minus = (
            self.values(f"six_way_{k}", position, size) for k in ("positive", "negative")
        )
        away = sun * (1, 1, -1)
        even, odd = away**2, away * (0.8 + 0.2 * np.abs(away))
        roots = np.sqrt(plus[..., :3]) @ (even + odd) + np.sqrt(minus[..., :3]) @ (even - odd)
        sky = 4 / 6 * (plus + minus)[..., :3].sum(axis=2, keepdims=True)
        light = energy * (np.maximum(roots, 0) / 2)[..., None] ** 2 + sky * ambient
        smoke = light * passes["six_way_positive"]["color"]
        return self.fire(position, size), np.dstack([smoke * plus[..., 3:], plus[..., 3]])

    def fire(self, position, size):
        """The light of a six-way card's own."""
        entry = self.data["passes"]["six_way_negative"]
        if "glow" in self.data["passes"]:
            return self.values("glow", position, size)[..., :3]

        def colored(texels):
            if not entry.get("ramp"):
                return texels[..., 3:] * entry["color"]
            return on_ramp(texels[..., 3], entry["ramp"])

        return self.mixed(self.texture(entry["file"]), position, self.uv(size), each=colored)

    def styled(
        self, position, size, sun=None, gradient=0, erosion=0, fire_opacity=None, light=(), **edge
    ):
        """The cell, premultiplied, as a material with these settings shows it."""
        if sun:
            own, rest = self.lit(position, size, sun, *light)
        else:
            image = self.edged(position, size, **edge) if edge else self.cell(position, size)
            own, rest = image[..., :3], image * (0, 0, 0, 1)
        baked = self.data["color"].get("fire_opacity")
        if baked is not None:
            alpha, bright = rest[..., 3], own.max(axis=2).clip(0, 1)
            fire = np.minimum(
                (bright - alpha).clip(0) / (1 if sun else max(1 - baked, 0.1)), bright
            )
            if baked >= 0.9 and not sun:
                fire = bright * (bright / np.maximum(alpha, bright).clip(1e-6)) ** 4
            wanted = baked if fire_opacity is None else fire_opacity
            rest[..., 3] += (wanted - (0 if sun else baked)) * fire
        fire, smoke, alpha = own, rest[..., :3], rest[..., 3:]
        if gradient:  # These flipbooks have the heat pass, and smoke whose color was not measured.
            heat, fraction = np.dsplit(self.values("heat", position, size)[..., :2], 2)
            fire, smoke = (own, smoke) if sun else (own * fraction, own * (1 - fraction))
            hue = np.dstack([np.interp(heat[..., 0], (0, 0.5, 1), c) for c in np.transpose(RAMP)])
            bright, least = fire.max(axis=2, keepdims=True), fire.min(axis=2, keepdims=True)
            flame = bright * (hue + (1 - hue) * (least / bright.clip(1e-5)) ** 2)
            fire = fire + gradient * (flame - fire)
            smoke = smoke + gradient * (smoke.mean(axis=2, keepdims=True) - smoke)
        image = np.dstack([fire + smoke, alpha])
        return eroded(image, erosion) if erosion else image

    def frame(self, time, size=None, **how):
        """The source's whole frame at `time`."""
        return self.seen_at(self.uv(size), self.position(time), **how)
