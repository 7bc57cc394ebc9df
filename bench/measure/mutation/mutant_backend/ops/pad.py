"""Pad and CenterCropPad."""

from typing import ClassVar

import numpy as np

from ..dtypes import Array
from .kernel import Inputs, SingleOutput, distinct_axes

DATA, PADS, VALUE, AXES = range(4)
FILL = -1  # The source of an element that holds the constant.


class Pad(SingleOutput):
    op_types: ClassVar[tuple[str, ...]] = ("Pad",)

    def compute(self, inputs: Inputs) -> Array:
        y, fill = inputs[DATA], self.fill(inputs)
        for axis, (before, after) in self.pads(inputs).items():
            slab = np.broadcast_to(fill, (*y.shape[:axis], 1, *y.shape[axis + 1 :]))
            sources = self.sources(y.shape[axis], before, after)
            y = np.concatenate([y, slab], axis).take(sources, axis)
        return y

    def fill(self, inputs: Inputs) -> Array:
        value = inputs.get(VALUE)
        if value is None:
            value = np.array(self.real("value", 0))
        return value.reshape(()).astype(inputs[DATA].dtype)

    def axes(self, inputs: Inputs) -> list[int]:
        rank, listed = inputs[DATA].ndim, self.integers(inputs, AXES, "axes")
        return list(range(rank)) if listed is None else distinct_axes(listed, rank)

    def pads(self, inputs: Inputs) -> dict[int, tuple[int, int]]:
        """For each axis, what is added before and after it. A negative number crops."""
        axes, pads = self.axes(inputs), self.integers(inputs, PADS, "pads") or []
        return {axis: (pads[i], pads[i + len(axes)]) for i, axis in enumerate(axes)}

    def sources(self, length: int, before: int, after: int) -> Array:
        """The position in the input of each element along an axis."""
        mode, positions = self.attribute("mode", "constant"), np.arange(-before, length + after)
        inside = (positions >= 0) & (positions < length)
        if mode == "constant":
            return np.where(inside, positions, FILL)
        return np.asarray(np.pad(positions[inside], (max(before, 0), max(after, 0)), mode))


class _CenterCropPad(Pad):
    op_types = ("CenterCropPad",)

    def pads(self, inputs: Inputs) -> dict[int, tuple[int, int]]:
        result = {}
        for axis, length in zip(self.axes(inputs), inputs[1].tolist(), strict=True):
            growth = length - inputs[DATA].shape[axis]
            before = int(growth / 2)  # The odd element is added or removed at the end.
            result[axis] = before, growth - before
        return result


KERNELS = (Pad, _CenterCropPad)
