#include "reference_ops/core/gather.h"

#include <cstring>
#include <numeric>

#include "reference_ops/core/error.h"

namespace opdiff {

Tensor gather_strided(const Tensor& data, Shape shape, int64_t start, const Ints& strides) {
  Tensor result(data.type(), shape);
  if (result.size() == 0) return result;

  // Trailing axes that are contiguous in the source are copied as one run.
  int64_t run = 1;
  while (!shape.empty() && (shape.back() == 1 || strides[shape.size() - 1] == run)) {
    run *= shape.back();
    shape.pop_back();
  }
  const int64_t width = data.type_info().bytes();
  char* to = result.writable_bytes();
  Ints index(shape.size());
  do {
    const int64_t from = std::inner_product(index.begin(), index.end(), strides.begin(), start);
    std::memcpy(to, data.bytes().data() + from * width, run * width);
    to += run * width;
  } while (advance(index, shape));
  return result;
}

Tensor gather_along(const Tensor& data, int64_t axis, const Ints& picks) {
  const AroundAxis around(data.shape(), axis);
  Shape shape = data.shape();
  shape[axis] = std::ssize(picks);
  Tensor result(data.type(), shape);
  if (result.size() == 0) return result;

  const int64_t run = around.inner * data.type_info().bytes();
  char* to = result.writable_bytes();
  for (int64_t outer = 0; outer < around.outer; ++outer) {
    for (const int64_t pick : picks) {
      std::memcpy(to, data.bytes().data() + (outer * around.length + pick) * run, run);
      to += run;
    }
  }
  return result;
}

Tensor broadcast_to(const Tensor& data, const Shape& shape) {
  if (data.shape() == shape) return data;
  OPDIFF_REQUIRE(broadcast_shapes(data.shape(), shape) == shape,
                 "shape {} does not broadcast to {}", to_text(data.shape()), to_text(shape));
  Ints strides = row_major_strides(data.shape());
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    if (data.shape()[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return gather_strided(data, shape, 0, strides);
}

Ints broadcast_positions(const Shape& from, const Shape& to) {
  return broadcast_to(counting_tensor(from), to).ints();
}

Tensor counting_tensor(const Shape& shape, int64_t first) {
  Ints values(element_count(shape));
  std::iota(values.begin(), values.end(), first);
  return Tensor::from_ints(ElementType::kInt64, shape, values);
}

}  // namespace opdiff
