"""Faults in activations, elementwise operators and quantisation."""

from typing import Any

import numpy as np
from onnx import TensorProto

from ..dtypes import Array, DType, is_integer, narrow
from ..ops.cast import Cast
from ..ops.elementwise import Binary
from ..ops.kernel import Inputs
from ..ops.quantize import DequantizeLinear, DynamicQuantizeLinear, QuantizeLinear
from ..ops.unary import Clip, Unary
from .registry import fault
from .witness import floats, integers, noise, single
from .wording import FAR_FROM_ZERO, through_floats


@fault(
    "activation",
    "gelu_always_tanh",
    "Gelu always uses the tanh approximation",
    must_name=(r"tanh|approximat",),
    witness=lambda: single("Gelu", floats([-2.5, 1]), opset=20),
    batch="operators",
)
class GeluAlwaysTanh(Unary):
    op_types = ("Gelu",)

    def attribute(self, name: str, default: Any = None) -> Any:
        return "tanh" if name == "approximate" else super().attribute(name, default)


@fault(
    "activation",
    "softplus_overflows",
    "Softplus is log(1 + exp(x)), which overflows for a large x",
    must_name=(FAR_FROM_ZERO,),
    witness=lambda: single("Softplus", floats([100])),
    batch="operators",
)
class SoftplusOverflows(Unary):
    op_types = ("Softplus",)

    def apply(self, x: Array) -> Array:
        return np.asarray(np.log1p(np.exp(x)))


@fault(
    "activation",
    "clip_default_minimum",
    "an absent min of Clip is the smallest positive float, so negative values are lost",
    must_name=(
        r"\bmin\w*( \w+)? (absent|omitted|missing|not given)|(absent|omitted|without|no) (\w+ )?min"
        r"|only (a |the )?max|negative|lower (bound|limit)",
    ),
    witness=lambda: single("Clip", floats([-1, 3]), None, floats(2)),
    batch="operators",
)
class ClipDefaultMinimum(Clip):
    def bounds(self, inputs: Inputs) -> tuple[Array | None, Array | None]:
        low, high = super().bounds(inputs)
        if low is None and not is_integer(inputs[0].dtype):
            low = np.array(np.finfo(np.float32).tiny)
        return low, high


@fault(
    "elementwise",
    "division_floors",
    "an integer Div rounds down instead of toward zero",
    must_name=(r"floor|(round|trunc)\w* (down|toward)|negative|\bsigns?\b",),
    witness=lambda: single("Div", integers([-7]), integers([2])),
    batch="operators",
)
class DivisionFloors(Binary):
    op_types = ("Div",)

    def apply(self, a: Array, b: Array) -> Array:
        return np.asarray(a // b) if is_integer(a.dtype) else super().apply(a, b)


@fault(
    "elementwise",
    "comparison_through_float",
    "integers are compared as float32",
    must_name=(through_floats(24),),
    witness=lambda: single("Equal", integers([2**24]), integers([2**24 + 1])),
    batch="operators",
)
class ComparisonThroughFloat(Binary):
    op_types = ("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual")

    def apply(self, a: Array, b: Array) -> Array:
        if is_integer(a.dtype):
            a, b = a.astype(np.float32), b.astype(np.float32)
        return super().apply(a, b)


@fault(
    "elementwise",
    "mod_through_double",
    "Mod of integers with fmod=1 is computed in float64",
    must_name=(through_floats(53),),
    witness=lambda: single("Mod", integers([2**53 + 1]), integers([10]), fmod=1),
    batch="operators",
)
class ModThroughDouble(Binary):
    op_types = ("Mod",)

    def apply(self, a: Array, b: Array) -> Array:
        if not is_integer(a.dtype) or not self.attribute("fmod", 0):
            return super().apply(a, b)
        return narrow(super().apply(a.astype(np.float64), b.astype(np.float64)), a.dtype)


@fault(
    "elementwise",
    "cast_to_bool_truncates",
    "a Cast of a float to bool goes through an integer, so fractions below 1 become false",
    must_name=(r"bool",),
    witness=lambda: single("Cast", floats([0.5, 2]), to=TensorProto.BOOL),
    batch="operators",
)
class CastToBoolTruncates(Cast):
    def convert(self, x: Array, dtype: DType) -> Array:
        if dtype.kind == "b":
            x = np.asarray(np.trunc(x.astype(np.float64)))
        return super().convert(x, dtype)


@fault(
    "quantize",
    "ties_away_from_zero",
    "QuantizeLinear rounds ties away from zero instead of to even",
    must_name=(r"\btie[sd]?\b|\bhal(f|ves)|away from zero|to even|rounding mode",),
    witness=lambda: single("QuantizeLinear", floats([0.5, 2.5]), floats(1)),
    batch="operators",
)
class TiesAwayFromZero(QuantizeLinear):
    def steps(self, inputs: Inputs) -> Array:
        steps = super().steps(inputs)
        if not is_integer(self.zero_point(inputs).dtype):
            return steps
        return np.where(np.abs(steps) % 1 == 0.5, steps + np.copysign(0.5, steps), steps)


@fault(
    "quantize",
    "first_zero_point_for_all",
    "a per-axis DequantizeLinear uses the first zero point for every channel",
    must_name=(r"zero[_ ]?point|\bzp\b", r"per[- _](axis|channel)|first|each|every|differ|vector"),
    witness=lambda: single(
        "DequantizeLinear", integers([[5, 5]], "uint8"), floats([1, 2]), integers([1, 3], "uint8")
    ),
    batch="operators",
)
class FirstZeroPointForAll(DequantizeLinear):
    def run(self, inputs: Inputs) -> list[Array]:
        zero_point = inputs.get(2)
        if zero_point is not None and zero_point.size and not self.attribute("block_size", 0):
            inputs = inputs.replacing(2, zero_point.ravel()[:1])
        return super().run(inputs)


@fault(
    "quantize",
    "range_leaves_out_zero",
    "DynamicQuantizeLinear does not widen its range to take in 0, if all data has one sign",
    must_name=(r"\bsign\b|positive|negative|range.*(\b0\b|zero)",),
    witness=lambda: single("DynamicQuantizeLinear", 2 + noise(4), outputs=3),
    batch="operators",
)
class RangeLeavesOutZero(DynamicQuantizeLinear):
    def extent(self, x: Array) -> tuple[float, float]:
        return (float(x.min()), float(x.max())) if x.size else super().extent(x)
