#pragma once

#include "reference_ops/numerics/grid.h"
#include "reference_ops/schema/operator.h"

// A node's quantised operands, and the real values that they stand for.
namespace opdiff::tfl {

// The quantisation of a whole tensor.
struct Affine {
  ElementType type;
  float scale = 1;
  int64_t zero_point = 0;

  // Each throws unless the tensor has one scale, which is finite and positive.
  static Affine of(const Graph& graph, const std::string& name);
  static Affine of_input(const Invocation& call, size_t slot);
  static Affine of_output(const Invocation& call, size_t slot = 0);

  [[nodiscard]] int64_t saturate(int64_t q) const;
  // The integer that lies a whole number of steps from real zero. `steps` may be huge or NaN.
  [[nodiscard]] int64_t from_steps(double steps) const;
  [[nodiscard]] double real(double q) const {
    return (q - static_cast<double>(zero_point)) * scale;
  }
  [[nodiscard]] Grid grid() const;
  // The integers whose real values lie in the ranges.
  [[nodiscard]] Bound covering(const Shape& shape, Intervals reals) const;
};

// The attribute that clamps the result of an arithmetic operator.
AttributeRule fused_activation_rule();

Profile profile_of(const Invocation& call);
// Whether the profile runs LiteRT's optimised kernel, if XNNPACK does not take the node.
bool runs_optimized_kernels(const Invocation& call);
// Whether the profile's runtime rounds the product of two whole tensors' scales to float32.
bool multiplies_tensor_scales_in_float32(Profile profile);
// The scale `in` times `factor`, over the scale `out`, as the profile's runtime rounds that.
double ratio_of_scales(const Invocation& call, float in, float factor, float out);
// The same, with the scales of the node's first input and its output.
double ratio_of_scales(const Invocation& call, float factor = 1);
ElementType output_type(const Invocation& call);
bool has_quantized_output(const Invocation& call);

// An input as real float32 values, whether it is quantised or not.
Bound real_input(const BoundInvocation& bounding, size_t slot);
// From the real result to what the node may return, after its fused activation and any rounding.
Bound bound_result(const Invocation& call, const Bound& real);

// These apply the fused activation to exact results: floats, or integers that are not yet
// saturated.
Tensor float_result(const Invocation& call, Tensor result);
Tensor quantized_result(const Invocation& call, const Shape& shape, Ints steps);

}  // namespace opdiff::tfl
