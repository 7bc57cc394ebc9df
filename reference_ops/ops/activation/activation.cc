#include "reference_ops/ops/recurrent/activation.h"

#include "reference_ops/ops/elementwise/unary.h"

namespace opdiff {
namespace {

UnaryFunction relu_function() {
  return {Activation{ActivationKind::kRelu},
          [](Interval x, const ErrorModel&) {
            return x.bounded() ? Interval{std::max(0.0, x.low), std::max(0.0, x.high)}
                               : Interval::unbounded();
          },
          [](elementwise::Whole x) { return elementwise::WholeResult::of(x < 0 ? 0 : x); },
          [](std::span<const float> x, std::span<float> y) {
            std::ranges::transform(x, y.begin(), [](float value) {
              const float positive = value > 0 ? value : 0;
              return std::isnan(value) ? NAN : positive;
            });
          }};
}

// The operator for a function that recurrent layers also take by name, with the same defaults.
Operator layer_activation(std::string_view name) {
  const ActivationInfo& known = activation_named(name);
  Operator op{.op_type = known.name, .family = "activation"};
  // These two are the ones that backends approximate.
  op.has_precision_causes =
      known.kind == ActivationKind::kSigmoid || known.kind == ActivationKind::kTanh;
  if (known.default_alpha)
    op.attributes.push_back({.name = "alpha", .default_value = *known.default_alpha});
  if (known.default_beta)
    op.attributes.push_back({.name = "beta", .default_value = *known.default_beta});
  return unary(std::move(op), [&known](const Invocation& call) {
    if (known.kind == ActivationKind::kRelu) return relu_function();
    const Node& node = call.node;
    const Activation function{known.kind,
                              known.default_alpha ? attribute_of<float>(node, "alpha") : 0,
                              known.default_beta ? attribute_of<float>(node, "beta") : 0};
    return UnaryFunction{
        function, [=](Interval x, const ErrorModel& model) { return function.enclose(x, model); }};
  });
}

}  // namespace

Operators activation_operators() {
  return {
      layer_activation("Sigmoid"),
      layer_activation("Tanh"),
      layer_activation("Relu"),
      layer_activation("Softsign"),
      layer_activation("Softplus"),
      layer_activation("Elu"),
      layer_activation("LeakyRelu"),
      layer_activation("ThresholdedRelu"),
      layer_activation("HardSigmoid"),
      unary({.op_type = "Erf", .since = 9, .family = "activation"},
            increasing_function(mpfr_erf, std::erf)),
  };
}

}  // namespace opdiff
