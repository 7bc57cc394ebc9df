"""Quantisation: per tensor, per axis and in blocks."""

import numpy as np
from onnx import helper

from ..dtypes import Array, DType, is_float, is_integer, narrow, widen
from .cast import to_float
from .kernel import Inputs, Kernel, along

X, SCALE, ZERO_POINT = range(3)


def centered(q: Array, zero_point: Array | None, axis: int | None = None) -> Array:
    """Subtracts a zero point, which lies along `axis` or else broadcasts."""
    wide = widen(q) if is_float(q.dtype) else q.astype(np.int64)
    if zero_point is None:
        return wide
    zero = zero_point.astype(wide.dtype)
    return np.asarray(wide - (zero if axis is None else along(zero, axis, q.ndim)))


def requantize(sums: Array, a_scale: Array, b_scale: Array, scale: Array, zero: Array) -> Array:
    """Turns the sums of a quantised product into its output."""
    steps = sums.astype(np.float32) * (widen(a_scale) * widen(b_scale) / widen(scale))
    return _store(np.asarray(steps), zero, saturate=True)


def _store(steps: Array, zero_point: Array, saturate: bool) -> Array:
    dtype, zero = zero_point.dtype, zero_point.astype(np.float32)
    if is_integer(dtype):
        return narrow(np.asarray(np.rint(steps) + zero), dtype)
    return to_float(np.asarray(steps + zero), dtype, saturate)


class Quantization(Kernel):
    def spread(self, parameter: Array, x: Array) -> Array:
        """A scale or zero point in a shape that broadcasts against x."""
        if parameter.size == 1:
            return parameter.reshape(())
        axis = self.attribute("axis", 1) % x.ndim
        if block := self.attribute("block_size", 0):
            return np.asarray(parameter.take(np.arange(x.shape[axis]) // block, axis))
        return along(parameter, axis, x.ndim)

    def output_type(self, default: DType) -> DType:
        code = self.attribute("output_dtype", 0)
        return helper.tensor_dtype_to_np_dtype(code) if code else default


class QuantizeLinear(Quantization):
    op_types = ("QuantizeLinear",)

    def run(self, inputs: Inputs) -> list[Array]:
        zero_point = self.spread(self.zero_point(inputs), inputs[X])
        return [_store(self.steps(inputs), zero_point, self.attribute("saturate", 1))]

    def zero_point(self, inputs: Inputs) -> Array:
        given = inputs.get(ZERO_POINT)
        return np.zeros((), self.output_type(np.dtype(np.uint8))) if given is None else given

    def steps(self, inputs: Inputs) -> Array:
        return np.asarray(widen(inputs[X]) / widen(self.spread(inputs[SCALE], inputs[X])))


class DequantizeLinear(Quantization):
    op_types = ("DequantizeLinear",)

    def run(self, inputs: Inputs) -> list[Array]:
        x, scale, zero_point = inputs[X], inputs[SCALE], inputs.get(ZERO_POINT)
        steps = centered(x, None if zero_point is None else self.spread(zero_point, x))
        y = steps.astype(np.float32) * widen(self.spread(scale, x))
        return [np.asarray(y).astype(self.output_type(scale.dtype))]


class DynamicQuantizeLinear(Kernel):
    op_types = ("DynamicQuantizeLinear",)

    def run(self, inputs: Inputs) -> list[Array]:
        low, high = self.extent(inputs[X])
        scale = np.array((high - low) / 255, np.float32)
        zero_point = narrow(np.asarray(-np.float32(low) / scale), np.dtype(np.uint8))
        return [_store(inputs[X] / scale, zero_point, saturate=True), scale, zero_point]

    def extent(self, x: Array) -> tuple[float, float]:
        """The range of the data, widened to take in 0."""
        return float(x.min(initial=0)), float(x.max(initial=0))


KERNELS = (QuantizeLinear, DequantizeLinear, DynamicQuantizeLinear)
