#include "harness/report/wording.h"

#include <cmath>

#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// In each, {0} is the output, {1} the number, {2} the type and {3} the axis.
const std::map<Symptom::Kind, std::string_view>& symptom_formats() {
  using enum Symptom::Kind;
  static const std::map<Symptom::Kind, std::string_view> formats{
      {kOutputCount, "the number of outputs is wrong"},
      {kType, "{0} comes back as {2}"},
      {kRank, "{0} has the wrong shape (its rank differs)"},
      {kMissingElements, "{0} has the wrong shape (elements are missing)"},
      {kExtraElements, "{0} has the wrong shape (too many elements)"},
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
      {kImaginaryLost, "the imaginary parts become 0 in {0}"},
      {kMisplaced, "{0} holds misplaced elements"},
      {kOffByOne, "integer results are off by one in {0}"},
      {kSmallError, "{0} is off by up to {1:.0e}"},
      {kReordered, "{0} has the right values in the wrong order"},
      {kFromIndex, "{0} is wrong from index {1} of {3} on"},
      {kAtEnd, "{0} is wrong only at the last index of {3}"},
      {kAtEdges, "{0} is wrong only near the ends of {3}"},
      {kNanInWiderLayer, "{0} is wrong, and NaN in a wider layer,"},
      {kLargeIntegers, "integers past 2^24 are wrong in {0}"},
      {kLaterCalls, "{0} is wrong only after the first call"},
      {kWrongValues, "{0} has wrong values"}};
  return formats;
}

std::string values_text(const Condition& condition) {
  constexpr size_t kMostListed = 4;
  Strings values(condition.values.begin(), condition.values.end());
  if (values.size() > kMostListed) {
    const size_t others = values.size() - 2;
    values.resize(2);
    values.push_back(fmt::format("one of {} others", others));
  }
  const std::string last = values.back();
  values.pop_back();
  return values.empty() ? last : join(values, ", ") + " or " + last;
}

// Where a fault needs more than one stage, or an operator that its family is not named after.
// The last text is the shortest.
Strings place_texts(const Diagnosis& diagnosis) {
  const Traits& traits = diagnosis.trial.traits;
  if (!traits.deprecated_operator.empty()) return {"in " + traits.deprecated_operator};
  // A partial delegation needs a second node, whichever it is, and the headline says so.
  if (traits.ops.size() < 2 || follows_partial_delegation(diagnosis)) return {""};
  Strings stages;
  for (const Stage& stage : diagnosis.trial.spec->stages) stages.push_back(stage.op);
  return {"in the graph pattern " + join(stages, " then "), "in " + join(stages, " then ")};
}

// A choice such as tf_crop_and_resize says which attribute it belongs to.
std::string brief_text_of(const Condition& condition) {
  constexpr size_t kShortestTellingChoice = 7;
  const bool is_telling = condition.test == Condition::Test::kOneOf &&
                          condition.trait.name.find('_') != std::string::npos &&
                          std::ranges::all_of(condition.values, [](const std::string& value) {
                            return value.size() >= kShortestTellingChoice;
                          });
  return is_telling ? "using " + values_text(condition) : text_of(condition);
}

// If a condition that matters is left out, not every case that meets the others fails.
std::string conditions_text(const Trigger& trigger, const Conditions& shown, bool is_brief,
                            const std::string& place) {
  const bool has_one_kind = *trigger.ops.begin() == *trigger.ops.rbegin();
  Strings texts;
  for (const Condition& condition : shown) {
    const bool names_stage = !has_one_kind && !condition.trait.op.empty() && !is_brief;
    texts.push_back((is_brief ? brief_text_of(condition) : text_of(condition)) +
                    (names_stage ? " in " + condition.trait.op : ""));
  }
  const bool is_exact =
      trigger.is_exact && std::ranges::all_of(trigger.conditions, [&](const Condition& condition) {
        return condition.only_affects_visibility() || contains(shown, condition);
      });
  Strings parts{is_exact ? "" : "in some cases", place,
                texts.empty() ? "" : "when " + join(texts, " and ")};
  std::erase(parts, "");
  return join(parts, " ");
}

// Each choice of at most three conditions, the most informative first.
std::vector<Conditions> choices_of(const Conditions& all) {
  constexpr int kMostShown = 3;
  constexpr size_t kMostConsidered = 6;
  const size_t count = std::min(all.size(), kMostConsidered);
  std::vector<Conditions> choices;
  for (unsigned left_out = 0; left_out < 1U << count; ++left_out) {
    Conditions shown;
    for (size_t i = 0; i < count; ++i) {
      if ((left_out >> (count - 1 - i) & 1) == 0) shown.push_back(all[i]);
    }
    if (shown.size() <= kMostShown) choices.push_back(std::move(shown));
  }
  std::ranges::stable_sort(choices, std::greater(), [](const Conditions& shown) {
    return std::ranges::count(shown, false, &Condition::only_affects_visibility);
  });
  return choices;
}

std::string headline_of_failure(const Failure& failure) {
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

}  // namespace

bool follows_partial_delegation(const Diagnosis& diagnosis) {
  const Placement& placement = diagnosis.trial.execution.placement;
  return (diagnosis.outcome == Outcome::kCrash || diagnosis.outcome == Outcome::kTimeout) &&
         placement.delegates_any() && placement.leaves_any();
}

std::string text_of(const Condition& condition) {
  using enum Condition::Test;
  const std::string& name = condition.trait.name;
  const int64_t number = condition.number;
  switch (condition.test) {
    case kOneOf:
      return fmt::format("{} is {}", name, values_text(condition));
    case kNoneOf:
      return fmt::format("{} is not {}", name, values_text(condition));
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

std::string trigger_text(const Diagnosis& diagnosis, size_t room) {
  if (diagnosis.trigger.ops.empty() || diagnosis.outcome == Outcome::kDisputed) return "";
  Conditions conditions = diagnosis.trigger.conditions;
  std::erase_if(conditions, std::mem_fn(&Condition::is_prerequisite));
  const Strings places = place_texts(diagnosis);
  for (const Conditions& shown : choices_of(conditions)) {
    for (const bool is_brief : {false, true}) {
      std::string text =
          conditions_text(diagnosis.trigger, shown, is_brief, is_brief ? places.back() : places[0]);
      if (text.size() <= room) return text;
    }
  }
  const std::string vague =
      fmt::format("in a pattern of {} operators", diagnosis.trigger.ops.size());
  return diagnosis.trigger.ops.size() > 1 && vague.size() <= room ? vague : "";
}

std::string headline_of(const Symptom& symptom) {
  // A factor near 1 needs more digits, and its distance from 1 is what a reader wants to know.
  if (const double error = std::abs(symptom.number - 1);
      symptom.kind == Symptom::Kind::kScaled && error < 0.01)
    return fmt::format("{} is scaled by a factor of {:.6g}, a relative error of {:.0e}",
                       symptom.output, symptom.number, error);
  return fmt::format(fmt::runtime(symptom_formats().at(symptom.kind)), symptom.output,
                     symptom.number, name_of(symptom.type), symptom.axis);
}

std::string headline_of(const Diagnosis& diagnosis) {
  if (diagnosis.hypothesis) return diagnosis.hypothesis->cause.text;
  if (const std::optional<Failure>& failure = diagnosis.trial.execution.failure)
    return headline_of_failure(*failure);
  return diagnosis.symptom ? headline_of(*diagnosis.symptom) : "an output is wrong";
}

}  // namespace opdiff
