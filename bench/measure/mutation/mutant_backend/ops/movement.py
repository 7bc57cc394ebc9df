"""Operators that make or move data without arithmetic."""

import math
from fractions import Fraction

import numpy as np
from onnx import helper

from ..dtypes import Array, is_float, widen
from .kernel import Inputs, Kernel, simple

_CONSTANT_TYPES = {"float": np.float32, "int": np.int64, "string": object}


@simple("Identity")
def _identity(kernel: Kernel, inputs: Inputs) -> Array:
    return inputs[0]


@simple("Squeeze")
def _squeeze(kernel: Kernel, inputs: Inputs) -> Array:
    axes = kernel.integers(inputs, 1, "axes")
    return inputs[0].squeeze(None if axes is None else tuple(axes))


@simple("Unsqueeze")
def _unsqueeze(kernel: Kernel, inputs: Inputs) -> Array:
    return np.expand_dims(inputs[0], kernel.integers(inputs, 1, "axes") or [])


@simple("Reshape")
def _reshape(kernel: Kernel, inputs: Inputs) -> Array:
    shape = kernel.integers(inputs, 1, "shape") or []
    if not kernel.attribute("allowzero", 0):
        shape = [length or inputs[0].shape[i] for i, length in enumerate(shape)]
    return inputs[0].reshape(shape)


@simple("Flatten")
def _flatten(kernel: Kernel, inputs: Inputs) -> Array:
    shape, axis = inputs[0].shape, kernel.attribute("axis", 1)
    return inputs[0].reshape(math.prod(shape[:axis]), math.prod(shape[axis:]))


@simple("Concat")
def _concat(kernel: Kernel, inputs: Inputs) -> Array:
    return np.concatenate(list(inputs.slots.values()), int(kernel.attribute("axis", 1)))


@simple("Shape")
def _shape(kernel: Kernel, inputs: Inputs) -> Array:
    return np.array(inputs[0].shape[kernel.attribute("start") : kernel.attribute("end")], np.int64)


@simple("Constant")
def _constant(kernel: Kernel, inputs: Inputs) -> Array:
    ((name, value),) = kernel.node.attributes.items()
    if name == "sparse_value":
        raise NotImplementedError("Constant with sparse_value is not supported")
    return np.asarray(value, _CONSTANT_TYPES.get(name.removeprefix("value_").removesuffix("s")))


@simple("ConstantOfShape")
def _constant_of_shape(kernel: Kernel, inputs: Inputs) -> Array:
    value = kernel.attribute("value", np.zeros(1, np.float32))
    return np.broadcast_to(value.reshape(()), inputs[0].tolist())


@simple("Expand")
def _expand(kernel: Kernel, inputs: Inputs) -> Array:
    return np.broadcast_to(inputs[0], np.broadcast_shapes(inputs[0].shape, inputs[1].tolist()))


class _Split(Kernel):
    op_types = ("Split",)

    def run(self, inputs: Inputs) -> list[Array]:
        axis, count = self.attribute("axis", 0), len(self.node.outputs)
        sizes = self.integers(inputs, 1, "split") or [-(-inputs[0].shape[axis] // count)] * count
        return list(np.split(inputs[0], np.cumsum(sizes[:-1], dtype=np.int64), axis))


@simple("Size")
def _size(kernel: Kernel, inputs: Inputs) -> Array:
    return np.array(inputs[0].size, np.int64)


@simple("Range")
def _range(kernel: Kernel, inputs: Inputs) -> Array:
    dtype = inputs[0].dtype
    start, limit, delta = (widen(inputs[slot]).item() for slot in range(3))
    count = math.ceil((Fraction(limit) - Fraction(start)) / Fraction(delta))
    steps = np.arange(count, dtype=np.float64 if is_float(dtype) else np.int64)
    return np.asarray(start + steps * delta).astype(dtype)


@simple("EyeLike")
def _eye_like(kernel: Kernel, inputs: Inputs) -> Array:
    (rows, columns), code = inputs[0].shape, kernel.attribute("dtype")
    dtype = helper.tensor_dtype_to_np_dtype(code) if code else inputs[0].dtype
    return np.eye(rows, columns, kernel.attribute("k", 0)).astype(dtype)


@simple("Tile")
def _tile(kernel: Kernel, inputs: Inputs) -> Array:
    return np.tile(inputs[0], inputs[1].tolist())


@simple("Trilu")
def _trilu(kernel: Kernel, inputs: Inputs) -> Array:
    x, (k,) = inputs[0], kernel.integers(inputs, 1, "k") or [0]
    diagonal = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
    kept = diagonal >= k if kernel.attribute("upper", 1) else diagonal <= k
    return np.where(kept, x, np.zeros((), x.dtype))


@simple("DepthToSpace")
def _depth_to_space(kernel: Kernel, inputs: Inputs) -> Array:
    (n, depth, h, w), block = inputs[0].shape, kernel.attribute("blocksize")
    c = depth // block**2
    if kernel.attribute("mode", "DCR") == "DCR":
        y = inputs[0].reshape(n, block, block, c, h, w).transpose(0, 3, 4, 1, 5, 2)
    else:
        y = inputs[0].reshape(n, c, block, block, h, w).transpose(0, 1, 4, 2, 5, 3)
    return y.reshape(n, c, h * block, w * block)


@simple("SpaceToDepth")
def _space_to_depth(kernel: Kernel, inputs: Inputs) -> Array:
    (n, c, h, w), block = inputs[0].shape, kernel.attribute("blocksize")
    order = (3, 5, 1) if kernel.attribute("mode", "DCR") == "DCR" else (1, 3, 5)
    y = inputs[0].reshape(n, c, h // block, block, w // block, block).transpose(0, *order, 2, 4)
    return y.reshape(n, c * block**2, h // block, w // block)


@simple("ReverseSequence")
def _reverse_sequence(kernel: Kernel, inputs: Inputs) -> Array:
    y = inputs[0].copy()
    rows = np.moveaxis(y, kernel.attribute("batch_axis", 1), 0)
    for row, length in zip(rows, inputs[1], strict=True):
        row[:length] = row[:length][::-1]
    return y


KERNELS = (
    *(_identity, _squeeze, _unsqueeze, _reshape, _flatten, _concat, _shape, _size),
    *(_constant, _constant_of_shape, _range, _eye_like, _expand, _tile, _Split, _trilu),
    *(_depth_to_space, _space_to_depth, _reverse_sequence),
)
