#include "reference_ops/ops/norm/moments.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/schema/registry.h"

namespace opdiff::formula {

GroupLayout::GroupLayout(const Shape& data, const Ints& reduced, const Shape& operand) {
  Shape aligned(data.size() - operand.size(), 1);
  append(aligned, operand);
  const Ints strides = row_major_strides(aligned);
  for (int64_t axis = 0; axis < std::ssize(data); ++axis) {
    Ints& positions = contains(reduced, axis) ? offsets : starts;
    const int64_t stride = aligned[axis] == 1 ? 0 : strides[axis];
    Ints longer;
    longer.reserve(positions.size() * data[axis]);
    for (const int64_t position : positions) {
      for (int64_t i = 0; i < data[axis]; ++i) longer.push_back(position + i * stride);
    }
    positions = std::move(longer);
  }
}

void require_parameter_shape(const Invocation& call, size_t slot, const Shape& shape) {
  OPDIFF_REQUIRE(call.input(slot).shape() == shape, "{} must have shape {}, but has shape {}",
                 operator_named(call.node.op_type).input(slot).name, to_text(shape),
                 to_text(call.input(slot).shape()));
}

}  // namespace opdiff::formula
