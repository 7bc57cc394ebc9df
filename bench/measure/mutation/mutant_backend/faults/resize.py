"""Faults in Resize."""

import numpy as np

from ..dtypes import Array, DType
from ..ops.resize import Axis, Resize
from .registry import IgnoresAttribute, fault
from .witness import resized
from .wording import exceeds


@fault(
    "resize",
    "antialias_ignored",
    "antialias is ignored",
    must_name=(r"anti-?alias",),
    witness=lambda: resized([8], [3], mode="linear", antialias=1),
)
class AntialiasIgnored(IgnoresAttribute, Resize):
    ignored = "antialias"


@fault(
    "resize",
    "exclude_outside_ignored",
    "exclude_outside is ignored",
    must_name=(r"exclude[_ ]outside",),
    witness=lambda: resized([4], [7], mode="cubic", exclude_outside=1),
)
class ExcludeOutsideIgnored(IgnoresAttribute, Resize):
    ignored = "exclude_outside"


@fault(
    "resize",
    "cubic_coeff_ignored",
    "cubic_coeff_a is always -0.75",
    must_name=(r"cubic[_ ]coeff",),
    witness=lambda: resized([4], [7], mode="cubic", cubic_coeff_a=-0.5),
)
class CubicCoeffIgnored(IgnoresAttribute, Resize):
    ignored = "cubic_coeff_a"


@fault(
    "resize",
    "extrapolation_value_ignored",
    "extrapolation_value is always 0",
    must_name=(r"extrapolat",),
    witness=lambda: resized(
        [4],
        [5],
        [0, 1.5],
        coordinate_transformation_mode="tf_crop_and_resize",
        extrapolation_value=9.0,
    ),
)
class ExtrapolationValueIgnored(IgnoresAttribute, Resize):
    ignored = "extrapolation_value"


@fault(
    "resize",
    "aspect_policy_ignored",
    "keep_aspect_ratio_policy is ignored",
    must_name=(r"aspect|not_(larger|smaller)",),
    witness=lambda: resized([2, 4], [4, 4], keep_aspect_ratio_policy="not_larger"),
)
class AspectPolicyIgnored(IgnoresAttribute, Resize):
    ignored = "keep_aspect_ratio_policy"


@fault(
    "resize",
    "ties_round_up",
    "nearest_mode round_prefer_floor sends ties up, as round_prefer_ceil does",
    must_name=(r"nearest[_ ]mode|round_prefer|\bties?\b|half-?way",),
    witness=lambda: resized([4], [2]),
)
class TiesRoundUp(Resize):
    def nearest_mode(self, axis: Axis) -> str:
        return super().nearest_mode(axis).replace("prefer_floor", "prefer_ceil")


@fault(
    "resize",
    "pytorch_half_pixel_length_one",
    "pytorch_half_pixel acts as half_pixel, which differs at output length 1",
    must_name=(r"pytorch_half_pixel|coordinate_transformation_mode.*half_pixel",),
    witness=lambda: resized(
        [4], [1], mode="linear", coordinate_transformation_mode="pytorch_half_pixel"
    ),
)
class PytorchHalfPixelLengthOne(Resize):
    def coordinate_mode(self) -> str:
        return super().coordinate_mode().removeprefix("pytorch_")


@fault(
    "resize",
    "fixed_point_weights",
    "linear weights are rounded to 11-bit fixed point",
    must_name=(
        r"precision|fixed[- ]point|quanti[sz]ed|\b1[0-2][- ]bits?|\b(fp?|float)16\b"
        r"|weights? .*round|round.* weights?|\de-0*4\b",
    ),
    witness=lambda: resized([4], [7], mode="linear"),
)
class FixedPointWeights(Resize):
    def taps(self, axis: Axis, x: Array) -> tuple[Array, Array]:
        taps, weights = super().taps(axis, x)
        return taps, np.rint(weights * 2048) / 2048 if self.mode() == "linear" else weights


@fault(
    "resize",
    "tile_origin",
    "linear and cubic work in tiles of 32 outputs, and later tiles start on a whole input pixel, "
    "so an output length > 32 goes wrong",
    must_name=(
        exceeds(r"output|\bout\b|size|length|width|height|dim|axis|index", 32)
        + r"|\btil(e|es|ing)\b",
    ),
    witness=lambda: resized([10], [37], mode="linear"),
)
class TileOrigin(Resize):
    def coordinates(self, axis: Axis, data: DType) -> Array:
        x = super().coordinates(axis, data)
        for start in range(32, axis.m, 32):
            x[start : start + 32] -= x[start] - np.floor(x[start])
        return x
