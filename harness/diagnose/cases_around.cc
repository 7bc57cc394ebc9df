#include "harness/diagnose/cases_around.h"

#include <algorithm>

#include "fuzz/generate/similar.h"
#include "fuzz/shrink/simplify.h"
#include "fuzz/shrink/vary.h"
#include "harness/diagnose/shrink.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr size_t kFreshCandidates = 72;
constexpr size_t kFreshAtFirst = 10;
constexpr size_t kFreshInside = 10;
constexpr size_t kFreshOutside = 3;
constexpr int kMostFits = 4;
constexpr int64_t kLargestFreshCase = 4096;

}  // namespace

CasesAround::CasesAround(const Trial& shrunk, CachedRunner& runner, SameCause shows, int seeds,
                         Extent extent)
    : shrunk_(shrunk), runner_(runner), shows_(std::move(shows)), seeds_(seeds) {
  if (!shrunk.spec) return;
  const Spec& spec = *shrunk.spec;
  simpler_ = run_each(simplifications(spec, shrunk.built.shapes), runner, shows_, seeds);
  if (extent == Extent::kSimpler) return;
  varied_ = run_each(variations(spec), runner, shows_, seeds);
  extended_ = run_each(additions(spec), runner, shows_, seeds);
  fresh_ = general_ =
      run_each({with_sizes_within(spec, 2, INT64_MAX), with_sizes_within(spec, 3, INT64_MAX)},
               runner, shows_, seeds);
  const int64_t largest = std::max(kLargestFreshCase, 4 * shrunk.output_elements());
  for (Spec& similar : similar_cases(spec, runner.out_of_time() ? 0 : kFreshCandidates)) {
    std::optional<Trial> trial = trial_of_limited_size(similar);
    if (trial && trial->output_elements() <= largest)
      unused_.emplace_back(std::move(similar), std::move(trial->traits));
  }
  run_fresh(kFreshAtFirst, [](const Traits&) { return true; });
}

Trials CasesAround::alike() const {
  Trials all = simpler_;
  append(all, varied_);
  append(all, fresh_);
  return all;
}

bool CasesAround::is_simpler(const Trial& trial) const { return contains(simpler_, &trial); }

Trigger CasesAround::confirmed_trigger(const EvidenceOf& evidence_of, bool are_passes_certain) {
  Trigger trigger = fit(evidence_of, are_passes_certain);
  for (int round = 0; round < kMostFits; ++round) {
    bool has_run =
        run_fresh(kFreshInside, [&](const Traits& traits) { return trigger.matches(traits); });
    for (const Condition& condition : trigger.conditions) {
      Conditions others = trigger.conditions;
      std::erase(others, condition);
      has_run |= run_fresh(kFreshOutside, [&](const Traits& traits) {
        return !condition.holds(traits) && all_hold(others, traits);
      });
    }
    if (!has_run) break;
    trigger = fit(evidence_of, are_passes_certain);
  }
  return trigger;
}

Trigger CasesAround::fit(const EvidenceOf& evidence_of, bool are_passes_certain) const {
  TriggerEvidence evidence{{shrunk_.traits}, {}, {}, are_passes_certain};
  for (const Trials* trials : {&simpler_, &varied_, &extended_, &fresh_}) {
    for (const Trial* trial : *trials) {
      // An empty result is right whatever the fault.
      const bool is_void = trial->output_elements() == 0 && !shrunk_.deviations.empty() &&
                           shrunk_.output_elements() > 0 && !are_passes_certain;
      const Evidence said = evidence_of(*trial);
      if (said == Evidence::kShows) evidence.showing.push_back(trial->traits);
      if (said == Evidence::kPasses && !is_void)
        (trials == &fresh_ ? evidence.passing_fresh : evidence.passing_near)
            .push_back(trial->traits);
    }
  }
  return fit_trigger(evidence);
}

bool CasesAround::run_fresh(size_t wanted, const std::function<bool(const Traits&)>& test) {
  size_t count = std::ranges::count_if(fresh_, test, &Trial::traits);
  const size_t before = fresh_.size();
  for (auto next = unused_.begin(); next != unused_.end() && count < wanted;) {
    if (!test(next->second)) {
      ++next;
      continue;
    }
    if (const Trial* trial = runner_.attempt_for(next->first, shows_, seeds_))
      fresh_.push_back(trial);
    next = unused_.erase(next);
    ++count;
  }
  return fresh_.size() > before;
}

}  // namespace opdiff
