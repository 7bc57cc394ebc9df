"""Rewrites that merge a neighbour into a convolution, a pooling or a matrix product."""

import math
from typing import Any, ClassVar

import numpy as np

from ..dtypes import Array, is_float, widen
from ..ops.conv import B, W
from ..ops.kernel import along
from ..ops.norm import BatchNormalization
from ..ops.pad import Pad
from ..ops.transpose import Transpose
from .rewrite import Rewrite, Step


class PadIntoWindow(Rewrite):
    op_types: ClassVar[tuple[str, ...]] = ("Conv", "MaxPool", "AveragePool")

    def apply(self, step: Step) -> Array | None:
        pad = step.feeder(0, "Pad")
        if not pad or not isinstance(pad.kernel, Pad) or not pad.has_constant_parameters():
            return None
        x, listed = pad.inputs[0], pad.kernel.pads(pad.inputs)
        pads = np.array([listed.get(axis, (0, 0)) for axis in range(x.ndim)])
        if pads[:2].any() or (pads < 0).any() or not self.accepts_pads(step):
            return None
        if not self.fills(pad) or float(pad.kernel.fill(pad.inputs)) not in self.neutral(step):
            return None
        merged = pads[2:].T.ravel() + step.kernel.attribute("pads", 0)
        return step.run(step.inputs.replacing(0, x), pads=merged.tolist(), **self.changes())

    def accepts_pads(self, step: Step) -> bool:
        attribute = step.kernel.attribute
        if attribute("auto_pad", "NOTSET") != "NOTSET" or attribute("ceil_mode", 0):
            return False
        is_uncounted = step.node.op_type == "AveragePool" and not attribute("count_include_pad", 0)
        return not (is_uncounted and any(attribute("pads", ())))

    def fills(self, pad: Step) -> bool:
        return bool(pad.kernel.attribute("mode", "constant") == "constant")

    def neutral(self, step: Step) -> tuple[float, ...]:
        """The constants that act like the node's own padding."""
        return (-math.inf,) if step.node.op_type == "MaxPool" else (0,)

    def changes(self) -> dict[str, Any]:
        return {"count_include_pad": 1}


def _weights_and_bias(conv: Step) -> tuple[Array, Array]:
    w, bias = widen(conv.inputs[W]), conv.inputs.get(B)
    return w, np.zeros(len(w), w.dtype) if bias is None else widen(bias)


def _refolded(conv: Step, factor: Array, bias: Array) -> Array | None:
    """The Conv with each filter multiplied by its factor, and with another bias."""
    w = widen(conv.inputs[W])
    w, bias = (w * along(factor, 0, w.ndim)).astype(w.dtype), bias.astype(w.dtype)
    if not np.isfinite(w).all() or not np.isfinite(bias).all():
        return None
    return conv.run(conv.inputs.replacing(W, w).replacing(B, bias))


class BatchNormIntoConv(Rewrite):
    op_types = ("BatchNormalization",)

    def apply(self, step: Step) -> Array | None:
        conv, norm = step.feeder(0, "Conv"), step.kernel
        if not conv or not isinstance(norm, BatchNormalization) or norm.trains():
            return None
        scale, shift, mean, variance = (widen(step.inputs[slot]) for slot in range(1, 5))
        if scale.ndim > 1 or not all(each.has_constant_parameters() for each in (conv, step)):
            return None
        w, bias = _weights_and_bias(conv)
        factor = scale / self.deviation(norm, variance.astype(np.result_type(variance, w)))
        return _refolded(conv, factor, (bias - mean) * factor + shift)

    def deviation(self, norm: BatchNormalization, variance: Array) -> Array:
        return norm.deviation(variance)


class ConstantIntoConv(Rewrite):
    op_types: ClassVar[tuple[str, ...]] = ("Add", "Mul")

    def apply(self, step: Step) -> Array | None:
        for conv, slot in step.feeders("Conv"):
            constant, y = step.constant(slot), step.inputs[1 - slot]
            if constant is None or step.node.opset < 7 or not conv.has_constant_parameters():
                continue
            keeps_shape = np.broadcast_shapes(constant.shape, y.shape) == y.shape
            if keeps_shape and self.is_per_channel(constant, y):
                vector, (_, bias) = widen(constant).ravel(), _weights_and_bias(conv)
                if step.node.op_type == "Add":
                    return _refolded(conv, np.ones_like(bias), bias + vector)
                return _refolded(conv, vector, self.scaled_bias(bias, vector))
        return None

    def is_per_channel(self, constant: Array, y: Array) -> bool:
        return constant.size == ((1,) * (y.ndim - constant.ndim) + constant.shape)[1]

    def scaled_bias(self, bias: Array, factor: Array) -> Array:
        return np.asarray(bias * factor)


class ReluIntoConv(Rewrite):
    """The Conv stores its result rectified, which leaves nothing for the Relu to change."""

    op_types = ("Conv",)

    def apply(self, step: Step) -> Array | None:
        if step.is_output() or not self.suits([node.op_type for node in step.readers()]):
            return None
        y = step.run(step.inputs)
        return np.asarray(np.maximum(y, np.zeros((), y.dtype)))

    def suits(self, readers: list[str]) -> bool:
        return readers == ["Relu"]


class TransposeIntoMatMul(Rewrite):
    op_types = ("MatMul",)

    def apply(self, step: Step) -> Array | None:
        for transpose, other in step.feeders("Transpose"):
            x, kernel, slot = transpose.inputs[0], transpose.kernel, 1 - other
            if isinstance(kernel, Transpose) and x.ndim > 1 and self.swaps(kernel.perm(x.ndim)):
                swapped = x.swapaxes(-1, -2).reshape(step.inputs[slot].shape)
                return step.run(step.inputs.replacing(slot, swapped))
        return None

    def swaps(self, perm: list[int]) -> bool:
        """Whether the permutation exchanges the last two axes, and no others."""
        return perm == [*range(len(perm) - 2), len(perm) - 1, len(perm) - 2]


class ScaleIntoProduct(Rewrite):
    op_types: ClassVar[tuple[str, ...]] = ("Mul", "Div")

    def apply(self, step: Step) -> Array | None:
        for product, slot in step.feeders("MatMul", "Gemm"):
            factor, inputs = self.factor(step, slot), product.inputs
            if not factor or not is_float(inputs[0].dtype):
                continue
            scaled = {i: widen(inputs[i]) * factor for i in self.scaled_slots(product)}
            if all(np.isfinite(x).all() for x in scaled.values()):
                for i, x in scaled.items():
                    inputs = inputs.replacing(i, x)
                return product.run(inputs)
        return None

    def factor(self, step: Step, slot: int) -> float | None:
        value = self.operand(step, slot)
        if not value or step.node.op_type == "Mul":
            return value
        return 1 / value if self.is_divisor(slot) else None

    def operand(self, step: Step, slot: int) -> float | None:
        return step.scalar(slot)

    def is_divisor(self, slot: int) -> bool:
        return slot == 1

    def scaled_slots(self, product: Step) -> list[int]:
        """The second matrix, and the C of a Gemm."""
        return [slot for slot in product.inputs.slots if slot > 0]
