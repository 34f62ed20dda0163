"""Godot's materials, and the scenes that an artist drags in."""

import json
from collections.abc import Mapping, Sequence

from ....spec.manifest import Manifest
from ....spec.systems import LEAST, LOOP_ENDING, System, lamp_range, systems
from ..templates import Files, constants, drawn, mesh_name
from .text import external, sections

SCRIPT, LAMP_SCRIPT, SHADERS = "flipbook_player.gd", "scripts/flipbook_firelight.gd", "shaders"
SPRITE_PIXELS = 256
# A burning card has its fire's light baked in, so it is on a layer that no firelight reaches.
FIRE_LAYER, ALL_LAYERS = 1 << 19, (1 << 20) - 1
NEWEST_IN_FRONT = 2

Values = Mapping[str, object]


def _block(title: str, values: Values) -> str:
    return "\n".join([f"[{title}]", *(f"{key} = {value}" for key, value in values.items())])


def _material(manifest: Manifest, shader: str, **more: object) -> str:
    textures = drawn(manifest, lit=shader.endswith("_lit"))
    uniforms = {f"{kind}_atlas": f'ExtResource("{kind}")' for kind in textures} | more
    values = {f"shader_parameter/{name}": value for name, value in uniforms.items()}
    return sections(
        '[gd_resource type="ShaderMaterial" format=3]',
        external("Shader", f"{SHADERS}/flipbook_{shader}.gdshader", "shader"),
        *(external("Texture2D", file, kind) for kind, file in textures.items()),
        _block("resource", {"shader": 'ExtResource("shader")', **values}),
    )


def _materials(manifest: Manifest) -> Files:
    name, facing = manifest.name, {"billboard": "true", "upright": json.dumps(manifest.stands)}
    found = {f"{name}_2d.tres": _material(manifest, "2d")}
    for lit in ("", "_lit") if manifest.lighting else ("",):
        found[f"{name}_3d{lit}.tres"] = _material(manifest, f"3d{lit}", **facing)
        found[f"{name}_particles{lit}.tres"] = _material(manifest, f"3d{lit}", timing=2, **facing)
    ending = {"fade_out": LOOP_ENDING} if manifest.period else {}
    shader = "3d_lit" if manifest.starts_lit else "3d"
    found[f"{name}_crowd.tres"] = _material(
        manifest, shader, timing=2, variety=1.0, **ending, **facing
    )
    return found


def _scene(
    material: str,
    kind: str,
    values: Values,
    resources: Sequence[str] = (),
    lamp: Values | None = None,
) -> str:
    child = 'node name="Firelight" type="OmniLight3D" parent="."'
    return sections(
        "[gd_scene format=3]",
        external("Material", material, "material"),
        external("Script", SCRIPT, "script"),
        *[external("Script", LAMP_SCRIPT, "lamp")] * bool(lamp),
        *resources,
        _block(
            f'node name="Flipbook" type="{kind}"', {**values, "script": 'ExtResource("script")'}
        ),
        *[_block(child, lamp or {})] * bool(lamp),
    )


def _sprite(manifest: Manifest) -> dict[str, object]:
    card = manifest.card
    scale = SPRITE_PIXELS / card.longer_side
    left, top = (card.left, -card.bottom - card.height) if manifest.pivot else (0, 0)
    edges = {"left": left, "top": top, "right": left + card.width, "bottom": top + card.height}
    offsets = {f"offset_{side}": f"{edge * scale:.3f}" for side, edge in edges.items()}
    return {"material": 'ExtResource("material")', **offsets, "mouse_filter": 2}


def _bounds(reach: float) -> str:
    """A card turns to the camera, so its bounds hold it at any angle."""
    return f"AABB({', '.join(f'{side * reach:.6f}' for side in (-1, -1, -1, 2, 2, 2))})"


def _card(manifest: Manifest) -> dict[str, object]:
    values = {"material_override": 'ExtResource("material")', "cast_shadow": 0, "gi_mode": 0}
    # Fire is sorted as if it were nearer, so that the smoke over it stays behind from any height.
    burning = {"layers": FIRE_LAYER, "sorting_offset": round(3 * manifest.card.height, 3)}
    return values | (burning if manifest.firelight else {})


def _lamp(manifest: Manifest, **own: object) -> Values:
    if not manifest.firelight:
        return {}
    values = {"light_energy": 0.0, "light_specular": 0.1, "omni_range": lamp_range(manifest)}
    return {
        **values,
        "light_cull_mask": ALL_LAYERS ^ FIRE_LAYER,
        "script": 'ExtResource("lamp")',
        **own,
    }


def _process(manifest: Manifest, values: Values, speed: float = 1) -> str:
    """In a shared atlas, the animation's offset picks each particle's member."""
    animation = {"anim_speed_min": float(speed), "anim_speed_max": float(speed)}
    animation = {"anim_offset_max": 1.0} if manifest.variants else animation
    return _block(
        'sub_resource type="ParticleProcessMaterial" id="process"', {**values, **animation}
    )


def _emitter(manifest: Manifest, lifetime: float, reach: float) -> dict[str, object]:
    return _card(manifest) | {
        "lifetime": f"{lifetime:.7f}",
        # Godot interpolates a particle's position between fixed steps, but not its age.
        "fixed_fps": 0,
        "interpolate": "false",
        "visibility_aabb": _bounds(reach),
        "process_material": 'SubResource("process")',
        "draw_pass_1": 'ExtResource("card")',
    }


def _over_life(growth: float) -> list[str]:
    """Return the resources that make each particle fade in, and grow."""
    fade = {
        "offsets": "PackedFloat32Array(0, 0.1)",
        "colors": "PackedColorArray(1, 1, 1, 0, 1, 1, 1, 1)",
    }
    slope = round(growth - 1, 3)
    points = f"[Vector2(0, 1), 0.0, {slope}, 0, 0, Vector2(1, {growth}), {slope}, 0.0, 0, 0]"
    return [
        _block('sub_resource type="Gradient" id="fade"', fade),
        _block(
            'sub_resource type="GradientTexture1D" id="color"', {"gradient": 'SubResource("fade")'}
        ),
        _block('sub_resource type="Curve" id="growth"', {"max_value": 2.0, "_data": points}),
        _block('sub_resource type="CurveTexture" id="scale"', {"curve": 'SubResource("growth")'}),
    ]


def _system(manifest: Manifest, system: System, mesh: str) -> str:
    ranges = {
        "initial_velocity": (system.speed * LEAST["speed"], system.speed),
        "damping": (system.damping * LEAST["damping"], system.damping),
        "scale": (system.scale * LEAST["scale"], system.scale),
        "angle": (-system.roll, system.roll),
        "angular_velocity": (-system.spin, system.spin),
    }
    process = {
        "lifetime_randomness": 1 - LEAST["lifetime"],
        "emission_shape": 1,
        "emission_shape_scale": f"Vector3(1, {int(not system.is_flat)}, 1)",
        "emission_sphere_radius": round(system.radius, 4),
        "direction": "Vector3(0, 0, 1)" if system.is_flat else "Vector3(0, 1, 0)",
        "spread": float(system.spread),
        "flatness": float(system.is_flat),
        "gravity": f"Vector3(0, {system.lift:.4f}, 0)",
        **{
            f"{name}_{end}": round(float(value), 4)
            for name, ends in ranges.items()
            for end, value in zip(("min", "max"), ends, strict=True)
        },
        "color_ramp": 'SubResource("color")',
        "scale_curve": 'SubResource("scale")',
    }
    travel = (system.speed + system.lift * system.lifetime / 2) * system.lifetime
    reach = system.radius + travel + max(system.growth, 1) * constants(manifest)["card_reach"]
    is_burst = bool(system.explosiveness)
    values = _emitter(manifest, system.lifetime, reach) | {
        "amount": system.amount,
        "one_shot": json.dumps(is_burst),
        "explosiveness": float(system.explosiveness),
        "draw_order": NEWEST_IN_FRONT,
    }
    speed = system.lifetime / manifest.seconds
    resources = [mesh, *_over_life(system.growth), _process(manifest, process, speed)]
    lamp = _lamp(manifest, brightness=float(system.brightness), moments=1 if is_burst else 5)
    return _scene(f"{manifest.name}_crowd.tres", "GPUParticles3D", values, resources, lamp)


def files(manifest: Manifest) -> Files:
    name, lit = manifest.name, "_lit" if manifest.starts_lit else ""
    mesh, reach = (
        external("ArrayMesh", mesh_name(manifest), "card"),
        constants(manifest)["card_reach"],
    )
    placed = _card(manifest) | {"custom_aabb": _bounds(1.5 * reach), "mesh": 'ExtResource("card")'}
    one = _emitter(manifest, manifest.seconds, 1.5 * reach)
    one |= {"amount": 1, "one_shot": json.dumps(not manifest.period)}
    still, lamp = _process(manifest, {"gravity": "Vector3(0, 0, 0)"}), _lamp(manifest)
    ready = {} if manifest.ladder else systems(manifest)
    return _materials(manifest) | {
        f"{name}_2d.tscn": _scene(f"{name}_2d.tres", "ColorRect", _sprite(manifest)),
        f"{name}_3d.tscn": _scene(f"{name}_3d{lit}.tres", "MeshInstance3D", placed, [mesh], lamp),
        f"{name}_particles.tscn": _scene(
            f"{name}_particles{lit}.tres", "GPUParticles3D", one, [mesh, still], lamp
        ),
        **{f"{name}_{kind}.tscn": _system(manifest, each, mesh) for kind, each in ready.items()},
    }
