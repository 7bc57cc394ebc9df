#include "reference_ops/ops/norm/moments.h"

namespace opdiff::formula {
namespace {

// y = x · factor + shift in a loop that compilers vectorise. False if an element is undecided.
bool scale_and_shift(std::span<const float> x, Ball factor, Ball shift, float* y) {
  const double slope_error = factor.reach() + 3 * DBL_EPSILON * std::abs(factor.middle);
  const double shift_error = shift.reach() + 3 * DBL_EPSILON * std::abs(shift.middle);
  const double offset = shift.middle + 0.0;
  // A smaller factor could underflow in a product.
  uint32_t undecided = factor.is_zero() || std::abs(factor.middle) > 0x1p-500 ? 0 : 1;
  for (size_t i = 0; i < x.size(); ++i) {
    const double value = x[i] * factor.middle + offset;
    const double error = std::abs(x[i]) * slope_error + shift_error;
    const auto low = static_cast<float>(value - error);
    const auto high = static_cast<float>(value + error);
    // The difference is NaN if either end is not finite.
    undecided |= (std::bit_cast<uint32_t>(low) ^ std::bit_cast<uint32_t>(high)) |
                 std::bit_cast<uint32_t>(high - low);
    y[i] = low;
  }
  return undecided == 0;
}

// Each group is one channel.
struct BatchNorm : Formula {
  enum Input : size_t { kX, kScale, kBias, kMean, kVariance };

  const Tensor& x;
  double epsilon;
  double momentum;
  bool is_training;
  int64_t batch = 0;
  int64_t plane = 0;
  GroupLayout layout;  // only in training

  explicit BatchNorm(const Invocation& call)
      : x(float_input(call, kX, 14)),
        epsilon(attribute_of<float>(call.node, "epsilon")),
        momentum(attribute_of<float>(call.node, "momentum")) {
    const Node& node = call.node;
    const bool has_statistics =
        node.has_output(1) || node.has_output(2) || node.has_output(3) || node.has_output(4);
    is_training = call.opset >= 14 ? flag_of(node, "training_mode")
                                   : has_statistics && !flag_of(node, "is_test");
    OPDIFF_REQUIRE(is_training || !has_statistics, "only training gives more outputs than Y");
    OPDIFF_REQUIRE(call.opset < 14 || node.outputs.size() <= 3,
                   "it gives at most 3 outputs from opset 14, but has {}", node.outputs.size());
    OPDIFF_REQUIRE(x.rank() >= 1, "X must have rank 1 or more, but is a scalar");
    const Shape shape = x.rank() == 1 ? Shape{x.size(), 1} : x.shape();
    // Without `spatial`, each element of a sample has parameters of its own.
    const auto after = flag_of(node, "spatial") ? shape.begin() + 2 : shape.end();
    const Shape channels(shape.begin() + 1, after);
    for (const size_t slot : {kScale, kBias, kMean, kVariance}) {
      float_input(call, slot, 14);
      require_parameter_shape(call, slot, channels);
    }
    if (call.opset < 15) require_same_type(x, "X", call.input(kScale), "scale");
    if (call.opset < 14) require_same_type(x, "X", call.input(kMean), "input_mean");
    require_same_type(call.input(kScale), "scale", call.input(kBias), "B");
    require_same_type(call.input(kMean), "input_mean", call.input(kVariance), "input_var");
    batch = shape[0];
    groups = element_count(channels);
    plane = element_count(Shape(after, shape.end()));
    forms = {Tensor::placeholder(x.type(), x.shape())};
    joins_earlier_sum = !is_training;
    if (!is_training) return;
    forms.resize(call.opset < 14 ? 5 : 3, Tensor::placeholder(call.input(kMean).type(), channels));
    const Shape view{batch, groups, plane};
    if (x.has_elements()) layout = GroupLayout(view, {0, 2}, view);
  }

  template <class A>
  void compute(A& a, int64_t channel) const {
    using Number = typename A::Number;
    Moments<Number> moments{a.input(kMean, channel), a.input(kVariance, channel)};
    if (is_training) moments = train(a, channel, moments);
    const Number factor =
        inverse_deviation(a, moments.variance, epsilon) * a.input(kScale, channel);
    const Number bias = a.input(kBias, channel);
    const Folding folding = folding_of(a, moments.mean, factor, bias);
    for (int64_t sample = 0; sample < batch; ++sample) {
      const int64_t start = (sample * groups + channel) * plane;
      if constexpr (std::is_same_v<A, FastPath>) {
        if (a.results.floats(0) && !a.postpones_all &&
            scale_and_shift(x.values<float>().subspan(start, plane), factor,
                            bias - moments.mean * factor, a.results.floats(0) + start))
          continue;
      }
      for (int64_t at = start; at < start + plane; ++at) {
        a.output(0, at, [&] {
          const Number value = a.input(kX, at);
          Number y = standardized(a, value, moments.mean, factor, bias);
          if constexpr (A::kBounds) y.radius += folding.of_radius * value.radius + folding.of_shift;
          return y;
        });
      }
    }
  }

 private:
  // The errors of folding the node into the sum that gave X.
  struct Folding {
    double of_radius = 0;  // each weight is rounded twice more, which adds this share of X's radius
    double of_shift = 0;   // the shift becomes a term of the sum
  };

  template <class A, class Number>
  [[nodiscard]] Folding folding_of(const A& a, const Number& mean, const Number& factor,
                                   const Number& bias) const {
    if constexpr (A::kBounds) {
      const int64_t terms = a.bounding.inputs[kX]->summed_terms;
      if (is_training || terms <= 1) return {};
      const double error = a.model.sum_error(static_cast<double>(terms));
      return {2 * a.model.storage / error * factor.magnitude(),
              error * (mean.magnitude() * factor.magnitude() + bias.magnitude())};
    }
    return {};
  }

  // Writes the statistics, and returns the moments of this batch.
  template <class A, class Number>
  Moments<Number> train(A& a, int64_t channel, const Moments<Number>& running) const {
    Moments<Number> current = x.size() == 0 ? Moments<Number>{a.number(kNan), a.number(kNan)}
                                            : moments_of(a, layout, channel);
    const auto blend = [&](const Number& before, const Number& now) {
      // The weights are float32 even where the statistics are not.
      const Number rest = a.coordinate(1.0 - a.number(momentum));
      return a.rounded(momentum * before, 2) + a.rounded(rest * now, 2);
    };
    a.output(1, channel, [&] { return blend(running.mean, current.mean); });
    a.output(2, channel, [&] { return blend(running.variance, current.variance); });
    if (forms.size() == 3) return current;
    a.output(3, channel, [&] { return current.mean; });
    a.output(4, channel, [&] { return current.variance; });
    // ONNX does not define saved_var, and backends put the inverse deviation there too.
    if constexpr (A::kBounds) a.also_allow(4, channel, Interval::unbounded());
    return current;
  }
};

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators batch_norm_operators() {
  using enum OperandRole;
  return {formula::computed_by<formula::BatchNorm>(
      {.op_type = "BatchNormalization",
       .family = "norm",
       .kind = OperatorKind::kElementwise,
       .inputs = {{"X", kData},
                  {"scale", kData},
                  {"B", kData},
                  {"input_mean", kData},
                  {"input_var", kData}},
       .max_outputs = 5,
       .attributes = {formula::epsilon_rule(),
                      {.name = "momentum", .default_value = 0.9F},
                      {.name = "is_test", .until = 6, .default_value = 0},
                      {.name = "spatial", .until = 8, .default_value = 1},
                      {.name = "training_mode", .since = 14, .default_value = 0}}})};
}

}  // namespace opdiff
