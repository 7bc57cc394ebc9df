"""Moving between a tensor's storage type and the type that it is computed in."""

from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
DType = np.dtype[Any]


def is_integer(dtype: DType) -> bool:
    # By name, because ml_dtypes' int4 and int2 are outside NumPy's hierarchy.
    return dtype.name.startswith(("int", "uint"))


def is_float(dtype: DType) -> bool:
    return "float" in dtype.name


def limits(dtype: DType) -> tuple[float, float]:
    """The least and the greatest value of a type. For floats they are infinite."""
    if is_integer(dtype):
        info = ml_dtypes.iinfo(dtype)  # type: ignore[no-untyped-call]
        return int(info.min), int(info.max)
    return (-np.inf, np.inf) if is_float(dtype) else (False, True)


def as_real(x: Array) -> Array:
    """Widens floats, and turns integers into long doubles, which hold all 64 bits."""
    return widen(x) if is_float(x.dtype) else x.astype(np.longdouble)


def widen(x: Array) -> Array:
    """Floats narrower than float32 become float32; everything else is unchanged."""
    return x.astype(np.float32) if x.itemsize < 4 and is_float(x.dtype) else x


def narrow(x: Array, dtype: DType) -> Array:
    """Rounds floats to `dtype`, ties to even. Integer types saturate."""
    if not is_integer(dtype):
        return x.astype(dtype, copy=False)
    lowest, highest = limits(dtype)
    rounded = np.rint(x.astype(np.float64))
    result = np.array(np.clip(rounded, float(lowest), float(highest))).astype(dtype)
    # The largest 64-bit integers round up in float64, and would wrap in the cast.
    result[rounded >= float(highest)] = highest
    return result
