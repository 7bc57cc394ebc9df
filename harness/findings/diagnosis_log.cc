#include "harness/findings/diagnosis_log.h"

#include <algorithm>

#include "fuzz/generate/realistic.h"
#include "harness/diagnose/explain.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr size_t kMostSamples = 24;
// Of the first n cases, about this many times log(n) are audited.
constexpr int64_t kAuditsForEachLog = 40;

// If a list has several unusual entries, the case does not tell which of them met the fault.
Features features_on_their_own(const Spec& spec) {
  const Features all = features_in(spec);
  Features own = all;
  std::erase_if(own, [&](const Feature& feature) {
    return std::ranges::any_of(all, [&](const Feature& other) {
      return other.key == feature.key && other.value != feature.value &&
             !flags_of(other).is_default_entry;
    });
  });
  return own;
}

}  // namespace

void Sighting::add(const Trial& trial, const Diagnosis& diagnosis) {
  ++cases;
  if (const auto& failure = trial.execution.failure; trial.outcome == Outcome::kCrash)
    crashes.emplace(failure->is_from_log ? "an error" : failure->message, failure->stage);
  if (!trial.spec) return;
  for (const Feature& feature : features_on_their_own(*trial.spec)) ++features[feature];
  realistic_cases += is_realistic(*trial.spec) ? 1 : 0;
  if (samples.size() < kMostSamples && has_repeatable_values(diagnosis) && !trial.execution.failure)
    samples.push_back(sample_of(trial));
}

void Sighting::add(const Sighting& more) {
  cases += more.cases;
  is_known = is_known || more.is_known;
  for (const auto& [feature, count] : more.features) features[feature] += count;
  realistic_cases += more.realistic_cases;
  lost_cases += more.lost_cases;
  crashes.insert(more.crashes.begin(), more.crashes.end());
  append(samples, more.samples);
  samples.resize(std::min(samples.size(), kMostSamples));
}

Diagnoses diagnoses_in(const DiagnosisLog& log) {
  Diagnoses all;
  for (const LogEntry& entry : log) all.push_back(entry.is_spare ? nullptr : entry.diagnosis);
  return all;
}

std::optional<size_t> place_in(const DiagnosisLog& log, const Diagnosis& diagnosis) {
  const auto key = [](const Diagnosis& each) {
    return std::tie(each.trial.title, each.outcome, each.hypothesis, each.signature, each.shrunk);
  };
  for (size_t place = 0; place < log.size(); ++place) {
    if (!log[place].is_spare && key(*log[place].diagnosis) == key(diagnosis)) return place;
  }
  return std::nullopt;
}

bool needs_diagnosis(const Diagnosis* explaining, int64_t number) {
  if (!explaining) return true;
  const bool may_hide =
      !explaining->hypothesis && !explaining->trigger.is_exact && !explaining->damages_memory &&
      (explaining->outcome == Outcome::kMismatch || explaining->outcome == Outcome::kFallback);
  // The product spreads the audits evenly over the shards.
  const auto scrambled =
      static_cast<int64_t>(static_cast<uint64_t>(number) * 0x9e3779b97f4a7c15 >> 33);
  return may_hide && scrambled % (number + 2 * kAuditsForEachLog) < kAuditsForEachLog;
}

MergedLog merge_logs(const std::vector<const DiagnosisLog*>& parts, const AccuracyPolicy& policy) {
  MergedLog merged;
  std::set<std::tuple<int64_t, size_t, size_t>> order;
  for (size_t part = 0; part < parts.size(); ++part) {
    merged.places.emplace_back(parts[part]->size());
    for (size_t k = 0; k < parts[part]->size(); ++k) {
      const LogEntry& entry = (*parts[part])[k];
      order.emplace(entry.origin ? entry.origin->number : entry.sighting.first_case, part, k);
    }
  }
  std::optional<size_t> covering;
  std::pair<int64_t, size_t> last_case{-1, 0};
  for (const auto& [number, part, k] : order) {
    const LogEntry& entry = (*parts[part])[k];
    // A case may have had several diagnoses, and they are kept or dropped together.
    if (!entry.origin) {
      covering.reset();
    } else if (std::exchange(last_case, {number, part}) != last_case) {
      covering =
          explaining(diagnoses_in(merged.log), entry.origin->trial, entry.origin->outcome, policy);
      if (covering && needs_diagnosis(merged.log[*covering].diagnosis.get(), number))
        covering.reset();
    }
    const std::optional<size_t> place =
        covering ? covering : place_in(merged.log, *entry.diagnosis);
    merged.places[part][k] = place.value_or(merged.log.size());
    if (place) {
      merged.log[*place].sighting.add(entry.sighting);
      continue;
    }
    merged.log.push_back({entry.diagnosis, entry.found_in, entry.sighting});
    merged.sources.emplace_back(part, k);
  }
  return merged;
}

}  // namespace opdiff
