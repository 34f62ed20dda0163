"""`--output sequence`: every frame as its own image, for film and video."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ..atlas.emptiness import EmptyFlipbook
from ..atlas.passes import Layers
from ..atlas.timeline import Timeline
from ..files.images import write_texture
from ..files.publishing import Destination
from ..files.spool import Spool
from ..imaging.arrays import LazyImage
from ..imaging.parallel import parallel_map
from ..imaging.texels import encode_frame
from ..imaging.window import visible
from ..progress import Done, Progress
from ..scratch import scratch_folder
from ..spec import frame_list, textures
from ..spec.frame_list import FrameList
from ..spec.manifest import PassEntry
from ..spec.names import name_from
from ..spec.settings import Settings


def _stem(settings: Settings, kind: str) -> str:
    return settings.name if kind == "color" else f"{settings.name}_{name_from(kind)[:64]}"


def _folder(settings: Settings, kind: str) -> str:
    return _stem(settings, kind) + frame_list.FOLDER_ENDING


def _file(settings: Settings, kind: str, time: float) -> str:
    name = f"{_stem(settings, kind)}_{round(time):04}{settings.file_format.suffix}"
    return f"{_folder(settings, kind)}/{name}"


def file_names(settings: Settings, times: Iterable[float]) -> list[str]:
    kinds = ["color", *textures.pass_kinds(settings)]
    return [_file(settings, kind, time) for time in times for kind in kinds]


def _alpha(settings: Settings) -> str:
    """Every program that reads an EXR takes it to be premultiplied."""
    by_custom = settings.file_format.keeps_scene_light and "alpha" not in settings.asked
    return "premultiplied" if by_custom else settings.alpha


def _earlier_ranges(destination: Destination, settings: Settings, names: list[str]) -> FrameList:
    """The earlier record, if some of its frames stay and so must share the passes' ranges."""
    if destination.manifest.exists():
        earlier = frame_list.read_frame_list(destination.manifest)
        if any(
            name.endswith(settings.file_format.suffix) for name in earlier.files.keys() - set(names)
        ):
            return earlier
    return FrameList(0)


def write(timeline: Timeline, destination: Destination, progress: Progress) -> Done:
    settings, times, alpha = timeline.settings, timeline.plan.times, _alpha(timeline.settings)
    names = file_names(settings, times)
    with scratch_folder() as scratch, Spool() as store:
        for folder in {(scratch / name).parent for name in names}:
            folder.mkdir()

        def write_color(index: int) -> tuple[bool, dict[str, LazyImage]]:
            layers = dict(timeline.cell(index))
            frame = layers.pop("color")
            stored = encode_frame(
                frame, settings.file_format.texel_type, straight=alpha == "straight"
            )
            write_texture(scratch / _file(settings, "color", times[index]), stored)
            return bool(visible(frame).any()), {k: store(layer) for k, layer in layers.items()}

        written = parallel_map(
            write_color, range(len(times)), progress.stage("Writing", len(times))
        )
        if not any(shows for shows, _ in written):
            raise EmptyFlipbook(timeline.footage)
        layers = Layers([layers for _, layers in written], timeline.plan.cell, settings)
        passes = dict(_earlier_ranges(destination, settings, names).passes)
        for kind in textures.pass_kinds(settings):
            if kind not in passes or kind == "normal":
                passes[kind] = layers.entry(kind, _folder(settings, kind))
            _write_pass(
                layers, kind, passes[kind], [scratch / _file(settings, kind, t) for t in times]
            )

        def stays(name: str) -> bool:
            """Frames outside this range do, unless this is the same frame in another format."""
            return name.rpartition(".")[0] not in stems

        stems = {name.rpartition(".")[0] for name in names}
        record = FrameList(timeline.footage.fps, alpha, passes)
        notes = destination.publish(record, scratch, stays=stays)
    folder = destination.folder / _folder(settings, "color")
    lines = [f"Wrote {len(times)} frames to {folder}", *notes]
    if settings.blur != "none":
        degrees, seconds = settings.shutter, settings.shutter / 360 / timeline.footage.fps
        lines.append(
            f"The shutter was open for {degrees:g} degrees of a frame: {1000 * seconds:.3g} ms."
        )
    return {"event": "done", "message": "\n".join(lines), "frames": str(folder), "notes": notes}


def _write_pass(layers: Layers, kind: str, entry: PassEntry, paths: list[Path]) -> None:
    encode = layers.encoder(kind, entry)
    parallel_map(
        lambda pair: write_texture(pair[0], encode(pair[1])), zip(paths, layers.cells, strict=True)
    )
