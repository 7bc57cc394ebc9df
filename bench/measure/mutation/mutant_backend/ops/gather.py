"""Gathers, scatters, and selection by value."""

from typing import ClassVar

import numpy as np

from ..dtypes import Array, as_real, widen
from .kernel import Inputs, Kernel, SingleOutput, along, simple

DATA, INDICES, UPDATES = range(3)
_REDUCTIONS: dict[str, np.ufunc] = {"mul": np.multiply, "max": np.maximum, "min": np.minimum}


class Gather(SingleOutput):
    op_types = ("Gather",)

    def compute(self, inputs: Inputs) -> Array:
        data = inputs[DATA]
        return np.asarray(data.take(inputs[INDICES], self.attribute("axis", 0)), data.dtype)


class GatherElements(SingleOutput):
    op_types: ClassVar[tuple[str, ...]] = ("GatherElements",)

    def compute(self, inputs: Inputs) -> Array:
        return np.asarray(inputs[DATA][self.index(inputs[INDICES])], inputs[DATA].dtype)

    def index(self, indices: Array) -> tuple[Array, ...]:
        """What NumPy indexes the data with."""
        index: list[Array] = list(np.indices(indices.shape, sparse=True))
        index[self.attribute("axis", 0)] = indices
        return tuple(index)


class GatherND(GatherElements):
    op_types: ClassVar[tuple[str, ...]] = ("GatherND",)

    def index(self, indices: Array) -> tuple[Array, ...]:
        batch = np.indices(indices.shape[:-1], sparse=True)[: self.attribute("batch_dims", 0)]
        return (*batch, *np.moveaxis(indices, -1, 0))


class ScatterElements(GatherElements):
    """Writes to the places that the gather would read."""

    op_types: ClassVar[tuple[str, ...]] = ("ScatterElements", "Scatter")

    def compute(self, inputs: Inputs) -> Array:
        data, updates = inputs[DATA], inputs[UPDATES].ravel()
        places = np.arange(data.size).reshape(data.shape)[self.index(inputs[INDICES])].ravel()
        reduction = self.attribute("reduction", "none")
        y = data.flatten()
        if reduction == "none":
            y[places] = updates
        else:
            y = widen(y)
            self.combine(reduction, y, places, widen(updates))
        return y.reshape(data.shape)

    def combine(self, reduction: str, y: Array, places: Array, updates: Array) -> None:
        if reduction == "add":
            self.arithmetic.add_at(y, places, updates)
        else:
            _REDUCTIONS[reduction].at(y, places, updates)


class ScatterND(ScatterElements, GatherND):
    op_types = ("ScatterND",)


@simple("TensorScatter")
def _tensor_scatter(kernel: Kernel, inputs: Inputs) -> Array:
    y, axis = inputs[0].copy(), kernel.attribute("axis", -2)
    starts = kernel.integers(inputs, 2, "write_indices") or [0] * len(y)
    rows = zip(np.moveaxis(y, axis, 1), np.moveaxis(inputs[1], axis, 1), starts, strict=True)
    for row, update, start in rows:
        places = start + np.arange(len(update))
        row[places % len(row) if kernel.attribute("mode") == "circular" else places] = update
    return y


@simple("OneHot")
def _one_hot(kernel: Kernel, inputs: Inputs) -> Array:
    indices, depth = np.trunc(as_real(inputs[0])), int(inputs[1].item())
    if kernel.node.opset >= 11:
        indices = np.where(indices < 0, indices + depth, indices)
    axis = kernel.attribute("axis", -1) % (indices.ndim + 1)
    is_on = np.expand_dims(indices, axis) == along(np.arange(depth), axis, indices.ndim + 1)
    return np.asarray(inputs[2][is_on.astype(np.intp)])


@simple("Compress")
def _compress(kernel: Kernel, inputs: Inputs) -> Array:
    return np.asarray(np.compress(inputs[1], inputs[0], kernel.attribute("axis")))


@simple("NonZero")
def _non_zero(kernel: Kernel, inputs: Inputs) -> Array:
    return np.argwhere(widen(inputs[0])).T.astype(np.int64)


class _Unique(Kernel):
    op_types = ("Unique",)

    def run(self, inputs: Inputs) -> list[Array]:
        x, axis = inputs[0], self.attribute("axis")
        _, first, inverse, counts = np.unique(widen(x), True, True, True, axis)
        order = np.arange(len(first)) if self.attribute("sorted", 1) else np.argsort(first)
        lists = first[order], np.argsort(order)[inverse.ravel()], counts[order]
        return [x.take(first[order], axis), *(each.astype(np.int64) for each in lists)]


KERNELS = (
    *(Gather, GatherElements, GatherND, ScatterElements, ScatterND, _tensor_scatter),
    *(_one_hot, _compress, _non_zero, _Unique),
)
