"""`--output sequence`: every frame as its own image, for film and video."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..atlas.emptiness import EmptyFlipbook
from ..atlas.passes import Layers
from ..atlas.timeline import Timeline
from ..files.images import write_texture
from ..files.publishing import Destination
from ..files.transaction import transaction
from ..imaging.arrays import LazyImage, Store
from ..imaging.grid import Grid
from ..imaging.parallel import parallel_map
from ..imaging.texels import encode_frame
from ..imaging.window import visible
from ..progress import Done, Progress
from ..sources.protocol import Footage
from ..spec import frame_list
from ..spec.frame_list import FrameList
from ..spec.job import Job
from ..spec.manifest import PassEntry
from ..spec.names import texture_name


@dataclass(frozen=True)
class Film:
    job: Job
    destination: Destination

    def _folder(self, kind: str) -> str:
        stem = self.job.name if kind == "color" else texture_name(self.job.name, kind, "")
        return stem + frame_list.FOLDER_ENDING

    def _file(self, kind: str, time: float) -> str:
        stem = self._folder(kind).removesuffix(frame_list.FOLDER_ENDING)
        return f"{self._folder(kind)}/{stem}_{round(time):04}{self.job.encoding.file_format.suffix}"

    def _files(self, times: Iterable[float]) -> list[str]:
        return [
            self._file(k, time) for time in times for k in ("color", *self.job.encoding.pass_kinds)
        ]

    def check(self, footage: Footage) -> None:
        numbers = range(round(footage.first), round(footage.last) + 1, round(footage.spacing))
        self.destination.check(self._files(numbers))

    def _earlier_ranges(self, names: list[str]) -> dict[str, PassEntry]:
        """The earlier record's passes, if some of its frames stay and must share their ranges."""
        if not self.destination.manifest.exists():
            return {}
        earlier = frame_list.read_frame_list(self.destination.manifest)
        suffix = Path(names[0]).suffix
        stay = any(name.endswith(suffix) for name in earlier.files.keys() - set(names))
        return dict(earlier.passes) if stay else {}

    def write(self, timeline: Timeline, scratch: Path, store: Store, progress: Progress) -> Done:
        encoding, plan, footage = self.job.encoding, timeline.plan, timeline.shots.footage
        names = self._files(times := plan.times)
        for folder in {(scratch / name).parent for name in names}:
            folder.mkdir()

        def write_color(index: int) -> tuple[bool, dict[str, LazyImage]]:
            layers = dict(timeline.cell(index))
            frame = layers.pop("color")
            stored = encode_frame(
                frame, encoding.file_format.texel_type, straight=encoding.straight
            )
            write_texture(scratch / self._file("color", times[index]), stored)
            return bool(visible(frame).any()), {k: store(layer) for k, layer in layers.items()}

        written = parallel_map(
            write_color, range(len(times)), progress.stage("Writing", len(times))
        )
        if not any(shows for shows, _ in written):
            raise EmptyFlipbook(footage)
        layers = Layers(
            [each for _, each in written], plan.cell, Grid(1, 1), encoding, keeps_depth=True
        )
        passes, stems = self._earlier_ranges(names), {name.rpartition(".")[0] for name in names}
        for kind in encoding.pass_kinds:
            if kind not in passes or kind == "normal":
                passes[kind] = layers.entry(kind, self._folder(kind))
            _write_pass(layers, kind, passes[kind], [scratch / self._file(kind, t) for t in times])

        def stays(name: str) -> bool:
            """Frames outside this range do, unless this is the same frame in another format."""
            return name.rpartition(".")[0] not in stems

        with transaction(self.destination.root) as changes:
            record, notes = FrameList(footage.fps, encoding.alpha, passes), changes.notes
            self.destination.stage(changes, record, scratch, stays=stays)
        folder = self.destination.folder / self._folder("color")
        lines = [f"Wrote {len(times)} frames to {folder}", *notes]
        if blur := self.job.members[0].layout.blur:
            degrees = footage.shutter(blur.shutter)
            lines.append(
                f"The shutter was open for {degrees:g} degrees of a frame:"
                f" {1000 * degrees / 360 / footage.fps:.3g} ms."
            )
        return {"event": "done", "message": "\n".join(lines), "frames": str(folder), "notes": notes}


def _write_pass(layers: Layers, kind: str, entry: PassEntry, paths: list[Path]) -> None:
    encode = layers.encoder(kind, entry)
    parallel_map(
        lambda pair: write_texture(pair[0], encode(pair[1])), zip(paths, layers.cells, strict=True)
    )
