"""Faults in Transpose."""

import numpy as np

from ..dtypes import Array, is_float
from ..ops.transpose import Transpose
from .registry import fault
from .witness import counting, single
from .wording import exceeds


@fault(
    "transpose",
    "high_rank_inverse",
    "at rank >= 5, the data is moved by the inverse of perm",
    must_name=(exceeds(r"rank|dim\w*|axes", 4) + r"|rank[ =]*5|\b5-?D\b|invers",),
    witness=lambda: single("Transpose", counting(2, 3, 2, 3, 2), perm=[1, 2, 3, 4, 0]),
)
class HighRankInverse(Transpose):
    def permute(self, data: Array, perm: list[int]) -> Array:
        y = super().permute(data, perm)
        return data.transpose(np.argsort(perm)).reshape(y.shape) if data.ndim >= 5 else y


@fault(
    "transpose",
    "partial_tile",
    "when the last axis moves and its length > 16, a last partial tile of 16 repeats the first",
    must_name=(
        exceeds(r"dim|axis|length|size|width|extent|shape|\bd\d", 16)
        + r"|(multiple of|divisible by|%|mod) ?16\b|\btil(e|es|ing)\b",
    ),
    witness=lambda: single("Transpose", counting(2, 17)),
)
class PartialTile(Transpose):
    def permute(self, data: Array, perm: list[int]) -> Array:
        if perm and perm[-1] != data.ndim - 1 and data.shape[-1] > 16:
            columns = np.arange(data.shape[-1])
            columns[len(columns) // 16 * 16 :] %= 16
            data = data.take(columns, -1)
        return super().permute(data, perm)


@fault(
    "transpose",
    "negative_zero_lost",
    "floats are added to a zeroed buffer, so negative zero becomes +0",
    must_name=(r"(negative|signed|minus|sign of)[-_ ]zero|(?<![\w.])[-−]0(\.0*)?(?![.\d])",),
    witness=lambda: single("Transpose", -counting(2, 3)),
)
class NegativeZeroLost(Transpose):
    def permute(self, data: Array, perm: list[int]) -> Array:
        y = super().permute(data, perm).copy()
        if is_float(y.dtype):
            y[y.astype(np.float64) == 0] = 0
        return y
