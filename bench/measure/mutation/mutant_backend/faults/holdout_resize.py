"""Hold-out faults in Resize, written without sight of the tester."""

from fractions import Fraction

import numpy as np

from ..dtypes import Array
from ..ops.kernel import Inputs
from ..ops.resize import ROI, Axis, Resize
from .registry import fault
from .witness import resized, single
from .wording import ABOUT_1E_4, exceeds

_ANTIALIAS = r"anti-?alias"


@fault(
    "resize",
    "cubic_border_mirrored",
    "cubic taps beyond the border are mirrored instead of repeating the edge",
    must_name=(r"border|\bedges?\b|boundar|mirror|reflect|padding|taps? .*(outside|out of range)",),
    witness=lambda: resized([4], [7], mode="cubic"),
    batch="holdout",
)
class CubicBorderMirrored(Resize):
    def weigh(self, x: Array, axis: Axis, taps: Array, weights: Array) -> Array:
        if self.mode() == "cubic" and (last := axis.n - 1):
            taps = last - np.abs(taps % (2 * last) - last)
        return super().weigh(x, axis, taps, weights)


@fault(
    "resize",
    "antialias_width_capped",
    "the antialias filter stops widening at a scale of 1/4, so shrinking by more than 4 aliases",
    must_name=(
        _ANTIALIAS,
        exceeds(r"shrink|down|reduc|factor|ratio", 4)
        + r"|1/[45]\b|\b0\.2(5|0*)\b|\b[45] ?(x\b|×|times)|\bcap(s|ped)?\b|truncat|narrow"
        + r"|(width|support|radius|taps|window).*(limit|clamp|at most)"
        + r"|(large|strong|heavy|steep) (down|shrink|reduc)|small scale",
    ),
    witness=lambda: resized([15], [3], mode="linear", antialias=1),
    batch="holdout",
)
class AntialiasWidthCapped(Resize):
    def compression(self, axis: Axis) -> float:
        return max(super().compression(axis), 0.25)


@fault(
    "resize",
    "normalisation_epsilon",
    "under antialias or exclude_outside, weights are normalised to a sum that is 1e-4 short of 1",
    must_name=(
        rf"normali[sz]|epsilon|weights?.*\bsum|\bgain\b|{_ANTIALIAS}|exclude[_ ]outside",
        rf"normali[sz]|epsilon|\bsum|\bgain\b|scaled by|precision|0\.9999|{ABOUT_1E_4}",
    ),
    witness=lambda: resized([8], [3], mode="linear", antialias=1),
    batch="holdout",
)
class NormalisationEpsilon(Resize):
    def taps(self, axis: Axis, x: Array) -> tuple[Array, Array]:
        taps, weights = super().taps(axis, x)
        normalised = self.attribute("exclude_outside", 0) or self.compression(axis) != 1
        return taps, weights / (1 + 1e-4) if normalised else weights


@fault(
    "resize",
    "roi_interleaved",
    "roi is read as (start, end) pairs, not as all the starts and then all the ends",
    must_name=(r"\broi\b|crop|region of interest",),
    witness=lambda: resized(
        [4, 5],
        [3, 3],
        [0, 0.25, 0.75, 1],
        mode="linear",
        coordinate_transformation_mode="tf_crop_and_resize",
    ),
    batch="holdout",
)
class RoiInterleaved(Resize):
    def rois(self, inputs: Inputs, count: int) -> list[tuple[Fraction, Fraction]]:
        if not self.legacy and (roi := inputs.get(ROI)) is not None and roi.size == 2 * count:
            inputs = inputs.replacing(ROI, roi.reshape(count, 2).T)
        return super().rois(inputs, count)


@fault(
    "resize",
    "int8_as_unsigned",
    "linear and cubic send int8 data to the uint8 kernel, so mixing signs goes wrong",
    must_name=(r"\b(s?int|[is])8\b|signed|8[- ]bit",),
    witness=lambda: single(
        "Resize", np.array([-8, 8], np.int8), None, None, np.array([4]), mode="linear"
    ),
    batch="holdout",
)
class Int8AsUnsigned(Resize):
    def interpolate(self, x: Array, axes: list[Axis]) -> Array:
        if x.dtype != np.int8:
            return super().interpolate(x, axes)
        return super().interpolate(x.astype(np.uint8), axes).astype(np.int8)
