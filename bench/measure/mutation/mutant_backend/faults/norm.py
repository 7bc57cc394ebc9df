"""Faults in normalisations and softmaxes."""

import math
from collections.abc import Sequence

import numpy as np

from ..dtypes import Array
from ..ops.norm import GroupNormalization, LayerNormalization, Lrn
from ..ops.softmax import Softmax
from .registry import fault
from .witness import floats, noise, single
from .wording import FAR_FROM_ZERO, ignored, never


@fault(
    "norm",
    "epsilon_outside_root",
    "LayerNormalization adds epsilon after the square root",
    must_name=(r"epsilon|\beps\b", never(ignored("epsilon"))),
    witness=lambda: single("LayerNormalization", noise(2, 4), noise(4), epsilon=0.1),
    batch="operators",
)
class EpsilonOutsideRoot(LayerNormalization):
    def deviation(self, variance: Array) -> Array:
        return np.asarray(np.sqrt(variance) + self.real("epsilon", 1e-5))


@fault(
    "norm",
    "unbiased_variance",
    "GroupNormalization and InstanceNormalization divide the variance by n - 1",
    must_name=(r"variance|deviation|unbiased|bessel|n ?[-−] ?1",),
    witness=lambda: single("InstanceNormalization", noise(1, 2, 4), noise(2), noise(2)),
    batch="operators",
)
class UnbiasedVariance(GroupNormalization):
    def moments(self, x: Array, axes: Sequence[int]) -> tuple[Array, Array]:
        (mean, variance), count = super().moments(x, axes), math.prod(x.shape[i] for i in axes)
        return mean, variance * (count / max(count - 1, 1))


@fault(
    "norm",
    "lrn_even_window",
    "an LRN window of even size has its extra channel before the centre instead of after it",
    must_name=(
        r"\beven\b|multiple of 2\b|window.*(shift|mirror|cent|before|side)|size ?(is|=) ?2\b",
    ),
    witness=lambda: single("LRN", noise(1, 4, 2, 2), size=2, alpha=1.0),
    batch="operators",
)
class LrnEvenWindow(Lrn):
    def channels_before(self, size: int) -> int:
        return size // 2


@fault(
    "softmax",
    "maximum_not_subtracted",
    "the maximum of a row is not subtracted, so exp overflows on large inputs",
    must_name=(rf"{FAR_FROM_ZERO}|max\w* (\w+ ){{0,4}}subtract|subtract\w* (\w+ )?max",),
    witness=lambda: single("Softmax", floats([[100, 101]])),
    batch="operators",
)
class MaximumNotSubtracted(Softmax):
    def shifted(self, rows: Array) -> Array:
        return rows


@fault(
    "softmax",
    "old_opset_single_axis",
    "before opset 13, only `axis` is normalised, instead of all axes from it on",
    must_name=(r"opset|flatten|coerce|2-?D\b|(one|single) axis",),
    witness=lambda: single("Softmax", noise(2, 3, 4), axis=1, opset=11),
    batch="operators",
)
class OldOpsetSingleAxis(Softmax):
    def row_length(self, lengths: tuple[int, ...]) -> int:
        return lengths[0]
