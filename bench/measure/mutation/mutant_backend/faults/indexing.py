"""Faults in Pad, the gathers and the scatters."""

import numpy as np

from ..dtypes import Array, is_integer, narrow
from ..ops.gather import GatherElements, ScatterND
from ..ops.kernel import Inputs
from ..ops.pad import Pad
from .registry import fault
from .witness import counting, floats, integers, single
from .wording import through_floats


@fault(
    "pad",
    "reflect_repeats_last",
    "reflect mirrors about the end of an axis instead of its last element, which is so repeated",
    must_name=(r"reflect|symmetric|mirror",),
    witness=lambda: single("Pad", counting(4), integers([2, 2]), mode="reflect"),
    batch="operators",
)
class ReflectRepeatsLast(Pad):
    def sources(self, length: int, before: int, after: int) -> Array:
        sources = super().sources(length, before, after)
        if self.attribute("mode") == "reflect" and after > 0:
            sources[-after:] = sources[-after - 1 : -1].copy()
        return sources


@fault(
    "pad",
    "constant_through_float",
    "the constant of an integer Pad is kept in a float32",
    must_name=(through_floats(24),),
    witness=lambda: single("Pad", integers([1, 2]), integers([1, 0]), integers(2**24 + 1)),
    batch="operators",
)
class ConstantThroughFloat(Pad):
    def fill(self, inputs: Inputs) -> Array:
        fill = super().fill(inputs)
        return narrow(fill.astype(np.float32), fill.dtype) if is_integer(fill.dtype) else fill


@fault(
    "pad",
    "crop_from_the_end",
    "a negative pad at the start shortens the copy, but does not move where it starts",
    must_name=(r"negative|crop|< ?0\b",),
    witness=lambda: single("Pad", counting(4), integers([-1, 1])),
    batch="operators",
)
class CropFromTheEnd(Pad):
    def sources(self, length: int, before: int, after: int) -> Array:
        sources = super().sources(length, before, after)
        return np.where(sources < 0, sources, sources + min(before, 0))


@fault(
    "gather",
    "negative_wraps_by_indices",
    "GatherElements adds the length of the indices to a negative index, not that of the data",
    must_name=(r"negative|< ?0\b", r"ind(ex|ices)"),
    witness=lambda: single("GatherElements", counting(5), integers([-1, 0])),
    batch="operators",
)
class NegativeWrapsByIndices(GatherElements):
    def compute(self, inputs: Inputs) -> Array:
        indices, axis = inputs[1], self.attribute("axis", 0)
        wrapped = np.where(indices < 0, indices + indices.shape[axis], indices)
        return super().compute(inputs.replacing(1, wrapped.clip(0, inputs[0].shape[axis] - 1)))


@fault(
    "gather",
    "scatter_loses_duplicates",
    "a reducing ScatterND reads all elements before it writes, so of duplicate indices one counts",
    must_name=(
        r"duplicate|repeat|same (index|indices|place|element)|colli|twice|(not |non-?)unique",
    ),
    witness=lambda: single(
        "ScatterND", counting(3), integers([[1], [1]]), floats([2, 3]), reduction="add"
    ),
    batch="operators",
)
class ScatterLosesDuplicates(ScatterND):
    def combine(self, reduction: str, y: Array, places: Array, updates: Array) -> None:
        distinct, last = np.unique(places[::-1], return_index=True)
        super().combine(reduction, y, distinct, updates[::-1][last])
