"""What Unity's and Unreal's materials call a flipbook's textures and controls."""

from ...playback.controls import Control, controls_of, look_of
from ...playback.values import Value, variable
from ...spec.kinds import GLOW, LIGHT, SIX_WAY
from ...spec.manifest import Manifest

TEXTURES = {"color": "Atlas", "motion": "Motion", "sdf": "Field", "normal": "Normals"}
TEXTURES |= {SIX_WAY[0]: "Positive", SIX_WAY[1]: "Negative", GLOW: "Flames", LIGHT: "Shapes"}
TEXTURES |= {kind: kind.title() for kind in ("albedo", "emission", "heat")}
IN_EDGE = {"softness": "x", "thickness": "y", "outline": "z", "glow": "w"}  # They are one vector.


def separate_controls(manifest: Manifest) -> list[Control]:
    return [control for control in controls_of(manifest) if control.key not in IN_EDGE]


def look_in(
    manifest: Manifest, number: str = "{}", color: str = "{}.rgb", group: str = ""
) -> dict[str, Value]:
    """Name each control by one of these forms. With `group`, only those are given."""

    def given(control: Control) -> Value | None:
        name = f"Edge.{IN_EDGE[control.key]}" if control.key in IN_EDGE else control.pascal
        value = (
            variable(color.format(name), 3) if control.is_color else variable(number.format(name))
        )
        return value if group in ("", control.group) else None

    return look_of(manifest, given)
