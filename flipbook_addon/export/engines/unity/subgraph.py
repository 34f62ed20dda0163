"""A Shader Graph sub-graph: one Custom Function node, with a property for each of its controls.

The file is a series of JSON objects that name each other by id. Unity gives what is left out its
default.
"""

import json
import uuid
from collections.abc import Mapping
from typing import Any

from ..templates import stable_hash

IMPORTER = "60072b568d64c40a485e0fc55012dc9f"  # The id of Unity's script that reads such a file.
INPUT, OUTPUT, FRAGMENT_STAGE, SINGLE_PRECISION = 0, 1, 2, 0
Default = float | tuple[float, ...]
Reference = dict[str, str]


def _size(value: Default) -> int:
    return len(value) if isinstance(value, tuple) else 1


def _spelled(value: Default) -> Any:
    return dict(zip("xyzw", value, strict=False)) if isinstance(value, tuple) else float(value)


class _Document:
    def __init__(self, name: str) -> None:
        self.name, self.objects, self.edges = name, list[dict[str, Any]](), list[dict[str, Any]]()

    def add(self, kind: str, key: str, version: int = 0, **fields: Any) -> Reference:
        own = stable_hash(self.name, "subgraph", kind, key)
        head = {"m_SGVersion": version, "m_Type": f"UnityEditor.ShaderGraph.{kind}"}
        self.objects.append(head | {"m_ObjectId": own} | {f"m_{k}": v for k, v in fields.items()})
        return {"m_Id": own}

    def slot(
        self, owner: str, number: int, name: str, side: int, value: Default | str
    ) -> Reference:
        """A text `value` is a texture's id."""
        fields: dict[str, Any] = {
            "Id": number,
            "DisplayName": name,
            "ShaderOutputName": name,
            "SlotType": side,
        }
        fields["StageCapability"] = FRAGMENT_STAGE if side == OUTPUT and owner == "function" else 3
        if isinstance(value, str):
            texture = json.dumps({"texture": {"fileID": 2800000, "guid": value, "type": 3}})
            kind, fields["Texture"] = (
                "Texture2DInput",
                {"m_SerializedTexture": texture, "m_Guid": ""},
            )
        else:
            kind, fields["Value"] = f"Vector{_size(value)}", _spelled(value)
        return self.add(f"{kind}MaterialSlot", f"{owner}/{name}", **fields)

    def node(
        self, kind: str, key: str, place: tuple[int, int], version: int = 0, **fields: Any
    ) -> Reference:
        position = {"serializedVersion": "2", "x": place[0], "y": place[1], "width": 0, "height": 0}
        drawn = {"m_Expanded": True, "m_Position": position}
        return self.add(kind, key, version, Group={"m_Id": ""}, DrawState=drawn, **fields)

    def link(self, source: Reference, output: int, target: Reference, slot: int) -> None:
        ends = {"m_OutputSlot": (source, output), "m_InputSlot": (target, slot)}
        self.edges.append({k: {"m_Node": node, "m_SlotId": n} for k, (node, n) in ends.items()})

    def property(self, name: str, value: Default) -> Reference:
        guid = {"m_GuidSerialized": str(uuid.UUID(stable_hash(self.name, "property", name)))}
        fields = {
            "Guid": guid,
            "Name": name,
            "DefaultReferenceName": f"_{name}",
            "Value": _spelled(value),
        }
        return self.add(f"Internal.Vector{_size(value)}ShaderProperty", name, 1, **fields)


def text(
    name: str,
    function: str,
    textures: Mapping[str, str],
    inputs: Mapping[str, Default],
    outputs: Mapping[str, Default],
) -> str:
    """Return the file. `function` takes the textures, the inputs and the outputs, in that order."""
    made = _Document(name)
    given: dict[str, Default | str] = {**textures, **inputs}
    slots = [made.slot("function", n, key, INPUT, given[key]) for n, key in enumerate(given)]
    slots += [
        made.slot("function", len(given) + n, k, OUTPUT, outputs[k]) for n, k in enumerate(outputs)
    ]
    source = {
        "SourceType": 0,
        "FunctionName": function,
        "FunctionSource": stable_hash(name, "graph"),
    }
    custom = made.node("CustomFunctionNode", "", (0, 0), 1, Name=function, Slots=slots, **source)
    slots = [made.slot("output", n + 1, key, INPUT, outputs[key]) for n, key in enumerate(outputs)]
    result = made.node("SubGraphOutputNode", "", (400, 0), Name="Output", Slots=slots)
    for n in range(len(outputs)):
        made.link(custom, len(given) + n, result, n + 1)
    nodes, properties = [custom, result], []
    for n, (key, value) in enumerate(inputs.items()):
        properties.append(own := made.property(key, value))
        slots = [made.slot("property", 0, key, OUTPUT, value)]
        nodes.append(
            made.node(
                "PropertyNode", key, (-400, 40 * n), Name="Property", Slots=slots, Property=own
            )
        )
        made.link(nodes[-1], 0, custom, len(textures) + n)
    category = made.add("CategoryData", "", Name="", ChildObjectList=properties)
    lists = {
        "Properties": properties,
        "CategoryData": [category],
        "Nodes": nodes,
        "Edges": made.edges,
    }
    made.add(
        "GraphData",
        "",
        3,
        Path="Flipbook",
        GraphPrecision=SINGLE_PRECISION,
        OutputNode=result,
        **lists,
    )
    # The graph comes first, and a blank line ends each object.
    return "".join(json.dumps(each, indent=4) + "\n\n" for each in made.objects[::-1])
