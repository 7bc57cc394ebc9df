"""Cast, CastLike and BitCast. A value is rounded once, whatever the two types."""

import ml_dtypes
import numpy as np
from onnx import TensorProto, helper

from ..dtypes import Array, DType, is_float, is_integer, widen
from .kernel import Inputs, Kernel, simple


def _round_to_odd(x: Array) -> Array:
    """The float32 that any narrower type rounds in the same way as it would round x."""
    exact, nearest = x.astype(np.longdouble), x.astype(np.float32)
    is_even = nearest.view(np.uint32) % 2 == 0
    other = np.nextafter(nearest, np.where(exact > nearest, np.inf, -np.inf).astype(np.float32))
    return np.where(is_even & (exact != nearest), other, nearest)


def to_float(x: Array, dtype: DType, saturate: bool) -> Array:
    """Rounds to a float type. `saturate` clamps to the finite range of a float8 type."""
    if dtype.itemsize < 4 and x.dtype != np.float32:
        x = _round_to_odd(x)
    if dtype.name.startswith("float4"):  # It has no NaN, and ONNX's table gives the largest value.
        x = np.where(np.isnan(x), 6, x)
    elif saturate and dtype.name.startswith("float8"):
        limit = float(ml_dtypes.finfo(dtype).max)  # type: ignore[no-untyped-call]
        x = np.asarray(np.clip(x, -limit, limit))
    return x.astype(dtype)


class Cast(Kernel):
    op_types = ("Cast", "CastLike")

    def run(self, inputs: Inputs) -> list[Array]:
        return [self.convert(inputs[0], self.target(inputs))]

    def target(self, inputs: Inputs) -> DType:
        to = self.attribute("to")
        if to is None:
            return inputs[1].dtype
        # It is a name before opset 6.
        code = TensorProto.DataType.Value(to) if isinstance(to, str) else to
        return helper.tensor_dtype_to_np_dtype(code)

    def convert(self, x: Array, dtype: DType) -> Array:
        if object in (x.dtype, dtype):
            raise NotImplementedError("Cast of strings is not supported")
        x, saturate = widen(x), bool(self.attribute("saturate", 1))
        if is_integer(x.dtype) and x.itemsize < 8 or is_integer(dtype) and dtype.itemsize < 8:
            x = x.astype(np.int64)  # So that values out of range wrap alike in every narrow type.
        if dtype.name == "float8_e8m0fnu":
            return self._to_power_of_two(x.astype(np.longdouble), saturate).view(dtype)
        if dtype.name.endswith("fnuz") and self.node.opset < 24:
            x = np.where(np.isinf(x), np.nan, x)
        return to_float(x, dtype, saturate) if is_float(dtype) else x.astype(dtype)

    def _to_power_of_two(self, x: Array, saturate: bool) -> Array:
        """The bits of a float8e8m0, which holds 2^-127 to 2^127, or NaN as 255."""
        clamped = np.clip(np.abs(x), 2.0**-127, 2.0**127)
        fraction, exponent = np.frexp(clamped)
        rounds_up = {"up": fraction > 0.5, "nearest": fraction >= 0.75, "down": False}
        bits = exponent + 126 + rounds_up[self.attribute("round_mode", "up")]
        return np.where(np.isnan(x) if saturate else clamped != np.abs(x), 255, bits).astype("u1")


@simple("BitCast")
def _bit_cast(kernel: Kernel, inputs: Inputs) -> Array:
    return inputs[0].view(helper.tensor_dtype_to_np_dtype(kernel.attribute("to")))


KERNELS = (Cast, _bit_cast)
