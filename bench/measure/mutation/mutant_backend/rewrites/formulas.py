"""Rewrites that replace a formula of several nodes by one operator."""

import math

import numpy as np

from ..dtypes import Array, is_float, widen
from ..ops.norm import Normalization
from ..ops.reduce import Reduce
from ..ops.unary import gelu
from .rewrite import Rewrite, Step


def _is_constant(step: Step, slot: int, value: float) -> bool:
    """Whether an operand is `value`, as rounded to its type."""
    return step.scalar(slot) == float(np.array(value).astype(step.inputs[slot].dtype))


class LayerNormWrittenOut(Rewrite):
    """d / Sqrt(ReduceMean(d²) + epsilon), where d is x - ReduceMean(x)."""

    op_types = ("Div",)

    def apply(self, step: Step) -> Array | None:
        difference, root = step.producer(0, "Sub"), step.feeder(1, "Sqrt")
        total = root and root.feeder(0, "Add")
        if not difference or not total or not (centring := self.centring(difference)):
            return None
        for variance, slot in total.feeders("ReduceMean"):
            x, epsilon = centring.inputs[0], total.scalar(slot)
            axis = self.axis(centring)
            if epsilon is None or axis is None or self.axis(variance) != axis:
                continue
            if self.squares(variance.feeder(0, "Pow", "Mul"), difference):
                norm, wide = Normalization(step.node, step.kernel.arithmetic), widen(x)
                mean, spread = norm.moments(wide, range(axis, x.ndim))
                return np.asarray((wide - mean) * (1 / np.sqrt(spread + epsilon))).astype(x.dtype)
        return None

    def centring(self, difference: Step) -> Step | None:
        """The ReduceMean of x that is subtracted from x."""
        for mean, slot in difference.feeders("ReduceMean"):
            if self.is_minuend(slot) and difference.node.inputs[slot] == mean.node.inputs[0]:
                return mean
        return None

    def is_minuend(self, slot: int) -> bool:
        return slot == 0

    def axis(self, mean: Step) -> int | None:
        """The first of the reduced axes, if they are the last ones and are kept."""
        if not isinstance(mean.kernel, Reduce) or not mean.kernel.attribute("keepdims", 1):
            return None
        axes = sorted(mean.kernel.axes(mean.inputs))
        return self.first_trailing(axes, mean.inputs[0].ndim) if axes else None

    def first_trailing(self, axes: list[int], rank: int) -> int | None:
        return axes[0] if axes == list(range(axes[0], rank)) else None

    def squares(self, square: Step | None, difference: Step) -> bool:
        base = square and square.producer(0, "Sub")
        if not square or not base or base.node.inputs != difference.node.inputs:
            return False
        if square.node.op_type == "Pow":
            return square.scalar(1) == 2
        return square.node.inputs[0] == square.node.inputs[1]


class GeluWrittenOut(Rewrite):
    """The product of 0.5, x and 1 + Erf(x / √2), in any order."""

    op_types = ("Mul",)

    def apply(self, step: Step) -> Array | None:
        for inner, slot in step.feeders("Mul"):
            factors = [(step, slot), (inner, 0), (inner, 1)]
            rest = [factor for factor in factors if not _is_constant(*factor, 0.5)]
            for (a, i), (b, j) in (rest, rest[::-1]) if len(rest) == 2 else ():
                x, gate = a.inputs[i], b.feeder(j, "Add")
                if gate and is_float(x.dtype) and self.is_gate(gate, a.node.inputs[i]):
                    return gelu(step.kernel, widen(x)).astype(x.dtype)
        return None

    def is_gate(self, gate: Step, x: str) -> bool:
        for erf, slot in gate.feeders("Erf"):
            scaled = erf.feeder(0, "Div", "Mul")
            if scaled and _is_constant(gate, slot, 1) and scaled.node.inputs[0] == x:
                return self.divides_by_root_two(scaled)
        return False

    def divides_by_root_two(self, scaled: Step) -> bool:
        return _is_constant(scaled, 1, math.sqrt(2 if scaled.node.op_type == "Div" else 0.5))
