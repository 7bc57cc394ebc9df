#include "harness/findings/finding.h"

#include <algorithm>

#include "harness/diagnose/signature.h"
#include "harness/judge/evidence.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr size_t kLongestTriggersText = 130;

// Of those that no other one takes in.
std::string triggers_text(const std::vector<Trigger>& triggers) {
  if (std::ranges::find(triggers, "", &Trigger::text) != triggers.end()) return "";
  Strings texts;
  for (const Trigger& trigger : triggers) {
    const bool taken_in = std::ranges::any_of(triggers, [&](const Trigger& other) {
      // The words must hold for the finding's own case.
      if (&trigger == triggers.data())
        return other.matches_case_of(trigger) && !trigger.takes_in(other);
      return &other != &trigger && other.takes_in(trigger) &&
             (&other < &trigger || !trigger.takes_in(other));
    });
    if (!taken_in && !contains(texts, trigger.text())) texts.push_back(trigger.text());
  }
  if (texts.empty() && !triggers.empty()) return triggers.front().text();
  const size_t count = texts.size();
  while (texts.size() > 1 && join(texts, ", or ").size() > kLongestTriggersText) texts.pop_back();
  return join(texts, ", or ") + (texts.size() < count ? ", among others" : "");
}

}  // namespace

std::string Finding::cause() const {
  std::string text = headline;
  if (needs_rare_values) text += " for some values";
  if (outcome != Outcome::kDisputed) text = trimmed(text + " " + triggers_text(triggers));
  if (text.ends_with(',')) text.pop_back();
  if (trial.execution.failure &&
      (outcome == Outcome::kRefused || trial.execution.failure->is_from_log))
    text += ": " + gist_of(trial.execution.failure->message);
  if (!repeats_alone) text += " (not in a fresh process: it needs an earlier case, or chance)";
  return shrunk ? text : text + " (time ran out before it was shrunk)";
}

std::string Finding::evidence() const {
  const std::optional<Failure>& failure = trial.execution.failure;
  const std::string own =
      failure ? trimmed(failure->message + "\n" + failure->last_output) : describe_deviation(trial);
  return trimmed(own + "\n" + trial.execution.placement.describe());
}

bool Finding::covers(const Trial& other) const {
  // A reading holds for a whole backend, whatever made it visible.
  return outcome == Outcome::kDisputed || trigger_of(other) != nullptr;
}

const Trigger* Finding::trigger_of(const Trial& other) const {
  const auto found = std::ranges::find_if(
      triggers, [&](const Trigger& trigger) { return trigger.matches(other.traits); });
  return found == triggers.end() ? nullptr : &*found;
}

}  // namespace opdiff
