#include "harness/diagnose/wording.h"

#include <cmath>

namespace opdiff {
namespace {

// In each, {0} is the output, {1} the number and {2} the type.
const std::map<Symptom::Kind, std::string_view>& symptom_formats() {
  using enum Symptom::Kind;
  static const std::map<Symptom::Kind, std::string_view> formats{
      {kOutputCount, "the number of outputs is wrong"},
      {kType, "{0} comes back as {2}"},
      {kRank, "{0} has the wrong shape (its rank differs)"},
      {kMissingElements, "{0} has the wrong shape (elements are missing)"},
      {kExtraElements, "{0} has the wrong shape (it has too many elements)"},
      {kLengths, "{0} has the wrong shape (its lengths differ)"},
      {kNanPayload, "a NaN's payload or sign changes in {0}"},
      {kZeroSign, "negative zero loses its sign in {0}"},
      {kFlushedSubnormals, "subnormal values are flushed to zero in {0}"},
      {kSpecialValues, "NaN payloads, negative zero or subnormal values change in {0}"},
      {kBecomesFinite, "an infinity or NaN becomes finite in {0}"},
      {kNan, "{0} holds NaN"},
      {kOverflow, "{0} overflows to infinity or NaN"},
      {kNegativesZeroed, "negative results become 0 in {0}"},
      {kZeros, "{0} holds zeros in place of results"},
      {kNotZero, "{0} holds values where it should be zero"},
      {kTruncatedTo32Bits, "64-bit integers are truncated to 32 bits in {0}"},
      {kRoundedThroughFloat32, "integers are rounded through float32 in {0}"},
      {kWrapsRound, "integer results wrap round in {0}, instead of saturating"},
      {kSaturates, "{0} saturates at a magnitude of {1:.6g}"},
      {kScaled, "{0} is scaled by a factor of {1:.4g}"},
      {kOffset, "{0} has a constant offset of {1:.2g}"},
      {kMisplaced, "{0} holds input elements from the wrong places"},
      {kOffByOne, "integer results are off by one in {0}"},
      {kSmallError, "{0} is off by up to {1:.0e}"},
      {kWrongValues, "{0} has wrong values"}};
  return formats;
}

}  // namespace

std::string text_of(const Condition& condition) {
  using enum Condition::Test;
  const std::string& name = condition.trait.name;
  const int64_t number = condition.number;
  switch (condition.test) {
    case kOneOf: {
      Strings names;
      for (const Choice& choice : condition.values) names.push_back(choice.name);
      return fmt::format("{} is {}", name, join(names, " or "));
    }
    case kAtLeast:
      return fmt::format("{} > {}", name, number - 1);
    case kAtMost:
      return number <= 1 ? fmt::format("{} is {}", name, number)
                         : fmt::format("{} < {}", name, number + 1);
    case kNotMultiple:
      return number == 2 ? name + " is odd"
                         : fmt::format("{} is not a multiple of {}", name, number);
    case kMultiple:
      return number == 2 ? name + " is even" : fmt::format("{} is a multiple of {}", name, number);
    default:
      return name;
  }
}

std::string text_of(const TriggerSummary& summary) {
  Strings conditions;
  for (const Condition& condition : summary.conditions) {
    const std::string& op = condition.trait.op;
    conditions.push_back(text_of(condition) + (op.empty() ? "" : " in " + op));
  }
  Strings parts;
  if (summary.has_exceptions) parts.emplace_back("in some cases");
  if (!summary.deprecated_operator.empty()) parts.push_back("in " + summary.deprecated_operator);
  if (!summary.pattern.empty())
    parts.push_back("in the graph pattern " + join(summary.pattern, " then "));
  if (!conditions.empty()) parts.push_back("when " + join(conditions, " and "));
  return join(parts, " ");
}

std::string headline_of(const Symptom& symptom) {
  // A factor near 1 needs more digits, and its distance from 1 is what a reader wants to know.
  if (const double error = std::abs(symptom.number - 1);
      symptom.kind == Symptom::Kind::kScaled && error < 0.01)
    return fmt::format("{} is scaled by a factor of {:.6g}, a relative error of {:.0e}",
                       symptom.output, symptom.number, error);
  return fmt::format(fmt::runtime(symptom_formats().at(symptom.kind)), symptom.output,
                     symptom.number, name_of(symptom.type));
}

std::string headline_of(const Failure& failure) {
  if (failure.is_from_log && failure.kind != Failure::Kind::kRefused)
    return (failure.kind == Failure::Kind::kCrash ? "breaks down at " : "falls back at ") +
           failure.stage;
  switch (failure.kind) {
    case Failure::Kind::kRefused:
      return "refused at " + failure.stage;
    case Failure::Kind::kFallback:
      return "falls back: " + failure.message;
    case Failure::Kind::kCrash:
      return fmt::format("the process dies with {} at {}", failure.message, failure.stage);
    default:
      return "hangs at " + failure.stage;
  }
}

std::string with_largest_error(const std::string& cause, const Trials& trials) {
  return fmt::format("{} (errors of up to {:.1g})", cause, largest_error(trials));
}

}  // namespace opdiff
