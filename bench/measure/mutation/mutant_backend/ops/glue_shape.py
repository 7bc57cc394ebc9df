"""Glue operators that make or move data without arithmetic."""

import math

import numpy as np

from ..dtypes import Array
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


@simple("Gather")
def _gather(kernel: Kernel, inputs: Inputs) -> Array:
    data = inputs[0]
    return np.asarray(data.take(inputs[1], kernel.attribute("axis", 0)), data.dtype)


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


KERNELS = (
    *(_identity, _squeeze, _unsqueeze, _reshape, _flatten, _concat, _gather, _shape),
    *(_constant, _constant_of_shape, _expand, _Split),
)
