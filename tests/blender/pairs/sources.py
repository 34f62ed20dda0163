"""The ball as images, as a scene and as .vdb files, with what each row makes of it."""

import itertools
from functools import cache

import built
import cv2
import numpy as np
import scenes
from answers import COLOR, PERIOD, SIDE, UV, Footage, ball, orbit, presence
from books import write_png
from built import ACTIONS, ANCHOR, GRADE, RAISED, STILL
from reference import Book, centroid, decode_srgb, encode_srgb

from flipbook_addon.commands.requests import BAKE_OPTIONS, PACK_OPTIONS
from flipbook_addon.spec.settings import MAP_FILES, OPTIONS

SCREENS = {"green": (0.02, 0.45, 0.05), "blue": (0.01, 0.06, 0.5), "color": (0.02, 0.45, 0.05)}
OF_A_SCENE = ("actions", "seeds", "view_layer")


def range_of(row):
    return row["frames"] or (0, PERIOD)


class Images:
    verb, channels, most_cost = "pack", np.s_[:], np.inf
    names, fixed = [name for name in PACK_OPTIONS if name != "light_map_1"], ()  # It comes with 2.

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def _frame(row, time):
        frame, kind, key, gain = (
            ball(*orbit(time)),
            row["source_alpha"],
            row["key"],
            row["alpha_gain"],
        )
        if key in SCREENS:
            return frame * np.minimum(gain, 1 / np.maximum(frame[..., 3:], 1e-6))
        if kind in ("additive", "opaque"):
            frame[..., 3] = kind == "opaque"
        if key == "black" or (key == "auto" and kind == "additive" and not row["alpha_map"]):
            frame[..., 3] = np.minimum(gain * frame[..., :3].max(axis=2), 1) * (gain > 1)
        return frame

    def _stored(self, row, time):
        frame = ball(*orbit(time))
        if screen := SCREENS.get(row["key"]):
            frame[..., :3] += (1 - frame[..., 3:]) * screen
        elif row["source_alpha"] in ("auto", "straight", "glow"):
            frame[..., :3] = COLOR * (frame[..., 3:] > 0)
        elif row["source_alpha"] == "additive" and row["alpha_map"]:
            frame[..., :3] = COLOR / COLOR.max() * (frame[..., 3:] > 0)  # The map dims it.
        elif row["source_alpha"] == "matted":
            frame[..., :3] = decode_srgb(encode_srgb(COLOR) * frame[..., 3:])
        if not row["color_space"]:
            frame[..., :3] = encode_srgb(frame[..., :3])
        return frame[..., : 3 if screen or row["source_alpha"] in ("additive", "opaque") else 4]

    def _map(self, name, row, time):
        stored, cover = self._stored(row, time), presence(self._frame(row, time))
        cover[0, 0] = 0  # Even opaque footage's light maps must have some alpha.
        if name == "alpha_map":
            return np.dstack([stored[..., 3] if stored.shape[2] == 4 else cover] * 3)
        if name == "emission_map":
            light = self._frame(row, time)[..., :3] / 2
            return light if row["color_space"] else encode_srgb(light)
        return np.dstack(
            [np.full((SIDE, SIDE, 3), (0.5, 0.5, 0.9)), cover * (name != "light_map_2")]
        )

    @staticmethod
    def _written(frames, row, folder):
        if not row["sheet_grid"]:
            for time, frame in enumerate(frames):
                write_png(folder / f"ball_{time:02}.png", frame)
            return folder
        gap, margin = np.ones_like(frames[0][:, : row["sheet_spacing"]]), [row["sheet_margin"]] * 2
        sheet = np.hstack([part for frame in frames for part in (gap, frame)][1:])
        write_png(folder / "ball.png", np.pad(sheet, (margin, margin, (0, 0)), constant_values=1))
        return folder / "ball.png"

    def path(self, row, folder):
        return self._written([self._stored(row, time) for time in range(PERIOD + 1)], row, folder)

    def maps(self, row, folder):
        """The file of each map that the row asks for."""
        found = {}
        for name in (name for name in MAP_FILES if row[name.replace("_1", "_2")]):
            (folder / name).mkdir()
            frames = [self._map(name, row, time) for time in range(PERIOD + 1)]
            found[name] = str(self._written(frames, row, folder / name))
        return found

    def members(self, row):
        return [Footage(lambda time: self._frame(row, time), *range_of(row))]

    def placement(self, row):
        height = row["frame_height"]
        found = {"fps": row["fps"], "frame_size": [height] * 2 if height else None}
        is_placed = height or row["pivot_height"] != 0.5
        return found | {"pivot": [0.5, 1 - row["pivot_height"]] if is_placed else None}


class Scene:
    verb, channels, most_cost = "bake", np.s_[:], 8
    names = tuple(name for name in BAKE_OPTIONS if OPTIONS[name].only != "vdb")
    fixed = ()

    def __init__(self, folder):
        built.scene(folder)
        self.folder = folder

    def path(self, row, folder):
        return self.folder / ("hazy.blend" if row["renderer"] == "voxel" else "ball.blend")

    def members(self, row):
        ranges = [ACTIONS[name] for name in row["actions"].split(",") if name] or [range_of(row)]
        members = itertools.product(ranges, range(row["seeds"]), range(row["views"]))
        return [self._member(row, *frames, view) for frames, _, view in members]

    @staticmethod
    def _member(row, first, last, view):
        axis, grade = ANCHOR * bool(row["pivot"]), GRADE if row["compositor"] == "on" else 1

        def seen(right, up, color=COLOR, **size):
            right, up = 2 * axis - right if view else right, up - RAISED * bool(row["camera"])
            return ball(right, up, color=np.multiply(color, grade), **size)

        still = 0 if row["collection"] or row["view_layer"] else seen(**STILL)
        # A film's frames see their neighbors in the scene, whatever part of it is rendered.
        reach = (0, PERIOD) if row["output"] == "sequence" and not row["loop"] else None
        return Footage(lambda time: seen(*orbit(time)), first, last, still, reach)

    def placement(self, row):
        pivot = 0.5 + np.array([ANCHOR * bool(row["pivot"]), RAISED * bool(row["camera"])]) / SIDE
        return {"fps": 24, "frame_size": [SIDE] * 2, "pivot": pivot.tolist()}


class Files:
    """Only its opacity is known. Its framing and its thickness are taken from a plain bake."""

    verb, channels, most_cost = "bake", np.s_[3:], 16
    names = tuple(n for n in BAKE_OPTIONS if not OPTIONS[n].block and n not in OF_A_SCENE)
    # Debian's Cycles draws no voxels. A disc is only more positions, and takes eight times as long.
    fixed = ("renderer", ["voxel"]), ("jitter", ["none", "toggle"]), ("focus_distance", [None, 12])

    def __init__(self, folder):
        built.files(folder)
        self.folder, self._plain = folder, cache(self._plain_bake)

    def path(self, row, folder):
        """Blur along a velocity grid would take minutes. test_voxel_renderer.py has that."""
        is_blurred = row["blur"] != "none" or row["output"] == "ladder"
        return self.folder / ("ball_0000.vdb" if is_blurred else "carried_0000.vdb")

    def _plain_bake(self, frames, views, up):
        options = {"frames": "{}-{}".format(*frames), "views": views, "up": up, "grid": "2x1"}
        options |= {"crop": "none", "cell": SIDE, "alpha": "premultiplied", "quality": "draft"}
        code, events = scenes.run(
            "bake", self.folder / "ball_0000.vdb", out=self.folder / "plain", **options
        )
        assert code == 0, events[-1]
        return Book(events[-1]["manifest"])

    def members(self, row):
        first, last = range_of(row)
        plain = self._plain((first, last), row["views"], row["up"])
        alpha = 1 - (1 - plain.cell(0, (SIDE, SIDE))[..., 3]) ** row["smoke_density"]
        mirror = 2 * plain.data["pivot"][0] * SIDE - 2 * centroid(alpha)[0]

        def frame(time, view):
            way = (
                (orbit(time) - orbit(first))
                / built.VOXEL
                / plain.data["frame_size"]
                * (SIDE, -SIDE)
            )
            way[0] = mirror - way[0] if view else way[0]
            places = (UV * SIDE - 0.5 - way).astype(np.float32)
            return cv2.remap(alpha, places, None, cv2.INTER_LINEAR)[..., None] * (0, 0, 0, 1)

        views = range(row["views"])
        return [Footage(lambda time, view=view: frame(time, view), first, last) for view in views]

    def placement(self, row):
        return {"fps": row["vdb_fps"]}
