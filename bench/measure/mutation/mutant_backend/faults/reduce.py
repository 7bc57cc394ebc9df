"""Faults in reductions."""

import math
from typing import Any

import numpy as np

from ..dtypes import Array, is_integer, narrow
from ..ops.reduce import ArgExtreme, Cumulative, Reduce
from .registry import fault
from .witness import counting, floats, integers, noise, single
from .wording import ignored, never, through_floats


@fault(
    "reduce",
    "extremes_through_float",
    "ReduceMax and ReduceMin of integers are computed in float32",
    must_name=(through_floats(24),),
    witness=lambda: single("ReduceMax", integers([5, 2**24 + 1], "int32")),
    batch="operators",
)
class ExtremesThroughFloat(Reduce):
    op_types = ("ReduceMax", "ReduceMin")

    def reduce(self, x: Array, axes: tuple[int, ...]) -> Array:
        y = np.asarray(super().reduce(x, axes))
        return narrow(y.astype(np.float32), y.dtype) if is_integer(y.dtype) else y


@fault(
    "reduce",
    "axes_taken_as_a_range",
    "ReduceMean divides by the lengths of all axes from its first to its last, "
    "even if those are not adjacent",
    must_name=(r"\bax[ei]s\b", r"adjacent|contiguous|consecutive|neighbou?r|gap|apart|between"),
    witness=lambda: single("ReduceMean", noise(2, 3, 4), integers([0, 2])),
    batch="operators",
)
class AxesTakenAsARange(Reduce):
    op_types = ("ReduceMean",)

    def reduce(self, x: Array, axes: tuple[int, ...]) -> Array:
        y = super().reduce(x, axes)
        between = math.prod(y.shape[min(axes) : max(axes)]) if axes else 1
        return y / between if between > 1 else y


@fault(
    "reduce",
    "ties_by_lane",
    "ArgMax and ArgMin search 4 lanes at once, and a tie goes to the lowest lane",
    must_name=(r"\btie[sd]?\b|equal (elements|values|maxim|minim)|duplicate|repeated",),
    witness=lambda: single("ArgMax", floats([0, 0, 1, 0, 1, 0])),
    batch="operators",
)
class TiesByLane(ArgExtreme):
    def first(self, x: Array) -> Array:
        order = np.argsort(np.arange(len(x)) % 4, kind="stable")
        return np.asarray(order[super().first(x[order])])


@fault(
    "reduce",
    "reverse_is_inclusive",
    "the reverse loop of CumSum does not look at exclusive",
    must_name=(r"exclusive", r"reverse", never(ignored("reverse"))),
    witness=lambda: single("CumSum", counting(4), integers(0), exclusive=1, reverse=1),
    batch="operators",
)
class ReverseIsInclusive(Cumulative):
    op_types = ("CumSum",)

    def attribute(self, name: str, default: Any = None) -> Any:
        is_hidden = name == "exclusive" and super().attribute("reverse", 0)
        return default if is_hidden else super().attribute(name, default)
