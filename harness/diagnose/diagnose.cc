#include "harness/diagnose/diagnose.h"

#include <algorithm>

#include "harness/diagnose/mismatch.h"
#include "harness/diagnose/shrink.h"
#include "harness/diagnose/signature.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

Finding diagnose_failure(const Trial& failed, const Failure& failure, CachedRunner& runner) {
  const std::string signature = signature_of(failure);
  const SameCause same = [&](const Trial& trial) {
    return trial.outcome == failed.outcome && trial.execution.failure &&
           signature_of(*trial.execution.failure) == signature;
  };
  const bool hangs = failed.outcome == Outcome::kTimeout;
  const bool kills = hangs || failed.outcome == Outcome::kCrash;
  // An earlier case may have done the damage.
  const bool repeats = failed.outcome != Outcome::kCrash ||
                       same(runner.repeat_in_new_worker(failed).value_or(failed));
  if (hangs) runner.hurry();
  const auto simplify = failed.outcome == Outcome::kFallback ? shrink_rank_last : shrink;
  Trials trail = repeats ? simplify(failed, runner, same) : Trials{&failed};
  if (kills && trail.size() > 1) {
    // Confirming a hang takes the whole timeout.
    const std::optional<Trial> again =
        hangs && runner.out_of_time() ? std::nullopt : runner.repeat_in_new_worker(*trail.back());
    if (!again || !same(*again)) trail.resize(1);
  }
  const Trial& shrunk = *trail.back();
  const Trials near = repeats ? neighbours_of(shrunk, runner, same, !hangs) : Trials{};
  Trials showing = those_of(near, same);
  showing.insert(showing.end(), trail.rbegin(), trail.rend());
  const Trials simpler = repeats ? neighbours_of(shrunk, runner, same, false) : Trials{};
  const Trials passing = those_of(near, [&](const Trial& trial) {
    if (!trial.execution.failure || same(trial)) return !same(trial);
    // Another failure may just have come first. Taking a feature away seldom brings one on.
    const std::string& stage = trial.execution.failure->stage;
    return stage == failure.stage ? contains(simpler, &trial)
                                  : failure.stage == "load" || stage == "unload";
  });
  Finding finding = make_finding(failed, shrunk, showing, passing, runner);
  finding.headline = headline_of(shrunk.execution.failure.value_or(failure));
  const Placement& placement = shrunk.execution.placement;
  if (kills && placement.delegates_any() && placement.leaves_any())
    finding.headline += ", after a partial delegation,";
  finding.signature = signature;
  finding.repeats_alone = repeats;
  return finding;
}

}  // namespace

std::string headline_of(const Failure& failure) {
  if (failure.is_from_log && failure.kind != Failure::Kind::kRefused)
    return (failure.kind == Failure::Kind::kCrash ? "breaks down at " : "falls back at ") +
           failure.stage;
  switch (failure.kind) {
    case Failure::Kind::kRefused:
      return "refused at " + failure.stage;
    case Failure::Kind::kFallback:
      return "falls back: " + failure.message;
    case Failure::Kind::kCrash:
      return fmt::format("the process dies with {} at {}", failure.message, failure.stage);
    default:
      return "hangs at " + failure.stage;
  }
}

Finding diagnose(const Trial& failed, const FindingSet& known_findings, CachedRunner& runner) {
  const std::optional<Failure>& failure = failed.execution.failure;
  Finding finding = failure ? diagnose_failure(failed, *failure, runner)
                            : diagnose_outputs(failed, known_findings, runner);
  const HypothesisTester tester(finding.trial, runner.policy());
  for (const FaultHypothesis* known : known_findings.hypotheses_for(finding.trial)) {
    // A refusal follows from a wrong result only where that breaks a later node.
    if (failure ? finding.outcome == Outcome::kRefused && tester.invalidates(*known)
                : tester.affects(*known))
      finding.required_faults.push_back(known);
  }
  // A mismatch is an accusation, so a new one is checked where no earlier case can have caused it.
  if (finding.outcome == Outcome::kMismatch && known_findings.is_new(finding)) {
    finding.repeats_alone =
        runner.repeat_in_new_worker(finding.trial).value_or(finding.trial).failed();
  }
  return finding;
}

}  // namespace opdiff
