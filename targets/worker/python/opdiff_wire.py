"""The two tables of wire.fbs. A user's interpreter need not have the flatbuffers package."""

from __future__ import annotations

import struct
from typing import NamedTuple, Sequence

READY, LOAD, RUN, DONE, REFUSED, FALLBACK, CRASHED, UNLOAD = range(8)


class Array(NamedTuple):
    name: str
    type: int
    shape: tuple[int, ...]
    data: bytes


class Request(NamedTuple):
    kind: int
    model: bytes
    tensors: list[Array]


def _number(buffer: bytes, at: int, code: str = "<i") -> int:
    return int(struct.unpack_from(code, buffer, at)[0])


class _Table:
    """The table that the offset at `pointer` leads to. An absent field is zero or empty."""

    def __init__(self, buffer: bytes, pointer: int) -> None:
        self.buffer = buffer
        start = pointer + _number(buffer, pointer)
        vtable = start - _number(buffer, start)
        count = _number(buffer, vtable, "<H") // 2 - 2
        offsets = struct.unpack_from(f"<{count}H", buffer, vtable + 4)
        self.fields = {slot: start + offset for slot, offset in enumerate(offsets) if offset}

    def number(self, slot: int) -> int:
        return _number(self.buffer, self.fields[slot]) if slot in self.fields else 0

    def entries(self, slot: int, width: int) -> range:
        if slot not in self.fields:
            return range(0)
        vector = self.fields[slot] + self.number(slot)
        return range(vector + 4, vector + 4 + width * _number(self.buffer, vector), width)

    def data(self, slot: int) -> bytes:
        span = self.entries(slot, 1)
        return self.buffer[span.start : span.stop]


def decode(buffer: bytes) -> Request:
    envelope = _Table(buffer, 0)
    tensors = []
    for pointer in envelope.entries(3, 4):
        array = _Table(buffer, pointer)
        shape = tuple(_number(buffer, at, "<q") for at in array.entries(2, 8))
        tensors.append(Array(array.data(0).decode(), array.number(1), shape, array.data(3)))
    return Request(envelope.number(0), envelope.data(2), tensors)


def _link(out: bytearray, pointer: int) -> None:
    """Points `pointer` at what comes next, placed so that entries after a length are aligned."""
    out += bytes((4 - len(out)) % 8)
    struct.pack_into("<i", out, pointer, len(out) - pointer)


def _add_table(out: bytearray, pointer: int, numbers: dict[int, int]) -> list[int]:
    """Appends a table with the four-byte fields `numbers`, and returns each slot's position."""
    out += bytes(len(out) % 2)
    vtable = len(out)
    out += struct.pack(
        "<6H", 12, 20, *(4 + 4 * slot if slot in numbers else 0 for slot in range(4))
    )
    _link(out, pointer)
    start = len(out)
    out += struct.pack("<5i", start - vtable, *(numbers.get(slot, 0) for slot in range(4)))
    return [start + 4 + 4 * slot for slot in range(4)]


def _add_vector(out: bytearray, pointer: int, count: int, data: bytes) -> None:
    _link(out, pointer)
    out += struct.pack("<I", count)
    out += data


def encode(kind: int, text: str = "", tensors: Sequence[Array] = ()) -> bytes:
    """A reply, with its length in front."""
    out = bytearray(b"\0\0\0\0OPD1")
    envelope = _add_table(out, 0, {0: kind, 1: 0, 3: 0})
    message = text.encode(errors="replace")
    _add_vector(out, envelope[1], len(message), message)
    _add_vector(out, envelope[3], len(tensors), bytes(4 * len(tensors)))
    pointers = range(len(out) - 4 * len(tensors), len(out), 4)
    for pointer, tensor in zip(pointers, tensors):
        array = _add_table(out, pointer, {1: tensor.type, 2: 0, 3: 0})
        rank = len(tensor.shape)
        _add_vector(out, array[2], rank, struct.pack(f"<{rank}q", *tensor.shape))
        _add_vector(out, array[3], len(tensor.data), tensor.data)
    return struct.pack("<I", len(out)) + out
