"""Operators of several tensors that broadcast. Integers are exact, and wrap."""

from collections.abc import Callable
from functools import reduce
from typing import ClassVar

import numpy as np

from ..dtypes import Array, is_float, widen
from .kernel import Inputs, Kernel, SingleOutput, along, simple


def _divide(a: Array, b: Array) -> Array:
    return np.asarray(a / b if is_float(a.dtype) else (a - np.fmod(a, b)) // b)


def _power(base: Array, exponent: Array) -> Array:
    if is_float(base.dtype) and is_float(exponent.dtype):
        return np.asarray(np.power(base, exponent))
    # A long double holds every integer of 64 bits, so a whole result that fits is exact.
    return np.asarray(np.power(base.astype(np.longdouble), exponent.astype(np.longdouble)))


_ARITHMETIC: dict[str, Callable[[Array, Array], Array]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": _divide,
    "Pow": _power,
    "PRelu": lambda x, slope: np.where(x < 0, x * slope, x),
    "And": np.logical_and,
    "Or": np.logical_or,
    "Xor": np.logical_xor,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
}
_COMPARISONS: dict[str, np.ufunc] = {
    "Equal": np.equal,
    "Less": np.less,
    "Greater": np.greater,
    "LessOrEqual": np.less_equal,
    "GreaterOrEqual": np.greater_equal,
}


class Binary(Kernel):
    op_types: ClassVar[tuple[str, ...]] = (*_ARITHMETIC, *_COMPARISONS, "Mod", "BitShift")

    def run(self, inputs: Inputs) -> list[Array]:
        a, b = widen(inputs[0]), widen(inputs[1])
        if (axis := self.attribute("axis")) is not None:  # Broadcasting before opset 7.
            b = along(b, axis % a.ndim, a.ndim)
        y = np.asarray(self.apply(a, b))
        if y.dtype == np.longdouble and is_float(a.dtype):
            y = y.astype(a.dtype)  # bfloat16 has no conversion from long double.
        return [y if self.node.op_type in _COMPARISONS else y.astype(inputs[0].dtype)]

    def apply(self, a: Array, b: Array) -> Array:
        name = self.node.op_type
        if name == "Mod":
            return np.asarray(np.fmod(a, b) if self.attribute("fmod", 0) else np.mod(a, b))
        if name == "BitShift":
            return np.asarray(a << b if self.attribute("direction") == "LEFT" else a >> b)
        return np.asarray((_ARITHMETIC.get(name) or _COMPARISONS[name])(a, b))


class Variadic(SingleOutput):
    op_types: ClassVar[tuple[str, ...]] = ("Sum", "Mean", "Min", "Max")

    def compute(self, inputs: Inputs) -> Array:
        name, operands = self.node.op_type, [widen(x) for x in inputs.slots.values()]
        if name in ("Min", "Max"):
            return reduce(np.minimum if name == "Min" else np.maximum, operands)
        total = self.arithmetic.sum(np.stack(np.broadcast_arrays(*operands)), [0])[0]
        return np.asarray(total / len(operands) if name == "Mean" else total)


@simple("Where")
def _where(kernel: Kernel, inputs: Inputs) -> Array:
    return np.where(inputs[0], inputs[1], inputs[2])


KERNELS = (Binary, Variadic, _where)
