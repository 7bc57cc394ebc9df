"""Faults in matrix products."""

import numpy as np

from ..dtypes import Array, is_integer, narrow
from ..ops.kernel import Inputs
from ..ops.matmul import Gemm, MatMul, MatMulInteger
from .registry import fault
from .witness import integers, noise, single
from .wording import ignored, never, through_floats


@fault(
    "matmul",
    "column_c_read_as_row",
    "Gemm tells a row C from a column by its size, so a column is read as a row if Y is square",
    must_name=(
        r"\bC\b|bias|input 2",
        r"column|\brows?\b|broadcast|square|shape|transposed",
        never(ignored(r"\bC|bias|input 2")),
    ),
    witness=lambda: single("Gemm", noise(3, 2), noise(2, 3), noise(3, 1)),
    batch="operators",
)
class ColumnCReadAsRow(Gemm):
    def addend(self, c: Array, a: Array, b: Array) -> Array:
        return super().addend(c.ravel() if c.size == b.shape[1] else c, a, b)


@fault(
    "matmul",
    "integers_through_double",
    "an integer MatMul is computed in float64",
    must_name=(through_floats(53),),
    witness=lambda: single("MatMul", integers([[2**53, 1]]), integers([[1], [1]])),
    batch="operators",
)
class IntegersThroughDouble(MatMul):
    def multiply(self, a: Array, b: Array) -> Array:
        if not is_integer(a.dtype):
            return super().multiply(a, b)
        return narrow(super().multiply(a.astype(np.float64), b.astype(np.float64)), a.dtype)


@fault(
    "matmul",
    "pairs_saturate",
    "MatMulInteger of uint8 by int8 adds neighbouring products in int16, where they saturate",
    must_name=(r"saturat|int16|16[- ]bit|overflow|u8s8|\buint8\b.*\bint8\b|\bint8\b.*\buint8\b",),
    witness=lambda: single(
        "MatMulInteger", integers([[255, 255]], "uint8"), integers([[127], [127]], "int8")
    ),
    batch="operators",
)
class PairsSaturate(MatMulInteger):
    def run(self, inputs: Inputs) -> list[Array]:
        (y,) = super().run(inputs)
        if inputs[0].dtype != np.uint8 or inputs[1].dtype != np.int8:
            return [y]
        # The zero points are applied afterwards, so the raw products are what saturates.
        a, b = inputs[0].astype(np.int32), inputs[1].astype(np.int32)
        for k in range(0, a.shape[-1], 2):
            rows = b[k : k + 2] if b.ndim == 1 else b[..., k : k + 2, :]
            pair = self.matmul(a[..., k : k + 2], rows)
            y = y + (np.clip(pair, -(2**15), 2**15 - 1) - pair)
        return [y]
