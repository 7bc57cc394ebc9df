#include "harness/report/profile_text.h"

#include "harness/report/text.h"
#include "reference_ops/core/text.h"

namespace opdiff {

Strings profile_lines(const ProfileTally& tally) {
  Strings lines;
  if (!tally.by_profile.empty()) {
    const ProfileTally::Entry& nearest = tally.by_profile.at(tally.nearest());
    std::vector<std::string_view> names;
    for (const Profile profile : tally.equalled()) names.push_back(name_of(profile));
    lines.push_back(names.empty()
                        ? fmt::format("It differs from the nearest profile, {}, in {} of {}, by up "
                                      "to {}. Rounding can explain that.",
                                      name_of(tally.nearest()), nearest.cases - nearest.equal,
                                      counted(nearest.cases, "case"),
                                      counted(nearest.steps_off, "step"))
                        : fmt::format("It equals the profile{} {} bit for bit, in {}.",
                                      names.size() > 1 ? "s" : "", join(names, ", "),
                                      counted(nearest.cases, "case")));
  }
  if (tally.unexplained > 0) {
    lines.push_back(fmt::format("In {} it is off by up to {}. Rounding cannot explain that.",
                                counted(tally.unexplained, lines.empty() ? "case" : "other case"),
                                counted(tally.unexplained_steps_off, "step")));
  }
  return lines;
}

}  // namespace opdiff
