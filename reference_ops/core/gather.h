#pragma once

#include <vector>

#include "reference_ops/core/tensor.h"

// The two copying loops behind all data movement. From a placeholder they give a placeholder.
namespace opdiff {

// result[index] = data's flat element start + Σ index[axis] · strides[axis].
Tensor gather_strided(const Tensor& data, Shape shape, int64_t start, const Ints& strides);

// result[..., j, ...] = data[..., picks[j], ...]. Every pick must lie on the axis.
Tensor gather_along(const Tensor& data, int64_t axis, const Ints& picks);
// The same on several axes at once.
Tensor gather_grid(const Tensor& data, const std::map<int64_t, Ints>& picks);

// The inverse of gather_grid. `positions` was gathered from counting_tensor(shape), and this finds
// the picks on each axis. An axis that was left whole has none.
std::map<int64_t, Ints> picks_behind(const Tensor& positions, const Shape& shape);

// Throws unless `data` broadcasts to exactly `shape`.
Tensor broadcast_to(const Tensor& data, const Shape& shape);

// For each element of `to`, the flat position that broadcasting reads in `from`.
Ints broadcast_positions(const Shape& from, const Shape& to);

// An int64 tensor that holds first, first + 1, ...
Tensor counting_tensor(const Shape& shape, int64_t first = 0);

}  // namespace opdiff
