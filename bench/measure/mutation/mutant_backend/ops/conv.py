"""Convolutions, as matrix products of the filters and the unfolded windows."""

import itertools
import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from ..dtypes import Array, is_float, widen
from . import winograd
from .kernel import Inputs, SingleOutput, along
from .quantize import centered, requantize
from .window import Axis, Windowed, counts, fold, positions, unfold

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
        return self.apply_filters(self.columns(x, axes), w, axes)

    def apply_filters(self, columns: Array, w: Array, axes: Sequence[Axis]) -> Array:
        groups, terms = self.attribute("group", 1), math.prod(w.shape[1:])
        y = self.arithmetic.batched_matmul(
            w.reshape(groups, len(w) // groups, terms),
            columns.reshape(len(columns), groups, terms, columns.shape[3]),
        )
        return y.reshape(len(y), len(w), *counts(axes))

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
        return self.image(columns, self.axes(x.shape[2:], taps))

    def image(self, columns: Array, axes: Sequence[Axis]) -> Array:
        return fold(self.arithmetic, columns, axes)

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


class _DeformConv(Convolution, SingleOutput):
    op_types = ("DeformConv",)

    def compute(self, inputs: Inputs) -> Array:
        x, w = widen(inputs[X]), widen(inputs[W])
        axes, groups = self.axes(x.shape[2:], w.shape[2:]), self.attribute("offset_group", 1)
        taps, windows = math.prod(w.shape[2:]), math.prod(counts(axes))
        offsets = widen(inputs[2]).reshape(len(x), groups, taps, len(axes), windows)
        offsets = offsets.repeat(x.shape[1] // groups, 1)
        points = [p.astype(x.dtype) + offsets[..., i, :] for i, p in enumerate(positions(axes))]
        columns = self.interpolate(x, points)
        if (mask := inputs.get(4)) is not None:
            mask = widen(mask).reshape(len(x), groups, taps, windows)
            columns = columns * mask.repeat(x.shape[1] // groups, 1)
        return self.add_bias(self.apply_filters(columns, w, axes), inputs.get(3))

    def interpolate(self, x: Array, points: Sequence[Array]) -> Array:
        """Samples each plane linearly at its own points. It is zero outside."""
        planes, total = np.indices((*x.shape[:2], 1, 1), sparse=True)[:2], np.zeros_like(points[0])
        for corner in itertools.product((0, 1), repeat=len(points)):
            weight, index = np.ones_like(total), []
            for point, step, length in zip(points, corner, x.shape[2:], strict=True):
                cell = np.floor(point) + step
                inside = (cell >= 0) & (cell < length)
                weight = weight * np.where(inside, 1 - np.abs(point - cell), 0)
                index.append(np.where(inside, cell, 0).astype(np.intp))
            total = total + np.where(weight == 0, 0, weight * x[*planes, *index])
        return total


class _Col2Im(Windowed, SingleOutput):
    op_types = ("Col2Im",)

    def compute(self, inputs: Inputs) -> Array:
        (batch, rows, windows), block = inputs[0].shape, inputs[2].tolist()
        taps = math.prod(block)
        columns = widen(inputs[0]).reshape(batch, rows // taps, taps, windows)
        return fold(self.arithmetic, columns, self.axes(inputs[1].tolist(), block))


KERNELS = (Conv, ConvInteger, QLinearConv, ConvTranspose, _DeformConv, _Col2Im)
