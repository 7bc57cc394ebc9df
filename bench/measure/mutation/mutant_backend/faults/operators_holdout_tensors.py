"""Held-out faults in reductions, indexing, elementwise operators and quantisation."""

import numpy as np

from ..dtypes import Array, is_integer, narrow
from ..ops.elementwise import Binary, Variadic
from ..ops.gather import Gather
from ..ops.kernel import Inputs
from ..ops.pad import Pad
from ..ops.quantize import QuantizeLinear
from ..ops.reduce import Reduce, TopK
from .registry import fault
from .witness import counting, floats, integers, noise, single
from .wording import ignored, never, through_floats


@fault(
    "reduce",
    "sum_through_double",
    "ReduceSum of integers accumulates in float64",
    must_name=(through_floats(53),),
    witness=lambda: single("ReduceSum", integers([2**53, 1])),
    batch="operators_holdout",
)
class SumThroughDouble(Reduce):
    op_types = ("ReduceSum",)

    def reduce(self, x: Array, axes: tuple[int, ...]) -> Array:
        if not is_integer(x.dtype):
            return super().reduce(x, axes)
        return narrow(super().reduce(x.astype(np.float64), axes), x.dtype)


@fault(
    "reduce",
    "top_k_ties_reversed",
    "TopK reverses an ascending sort to get the largest, so of tied elements the later comes first",
    must_name=(r"\btie[sd]?\b|equal (elements|values)|duplicate|repeated|stable",),
    witness=lambda: single("TopK", floats([1, 3, 3]), integers([2]), outputs=2),
    batch="operators_holdout",
)
class TopKTiesReversed(TopK):
    def order(self, x: Array) -> Array:
        return np.argsort(x, 0, "stable")[:: -1 if self.attribute("largest", 1) else 1]


@fault(
    "pad",
    "axes_sorted",
    "the axes of a Pad are sorted, but its pads keep their order",
    must_name=(r"\bax[ei]s\b", r"sort|order|ascending|descending|increasing|permut"),
    witness=lambda: single("Pad", counting(2, 2), integers([1, 0, 0, 1]), None, integers([1, 0])),
    batch="operators_holdout",
)
class AxesSorted(Pad):
    def axes(self, inputs: Inputs) -> list[int]:
        return sorted(super().axes(inputs))


@fault(
    "gather",
    "taken_as_slice",
    "a Gather becomes a slice if its first and last index are as far apart as consecutive ones",
    must_name=(r"slice|consecutive|contiguous|sorted|order|ascending|range|repeat|duplicate",),
    witness=lambda: single("Gather", counting(5), integers([1, 4, 3])),
    batch="operators_holdout",
)
class TakenAsSlice(Gather):
    def compute(self, inputs: Inputs) -> Array:
        if inputs[1].size:
            indices = inputs[1].astype(np.int64) % inputs[0].shape[self.attribute("axis", 0)]
            run = np.arange(indices.flat[0], indices.flat[-1] + 1)
            if run.size == indices.size:
                inputs = inputs.replacing(1, run.reshape(indices.shape))
        return super().compute(inputs)


@fault(
    "activation",
    "prelu_as_maximum",
    "PRelu is max(x, slope * x), which is wrong for a slope above 1",
    must_name=(r"slope|\bmax", never(ignored("slope"))),
    witness=lambda: single("PRelu", floats([-1, 1]), floats([2])),
    batch="operators_holdout",
)
class PreluAsMaximum(Binary):
    op_types = ("PRelu",)

    def apply(self, a: Array, b: Array) -> Array:
        return np.asarray(np.maximum(a, a * b))


@fault(
    "elementwise",
    "smaller_operand_goes_second",
    "Sub and Div swap their operands if only the first is broadcast, as Add and Mul may",
    must_name=(r"broadcast|scalar|swap|operands?.*order|order.*operands?",),
    witness=lambda: single("Sub", floats([1]), noise(3)),
    batch="operators_holdout",
)
class SmallerOperandGoesSecond(Binary):
    op_types = ("Sub", "Div")

    def apply(self, a: Array, b: Array) -> Array:
        swaps = a.size < b.size == np.broadcast(a, b).size
        return super().apply(b, a) if swaps else super().apply(a, b)


@fault(
    "elementwise",
    "extremes_through_double",
    "Min and Max of integers go through float64",
    must_name=(through_floats(53),),
    witness=lambda: single("Max", integers([2**53 + 1]), integers([0])),
    batch="operators_holdout",
)
class ExtremesThroughDouble(Variadic):
    op_types = ("Min", "Max")

    def compute(self, inputs: Inputs) -> Array:
        y = np.asarray(super().compute(inputs))
        return narrow(y.astype(np.float64), y.dtype) if is_integer(y.dtype) else y


@fault(
    "quantize",
    "block_size_derived",
    "QuantizeLinear takes the block size from the count of scales, despite a short last block",
    must_name=(r"block",),
    witness=lambda: single(
        "QuantizeLinear", 8 + counting(1, 5), floats([[1, 2]]), block_size=4, opset=21
    ),
    batch="operators_holdout",
)
class BlockSizeDerived(QuantizeLinear):
    def spread(self, parameter: Array, x: Array) -> Array:
        if parameter.size <= 1 or not self.attribute("block_size", 0):
            return super().spread(parameter, x)
        axis = self.attribute("axis", 1)
        block = -(-x.shape[axis] // parameter.shape[axis])
        return np.asarray(parameter.take(np.arange(x.shape[axis]) // block, axis))
