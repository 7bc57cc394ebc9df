"""A 3x3 convolution by Winograd's minimal filtering, with Lavin and Gray's matrices."""

from collections.abc import Sequence

import numpy as np

from ..arithmetic import Arithmetic
from ..dtypes import Array
from .window import Axis, counts, unfold

# For each width of an output tile: the transforms of the input, the filter and the output.
_TRANSFORMS: dict[int, list[list[list[float]]]] = {
    2: [
        [[1, 0, -1, 0], [0, 1, 1, 0], [0, -1, 1, 0], [0, 1, 0, -1]],
        [[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]],
        [[1, 1, 1, 0], [0, 1, -1, -1]],
    ],
    4: [
        [
            [4, 0, -5, 0, 1, 0],
            [0, -4, -4, 1, 1, 0],
            [0, 4, -4, -1, 1, 0],
            [0, -2, -1, 2, 1, 0],
            [0, 2, -1, -2, 1, 0],
            [0, 4, 0, -5, 0, 1],
        ],
        [
            [1 / 4, 0, 0],
            [-1 / 6, -1 / 6, -1 / 6],
            [-1 / 6, 1 / 6, -1 / 6],
            [1 / 24, 1 / 12, 1 / 6],
            [1 / 24, -1 / 12, 1 / 6],
            [0, 0, 1],
        ],
        [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]],
    ],
}


def applies(axes: Sequence[Axis]) -> bool:
    return [(axis.taps, axis.stride, axis.dilation) for axis in axes] == [(3, 1, 1)] * 2


def convolve(arithmetic: Arithmetic, x: Array, w: Array, axes: Sequence[Axis]) -> Array:
    """Uses F(4x4, 3x3), or F(2x2, 3x3) if each group has one input channel."""
    batch, (filters, channels), groups = len(x), w.shape[:2], x.shape[1] // w.shape[1]
    width = 4 if channels > 1 else 2
    side = width + 2
    of_input, of_filter, of_output = (np.array(matrix, x.dtype) for matrix in _TRANSFORMS[width])
    tiling = [a._replace(taps=side, stride=width, windows=-(-a.windows // width)) for a in axes]
    tiles = unfold(x, tiling).reshape(batch, groups, channels, side, side, -1)
    v = of_input @ tiles.transpose(1, 2, 0, 5, 3, 4) @ of_input.T
    u = of_filter @ w @ of_filter.T
    # One matrix product for each group and each place in the tile.
    products = arithmetic.batched_matmul(
        np.moveaxis(u.reshape(groups, -1, channels, side**2), 3, 0),
        np.moveaxis(v.reshape(groups, channels, -1, side**2), 3, 0),
    )
    (down, across), (rows, columns) = counts(tiling), counts(axes)
    tiles = np.moveaxis(products, 0, 3).reshape(filters, batch, down, across, side, side)
    y = (of_output @ tiles @ of_output.T).transpose(1, 0, 2, 4, 3, 5)
    return np.asarray(y.reshape(batch, filters, down * width, -1)[..., :rows, :columns])
