#include "reference_ops/ops/elementwise/arithmetic.h"

#include "reference_ops/ops/elementwise/broadcast.h"

namespace opdiff::elementwise {
namespace {

Pair numbers_of(const Invocation& call) {
  require_number(call.input(0), "A");
  require_same_type(call.input(0), "A", call.input(1), "B");
  return Pair(call);
}

Tensors infer_arithmetic(const Invocation& call) {
  return numbers_of(call).placeholder(call.input(0).type());
}

void require_divisor(Whole x, Whole y) {
  OPDIFF_REQUIRE(y != 0, "the integer {} is divided by 0", static_cast<int64_t>(x));
}

template <class Operation>
constexpr bool kDivides = std::is_same_v<Operation, std::divides<>>;
template <class Operation>
constexpr bool kMultiplies = std::is_same_v<Operation, std::multiplies<>>;

// Division truncates.
template <class Operation>
WholeResult whole_arithmetic(Whole x, Whole y) {
  if constexpr (kMultiplies<Operation>) return WholeResult::of(x) * WholeResult::of(y);
  if constexpr (kDivides<Operation>) require_divisor(x, y);
  return WholeResult::of(Operation()(x, y));
}

// Each loop has fixed steps, so that the compiler can use vectors.
template <class Operation>
Tensor float32_arithmetic(const Pair& pair) {
  Tensor result = Tensor::unwritten(ElementType::kFloat32, pair.shape);
  const Runs runs = pair.runs();
  const int64_t length = runs.length();
  const auto apply = [](float x, float y) {
    const float value = Operation()(x, y);
    return std::isnan(value) ? NAN : value;
  };
  float* const results = result.writable_values<float>().data();
  for (int64_t start = 0; start < runs.size(); start += length) {
    const float* x = pair.a.values<float>().data() + runs.position(0, start);
    const float* y = pair.b.values<float>().data() + runs.position(1, start);
    if (runs.step(1) == 0) {
      std::transform(x, x + length, results + start, [&, b = *y](float a) { return apply(a, b); });
    } else if (runs.step(0) == 0) {
      std::transform(y, y + length, results + start, [&, a = *x](float b) { return apply(a, b); });
    } else {
      std::transform(x, x + length, y, results + start, apply);
    }
  }
  return result;
}

// One IEEE operation. Going through double changes nothing, as it has over twice the bits.
template <class Operation>
Tensors evaluate_arithmetic(const Invocation& call) {
  const Pair pair = numbers_of(call);
  if (pair.a.type_info().is_integer())
    return {pair.map_wholes(pair.on_wholes(whole_arithmetic<Operation>)).tensor()};
  if (pair.a.type() == ElementType::kFloat32 && !call.options.definition_only)
    return {float32_arithmetic<Operation>(pair)};
  return {pair.map_reals(pair.a.type(), Operation())};
}

// What IEEE arithmetic gives if an operand is not finite.
template <class Operation>
Interval beyond_finite(Interval x, Interval y) {
  if (!is_ordered(x) || !is_ordered(y) || (kDivides<Operation> && y.low <= 0 && y.high >= 0))
    return Interval::unbounded();
  const double first = Operation()(x.low, y.low);
  return first == Operation()(x.high, y.high) ? Interval::point(first) : Interval::unbounded();
}

// Stores a value that is within `error` of `real`. One that cannot overflow stays finite, as the
// lowest float does when a mask adds it to a score.
Interval store_within(Interval real, double error, const ErrorModel& model) {
  const Interval result = stored(real, error, model);
  if (result.magnitude() <= model.largest) return result;
  if (model.operand != 0 || !(real.magnitude() < model.largest * (1 + model.storage / 2)))
    return result;
  return clamp(widen(real, error + 2 * model.storage * model.largest), -model.largest,
               model.largest);
}

// Masks are made of these, and no way of computing with them rounds.
bool is_zero_or_one(Interval x) { return is_point(x) && (x.low == 0 || x.low == 1); }

template <class Operation>
Interval enclose_arithmetic(Interval x, Interval y, double term_error, const ErrorModel& model) {
  if (!x.bounded() || !y.bounded()) return beyond_finite<Operation>(x, y);
  if constexpr (kDivides<Operation>) {
    if (y.contains(0)) return Interval::unbounded();
    if (x.is_zero()) return x;
    const Interval real = product_ends(x, {1 / y.high, 1 / y.low});
    // The reciprocal of a huge divisor is subnormal.
    const double lost = y.magnitude() * model.flushed > 1 ? x.magnitude() * model.flushed : 0;
    return store_within(real, term_error * real.magnitude() + lost, model);
  } else if constexpr (kMultiplies<Operation>) {
    if (is_zero_or_one(x)) return x.is_zero() ? x : y;
    if (is_zero_or_one(y)) return y.is_zero() ? y : x;
    const Interval real = product_ends(x, y);
    return store_within(real, term_error * real.magnitude(), model);
  } else {
    if (is_zero_or_one(x) && is_zero_or_one(y)) return Interval::point(Operation()(x.low, y.low));
    const Interval real = std::is_same_v<Operation, std::plus<>>
                              ? Interval{x.low + y.low, x.high + y.high}
                              : Interval{x.low - y.high, x.high - y.low};
    return store_within(real, term_error * (x.magnitude() + y.magnitude()), model);
  }
}

template <class Operation>
Interval enclose_wholes(Interval x, Interval y) {
  const Interval real = Operation()(x, y);
  return kDivides<Operation> ? map_ends(real, [](double v) { return std::trunc(v); }) : real;
}

template <class Operation>
Bounds bound_arithmetic(const BoundInvocation& bounding) {
  const Pair pair = numbers_of(bounding.call);
  const Bound& a = *bounding.inputs[0];
  const Bound& b = *bounding.inputs[1];
  if (pair.a.type_info().is_integer()) {
    return {pair.bound_wholes(a, b, pair.on_wholes(whole_arithmetic<Operation>),
                              enclose_wholes<Operation>)};
  }
  const ErrorModel model = bounding.model();
  constexpr bool kAdds = !kDivides<Operation> && !kMultiplies<Operation>;
  const double term_error =
      model.sum_error(static_cast<double>(kAdds ? a.summed_terms + b.summed_terms : 2));
  Bound result(evaluate_arithmetic<Operation>(bounding.call)[0],
               pair.map_ranges(a, b, model, [&](Interval x, Interval y) {
                 return enclose_arithmetic<Operation>(x, y, term_error, model);
               }));
  // A sum stays one if a known operand is folded into its weights or its bias. An Add after that
  // may join it too, as where a BatchNormalization is written as a Mul and an Add.
  const int64_t terms = b.exact()                           ? a.summed_terms
                        : a.exact() && !kDivides<Operation> ? b.summed_terms
                                                            : 1;
  if (terms > 1) result.summed_terms = terms + (kAdds ? 1 : 0);
  return only(std::move(result));
}

template <class Operation>
Operator arithmetic(std::string_view op_type, OperandRole a = OperandRole::kTerm,
                    OperandRole b = OperandRole::kTerm) {
  return {.op_type = op_type,
          .family = "elementwise",
          .kind = OperatorKind::kElementwise,
          .inputs = {{"A", a}, {"B", b}},
          .attributes = old_broadcast_attributes(),
          .infer = infer_arithmetic,
          .evaluate = evaluate_arithmetic<Operation>,
          .bound = bound_arithmetic<Operation>};
}

Tensors infer_mod(const Invocation& call) {
  OPDIFF_REQUIRE(flag_of(call.node, "fmod") || !call.input(0).type_info().is_float(),
                 "fmod must be 1 for floats, but is 0");
  return infer_arithmetic(call);
}

template <bool kHasSignOfDivisor>
WholeResult whole_remainder(Whole x, Whole y) {
  require_divisor(x, y);
  const Whole rest = x % y;
  return WholeResult::of(kHasSignOfDivisor && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest);
}

auto remainder_of(const Node& node) {
  return flag_of(node, "fmod") ? whole_remainder<false> : whole_remainder<true>;
}

Tensors evaluate_mod(const Invocation& call) {
  infer_mod(call);
  const Pair pair(call);
  if (pair.a.type_info().is_integer())
    return {pair.map_wholes(pair.on_wholes(remainder_of(call.node))).tensor()};
  return {pair.map_reals(pair.a.type(), [](double x, double y) { return std::fmod(x, y); })};
}

// Allows x − trunc(x / y)·y with each step rounded, so the quotient may cross a whole number.
Interval enclose_fmod(Interval x, Interval y, const ErrorModel& model) {
  if (!x.bounded() || y.contains(0)) return Interval::unbounded();
  const double error = 2 * model.storage * x.magnitude();
  if (is_point(x) && is_point(y) && std::fmod(x.low, y.low) == 0) return widen({}, error);
  const Interval times = map_ends(model.store(x / y, 2), [](double v) { return std::trunc(v); });
  if (times.is_zero()) return x;
  return model.store(widen(x - times * y, error));
}

Bounds bound_mod(const BoundInvocation& bounding) {
  const Tensor nominal = evaluate_mod(bounding.call)[0];
  const Pair pair(bounding.call);
  const Bound& a = *bounding.inputs[0];
  const Bound& b = *bounding.inputs[1];
  if (pair.a.type_info().is_integer())
    return {pair.bound_wholes(a, b, pair.on_wholes(remainder_of(bounding.call.node)))};
  const ErrorModel model = bounding.model();
  return only(Bound(nominal, pair.map_ranges(a, b, model, [&](Interval x, Interval y) {
    return enclose_fmod(x, y, model);
  })));
}

// Before opset 7, a list of slopes has one for each channel.
Pair prelu_operands(const Invocation& call) {
  const Tensor& x = call.input(0);
  Tensor slope = call.input(1);
  require_number(x, "X");
  require_same_type(x, "X", slope, "slope");
  if (call.opset < 7 && x.rank() > 2 && slope.shape() == Shape{x.shape()[1]}) {
    Shape by_channel(x.rank() - 1, 1);
    by_channel[0] = slope.size();
    slope = slope.reshaped(by_channel);
  }
  Pair pair(x, slope);
  OPDIFF_REQUIRE(pair.shape == x.shape(), "slope must broadcast to {}, but has shape {}",
                 to_text(x.shape()), to_text(slope.shape()));
  return pair;
}

WholeResult whole_prelu(Whole x, Whole slope) {
  return WholeResult::of(x) * WholeResult::of(x < 0 ? slope : 1);
}

Tensors evaluate_prelu(const Invocation& call) {
  const Pair pair = prelu_operands(call);
  if (pair.a.type_info().is_integer())
    return {pair.map_wholes(pair.on_wholes(whole_prelu)).tensor()};
  return {pair.map_reals(pair.a.type(), [](double x, double slope) {
    // Only an underflow gives -0.
    return x >= 0 ? x + 0.0 : slope == 0 ? x * slope + 0.0 : x * slope;
  })};
}

Bounds bound_prelu(const BoundInvocation& bounding) {
  const Pair pair = prelu_operands(bounding.call);
  const Bound& a = *bounding.inputs[0];
  const Bound& b = *bounding.inputs[1];
  if (pair.a.type_info().is_integer())
    return {pair.bound_wholes(a, b, pair.on_wholes(whole_prelu))};
  const ErrorModel model = bounding.model();
  return only(Bound(evaluate_prelu(bounding.call)[0],
                    pair.map_ranges(a, b, model, [&](Interval x, Interval slope) {
                      // The form x + (slope − 1)·min(x, 0) errs in proportion to x.
                      const Interval below = clamp(x, -kInfinity, 0);
                      const double error =
                          2 * model.storage * below.magnitude() * (1 + slope.magnitude());
                      return model.store(widen(clamp(x, 0, kInfinity) + slope * below, error));
                    })));
}

}  // namespace

Tensors add_inputs(const Invocation& call) { return evaluate_arithmetic<std::plus<>>(call); }
Bounds bound_added_inputs(const BoundInvocation& bounding) {
  return bound_arithmetic<std::plus<>>(bounding);
}

Operators arithmetic_operators() {
  using enum OperandRole;
  return {
      arithmetic<std::plus<>>("Add"),
      arithmetic<std::minus<>>("Sub"),
      arithmetic<std::multiplies<>>("Mul"),
      arithmetic<std::divides<>>("Div", kMoved, kDivisor),
      {.op_type = "Mod",
       .since = 10,
       .family = "elementwise",
       .kind = OperatorKind::kElementwise,
       .inputs = {{"A", kMoved}, {"B", kDivisor}},
       .attributes = {{.name = "fmod", .default_value = 0}},
       .infer = infer_mod,
       .evaluate = evaluate_mod,
       .bound = bound_mod},
      {.op_type = "PRelu",
       .family = "activation",
       .kind = OperatorKind::kElementwise,
       .inputs = {{"X", kData}, {"slope", kData}},
       .infer =
           [](const Invocation& call) {
             return prelu_operands(call).placeholder(call.input(0).type());
           },
       .evaluate = evaluate_prelu,
       .bound = bound_prelu},
  };
}

}  // namespace opdiff::elementwise
