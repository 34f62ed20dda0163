"""A hash of all that an uncompressed .blend stores, less what changes from one session to the next.

A .blend is a dump of memory, with a catalog that describes its structs. Every byte counts here,
known to us or not, except addresses and run-time fields. A field that is wrongly kept costs a
re-render. One that is wrongly dropped would give stale renders, so only those that are known to
be of no effect are named below.
"""

import hashlib
import math
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

NOT_DATA = {b"REND", b"TEST", b"GLOB", b"USER", b"DNA1", b"ENDB"}
RUN_TIME_FIELDS = re.compile(
    r"_pad.*|runtime.*|.*session_uu?id|us|icon_id|recalc(_.*)?|changed_timestamp|filepath_abs"
)
RUN_TIME_STRUCTS = re.compile(r".*Runtime.*|SessionUID|CustomData_MeshMasks")
SHORTEST_TEXT = 64  # Shorter arrays of characters may hold numbers.


class Block(NamedTuple):
    code: bytes
    kind: int
    address: int
    data: Any  # (bytes,)


class StructLayout(NamedTuple):
    keep: Any  # (bytes,): 1 where the struct holds data.
    pointers: list[int]  # Offsets.
    lists: list[int]  # Offsets of the pointers that lead to more pointers.
    texts: list[slice]  # What follows the end of a text is left over from earlier ones.


def _blocks(file: Any) -> Iterator[Block]:
    is_wide = bytes(file[7:9]).isdigit()  # Blender 5 has a longer header, and 64-bit lengths.
    head, place = (struct.Struct("<4siQqq"), 17) if is_wide else (struct.Struct("<4siQii"), 12)
    while place + head.size <= len(file):
        code, first, address, second, _ = head.unpack_from(file, place)
        kind, length = (first, second) if is_wide else (second, first)
        place += head.size + length
        yield Block(code, kind, address, file[place - length : place])


class Catalog:
    def __init__(self, data: bytes) -> None:
        self._data, self._place = data, 4
        self.names, self.types = self._texts(), self._texts()
        self._tag()
        self.sizes = self._shorts(len(self.types))
        self.structs = []
        for _ in range(self._count()):
            kind, count = self._shorts(2)
            self.structs.append((kind, self._shorts(2 * count)))
        self._by_type = {kind: index for index, (kind, _) in enumerate(self.structs)}
        self._layouts: dict[int, StructLayout] = {}

    def _tag(self) -> None:
        self._place += -self._place % 4 + 4

    def _count(self) -> int:
        self._tag()
        low, high = self._shorts(2)
        return low + (high << 16)

    def _shorts(self, count: int) -> tuple[int, ...]:
        self._place += 2 * count
        return struct.unpack_from(f"<{count}H", self._data, self._place - 2 * count)

    def _texts(self) -> list[str]:
        count = self._count()
        texts = self._data[self._place :].split(b"\0", count)[:count]
        self._place += sum(map(len, texts)) + count
        return [text.decode() for text in texts]

    def layout(self, index: int) -> StructLayout:
        if index not in self._layouts:
            self._layouts[index] = self._lay_out(*self.structs[index])
        return self._layouts[index]

    def _lay_out(self, own: int, fields: tuple[int, ...]) -> StructLayout:
        layout, offset = StructLayout(np.zeros(self.sizes[own], np.uint8), [], [], []), 0
        for kind, name in zip(fields[::2], map(self.names.__getitem__, fields[1::2]), strict=True):
            count = math.prod(map(int, re.findall(r"\[(\d+)", name)))
            size = 8 if "*" in name else self.sizes[kind]
            starts, offset = range(offset, offset + size * count, size), offset + size * count
            word = re.findall(r"\w+", name)[0]
            if RUN_TIME_FIELDS.fullmatch(word) or RUN_TIME_STRUCTS.fullmatch(self.types[kind]):
                continue
            if "*" in name:
                layout.pointers.extend(starts)
                layout.lists.extend(starts if "**" in name else ())
            elif kind in self._by_type:
                inner = self.layout(self._by_type[kind])
                layout.keep[starts.start : offset] = np.tile(inner.keep, count)
                layout.pointers.extend(s + at for s in starts for at in inner.pointers)
                layout.lists.extend(s + at for s in starts for at in inner.lists)
                layout.texts.extend(
                    slice(s + t.start, s + t.stop) for s in starts for t in inner.texts
                )
            else:
                layout.keep[starts.start : offset] = 1
                if self.types[kind] == "char" and count >= SHORTEST_TEXT and name.count("[") == 1:
                    layout.texts.append(slice(starts.start, offset))
        return layout


def _addresses(rows: Any, offsets: list[int]) -> list[int]:
    columns = (np.array(offsets, np.intp)[:, None] + np.arange(8)).ravel()
    return np.frombuffer(rows[:, columns].tobytes(), "<u8").tolist()


def stable_parts(file: Any) -> Iterator[tuple[Block, bytes]]:
    """Each block, and its bytes with every pointer turned into the place of its target."""
    blocks = list(_blocks(file))
    catalog = Catalog(next(block.data for block in blocks if block.code == b"DNA1").tobytes())
    # Each data-block is followed by its own parts, whose addresses mean nothing outside it.
    families: list[list[Block]] = []
    for block in (block for block in blocks if block.code not in NOT_DATA):
        if block.code != b"DATA":
            families.append([])
        families[-1].append(block)
    heads = {family[0].address: -place for place, family in enumerate(families, start=1)}
    for family in families:
        places = {block.address: place for place, block in enumerate(family, start=1)}
        lists: set[int] = set()
        for block in family:
            data, targets = block.data, []
            if block.kind:
                layout = catalog.layout(block.kind)
                rows = data.reshape(-1, len(layout.keep))
                data, targets = rows * layout.keep, _addresses(rows, layout.pointers)
                for text in layout.texts:
                    data[:, text] *= np.logical_and.accumulate(data[:, text] != 0, axis=1)
                lists.update(_addresses(rows, layout.lists))
            elif block.address in lists:
                data, targets = data[:0], np.frombuffer(data.tobytes(), "<u8").tolist()
            links = [places.get(target) or heads.get(target, 0) for target in targets]
            yield block, data.tobytes() + np.array(links, "<i8").tobytes()


def blend_digest(path: Path) -> str:
    total = hashlib.sha256()
    for block, part in stable_parts(np.asarray(np.memmap(path, np.uint8, "r"))):
        total.update(struct.pack("<4sqq", block.code, block.kind, len(part)))
        total.update(part)
    return total.hexdigest()
