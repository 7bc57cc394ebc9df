#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "reference_ops/numerics/error_model.h"

namespace opdiff {

class Real;

enum class ActivationKind {
  kRelu,
  kTanh,
  kSigmoid,
  kAffine,
  kLeakyRelu,
  kThresholdedRelu,
  kScaledTanh,
  kHardSigmoid,
  kElu,
  kSoftsign,
  kSoftplus,
  kClamp,  // between alpha and beta; TFLite only
};

struct ActivationInfo {
  ActivationKind kind;
  std::string_view name;
  int parameters = 0;  // 1: alpha; 2: alpha and beta
  std::optional<float> default_alpha{};
  std::optional<float> default_beta{};
};

std::span<const ActivationInfo> all_activations();
// Finds an activation by its name, in upper or lower case. Throws for an unknown name.
const ActivationInfo& activation_named(std::string_view name);

struct Activation {
  ActivationKind kind = ActivationKind::kTanh;
  double alpha = 0;
  double beta = 0;

  // The definition.
  [[nodiscard]] Real operator()(const Real& x) const;
  // What an implementation under `model` may give.
  [[nodiscard]] Interval enclose(Interval x, const ErrorModel& model) const;
};

}  // namespace opdiff
