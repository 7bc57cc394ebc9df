#include "reference_ops/ops/quantize/affine.h"

namespace opdiff::tfl {
namespace {

void require_scale(const std::string& name, float scale) {
  OPDIFF_REQUIRE(scale > 0 && std::isfinite(scale),
                 "the scale of '{}' must be finite and above 0, but is {}", name, scale);
}

const std::string& output_name(const Invocation& call, size_t slot) {
  OPDIFF_REQUIRE(call.node.has_output(slot), "output {} is required, but absent", slot);
  return call.node.outputs[slot];
}

Interval fused_limits(const Node& node) {
  constexpr std::array<Interval, 4> kLimits{
      {{-HUGE_VAL, HUGE_VAL}, {0, HUGE_VAL}, {-1, 1}, {0, 6}}};
  const std::string_view name = "fused_activation_function";
  return kLimits.at(node.attributes.contains(name) ? choice(node, name) : 0);
}

}  // namespace

Affine Affine::of(const Graph& graph, const std::string& name) {
  const Declaration& declared = graph.declaration(name);
  const Quantization& given = declared.quantization;
  const TypeInfo& type = info(declared.type);
  OPDIFF_REQUIRE(type.is_integer() && given.scales.size() == 1,
                 "'{}' must be integers with one scale, but is {} with {}", name, type.name,
                 given.scales.size());
  require_scale(name, given.scales[0]);
  const Affine affine{declared.type, given.scales[0], given.zero_points.at(0)};
  OPDIFF_REQUIRE(type.bits <= 16 ? affine.saturate(affine.zero_point) == affine.zero_point
                                 : affine.zero_point == 0,
                 "the zero point of '{}' must suit {}, but is {}", name, type.name,
                 affine.zero_point);
  return affine;
}

Affine Affine::of_input(const Invocation& call, size_t slot) {
  return of(call.graph, call.node.inputs.at(slot));
}
Affine Affine::of_output(const Invocation& call, size_t slot) {
  return of(call.graph, output_name(call, slot));
}

int64_t Affine::saturate(int64_t q) const {
  return std::clamp(q, info(type).lowest(), static_cast<int64_t>(info(type).highest()));
}

int64_t Affine::from_steps(double steps) const {
  return static_cast<int64_t>(info(type).round(steps + static_cast<double>(zero_point)));
}

Grid Affine::grid() const {
  return {scale, real(static_cast<double>(info(type).lowest())),
          real(static_cast<double>(info(type).highest()))};
}

Bound Affine::covering(const Shape& shape, Intervals reals) const {
  constexpr double kDivisionError = 1e-6;
  for (Interval& range : reals) {
    const Interval steps = range.bounded() ? range : Interval::unbounded();
    range = {static_cast<double>(from_steps(std::ceil(steps.low / scale - kDivisionError))),
             static_cast<double>(from_steps(std::floor(steps.high / scale + kDivisionError)))};
  }
  return {type, shape, std::move(reals)};
}

AttributeRule fused_activation_rule() {
  return {.name = "fused_activation_function",
          .choices = {"NONE", "RELU", "RELU_N1_TO_1", "RELU6"}};
}

Profile profile_of(const Invocation& call) {
  return call.options.profile.value_or(Profile::kLitert);
}

bool runs_optimized_kernels(const Invocation& call) {
  return profile_of(call) == Profile::kLitertOptimized || profile_of(call) == Profile::kXnnpack;
}

bool multiplies_tensor_scales_in_float32(Profile profile) {
  return profile == Profile::kTflite214 || profile == Profile::kCmsisNn;
}

double ratio_of_scales(const Invocation& call, float in, float factor, float out) {
  return multiplies_tensor_scales_in_float32(profile_of(call)) ? in * factor / out
                                                               : double{in} * factor / out;
}

double ratio_of_scales(const Invocation& call, float factor) {
  return ratio_of_scales(call, Affine::of_input(call, 0).scale, factor,
                         Affine::of_output(call).scale);
}

ElementType output_type(const Invocation& call) {
  return call.graph.declaration(output_name(call, 0)).type;
}

bool has_quantized_output(const Invocation& call) {
  const TypeInfo& type = info(output_type(call));
  return type.is_integer() && type.bits <= 16;
}

Bound real_input(const BoundInvocation& bounding, size_t slot) {
  const Tensor& nominal = bounding.call.input(slot);
  const Bound& input = *bounding.inputs[slot];
  if (!nominal.type_info().is_integer() || nominal.type_info().bits > 16) return input;
  const Affine affine = Affine::of_input(bounding.call, slot);
  Intervals ranges = input.ranges();
  for (Interval& range : ranges) range = map_ends(range, [&](double q) { return affine.real(q); });
  return {ElementType::kFloat32, nominal.shape(), std::move(ranges)};
}

Bound bound_result(const Invocation& call, const Bound& real) {
  const Interval limits = fused_limits(call.node);
  const bool is_quantized = has_quantized_output(call);
  if (!is_quantized && std::isinf(limits.low)) return real;
  if (!is_quantized && real.exact()) return Bound(float_result(call, real.nominal()));
  const Grid grid = is_quantized ? Affine::of_output(call).grid() : Grid{};
  Intervals ranges = real.ranges();
  for (Interval& range : ranges) range = grid.store(clamp(range, limits.low, limits.high));
  const Shape& shape = real.nominal().shape();
  return is_quantized ? Affine::of_output(call).covering(shape, std::move(ranges))
                      : Bound(float_result(call, real.nominal()), std::move(ranges));
}

Tensor float_result(const Invocation& call, Tensor result) {
  const Interval limits = fused_limits(call.node);
  for (int64_t i = 0; std::isfinite(limits.low) && i < result.size(); ++i) {
    const double value = result.real_at(i);
    if (value < limits.low || value > limits.high)
      result.set_real(i, std::clamp(value, limits.low, limits.high));
  }
  return result;
}

Tensor quantized_result(const Invocation& call, const Shape& shape, Ints steps) {
  const Affine out = Affine::of_output(call);
  const Interval limits = fused_limits(call.node);
  const auto limit = [&](double real) {
    const float steps_to_limit = static_cast<float>(real) / out.scale;
    return out.from_steps(std::round(steps_to_limit));
  };
  const int64_t lowest = limit(limits.low);
  const int64_t highest = limit(limits.high);
  for (int64_t& q : steps) q = std::clamp(q + out.zero_point, lowest, highest);
  return Tensor::from_ints(out.type, shape, steps);
}

}  // namespace opdiff::tfl
