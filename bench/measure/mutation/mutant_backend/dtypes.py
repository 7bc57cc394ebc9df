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


def widen(x: Array) -> Array:
    """Floats narrower than float32 become float32; everything else is unchanged."""
    return x.astype(np.float32) if x.itemsize < 4 and is_float(x.dtype) else x


def narrow(x: Array, dtype: DType) -> Array:
    """Rounds floats to `dtype`, ties to even. Integer types saturate."""
    if not is_integer(dtype):
        return x.astype(dtype, copy=False)
    limits = ml_dtypes.iinfo(dtype)  # type: ignore[no-untyped-call]
    rounded = np.rint(x.astype(np.float64))
    result = np.array(np.clip(rounded, float(limits.min), float(limits.max))).astype(dtype)
    # The largest 64-bit integers round up in float64, and would wrap in the cast.
    result[rounded >= float(limits.max)] = limits.max
    return result
