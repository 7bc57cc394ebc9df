#include "harness/diagnose/naming.h"

#include <algorithm>

#include "harness/diagnose/shrink.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// Two different formulas often agree where some size is 1. So the hypothesis is refuted if it would
// show in the `general` cases, which have no such size, and fits none of them.
bool holds_only_at_small_sizes(const FaultHypothesis& suspect, const Trials& general,
                               Testers& testers) {
  return general.size() > 1 && std::ranges::all_of(general, [&](const Trial* trial) {
           return testers.of(*trial).affects(suspect) && !testers.fits(*trial, suspect);
         });
}

}  // namespace

const FaultHypothesis* best_hypothesis(Outcome outcome, const Trials& core,
                                       const CasesAround& cases, const SameCause& shows,
                                       Testers& testers) {
  const Trials around = cases.alike();
  const Trial& shrunk = *core.front();
  const HypothesisTester& tester = testers.of(shrunk);
  const Trials witnesses = those_of(around, shows);
  const Trials right = those_of(around, [&](const Trial& trial) {
    return is_judged(trial.outcome) && !contains(witnesses, &trial);
  });
  const FaultHypothesis* best = nullptr;
  std::pair<int64_t, int64_t> most{-1, 0};
  for (const FaultHypothesis* suspect : tester.suspects(outcome, testers.known)) {
    if (!suspect->widens() && !tester.rules_out_reference(*suspect, testers.known)) continue;
    // "Any sound rounding" has a wide bound, but the case would pass without --profile.
    if (!suspect->any_rounding && !tester.is_conclusive_under(*suspect)) continue;
    const SameCause fits = [&](const Trial& trial) { return testers.fits(trial, *suspect); };
    if (those_of(core, fits).size() < core.size()) continue;
    // A tiny case fits many hypotheses by chance. The true one also fits most larger ones, though
    // some of those may have other faults too.
    const Trials fitting = those_of(witnesses, fits);
    const Trials fresh = those_of(cases.fresh(), [&](const Trial& trial) {
      return shows(trial) && testers.of(trial).affects(*suspect);
    });
    if (3 * fitting.size() < 2 * witnesses.size() ||
        2 * those_of(fresh, fits).size() < fresh.size() ||
        holds_only_at_small_sizes(*suspect, those_of(cases.general(), shows), testers))
      continue;
    const int64_t exceptions = std::ranges::count_if(right, [&](const Trial* trial) {
      return testers.of(*trial).contradicts(*suspect, testers.known);
    });
    const std::pair score{std::ssize(fitting), -exceptions};
    if (score <= most) continue;
    best = suspect;
    most = score;
    // Profiles come before "any sound rounding", which always fits too.
    if (outcome == Outcome::kImprecise && fitting.size() == witnesses.size()) break;
  }
  return best;
}

bool seldom_shows(const FaultHypothesis& hypothesis, const Trials& around, Testers& testers) {
  if (!hypothesis.is_generic()) return false;
  // Only the cases with more elements count, since many faults cannot show in the smallest.
  const Trials concerned = those_of(around, [&](const Trial& trial) {
    return is_judged(trial.outcome) && trial.output_elements() > 1 &&
           testers.of(trial).applies(hypothesis);
  });
  const Trials changed = those_of(
      concerned, [&](const Trial& trial) { return testers.of(trial).affects(hypothesis); });
  return 3 * changed.size() < concerned.size();
}

}  // namespace opdiff
