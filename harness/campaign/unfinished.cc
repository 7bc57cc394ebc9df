#include "harness/campaign/unfinished.h"

#include "harness/judge/diagnose.h"
#include "harness/judge/identity.h"

namespace opdiff {
namespace {

// The finding itself, if its case no longer fails or the user interrupts again.
Finding diagnosed_again(const Finding& cut, const Knowledge& knowledge, const Plan& plan,
                        Lanes& lanes) {
  Finding finding = cut;
  lanes.for_each(1, [&](size_t /*task*/, Target& target) {
    Lab lab(target, plan.standard, plan.patience, Clock::time_point::max());
    const Trial* trial = cut.trial.spec ? lab.attempt(*cut.trial.spec) : nullptr;
    if (!trial || trial->outcome != cut.trial.outcome) return;
    finding = diagnose(*trial, knowledge, lab);
    finding.found_in = cut.found_in;
  });
  return finding;
}

}  // namespace

Ints finish_diagnoses(Results& results, const Plan& plan, Lanes& lanes) {
  const std::vector<Finding>& earlier = results.knowledge.findings();
  if (std::ranges::all_of(earlier, &Finding::shrunk)) return {};
  Knowledge knowledge;
  std::vector<Sighting> sightings;
  Ints places(earlier.size());
  for (const bool was_finished : {true, false}) {
    for (size_t k = 0; k < earlier.size(); ++k) {
      if (earlier[k].shrunk != was_finished) continue;
      const size_t place =
          was_finished ? knowledge.restore(earlier[k])
                       : knowledge.learn(diagnosed_again(earlier[k], knowledge, plan, lanes));
      places[k] = static_cast<int64_t>(place);
      if (place < sightings.size()) {
        sightings[place].add(results.sightings[k]);
        continue;
      }
      Sighting& sighting = sightings.emplace_back(results.sightings[k]);
      sighting.is_known =
          sighting.is_known || plan.known_ids.contains(id_of(knowledge.findings()[place]));
    }
  }
  results.knowledge = std::move(knowledge);
  results.sightings = std::move(sightings);
  return places;
}

}  // namespace opdiff
