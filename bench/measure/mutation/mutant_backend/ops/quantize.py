"""QuantizeLinear and DequantizeLinear: per tensor, per axis and in blocks."""

import ml_dtypes
import numpy as np
from onnx import helper

from ..dtypes import Array, DType, is_integer, narrow, widen
from .kernel import Inputs, Kernel, simple


def saturate_float8(x: Array, dtype: DType) -> Array:
    """Clamps x to the finite range of `dtype`, if that is a float8 type."""
    if not dtype.name.startswith("float8"):
        return x
    limit = float(ml_dtypes.finfo(dtype).max)  # type: ignore[no-untyped-call]
    return np.asarray(np.clip(x, -limit, limit))


def _spread(kernel: Kernel, parameter: Array, x: Array) -> Array:
    """A scale or zero point in a shape that broadcasts against x."""
    if parameter.size == 1:
        return parameter.reshape(())
    axis = kernel.attribute("axis", 1) % x.ndim
    if block := kernel.attribute("block_size", 0):
        return np.asarray(parameter.take(np.arange(x.shape[axis]) // block, axis))
    return parameter.reshape(parameter.shape + (1,) * (x.ndim - axis - 1))


def _output_type(kernel: Kernel, default: DType) -> DType:
    code = kernel.attribute("output_dtype", 0)
    return helper.tensor_dtype_to_np_dtype(code) if code else default


@simple("QuantizeLinear")
def _quantize(kernel: Kernel, inputs: Inputs) -> Array:
    x, zero_point = inputs[0], inputs.get(2)
    if zero_point is None:
        zero_point = np.zeros((), _output_type(kernel, np.dtype(np.uint8)))
    dtype = zero_point.dtype
    zero = _spread(kernel, zero_point, x).astype(np.float32)
    scaled = widen(x) / widen(_spread(kernel, inputs[1], x))
    if is_integer(dtype):
        return narrow(np.asarray(np.rint(scaled) + zero), dtype)
    y = np.asarray(scaled + zero)
    return (saturate_float8(y, dtype) if kernel.attribute("saturate", 1) else y).astype(dtype)


@simple("DequantizeLinear")
def _dequantize(kernel: Kernel, inputs: Inputs) -> Array:
    x, scale = inputs[0].astype(np.float32), inputs[1]
    if (zero_point := inputs.get(2)) is not None:
        x = x - _spread(kernel, zero_point, x).astype(np.float32)
    y = x * widen(_spread(kernel, scale, x))
    return np.asarray(y).astype(_output_type(kernel, scale.dtype))


KERNELS = (_quantize, _dequantize)
