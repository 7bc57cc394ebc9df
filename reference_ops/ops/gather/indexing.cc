#include "reference_ops/ops/gather/indexing.h"

#include "reference_ops/core/collections.h"

namespace opdiff {

int64_t element_index_axis(const Invocation& call) {
  const Tensor& data = call.input(0);
  const Tensor& indices = call.input(1);
  require_type(indices, "indices", {ElementType::kInt32, ElementType::kInt64});
  OPDIFF_REQUIRE(indices.rank() == data.rank(),
                 "indices must have the rank of data, {}, but has shape {}", data.rank(),
                 to_text(indices.shape()));
  const int64_t axis = resolve_axis(attribute_of<int64_t>(call.node, "axis"), data.rank(), "axis");
  for (int64_t k = 0; k < data.rank(); ++k) {
    OPDIFF_REQUIRE(
        k == axis || indices.shape()[k] <= data.shape()[k],
        "indices may be longer than data only on axis {}, but they have shapes {} and {}", axis,
        to_text(indices.shape()), to_text(data.shape()));
  }
  return axis;
}

Ints indexed_elements(const Shape& data, const Tensor& indices, int64_t axis) {
  Ints positions = indices.ints();
  Ints strides = row_major_strides(data);
  const int64_t stride = std::exchange(strides[axis], 0);
  const Shape rows(indices.shape().begin(), indices.shape().end() - 1);
  Ints row(rows.size());
  for (size_t i = 0; i < positions.size(); advance(row, rows)) {
    int64_t start = 0;
    for (size_t k = 0; k < row.size(); ++k) start += row[k] * strides[k];
    for (int64_t j = 0; j < indices.shape().back(); ++j, ++i)
      positions[i] = start + j * strides.back() + resolve_index(positions[i], data[axis]) * stride;
  }
  return positions;
}

IndexedSlices::IndexedSlices(Shape data, const Tensor& indices, int64_t batch_axes)
    : data_(std::move(data)), indices_(indices), batch_axes_(batch_axes) {
  require_type(indices, "indices", {ElementType::kInt32, ElementType::kInt64});
  const int64_t rank = std::ssize(data_);
  OPDIFF_REQUIRE(rank > 0 && indices.rank() > 0,
                 "data and indices must not be scalars, but have shapes {} and {}", to_text(data_),
                 to_text(indices.shape()));
  OPDIFF_REQUIRE(batch_axes >= 0 && batch_axes < std::min(rank, indices.rank()),
                 "batch_dims must lie in [0, {}], but is {}", std::min(rank, indices.rank()) - 1,
                 batch_axes);
  OPDIFF_REQUIRE(std::equal(data_.begin(), data_.begin() + batch_axes, indices.shape().begin()),
                 "data and indices must agree on their first {} axes, but have shapes {} and {}",
                 batch_axes, to_text(data_), to_text(indices.shape()));
  const int64_t indexed = batch_axes + indices.shape().back();
  OPDIFF_REQUIRE(indexed <= rank,
                 "the last axis of indices must be no longer than {}, but has length {}",
                 rank - batch_axes, indices.shape().back());
  count = element_count(std::span(data_).first(indexed));
  length = element_count(std::span(data_).subspan(indexed));
  shape.assign(indices.shape().begin(), indices.shape().end() - 1);
  append(shape, Shape(data_.begin() + indexed, data_.end()));
}

Ints IndexedSlices::picks() const {
  const std::span tuples = std::span(indices_.shape()).first(indices_.rank() - 1);
  const int64_t per_batch = element_count(tuples.subspan(batch_axes_));
  const int64_t depth = indices_.shape().back();
  const Ints coordinates = indices_.ints();
  Ints picks(element_count(tuples));
  for (int64_t i = 0; i < std::ssize(picks); ++i) {
    picks[i] = i / per_batch;
    for (int64_t k = 0; k < depth; ++k) {
      const int64_t along = data_[batch_axes_ + k];
      picks[i] = picks[i] * along + resolve_index(coordinates[i * depth + k], along);
    }
  }
  return picks;
}

}  // namespace opdiff
