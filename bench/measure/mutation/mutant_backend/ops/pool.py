"""Poolings. A global one is a single window over the whole image."""

import math
from collections.abc import Sequence

import numpy as np

from ..dtypes import Array, limits, widen
from .kernel import Inputs, SingleOutput
from .reduce import lp_norm
from .window import PADDING, Axis, Windowed, cells, counts, unfold


class Pool(Windowed):
    def run(self, inputs: Inputs) -> list[Array]:
        x = inputs[0]
        axes = self.axes_of(x)
        return [self.pool(widen(x), axes).reshape(*x.shape[:2], *counts(axes)).astype(x.dtype)]

    def axes_of(self, x: Array) -> list[Axis]:
        return self.axes(x.shape[2:], self.attribute("kernel_shape", x.shape[2:]))

    def pool(self, x: Array, axes: Sequence[Axis]) -> Array:
        """One value for each window of each plane, in order."""
        raise NotImplementedError


class MaxPool(Pool):
    op_types = ("MaxPool", "GlobalMaxPool")

    def run(self, inputs: Inputs) -> list[Array]:
        (y,) = super().run(inputs)
        if len(self.node.outputs) == 1:
            return [y]
        x = widen(inputs[0])
        places = self.places(x, self.axes_of(x)) + self.plane_offsets(x)
        return [y, places.reshape(y.shape)]

    def pool(self, x: Array, axes: Sequence[Axis]) -> Array:
        lowest = limits(x.dtype)[0]
        return np.asarray(unfold(x, axes, lowest).max(2, initial=lowest))

    def places(self, x: Array, axes: Sequence[Axis]) -> Array:
        """Where in its plane the first maximum of each window is."""
        index = cells(axes)
        is_maximum = (unfold(x, axes) == self.pool(x, axes)[:, :, None]) & (index != PADDING)
        places = index[is_maximum.argmax(2), np.arange(index.shape[1])]
        if self.attribute("storage_order", 0):
            places = np.arange(math.prod(x.shape[2:])).reshape(x.shape[:1:-1]).T.ravel()[places]
        return np.asarray(places, np.int64)

    def plane_offsets(self, x: Array) -> Array:
        return np.arange(math.prod(x.shape[:2])).reshape(*x.shape[:2], 1) * math.prod(x.shape[2:])


class AveragePool(Pool):
    op_types = ("AveragePool", "GlobalAveragePool")

    def pool(self, x: Array, axes: Sequence[Axis]) -> Array:
        totals = self.arithmetic.sum(unfold(x, axes), [2])
        return np.asarray(totals / self.divisors(axes).astype(x.dtype))

    def divisors(self, axes: Sequence[Axis]) -> Array:
        if self.attribute("count_include_pad", 0):
            axes = [a._replace(length=a.before + a.length + a.after, before=0) for a in axes]
        return np.asarray((cells(axes) != PADDING).sum(0))


class LpPool(Pool):
    op_types = ("LpPool", "GlobalLpPool")

    def pool(self, x: Array, axes: Sequence[Axis]) -> Array:
        return lp_norm(self.arithmetic, unfold(x, axes), [2], self.attribute("p", 2))


class _MaxUnpool(Windowed, SingleOutput):
    op_types = ("MaxUnpool",)

    def compute(self, inputs: Inputs) -> Array:
        x = inputs[0]
        axes = self.written_axes(x.shape[2:], self.attribute("kernel_shape"))
        lengths = [(a.length - 1) * a.stride + a.taps - a.before - a.after for a in axes]
        y = np.zeros((*x.shape[:2], *lengths), x.dtype)
        y.reshape(-1)[inputs[1].ravel()] = x.ravel()
        wanted = self.integers(inputs, 2, "output_shape") or y.shape
        return np.pad(y, [(0, new - old) for new, old in zip(wanted, y.shape, strict=True)])


class _MaxRoiPool(SingleOutput):
    op_types = ("MaxRoiPool",)

    def compute(self, inputs: Inputs) -> Array:
        x, regions, shape = widen(inputs[0]), widen(inputs[1]), self.attribute("pooled_shape")
        scaled = regions[:, 1:].astype(np.float64) * self.real("spatial_scale", 1)
        corners = np.trunc(scaled + np.copysign(0.5, scaled)).astype(np.int64).tolist()
        y = np.zeros((len(regions), x.shape[1], *shape), x.dtype)
        for region, row, column in np.ndindex(len(regions), *shape):
            left, top, right, bottom = corners[region]
            rows = self.bin(top, bottom, row, shape[0])
            columns = self.bin(left, right, column, shape[1])
            if (pixels := x[int(regions[region, 0]), :, rows, columns]).size:
                y[region, :, row, column] = pixels.max((1, 2))
        return y

    def bin(self, first: int, last: int, index: int, count: int) -> slice:
        """One of `count` equal parts of a region's side, with its ends rounded outwards."""
        length = max(last - first + 1, 1)
        start, stop = first + index * length // count, first - (-(index + 1) * length // count)
        return slice(max(start, 0), max(stop, 0))


KERNELS = (MaxPool, AveragePool, LpPool, _MaxUnpool, _MaxRoiPool)
