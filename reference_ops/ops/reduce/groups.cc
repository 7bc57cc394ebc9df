#include "reference_ops/ops/reduce/groups.h"

#include "reference_ops/core/collections.h"

namespace opdiff::reduce {

Groups::Groups(const Shape& shape, const Ints& axes) {
  const Ints strides = row_major_strides(shape);
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    Ints& positions = contains(axes, axis) ? offsets_ : starts_;
    Ints finer;
    finer.reserve(positions.size() * shape[axis]);
    for (const int64_t position : positions) {
      for (int64_t j = 0; j < shape[axis]; ++j) finer.push_back(position + j * strides[axis]);
    }
    positions = std::move(finer);
  }
}

Shape reduced_shape(const Shape& shape, const Ints& axes, bool keeps_axes) {
  Shape reduced;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (!contains(axes, axis)) {
      reduced.push_back(shape[axis]);
    } else if (keeps_axes) {
      reduced.push_back(1);
    }
  }
  return reduced;
}

}  // namespace opdiff::reduce
