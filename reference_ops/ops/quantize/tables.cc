#include "reference_ops/ops/quantize/tables.h"

namespace opdiff::tfl {
namespace {

double rounded_to_bits(MpfrFunction function, double x, int bits) {
  BigFloat value(x, bits);
  function(value.get(), value.get(), MPFR_RNDN);
  return mpfr_get_d(value.get(), MPFR_RNDN);
}

}  // namespace

float rounded_function(MpfrFunction function, float x) {
  return static_cast<float>(
      info(ElementType::kFloat32).round(rounded_to_bits(function, x, FLT_MANT_DIG)));
}

double rounded_function(MpfrFunction function, double x) {
  return rounded_to_bits(function, x, DBL_MANT_DIG);
}

std::optional<int> power_of_scale(float scale) {
  constexpr double kTolerance = 1.0006933874625807;  // 2^0.001
  const int power = std::ilogb(scale * kTolerance);
  return scale < std::ldexp(kTolerance, power) ? std::optional(power) : std::nullopt;
}

std::function<Ints(const Invocation&, const Shape&)> each_step(const MakeStepFunction& make) {
  return [make](const Invocation& call, const Shape& shape) {
    const StepFunction function = make(call);
    Ints steps = input_steps(call, 0, shape);
    const auto [lowest, highest] = std::ranges::minmax(steps);
    std::vector<std::optional<int64_t>> known(highest - lowest + 1);
    for (int64_t& q : steps) {
      std::optional<int64_t>& result = known[q - lowest];
      if (!result) result = function(q);
      q = *result;
    }
    return steps;
  };
}

StepFunction tabulated_function(const Invocation& call,
                                const std::function<float(float)>& function) {
  const Affine in = Affine::of_input(call, 0);
  const Affine out = Affine::of_output(call);
  if (in.type == ElementType::kInt16) {
    OPDIFF_REQUIRE(in.zero_point == 0 && out.zero_point == 0,
                   "the zero points of int16 data must be 0, but are {} and {}", in.zero_point,
                   out.zero_point);
    return InterpolatedTable(in.scale, 0, out.scale, function);
  }
  return [=](int64_t steps) {
    const float real = function(in.scale * static_cast<float>(steps));
    return out.from_steps(std::round(real * (1 / out.scale))) - out.zero_point;
  };
}

StepFunction tabulated_also_by_xnnpack(const Invocation& call,
                                       const std::function<float(float)>& function) {
  if (profile_of(call) != Profile::kXnnpack) return tabulated_function(call, function);
  return [=, in = Affine::of_input(call, 0), out = Affine::of_output(call)](int64_t x) {
    const float stored = function(static_cast<float>(x) * in.scale) * (1 / out.scale) +
                         static_cast<float>(out.zero_point);
    return static_cast<int64_t>(info(out.type).round(stored)) - out.zero_point;
  };
}

std::function<void(const BoundInvocation&, Intervals&)> allow_interpolation(
    const MakeStepFunction& make) {
  return [make](const BoundInvocation& bounding, Intervals& reals) {
    // A wider input gives a range that says nothing anyway, and would take long.
    constexpr double kWidestInput = 1024;
    const Affine in = Affine::of_input(bounding.call, 0);
    if (in.type != ElementType::kInt16) return;
    const Affine out = Affine::of_output(bounding.call);
    const StepFunction function = make(bounding.call);
    for (int64_t i = 0; i < std::ssize(reals); ++i) {
      const Interval x = bounding.inputs[0]->range(i);
      if (!x.bounded() || x.high - x.low > kWidestInput) reals[i] = Interval::unbounded();
      if (!reals[i].bounded()) continue;
      for (int64_t q = std::llround(x.low); q <= std::llround(x.high); ++q) {
        const auto steps = static_cast<double>(function(q - in.zero_point));
        reals[i] = hull(reals[i], Interval::point(steps * out.scale));
      }
    }
  };
}

int64_t InterpolatedTable::operator()(int64_t x) const {
  const int64_t position = saturate(x, 16) - INT16_MIN;
  const int64_t node = nodes_[position >> 7];
  // The kernels hold the slope and the result in 16 bits, and both wrap round.
  const auto slope = static_cast<int16_t>(nodes_[(position >> 7) + 1] - node);
  return static_cast<int16_t>(node + shift_up(slope * (position & 127), 7));
}

void InterpolatedTable::add_node(double steps) {
  nodes_.push_back(static_cast<int64_t>(info(ElementType::kInt16).round(steps)));
}

}  // namespace opdiff::tfl
