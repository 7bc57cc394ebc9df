#include "harness/findings/baseline.h"

#include "targets/setup/target_name.h"

namespace opdiff {
namespace {

// In the order of Outcome.
constexpr std::string_view kOutcomeLetters = ".mctidfrna";

}  // namespace

Baseline Baseline::about(const std::string& target) const {
  const std::string name = without_version(target);
  Baseline own;
  for (const KnownFinding& each : known) {
    if (without_version(each.target) == name) own.known.push_back(each);
  }
  for (const WorkedCases& each : worked) {
    if (without_version(each.target) != name) continue;
    std::erase_if(own.worked,
                  [&](const WorkedCases& old) { return old.campaign == each.campaign; });
    own.worked.push_back(each);
  }
  return own;
}

char letter_of(Outcome outcome) { return kOutcomeLetters.at(static_cast<size_t>(outcome)); }

std::optional<Outcome> outcome_of_letter(char letter) {
  const size_t place = kOutcomeLetters.find(letter);
  return place == std::string_view::npos ? std::nullopt : std::optional(Outcome(place));
}

bool is_loss(Outcome before, Outcome now) {
  using enum Outcome;
  if (before == kDisputed) return now != kDisputed && (now == kPass || is_failure(now));
  return (before == kPass || before == kAccepted) && is_failure(now);
}

}  // namespace opdiff
