#include "harness/diagnose/make_finding.h"

namespace opdiff {
namespace {

// A pattern of wrong values is easier to see in a larger case than in the shrunk one.
const Trial& best_for_a_picture(const Trial& shrunk, const Trials& showing) {
  constexpr int64_t kMostElementsOfAPicture = 4096;
  const Trial* widest = &shrunk;
  for (const Trial* trial : showing) {
    const int64_t elements = trial->output_elements();
    if (!trial->deviations.empty() && !trial->deviations[0].positions.empty() &&
        elements > widest->output_elements() && elements <= kMostElementsOfAPicture)
      widest = trial;
  }
  return *widest;
}

std::vector<Traits> traits_of_trials(const Trials& trials) {
  std::vector<Traits> all;
  for (const Trial* trial : trials) all.push_back(trial->traits);
  return all;
}

}  // namespace

Finding make_finding(const Trial& failed, const Trial& shrunk, const Trials& showing,
                     const Trials& passing, bool ran_out_of_time) {
  Finding finding{shrunk, failed.title, shrunk.outcome};
  finding.families = {shrunk.family()};
  if (!shrunk.spec) return finding;
  finding.shrunk = !ran_out_of_time;
  if (const Trial& widest = best_for_a_picture(shrunk, showing); &widest != &shrunk)
    finding.widest = widest;
  finding.triggers.emplace_back(*shrunk.spec, shrunk.traits, traits_of_trials(passing))
      .admit(traits_of_trials(showing));
  return finding;
}

}  // namespace opdiff
