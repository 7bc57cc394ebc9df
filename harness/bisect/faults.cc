#include "harness/bisect/faults.h"

namespace opdiff {
namespace {

// A run shows that a refusal or a crash is gone. Wrong values are gone only if the new ones are
// verified.
bool rules_out(const ReleaseRun& run, const std::optional<ReleaseFault>& sought) {
  if (!run.ran) return false;
  if (run.is_verified || !sought || !is_judged(sought->outcome)) return true;
  return !sought->nodes.empty() && std::ranges::all_of(sought->nodes, [&](const std::string& node) {
    return run.verified_nodes.contains(node) ||
           (sought->is_held_to_host && run.compared_nodes.contains(node));
  });
}

}  // namespace

ReleaseFault ReleaseFault::of(const Diagnosis& diagnosis, std::string text) {
  ReleaseFault fault{diagnosis.outcome, "", std::move(text)};
  fault.is_held_to_host = diagnosis.trial.is_held_to_host;
  const std::string& signature = diagnosis.signature;
  if (diagnosis.hypothesis) {
    fault.key = diagnosis.hypothesis->cause.id;
  } else if (diagnosis.outcome == Outcome::kRefused) {
    // A signature begins with a line of the backend's source, which moves with each release.
    fault.key = signature.substr(std::min(signature.find(' '), signature.size()));
  }
  return fault;
}

bool ReleaseFault::overlaps(const ReleaseFault& other) const {
  return nodes.empty() || other.nodes.empty() ||
         std::ranges::find_first_of(nodes, other.nodes) != nodes.end();
}

bool ReleaseFault::is_same_as(const ReleaseFault& other) const {
  return outcome == other.outcome && key == other.key && overlaps(other);
}

ReleaseVerdict verdict_on(const ReleaseRun& run, const std::optional<ReleaseFault>& sought) {
  using enum ReleaseVerdict::State;
  const auto showing = [](ReleaseVerdict::State state, const ReleaseFault& fault) {
    return ReleaseVerdict{state, std::string(name_of(fault.outcome)), fault.text};
  };
  for (const ReleaseFault& fault : run.faults) {
    if (!sought || fault.is_same_as(*sought)) return showing(kBad, fault);
  }
  // Another fault may hide the sought one if it is in the same nodes, or stops the whole run. Wrong
  // values hide no refusal or crash, since the nodes have run.
  for (const ReleaseFault& fault : run.faults) {
    const bool may_hide = is_judged(fault.outcome)
                              ? is_judged(sought->outcome) && fault.overlaps(*sought)
                              : !run.ran || fault.overlaps(*sought);
    if (may_hide) return showing(kSkipped, fault);
  }
  const std::string inconclusive(name_of(Outcome::kInconclusive));
  if (!rules_out(run, sought))
    return {kSkipped, inconclusive,
            run.limitation.empty() ? "its values could not be verified" : run.limitation};
  if (!run.faults.empty()) {
    ReleaseVerdict verdict = showing(kGood, run.faults[0]);
    verdict.note += " (another fault)";
    return verdict;
  }
  if (run.is_verified) return {kGood, std::string(name_of(Outcome::kPass))};
  return {kGood, inconclusive, "the fault is gone, but not every value is verified"};
}

}  // namespace opdiff
