"""A stand-in for Unreal's `unreal` module, which allows only what a version's own stub declares.

Every class, enum member, method, argument and editor property is looked up in `unreal-stub`. What
the calls do is ours: assets are kept in a dictionary, and a material is a list of links.
"""

import ast
import inspect
import os
import re
import runpy
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import cv2

VERSIONS = "5.4", "5.5", "5.6"
PLAIN = {"bool": bool, "str": str, "Name": str, "Text": str, "float": int | float, "int": int}
PLAIN |= {"int32": int, "double": int | float}
# The inputs of each node that we use, from the engine's source. An empty name is the first.
PINS = {
    "Multiply": "A B",
    "Subtract": "A B",
    "AppendVector": "A B",
    "DepthFade": "Opacity FadeDistance",
}

# What a node gives, where that is not three floats.
TYPES = {
    "float": "ScalarParameter Time ParticleRelativeTime ParticleRandom PixelDepth",
    "float2": "TextureCoordinate",
    "float4": "AppendVector",
    "Texture2D": "TextureObjectParameter",
}


class Stub:
    def __init__(self, version):
        path = Path(os.environ["UNREAL_STUBS"].split(os.pathsep)[VERSIONS.index(version)])
        self.text = (path / "unreal/unreal.py").read_text("utf-8-sig", errors="replace")
        starts = list(re.finditer(r"^(?:class|def) (\w+)", self.text, re.MULTILINE))
        ends = [*(each.start() for each in starts[1:]), None]
        self.spans = {
            each[1]: slice(each.start(), end) for each, end in zip(starts, ends, strict=True)
        }
        self.parsed = cache(lambda name: ast.parse(self.text[self.spans[name]]).body[0])

    def lineage(self, name):
        bases = [b.id for b in self.parsed(name).bases if getattr(b, "id", "") in self.spans]
        return [name, *(self.lineage(bases[0]) if bases else ())]

    def members(self, name, member):
        return [
            each
            for kind in self.lineage(name)
            for each in self.parsed(kind).body
            if member
            == (getattr(each, "name", None) or getattr(getattr(each, "target", None), "id", None))
        ]

    def editor_property(self, name, key):
        """Its type, and whether it can be written."""
        found = re.search(rf"- ``{key}`` \((.*?)\):\s+\[Read-(\w+)\]", self.text[self.spans[name]])
        assert found, f"{name} has no editor property {key}"
        return found[1], found[2] == "Write"


stub_of = cache(Stub)


class Thing:
    """A class, an instance of it, or a member of an enum."""

    def __init__(self, editor, kind, name="", is_class=False):
        self.__dict__.update(
            editor=editor, kind=kind, _name=name, is_class=is_class, own={}, links={}, tags={}
        )

    def __repr__(self):
        return f"{self.kind}.{self._name}"

    def __instancecheck__(self, other):
        return type(other) is Thing and self.kind in self.editor.stub.lineage(other.kind)

    def __call__(self, *values):
        made = Thing(self.editor, self.kind)
        made.own["given"] = self.editor.bound(
            self.editor.stub.members(self.kind, "__init__")[0], values
        )
        return made

    def __getattr__(self, key):
        if not (found := self.editor.stub.members(self.kind, key)):
            raise AttributeError(f"{self.kind} has no {key}")
        if isinstance(found[0], ast.AnnAssign):
            return self.editor.enum_member(self.kind, key)
        marks = {ast.unparse(each) for each in found[0].decorator_list}
        assert not self.is_class or "classmethod" in marks, f"{self.kind}.{key} needs an instance"
        if "property" in marks:
            return self.own[key]
        return lambda *values: self.editor.call(found[0], self, values)

    def __setattr__(self, key, value):
        assert len(self.editor.stub.members(self.kind, key)) == 2, (
            f"{self.kind}.{key} cannot be set"
        )
        self.editor.set_editor_property(self, key, value)


class Editor:
    """Its methods that are named as Unreal's stand for those. Any other does nothing."""

    def __init__(self, version, draws=None):
        self.version, self.stub, self.draws = version, stub_of(version), draws
        self.assets, self.history, self.fails_to_connect, self.phase = {}, [], "", None
        self.enum_member = cache(lambda kind, key: Thing(self, kind, key))

    def run(self, script):
        editor = self

        class Module:
            def __getattr__(self, name):
                if name not in editor.stub.spans:
                    raise AttributeError(f"unreal has no {name}")
                if isinstance(found := editor.stub.parsed(name), ast.ClassDef):
                    return Thing(editor, name, is_class=True)
                return lambda *values: editor.call(found, None, values)

        with patch.dict(sys.modules, unreal=Module()):
            runpy.run_path(str(script))

    def check(self, value, kind):
        if inner := re.fullmatch(r"Array\[(.*)\]", kind):
            assert isinstance(value, list), (value, kind)
            for each in value:
                self.check(each, inner[1])
        elif kind in PLAIN:
            assert isinstance(value, PLAIN[kind]), (value, kind)
        elif kind in ("Class", "type(Class)"):
            assert value.is_class
        elif kind in self.stub.spans:
            assert isinstance(value, Thing(self, kind)) and not value.is_class, (value, kind)

    def bound(self, declared, values):
        wanted = [each for each in declared.args.args if each.arg not in ("self", "cls")]
        assert len(wanted) - len(declared.args.defaults) <= len(values) <= len(wanted), (
            declared.name
        )
        for value, each in zip(values, wanted, strict=False):
            self.check(value, ast.unparse(each.annotation))
        return values

    def call(self, declared, owner, values):
        self.bound(declared, values)
        self.history.append((declared.name, *values))
        if own := getattr(self, declared.name, None):
            return own(*[owner] * ("owner" in inspect.signature(own).parameters), *values)
        result = ast.unparse(declared.returns)
        return Thing(self, result) if result in self.stub.spans else None

    def said(self, *levels):
        return [entry[1] for entry in self.history if entry[0] in levels]

    def set_editor_property(self, owner, key, value):
        kind, is_writable = self.stub.editor_property(owner.kind, key)
        assert is_writable, key
        self.check(value, kind)
        owner.own[key] = value

    def get_editor_property(self, owner, key):
        kind, _ = self.stub.editor_property(owner.kind, key)
        return owner.own.get(key, 0 if kind in PLAIN else None)

    def get_engine_version(self):
        return f"{self.version}.1-123+++UE5+Release-{self.version}"

    def get_editor_subsystem(self, kind):
        return Thing(self, kind.kind)

    get_engine_subsystem = get_editor_subsystem

    def k2_gather_subobject_data_for_blueprint(self, blueprint):
        return [Thing(self, "SubobjectDataHandle")]

    def add_new_subobject(self, params):
        _, kind, blueprint = params.own["given"]
        handle = Thing(self, "SubobjectDataHandle")
        handle.own["part"] = blueprint.links[kind.kind] = Thing(self, kind.kind)
        return handle, ""

    def get_data(self, handle):
        data = Thing(self, "SubobjectData")
        data.own.update(handle.own)
        return data

    def get_object(self, data):
        return data.own["part"]

    def get_name(self, owner):
        return owner._name

    def import_asset_tasks(self, tasks):
        for task in tasks:
            kind = "StaticMesh" if task.filename.endswith(".obj") else "Texture2D"
            path = f"{task.destination_path}/{task.destination_name}"
            assert Path(task.filename).is_file()
            self.assets.setdefault(path, Thing(self, kind, task.destination_name)).own["file"] = (
                task.filename
            )

    def blueprint_get_size_x(self, owner):
        return cv2.imread(owner.own["file"]).shape[1] >> owner.own.get("lod_bias", 0)

    def blueprint_get_size_y(self, owner):
        return cv2.imread(owner.own["file"]).shape[0] >> owner.own.get("lod_bias", 0)

    def create_asset(self, name, folder, kind, factory):
        assert f"{folder}/{name}" not in self.assets
        return self.assets.setdefault(f"{folder}/{name}", Thing(self, kind.kind, name))

    def load_asset(self, path):
        return self.assets.get(path)

    def does_asset_exist(self, path):
        return path in self.assets

    def delete_loaded_asset(self, asset):
        self.assets = {path: each for path, each in self.assets.items() if each is not asset}

    def set_metadata_tag(self, asset, tag, value):
        asset.tags[tag] = value

    def get_metadata_tag(self, asset, tag):
        return asset.tags.get(tag, "")

    def create_material_expression(self, material, kind):
        return Thing(self, kind.kind)

    def create_material_expression_in_function(self, function, kind):
        made = function.links[len(function.links)] = Thing(self, kind.kind)
        return made

    def delete_all_material_expressions_in_function(self, function):
        function.links.clear()

    def connect_material_expressions(self, source, output, target, pin):
        pins = ["", *PINS.get(target.kind.removeprefix("MaterialExpression"), "").split()]
        pins += [each.own["input_name"] for each in target.own.get("inputs", ())]
        more = [each.own["output_name"] for each in source.own.get("additional_outputs", ())]
        more += source.own.get("param_names", ())
        target.links[pin], target.own[f"from {pin}"] = source, output
        return (
            pin in pins and output in ("", "A", *more) and (not pin or pin != self.fails_to_connect)
        )

    def connect_material_property(self, source, output, target):
        (material, *_) = (
            e[1] for e in reversed(self.history) if e[0] == "create_material_expression"
        )
        material.links[target._name] = source
        return True

    def get_material_property_input_node(self, material, output):
        return material.links.get(output._name)

    def get_inputs_for_material_expression(self, material, node):
        return list(node.links.values())

    def set_material_instance_parent(self, instance, parent):
        instance.own["parent"] = parent

    def set_material_instance_scalar_parameter_value(self, instance, name, value):
        assert name in parameters_of(instance.own["parent"]), name
        instance.own[name] = value

    def create_dynamic_material_instance(self, world, parent):
        made = Thing(self, "MaterialInstanceDynamic")
        made.own["parent"] = parent
        return made

    def set_scalar_parameter_value(self, name, value):
        self.phase = value if name == "Phase" else self.phase

    def read_render_target_raw(self, world, target, normalizes):
        assert not normalizes
        return [
            SimpleNamespace(r=r, g=g, b=b)
            for r, g, b in self.draws(self.phase).reshape(-1, 3).tolist()
        ]


def upstream(node):
    return {node, *(each for source in node.links.values() for each in upstream(source))}


def parameters_of(material):
    return {node.own.get("parameter_name") for node in upstream(material)}


def _type_of(node, output):
    kind = node.kind.removeprefix("MaterialExpression")
    if kind == "Custom":
        more = {each.own["output_name"]: each for each in node.own["additional_outputs"]}
        return "float" + more.get(output, node).own["output_type"]._name[-1].strip("1")
    if kind == "FunctionInput":
        return "float" + node.own["input_type"]._name[-1].strip("R")
    return next((name for name, kinds in TYPES.items() if kind in kinds.split()), "float3")


def as_function(node, name):
    """A Custom node as Unreal's translator declares it."""
    parameters = []
    for pin, source in node.links.items():
        parameters.append(f"{(kind := _type_of(source, node.own[f'from {pin}']))} {pin}")
        parameters += [f"SamplerState {pin}Sampler"] * (kind == "Texture2D")
    more = (each.own["output_name"] for each in node.own["additional_outputs"])
    parameters += [f"inout {_type_of(node, each)} {each}" for each in more]
    return f"{_type_of(node, '')} {name}({', '.join(parameters)}) {{\n{node.own['code']}\n}}\n"
