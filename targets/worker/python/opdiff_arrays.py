"""ONNX's element types as NumPy arrays, and as the packed bytes that runtimes hold."""

from __future__ import annotations

import functools
import importlib
import math
from typing import Any, Sequence

import numpy as np

# By ONNX's number for each. From bfloat16 on, the types come from ml_dtypes.
NAMES = (
    "undefined float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 "
    "uint64 complex64 complex128 bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 "
    "float8_e5m2fnuz uint4 int4 float4_e2m1fn float8_e8m0fnu uint2 int2 float6_e2m3fn float6_e3m2fn"
).split()
NARROW_BITS = {"uint4": 4, "int4": 4, "float4_e2m1fn": 4, "uint2": 2, "int2": 2}
NARROW_BITS.update(float6_e2m3fn=6, float6_e3m2fn=6)


class RawBits(np.void):  # type: ignore[misc]  # as np.record does
    """Stands in for the types of ml_dtypes, which takes most of a second to import."""

    # Set this before the first use, and only if no code needs the values of such elements.
    is_enough = False


@functools.lru_cache(maxsize=None)
def dtype_of(number: int) -> np.dtype[Any]:
    name = NAMES[number]
    if number < NAMES.index("bfloat16"):
        return np.dtype(name)
    if RawBits.is_enough:
        return np.dtype((RawBits, [(name, "V2" if name == "bfloat16" else "V1")]))
    scalar: type[np.generic] = getattr(importlib.import_module("ml_dtypes"), name)
    return np.dtype(scalar)


@functools.lru_cache(maxsize=None)
def _number_of_dtype(dtype: np.dtype[Any]) -> int:
    name = dtype.names[0] if dtype.names and dtype.type is RawBits else dtype.name
    if name not in NAMES:
        raise TypeError(f"an array of {dtype} is not a tensor of an ONNX type")
    return NAMES.index(name)


def number_of(array: np.ndarray) -> int:
    return _number_of_dtype(array.dtype)


def packed_size(number: int, shape: Sequence[int]) -> int:
    bits = NARROW_BITS.get(NAMES[number], 8 * dtype_of(number).itemsize)
    return (math.prod(shape) * bits + 7) // 8


def pack(array: np.ndarray) -> bytes:
    bits = NARROW_BITS.get(NAMES[number_of(array)])
    if bits is None:
        return array.tobytes()
    elements = np.frombuffer(array.tobytes(), np.uint8)[:, None]
    spread = np.unpackbits(elements, axis=1, count=bits, bitorder="little")
    return np.packbits(spread, bitorder="little").tobytes()


def unpack(data: bytes, number: int, shape: Sequence[int]) -> np.ndarray:
    bits = NARROW_BITS.get(NAMES[number])
    if bits is not None:
        spread = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
        elements = spread[: math.prod(shape) * bits].reshape(-1, bits)
        data = np.packbits(elements, axis=1, bitorder="little").tobytes()
    return np.frombuffer(data, dtype_of(number)).reshape(shape)
