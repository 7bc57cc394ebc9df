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
// The maps of all axes that are not just copied. They leave extrapolation out.
std::vector<AxisMap> axis_maps(const ResizeGeometry& geometry, const Invocation& call);
// The same for a node of ONNX's Resize or Upsample.
std::vector<AxisMap> axis_maps(const Invocation& call);

namespace tfl {
std::vector<AxisMap> axis_maps(const Invocation& call);
}

}  // namespace opdiff
