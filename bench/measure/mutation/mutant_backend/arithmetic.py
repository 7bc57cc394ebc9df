"""Correct ways to do float32 arithmetic that give different bits. A tester must pass them all.

float64 operands keep a style's order of summation, but always use NumPy's libm and never fuse.
"""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from .dtypes import Array, is_float

_MAX_PRODUCTS = 1 << 20  # Held in memory at once by a matrix product.


class Arithmetic:
    """BLAS products, separate multiply and add, NumPy's tanh and exp."""

    uses_winograd = False  # For a 3x3 Conv.
    fuses = False  # Whether a session applies every correct rewrite.

    def dot(self, a: Array, b: Array) -> Array:
        """Sums the broadcast product a * b over its first axis, which is not empty."""
        return np.asarray(np.einsum("k...,k...->...", a, b))

    def matmul(self, a: Array, b: Array) -> Array:
        """The product of two matrices."""
        return np.asarray(a @ b)

    def batched_matmul(self, a: Array, b: Array) -> Array:
        """The products of two stacks of matrices, which broadcast. Integers wrap."""
        if not is_float(a.dtype):
            return np.asarray(a @ b)
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        a, b = np.broadcast_to(a, batch + a.shape[-2:]), np.broadcast_to(b, batch + b.shape[-2:])
        y = np.empty((*batch, a.shape[-2], b.shape[-1]), a.dtype)
        for index in np.ndindex(batch):
            y[index] = self.matmul(a[index], b[index])
        return y

    def sum(self, x: Array, axes: Sequence[int]) -> Array:
        """Sums over the axes, and keeps them with length 1. Integers wrap."""
        return np.asarray(np.sum(x, tuple(axes), x.dtype, keepdims=True))

    def mean(self, x: Array, axes: Sequence[int]) -> Array:
        return np.asarray(self.sum(x, axes) / math.prod(x.shape[axis] for axis in axes))

    def prefix_sums(self, terms: Array) -> Array:
        """The running totals along the first axis."""
        return np.cumsum(terms, 0, terms.dtype)

    def add_at(self, totals: Array, places: Array, terms: Array) -> None:
        """Adds each term to the total at its place. All three are vectors."""
        np.add.at(totals, places, terms)

    def multiply_add(self, a: Array, b: Array, c: Array) -> Array:
        return np.asarray(a * b + c)

    def tanh(self, x: Array) -> Array:
        return np.asarray(np.tanh(x))

    def sigmoid(self, x: Array) -> Array:
        return np.asarray(1 / (1 + np.exp(-x)))


class _WithoutBlas(Arithmetic):
    """Forms matrix products with `dot`, so that a subclass decides the order of summation."""

    def matmul(self, a: Array, b: Array) -> Array:
        result = np.zeros((a.shape[0], b.shape[1]), a.dtype)
        if b.size:
            rows = max(1, _MAX_PRODUCTS // b.size)
            for i in range(0, len(a), rows):
                result[i : i + rows] = self.dot(a[i : i + rows].T[:, :, None], b[:, None, :])
        return result

    def sum(self, x: Array, axes: Sequence[int]) -> Array:
        if not x.size:
            return super().sum(x, axes)
        shape = np.array(x.shape, np.intp)
        shape[list(axes)] = 1
        terms = np.moveaxis(x, axes, range(len(axes))).reshape(-1, shape.prod())
        return self.total(terms).reshape(shape)

    def total(self, terms: Array) -> Array:
        """The sum of a matrix's rows."""
        return self.dot(terms, np.ones(1, terms.dtype))


class Sequential(_WithoutBlas):
    """Sums from first to last; sigmoid through tanh."""

    def dot(self, a: Array, b: Array) -> Array:
        return np.asarray(reduce(np.add, np.multiply(a, b, order="C")))

    def total(self, terms: Array) -> Array:
        return np.asarray(self.prefix_sums(terms)[-1])

    def sigmoid(self, x: Array) -> Array:
        return np.asarray(0.5 * self.tanh(0.5 * x) + 0.5)


class ReversedFma(Sequential):
    """Fused multiply-adds from last to first; a rational tanh, and sigmoid through that."""

    def dot(self, a: Array, b: Array) -> Array:
        # A product of two float32 values is exact in float64.
        products = np.multiply(a, b, dtype=np.float64, order="C")
        total = np.zeros(products.shape[1:], a.dtype)
        for product in products[::-1]:
            total = (product + total).astype(a.dtype)
        return np.asarray(total)

    def total(self, terms: Array) -> Array:
        return super().total(terms[::-1])

    def add_at(self, totals: Array, places: Array, terms: Array) -> None:
        super().add_at(totals, places[::-1], terms[::-1])

    def multiply_add(self, a: Array, b: Array, c: Array) -> Array:
        return np.asarray(a.astype(np.float64) * b + c, a.dtype)

    def tanh(self, x: Array) -> Array:
        if x.dtype != np.float32:
            return super().tanh(x)
        # Lambert's continued fraction x / (1 + x² / (3 + x² / (5 + ...))). Beyond 9, tanh is
        # within half an ulp of 1.
        x = np.clip(x, -9, 9)
        square, tail = x * x, np.full_like(x, 29)
        for odd in range(27, 0, -2):
            tail = odd + square / tail
        return np.asarray(np.clip(x / tail, -1, 1))


class Pairwise(_WithoutBlas):
    """Sums as a balanced tree; activations in float64, then rounded."""

    def dot(self, a: Array, b: Array) -> Array:
        terms = np.multiply(a, b, order="C")
        while len(terms) > 1:
            half = len(terms) // 2
            terms[:half] += terms[-half:]
            terms = terms[:-half]
        return np.asarray(terms[0])

    def prefix_sums(self, terms: Array) -> Array:
        totals, distance = terms.copy(), 1
        while distance < len(totals):
            totals[distance:] = totals[distance:] + totals[:-distance]
            distance *= 2
        return totals

    def tanh(self, x: Array) -> Array:
        return super().tanh(x.astype(np.float64)).astype(x.dtype)

    def sigmoid(self, x: Array) -> Array:
        return super().sigmoid(x.astype(np.float64)).astype(x.dtype)


class Winograd(Arithmetic):
    """As BLAS, but a 3x3 Conv goes by Winograd's method."""

    uses_winograd = True


class Fused(Arithmetic):
    """As BLAS, but BatchNormalization is folded into Conv, and the other `rewrites` apply."""

    fuses = True


STYLES: dict[str, Arithmetic] = {
    "blas": Arithmetic(),
    "sequential": Sequential(),
    "reversed_fma": ReversedFma(),
    "pairwise": Pairwise(),
    "winograd": Winograd(),
    "fused": Fused(),
}
