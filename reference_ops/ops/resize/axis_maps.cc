#include "reference_ops/ops/resize/axis_maps.h"

#include "reference_ops/core/gather.h"
#include "reference_ops/ops/resize/geometry.h"
#include "reference_ops/ops/resize/resize.h"

namespace opdiff {

std::vector<AxisMap> axis_maps(const ResizeGeometry& geometry, const Invocation& call) {
  constexpr int64_t kLargestMatrix = 1 << 24;
  std::vector<AxisMap> maps;
  for (int64_t position = 0; position < std::ssize(geometry.axes); ++position) {
    const ResizeAxis& axis = geometry.axes[position];
    if (axis.copies()) continue;
    // The axis alone, on its own indices or on an identity matrix.
    const bool nearest = geometry.parameters.mode == ResizeMode::kNearest;
    const int64_t columns = nearest ? 1 : axis.in;
    OPDIFF_REQUIRE(std::max(axis.in, axis.out) * columns <= kLargestMatrix,
                   "an axis of length {} is too long for a matrix", axis.in);
    ResizeGeometry alone = geometry;
    alone.axes = {axis, {columns, columns}};
    alone.output_shape = {axis.out, columns};
    Tensor probe =
        nearest ? counting_tensor({axis.in, 1}) : Tensor(ElementType::kFloat32, {axis.in, axis.in});
    for (int64_t i = 0; !nearest && i < axis.in; ++i) probe.set_real(i * (axis.in + 1), 1);
    Invocation on_probe = call;
    on_probe.inputs[0] = &probe;
    const Tensor result = evaluate_resize(alone, on_probe);
    maps.push_back(nearest ? AxisMap{position, result.ints(), {}} : AxisMap{position, {}, result});
  }
  return maps;
}

std::vector<AxisMap> axis_maps(const Invocation& call) {
  return axis_maps(ResizeGeometry(call), call);
}

}  // namespace opdiff
