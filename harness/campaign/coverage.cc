#include "harness/campaign/coverage.h"

#include <algorithm>

#include "fuzz/shrink/simplify.h"

namespace opdiff {
namespace {

constexpr int64_t kLargestMeasured = 2000;
// Some pairs never both have an effect, so measuring a pair stops after this many cases.
constexpr int64_t kMostDrawsOfAPair = 24;

Features effective_features(const Trial& trial, const Spec& spec, size_t stage,
                            const AccuracyPolicy& policy) {
  // The case without a feature is built under the default profile.
  AccuracyPolicy rounding = policy;
  rounding.precision.profile.reset();
  const Bounds bounds =
      CallBounds(rounding).next(trial.graph(), trial.built.test.calls[0], trial.built.expected[0]);
  std::map<std::string, bool> matters;
  Features features = features_of(spec.stages[stage]);
  std::erase_if(features, [&](const Feature& feature) {
    const auto [entry, is_new] = matters.try_emplace(feature.key);
    if (is_new) {
      const std::optional<Spec> plainer = without_key(spec, stage, feature.key);
      const std::optional<BuiltCase> built = plainer ? build_if_valid(*plainer) : std::nullopt;
      entry->second = !built || !admits(bounds, built->expected[0]);
    }
    return !entry->second;
  });
  return features;
}

}  // namespace

void measure_effects(Coverage::Use& use, const Trial& trial, const AccuracyPolicy& policy) {
  for (Coverage::StageUse& each : use.stages)
    each.effective = effective_features(trial, *trial.spec, each.stage, policy);
}

Coverage::Use Coverage::use_of(const Trial& trial) const {
  const bool is_accepted = trial.outcome == Outcome::kAccepted;
  if (!trial.spec || (!is_judged(trial.outcome) && !is_accepted)) return {};
  Use use{{}, forms_of(*trial.spec), trial.outcome == Outcome::kPass || is_accepted};
  if (use.passed) use.all = features_in(*trial.spec);
  for (size_t k = 0; k < trial.spec->stages.size(); ++k) {
    Features present = features_of(trial.spec->stages[k]);
    if (trial.output_elements() > kLargestMeasured || !could_add(present, use.passed)) continue;
    use.stages.push_back({k, std::move(present)});
  }
  return use;
}

void Coverage::add(const Coverage& other) {
  tested.insert(other.tested.begin(), other.tested.end());
  passed.insert(other.passed.begin(), other.passed.end());
  tested_pairs.insert(other.tested_pairs.begin(), other.tested_pairs.end());
  examples.insert(other.examples.begin(), other.examples.end());
  for (const auto& [feature, count] : other.passes) passes[feature] += count;
  for (const auto& [pair, count] : other.pair_draws) pair_draws[pair] += count;
}

void Coverage::add(const Use& use, const std::string& line) {
  for (const Feature& feature : use.all) {
    if (++passes[feature] == 1) examples.emplace(feature, line);
  }
  if (use.passed) passed.insert(use.forms.begin(), use.forms.end());
  for (const StageUse& stage : use.stages) {
    // A worker may have measured it before it saw the cases just before this one.
    if (!could_add(stage.present, use.passed)) continue;
    tested.insert(stage.effective.begin(), stage.effective.end());
    if (use.passed) passed.insert(stage.effective.begin(), stage.effective.end());
    for (const Pair& pair : pairs_of(stage.present)) ++pair_draws[pair];
    for (const Pair& pair : pairs_of(stage.effective)) tested_pairs.insert(pair);
  }
}

std::vector<Coverage::Pair> Coverage::pairs_of(const Features& features) {
  std::vector<Pair> pairs;
  for (const Feature& first : features) {
    for (const Feature& second : features) {
      if (first.key < second.key) pairs.emplace_back(first, second);
    }
  }
  return pairs;
}

bool Coverage::could_add(const Features& present, bool has_passed) const {
  return !std::ranges::includes(has_passed ? passed : tested, present) ||
         std::ranges::any_of(pairs_of(present), [&](const Pair& pair) {
           const auto draws = pair_draws.find(pair);
           return !tested_pairs.contains(pair) &&
                  (draws == pair_draws.end() || draws->second < kMostDrawsOfAPair);
         });
}

}  // namespace opdiff
