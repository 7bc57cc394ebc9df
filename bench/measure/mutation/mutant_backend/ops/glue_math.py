"""Glue operators that compute. 16-bit floats are computed in float32 and rounded once."""

import math

import numpy as np
from onnx import TensorProto, helper

from ..dtypes import Array, is_float, is_integer, widen
from .kernel import Inputs, Kernel, simple
from .quantize import saturate_float8

_BINARY: dict[str, np.ufunc] = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply}


@simple(*_BINARY)
def _binary(kernel: Kernel, inputs: Inputs) -> Array:
    a, b = widen(inputs[0]), widen(inputs[1])
    if (axis := kernel.attribute("axis")) is not None:  # Broadcasting before opset 7.
        b = b.reshape(b.shape + (1,) * (a.ndim - axis % a.ndim - b.ndim))
    return np.asarray(_BINARY[kernel.node.op_type](a, b)).astype(inputs[0].dtype)


@simple("Relu")
def _relu(kernel: Kernel, inputs: Inputs) -> Array:
    return np.asarray(np.maximum(widen(inputs[0]), 0)).astype(inputs[0].dtype)


@simple("Sigmoid")
def _sigmoid(kernel: Kernel, inputs: Inputs) -> Array:
    return kernel.arithmetic.sigmoid(widen(inputs[0])).astype(inputs[0].dtype)


@simple("Tanh")
def _tanh(kernel: Kernel, inputs: Inputs) -> Array:
    return kernel.arithmetic.tanh(widen(inputs[0])).astype(inputs[0].dtype)


@simple("Cast")
def _cast(kernel: Kernel, inputs: Inputs) -> Array:
    to = kernel.attribute("to")
    code = TensorProto.DataType.Value(to) if isinstance(to, str) else to  # A name before opset 6.
    if code in (TensorProto.STRING, TensorProto.FLOAT8E8M0):
        raise NotImplementedError(f"Cast to {TensorProto.DataType.Name(code)} is not supported")
    dtype, x = helper.tensor_dtype_to_np_dtype(code), widen(inputs[0])
    if is_integer(dtype) and dtype.itemsize < 8:
        x = x.astype(np.int64)  # So that values out of range wrap alike in every narrow type.
    return (saturate_float8(x, dtype) if kernel.attribute("saturate", 1) else x).astype(dtype)


def _product(kernel: Kernel, a: Array, b: Array) -> Array:
    return kernel.arithmetic.matmul(a, b) if is_float(a.dtype) else np.asarray(a @ b)


@simple("MatMul")
def _matmul(kernel: Kernel, inputs: Inputs) -> Array:
    a, b = widen(inputs[0]), widen(inputs[1])
    kept = a.shape[-2:-1] + (b.shape[-1:] if b.ndim > 1 else ())  # A vector adds no axis.
    a, b = np.atleast_2d(a), b if b.ndim > 1 else b[:, None]
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = np.broadcast_to(a, batch + a.shape[-2:]), np.broadcast_to(b, batch + b.shape[-2:])
    y = np.empty((*batch, a.shape[-2], b.shape[-1]), inputs[0].dtype)
    for index in np.ndindex(batch):
        y[index] = _product(kernel, a[index], b[index])
    return y.reshape(batch + kept)


@simple("Gemm")
def _gemm(kernel: Kernel, inputs: Inputs) -> Array:
    a = widen(inputs[0].T if kernel.attribute("transA", 0) else inputs[0])
    b = widen(inputs[1].T if kernel.attribute("transB", 0) else inputs[1])
    y = kernel.attribute("alpha", 1) * _product(kernel, a, b)
    if (c := inputs.get(2)) is not None:
        y = y + kernel.attribute("beta", 1) * widen(c)
    return np.asarray(y).astype(inputs[0].dtype)


@simple("ReduceSum", "ReduceMean", "ReduceMax")
def _reduce(kernel: Kernel, inputs: Inputs) -> Array:
    x, listed = widen(inputs[0]), kernel.integers(inputs, 1, "axes")
    if not listed and kernel.attribute("noop_with_empty_axes", 0):
        return inputs[0]
    axes, keep = tuple(listed or range(x.ndim)), bool(kernel.attribute("keepdims", 1))
    if kernel.node.op_type == "ReduceMax":
        y = np.max(x, axes, keepdims=keep, initial=_lowest(x))
    else:
        y = np.sum(x, axes, keepdims=keep)
    if kernel.node.op_type == "ReduceMean":
        y = y / math.prod(x.shape[axis] for axis in axes)
    return np.asarray(y).astype(inputs[0].dtype)


def _lowest(x: Array) -> float:
    """The maximum of an empty set."""
    if is_float(x.dtype):
        return -math.inf
    return False if x.dtype == bool else np.iinfo(x.dtype).min


KERNELS = (_binary, _relu, _sigmoid, _tanh, _cast, _matmul, _gemm, _reduce)
