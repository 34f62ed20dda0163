"""The syntax of Godot's text resources and scenes."""

import json


def external(kind: str, file: str, key: str) -> str:
    return f'[ext_resource type="{kind}" path={json.dumps(file, ensure_ascii=False)} id="{key}"]'


def sections(*parts: str) -> str:
    return "\n\n".join(parts) + "\n"
