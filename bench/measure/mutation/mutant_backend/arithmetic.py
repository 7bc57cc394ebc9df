"""Correct ways to do float32 arithmetic that give different bits. A tester must pass them all.

float64 operands keep a style's order of summation, but always use NumPy's libm and never fuse.
"""

from functools import reduce

import numpy as np

from .dtypes import Array

_MAX_PRODUCTS = 1 << 20  # Held in memory at once by a matrix product.


class Arithmetic:
    """BLAS products, separate multiply and add, NumPy's tanh and exp."""

    def dot(self, a: Array, b: Array) -> Array:
        """Sums the broadcast product a * b over its first axis, which is not empty."""
        return np.asarray(np.einsum("k...,k...->...", a, b))

    def matmul(self, a: Array, b: Array) -> Array:
        """The product of two matrices."""
        return np.asarray(a @ b)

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


class Sequential(_WithoutBlas):
    """Sums from first to last; sigmoid through tanh."""

    def dot(self, a: Array, b: Array) -> Array:
        return np.asarray(reduce(np.add, np.multiply(a, b, order="C")))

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

    def tanh(self, x: Array) -> Array:
        return super().tanh(x.astype(np.float64)).astype(x.dtype)

    def sigmoid(self, x: Array) -> Array:
        return super().sigmoid(x.astype(np.float64)).astype(x.dtype)


STYLES: dict[str, Arithmetic] = {
    "blas": Arithmetic(),
    "sequential": Sequential(),
    "reversed_fma": ReversedFma(),
    "pairwise": Pairwise(),
}
