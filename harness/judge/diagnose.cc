#include "harness/judge/diagnose.h"

#include <algorithm>

#include "harness/judge/inquiry.h"
#include "harness/judge/shrink.h"
#include "harness/judge/signature.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

Finding diagnose_failure(const Trial& failed, const Failure& failure, Lab& lab) {
  const std::string signature = signature_of(failure);
  const SameCause same = [&](const Trial& trial) {
    return trial.outcome == failed.outcome && trial.execution.failure &&
           signature_of(*trial.execution.failure) == signature;
  };
  const bool hangs = failed.outcome == Outcome::kTimeout;
  const bool kills = hangs || failed.outcome == Outcome::kCrash;
  // An earlier case may have done the damage.
  const bool repeats =
      failed.outcome != Outcome::kCrash || same(lab.repeat_afresh(failed).value_or(failed));
  if (hangs) lab.hurry();
  const auto simplify = failed.outcome == Outcome::kFallback ? shrink_rank_last : shrink;
  Trials trail = repeats ? simplify(failed, lab, same) : Trials{&failed};
  if (kills && trail.size() > 1) {
    // Confirming a hang takes the whole timeout.
    const std::optional<Trial> again =
        hangs && lab.out_of_time() ? std::nullopt : lab.repeat_afresh(*trail.back());
    if (!again || !same(*again)) trail.resize(1);
  }
  const Trial& shrunk = *trail.back();
  const Trials near = repeats ? neighbours_of(shrunk, lab, same, !hangs) : Trials{};
  Trials showing = those_of(near, same);
  showing.insert(showing.end(), trail.rbegin(), trail.rend());
  const Trials simpler = repeats ? neighbours_of(shrunk, lab, same, false) : Trials{};
  const Trials spared = those_of(near, [&](const Trial& trial) {
    if (!trial.execution.failure || same(trial)) return !same(trial);
    // Another failure may just have come first. Taking a feature away seldom brings one on.
    const std::string& stage = trial.execution.failure->stage;
    return stage == failure.stage ? contains(simpler, &trial)
                                  : failure.stage == "load" || stage == "unload";
  });
  Finding finding = make_finding(failed, shrunk, showing, spared, lab);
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

Finding diagnose(const Trial& failed, const Knowledge& knowledge, Lab& lab) {
  const std::optional<Failure>& failure = failed.execution.failure;
  Finding finding =
      failure ? diagnose_failure(failed, *failure, lab) : diagnose_outputs(failed, knowledge, lab);
  const Explainer explainer(finding.trial, lab.standard());
  for (const Variant* known : knowledge.variants_for(finding.trial)) {
    // A refusal follows from a wrong result only where that breaks a later node.
    if (failure ? finding.outcome == Outcome::kRefused && explainer.invalidates(*known)
                : explainer.affects(*known))
      finding.entangled.push_back(known);
  }
  // A mismatch is an accusation, so a new one is checked where no earlier case can have caused it.
  if (finding.outcome == Outcome::kMismatch && knowledge.is_new(finding)) {
    finding.repeats_alone = lab.repeat_afresh(finding.trial).value_or(finding.trial).failed();
  }
  return finding;
}

}  // namespace opdiff
