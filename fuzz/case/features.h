#pragma once

#include <set>

#include "fuzz/case/spec.h"

namespace opdiff {

// One thing that a backend may get right or wrong: `lstm clip`, `resize mode=cubic`.
struct Feature {
  std::string family;
  std::string key;
  std::string value{};

  [[nodiscard]] std::string text() const { return value.empty() ? key : key + "=" + value; }
  friend auto operator<=>(const Feature&, const Feature&) = default;
};
using Features = std::set<Feature>;
using FeatureCounts = std::map<Feature, int64_t>;

// The attributes and operands of what these words of `--op` draw, or else of the core families.
Features all_features(const Strings& families, Format format = Format::kOnnx);
// Those that one stage uses. Each is meant to change the result.
Features features_of(const Stage& stage);
// How the model is written: its type, its parameters, the graph around the operator.
Features forms_of(const Spec& spec);
// The format that has this form, if the other one lacks it.
std::optional<Format> sole_format_of(const Feature& form);
// Those of every stage, with its forms.
Features features_in(const Spec& spec);

}  // namespace opdiff
