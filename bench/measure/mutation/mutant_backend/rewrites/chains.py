"""Rewrites that remove a conversion or a clamp which the next node makes needless."""

import numpy as np

from ..dtypes import Array, DType, is_integer, limits
from ..ops.quantize import SCALE, ZERO_POINT
from ..ops.unary import Clip
from .rewrite import Rewrite, Step


class CastChain(Rewrite):
    op_types = ("Cast",)

    def apply(self, step: Step) -> Array | None:
        first = step.feeder(0, "Cast")
        if not first or not self.is_lossless(first.inputs[0].dtype, step.inputs[0].dtype):
            return None
        return step.run(first.inputs)

    def is_lossless(self, source: DType, target: DType) -> bool:
        is_native = source.isbuiltin == target.isbuiltin == 1
        return is_native and source.kind == target.kind and source.itemsize <= target.itemsize


def _per_tensor(step: Step) -> tuple[float, Array] | None:
    """The scale and the zero point, if they are single constants and the type is an integer."""
    scale, zero_point = step.constant(SCALE), step.constant(ZERO_POINT)
    if scale is None or zero_point is None or scale.size != 1 or not is_integer(zero_point.dtype):
        return None
    is_plain = scale.dtype == np.float32 and 1e-30 < scale.item() < 1e30
    return (scale.item(), zero_point) if is_plain else None


class QuantizePair(Rewrite):
    """A QuantizeLinear that undoes the DequantizeLinear before it."""

    op_types = ("QuantizeLinear",)

    def apply(self, step: Step) -> Array | None:
        first = step.feeder(0, "DequantizeLinear")
        if not first or not (old := _per_tensor(first)) or not (new := _per_tensor(step)):
            return None
        is_same = old[0] == new[0] and old[1].dtype == new[1].dtype and self.agree(old[1], new[1])
        return first.inputs[0] if is_same and step.inputs[0].dtype == np.float32 else None

    def agree(self, old_zero_point: Array, new_zero_point: Array) -> bool:
        return bool(old_zero_point.item() == new_zero_point.item())


class ReluIntoQuantize(Rewrite):
    op_types = ("QuantizeLinear",)

    def apply(self, step: Step) -> Array | None:
        relu, parameters = step.feeder(0, "Relu"), _per_tensor(step)
        if not relu or not parameters or not self.saturates_at_zero(parameters[1]):
            return None
        return step.run(step.inputs.replacing(0, relu.inputs[0]))

    def saturates_at_zero(self, zero_point: Array) -> bool:
        return bool(zero_point.item() == limits(zero_point.dtype)[0])


class ReluIntoClip(Rewrite):
    op_types = ("Clip",)

    def apply(self, step: Step) -> Array | None:
        relu = step.feeder(0, "Relu")
        if not relu or not isinstance(step.kernel, Clip) or not step.has_constant_parameters():
            return None
        x, (low, _) = relu.inputs[0], step.kernel.bounds(step.inputs)
        low = np.zeros((), x.dtype) if low is None else self.raised(low)
        return step.run(step.inputs.replacing(0, x).replacing(1, low), min=low.item())

    def raised(self, low: Array) -> Array:
        return np.asarray(np.maximum(low, np.zeros((), low.dtype)))
