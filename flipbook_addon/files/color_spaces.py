"""What a file's tags say about its color, and the way from there to linear Rec.709."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio

from ..errors import FlipbookError
from ..imaging.arrays import Image
from ..scratch import scratch_folder

CONFIG = "ocio://default"  # OpenColorIO's own, whatever Blender or $OCIO has set.
SRGB, LINEAR = "sRGB", "lin_rec709"
# Red, green and blue as x and y, for each linear space that an EXR may name by its chromaticities.
PRIMARIES = {
    LINEAR: (0.64, 0.33, 0.3, 0.6, 0.15, 0.06),
    "lin_ap1": (0.713, 0.293, 0.165, 0.83, 0.128, 0.044),
    "lin_ap0": (0.7347, 0.2653, 0, 1, 0.0001, -0.077),
    "lin_p3d65": (0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    "lin_rec2020": (0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    "lin_adobergb": (0.64, 0.33, 0.21, 0.71, 0.15, 0.06),
}
XYZ_TO_REC709 = np.array(
    [[3.24097, -1.53738, -0.49861], [-0.96924, 1.87597, 0.04156], [0.05563, -0.20398, 1.05697]],
    np.float32,
)


@dataclass(frozen=True)
class ColorSpace:
    name: str
    profile: bytes = b""  # ICC.
    gamma: float = 0  # Of Rec.709 primaries with a plain power curve.

    def __str__(self) -> str:
        return "linear Rec.709" if self.name == LINEAR else self.name


def named(name: str) -> ColorSpace:
    """Names differ in their endings from one version of the libraries to the next."""
    name = name.removesuffix("_scene").removesuffix("_display")
    if name.lower() in ("srgb", "srgb_rec709"):
        return ColorSpace(SRGB)
    return ColorSpace(LINEAR if name.lower() == "linear" else name)


def _of_exr(path: Path, spec: oiio.ImageSpec) -> ColorSpace:
    if (name := spec.get_string_attribute("colorInteropID")) not in ("", "unknown", "data"):
        return named(name)
    if not (stated := spec.getattribute("chromaticities")):
        return ColorSpace(LINEAR)
    for name, primaries in PRIMARIES.items():
        if np.allclose(stated[:6], primaries, atol=2e-3):
            return ColorSpace(name)
    raise FlipbookError(
        f"{path} has primaries of no known color space. Name it with --color-space."
    )


def declared(path: Path, spec: oiio.ImageSpec, format_name: str) -> ColorSpace:
    """With no tag, whole numbers are sRGB and floats are linear."""
    if format_name == "openexr":
        return _of_exr(path, spec)
    usual = ColorSpace(SRGB if str(spec.format).startswith("uint") else LINEAR)
    profile = spec.getattribute("ICCProfile")
    if profile is not None and spec.nchannels >= 3:
        title = spec.get_string_attribute("ICCProfile:profile_description") or "its ICC profile"
        is_usual = "srgb" in title.lower() and not any(w in title.lower() for w in ("lin", "g10"))
        return usual if is_usual else ColorSpace(title, bytes(np.asarray(profile, np.uint8)))
    if format_name != "png":  # Of the others, OpenImageIO only guesses.
        return usual
    gamma = spec.get_float_attribute("oiio:Gamma")
    if abs(gamma - 2.2) < 0.05:  # That is how many programs write sRGB.
        return usual
    if gamma:
        return ColorSpace(LINEAR) if gamma == 1 else ColorSpace(f"gamma {gamma:.2g}", gamma=gamma)
    return named(spec.get_string_attribute("oiio:ColorSpace") or SRGB)


def to_rec709(values: Image, space: ColorSpace) -> Image:
    """Return (height, width, 3) linear light, for float32 `values` in a space other than sRGB."""
    if space.name == LINEAR:
        return values
    if space.gamma:
        return np.maximum(values, 0) ** np.float32(space.gamma)
    source, tools = oiio.ImageBuf(np.ascontiguousarray(values)), oiio.ImageBufAlgo
    if space.profile:
        with scratch_folder() as scratch:
            (scratch / "profile.icc").write_bytes(space.profile)
            result = tools.ociofiletransform(
                source, str(scratch / "profile.icc"), False, True, CONFIG
            )
    else:
        result = tools.colorconvert(source, space.name, LINEAR, False, "", "", CONFIG)
    if result.has_error:
        result.geterror()
        raise FlipbookError(
            f"OpenColorIO cannot convert from '{space}'. Name the source's space with"
            " --color-space, such as sRGB, lin_rec709 or ACEScg."
        )
    light: Any = result.get_pixels("float")
    return light @ XYZ_TO_REC709.T if space.profile else light
