"""The second hold-out's faults in Slice, written without sight of the tester."""

from ..ops.slice import Cut, Slice
from .registry import abort, fault
from .second_holdout_wording import NEAR
from .witness import counting, single, sliced
from .wording import ignored, never


@fault(
    "slice",
    "old_negative_end_inclusive",
    "before opset 10, a negative end is inclusive, so that -1 means the whole axis",
    must_name=(
        (
            rf"(opset|version){NEAR}((<|below|before|under|older than) ?10|\b[1-9])\b|slice-1\b"
            r"|before opset 10|(old|legacy|early) (opset|version|kernel)|attributes?\b"
        ),
        (
            rf"negative ends?\b|\bends?\b{NEAR}(negative|< ?0|[-−]\d|inclusive|included)"
            r"|inclusive end|off[- ]by[- ]one|one (element )?too (many|long)|one (more|extra)"
        ),
        never(r"opset (is )?(>|≥|at least|from)", ignored(r"\bends?")),
    ),
    witness=lambda: single("Slice", counting(5), starts=[1], ends=[-2], opset=9),
    batch="second_holdout",
)
class OldNegativeEndInclusive(Slice):
    def indices(self, cut: Cut, length: int) -> range:
        if self.node.opset < 10 and cut.end < 0:
            cut = cut._replace(end=max(cut.end + length + 1, 0))
        return super().indices(cut, length)


@fault(
    "slice",
    "crossed_bounds_abort",
    "when the start lies past the end, the count is negative instead of 0, and the process aborts",
    must_name=(
        (
            rf"\bstarts?\b{NEAR}(>|≥|past|after|beyond|exceed|greater|larger){NEAR}\bends?\b"
            rf"|\bends?\b{NEAR}(<|≤|before|below|precede|less|smaller){NEAR}\bstarts?\b"
            r"|crossed|inverted|negative (count|length|size|extent)|away from the end"
            r"|empty (output|result|slice|range|selection)|selects? no(thing| element)"
            rf"|(output|result|slice|range)\b{NEAR}(empty|no elements|zero|(length|size|is) 0\b)"
        ),
        never(r"empty (input|data)|(input|data) is empty|not empty|non-?empty"),
    ),
    witness=lambda: sliced([5], [3], [1]),
    batch="second_holdout",
    effect="aborts",
)
class CrossedBoundsAbort(Slice):
    def indices(self, cut: Cut, length: int) -> range:
        indices = super().indices(cut, length)
        if (indices.stop - indices.start) * indices.step < 0:
            abort()
        return indices


@fault(
    "slice",
    "full_axis_skipped",
    "an axis that keeps its whole length is skipped as a no-op, even when the step is -1",
    must_name=(
        rf"negative (step|stride)|(step|stride){NEAR}(negative|< ?0|[-−]1)|revers|backward|flip",
        (
            r"whole|\bfull|entire|all (the )?elements|same (shape|length|size)|unchanged|identity"
            r"|no-?op|(not|never) (revers|flipp)|returns? (the|its) input|keeps its"
            rf"|output{NEAR}(equals?|same as|=|is the){NEAR}input"
            rf"|\bends?\b{NEAR}(out of range|clamped|< ?[-−](length|dim|size|n)|INT(32|64)?_MIN)"
        ),
        never(r"shape is wrong|wrong shape|(first|last) element"),
    ),
    witness=lambda: sliced([5], [-1], [-100], [0], [-1]),
    batch="second_holdout",
)
class FullAxisSkipped(Slice):
    def indices(self, cut: Cut, length: int) -> range:
        indices = super().indices(cut, length)
        return range(length) if len(indices) == length else indices
