#include "reference_ops/numerics/functions.h"
#include "reference_ops/numerics/rational.h"
#include "reference_ops/ops/elementwise/unary.h"
#include "reference_ops/ops/recurrent/activation.h"

// The activations that no recurrent layer takes, most of which are made of those that one does.
namespace opdiff::elementwise {
namespace {

// Encloses x·gate(x), for a gate between 0 and 1 that a backend knows to within `errors` times an
// activation's error. No such product here has a slope above 1.13.
template <class Gate>
Interval enclose_gated(Interval x, const ErrorModel& model, double errors, Gate gate) {
  if (!x.bounded()) return Interval::unbounded();
  const double y = x.middle() * gate(x.middle());
  const double size = x.magnitude();
  // Rounding the gate's argument costs a few ulps times the gate's logarithm, which is under 750.
  const double in_double = std::min(0x1p-38 * std::abs(y), 32 * DBL_EPSILON * size) +
                           (size == 0 ? 0 : 4 * DBL_MIN * std::max(1.0, size));
  return widen(Interval::point(y),
               in_double + 1.13 * x.radius() + errors * model.activation * std::max(1.0, size));
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

// The gate is erfc(−x/√2) / 2, which does not cancel for negative x as 1 + erf does.
UnaryFunction gelu_by_erf() {
  const auto exact = [](const Real& x) {
    const auto erfc_of_negated = [](mpfr_ptr y, mpfr_srcptr v, mpfr_rnd_t direction) {
      mpfr_neg(y, v, direction);
      return mpfr_erfc(y, y, direction);
    };
    return x * increasing(x * inverse_sqrt(Real(2, x.bits())), erfc_of_negated) / 2;
  };
  return {exact, [](Interval x, const ErrorModel& model) {
            return enclose_gated(x, model, 1,
                                 [](double v) { return std::erfc(-v * M_SQRT1_2) / 2; });
          }};
}

// The gate is (1 + tanh z) / 2 = sigmoid(2z), with z = √(2/π)·(x + 0.044715·x³).
UnaryFunction gelu_by_tanh() {
  const auto exact = [](const Real& x) {
    const Real pi = increasing(
        Real(0, x.bits()),
        [](mpfr_ptr y, mpfr_srcptr, mpfr_rnd_t direction) { return mpfr_const_pi(y, direction); });
    return x * sigmoid(inverse_sqrt(pi / 8) * (x + 44715 * (x * x * x) / 1e6));
  };
  return {exact, [](Interval x, const ErrorModel& model) {
            return enclose_gated(x, model, 1, [](double v) {
              return logistic(M_2_SQRTPI * M_SQRT2 * (v + 0.044715 * v * v * v));
            });
          }};
}

UnaryFunction swish(const Invocation& call) {
  const double alpha = attribute_of<float>(call.node, "alpha");
  return {[=](const Real& x) { return x * sigmoid(alpha * x); },
          [=](Interval x, const ErrorModel& model) {
            return enclose_gated(x, model, 1, [=](double v) { return logistic(alpha * v); });
          }};
}

UnaryFunction mish() {
  return {[](const Real& x) { return x * tanh(softplus(x)); },
          [](Interval x, const ErrorModel& model) {
            return enclose_gated(x, model, 2,
                                 [](double v) { return std::tanh(std::log1p(std::exp(v))); });
          }};
}

UnaryFunction hard_swish() {
  return {[](const Real& x) { return x * clamp(x + 3.0, 0, 6) / 6; },
          [](Interval x, const ErrorModel& model) {
            // Computing the gate as x·(1/6) + 1/2 takes three roundings of numbers up to 1.
            const Interval gate =
                widen((x + Interval::point(3)) / Interval::point(6), 3 * model.storage);
            // Computing x·6·(1/6) rounds twice more than the product itself.
            return model.store(x * clamp(gate, 0, 1), 2);
          }};
}

UnaryFunction selu(const Invocation& call) {
  // The first opset gave the defaults to fewer digits.
  const auto parameter = [&](std::string_view name, float first_default) -> double {
    return call.opset < 6 ? call.node.get(name, first_default)
                          : attribute_of<float>(call.node, name);
  };
  const Activation elu{ActivationKind::kElu, parameter("alpha", 1.6732F)};
  const double gamma = parameter("gamma", 1.0507F);
  return {[=](const Real& x) { return gamma * elu(x); },
          [=](Interval x, const ErrorModel& model) {
            return model.store(model.load(Interval::point(gamma)) * elu.enclose(x, model));
          }};
}

UnaryFunction celu(const Invocation& call) {
  require_type(call.input(0), "X", {ElementType::kFloat32});
  const double alpha = attribute_of<float>(call.node, "alpha");
  OPDIFF_REQUIRE(alpha != 0 && std::isfinite(alpha), "alpha must be finite and not 0, but is {}",
                 alpha);
  return {[=](const Real& x) {
            const Real ratio = std::copysign(1, alpha) * clamp(x, -kInfinity, 0) / std::abs(alpha);
            return clamp(x, 0, kInfinity) + alpha * expm1(ratio);
          },
          [=](Interval x, const ErrorModel& model) {
            // ONNX's function divides a positive x by alpha too, and multiplies it again.
            const Interval above = model.store(clamp(x, 0, kInfinity), 2);
            if (x.low > 0) return above;
            const Interval scale = model.load(Interval::point(alpha));
            const Interval ratio = model.store(clamp(x, -kInfinity, 0) / scale, 2);
            return above + scale * expm1(ratio, model);
          }};
}

// A result that is not whole is truncated.
WholeResult shrink_whole(Whole x, double lambd, double bias) {
  if (!std::isfinite(lambd) || !std::isfinite(bias)) return WholeResult::undefined();
  Rational value = x < 0 ? Rational(static_cast<int64_t>(x)) : Rational(static_cast<uint64_t>(x));
  if (value >= -lambd && value <= lambd) return {};
  value += value < -lambd ? bias : -bias;
  const mpz_class whole = value < 0 ? ceil_of(value) : floor_of(value);
  const uint64_t size = whole.get_ui();
  return {whole < 0 ? 0 - size : size, whole.get_d(),
          value == whole ? Interval{} : Interval{-1, 1}};
}

UnaryFunction shrink(const Invocation& call) {
  if (call.input(0).type() == ElementType::kBfloat16)
    require_type_since(call.input(0), INT_MAX, call.opset);
  const double lambd = attribute_of<float>(call.node, "lambd");
  const double bias = attribute_of<float>(call.node, "bias");
  const auto exact = [=](const Real& x) {
    return (-x).exceeds(lambd) ? x + bias : x.exceeds(lambd) ? x + -bias : Real(0, x.bits());
  };
  const auto enclose = [=](Interval x, const ErrorModel& model) {
    // The attributes are float32, so a backend may have rounded them to the data's type.
    const auto held = [&](double v) { return model.store(model.load(Interval::point(v))); };
    const Interval edge = model.storage > FLT_EPSILON ? held(lambd) : Interval::point(lambd);
    if (!x.bounded() || !edge.bounded()) return Interval::unbounded();
    std::optional<Interval> y;
    const auto include = [&](Interval part) { y = hull(y.value_or(part), part); };
    if (x.low < -edge.low) include(x + held(bias));
    if (x.high >= -edge.high && x.high > edge.low) include(x - held(bias));
    if (x.high >= -edge.high && x.low <= edge.high) include({});
    return y.value_or(Interval::unbounded());
  };
  return {exact, enclose, [=](Whole x) { return shrink_whole(x, lambd, bias); }};
}

}  // namespace

Operators composite_activation_operators() {
  const auto named = [](std::string_view op_type, int since,
                        std::vector<AttributeRule> attributes = {}) {
    return Operator{.op_type = op_type,
                    .since = since,
                    .family = "activation",
                    .attributes = std::move(attributes)};
  };
  const AttributeRule alpha{.name = "alpha", .default_value = 1.0F};
  return {
      unary(named("Gelu", 20, {{.name = "approximate", .choices = {"none", "tanh"}}}),
            [](const Invocation& call) {
              return choice(call.node, "approximate") == 0 ? gelu_by_erf() : gelu_by_tanh();
            }),
      unary(named("Swish", 24, {alpha}), swish),
      unary(named("Mish", 18), mish()),
      unary(named("HardSwish", 14), hard_swish()),
      unary(named("Selu", 1,
                  {{.name = "alpha", .default_value = 1.67326319217681884765625F},
                   {.name = "gamma", .default_value = 1.05070102214813232421875F}}),
            selu),
      unary(named("Celu", 12, {alpha}), celu),
      unary(named("Shrink", 9,
                  {{.name = "bias", .default_value = 0.0F},
                   {.name = "lambd", .default_value = 0.5F}}),
            shrink),
  };
}

}  // namespace opdiff::elementwise
