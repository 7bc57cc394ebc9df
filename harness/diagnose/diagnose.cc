#include "harness/diagnose/diagnose.h"

#include <algorithm>

#include "harness/diagnose/make_finding.h"
#include "harness/diagnose/mismatch.h"
#include "harness/diagnose/shrink.h"
#include "harness/diagnose/signature.h"
#include "harness/diagnose/wording.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

Finding diagnose_failure(const Trial& failed, const Failure& failure, CachedRunner& runner) {
  const SameCause same = [alike = fails_like(failure)](const Trial& trial) {
    return alike(trial.execution);
  };
  const bool hangs = failed.outcome == Outcome::kTimeout;
  const bool kills = hangs || failed.outcome == Outcome::kCrash;
  // A crash may come from memory that an earlier case corrupted.
  const bool repeats = failed.outcome != Outcome::kCrash ||
                       runner.repeats_in_new_worker(failed, same).value_or(true);
  if (hangs) runner.shorten_timeout();
  const auto simplify = failed.outcome == Outcome::kFallback ? shrink_rank_last : shrink;
  Trials trail = repeats ? simplify(failed, runner, same) : Trials{&failed};
  if (kills && trail.size() > 1) {
    // Confirming a hang takes the whole timeout, so it is skipped once the time is up.
    const bool is_confirmed = !(hangs && runner.out_of_time()) &&
                              runner.repeats_in_new_worker(*trail.back(), same).value_or(false);
    if (!is_confirmed) trail.resize(1);
  }
  const Trial& shrunk = *trail.back();
  const auto neighbours = hangs ? simpler_neighbours : all_neighbours;
  const Trials near = repeats ? neighbours(shrunk, runner, same) : Trials{};
  Trials showing = those_of(near, same);
  showing.insert(showing.end(), trail.rbegin(), trail.rend());
  const Trials simpler = repeats ? simpler_neighbours(shrunk, runner, same) : Trials{};
  const Trials passing = those_of(near, [&](const Trial& trial) {
    if (!trial.execution.failure || same(trial)) return !same(trial);
    // A neighbour with another failure may have stopped before it reached this one. It counts as
    // passing if this failure is in loading or unloading and its own is not. At the same
    // stage it counts only if it is simpler, since removing a feature seldom causes a new failure.
    const std::string& stage = trial.execution.failure->stage;
    return stage == failure.stage ? contains(simpler, &trial)
                                  : failure.stage == "load" || stage == "unload";
  });
  Finding finding = make_finding(failed, shrunk, showing, passing, runner.out_of_time());
  finding.headline = headline_of(shrunk.execution.failure.value_or(failure));
  const Placement& placement = shrunk.execution.placement;
  if (kills && placement.delegates_any() && placement.leaves_any())
    finding.headline += ", after a partial delegation,";
  finding.signature = signature_of(failure);
  finding.repeats_alone = repeats;
  return finding;
}

}  // namespace

std::function<bool(const Execution&)> fails_like(const Failure& failure) {
  return [kind = failure.kind, signature = signature_of(failure)](const Execution& execution) {
    return execution.failure && execution.failure->kind == kind &&
           signature_of(*execution.failure) == signature;
  };
}

Finding diagnose(const Trial& failed, const FindingSet& known_findings, CachedRunner& runner) {
  const std::optional<Failure>& failure = failed.execution.failure;
  Finding finding = failure ? diagnose_failure(failed, *failure, runner)
                            : diagnose_outputs(failed, known_findings, runner);
  const HypothesisTester tester(finding.trial, runner.policy());
  for (const FaultHypothesis* known : known_findings.hypotheses_for(finding.trial)) {
    // A known fault can cause a refusal only by giving a result that a later node cannot take.
    if (failure ? finding.outcome == Outcome::kRefused && tester.invalidates(*known)
                : tester.affects(*known))
      finding.required_faults.push_back(known);
  }
  // A new mismatch blames the backend, so it is first confirmed in a new process.
  if (finding.outcome == Outcome::kMismatch && known_findings.is_new(finding)) {
    finding.repeats_alone =
        runner.repeats_in_new_worker(finding.trial, &Trial::failed).value_or(true);
  }
  return finding;
}

}  // namespace opdiff
