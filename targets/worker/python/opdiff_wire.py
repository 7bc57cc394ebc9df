"""The two tables of wire.fbs. A user's interpreter need not have the flatbuffers package."""

from __future__ import annotations

import struct
from typing import NamedTuple, Sequence

READY, LOAD, RUN, DONE, REFUSED, FALLBACK, CRASHED, UNLOAD, REPEAT, MEMORY, RENEW = range(11)
LIMITED = 11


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


# A reply has no model, and its arrays have no names.
_OF_ENVELOPE = struct.pack("<6H", 12, 20, 4, 8, 0, 16)
_OF_ARRAY = struct.pack("<6H", 12, 20, 0, 8, 12, 16)


def _link(out: bytearray, pointer: int) -> None:
    """Points `pointer` at what comes next, placed so that entries after a length are aligned."""
    out += bytes((4 - len(out)) % 8)
    struct.pack_into("<i", out, pointer, len(out) - pointer)


def _add_table(out: bytearray, pointer: int, vtable_bytes: bytes, *numbers: int) -> range:
    """Appends a table with four fields of four bytes, and returns each one's position."""
    out += bytes(len(out) % 2)
    vtable = len(out)
    out += vtable_bytes
    _link(out, pointer)
    start = len(out)
    out += struct.pack("<5i", start - vtable, *numbers)
    return range(start + 4, start + 20, 4)


def _add_vector(out: bytearray, pointer: int, count: int, data: bytes) -> None:
    _link(out, pointer)
    out += struct.pack("<I", count)
    out += data


def encode(kind: int, text: str = "", tensors: Sequence[Array] = ()) -> bytes:
    """A reply, with its length in front."""
    out = bytearray(b"\0\0\0\0OPD1")
    envelope = _add_table(out, 0, _OF_ENVELOPE, kind, 0, 0, 0)
    message = text.encode(errors="replace")
    _add_vector(out, envelope[1], len(message), message)
    _add_vector(out, envelope[3], len(tensors), bytes(4 * len(tensors)))
    pointers = range(len(out) - 4 * len(tensors), len(out), 4)
    for pointer, tensor in zip(pointers, tensors):
        array = _add_table(out, pointer, _OF_ARRAY, 0, tensor.type, 0, 0)
        rank = len(tensor.shape)
        _add_vector(out, array[2], rank, struct.pack(f"<{rank}q", *tensor.shape))
        _add_vector(out, array[3], len(tensor.data), tensor.data)
    return struct.pack("<I", len(out)) + out


PLAIN_DONE = encode(DONE)
