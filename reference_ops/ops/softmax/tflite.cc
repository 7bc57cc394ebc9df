#include <bit>
#include <numeric>

#include "reference_ops/numerics/integer_activations.h"
#include "reference_ops/ops/quantize/tables.h"

// SOFTMAX and LOG_SOFTMAX, which work on the last axis.
namespace opdiff::tfl {
namespace {

// Turns one row of stored scores into steps of the output, in place.
using RowKernel = std::function<void(std::span<int64_t> row, int64_t largest)>;

Ints each_row(const Invocation& call, const RowKernel& kernel) {
  Ints values = call.input(0).ints();
  const auto length = static_cast<size_t>(call.input(0).shape().back());
  for (size_t first = 0; first < values.size(); first += length) {
    const std::span<int64_t> row(&values[first], length);
    kernel(row, std::ranges::max(row));
  }
  return values;
}

// The reference kernels' exponentials of 8-bit scores.
class FixedPointExponentials {
 public:
  static constexpr int kScoreBits = 5;  // integer bits of a score's distance from the largest
  static constexpr int kSumBits = 12;

  explicit FixedPointExponentials(double real_step) {
    const double factor = std::ldexp(real_step, 31 - kScoreBits);
    OPDIFF_REQUIRE(factor > 1, "beta times the input's scale must be above 2^-26, but is {}",
                   real_step);
    if (factor >= 0x1p30) return;
    to_fixed_ = Multiplier::of(factor);
    radius_ = (int64_t{31} << (31 - kScoreBits)) >> to_fixed_.exponent;
  }

  // A difference that might not fit its integer bits counts as minus infinity.
  [[nodiscard]] bool counts(int64_t difference) const { return difference >= -radius_; }
  [[nodiscard]] int64_t score(int64_t difference) const { return to_fixed_.times(difference); }
  [[nodiscard]] int64_t exp(int64_t difference) const {
    return counts(difference) ? polynomial_exp(score(difference), kScoreBits) : 0;
  }
  [[nodiscard]] int64_t sum(std::span<const int64_t> row, int64_t largest) const {
    int64_t total = 0;
    for (const int64_t q : row) total += shift_away(exp(q - largest), kSumBits);
    OPDIFF_REQUIRE(total <= INT32_MAX, "the exponentials of a row must sum to less than 2^{}",
                   kSumBits);
    return total;
  }

 private:
  Multiplier to_fixed_;
  int64_t radius_ = 0;
};

// The optimised kernels' exponentials of 8-bit scores.
class FloatExponentials {
 public:
  explicit FloatExponentials(float real_step) : real_step_(real_step) {}

  float exp(int64_t difference) {
    std::optional<float>& known = table_.at(-difference);
    if (!known) known = rounded_function(mpfr_exp, real_step_ * static_cast<float>(difference));
    return *known;
  }
  float sum(std::span<const int64_t> row, int64_t largest) {
    float total = 0;
    for (const int64_t q : row) total += exp(q - largest);
    return total;
  }

 private:
  float real_step_;
  std::array<std::optional<float>, 256> table_{};
};

// exp on [-10, 0], and 1 / (1 + x) on [0, 1].
struct SoftmaxTables {
  InterpolatedTable exp;
  InterpolatedTable reciprocal;
};

template <class Float>
const SoftmaxTables& softmax_tables() {
  constexpr Float kSteps = UINT16_MAX;
  using Function = std::function<Float(Float)>;
  static const SoftmaxTables tables{
      {10 / kSteps, INT16_MAX, 2 / kSteps,
       Function([](Float x) { return rounded_function(mpfr_exp, x); })},
      {1 / kSteps, INT16_MIN, 2 / kSteps, Function([](Float x) { return 1 / (1 + x); })}};
  return tables;
}

Ints softmax_of_int16(const Invocation& call, float scale, float beta) {
  require_output_quantization(call, 0x1p-15F, 0);
  const bool on_micro = is_micro(profile_of(call));
  const SoftmaxTables& tables = on_micro ? softmax_tables<float>() : softmax_tables<double>();
  const Multiplier to_table = Multiplier::of(
      (profile_of(call) == Profile::kTflite214 ? scale * beta : double{scale} * beta) /
      (10.0 / UINT16_MAX));
  return each_row(call, [&](std::span<int64_t> row, int64_t largest) {
    for (int64_t& q : row) q = tables.exp(to_table.times(q - largest) + INT16_MAX);
    const int64_t sum = std::accumulate(row.begin(), row.end(), int64_t{0});
    OPDIFF_REQUIRE(sum <= INT32_MAX, "the exponentials of a row must sum to less than 2^16");
    // The sum is (1 + fraction) · 2^(width − 1).
    const int width = static_cast<int>(std::bit_width(static_cast<uint64_t>(sum)));
    const int64_t fraction = shift_up(sum << (31 - width), 14) - (1 << 16);
    const int64_t inverse = tables.reciprocal(fraction + INT16_MIN);
    for (int64_t& q : row) q = std::max<int64_t>(shift_up(q * inverse, width - 1), 0);
  });
}

Ints softmax_steps(const Invocation& call, const Shape& /*shape*/) {
  const Affine in = Affine::of_input(call, 0);
  const Affine out = Affine::of_output(call);
  const float beta = attribute_of<float>(call.node, "beta");
  OPDIFF_REQUIRE(beta > 0 && std::isfinite(beta * in.scale),
                 "beta must be finite and above 0 for quantised data, but is {}", beta);
  if (in.type == ElementType::kInt16) return softmax_of_int16(call, in.scale, beta);
  if (runs_optimized_kernels(call)) {
    FloatExponentials exponentials(in.scale * beta);
    return each_row(call, [&](std::span<int64_t> row, int64_t largest) {
      const float inverse = 1 / (exponentials.sum(row, largest) * out.scale);
      for (int64_t& q : row) {
        const float steps = exponentials.exp(q - largest) * inverse;
        // The kernel for uint8 adds a half in float32, and ignores the zero point.
        q = out.type == ElementType::kUint8
                ? static_cast<int64_t>(info(out.type).round(std::trunc(steps + 0.5F))) -
                      out.zero_point
                : out.from_steps(std::round(steps)) - out.zero_point;
      }
    });
  }
  const int bits = info(out.type).bits;
  require_output_quantization(call, std::ldexp(1.0F, -bits), info(out.type).lowest());
  const FixedPointExponentials exponentials(double{beta} * in.scale);
  return each_row(call, [&](std::span<int64_t> row, int64_t largest) {
    Multiplier to_out =
        newton_reciprocal(exponentials.sum(row, largest), FixedPointExponentials::kSumBits);
    to_out.exponent += bits - 31;
    for (int64_t& q : row) q = to_out.times(exponentials.exp(q - largest));
  });
}

// Each exponential has an absolute error, which adds up in the sum. For 8-bit scores, that is the
// rounding of a term of the sum. For int16 it is two steps of the table, which also has a relative
// error of 2^-12 from its pieces and its input.
void allow_softmax(const BoundInvocation& bounding, Intervals& reals) {
  const Tensor& x = bounding.call.input(0);
  const bool by_table = x.type() == ElementType::kInt16;
  const double absolute = by_table ? 0x1p-14 : 0x1p-20;
  const double relative = by_table ? 0x1p-11 : 0;
  const auto length = static_cast<size_t>(x.shape().back());
  for (size_t first = 0; first < reals.size(); first += length) {
    const std::span<Interval> row(&reals[first], length);
    // The largest exponential is 1, so the largest result is 1 over the sum.
    const double error = absolute * std::min(std::ranges::max(row, {}, &Interval::high).high, 1.0);
    for (Interval& range : row)
      range = widen(range, error + (error * static_cast<double>(length) + relative) * range.high);
  }
}

Ints log_softmax_steps(const Invocation& call, const Shape& /*shape*/) {
  const Affine in = Affine::of_input(call, 0);
  const Affine out = Affine::of_output(call);
  require_output_quantization(call, 0x1p-4F, static_cast<int64_t>(info(out.type).highest()));
  if (runs_optimized_kernels(call)) {
    FloatExponentials exponentials(in.scale);
    return each_row(call, [&](std::span<int64_t> row, int64_t largest) {
      const float logarithm = rounded_function(mpfr_log, exponentials.sum(row, largest));
      const float shift = (in.scale * static_cast<float>(largest) + logarithm) / out.scale;
      for (int64_t& q : row) {
        const float steps = in.scale / out.scale * static_cast<float>(q) - shift;
        q = out.from_steps(std::nearbyint(steps)) - out.zero_point;
      }
    });
  }
  const FixedPointExponentials exponentials(in.scale);
  return each_row(call, [&](std::span<int64_t> row, int64_t largest) {
    // Scores have 26 fraction bits, and results have 4.
    const int64_t logarithm = rational_log(exponentials.sum(row, largest));
    for (int64_t& q : row) {
      q = exponentials.counts(q - largest)
              ? shift_away(exponentials.score(q - largest) - logarithm, 22)
              : INT32_MIN;
    }
  });
}

// A score that is 15.5 below the largest may already count as minus infinity.
void allow_log_softmax(const BoundInvocation& bounding, Intervals& reals) {
  const double lowest = Affine::of_output(bounding.call).grid().lowest;
  for (Interval& range : reals) {
    if (range.low < -15.5) range.low = std::min(range.low, lowest);
  }
}

Bound softmax_formula(const Lowering& onnx) {
  const float beta = attribute_of<float>(onnx.call().node, "beta");
  if (beta == 1) return onnx.apply("Softmax", onnx.inputs());
  return onnx.apply("Softmax", {onnx.apply("Mul", {onnx.input(0), onnx.constant(beta)})});
}

Operator on_rows(std::string_view op_type, std::vector<AttributeRule> attributes) {
  return {.op_type = op_type,
          .family = "softmax",
          .kind = OperatorKind::kReduction,
          .inputs = {{"input", OperandRole::kData}},
          .attributes = std::move(attributes)};
}

}  // namespace

Operators softmax_operators() {
  using enum ElementType;
  return {
      lowered(on_rows("tfl.SOFTMAX", {{.name = "beta", .default_value = 0.0F}}), softmax_formula,
              {.in_litert = {kInt8, kUint8, kInt16},
               .in_micro = {kInt8, kInt16},
               .steps = softmax_steps,
               .allow = allow_softmax,
               .may_widen = true}),
      lowered(on_rows("tfl.LOG_SOFTMAX", {}), same_as("LogSoftmax"),
              {.in_litert = {kInt8, kUint8},
               .in_micro = {kInt8},
               .steps = log_softmax_steps,
               .allow = allow_log_softmax}),
  };
}

}  // namespace opdiff::tfl
