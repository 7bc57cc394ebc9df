#include "harness/campaign/unfinished.h"

#include "harness/diagnose/diagnose.h"
#include "harness/findings/identity.h"

namespace opdiff {
namespace {

// Returns the finding unchanged if its case no longer fails or the user interrupts again.
Finding diagnosed_again(const Finding& cut, const FindingSet& known_findings, const Plan& plan,
                        WorkerPool& workers) {
  Finding finding = cut;
  workers.for_each(1, [&](size_t /*task*/, Target& target) {
    CachedRunner runner({target, plan.policy, plan.timeout});
    const Trial* trial = cut.trial.spec ? runner.attempt(*cut.trial.spec) : nullptr;
    if (!trial || trial->outcome != cut.trial.outcome) return;
    finding = diagnose(*trial, known_findings, runner);
    finding.found_in = cut.found_in;
  });
  return finding;
}

}  // namespace

Ints finish_diagnoses(Results& results, const Plan& plan, WorkerPool& workers) {
  const std::vector<Finding>& earlier = results.known_findings.findings();
  if (std::ranges::all_of(earlier, &Finding::shrunk)) return {};
  FindingSet known_findings;
  std::vector<Sighting> sightings;
  Ints places(earlier.size());
  for (const bool was_finished : {true, false}) {
    for (size_t k = 0; k < earlier.size(); ++k) {
      if (earlier[k].shrunk != was_finished) continue;
      const size_t place =
          was_finished
              ? known_findings.restore(earlier[k])
              : known_findings.learn(diagnosed_again(earlier[k], known_findings, plan, workers));
      places[k] = static_cast<int64_t>(place);
      if (place < sightings.size()) {
        sightings[place].add(results.sightings[k]);
        continue;
      }
      Sighting& sighting = sightings.emplace_back(results.sightings[k]);
      sighting.is_known =
          sighting.is_known || plan.known_ids.contains(id_of(known_findings.findings()[place]));
    }
  }
  results.known_findings = std::move(known_findings);
  results.sightings = std::move(sightings);
  return places;
}

}  // namespace opdiff
