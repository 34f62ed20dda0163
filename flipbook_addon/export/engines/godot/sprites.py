"""Godot's own sprite animation, which shows whole cells."""

import json
from collections.abc import Sequence
from itertools import pairwise

from ..engine import SetMember
from ..templates import Files
from .shaders import template
from .text import external, sections


def _cell(part: SetMember) -> tuple[float, float]:
    (width, height), manifest = part.stored["color"].size, part.manifest
    return width / manifest.columns, height / manifest.rows


def _frames(parts: Sequence[SetMember]) -> str:
    atlases, cells, animations = [], [], []
    for number, part in enumerate(parts):
        manifest, (width, height), frames = part.manifest, _cell(part), []
        atlases.append(external("Texture2D", part.path(manifest.color.file), f"atlas_{number}"))
        lengths = [later - earlier for earlier, later in pairwise(manifest.knots)]
        for index, length in enumerate([*lengths, lengths[-1]][: len(manifest.times)]):
            key, (row, column) = f"cell_{number}_{index}", divmod(index, manifest.columns)
            cells.append(
                f'[sub_resource type="AtlasTexture" id="{key}"]\n'
                f'atlas = ExtResource("atlas_{number}")\n'
                f"region = Rect2({column * width:g}, {row * height:g}, {width:g}, {height:g})"
            )
            frames.append(
                f'{{"duration": {length * manifest.steps:.6f}, "texture": SubResource("{key}")}}'
            )
        animations.append(
            f'{{\n"frames": [{", ".join(frames)}],\n"loop": {json.dumps(bool(manifest.period))},\n'
            f'"name": &{json.dumps(part.label, ensure_ascii=False)},\n'
            f'"speed": {manifest.steps / manifest.seconds:.6f}\n}}'
        )
    resource = f"[resource]\nanimations = [{', '.join(animations)}]"
    return sections('[gd_resource type="SpriteFrames" format=3]', *atlases, *cells, resource)


def _sprite(frames: str, first: SetMember) -> str:
    """Write the sprite's scene. Its origin is the pivot, and a texel is a pixel high."""
    card, (width, height) = first.manifest.card, _cell(first)
    left, top = card.left / card.width * width, -(card.bottom / card.height + 1) * height
    animation = json.dumps(first.label, ensure_ascii=False)
    lines = [
        '[node name="Flipbook" type="AnimatedSprite2D"]',
        f"scale = Vector2({card.width / width / (card.height / height):.6f}, 1)",
        'sprite_frames = ExtResource("frames")',
        f"animation = &{animation}",
        f"autoplay = {animation}",
        "centered = false",
        f"offset = Vector2({left:.4f}, {top:.4f})",
    ]
    resources = [external("SpriteFrames", frames, "frames")]
    if first.manifest.color.alpha != "straight":
        code = json.dumps(template("sprite.gdshader"), ensure_ascii=False)
        resources.append(f'[sub_resource type="Shader" id="shader"]\ncode = {code}')
        resources.append(
            '[sub_resource type="ShaderMaterial" id="blend"]\nshader = SubResource("shader")'
        )
        lines.append('material = SubResource("blend")')
    return sections("[gd_scene format=3]", *resources, "\n".join(lines))


def files(name: str, parts: Sequence[SetMember]) -> Files:
    """One animation for each of `parts`, which share a window."""
    frames = f"{name}_frames.tres"
    return {frames: _frames(parts), f"{name}_sprite.tscn": _sprite(frames, parts[0])}
