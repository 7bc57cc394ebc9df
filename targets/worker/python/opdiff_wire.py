"""The two tables of wire.fbs. A user's interpreter need not have the flatbuffers package."""

from __future__ import annotations

import struct
from typing import NamedTuple, Sequence

READY, LOAD, RUN, DONE, REFUSED, FALLBACK, CRASHED, UNLOAD, REPEAT, MEMORY, RENEW = range(11)
LIMITED, CASE, BATCH = 11, 12, 13


class Array(NamedTuple):
    name: str
    type: int
    shape: tuple[int, ...]
    data: bytes


class Request(NamedTuple):
    kind: int
    text: str
    model: bytes
    tensors: list[Array]


_INT = struct.Struct("<i").unpack_from
_VTABLE = struct.Struct("<6H").unpack_from


def _fields(buffer: bytes, pointer: int) -> list[int]:
    """Where the four fields lie, of the table that `pointer` leads to. An absent one is at 0."""
    start = pointer + _INT(buffer, pointer)[0]
    size, _, *offsets = _VTABLE(buffer, start - _INT(buffer, start)[0])
    return [start + at if at and 4 + 2 * slot < size else 0 for slot, at in enumerate(offsets)]


def _vector(buffer: bytes, field: int) -> tuple[int, int]:
    """Where its entries begin, and their number. opdiff writes empty vectors too."""
    start = field + _INT(buffer, field)[0]
    return start + 4, _INT(buffer, start)[0]


def _bytes(buffer: bytes, field: int) -> bytes:
    start, count = _vector(buffer, field)
    return buffer[start : start + count]


def decode(buffer: bytes) -> Request:
    kind, text, model, arrays = _fields(buffer, 0)
    first, count = _vector(buffer, arrays)
    tensors = []
    for pointer in range(first, first + 4 * count, 4):
        name, number, lengths, data = _fields(buffer, pointer)
        start, rank = _vector(buffer, lengths)
        shape = struct.unpack_from(f"<{rank}q", buffer, start)
        element_type = _INT(buffer, number)[0]
        tensors.append(
            Array(_bytes(buffer, name).decode(), element_type, shape, _bytes(buffer, data))
        )
    return Request(
        _INT(buffer, kind)[0], _bytes(buffer, text).decode(), _bytes(buffer, model), tensors
    )


# After the offset of its root, a reply starts with the vtables of its envelope, which has no model,
# and of its arrays, which have no names. Each table has its vtable's distance and four fields.
_VTABLES = struct.pack("<4s12H", b"OPD1", 12, 20, 4, 8, 0, 16, 12, 20, 0, 8, 12, 16)
_ENVELOPE_VTABLE, _ARRAY_VTABLE, _ENVELOPE, _POINTERS = 8, 20, 32, 56


def encode(kind: int, text: str = "", tensors: Sequence[Array] = ()) -> bytes:
    """A reply, with its length in front. An offset counts from its own place."""
    count = len(tensors)
    parts = [b"", bytes(4 * (count % 2))]  # each array starts at a multiple of 8
    end = _POINTERS + 4 * (count + count % 2)
    pointers: list[int] = []
    for _, number, shape, data in tensors:
        pointers.append(end - _POINTERS - 4 * len(pointers))
        rank, size = len(shape), len(data)
        fields = (end - _ARRAY_VTABLE, 0, number, 8, 12 + 8 * rank)
        parts += struct.pack(f"<6i{rank}q4xI", *fields, rank, *shape, size), data, bytes(-size % 8)
        end += 32 + 8 * rank + size + -size % 8
    message = text.encode(errors="replace")
    parts += struct.pack("<I", len(message)), message
    fields = (_ENVELOPE - _ENVELOPE_VTABLE, kind, end - _ENVELOPE - 8, 0, 4)
    length = end + 4 + len(message)
    parts[0] = struct.pack(
        f"<2I28s6i{count}I", length, _ENVELOPE, _VTABLES, *fields, count, *pointers
    )
    return b"".join(parts)


PLAIN_DONE = encode(DONE)
