"""Normalisations. Variances take two passes, in float32 or wider whatever stash_type says."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from onnx import TensorProto, helper

from ..dtypes import Array, widen
from .kernel import Inputs, Kernel, SingleOutput, along, distinct_axes
from .reduce import lp_norm
from .window import Axis, unfold

X, SCALE, BIAS, MEAN, VARIANCE = range(5)


class Normalization(Kernel):
    def moments(self, x: Array, axes: Sequence[int]) -> tuple[Array, Array]:
        mean = self.arithmetic.mean(x, axes)
        return mean, self.arithmetic.mean(np.square(x - mean), axes)

    def deviation(self, variance: Array) -> Array:
        return np.asarray(np.sqrt(variance + self.real("epsilon", 1e-5)))

    def trailing_axes(self, rank: int) -> range:
        return range(self.attribute("axis", -1) % rank, rank)


class BatchNormalization(Normalization):
    op_types = ("BatchNormalization",)

    def run(self, inputs: Inputs) -> list[Array]:
        x = widen(inputs[X])
        scale, bias, mean, variance = (along(widen(inputs[i]), 1, x.ndim) for i in range(1, 5))
        statistics = []
        if self.trains():
            momentum, running = self.real("momentum", 0.9), (mean, variance)
            axes = [0, *range(1 + inputs[MEAN].ndim, x.ndim)]
            mean, variance = current = self.moments(x, axes)
            pairs = zip(running, current, strict=True)
            statistics = [*(old * momentum + new * (1 - momentum) for old, new in pairs), *current]
        y = self.arithmetic.multiply_add((x - mean) / self.deviation(variance), scale, bias)
        like = inputs[MEAN]
        return [
            y.astype(inputs[X].dtype),
            *(each.reshape(like.shape).astype(like.dtype) for each in statistics),
        ]

    def trains(self) -> bool:
        if self.node.opset < 14:
            return any(self.node.outputs[1:])
        return bool(self.attribute("training_mode", 0))


class LayerNormalization(Normalization):
    op_types = ("LayerNormalization",)

    def run(self, inputs: Inputs) -> list[Array]:
        x = widen(inputs[X])
        mean, variance = self.moments(x, self.trailing_axes(x.ndim))
        inverse = 1 / self.deviation(variance)
        y = (x - mean) * inverse * widen(inputs[SCALE])
        if (bias := inputs.get(BIAS)) is not None:
            y = y + widen(bias)
        stash = helper.tensor_dtype_to_np_dtype(self.attribute("stash_type", TensorProto.FLOAT))
        return [y.astype(inputs[X].dtype), mean.astype(stash), inverse.astype(stash)]


class _RmsNormalization(Normalization):
    op_types = ("RMSNormalization",)

    def run(self, inputs: Inputs) -> list[Array]:
        x, scale = widen(inputs[X]), inputs[SCALE]
        mean_square = self.arithmetic.mean(x * x, self.trailing_axes(x.ndim))
        return [(x / self.deviation(mean_square) * widen(scale)).astype(scale.dtype)]


class GroupNormalization(Normalization, SingleOutput):
    """InstanceNormalization has one group for each channel."""

    op_types: ClassVar[tuple[str, ...]] = ("GroupNormalization", "InstanceNormalization")

    def compute(self, inputs: Inputs) -> Array:
        x, channels = widen(inputs[X]), inputs[X].shape[1]
        groups = self.attribute("num_groups", channels)
        grouped = x.reshape(len(x), groups, math.prod(x.shape[1:]) // groups)
        mean, variance = self.moments(grouped, [2])
        y = ((grouped - mean) / self.deviation(variance)).reshape(x.shape)
        # Before opset 21, a group has one scale and one bias.
        scale, bias = (
            along(widen(inputs[slot]).repeat(channels // inputs[slot].size), 1, x.ndim)
            for slot in (SCALE, BIAS)
        )
        return self.arithmetic.multiply_add(y, scale, bias)


class _MeanVarianceNormalization(Normalization, SingleOutput):
    op_types = ("MeanVarianceNormalization",)

    def compute(self, inputs: Inputs) -> Array:
        x = widen(inputs[X])
        mean, variance = self.moments(x, distinct_axes(self.attribute("axes", [0, 2, 3]), x.ndim))
        return np.asarray((x - mean) / (np.sqrt(variance) + 1e-9))


class _LpNormalization(SingleOutput):
    op_types = ("LpNormalization",)

    def compute(self, inputs: Inputs) -> Array:
        x = widen(inputs[X])
        norm = lp_norm(self.arithmetic, x, [self.attribute("axis", -1)], self.attribute("p", 2))
        return np.where(norm == 0, 0, x / norm)


class Lrn(SingleOutput):
    op_types = ("LRN",)

    def compute(self, inputs: Inputs) -> Array:
        x, size = widen(inputs[X]), self.attribute("size")
        batch, channels = x.shape[:2]
        squares = np.square(x).reshape(batch, channels, math.prod(x.shape[2:])).swapaxes(1, 2)
        axis = Axis(channels, size, 1, 1, self.channels_before(size), 0, channels)
        sums = self.arithmetic.sum(unfold(squares, [axis]), [2])[:, :, 0].swapaxes(1, 2)
        base = self.real("bias", 1) + self.real("alpha", 1e-4) / size * sums.reshape(x.shape)
        return np.asarray(x / base ** self.real("beta", 0.75))

    def channels_before(self, size: int) -> int:
        return (size - 1) // 2


KERNELS = (
    *(BatchNormalization, LayerNormalization, _RmsNormalization, GroupNormalization),
    *(_MeanVarianceNormalization, _LpNormalization, Lrn),
)
