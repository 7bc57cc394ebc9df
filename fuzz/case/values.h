#pragma once

#include <string_view>

#include "reference_ops/core/tensor.h"

// The tensors of a case line. Frozen: a change here needs a new version of the line format.
namespace opdiff {

struct ValueSource {
  uint64_t seed;
  std::string_view name;
  int64_t call = 0;
  std::string_view style = "uniform";
  double scale = 1;  // of floats
};

// An element depends on the source and its own coordinates, so it survives shrinking the shape.
Tensor make_values(const ValueSource& source, ElementType type, const Shape& shape);

}  // namespace opdiff
