"""Which of a file's grids is the smoke, the fire and the velocity."""

from collections.abc import Iterable, Sequence

from .vdb import GridHeader

# What Mantaflow, EmberGen, Houdini and Bifrost call each, the likeliest first.
SMOKE = "density_noise", "density", "smoke", "soot", "voxel_fog_density"
FLAME = "flame_noise", "flame", "flames", "fire", "burn"
HEAT = "temperature", "heat", "voxel_temperature"
VELOCITY = "velocity", "vel", "v", "voxel_velocity"


def fog_names(headers: Iterable[GridHeader]) -> list[str]:
    """Return the names of the grids of numbers that are not parts of a vector."""
    names = (each.name for each in headers if each.channels == 1)
    return [name for name in dict.fromkeys(names) if name[:-2].lower() not in VELOCITY]


def named(role: Sequence[str], names: Iterable[str]) -> list[str]:
    usable = {name.lower(): name for name in names}
    return [usable[name] for name in role if name in usable]


def velocities(headers: Sequence[GridHeader], own_name: str = "") -> list[list[GridHeader]]:
    """Find the velocities: each one grid of vectors, or three such as vel.x, vel.y and vel.z."""
    for name in filter(None, [own_name.lower(), *VELOCITY]):
        if whole := [[h] for h in headers if h.name.lower() == name and h.channels == 3]:
            return whole
        parts = [
            [h for h in headers if h.name.lower() in (f"{name}.{axis}", f"{name}_{axis}")]
            for axis in "xyz"
        ]
        if split := [list(three) for three in zip(*parts, strict=False)]:
            return [three for three in split if all(h.channels == 1 for h in three)]
    return []
