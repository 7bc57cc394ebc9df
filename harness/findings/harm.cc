#include "harness/findings/harm.h"

#include <algorithm>

#include "fuzz/generate/realistic.h"

namespace opdiff {

bool can_hit_real_models(const Finding& finding) {
  if (!finding.trial.spec) return true;
  // A case may have had other faults too, unless the named one gives its very outputs.
  return (finding.hypothesis && finding.sighting.realistic_cases > 0) ||
         std::ranges::any_of(finding.diagnoses(), [&](const Diagnosis* each) {
           // The case of a stray crash is an innocent one.
           return each->trial.spec && each->repeats_alone == finding.repeats_alone &&
                  is_realistic(*each->trial.spec);
         });
}

void sort_by_harm(std::vector<Finding>& findings) {
  constexpr double kSmallError = 0.005;
  using Rank = std::tuple<Outcome, bool, Outcome, bool, std::string, std::string>;
  std::multimap<Rank, Finding> ranked;
  for (Finding& finding : findings) {
    const bool is_small =
        finding.largest_error > 0 && finding.largest_error < kSmallError && !finding.hypothesis;
    Rank rank{std::max(finding.outcome, Outcome::kImprecise),
              !can_hit_real_models(finding),
              finding.outcome,
              is_small,
              finding.trial.family(),
              finding.trial.title};
    ranked.emplace(std::move(rank), std::move(finding));
  }
  findings.clear();
  for (auto& entry : ranked) findings.push_back(std::move(entry.second));
}

}  // namespace opdiff
