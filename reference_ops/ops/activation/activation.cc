#include "reference_ops/ops/recurrent/activation.h"

#include "reference_ops/ops/elementwise/unary.h"

namespace opdiff {
namespace {

void zero_negative_integers(Tensor& tensor) {
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (tensor.real_at(i) < 0) tensor.set_bits(i, 0);
  }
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
  return unary(std::move(op), [&known](const Node& node) {
    const Activation function{known.kind,
                              known.default_alpha ? attribute_of<float>(node, "alpha") : 0,
                              known.default_beta ? attribute_of<float>(node, "beta") : 0};
    return UnaryFunction{
        function, [=](Interval x, const ErrorModel& model) { return function.enclose(x, model); },
        known.kind == ActivationKind::kRelu ? zero_negative_integers : nullptr};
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
