"""Faults in convolutions."""

from collections.abc import Sequence

import numpy as np

from ..dtypes import Array
from ..ops.conv import Conv, ConvInteger, ConvTranspose, W, X
from ..ops.kernel import Inputs
from ..ops.window import Axis, cells, unfold
from .registry import fault
from .witness import integers, noise, single
from .wording import beyond_vector, ignored, never


@fault(
    "conv",
    "same_ignores_dilation",
    "the SAME padding before the data is computed from the kernel's size without its dilation",
    must_name=(r"auto_pad|\bsame", r"dilat"),
    witness=lambda: single(
        "Conv", noise(1, 1, 7), noise(1, 1, 3), auto_pad="SAME_UPPER", dilations=[2]
    ),
    batch="operators",
)
class SameIgnoresDilation(Conv):
    def axes(self, lengths: Sequence[int], taps: Sequence[int]) -> list[Axis]:
        return [
            axis._replace(before=self.padded(axis._replace(dilation=1)).before)
            for axis in super().axes(lengths, taps)
        ]


@fault(
    "conv",
    "channel_tail",
    "with more than 8 input channels in a group, those after the last block of 8 are left out",
    must_name=(beyond_vector(r"channels?|\bc\b", 8),),
    witness=lambda: single("Conv", noise(1, 11, 3), noise(2, 11, 2)),
    batch="operators",
)
class ChannelTail(Conv):
    def convolve(self, x: Array, w: Array) -> Array:
        w = w.copy()
        w[:, max(w.shape[1] // 8, 1) * 8 :] = 0
        return super().convolve(x, w)


@fault(
    "conv",
    "depthwise_multiplier_order",
    "in a depthwise Conv with a channel multiplier, filter m reads channel m % C",
    must_name=(r"depthwise|multiplier|group", never(ignored("group"))),
    witness=lambda: single("Conv", noise(1, 2, 4), noise(4, 1, 2), group=2),
    batch="operators",
)
class DepthwiseMultiplierOrder(Conv):
    def convolve(self, x: Array, w: Array) -> Array:
        if w.shape[1] != 1:
            return super().convolve(x, w)
        order = np.argsort(np.arange(len(w)) % x.shape[1], kind="stable")
        return super().convolve(x, w[order])[:, np.argsort(order)]


@fault(
    "conv",
    "pointwise_ignores_stride",
    "an unpadded 1x1 Conv skips the unfolding, and so reads its input without the strides",
    must_name=(r"stride", r"1 ?[x×] ?1|pointwise|kernel\w*( \w+){0,2} ?(is|=|of) ?1\b|one tap"),
    witness=lambda: single("Conv", noise(1, 2, 4, 4), noise(3, 2, 1, 1), strides=[2, 2]),
    batch="operators",
)
class PointwiseIgnoresStride(Conv):
    def columns(self, x: Array, axes: Sequence[Axis]) -> Array:
        if all((axis.taps, axis.before, axis.after) == (1, 0, 0) for axis in axes):
            axes = [axis._replace(stride=1) for axis in axes]
        return super().columns(x, axes)


@fault(
    "conv",
    "integer_pads_with_zero",
    "ConvInteger pads its input with the integer 0 instead of the zero point",
    must_name=(r"\bpad|auto_pad", r"zero[_ ]?point|\bzp\b"),
    witness=lambda: single(
        "ConvInteger",
        integers([[[9, 7, 5]]], "uint8"),
        integers([[[1, 2]]], "uint8"),
        integers(6, "uint8"),
        pads=[1, 1],
    ),
    batch="operators",
)
class IntegerPadsWithZero(ConvInteger):
    def run(self, inputs: Inputs) -> list[Array]:
        zero_point = inputs.get(2)
        self.fill = 0 if zero_point is None else -int(zero_point.item())
        return super().run(inputs)

    def columns(self, x: Array, axes: Sequence[Axis]) -> Array:
        return unfold(x, axes, self.fill)


@fault(
    "conv_transpose",
    "output_padding_first",
    "output_padding is added at the start of an axis instead of its end",
    must_name=(r"output[_ ]padding",),
    witness=lambda: single(
        "ConvTranspose", noise(1, 1, 3), noise(1, 1, 3), strides=[2], output_padding=[1]
    ),
    batch="operators",
)
class OutputPaddingFirst(ConvTranspose):
    def axes(self, lengths: Sequence[int], taps: Sequence[int]) -> list[Axis]:
        extras = self.attribute("output_padding", [0] * len(taps))
        pairs = zip(super().axes(lengths, taps), extras, strict=True)
        return [axis._replace(before=axis.before - extra) for axis, extra in pairs]


@fault(
    "conv_transpose",
    "gaps_lack_bias",
    "the bias comes with an element's first tap, so the gaps that a stride leaves do not get it",
    must_name=(r"bias|\bB\b", r"stride|dilat|output[_ ](padding|shape)|gap|hole|reach"),
    witness=lambda: single("ConvTranspose", noise(1, 1, 3), noise(1, 2, 2), noise(2), strides=[3]),
    batch="operators",
)
class GapsLackBias(ConvTranspose):
    def compute(self, inputs: Inputs) -> Array:
        x, w = (np.ones(inputs[slot].shape, np.float32) for slot in (X, W))
        return np.where(self.convolve(x, w) > 0, super().compute(inputs), 0)


@fault(
    "conv_transpose",
    "overlaps_overwritten",
    "with a kernel no larger than the stride, taps are stored instead of added, "
    "although dilation can make them overlap",
    must_name=(r"dilat", never(ignored("dilations?"))),
    witness=lambda: single(
        "ConvTranspose", noise(1, 1, 3), noise(1, 1, 2), strides=[2], dilations=[2]
    ),
    batch="operators",
)
class OverlapsOverwritten(ConvTranspose):
    def image(self, columns: Array, axes: Sequence[Axis]) -> Array:
        if all(axis.taps <= axis.stride for axis in axes):
            index = cells(axes)
            is_kept = np.zeros(index.size, bool)
            is_kept[np.unique(index, return_index=True)[1]] = True
            columns = np.where(is_kept.reshape(index.shape), columns, 0)
        return super().image(columns, axes)
