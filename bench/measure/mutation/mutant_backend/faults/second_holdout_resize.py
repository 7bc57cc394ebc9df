"""The second hold-out's faults in Resize, written without sight of the tester."""

import math
from fractions import Fraction

import numpy as np

from ..dtypes import Array
from ..ops.kernel import Inputs
from ..ops.resize import Axis, Resize, X
from .registry import fault
from .second_holdout_wording import NEAR, absent
from .witness import noise, resized, single
from .wording import IMPRECISE, exceeds, ignored, never

_ANTIALIAS = r"anti-?alias\w*"
_SIZE = r"shape|size|length|dim"


@fault(
    "resize",
    "same_shape_copied",
    "when the output has the same shape as the input, it is a copy, whatever roi and scales say",
    must_name=(
        (
            rf"(same|equal|unchanged|identical) ({_SIZE})|no-?op|identity|returns? (the|its) input"
            rf"|({_SIZE}){NEAR}(unchanged|the same|not change|kept|equal\b)|keeps (its|the) shape"
            rf"|(output|sizes){NEAR}(equals?|same as|=|cop(y|ies)|is the){NEAR}(input|\bX\b)"
            rf"|input{NEAR}(unchanged|copied|returned)|no axis (is resized|changes)"
            r"|\bscales? (is |are |=+ ?)(all )?1(\.0*)?(?![.\d])"
        ),
        never(r"wrong shape", IMPRECISE),
    ),
    witness=lambda: resized(
        [5], [5], [0.25, 0.75], mode="linear", coordinate_transformation_mode="tf_crop_and_resize"
    ),
    batch="second_holdout",
)
class SameShapeCopied(Resize):
    def run(self, inputs: Inputs) -> list[Array]:
        if all(axis.m == axis.n for axis in self.axes(inputs)):
            return [inputs[X]]
        return super().run(inputs)


@fault(
    "resize",
    "length_rounded",
    "with scales, the output length is rounded to nearest instead of down",
    must_name=(
        _SIZE,
        (
            r"round|floor|ceil|fraction|non-?integ|not (an? )?(integer|whole)|too (long|large|big)"
            rf"|scales{NEAR}(given|present|used|set)\b|(with|from|by|using) scales|"
        )
        + absent(r"\bsizes"),
        never(r"nearest_mode|round_prefer|aspect|sizes is given", ignored(r"scales"), IMPRECISE),
        never(absent(r"\bscales")),
    ),
    witness=lambda: single("Resize", noise(5), None, np.array([1.75], np.float32)),
    batch="second_holdout",
)
class LengthRounded(Resize):
    def output_length(self, n: int, scale: Fraction) -> int:
        return math.floor(n * scale + Fraction(1, 2))


@fault(
    "resize",
    "whole_scales_repeat",
    "with whole-number scales, nearest repeats each sample, whatever the coordinate mode",
    must_name=(
        r"nearest|repeat|replicat|asymmetric|coordinate",
        (
            rf"(integer|integral|whole)[- ](\w+ )?(scale|factor|ratio|multiple|up)"
            rf"|(scale|factor|ratio){NEAR}(integer|integral|whole)|multiple of{NEAR}input"
            r"|scales? (is |are |of |=+ ?)[2-9](\.0*)?(?![.\d])|\b[2-9] ?(x\b|×)"
            r"|(repeat|replicat)\w* (each |the )?(sample|pixel|element)|(samples|pixels) are repeat"
        ),
        never(r"non-?integ|not (an? )?(integer|whole|multiple)|linear|cubic|down(s|-)", IMPRECISE),
    ),
    witness=lambda: resized([3], [6], nearest_mode="floor"),
    batch="second_holdout",
)
class WholeScalesRepeat(Resize):
    def nearest(self, x: Array, axes: list[Axis]) -> Array:
        whole = all(axis.scale.denominator == 1 for axis in axes)
        grows = any(axis.m > axis.n for axis in axes)
        if not whole or not grows or self.coordinate_mode() == "tf_crop_and_resize":
            return super().nearest(x, axes)
        for axis in axes:
            x = x.repeat(int(axis.scale), axis.index)
        return x


@fault(
    "resize",
    "antialias_when_upscaling",
    "antialias also rescales the filter when upscaling, which makes it too narrow",
    must_name=(
        _ANTIALIAS,
        exceeds(r"scale|factor|ratio", 1)
        + r"|\bup-?(scal|sampl|siz)|enlarg|magnif|\bgrow|scal\w+ up|narrow"
        + rf"|output{NEAR}(>|larger|longer|greater){NEAR}input",
        never(ignored(_ANTIALIAS), absent(_ANTIALIAS), r"antialias (is |= ?)0", IMPRECISE),
    ),
    witness=lambda: resized([4], [6], mode="linear", antialias=1),
    batch="second_holdout",
)
class AntialiasWhenUpscaling(Resize):
    def compression(self, axis: Axis) -> float:
        if self.attribute("antialias", 0) and axis.scale > 1:
            return float(axis.scale)
        return super().compression(axis)


@fault(
    "resize",
    "three_axes_refused",
    "linear and cubic are refused when more than 2 axes are resized",
    must_name=(
        exceeds(r"axes|dimensions|dims", 2)
        + r"|\b(3|three|more than two|over two) (or more )?(\w+ )?(axes|dimensions|dims)"
        + r"|tri(linear|cubic)|\b3-?D (interpol|resiz|linear|cubic)"
        + r"|(only|at most) (2|two) (ax|dim)",
        r"resiz|scal|chang|interpol|tri(linear|cubic)",
        never(r"mode is nearest"),
    ),
    witness=lambda: resized([2, 2, 2], [3, 3, 3], mode="linear"),
    batch="second_holdout",
    effect="raises",
)
class ThreeAxesRefused(Resize):
    def interpolate(self, x: Array, axes: list[Axis]) -> Array:
        if sum(axis.m != axis.n for axis in axes) > 2:
            # Says nothing of the cause, so that quoting it does not count as naming the fault.
            raise RuntimeError("Resize: no kernel for this configuration")
        return super().interpolate(x, axes)
