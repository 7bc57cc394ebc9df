#include "harness/campaign/profile_tally.h"

namespace opdiff {

void ProfileTally::add(const Trial& trial, Outcome outcome) {
  // What the CPU computed says nothing about the delegate.
  if (trial.steps_off.empty() || outcome == Outcome::kFallback) return;
  if (outcome == Outcome::kMismatch) {
    ++unexplained;
    const auto least = std::ranges::min_element(trial.steps_off, {},
                                                [](const auto& entry) { return entry.second; });
    unexplained_steps_off = std::max(unexplained_steps_off, least->second);
    return;
  }
  for (const auto& [profile, steps] : trial.steps_off) {
    Entry& entry = by_profile[profile];
    ++entry.cases;
    entry.equal += steps == 0 ? 1 : 0;
    entry.steps_off = std::max(entry.steps_off, steps);
  }
}

std::vector<Profile> ProfileTally::equalled() const {
  std::vector<Profile> profiles;
  for (const auto& [profile, entry] : by_profile) {
    if (entry.steps_off == 0 && entry.equal == by_profile.at(nearest()).equal)
      profiles.push_back(profile);
  }
  return profiles;
}

Profile ProfileTally::nearest() const {
  return std::ranges::max_element(by_profile, {},
                                  [](const auto& entry) {
                                    return std::pair(entry.second.equal, -entry.second.steps_off);
                                  })
      ->first;
}

}  // namespace opdiff
