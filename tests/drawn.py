"""Frames with known motion, drawn from formulas, and a way to pack them."""

from pathlib import Path

import numpy as np
from books import write_png
from reference import Book, save_frame

from flipbook_addon import cli


def disc(x, y, radius=10, size=(64, 64), color=(0.9, 0.5, 0.2), turn=0.0, plain=False):
    """A premultiplied disc centered on (x, y), with a pattern that moves and turns with it."""
    rows, columns = np.indices(size[::-1]) + 0.5
    across, down = columns - x, rows - y
    alpha = np.clip(radius + 0.5 - np.hypot(across, down), 0, 1)
    u, v = (across * np.cos(a) + down * np.sin(a) for a in (turn, turn + np.pi / 2))
    shade = (
        np.ones_like(u) if plain else 0.6 + 0.4 * np.sin(5 * u / radius) * np.cos(4 * v / radius)
    )
    return np.dstack([(shade * alpha)[..., None] * color, alpha]).astype(np.float32)


def crossing(time, size=(64, 64)):
    """Two turning discs on curved paths, one passing over the other, for times 0 to 1."""
    front = disc(14 + 36 * time, 26 + 10 * np.sin(4 * time), 10, size, turn=3 * time)
    back = disc(50 - 36 * time, 38 - 8 * time**2, 11, size, (0.2, 0.5, 0.9), -2 * time)
    return front + back * (1 - front[..., 3:])


def write_sequence(folder, frames, first=1, pattern="fx_{:04}.png", step=1):
    folder.mkdir(parents=True, exist_ok=True)
    for index, frame in enumerate(frames):
        save_frame(folder / pattern.format(first + index * step), frame)
    return folder


def command(*words, **options):
    """Run the command line in this process. Return its exit code and its events."""
    events = []
    code = cli.run([*map(str, words), *flags(options)], events.append)
    return code, events


def flags(options):
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]


def pack(source, out, **options):
    code, events = command("pack", source, out=out, **options)
    assert code == 0, events[-1]
    book = Book(events[-1]["manifest"])
    book.report = events[-1]["message"]
    return book


def refusal(*words, **options):
    """The one message of a command that must fail."""
    code, events = command(*words, **options)
    (error,) = [event["message"] for event in events if event["event"] == "error"]
    assert code in (1, 2)
    assert "report it" not in error
    return error


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def foreign_pair(folder, signs, strength):
    """Another tool's sheets. `signs` are what red and green mean, as x right and y down."""

    def truth(index):
        return disc(18 + 4 * index, 42 - 3 * index, 12)

    color, motion = folder / "spin_4x2.png", folder / "spin_motion.png"
    save_frame(color, np.vstack([np.hstack([truth(4 * r + c) for c in range(4)]) for r in (0, 1)]))
    stored = np.array([4, -3]) / 64 / strength * signs / 2 + 0.5
    write_png(motion, np.full((64, 128, 3), (*stored, 0)))
    return color, motion, truth


def export(book, engine):
    code, events = command("export", book.path, engine=engine)
    assert code == 0, events[-1]
    return Path(events[-1]["engine_folder"])
