"""Rows of options in which every pair of values meets, built from the product's own table."""

import itertools
import math
import os
import random

from flipbook_addon.spec.settings import OPTIONS

ALL_PAIRS = bool(os.environ.get("FLIPBOOK_ALL_PAIRS"))
# Values that the table cannot suggest, or whose effect is known to answers.py. None is not given.
VALUES = {
    "name": [None, "Zoë's #1"],
    "fps": [None, 48],
    "alpha_gain": [None, 2],
    "timing": ["even", "auto"],
    "platform": ["desktop", "mobile", "web"],
    "motion_layout": ["single", "dual", "stagger"],
    "renderer": ["scene", "voxel"],
    # Where no pair is gained by another value, a row takes the first, so that is the cheapest.
    "crop": ["none", "auto", "follow"],
    "quality": ["draft", "standard", "best"],
    "texels": ["averaged", "fitted", "auto"],
    "memory": [None, "20KB"],
    "atlas": [None, "96x192"],
    "grid": ["3x2", "2x4", "auto"],
    "cell": ["32", "40x24"],
    "frames": [None, "2-12"],
    "loop_overlap": [None, 0.4],
    "fire_opacity": [None, 0.5],
    "motion_scale": [None, 1],
    "views": [None, 2],
    "actions": [None, "Whole,Part"],
    "seeds": [None, 2],
    "pivot": [None, "Anchor"],
    "fade_in": [None, 0.4],
    "fade_out": [None, 0.5],
    "feather": [None, 0.25],
    "sdf_threshold": [None, 0.3],
    "sdf_spread": [None, 0.1],
    "sdf_oversample": [None, 2],
    "passes": [None, "normal", "six-way,heat", "depth,emission"],
    "channels": [None, "color.a,motion.rg"],
    "shutter": [None, 540],
    "peak_opacity": [None, 0.5],
    "subframes": [None, 6],
    "subframe_gap": [None, 2],
    "max_subframes": [None, 8],
    "camera": [None, "Raised"],
    "focus_distance": [None, 98],
    "focus_object": [None, "Ball"],
    "echo_strength": [None, 0.5],
    "collection": [None, "Moving"],
    "view_layer": [None, "Bare"],
    "device": ["auto", "cpu"],  # A GPU may not be there. test_devices.py has those.
    "smoke_grid": [None, "density"],
    "fire_grid": [None, "temperature"],
    "frame_height": [None, 3],
    "pivot_height": [None, 0.25],
    "sheet_grid": [None, "17x1"],
    "sheet_margin": [None, 3],
    "sheet_spacing": [None, 2],
    "color_space": [None, "lin_rec709"],
    **{name: [None, name] for name in ("light_map_2", "normal_map", "emission_map", "alpha_map")},
    "light_layout": [None, "top,left,right,alpha,bottom,back,front,none"],
}
# What is left to Flipbook comes to these in every row, since each has a grid.
PLAIN = {"crop": "auto", "timing": "even", "platform": "desktop", "motion_layout": "single"}
PLAIN |= {"renderer": "scene"} | {k: each.usual for k, each in OPTIONS.items() if each.words}
ON = object()  # Any value but the default.
SETS = ("views", "actions", "seeds")
# What may not meet, and the words of its refusal. Any other refusal fails its row.
REFUSED = [
    *(
        ({"output": o, "grid": "auto"}, "no playback to choose a grid by")
        for o in ("sequence", "ladder")
    ),
    *(
        ({"output": o, k: ON}, "no views, actions or seeds")
        for o in ("sequence", "ladder")
        for k in SETS
    ),
    ({"output": "sequence", "atlas": ON}, "has no atlas"),
    *(({"output": "sequence", k: ON}, "no distance field or packed") for k in ("sdf", "channels")),
    *(
        ({"output": "sequence", k: ON}, "no engine files, review page")
        for k in ("engine", "review")
    ),
    *(({"output": "sequence", "format": f}, "KTX2 or DDS") for f in ("dds", "ktx2")),
    *(
        ({"output": o, "memory": ON}, "no playback to spend memory on")
        for o in ("sequence", "ladder")
    ),
    ({"format": "dds", "platform": "mobile"}, "a phone's formats"),
    *(({"format": f, "motion_bits": "16"}, "no 16-bit vectors") for f in ("tga", "dds", "ktx2")),
    ({"alpha": "straight", "fire_opacity": ON}, "cannot hold fire"),
    ({"format": "exr", "engine": "web"}, "cannot load EXR"),
    ({"motion_layout": "stagger", "channels": ON}, "cannot share a texture"),
    ({"actions": ON, "frames": ON}, "its own range"),
    *(
        ({"alpha_map": ON, "key": k}, "both give the alpha")
        for k in ("black", "green", "blue", "color")
    ),
]
# Options that do nothing without another, besides those that the table says so of.
NEEDS = {"sheet_margin": "sheet_grid", "sheet_spacing": "sheet_grid"}
NEEDS |= {"turn_lights": "views", "shared_atlas": "views"}
# Options of two stages that share nothing but finished frames. They meet only if all are asked to.
CAMERA = {"camera", "collection", "view_layer", "device", "keep_emitters", "turn_lights", "seeds"}
CAMERA |= {name for name, option in OPTIONS.items() if option.only == "vdb"}
LENS = {"jitter", "jitter_angle", "focus_distance", "focus_object", "supersample"}
AFTERWARD = {"name", "engine", "platform", "format", "alpha", "normal_green", "channels", "review"}
AFTERWARD |= {"motion_layout", "motion_bits", "motion_scale", "fade_in", "fade_out", "feather"}
AFTERWARD |= {"echo", "echo_strength", "sdf_threshold", "timing", "memory", "quality", "grid"}
UNRELATED = [
    (CAMERA | LENS, AFTERWARD),
    ({"seeds", "actions"}, LENS | {"passes", "quality", "echo", "echo_strength"}),
    ({"lit"}, LENS | CAMERA | {"quality", "grid"}),
]
# This value does more of what another does, so it meets only the options named.
VARIATIONS = {("jitter", "disc"): {"blur", "renderer"}}
# About how many times as long an option, or one value of it, makes a bake take.
COSTS = dict.fromkeys([*SETS, "blur", "jitter", "echo", "passes", "lit", ("quality", "best")], 2)
COSTS |= {("jitter", "disc"): 4, ("grid", "auto"): 4, "memory": 2, "supersample": 1.3}
COSTS["renderer", "voxel"] = 2


def values_of(option):
    if option.name in VALUES:
        return VALUES[option.name]
    if option.choices:
        return list(option.choices)
    if option.is_switch:
        return [option.default, not option.default]
    assert isinstance(option.default, int | float), f"give {option.name} its values in VALUES"
    low, high = option.limits
    return [None, type(option.default)(min(max(2 * option.default, low, 1e-3) or 1, high))]


def is_on(name, value):
    return value not in (None, OPTIONS[name].default, PLAIN.get(name))


def refused_pairs(factors):
    """Each pair of values that may not meet, with the words of its refusal."""
    for pair, cause in REFUSED:
        if pair.keys() <= factors.keys():
            sides = (
                [(k, v) for v in factors[k] if (is_on(k, v) if wanted is ON else v == wanted)]
                for k, wanted in pair.items()
            )
            yield from ((dict(values), cause) for values in itertools.product(*sides))


def _needed(name):
    return OPTIONS[name].needs or NEEDS.get(name)


def _idle_pairs(factors):
    """An option that is set while the one that it needs is off would meet nothing."""
    for name in factors:
        if (needed := _needed(name)) in factors:
            for own, other in itertools.product(factors[name], factors[needed]):
                if is_on(name, own) and not is_on(needed, other):
                    yield {name: own, needed: other}


def _is_related(pair):
    names = pair.keys()
    is_apart = any(names & first and names & second for first, second in UNRELATED)
    is_repeat = any(item in pair.items() and not names & met for item, met in VARIATIONS.items())
    return ALL_PAIRS or not (is_apart or is_repeat)


def factors_of(names, **fixed):
    return {name: fixed.get(name) or values_of(OPTIONS[name]) for name in names}


class Covering:
    """A greedy covering array. A library's would give rows that turn on all that is costly at once.

    A refused row would hide all of its other pairs, so no row has a pair that is refused.
    """

    def __init__(self, factors, most_cost=math.inf, met=()):
        """The options in `met` need not meet each other."""
        self.factors, self._most_cost, self._met = factors, most_cost, set(met)
        apart = [*(pair for pair, _ in refused_pairs(factors)), *_idle_pairs(factors)]
        self._apart = {frozenset(pair.items()) for pair in apart}

    def _allows(self, row, name, value):
        return all(frozenset([(name, value), item]) not in self._apart for item in row.items())

    def starts(self, pair):
        """The ways to give a pair the options that it needs. With none, it may not meet."""
        needed = [
            n for n in dict.fromkeys(map(_needed, pair)) if n in self.factors.keys() - pair.keys()
        ]
        for values in itertools.product(*(self.factors[name] for name in needed)):
            row = pair | dict(zip(needed, values, strict=True))
            if all(self._allows(row, *item) for item in row.items()):
                yield row

    def pairs(self):
        values = [(name, value) for name, each in self.factors.items() for value in each]
        every = (dict(pair) for pair in itertools.combinations(values, 2))
        return [
            pair
            for pair in every
            if len(pair) == 2 and _is_related(pair) and any(self.starts(pair))
        ]

    def _filled(self, row, unmet, chance):
        row = {name: each[0] for name, each in self.factors.items() if len(each) == 1} | row
        most = max(self._most_cost, _cost(row))
        rest = [name for name in self.factors if name not in row]
        for name in sorted(chance.sample(rest, len(rest)), key=lambda name: bool(_needed(name))):
            usable = [v for v in self.factors[name] if self._allows(row, name, v)]
            usable = [v for v in usable if _cost(row | {name: v}) <= max(most, _cost(row))]
            gains = [sum(frozenset([(name, v), i]) in unmet for i in row.items()) for v in usable]
            row[name] = usable[gains.index(max(gains))]
        return row

    def rows(self):
        chance, rows = random.Random(1), []
        wanted = sorted((pair for pair in self.pairs() if pair.keys() - self._met), key=_cost)
        unmet = {frozenset(pair.items()): pair for pair in wanted}
        while unmet:
            start = chance.choice(list(self.starts(next(reversed(unmet.values())))))
            tries = [self._filled(start, unmet, chance) for _ in range(8)]
            rows.append(max(tries, key=lambda row: len(pairs_in(row) & unmet.keys())))
            for pair in pairs_in(rows[-1]):
                unmet.pop(pair, None)
        return rows


def pairs_in(row):
    return set(map(frozenset, itertools.combinations(row.items(), 2)))


def _cost(row):
    costly = (
        COSTS.get((name, value), COSTS.get(name, 1))
        for name, value in row.items()
        if is_on(name, value)
    )
    is_large = (
        row.get("grid") == "auto" and row.get("atlas", "") is None and not row.get("memory")
    )  # It takes 256 px or more.
    is_drawn_twice = (row.get("renderer"), row.get("jitter")) == ("voxel", "disc")  # Each position.
    return math.prod(costly) * (4 if is_large else 1) * (2 if is_drawn_twice else 1)
