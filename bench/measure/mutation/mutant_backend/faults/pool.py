"""Faults in poolings."""

from collections.abc import Sequence

import numpy as np

from ..dtypes import Array, is_float
from ..ops.pool import AveragePool, MaxPool
from ..ops.window import Axis
from .registry import fault
from .witness import counting, noise, single
from .wording import BATCHED, ignored, never


@fault(
    "pool",
    "average_counts_overhang",
    "with count_include_pad, the cells that ceil_mode adds beyond the padding are counted too",
    must_name=(r"ceil", r"count|divi", never(ignored("ceil_mode|count_include_pad"))),
    witness=lambda: single(
        "AveragePool",
        noise(1, 1, 5),
        kernel_shape=[2],
        strides=[2],
        ceil_mode=1,
        count_include_pad=1,
    ),
    batch="operators",
)
class AverageCountsOverhang(AveragePool):
    def divisors(self, axes: Sequence[Axis]) -> Array:
        return super().divisors([axis._replace(after=axis.after + axis.stride) for axis in axes])


@fault(
    "pool",
    "maximum_starts_at_flt_min",
    "a float maximum starts from the smallest positive number, so negative windows give about 0",
    must_name=(
        r"negative|below (0|zero)|< ?0\b|relu|(starts?|clamped|clipped) (at|from|to) (0|zero)",
    ),
    witness=lambda: single("MaxPool", -1 - counting(1, 1, 4), kernel_shape=[2]),
    batch="operators",
)
class MaximumStartsAtFltMin(MaxPool):
    def pool(self, x: Array, axes: Sequence[Axis]) -> Array:
        y = super().pool(x, axes)
        return np.maximum(y, np.finfo(y.dtype).tiny) if is_float(y.dtype) else y


@fault(
    "pool",
    "indices_restart_each_image",
    "MaxPool's indices count the channels but not the batch, so they are wrong for a batch > 1",
    must_name=(r"ind(ex|ices)|(second output|output 1)", BATCHED),
    witness=lambda: single("MaxPool", noise(2, 2, 4), kernel_shape=[2], outputs=2),
    batch="operators",
)
class IndicesRestartEachImage(MaxPool):
    def plane_offsets(self, x: Array) -> Array:
        return super().plane_offsets(x)[:1]
