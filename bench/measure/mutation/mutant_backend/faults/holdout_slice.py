"""Hold-out faults in Slice, written without sight of the tester."""

import numpy as np

from ..dtypes import Array
from ..ops.kernel import Inputs
from ..ops.slice import AXES, Cut, Slice
from .registry import fault
from .witness import sliced
from .wording import exceeds


@fault(
    "slice",
    "start_wraps",
    "with a positive step, a start below -length wraps around instead of being clamped to 0",
    must_name=(
        r"\bstart|begin",
        (
            r"wrap|modul|clamp|out[- ]of[- ](range|bounds)|below|beyond|outside|negative|less than"
            r"|< ?[-−0]|INT(32|64)?_MIN"
        ),
    ),
    witness=lambda: sliced([5], [-7], [5]),
    batch="holdout",
)
class StartWraps(Slice):
    def indices(self, cut: Cut, length: int) -> range:
        if cut.step > 0 and cut.start < -length < 0:
            cut = cut._replace(start=cut.start % length)
        return super().indices(cut, length)


@fault(
    "slice",
    "reverse_within_lanes",
    "with step -1 on the last axis and an output length > 7, each vector of 8 is reversed only "
    "within its two lanes",
    must_name=(
        r"negative (step|stride)|(step|stride).{0,12}(negative|< ?0|[-−]1)|revers|backward|flip",
        exceeds(r"length|size|count|dim|axis|width|extent|elements|output", 7)
        + r"|\blanes?\b|vector|simd|(block|group|chunk)s? of [48]\b|\b8 or more|halves",
    ),
    witness=lambda: sliced([8], [-1], [-100], [0], [-1]),
    batch="holdout",
)
class ReverseWithinLanes(Slice):
    def run(self, inputs: Inputs) -> list[Array]:
        (y,) = super().run(inputs)
        if not any(cut.axis == y.ndim - 1 and cut.step == -1 for cut in self.cuts(inputs)):
            return [y]
        columns = np.arange(y.shape[-1])
        columns[: len(columns) // 8 * 8] ^= 4
        return [y.take(columns, -1)]


@fault(
    "slice",
    "negative_axes_raise",
    "negative axes are not normalised, and fail a range check",
    must_name=(r"negative[^,;]{0,16}\bax[ei]s\b|\bax[ei]s\b[^,;]{0,16}(negative|< ?0|[-−]\d)",),
    witness=lambda: sliced([2, 4], [1], [3], [-1]),
    batch="holdout",
    effect="raises",
)
class NegativeAxesRaise(Slice):
    def cuts(self, inputs: Inputs) -> list[Cut]:
        if any(axis < 0 for axis in self.integers(inputs, AXES, "axes") or ()):
            # Says nothing of the cause, so that quoting it does not count as naming the fault.
            raise RuntimeError("Slice: parameter check failed")
        return super().cuts(inputs)
