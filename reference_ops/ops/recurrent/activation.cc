#include "reference_ops/ops/recurrent/activation.h"

#include <array>

#include "reference_ops/core/error.h"
#include "reference_ops/core/float_format.h"
#include "reference_ops/core/text.h"
#include "reference_ops/numerics/functions.h"
#include "reference_ops/numerics/real.h"

namespace opdiff {
namespace {

using enum ActivationKind;

constexpr std::array<ActivationInfo, 11> kActivations{{
    {kRelu, "Relu"},
    {kTanh, "Tanh"},
    {kSigmoid, "Sigmoid"},
    {kAffine, "Affine", 2, 1.0F, 0.0F},
    {kLeakyRelu, "LeakyRelu", 1, 0.01F},
    {kThresholdedRelu, "ThresholdedRelu", 1, 1.0F},
    {kScaledTanh, "ScaledTanh", 2},
    {kHardSigmoid, "HardSigmoid", 2, 0.2F, 0.5F},
    {kElu, "Elu", 1, 1.0F},
    {kSoftsign, "Softsign"},
    {kSoftplus, "Softplus"},
}};

template <class Number>
Number positive_part(const Number& x) {
  return clamp(x, 0, kInfinity);
}

template <class Number>
Number negative_part(const Number& x) {
  return clamp(x, -kInfinity, 0);
}

}  // namespace

std::span<const ActivationInfo> all_activations() { return kActivations; }

const ActivationInfo& activation_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const ActivationInfo& known : kActivations) {
    if (known.name == name) return known;
    names.push_back(known.name);
  }
  for (const ActivationInfo& known : kActivations) {
    if (lower_case(known.name) == lower_case(name)) return known;
  }
  fail("an activation must be one of {}, but is '{}'", join(names, ", "), name);
}

Real Activation::operator()(const Real& x) const {
  switch (kind) {
    case kRelu:
      return positive_part(x);
    case kTanh:
      return tanh(x);
    case kSigmoid:
      return sigmoid(x);
    case kAffine:
      return alpha * x + beta;
    case kLeakyRelu:
      return positive_part(x) + alpha * negative_part(x);
    case kThresholdedRelu:
      return x.exceeds(alpha) ? x : Real(0, x.bits());
    case kScaledTanh:
      return alpha * tanh(beta * x);
    case kHardSigmoid:
      return clamp(alpha * x + beta, 0, 1);
    case kElu:
      return positive_part(x) + alpha * expm1(negative_part(x));
    case kClamp:
      return clamp(x, alpha, beta);
    case kSoftsign:
      return softsign(x);
    case kSoftplus:
      break;
  }
  return softplus(x);
}

Interval Activation::enclose(Interval x, const ErrorModel& model) const {
  if (!x.bounded()) return Interval::unbounded();
  const auto times = [&](double factor, Interval v) {
    return model.store(model.load(Interval::point(factor)) * v);
  };
  const auto affine = [&] {
    return model.store(times(alpha, x) + model.load(Interval::point(beta)));
  };
  switch (kind) {
    case kRelu:
      return positive_part(x);
    case kTanh:
      return tanh(x, model);
    case kSigmoid:
      return sigmoid(x, model);
    case kAffine:
      return affine();
    case kLeakyRelu:
      return positive_part(x) + times(alpha, negative_part(x));
    case kThresholdedRelu: {
      const Interval threshold = model.load(Interval::point(alpha));
      if (x.low > threshold.high) return x;
      return x.high <= threshold.low ? Interval{} : hull(x, {});
    }
    case kScaledTanh:
      return times(alpha, tanh(times(beta, x), model));
    case kHardSigmoid:
      return clamp(affine(), 0, 1);
    case kElu:
      return x.low > 0 ? x : positive_part(x) + times(alpha, expm1(negative_part(x), model));
    case kClamp:
      return clamp(x, alpha, beta);
    case kSoftsign:
      return softsign(x, model);
    case kSoftplus:
      break;
  }
  return softplus(x, model);
}

}  // namespace opdiff
