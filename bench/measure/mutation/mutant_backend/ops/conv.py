"""Convolutions, as matrix products of the filters and the unfolded windows."""

import math
from collections.abc import Sequence

from typing import ClassVar

import numpy as np

from ..dtypes import Array, is_float, widen
from . import winograd
from .kernel import Inputs, SingleOutput, along
from .quantize import centered, requantize
from .window import Axis, Windowed, counts, fold, unfold

X, W, B = range(3)


class Convolution(Windowed):
    """What the float and the integer convolutions share."""

    def convolve(self, x: Array, w: Array) -> Array:
        axes = self.axes(x.shape[2:], w.shape[2:])
        if self.arithmetic.uses_winograd and is_float(x.dtype) and winograd.applies(axes):
            y = winograd.convolve(self.arithmetic, x, w, axes) if x.size and w.size else None
            # The transforms would spread an infinity over its whole tile.
            if y is not None and np.isfinite(y).all():
                return y
        groups, columns = self.attribute("group", 1), self.columns(x, axes)
        terms = math.prod(w.shape[1:])
        y = self.arithmetic.batched_matmul(
            w.reshape(groups, len(w) // groups, terms),
            columns.reshape(len(x), groups, terms, columns.shape[3]),
        )
        return y.reshape(len(x), len(w), *counts(axes))

    def columns(self, x: Array, axes: Sequence[Axis]) -> Array:
        return unfold(x, axes)

    def add_bias(self, y: Array, bias: Array | None) -> Array:
        return y if bias is None else np.asarray(y + along(widen(bias), 1, y.ndim))


class Conv(Convolution, SingleOutput):
    op_types: ClassVar[tuple[str, ...]] = ("Conv",)

    def compute(self, inputs: Inputs) -> Array:
        return self.add_bias(self.convolve(widen(inputs[X]), widen(inputs[W])), inputs.get(B))


class ConvInteger(Convolution):
    op_types = ("ConvInteger",)

    def run(self, inputs: Inputs) -> list[Array]:
        x, w = centered(inputs[X], inputs.get(2)), centered(inputs[W], inputs.get(3), 0)
        return [self.convolve(x, w).astype(np.int32)]


class QLinearConv(Convolution):
    op_types = ("QLinearConv",)

    def run(self, inputs: Inputs) -> list[Array]:
        x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero = (inputs[i] for i in range(8))
        y = self.add_bias(self.convolve(centered(x, x_zero), centered(w, w_zero, 0)), inputs.get(8))
        return [requantize(y, x_scale, along(w_scale, 1, y.ndim), y_scale, y_zero)]


class ConvTranspose(Conv):
    """The windows slide over the output, and there is one for each element of the input."""

    op_types = ("ConvTranspose",)

    def convolve(self, x: Array, w: Array) -> Array:
        groups, taps, size = self.attribute("group", 1), w.shape[2:], math.prod(x.shape[2:])
        channels = len(w) // groups
        columns = self.arithmetic.batched_matmul(
            w.reshape(groups, channels, math.prod(w.shape[1:])).swapaxes(1, 2),
            x.reshape(len(x), groups, channels, size),
        ).reshape(len(x), groups * w.shape[1], math.prod(taps), size)
        return fold(self.arithmetic, columns, self.axes(x.shape[2:], taps))

    def axes(self, lengths: Sequence[int], taps: Sequence[int]) -> list[Axis]:
        rank, result = len(taps), []
        extras = self.attribute("output_padding", [0] * rank)
        wanted = self.attribute("output_shape", [None] * rank)[-rank:]
        for axis, extra, length in zip(
            self.written_axes(lengths, taps), extras, wanted, strict=True
        ):
            full = (axis.length - 1) * axis.stride + axis.reach + extra
            if length is None and self.is_same():
                length = axis.length * axis.stride
            if length is None:
                length = full - axis.before - axis.after
            else:
                axis = self.with_padding(axis, full - length)
            result.append(axis._replace(length=length, windows=axis.length))
        return result


class _Col2Im(Windowed, SingleOutput):
    op_types = ("Col2Im",)

    def compute(self, inputs: Inputs) -> Array:
        (batch, rows, windows), block = inputs[0].shape, inputs[2].tolist()
        taps = math.prod(block)
        columns = widen(inputs[0]).reshape(batch, rows // taps, taps, windows)
        return fold(self.arithmetic, columns, self.axes(inputs[1].tolist(), block))


KERNELS = (Conv, ConvInteger, QLinearConv, ConvTranspose, _Col2Im)
