#pragma once

#include <rapidcheck/Gen.h>

#include <functional>

#include "fuzz/case/spec.h"
#include "reference_ops/core/profile.h"

namespace opdiff {

// Stored with each campaign. It goes up whenever a seed comes to draw other cases.
// The core families of each version from 1 on can still be drawn, so that old campaigns resume.
constexpr int kGeneratorVersion = 2;

// Valid cases of these words of `--op`, or of the core families if there is none. They shrink to
// valid cases.
rc::Gen<Spec> any_spec(const Strings& families = {});

// What the cases of a campaign must be, beside their operators.
struct Scope {
  Format format = Format::kOnnx;
  std::vector<ElementType> types{};  // empty: any
  std::optional<Profile> profile{};  // which must be able to compute them
  std::function<bool(const Spec&)> accepts{};
  bool is_realistic = false;  // only what exporters write
  int generator_version = kGeneratorVersion;
};

// Case `index` of a campaign. It depends on nothing but these arguments. In TFLite it is ONNX's
// case of that number, where TFLite can express that. Throws if the scope leaves no case.
Spec campaign_case(uint64_t seed, uint64_t index, const Strings& families, const Scope& scope = {});

// The case that a fuzzer's bytes choose, if it is in the scope.
std::optional<Spec> case_from_bytes(std::span<const uint8_t> bytes, const Strings& families,
                                    const Scope& scope);

}  // namespace opdiff
