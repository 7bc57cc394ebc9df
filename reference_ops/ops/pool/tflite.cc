#include "reference_ops/ops/conv/tflite/image_window.h"
#include "reference_ops/ops/matmul/tflite/weighted_layer.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/lowering.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

enum class PoolFunction { kAverage, kMax, kRootMeanSquare };

struct ImagePool {
  ImagePool(const Invocation& invocation, PoolFunction which)
      : call(invocation), function(which), x(call.input(0)) {
    require_type(x, "the input", {kFloat32, kInt8, kUint8, kInt16});
    if (function == PoolFunction::kRootMeanSquare) require_type(x, "the input", {kFloat32});
    require_images(x, "the input");
    window = image_window(call.node, x.shape(), attribute_of<int64_t>(call.node, "filter_height"),
                          attribute_of<int64_t>(call.node, "filter_width"));
    shape = {x.shape()[0], window[0].windows, window[1].windows, x.shape()[3]};
    if (x.type() == kFloat32) return;
    // The kernels pool the stored integers, and allow the scales to differ by this much.
    constexpr float kScaleTolerance = 1e-6F;
    const Affine in = Affine::of_input(call, 0);
    const Affine out = Affine::of_output(call);
    OPDIFF_REQUIRE(in.type == out.type && in.zero_point == out.zero_point &&
                       std::abs(in.scale - out.scale) <= kScaleTolerance,
                   "the output must have the type, the scale and the zero point of the input");
  }

  [[nodiscard]] std::string_view onnx_op() const {
    return function == PoolFunction::kMax ? "MaxPool" : "AveragePool";
  }

  const Invocation& call;
  PoolFunction function;
  const Tensor& x;
  ImageWindow window{};
  Shape shape;
};

Tensor float_pool(const ImagePool& pool) {
  const auto pooled = [&](const Tensor& planes) {
    return run_as_onnx(pool.call, pool.onnx_op(), {planes}, onnx_attributes_of(pool.window))[0];
  };
  const Tensor planes = transpose(pool.x, kChannelsFirst);
  if (pool.function != PoolFunction::kRootMeanSquare)
    return transpose(pooled(planes), kChannelsLast);
  // float64 holds the squares exactly.
  std::vector<double> values = planes.reals();
  for (double& value : values) value *= value;
  const Tensor means = pooled(Tensor::from_reals(kFloat64, planes.shape(), values));
  values = means.reals();
  for (double& value : values) value = std::sqrt(value);
  return transpose(Tensor::from_reals(kFloat32, means.shape(), values), kChannelsLast);
}

// The result for each channel of one window. An average rounds its ties away from the integer 0,
// wherever the zero point lies.
Ints pool_integer_window(const ImagePool& pool, const Steps& x, int64_t image,
                         pool::WindowSpan rows, pool::WindowSpan columns) {
  const Shape& in = pool.x.shape();
  const bool is_max = pool.function == PoolFunction::kMax;
  Ints results(in[3], is_max ? INT16_MIN : 0);
  for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
    for (int64_t column = columns.first; column < columns.first + columns.count; ++column) {
      const int16_t* pixel = &x[((image * in[1] + row) * in[2] + column) * in[3]];
      for (int64_t c = 0; c < in[3]; ++c)
        results[c] = is_max ? std::max<int64_t>(results[c], pixel[c]) : results[c] + pixel[c];
    }
  }
  if (is_max) return results;
  const int64_t count = rows.count * columns.count;
  for (int64_t& sum : results) sum = (sum + (sum > 0 ? count / 2 : -(count / 2))) / count;
  return results;
}

Tensor integer_pool(const ImagePool& pool) {
  const Profile profile = profile_of(pool.call);
  OPDIFF_REQUIRE(!is_micro(profile) || pool.x.type() != kUint8,
                 "profile {} has no pooling of uint8 data", name_of(profile));
  const bool runs_in_xnnpack =
      profile == Profile::kXnnpack && pool.function == PoolFunction::kMax &&
      pool.x.type() != kInt16 &&
      std::ranges::all_of(pool.window, [](const auto& axis) { return axis.stride <= axis.kernel; });
  const ActivationLimits limits(pool.call, runs_in_xnnpack);
  const Steps x = steps_of(pool.x, 0);
  Ints results;
  for (int64_t image = 0; image < pool.shape[0]; ++image) {
    for (int64_t y = 0; y < pool.shape[1]; ++y) {
      for (int64_t column = 0; column < pool.shape[2]; ++column) {
        for (const int64_t q : pool_integer_window(pool, x, image, pool.window[0].span(y),
                                                   pool.window[1].span(column)))
          results.push_back(std::clamp(q, limits.lowest, limits.highest));
      }
    }
  }
  return Tensor::from_ints(pool.x.type(), pool.shape, results);
}

// The kernels read the input as if it had the output's scale.
Bound real_pool_input(const ImagePool& pool, const BoundInvocation& bounding) {
  if (pool.x.type() == kFloat32) return *bounding.inputs[0];
  const Affine out = Affine::of_output(pool.call);
  Intervals ranges = bounding.inputs[0]->ranges();
  for (Interval& range : ranges) range = map_ends(range, [&](double q) { return out.real(q); });
  return {kFloat32, pool.x.shape(), std::move(ranges)};
}

Bound bound_image_pool(const ImagePool& pool, const BoundInvocation& bounding) {
  const bool squares = pool.function == PoolFunction::kRootMeanSquare;
  Bound values = rearranged(real_pool_input(pool, bounding), transposing_by(kChannelsFirst));
  if (squares) values = bound_as_onnx(bounding, "Mul", {values, values});
  values = bound_as_onnx(bounding, pool.onnx_op(), {values}, onnx_attributes_of(pool.window));
  if (squares) {
    // Intervals do not know that a sum of squares is never negative.
    Intervals means = values.ranges();
    for (Interval& mean : means) mean = clamp(mean, 0, HUGE_VAL);
    values = bound_as_onnx(bounding, "Sqrt",
                           {Bound(kFloat32, values.nominal().shape(), std::move(means))});
  }
  return bound_result(pool.call, rearranged(values, transposing_by(kChannelsLast)));
}

Operator image_pool_operator(std::string_view op_type, PoolFunction function) {
  return {.op_type = op_type,
          .family = "pool",
          .kind = function == PoolFunction::kMax ? OperatorKind::kSelect : OperatorKind::kReduction,
          .inputs = {{"input", OperandRole::kData}},
          .attributes = image_window_rules({{.name = "filter_height", .default_value = 0},
                                            {.name = "filter_width", .default_value = 0}}),
          .infer =
              [function](const Invocation& call) {
                return Tensors{
                    Tensor::placeholder(call.input(0).type(), ImagePool(call, function).shape)};
              },
          .evaluate =
              [function](const Invocation& call) {
                const ImagePool pool(call, function);
                return Tensors{pool.x.type() == kFloat32 ? float_result(call, float_pool(pool))
                                                         : integer_pool(pool)};
              },
          .bound =
              [function](const BoundInvocation& bounding) {
                return Bounds{bound_image_pool(ImagePool(bounding.call, function), bounding)};
              },
          .keeps_quantization = true};
}

}  // namespace

Operators pool_operators() {
  return {image_pool_operator("tfl.AVERAGE_POOL_2D", PoolFunction::kAverage),
          image_pool_operator("tfl.MAX_POOL_2D", PoolFunction::kMax),
          image_pool_operator("tfl.L2_POOL_2D", PoolFunction::kRootMeanSquare)};
}

}  // namespace opdiff::tfl
