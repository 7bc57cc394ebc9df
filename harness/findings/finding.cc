#include "harness/findings/finding.h"

#include <algorithm>

#include "harness/diagnose/signature.h"
#include "reference_ops/core/collections.h"

namespace opdiff {

std::vector<TriggerSummary> Finding::reported_triggers() const {
  std::vector<TriggerSummary> reported;
  for (const Trigger& trigger : triggers) {
    const TriggerSummary summary = trigger.summary();
    if (summary.empty()) return {};
    const bool is_subsumed = std::ranges::any_of(triggers, [&](const Trigger& other) {
      // What is reported must hold for the finding's own case, which is that of the first trigger.
      if (&trigger == triggers.data())
        return other.matches_case_of(trigger) && !trigger.subsumes(other);
      return &other != &trigger && other.subsumes(trigger) &&
             (&other < &trigger || !trigger.subsumes(other));
    });
    if (!is_subsumed && !contains(reported, summary)) reported.push_back(summary);
  }
  if (reported.empty() && !triggers.empty()) return {triggers.front().summary()};
  return reported;
}

std::optional<std::string> Finding::quoted_message() const {
  const std::optional<Failure>& failure = trial.execution.failure;
  if (!failure || (outcome != Outcome::kRefused && !failure->is_from_log)) return std::nullopt;
  return gist_of(failure->message);
}

bool Finding::covers(const Trial& other) const {
  // A backend reads the specification the same way in every case, whichever made that visible.
  return outcome == Outcome::kDisputed || trigger_of(other) != nullptr;
}

const Trigger* Finding::trigger_of(const Trial& other) const {
  const auto found = std::ranges::find_if(
      triggers, [&](const Trigger& trigger) { return trigger.matches(other.traits); });
  return found == triggers.end() ? nullptr : &*found;
}

}  // namespace opdiff
