"""The sliding windows of convolutions and poolings."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arithmetic import Arithmetic
from ..dtypes import Array
from .kernel import Kernel

PADDING = -1  # The cell of a tap that falls outside the image.


class Axis(NamedTuple):
    length: int  # Of the image that the windows slide over.
    taps: int
    stride: int
    dilation: int
    before: int
    after: int
    windows: int = 0

    @property
    def reach(self) -> int:
        return (self.taps - 1) * self.dilation + 1


def counts(axes: Sequence[Axis]) -> list[int]:
    return [axis.windows for axis in axes]


def positions(axes: Sequence[Axis]) -> list[Array]:
    """For each axis, where each tap of each window lies on it, as [taps, windows]."""
    taps = np.indices([axis.taps for axis in axes]).reshape(len(axes), -1, 1)
    windows = np.indices(counts(axes)).reshape(len(axes), 1, -1)
    return [
        window * axis.stride + tap * axis.dilation - axis.before
        for axis, tap, window in zip(axes, taps, windows, strict=True)
    ]


def cells(axes: Sequence[Axis]) -> Array:
    """The index in the flattened image of each tap of each window, as [taps, windows]."""
    index, inside = np.zeros((1, 1), np.int64), np.ones((1, 1), bool)
    for axis, position in zip(axes, positions(axes) if axes else (), strict=True):
        index = index * axis.length + position
        inside = inside & (position >= 0) & (position < axis.length)
    return np.where(inside, index, PADDING)


def unfold(x: Array, axes: Sequence[Axis], fill: float = 0) -> Array:
    """Lays out the windows of x as [batch, channels, taps, windows]."""
    flat = x.reshape(*x.shape[:2], math.prod(x.shape[2:]))
    padded = np.concatenate([flat, np.full((*x.shape[:2], 1), fill, x.dtype)], 2)
    return np.asarray(padded.take(cells(axes), 2))


def fold(arithmetic: Arithmetic, columns: Array, axes: Sequence[Axis]) -> Array:
    """Adds each element of [batch, channels, taps, windows] to its cell of an image."""
    lengths, planes = [axis.length for axis in axes], math.prod(columns.shape[:2])
    size = math.prod(lengths) + 1  # The last cell of a plane collects the padding.
    totals = np.zeros((planes, size), columns.dtype)
    places = np.arange(planes)[:, None] * size + cells(axes).ravel() % size
    arithmetic.add_at(totals.reshape(-1), places.ravel(), columns.ravel())
    return totals[:, :-1].reshape(*columns.shape[:2], *lengths)


class Windowed(Kernel):
    def axes(self, lengths: Sequence[int], taps: Sequence[int]) -> list[Axis]:
        padded = map(self.padded, self.written_axes(lengths, taps))
        return [axis._replace(windows=self.count(axis)) for axis in padded]

    def written_axes(self, lengths: Sequence[int], taps: Sequence[int]) -> list[Axis]:
        """The axes as the attributes give them, before auto_pad."""
        rank = len(taps)
        strides, dilations = (self.attribute(name, [1] * rank) for name in ("strides", "dilations"))
        pads = self.attribute("pads", [0] * 2 * rank)
        rows = zip(lengths, taps, strides, dilations, pads[:rank], pads[rank:], strict=True)
        return [Axis(*row) for row in rows]

    def is_same(self) -> bool:
        return str(self.attribute("auto_pad", "")).startswith("SAME")

    def padded(self, axis: Axis) -> Axis:
        if not self.is_same():
            return axis
        windows = -(-axis.length // axis.stride)
        return self.with_padding(axis, (windows - 1) * axis.stride + axis.reach - axis.length)

    def with_padding(self, axis: Axis, total: int) -> Axis:
        """Divides the padding between the ends. The odd cell goes last only for SAME_UPPER."""
        total = max(total, 0)
        before = total // 2 if self.attribute("auto_pad") == "SAME_UPPER" else total - total // 2
        return axis._replace(before=before, after=total - before)

    def count(self, axis: Axis) -> int:
        room = axis.before + axis.length + axis.after - axis.reach
        if not self.attribute("ceil_mode", 0) or self.attribute("auto_pad", "NOTSET") != "NOTSET":
            return max(room // axis.stride + 1, 0)
        last = -(-room // axis.stride)
        # A last window that would start in the padding is left out.
        return max(last + (last * axis.stride < axis.before + axis.length), 0)
