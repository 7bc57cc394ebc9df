"""Reductions, running totals, and selection by rank."""

import math
from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np

from ..arithmetic import Arithmetic
from ..dtypes import Array, as_real, is_float, limits, widen
from .kernel import Inputs, Kernel, SingleOutput, distinct_axes, simple


def lp_norm(arithmetic: Arithmetic, x: Array, axes: Sequence[int], p: float) -> Array:
    if p == 1:
        return arithmetic.sum(np.abs(x), axes)
    if p == 2:
        return np.asarray(np.sqrt(arithmetic.sum(x * x, axes)))
    # Higher powers would soon overflow, so the largest magnitude is taken out.
    unit = _maximum(np.abs(x), axes)
    unit = np.where(np.isfinite(unit) & (unit > 0), unit, 1)
    return np.asarray(unit * arithmetic.sum(np.abs(x / unit) ** p, axes) ** (1 / p))


def _maximum(x: Array, axes: Sequence[int]) -> Array:
    return np.asarray(x.max(tuple(axes), keepdims=True, initial=limits(x.dtype)[0]))


def _mean(arithmetic: Arithmetic, x: Array, axes: Sequence[int]) -> Array:
    if is_float(x.dtype):
        return arithmetic.mean(x, axes)
    total = np.asarray(x.astype(object).sum(tuple(axes), keepdims=True), object)
    count = max(math.prod(x.shape[axis] for axis in axes), 1)
    return np.array([abs(t) // count * (1 if t > 0 else -1) for t in total.flat], x.dtype).reshape(
        total.shape
    )


def _log_sum_exp(arithmetic: Arithmetic, x: Array, axes: Sequence[int]) -> Array:
    x = as_real(x)
    largest = _maximum(x, axes)
    shift = np.where(np.isfinite(largest), largest, 0)
    return np.asarray(shift + np.log(arithmetic.sum(np.exp(x - shift), axes)))


# Each keeps the reduced axes, with length 1.
_REDUCTIONS: dict[str, Callable[[Arithmetic, Array, tuple[int, ...]], Array]] = {
    "ReduceSum": lambda math, x, axes: math.sum(x, axes),
    "ReduceMean": _mean,
    "ReduceProd": lambda math, x, axes: x.prod(axes, x.dtype, keepdims=True),
    "ReduceMax": lambda math, x, axes: _maximum(x, axes),
    "ReduceMin": lambda math, x, axes: x.min(axes, keepdims=True, initial=limits(x.dtype)[1]),
    "ReduceL1": lambda math, x, axes: lp_norm(math, x, axes, 1),
    "ReduceL2": lambda math, x, axes: lp_norm(math, as_real(x), axes, 2),
    "ReduceSumSquare": lambda math, x, axes: math.sum(x * x, axes),
    "ReduceLogSum": lambda math, x, axes: np.log(math.sum(as_real(x), axes)),
    "ReduceLogSumExp": _log_sum_exp,
}


class Reduce(SingleOutput):
    op_types: ClassVar[tuple[str, ...]] = tuple(_REDUCTIONS)

    def compute(self, inputs: Inputs) -> Array:
        axes = self.axes(inputs)
        y = np.asarray(self.reduce(widen(inputs[0]), axes))
        return y if self.attribute("keepdims", 1) else y.squeeze(axes)

    def axes(self, inputs: Inputs) -> tuple[int, ...]:
        rank, listed = inputs[0].ndim, self.integers(inputs, 1, "axes") or []
        if listed or self.attribute("noop_with_empty_axes", 0):
            return tuple(distinct_axes(listed, rank))
        return tuple(range(rank))

    def reduce(self, x: Array, axes: tuple[int, ...]) -> Array:
        return _REDUCTIONS[self.node.op_type](self.arithmetic, x, axes)


class ArgExtreme(Kernel):
    op_types = ("ArgMax", "ArgMin")

    def run(self, inputs: Inputs) -> list[Array]:
        axis = self.attribute("axis", 0)
        x = np.moveaxis(widen(inputs[0]), axis, 0)
        if self.attribute("select_last_index", 0):
            y = len(x) - 1 - self.first(x[::-1])
        else:
            y = self.first(x)
        y = np.asarray(y, np.int64)
        return [np.expand_dims(y, axis) if self.attribute("keepdims", 1) else y]

    def first(self, x: Array) -> Array:
        """Where the first extreme is along the first axis."""
        return np.asarray(x.argmax(0) if self.node.op_type == "ArgMax" else x.argmin(0))


class TopK(Kernel):
    op_types = ("TopK",)

    def run(self, inputs: Inputs) -> list[Array]:
        axis, k = self.attribute("axis", -1), self.attribute("k")
        x = np.moveaxis(inputs[0], axis, 0)
        indices = self.order(widen(x))[: inputs[1].item() if k is None else k].astype(np.int64)
        return [np.moveaxis(y, 0, axis) for y in (np.take_along_axis(x, indices, 0), indices)]

    def order(self, x: Array) -> Array:
        """Sorts along the first axis. Of equal elements, the earlier comes first."""
        if self.attribute("largest", 1):
            return len(x) - 1 - np.argsort(x[::-1], 0, "stable")[::-1]
        return np.argsort(x, 0, "stable")


class Cumulative(SingleOutput):
    op_types: ClassVar[tuple[str, ...]] = ("CumSum", "CumProd")

    def compute(self, inputs: Inputs) -> Array:
        axis, step = inputs[1].item(), -1 if self.attribute("reverse", 0) else 1
        x = np.moveaxis(widen(inputs[0]), axis, 0)[::step]
        adds = self.node.op_type == "CumSum"
        y = self.arithmetic.prefix_sums(x) if adds else np.cumprod(x, 0, x.dtype)
        if self.attribute("exclusive", 0):
            y = np.concatenate([np.full_like(y[:1], 0 if adds else 1), y[:-1]])
        return np.moveaxis(y[::step], 0, axis)


@simple("Det")
def _det(kernel: Kernel, inputs: Inputs) -> Array:
    return np.asarray(np.linalg.det(widen(inputs[0]))).astype(inputs[0].dtype)


KERNELS = (Reduce, ArgExtreme, TopK, Cumulative, _det)
