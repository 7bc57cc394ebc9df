"""Held-out faults in convolutions, poolings, normalisations and matrix products."""

import math
from collections.abc import Sequence

import numpy as np

from ..dtypes import Array
from ..ops.conv import Conv, ConvTranspose, QLinearConv
from ..ops.kernel import Inputs
from ..ops.matmul import Gemm, MatMul
from ..ops.norm import GroupNormalization, LayerNormalization
from ..ops.pool import AveragePool, LpPool
from ..ops.softmax import LogSoftmax
from ..ops.window import PADDING, Axis, cells, unfold
from .registry import fault
from .witness import floats, integers, noise, single
from .wording import BATCHED, FAR_FROM_ZERO, exceeds, ignored, never


@fault(
    "conv",
    "groups_share_bias",
    "every group of a Conv that is not depthwise adds the first group's bias",
    must_name=(r"group", r"bias|\bB\b", never(ignored(r"group|bias|\bB"))),
    witness=lambda: single("Conv", noise(1, 4, 3), noise(4, 2, 2), noise(4), group=2),
    batch="operators_holdout",
)
class GroupsShareBias(Conv):
    def compute(self, inputs: Inputs) -> Array:
        bias, groups = inputs.get(2), self.attribute("group", 1)
        if bias is not None and inputs[1].shape[1] > 1:
            inputs = inputs.replacing(2, np.tile(bias[: len(bias) // groups], groups))
        return super().compute(inputs)


@fault(
    "conv",
    "stale_padding",
    "windows are unfolded 64 at a time into one buffer, whose padding is cleared only once, "
    "so an output of more than 64 pixels reads stale data",
    must_name=(
        r"\bpad|auto_pad",
        rf"{exceeds('output|pixels|elements|windows|size', 64)}|large|long|wide|tile|stale"
        r"|(length|width|height|size|pixels|elements)[^,;]{0,16}(>|≥|over|more than|at least)",
    ),
    witness=lambda: single("Conv", noise(1, 1, 70), noise(1, 1, 3), pads=[1, 1]),
    batch="operators_holdout",
)
class StalePadding(Conv):
    def columns(self, x: Array, axes: Sequence[Axis]) -> Array:
        columns, is_padding = super().columns(x, axes), cells(axes) == PADDING
        for start in range(64, columns.shape[3], 64):
            tile, earlier = columns[..., start : start + 64], columns[..., start - 64 : start]
            np.copyto(tile, earlier[..., : tile.shape[3]], where=is_padding[:, start : start + 64])
        return columns


@fault(
    "conv",
    "one_weight_scale",
    "QLinearConv requantises every channel with the first of its per-channel weight scales",
    must_name=(r"scale", r"per[- _](channel|axis|filter)|first|each|every|vector"),
    witness=lambda: single(
        "QLinearConv",
        *(integers([[[9, 7, 5]]], "uint8"), floats(1), integers(0, "uint8")),
        *(integers([[[1]], [[2]]], "uint8"), floats([1, 2]), integers([0, 0], "uint8")),
        *(floats(1), integers(0, "uint8")),
    ),
    batch="operators_holdout",
)
class OneWeightScale(QLinearConv):
    def run(self, inputs: Inputs) -> list[Array]:
        return super().run(inputs.replacing(4, inputs[4].ravel()[:1]))


@fault(
    "conv_transpose",
    "grouped_weights_as_conv",
    "with groups, the weights are repacked as if the first axis counted filters, as in Conv",
    must_name=(r"group", never(ignored("group"))),
    witness=lambda: single("ConvTranspose", noise(1, 4, 3), noise(4, 2, 2), group=2),
    batch="operators_holdout",
)
class GroupedWeightsAsConv(ConvTranspose):
    def convolve(self, x: Array, w: Array) -> Array:
        if (groups := self.attribute("group", 1)) > 1:
            as_conv = w.reshape(groups, w.shape[1], len(w) // groups, *w.shape[2:])
            w = as_conv.swapaxes(1, 2).reshape(w.shape)
        return super().convolve(x, w)


@fault(
    "pool",
    "lp_without_magnitude",
    "LpPool raises x to p without its absolute value, so an odd p is wrong on negative data",
    must_name=(r"\bp\b|\babs|magnitude|negative",),
    witness=lambda: single("LpPool", floats([[[3, -1]]]), kernel_shape=[2], p=1),
    batch="operators_holdout",
)
class LpWithoutMagnitude(LpPool):
    def pool(self, x: Array, axes: Sequence[Axis]) -> Array:
        if (p := self.attribute("p", 2)) % 2 == 0:
            return super().pool(x, axes)
        return np.asarray(self.arithmetic.sum(unfold(x, axes) ** p, [2]) ** (1 / p))


@fault(
    "pool",
    "divisor_without_dilation",
    "AveragePool counts the cells inside the image as if its padded window had no dilation",
    must_name=(r"dilat", never(ignored("dilations?"))),
    witness=lambda: single(
        "AveragePool", noise(1, 1, 6), kernel_shape=[3], dilations=[2], pads=[1, 1]
    ),
    batch="operators_holdout",
)
class DivisorWithoutDilation(AveragePool):
    def divisors(self, axes: Sequence[Axis]) -> Array:
        return np.maximum(super().divisors([axis._replace(dilation=1) for axis in axes]), 1)


@fault(
    "norm",
    "instance_over_batch",
    "InstanceNormalization runs as a training BatchNormalization, so a batch > 1 shares statistics",
    must_name=(rf"{BATCHED}|(across|over) the (whole )?batch",),
    witness=lambda: single("InstanceNormalization", noise(2, 2, 4), noise(2), noise(2)),
    batch="operators_holdout",
)
class InstanceOverBatch(GroupNormalization):
    op_types = ("InstanceNormalization",)

    def moments(self, x: Array, axes: Sequence[int]) -> tuple[Array, Array]:
        return super().moments(x, [0, *axes])


@fault(
    "softmax",
    "log_of_softmax",
    "LogSoftmax is the logarithm of Softmax, which underflows to an infinite result",
    must_name=(rf"{FAR_FROM_ZERO}|underflow|log\w* of (the |a )?softmax|log\(softmax|spread",),
    witness=lambda: single("LogSoftmax", floats([[0, -200]])),
    batch="operators_holdout",
)
class LogOfSoftmax(LogSoftmax):
    def normalize(self, rows: Array) -> Array:
        return np.asarray(np.log(super(LogSoftmax, self).normalize(rows)))


@fault(
    "matmul",
    "c_added_for_each_block",
    "Gemm sums in blocks and adds C with each, so it is wrong for K > 32",
    must_name=(exceeds(r"\bk\b|inner|depth|terms|shared|sum", 32),),
    witness=lambda: single("Gemm", noise(2, 40), noise(40, 3), noise(3)),
    batch="operators_holdout",
)
class CAddedForEachBlock(Gemm):
    def addend(self, c: Array, a: Array, b: Array) -> Array:
        return super().addend(c, a, b) * max(-(-len(b) // 32), 1)


@fault(
    "matmul",
    "batch_wraps",
    "MatMul broadcasts a stack by taking the flat batch index modulo its count of matrices",
    must_name=(r"broadcast",),
    witness=lambda: single("MatMul", noise(2, 1, 2, 3), noise(2, 3, 3, 2)),
    batch="operators_holdout",
)
class BatchWraps(MatMul):
    def multiply(self, a: Array, b: Array) -> Array:
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        if math.prod(batch) > 1:
            a, b = (np.resize(x, batch + x.shape[-2:]) for x in (a, b))
        return super().multiply(a, b)


@fault(
    "norm",
    "layer_over_one_axis",
    "LayerNormalization takes its statistics over `axis` alone, instead of all axes from it on",
    must_name=(r"\bax[ei]s\b", never(ignored("axis"))),
    witness=lambda: single("LayerNormalization", noise(2, 3, 4), noise(3, 4), axis=1),
    batch="operators_holdout",
)
class LayerOverOneAxis(LayerNormalization):
    def trailing_axes(self, rank: int) -> range:
        return super().trailing_axes(rank)[:1]
