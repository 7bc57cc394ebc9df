#include "harness/findings/baseline.h"

#include "harness/diagnose/diagnose.h"
#include "harness/diagnose/signature.h"
#include "targets/platform/interrupt.h"

namespace opdiff {
namespace {

// Cases are replayed in groups, and each group starts from what the earlier ones have learned. The
// size is fixed, so that the results do not depend on the number of workers.
constexpr size_t kReplayedTogether = 8;

struct Replay {
  const KnownFinding* known;
  const Spec* spec;
  bool fails_as_before = false;
  std::optional<size_t> place{};
  std::optional<Finding> diagnosis{};
  std::optional<Trial> undiagnosed{};
};

void replay(Replay& each, bool diagnoses, const FindingSet& known_findings, const Plan& plan,
            Target& target) {
  CachedRunner runner({target, plan.policy, plan.timeout});
  const Trial* trial = runner.attempt(*each.spec);
  if (!trial || !trial->failed()) return;
  each.fails_as_before = trial->execution.failure ? trial->outcome == each.known->outcome
                                                  : is_judged(each.known->outcome);
  if (!diagnoses && each.fails_as_before) {
    if (trial->execution.failure) each.undiagnosed = *trial;
    return;
  }
  each.place = known_findings.recognise(*trial, plan.policy);
  if (!each.place) each.diagnosis = diagnose(*trial, known_findings, runner);
}

}  // namespace

Results replay_baseline(const std::vector<KnownFinding>& baseline, const std::set<Outcome>& failing,
                        const Plan& plan, WorkerPool& workers) {
  std::vector<Replay> replays;
  for (const KnownFinding& known : baseline) {
    for (const Spec& spec : known.cases) replays.push_back({&known, &spec});
  }
  Results results;
  std::set<const KnownFinding*> present;
  for (size_t first = 0; first < replays.size(); first += kReplayedTogether) {
    const auto wave =
        std::span(replays).subspan(first, std::min(kReplayedTogether, replays.size() - first));
    workers.for_each(wave.size(), [&](size_t i, Target& target) {
      replay(wave[i], failing.contains(wave[i].known->outcome), results.known_findings, plan,
             target);
    });
    if (interrupted()) throw Interrupted{};
    for (Replay& each : wave) {
      if (each.diagnosis) each.place = results.known_findings.learn(std::move(*each.diagnosis));
      results.sightings.resize(results.known_findings.findings().size());
      if (each.place) {
        Sighting& sighting = results.sightings[*each.place];
        ++sighting.cases;
        each.fails_as_before =
            results.known_findings.findings()[*each.place].outcome == each.known->outcome;
        sighting.is_known = sighting.is_known || each.fails_as_before;
      }
      if (each.fails_as_before) present.insert(each.known);
      if (each.undiagnosed) results.known_failures.push_back(std::move(*each.undiagnosed));
    }
  }
  for (const KnownFinding& known : baseline) {
    if (!present.contains(&known) && !known.cases.empty())
      results.gone[known.id] =
          fmt::format("{} {}: {}", name_of(known.outcome), known.op, known.cause);
  }
  return results;
}

bool covers_a_known_failure(const Finding& finding, const Results& results) {
  return std::ranges::any_of(results.known_failures, [&](const Trial& known) {
    return known.outcome == finding.outcome &&
           signature_of(*known.execution.failure) == finding.signature && finding.covers(known);
  });
}

}  // namespace opdiff
