"""Hold-out faults in Transpose, written without sight of the tester."""

import numpy as np

from ..dtypes import Array
from ..ops.transpose import Transpose
from .registry import fault
from .witness import counting, single

_HALF_WIDTH = {"float64": np.float32, "int64": np.int32, "uint64": np.uint32}


@fault(
    "transpose",
    "unit_axis_reshape",
    "when an axis of length 1 moves, the whole Transpose is taken for a reshape",
    must_name=(
        (
            r"reshape|singleton|\bunit[- ](ax|dim|length|size|extent)|(not|never) (moved|permuted)"
            r"|(length|size|extent|dim\w*)[- ](of |is |=+ ?)?(1|one)\b"
        ),
    ),
    witness=lambda: single("Transpose", counting(1, 2, 3), perm=[2, 1, 0]),
    batch="holdout",
)
class UnitAxisReshape(Transpose):
    def permute(self, data: Array, perm: list[int]) -> Array:
        y = super().permute(data, perm)
        if any(data.shape[axis] == 1 and axis != i for i, axis in enumerate(perm)):
            return data.reshape(y.shape)
        return y


@fault(
    "transpose",
    "wide_types_narrowed",
    "double, int64 and uint64 data pass through the 32-bit type of the same kind",
    must_name=(r"double|(float|fp?|int|\b[iu])64|64[- ]bit|(8|eight)[- ]byte",),
    witness=lambda: single("Transpose", counting(2, 3).astype(np.float64) / 7),
    batch="holdout",
)
class WideTypesNarrowed(Transpose):
    def permute(self, data: Array, perm: list[int]) -> Array:
        if half := _HALF_WIDTH.get(data.dtype.name):
            data = data.astype(half).astype(data.dtype)
        return super().permute(data, perm)
