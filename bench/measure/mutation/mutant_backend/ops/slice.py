"""Slice. Bounds are Python integers, so 64-bit extremes cannot overflow."""

from typing import NamedTuple

import numpy as np

from ..dtypes import Array
from .kernel import Inputs, Kernel, distinct_axes

DATA, STARTS, ENDS, AXES, STEPS = range(5)


class Cut(NamedTuple):
    axis: int
    start: int
    end: int
    step: int


class Slice(Kernel):
    op_types = ("Slice",)

    def run(self, inputs: Inputs) -> list[Array]:
        data = inputs[DATA]
        for cut in self.cuts(inputs):
            data = data.take(np.array(self.indices(cut, data.shape[cut.axis]), np.intp), cut.axis)
        return [data]

    def cuts(self, inputs: Inputs) -> list[Cut]:
        starts, ends = self.integers(inputs, STARTS, "starts"), self.integers(inputs, ENDS, "ends")
        if starts is None or ends is None:
            raise ValueError("Slice needs starts and ends")
        axes = self.integers(inputs, AXES, "axes") or list(range(len(starts)))
        steps = self.integers(inputs, STEPS, "steps") or [1] * len(starts)
        if 0 in steps:
            raise ValueError(f"steps {steps} include 0")
        axes = distinct_axes(axes, inputs[DATA].ndim)
        return [Cut(*fields) for fields in zip(axes, starts, ends, steps, strict=True)]

    def indices(self, cut: Cut, length: int) -> range:
        """The positions that are read along an axis."""
        if length == 0:
            return range(0)
        start, end = (bound + length if bound < 0 else bound for bound in (cut.start, cut.end))
        if cut.step > 0:
            return range(min(max(start, 0), length), min(max(end, 0), length), cut.step)
        return range(min(max(start, 0), length - 1), min(max(end, -1), length - 1), cut.step)
