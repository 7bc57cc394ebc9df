"""The second hold-out's faults in Transpose, written without sight of the tester."""

import numpy as np

from ..dtypes import Array
from ..ops.transpose import Transpose
from .registry import fault
from .second_holdout_wording import NEAR, absent
from .witness import counting, single
from .wording import IMPRECISE, exceeds, ignored, never

_LAST_TWO = r"(last|inner\w*|trailing) (two|2) (ax|dim)|(two|2) (last|inner\w*|trailing) (ax|dim)"
_SIZE = r"dim|ax[ei]s|length|size|width|height|extent|shape|rows|columns|sides?|\bd\d"


@fault(
    "transpose",
    "default_swaps_last_two",
    "without perm, only the last two axes are swapped, instead of all being reversed",
    must_name=(
        absent(r"\bperm") + r"|default (order|transpose)",
        never(ignored(r"\bperm"), r"identity|unchanged", IMPRECISE),
    ),
    witness=lambda: single("Transpose", counting(2, 3, 4)),
    batch="second_holdout",
)
class DefaultSwapsLastTwo(Transpose):
    def perm(self, rank: int) -> list[int]:
        if self.attribute("perm") is None and rank > 2:
            return [*range(rank - 2), rank - 1, rank - 2]
        return super().perm(rank)


@fault(
    "transpose",
    "two_byte_block_order",
    "when the last axis moves, 16-bit types go in blocks of 4x4, stored with rows 1 and 2 swapped",
    must_name=(
        r"(float|fp?|int|\b[iu])16\b|16[- ]bit|(2|two)[- ]byte|\bhalf\b|(element|item) ?size is 2",
        exceeds(_SIZE, 3)
        + "|"
        + exceeds(r"elements|count|size", 15)
        + r"|4 ?(x|×|by|,) ?4|block|\btil(e|es|ed|ing)\b|vector|simd|(rows|columns).*swap",
        never(IMPRECISE, r"rounded|converted"),
    ),
    witness=lambda: single("Transpose", counting(4, 5).astype(np.float16)),
    batch="second_holdout",
)
class TwoByteBlockOrder(Transpose):
    def permute(self, data: Array, perm: list[int]) -> Array:
        y = super().permute(data, perm)
        if data.itemsize != 2 or not perm or perm[-1] == data.ndim - 1:
            return y
        y = y.copy()
        plane = np.moveaxis(y, perm.index(data.ndim - 1), -2)
        rows, columns = (n // 4 * 4 for n in plane.shape[-2:])
        order = np.arange(rows).reshape(-1, 4)[:, [0, 2, 1, 3]].ravel()
        plane[..., :rows, :columns] = plane[..., order, :columns]
        return y


@fault(
    "transpose",
    "batched_matrix_stride",
    "when perm swaps only the last two axes, the batch stride is rows², not rows times columns",
    must_name=(
        (
            rf"{_LAST_TWO}|batch(ed)? (matri|stride|offset|transpos)|non-?square|not square"
            r"|(?<![\d,] )(?<![\d,])\b0[, ]+(2[, ]+1|1[, ]+3[, ]+2)\b(?![, ]+\d)"
            rf"|(first|leading|outer) (ax|dim){NEAR}(stay|fixed|kept|in place|not move)"
            r"|(keeps|fixes) (the )?(first|leading|outer|axis 0)"
        ),
        never(absent(r"\bperm"), ignored(r"\bperm"), r"wrong shape|invers", IMPRECISE),
    ),
    witness=lambda: single("Transpose", counting(2, 2, 3), perm=[0, 2, 1]),
    batch="second_holdout",
)
class BatchedMatrixStride(Transpose):
    def permute(self, data: Array, perm: list[int]) -> Array:
        rank = data.ndim
        if rank > 2 and data.size and perm == [*range(rank - 2), rank - 1, rank - 2]:
            rows, columns = data.shape[-2:]
            matrix, offset = np.divmod(np.arange(data.size), rows * columns)
            # Wrapping stands in for whatever lies past the buffer.
            data = data.take(matrix * rows * rows + offset, mode="wrap").reshape(data.shape)
        return super().permute(data, perm)
