"""Matrix products. 16-bit floats are computed in float32 and rounded once."""

from collections import Counter

import numpy as np

from ..dtypes import Array, as_real, widen
from .kernel import Inputs, Kernel, SingleOutput
from .quantize import centered, requantize


class Product(Kernel):
    def matmul(self, a: Array, b: Array) -> Array:
        """As NumPy's matmul: stacks broadcast, and a vector adds no axis."""
        kept = a.shape[-2:-1] + (b.shape[-1:] if b.ndim > 1 else ())
        y = self.multiply(np.atleast_2d(a), b if b.ndim > 1 else b[:, None])
        return y.reshape(y.shape[:-2] + kept)

    def multiply(self, a: Array, b: Array) -> Array:
        return self.arithmetic.batched_matmul(a, b)


class MatMul(Product, SingleOutput):
    op_types = ("MatMul",)

    def compute(self, inputs: Inputs) -> Array:
        return self.matmul(widen(inputs[0]), widen(inputs[1]))


class Gemm(Product, SingleOutput):
    op_types = ("Gemm",)

    def compute(self, inputs: Inputs) -> Array:
        a = widen(inputs[0].T if self.attribute("transA", 0) else inputs[0])
        b = widen(inputs[1].T if self.attribute("transB", 0) else inputs[1])
        y = self.real("alpha", 1) * as_real(self.multiply(a, b))
        if (c := inputs.get(2)) is not None:
            y = y + self.addend(c, a, b)
        return y

    def addend(self, c: Array, a: Array, b: Array) -> Array:
        return self.real("beta", 1) * as_real(c)


def _by_row(parameter: Array) -> Array:
    """A vector of scales or zero points for the first operand has one for each row."""
    return parameter[:, None] if parameter.ndim == 1 and parameter.size > 1 else parameter


class MatMulInteger(Product):
    op_types = ("MatMulInteger",)

    def run(self, inputs: Inputs) -> list[Array]:
        a_zero = inputs.get(2)
        a = centered(inputs[0], None if a_zero is None else _by_row(a_zero))
        return [self.matmul(a, centered(inputs[1], inputs.get(3))).astype(np.int32)]


class _QLinearMatMul(Product):
    op_types = ("QLinearMatMul",)

    def run(self, inputs: Inputs) -> list[Array]:
        a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero = (inputs[i] for i in range(8))
        y = self.matmul(centered(a, _by_row(a_zero)), centered(b, b_zero))
        return [requantize(y, _by_row(a_scale), b_scale, y_scale, y_zero).reshape(y.shape)]


class _Einsum(SingleOutput):
    """Multiplies the operands with one axis for each label, and then sums."""

    op_types = ("Einsum",)

    def compute(self, inputs: Inputs) -> Array:
        left, arrow, result = self.attribute("equation").replace(" ", "").partition("->")
        if not arrow:
            once = [label for label, uses in Counter(left).items() if uses == 1 and label.isalpha()]
            result = "..." + "".join(sorted(once))
        operands = [widen(x) for x in inputs.slots.values()]
        terms = [self._labels(t, x.ndim) for t, x in zip(left.split(","), operands, strict=True)]
        labels = sorted(set().union(*terms))
        kept = self._labels(result, sum(label < 0 for label in labels) + len(result) - 3)
        order = kept + [label for label in labels if label not in kept]
        product = np.ones((), operands[0].dtype)
        for term, x in zip(terms, operands, strict=True):
            axes = [order.index(label) for label in term]
            aligned = np.einsum(x, axes, sorted(set(axes)))  # Transposes and takes diagonals.
            absent = [axis for axis in range(len(order)) if axis not in axes]
            product = np.asarray(product * np.expand_dims(aligned, absent))
        y = self.arithmetic.sum(product, range(len(kept), len(order)))
        return y.reshape(y.shape[: len(kept)])

    @staticmethod
    def _labels(term: str, rank: int) -> list[int]:
        """Letters become their codes, and the axes of an ellipsis count back from -1."""
        before, ellipsis, after = term.partition("...")
        hidden = range(len(before + after) - rank, 0) if ellipsis else ()
        return [*map(ord, before), *hidden, *map(ord, after)]


KERNELS = (MatMul, Gemm, MatMulInteger, _QLinearMatMul, _Einsum)
