"""Between linear light and the sRGB values that a screen, or a target that blends in sRGB, has."""

from .values import Value, clamp, dot, function, maximum, minimum, mix, step, vector


@function
def from_srgb(stored: Value) -> Value:
    """Decode sRGB values to linear light."""
    curve = ((maximum(stored, 0) + 0.055) / 1.055) ** 2.4
    return mix(stored / 12.92, curve, step(0.04045, stored))


@function
def to_srgb(rays: Value) -> Value:
    """Encode linear light as sRGB, up to white."""
    shown = clamp(rays)
    return mix(shown * 12.92, 1.055 * shown ** (1 / 2.4) - 0.055, step(0.0031308, shown))


@function
def for_srgb_target(color: Value, backdrop: Value) -> Value:
    """Blended as premultiplied sRGB, this is exact over `backdrop`, and near it elsewhere."""
    clear, dark, pale = 1 - color.a, (0.03,) * 3, (0.7,) * 3
    contrast = to_srgb(color.rgb + clear * pale[0]) - to_srgb(color.rgb + clear * dark[0])
    through = dot(contrast, 1 / (3 * (to_srgb(pale) - to_srgb(dark))))
    exact = to_srgb(color.rgb + clear * from_srgb(backdrop))
    # No channel may show more of the backdrop than its exact value has room for.
    room = (exact + 0.001) / (backdrop + 0.001)
    shows = minimum(mix(through, 1, step(color.a, 0)), minimum(room.r, minimum(room.g, room.b)))
    return vector(maximum(exact - shows * backdrop, 0), 1 - shows)
