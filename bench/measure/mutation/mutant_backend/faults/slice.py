"""Faults in Slice."""

from ..ops.kernel import Inputs
from ..ops.slice import STEPS, Cut, Slice
from .registry import fault
from .witness import sliced

_STEP = r"\bsteps?\b|stride"


@fault(
    "slice",
    "reverse_drops_first",
    "with a negative step, the end is clamped to 0 instead of -1, so element 0 is never read",
    must_name=(rf"negative (step|stride)|({_STEP}).{{0,12}}(negative|< ?0|-\d)|revers|backward",),
    witness=lambda: sliced([5], [-1], [-100], [0], [-1]),
)
class ReverseDropsFirst(Slice):
    def indices(self, cut: Cut, length: int) -> range:
        indices = super().indices(cut, length)
        return range(indices.start, max(indices.stop, 0), indices.step)


@fault(
    "slice",
    "bounds_int32",
    "starts and ends are truncated to int32",
    must_name=(r"int(32|64)|(32|64)[- ]bit|2\^(31|32|63)|overflow|extreme|huge|\d{10}",),
    witness=lambda: sliced([5], [1], [2**63 - 1]),
)
class BoundsInt32(Slice):
    def indices(self, cut: Cut, length: int) -> range:
        start, end = ((bound + 2**31) % 2**32 - 2**31 for bound in (cut.start, cut.end))
        return super().indices(cut._replace(start=start, end=end), length)


@fault(
    "slice",
    "count_rounded_down",
    "the output length is span / step rounded down instead of up",
    must_name=(_STEP, r"length|count|shape|size|round|floor|last|short|multiple|divi|>|≥"),
    witness=lambda: sliced([5], [0], [5], [0], [2]),
)
class CountRoundedDown(Slice):
    def indices(self, cut: Cut, length: int) -> range:
        indices = super().indices(cut, length)
        return indices[: max(0, (indices.stop - indices.start) // indices.step)]


@fault(
    "slice",
    "axes_sorted",
    "axes are sorted, but starts, ends and steps keep their order",
    must_name=(r"\bax[ei]s\b", r"sort|order|ascending|descending|increasing|permut"),
    witness=lambda: sliced([4, 4], [0, 2], [2, 4], [1, 0]),
)
class AxesSorted(Slice):
    def cuts(self, inputs: Inputs) -> list[Cut]:
        cuts = super().cuts(inputs)
        axes = sorted(cut.axis for cut in cuts)
        return [cut._replace(axis=axis) for cut, axis in zip(cuts, axes, strict=True)]


@fault(
    "slice",
    "run_time_steps",
    "steps that arrive at run time set the output's shape, but the copy uses a stride of 1 or -1",
    must_name=(r"run[-_ ]?time|dynamic|non-?const|not (a )?constant|graph input|initializer",),
    witness=lambda: sliced([6], [0], [6], [0], [2]),
)
class RunTimeSteps(Slice):
    def indices(self, cut: Cut, length: int) -> range:
        indices = super().indices(cut, length)
        if STEPS not in self.node.run_time_slots:
            return indices
        return range(indices.start, indices.stop, 1 if cut.step > 0 else -1)[: len(indices)]
