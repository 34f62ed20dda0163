"""`flipbook farm`: write a bake as a job for an existing scheduler."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from ..errors import FlipbookError, UsageError
from ..files.atomic import UNSEALED, check_ours, stage_sealed
from ..files.transaction import transaction
from ..progress import Progress
from ..spec.names import checked_name, name_from
from ..spec.settings import as_flags
from .requests import Farm

SIGNATURE = "Written by Flipbook"
# Only a PATH is mapped between machines, and its default must be inside the template's folder.
FOLDER = {"type": "PATH", "objectType": "DIRECTORY", "dataFlow": "INOUT", "default": "."}
JOB_TYPE = Path(__file__).with_name("flipbook.js")


def _step_arguments(request: Farm) -> list[str]:
    """What every step is given after its own name."""
    named = {
        "out": request.out.absolute(),
        "cache": request.cache and request.cache.absolute(),
        "scene": request.scene,
        "flipbook": request.flipbook,
        "scripts": request.scripts,
    }
    flags = [f"--{name}={value}" for name, value in named.items() if value]
    if request.all:
        flags.append("--all")
    return [str(request.files[0].absolute()), *flags, *as_flags(request.options)]


def open_job_description(
    name: str, program: str, arguments: list[str], chunks: int
) -> dict[str, Any]:
    """Text that could hold {{ is a parameter's default, which the scheduler never expands."""
    texts = {"Title": f"Flipbook {name}"[:128], "Program": program or "flipbook"}
    out = Path(arguments[1].partition("=")[2]).resolve()

    def mapped(key: str, text: str) -> str:
        """A path that goes by way of the output folder, and so follows it to another machine."""
        path = Path(text).parent.resolve() / Path(text).name
        is_near = path.drive == out.drive
        texts[key] = Path(os.path.relpath(path, out)).as_posix() if is_near else text
        return ("{{Param.Folder}}/" if is_near else "") + f"{{{{Param.{key}}}}}"

    shown = [mapped("Scene", arguments[0]), "--out={{Param.Folder}}"]
    for argument in arguments[2:]:
        flag, equals, value = argument.partition("=")
        if flag == "--cache":
            argument = f"{flag}={mapped('Cache', value)}"
        elif value and not value.replace("-", "").replace(".", "").isalnum():
            texts[key := flag.title().replace("-", "") + "Option"] = value
            argument = f"{flag}{equals}{{{{Param.{key}}}}}"
        shown.append(argument)

    def step(command: str, *more: str, **details: Any) -> dict[str, Any]:
        action = {"command": "{{Param.Program}}", "args": [command, *shown, *more]}
        return {"name": command.title(), **details, "script": {"actions": {"onRun": action}}}

    each_chunk = [{"name": "Chunk", "type": "INT", "range": f"1-{chunks}"}]
    return {
        "description": f"{SIGNATURE}, {UNSEALED}",
        "specificationVersion": "jobtemplate-2023-09",
        "name": "{{Param.Title}}",
        "parameterDefinitions": [
            {"name": "Folder", **FOLDER},
            *({"name": key, "type": "STRING", "default": text} for key, text in texts.items()),
        ],
        "steps": [
            step("prepare"),
            step(
                "render",
                f"--chunk={{{{Task.Param.Chunk}}}}/{chunks}",
                dependencies=[{"dependsOn": "Prepare"}],
                parameterSpace={"taskParameterDefinitions": each_chunk},
            ),
            step("assemble", f"--chunks={chunks}", dependencies=[{"dependsOn": "Render"}]),
        ],
    }


def flamenco_job(name: str, program: str, arguments: list[str], chunks: int) -> dict[str, Any]:
    """The body of a request that submits a job of our type."""
    if braced := [argument for argument in arguments if "{" in argument]:
        raise UsageError(f"Flamenco would read the braces in {braced[0]} as a variable. Rename it.")
    caches = [argument for argument in arguments if argument.startswith("--cache=")]
    return {
        "metadata": {"origin": f"{SIGNATURE}, {UNSEALED}"},
        "name": f"Flipbook {name}",
        "type": JOB_TYPE.stem,
        "priority": 50,
        "submitter_platform": sys.platform.replace("win32", "windows"),
        "settings": {
            "blendfile": arguments[0],
            "out": arguments[1].partition("=")[2],
            "cache": "".join(caches).removeprefix("--cache="),
            "program": program,
            "chunks": chunks,
            "flags": json.dumps([flag for flag in arguments[2:] if flag not in caches]),
        },
    }


def write_job(request: Farm, progress: Progress) -> None:
    (scene,), scheduler = request.files, request.scheduler
    if not scene.is_file():
        raise FlipbookError(f"{scene} does not exist. Give the path of a .blend file.")
    name = checked_name(request.options.get("name") or name_from(request.flipbook or scene.stem))
    build = {"openjd": open_job_description, "flamenco": flamenco_job}[scheduler]
    job = build(name, request.program, _step_arguments(request), request.chunks)
    path = request.out.absolute() / f"{name}.{scheduler}.json"
    files = {path: json.dumps(job, indent=2).encode()}
    if scheduler == "flamenco":
        files[path.with_name(JOB_TYPE.name)] = JOB_TYPE.read_bytes()
    for file in files:
        check_ours(file, SIGNATURE)
    with transaction(path.parent) as changes:
        for file, data in files.items():
            stage_sealed(changes, file, data)
    notes = changes.notes
    lines = [*(f"Wrote {file}" for file in files), *notes]
    progress.send({"event": "done", "message": "\n".join(lines), "job": str(path), "notes": notes})
