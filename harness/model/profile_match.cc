#include "harness/model/profile_match.h"

#include <set>

namespace opdiff {

ProfileMatch::ProfileMatch(const std::vector<IntegerLayer>& all) {
  std::set<std::string_view> titles;
  for (const IntegerLayer& layer : all) titles.insert(layer.title);
  layers = std::ssize(titles);
  if (all.empty()) return;
  for (const auto& entry : all[0].steps_off) profiles.push_back(entry.first);
  for (const IntegerLayer& layer : all) {
    std::map<int64_t, std::vector<Profile>> by_steps;
    for (const Profile profile : profiles) {
      if (layer.steps_off.contains(profile))
        by_steps[layer.steps_off.at(profile)].push_back(profile);
    }
    steps_off = by_steps.empty() ? 0 : by_steps.begin()->first;
    if (!by_steps.contains(0)) {
      left_at = layer.title;
      return;
    }
    profiles = by_steps.at(0);
  }
}

}  // namespace opdiff
