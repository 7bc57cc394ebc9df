#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// What a Resize does to one axis.
struct AxisMap {
  int64_t axis;
  Ints picks;      // of nearest: the input index of each output
  Tensor weights;  // of the others: float32 [out, in]
  friend bool operator==(const AxisMap&, const AxisMap&) = default;
};

struct ResizeGeometry;
// For each axis that is not just copied. Extrapolation is not part of them.
std::vector<AxisMap> axis_maps(const ResizeGeometry& geometry, const Invocation& call);
// Of ONNX's Resize or Upsample.
std::vector<AxisMap> axis_maps(const Invocation& call);

namespace tfl {
std::vector<AxisMap> axis_maps(const Invocation& call);
}

}  // namespace opdiff
