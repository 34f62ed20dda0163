"""Geometry nodes that move points as an engine's ready burst or stream moves its particles."""

import math
from typing import Any

from ...playback.values import Value, clamp, cos, floor, minimum, mix, sin, smoothstep, sqrt, vector
from ...spec.systems import LEAST, System
from . import edits
from .graph import KEY, Feed
from .player import LOOPS, SYSTEMS, own_group
from .tracing import Port, Tracer, fill_group, node_value

AGE, SCALE, ROLL = "age", "flipbook_scale", "flipbook_roll"  # What a point may say of its card.
BURST_PAUSE = 1.5  # A burst is shown again after this many lifetimes.


def stored(g: Tracer, geometry: Feed, name: str, value: Feed, **how: str) -> Feed:
    inputs = {"Geometry": geometry, "Name": name, "Value": value}
    return g.node("GeometryNodeStoreNamedAttribute", name, inputs, **how).outputs[0]


def _particle(how: System, *, loops: bool) -> tuple[Value, dict[str, Value]]:
    """Return a point's place, and its attributes."""
    index, now = node_value("GeometryNodeInputIndex"), node_value("GeometryNodeInputSceneTime")
    period = how.lifetime * (BURST_PAUSE if how.explosiveness else 1)
    since = now - index * (how.lifetime * (1 - how.explosiveness) / how.amount)
    turn = floor(since / period)
    lived = since - turn * period

    def pick(which: int, least: float = 0) -> Value:
        return mix(least, 1, node_value("TexWhiteNoise", {"Vector": vector(index, turn, which)}))

    age = lived / (how.lifetime * pick(0, LEAST["lifetime"]))
    speed = how.speed * pick(1, LEAST["speed"])
    damping = how.damping * pick(2, LEAST["damping"]) + 1e-6
    moving, around = minimum(lived, speed / damping), math.tau * pick(3)
    rise = 0 if how.is_flat else pick(4, math.cos(math.radians(how.spread)))
    outward, level = vector(cos(around), sin(around), 0), sqrt(clamp(1 - rise * rise))
    far = (speed - damping * moving / 2) * moving
    place = outward * (how.radius * pick(5) + level * far)
    place = place + (rise * far + how.lift * lived * lived / 2) * (0, 0, 1)
    scale = how.scale * pick(6, LEAST["scale"]) * mix(1, how.growth, age)
    if loops:  # It would pop in and out.
        scale = scale * smoothstep(0, 0.2, age) * smoothstep(0, 0.4, 1 - age)
    roll = math.radians(1) * (how.roll * pick(7, -1) + how.spin * pick(8, -1) * lived)
    return place, {AGE: age, SCALE: scale, ROLL: roll}


def crowd_group(player: Any, kind: str) -> Any:
    """Build the points of a flipbook's "burst" or "stream"."""
    how = System(*player[SYSTEMS][kind])

    def body(g: Tracer, given: Any) -> dict[str, Feed]:
        place, attributes = _particle(how, loops=bool(player[LOOPS]))
        points = g.node("GeometryNodePoints", inputs={"Count": int(how.amount), "Position": place})
        geometry: Feed = points.outputs[0]
        for name, value in attributes.items():
            geometry = stored(g, geometry, name, value)
        return {"Geometry": geometry}

    tree = own_group(f"{player.name} {kind.title()}", f"{kind}/{player[KEY]}", "GeometryNodeTree")
    return edits.seal(fill_group(tree, {}, {"Geometry": Port("Geometry")}, body))
