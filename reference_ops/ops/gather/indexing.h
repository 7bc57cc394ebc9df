#pragma once

#include "reference_ops/schema/operator.h"

// Where the indices of the Gather and Scatter operators point.
namespace opdiff {

// Counts a negative index from the end. Throws unless it lies on the axis.
inline int64_t resolve_index(int64_t index, int64_t length) {
  OPDIFF_REQUIRE(index >= -length && index < length, "indices must lie in [{}, {}], but hold {}",
                 -length, length - 1, index);
  return index < 0 ? index + length : index;
}

// Checks the data and the indices of GatherElements or ScatterElements, and gives their axis.
int64_t element_index_axis(const Invocation& call);
// The flat position in the data of the element that each of those indices names.
Ints indexed_elements(const Shape& data, const Tensor& indices, int64_t axis);

// The data of GatherND or ScatterND, seen as `count` slices of `length` elements. Each tuple on the
// last axis of the indices names one. The indices must outlive this.
class IndexedSlices {
 public:
  IndexedSlices(Shape data, const Tensor& indices, int64_t batch_axes);

  // The number of each named slice.
  [[nodiscard]] Ints picks() const;

  int64_t count = 0;
  int64_t length = 0;
  Shape shape;  // of all named slices together

 private:
  Shape data_;
  const Tensor& indices_;
  int64_t batch_axes_;
};

}  // namespace opdiff
