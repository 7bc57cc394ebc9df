#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "reference_ops/core/error.h"

namespace opdiff {

// After kPass, they run from the most serious to the least. docs/outcomes.md defines each.
enum class Outcome {
  kPass,
  kMismatch,
  kCrash,
  kTimeout,
  kImprecise,
  kDisputed,
  kFallback,
  kRefused,
  kInconclusive,
  kAccepted
};

constexpr std::array<std::string_view, 10> kOutcomeNames{
    "pass",     "mismatch", "crash",   "timeout",      "imprecise",
    "disputed", "fallback", "refused", "inconclusive", "accepted"};

constexpr std::string_view name_of(Outcome outcome) {
  return kOutcomeNames.at(static_cast<size_t>(outcome));
}

inline Outcome outcome_named(std::string_view name) {
  const auto* found = std::ranges::find(kOutcomeNames, name);
  OPDIFF_REQUIRE(found != kOutcomeNames.end(), "there is no outcome '{}'", name);
  return static_cast<Outcome>(found - kOutcomeNames.begin());
}

constexpr bool is_failure(Outcome outcome) {
  return outcome != Outcome::kPass && outcome < Outcome::kInconclusive;
}

// Whether the backend's values were compared with the reference, and that gave a verdict.
constexpr bool is_judged(Outcome outcome) {
  using enum Outcome;
  return outcome == kPass || outcome == kMismatch || outcome == kImprecise || outcome == kDisputed;
}

}  // namespace opdiff
