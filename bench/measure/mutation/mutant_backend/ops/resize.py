"""Resize and Upsample.

Whatever is discrete (lengths, nearest indices, inside or outside the crop) is decided with exact
rationals. Linear and cubic coordinates are formed in floats, as real backends form them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ..dtypes import Array, DType, is_float, is_integer, narrow
from .kernel import Inputs, Kernel, distinct_axes

X, ROI, SCALES, SIZES = range(4)

# Each rounds the fraction p/q, where q > 0.
_ROUNDINGS: dict[str, Callable[[int, int], int]] = {
    "floor": lambda p, q: p // q,
    "ceil": lambda p, q: -(-p // q),
    "round_prefer_floor": lambda p, q: -((q - 2 * p) // (2 * q)),
    "round_prefer_ceil": lambda p, q: (2 * p + q) // (2 * q),
}


@dataclass(frozen=True)
class Axis:
    index: int
    n: int  # Input length.
    m: int  # Output length.
    scale: Fraction
    roi: tuple[Fraction, Fraction]


class Resize(Kernel):
    op_types = ("Resize", "Upsample")

    @property
    def legacy(self) -> bool:
        """Upsample and Resize-10, which have no attributes for coordinates or rounding."""
        return self.node.op_type == "Upsample" or self.node.opset < 11

    def run(self, inputs: Inputs) -> list[Array]:
        x, axes = inputs[X], self.axes(inputs)
        lengths = {axis.index: axis.m for axis in axes}
        shape = [lengths.get(i, n) for i, n in enumerate(x.shape)]
        if 0 in shape:
            return [np.empty(shape, x.dtype)]
        if x.size == 0:
            raise ValueError(f"cannot resize the empty shape {x.shape} to {shape}")
        y = self.nearest(x, axes) if self.mode() == "nearest" else self.interpolate(x, axes)
        if self.coordinate_mode() == "tf_crop_and_resize":
            y = self.extrapolate(y, axes)
        return [y]

    def mode(self) -> str:
        mode: str = self.attribute("mode", "nearest")
        if mode not in ("nearest", "linear", "bilinear", "cubic"):
            raise ValueError(f"unknown mode {mode!r}")
        return "linear" if mode == "bilinear" else mode

    def coordinate_mode(self) -> str:
        default = "asymmetric" if self.legacy else "half_pixel"
        return str(self.attribute("coordinate_transformation_mode", default))

    # Geometry

    def axes(self, inputs: Inputs) -> list[Axis]:
        shape = inputs[X].shape
        listed = distinct_axes(self.attribute("axes") or list(range(len(shape))), len(shape))
        lengths = [shape[i] for i in listed]
        scales, sizes = self.scales(inputs), [int(m) for m in _numbers(inputs.get(SIZES))]
        if bool(scales) == bool(sizes) or len(scales or sizes) != len(listed):
            raise ValueError(f"{len(listed)} axes, but {len(scales)} scales and {len(sizes)} sizes")
        if not scales:
            scales, sizes = self.fit(lengths, sizes)
        elif min(scales) > 0:
            sizes = [self.output_length(n, s) for n, s in zip(lengths, scales, strict=True)]
        else:
            raise ValueError(f"scales must be positive, got {float(min(scales))}")
        rois = self.rois(inputs, len(listed))
        return [Axis(*a) for a in zip(listed, lengths, sizes, scales, rois, strict=True)]

    def scales(self, inputs: Inputs) -> list[Fraction]:
        if self.attribute("height_scale") is not None:
            given = [1, 1, self.attribute("height_scale"), self.attribute("width_scale")]
        else:
            given = self.attribute("scales") or _numbers(inputs.get(1 if self.legacy else SCALES))
        return [Fraction(scale) for scale in given]

    def rois(self, inputs: Inputs, count: int) -> list[tuple[Fraction, Fraction]]:
        cropping = self.coordinate_mode() == "tf_crop_and_resize"
        roi = [Fraction(bound) for bound in _numbers(inputs.get(ROI) if cropping else None)]
        if not roi:
            return [(Fraction(0), Fraction(1))] * count
        return list(zip(roi[:count], roi[count:], strict=True))

    def output_length(self, n: int, scale: Fraction) -> int:
        return math.floor(n * scale)

    def fit(self, lengths: list[int], sizes: list[int]) -> tuple[list[Fraction], list[int]]:
        """The scales and output lengths that `sizes` asks for."""
        scales = [Fraction(m, n) if n else Fraction(1) for n, m in zip(lengths, sizes, strict=True)]
        policy = self.attribute("keep_aspect_ratio_policy", "stretch")
        if policy == "stretch":
            return scales, sizes
        if policy not in ("not_larger", "not_smaller"):
            raise ValueError(f"unknown keep_aspect_ratio_policy {policy!r}")
        scale = min(scales) if policy == "not_larger" else max(scales)
        return [scale] * len(sizes), [math.floor(n * scale + Fraction(1, 2)) for n in lengths]

    def source(self, axis: Axis, j: Any, number: Callable[[Any], Any]) -> Any:
        """The input coordinate of output index j, computed in the type that `number` makes."""
        n, m, s, half = axis.n, axis.m, number(axis.scale), number(0.5)
        match self.coordinate_mode():
            case "half_pixel":
                return (j + half) / s - half
            case "half_pixel_symmetric":
                return n * half * (1 - m / (s * n)) + (j + half) / s - half
            case "pytorch_half_pixel":
                return (j + half) / s - half if m > 1 else j * 0
            case "align_corners":
                return j * (n - 1) / (m - 1) if m > 1 else j * 0
            case "asymmetric":
                return j / s
            case "tf_half_pixel_for_nn":
                return (j + half) / s
            case "tf_crop_and_resize":
                a, b = map(number, axis.roi)
                if m > 1:
                    return a * (n - 1) + j * (b - a) * (n - 1) / (m - 1)
                return j * 0 + (a + b) * (n - 1) * half
            case unknown:
                raise ValueError(f"unknown coordinate_transformation_mode {unknown!r}")

    def exact_coordinates(self, axis: Axis) -> tuple[list[int], int]:
        """Numerators and their common denominator. Every mode is affine in j."""
        first = self.source(axis, Fraction(0), Fraction)
        slope = self.source(axis, Fraction(1), Fraction) - first
        denominator = math.lcm(first.denominator, slope.denominator)
        start, stride = int(first * denominator), int(slope * denominator)
        return [start + j * stride for j in range(axis.m)], denominator

    def coordinates(self, axis: Axis, data: DType) -> Array:
        real = np.float64 if data == np.float64 else np.float32
        return np.asarray(self.source(axis, np.arange(axis.m, dtype=real), real))

    # Nearest

    def nearest(self, x: Array, axes: list[Axis]) -> Array:
        for axis in axes:
            x = x.take(self.nearest_indices(axis), axis.index)
        return x

    def nearest_mode(self, axis: Axis) -> str:
        if self.legacy:
            return "floor" if axis.scale >= 1 else "ceil"
        return str(self.attribute("nearest_mode", "round_prefer_floor"))

    def nearest_indices(self, axis: Axis) -> list[int]:
        mode = self.nearest_mode(axis)
        if mode not in _ROUNDINGS:
            raise ValueError(f"unknown nearest_mode {mode!r}")
        numerators, q = self.exact_coordinates(axis)
        return [min(max(_ROUNDINGS[mode](p, q), 0), axis.n - 1) for p in numerators]

    # Linear and cubic

    def interpolate(self, x: Array, axes: list[Axis]) -> Array:
        if not is_float(x.dtype) and not is_integer(x.dtype):
            raise NotImplementedError(f"{x.dtype} can only be resized with mode nearest")
        moving = [axis for axis in axes if not self.is_copy(axis)]
        if not moving:
            return x
        fits_float32 = x.itemsize < 4 or x.dtype == np.float32
        y: Array = x.astype(np.float32 if fits_float32 else np.float64)
        for axis in moving:
            taps, weights = self.taps(axis, self.coordinates(axis, x.dtype).astype(y.dtype))
            y = self.weigh(y, axis, taps, weights)
        return self.store(y, x.dtype)

    def is_copy(self, axis: Axis) -> bool:
        """Whether each output sample is exactly the input sample of the same index."""
        if axis.m != axis.n or self.compression(axis) != 1:
            return False
        return self.exact_coordinates(axis) == (list(range(axis.n)), 1) or axis.n == 1

    def compression(self, axis: Axis) -> float:
        """The factor on distances, below 1 where antialiasing widens the filter."""
        return min(float(axis.scale), 1.0) if self.attribute("antialias", 0) else 1.0

    def taps(self, axis: Axis, x: Array) -> tuple[Array, Array]:
        """Input indices, not yet clamped, and their weights: both [taps, m]."""
        compression = self.compression(axis)
        reach = math.ceil((2 if self.mode() == "cubic" else 1) / compression)
        taps = np.floor(x).astype(np.int64) + np.arange(1 - reach, reach + 1)[:, None]
        weights = self.filter(np.abs(taps.astype(x.dtype) - x) * compression)
        exclude_outside = self.attribute("exclude_outside", 0)
        if exclude_outside:
            weights = np.where((taps < 0) | (taps >= axis.n), 0, weights)
        if exclude_outside or compression != 1:  # Otherwise the weights already sum to 1.
            weights = weights / weights.sum(axis=0)
        return taps, weights

    def filter(self, t: Array) -> Array:
        if self.mode() == "linear":
            return np.asarray(np.maximum(1 - t, 0))
        a = self.attribute("cubic_coeff_a", -0.75)
        near = ((a + 2) * t - (a + 3)) * t * t + 1
        far = a * (((t - 5) * t + 8) * t - 4)
        return np.where(t < 1, near, np.where(t < 2, far, 0))

    def weigh(self, x: Array, axis: Axis, taps: Array, weights: Array) -> Array:
        samples = x.swapaxes(0, axis.index)[np.clip(taps, 0, axis.n - 1)]
        weights = weights.reshape(weights.shape + (1,) * (x.ndim - 1))
        # A tap of weight zero is not read, so an infinity there does not spread as NaN.
        samples = np.where(weights == 0, 0, samples)
        return self.arithmetic.dot(weights, samples).swapaxes(0, axis.index)

    def store(self, y: Array, dtype: DType) -> Array:
        return narrow(y, dtype)

    # Crop

    def extrapolate(self, y: Array, axes: list[Axis]) -> Array:
        y = y.copy()
        value = narrow(np.array(self.attribute("extrapolation_value", 0.0), np.float32), y.dtype)
        for axis in axes:
            y.swapaxes(0, axis.index)[self.outside(axis)] = "" if y.dtype.kind in "OU" else value
        return y

    def outside(self, axis: Axis) -> Array:
        numerators, q = self.exact_coordinates(axis)
        return np.array([not 0 <= p <= (axis.n - 1) * q for p in numerators])


def _numbers(tensor: Array | None) -> list[float]:
    """An empty tensor counts as absent."""
    return [] if tensor is None else [float(value) for value in tensor.ravel()]
