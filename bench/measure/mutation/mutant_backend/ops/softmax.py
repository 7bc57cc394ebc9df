"""Softmax, LogSoftmax and Hardmax."""

import math
from typing import ClassVar

import numpy as np

from ..dtypes import Array, widen
from .kernel import Inputs, SingleOutput


class Softmax(SingleOutput):
    op_types: ClassVar[tuple[str, ...]] = ("Softmax",)

    def compute(self, inputs: Inputs) -> Array:
        x = widen(inputs[0])
        if not x.size:
            return x
        axis = self.attribute("axis", 1 if self.node.opset < 13 else -1) % x.ndim
        rows = x.reshape(math.prod(x.shape[:axis]), self.row_length(x.shape[axis:]), -1)
        return self.normalize(rows).reshape(x.shape)

    def row_length(self, lengths: tuple[int, ...]) -> int:
        """Before opset 13, a row takes in every axis from `axis` on."""
        return math.prod(lengths) if self.node.opset < 13 else lengths[0]

    def normalize(self, rows: Array) -> Array:
        """Works along the second of three axes."""
        weights = np.exp(self.shifted(rows))
        return np.asarray(weights / self.arithmetic.sum(weights, [1]))

    def shifted(self, rows: Array) -> Array:
        return np.asarray(rows - rows.max(1, keepdims=True))


class LogSoftmax(Softmax):
    op_types = ("LogSoftmax",)

    def normalize(self, rows: Array) -> Array:
        shifted = self.shifted(rows)
        return np.asarray(shifted - np.log(self.arithmetic.sum(np.exp(shifted), [1])))


class _Hardmax(Softmax):
    op_types = ("Hardmax",)

    def normalize(self, rows: Array) -> Array:
        return np.asarray(np.arange(rows.shape[1])[:, None] == rows.argmax(1, keepdims=True))


KERNELS = (Softmax, LogSoftmax, _Hardmax)
