"""Work out from a few images what their alpha means, and turn stored color into a frame by it."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from .arrays import Image, brightest, extend, weighted
from .color import premultiply, to_linear, to_srgb, with_alpha

BLACK = 0.002  # Linear light that a JPEG's noise stays under.
MOST_PIXEL_ART_COLORS = 64


def _sides(values: Image) -> tuple[Image, Image, Image, Image]:
    return values[0], values[-1], values[:, 0], values[:, -1]


def _is_on_black(light: Image) -> bool:
    """Black bars are on two opposite sides, and an effect leaves at least two that meet."""
    black = min(BLACK, float(light.max()) / 50)
    top, bottom, left, right = (np.mean(side <= black) > 0.5 for side in _sides(light))
    return bool((top or bottom) and (left or right))


def _hides_glow(image: Image) -> bool | None:
    """Whether the color under zero alpha fades out to black, or None if there is hardly any.

    Color that was bled or left there ends at an edge, which resizing may have softened by a pixel.
    """
    clear, light = image[..., 3] == 0, brightest(image)
    lit, dark = clear & (light > 0), (clear & (light == 0)).astype(np.uint8)
    if (clear & (light > 5 * BLACK)).mean() < 0.002:
        return None
    rim = light[lit & (cv2.dilate(dark, np.ones((5, 5))) > 0)]
    return bool(rim.size and np.percentile(rim, 90) < min(5 * BLACK, light[lit].max() / 10))


def meaning(images: Sequence[Image], *, by_blender: bool) -> str:
    """Choose a value of --source-alpha for linear RGBA images that are not premultiplied."""
    if all(image[..., 3].min() == 1 for image in images):
        # A frame that is all dark, as at the start of a fade, has no say.
        lights = [light for light in map(brightest, images) if light.max() > 5 * BLACK]
        return "additive" if 2 * sum(map(_is_on_black, lights)) >= len(lights) else "opaque"
    if by_blender:  # It never bleeds color, so what is there is light.
        hidden = any(brightest(image)[image[..., 3] == 0].any() for image in images)
    else:
        votes = [vote for vote in map(_hides_glow, images) if vote is not None]
        hidden = 2 * sum(votes) > len(votes)
    if hidden:
        return "glow"
    # These formats are straight by their standards, so only plain evidence counts against that.
    return (
        "matted"
        if _stays_under_alpha(images) and multiplication(images) == "matted"
        else "straight"
    )


def _stays_under_alpha(images: Sequence[Image]) -> bool:
    """Whether no sRGB value is over its alpha, though the solid parts are bright enough to be."""
    value, cover = _pooled(
        [to_srgb(brightest(each)) for each in images], [i[..., 3] for i in images]
    )
    return bool(np.all(value <= cover + 1.5 / 255) and value.max() > 0.3)


def as_frame(image: Image, alpha: str) -> Image:
    """Return linear RGBA as a premultiplied frame. `alpha` is a value of --source-alpha."""
    cover = np.ascontiguousarray(image[..., 3])
    if alpha == "premultiplied":
        return image
    if alpha == "opaque":
        return with_alpha(image, np.ones_like(cover))
    if alpha == "matted":
        stored = weighted(to_srgb(image), 1 / np.maximum(cover, np.float32(1e-4)))
        image = with_alpha(to_linear(np.minimum(stored, 1)), cover)
    frame = premultiply(image)
    if alpha == "additive":
        return with_alpha(frame, np.zeros_like(cover))
    if alpha == "glow":
        # Where color over alpha was clipped at white, the glow beside it stands in for the loss.
        glow = extend(image, (cover == 0).astype(np.float32))
        lost = (cover == 0) | (brightest(image) >= 1)
        return with_alpha(frame + weighted(glow, (1 - cover) * lost), cover)
    return frame


def carries_glow(straight: Image) -> bool:
    """Whether linear, straight RGBA has areas of full color under a small alpha, as fire does."""
    is_dim = (straight[..., 3] > 0) & (straight[..., 3] < 0.2) & (brightest(straight) > 0.7)
    inside = cv2.erode(is_dim.astype(np.uint8), np.ones((3, 3)))
    return bool(inside.sum() > 0.02 * np.count_nonzero(straight[..., 3]))


def is_pixel_art(images: Sequence[Image]) -> bool:
    """Few colors and hard edges, which any blending would spoil."""
    if any(((image[..., 3] > 0) & (image[..., 3] < 1)).any() for image in images):
        return False
    colors: set[float] = set()
    for image in images:
        colors.update(np.unique(image[image[..., 3] > 0][:, :3] @ (1, 2**10, 2**20)).tolist())
        if len(colors) > MOST_PIXEL_ART_COLORS:
            return False
    return True


def _pooled(*kinds: Sequence[Image]) -> list[Image]:
    return [np.concatenate([each.ravel() for each in kind]) for kind in kinds]


def fades_with(values: Sequence[Image], covers: Sequence[Image]) -> bool | None:
    """Whether (height, width) values are far lower where alpha is thin, or None if none is thin.

    Thin smoke is about as bright as thick smoke, until it is multiplied by its alpha.
    """
    value, cover = _pooled(values, covers)
    thin, thick = (cover > 0.02) & (cover < 0.15), cover > max(0.7 * cover.max(), 0.3)
    if min(thin.sum(), thick.sum()) < 20:
        return None
    return bool(np.median(value[thin]) < 0.55 * np.median(value[thick]))


def multiplication(images: Sequence[Image]) -> str | None:
    """Return the --source-alpha of linear RGBA, by how it fades. None if nothing tells."""
    lights, covers = list(map(brightest, images)), [image[..., 3] for image in images]
    if not (fades := fades_with(lights, covers)):
        return None if fades is None else "straight"
    light, cover = _pooled(lights, covers)
    faint = (cover > 0.005) & (cover < 0.05)
    if faint.any() and np.mean(light[faint] / cover[faint] > 1.5) >= 0.5:
        return "straight"
    # Undone in the right way, the soft parts are about as bright as the solid ones.
    soft, solid = (cover > 0.05) & (cover < 0.5), cover > 0.7 * cover.max()

    def unevenness(straight: Callable[[Image, Image], Image]) -> float:
        thin, thick = (np.median(straight(light[at], cover[at])) for at in (soft, solid))
        return float(abs(np.log((thin + 1e-6) / (thick + 1e-6))))

    in_light = unevenness(np.divide)
    in_srgb = unevenness(lambda value, alpha: to_linear(to_srgb(value) / alpha))
    return "matted" if in_srgb < in_light else "premultiplied"
