#include "harness/report/matrix/blame.h"

#include "fuzz/case/line.h"
#include "harness/findings/grouping.h"

namespace opdiff {
namespace {

// Whether a trigger has a condition on a size, beyond its being more than 1.
bool limits_a_size(const Json& trigger) {
  const Json conditions = trigger.value("conditions", Json::array());
  return std::any_of(conditions.begin(), conditions.end(), [](const Json& condition) {
    return condition.at("value").is_number() &&
           !(condition.at("test") == "at_least" && condition.at("value") <= 2);
  });
}

// The features of the shrunk case that are to blame. It needs them all, but some only to make the
// fault visible.
Features causes_among(const Spec& shrunk, bool is_named, bool needs_a_size,
                      const Features& passed) {
  Features needed = needed_by(shrunk);
  // Default entries are left in a shrunk case only if the backend fails when they are written out.
  if (needed.empty()) {
    needed = features_in(shrunk);
    std::erase_if(needed, [](const Feature& each) { return !flags_of(each).is_default_entry; });
  }
  Features never_right = needed;
  std::erase_if(never_right, [&](const Feature& each) { return passed.contains(each); });
  if (never_right.size() == 1 || (!never_right.empty() && !needs_a_size)) return never_right;
  return needed.size() == 1 && (is_named || !needs_a_size) ? needed : Features{};
}

}  // namespace

Features blamed_rows(const Column& column, size_t card) {
  const Json& finding = column.cards[card];
  const Coverage& coverage = column.results.coverage;
  Features rows;
  for (const Json& trigger : finding.at("triggers")) {
    const Spec shrunk = parse_line(trigger.at("case").get<std::string>());
    Features causes = causes_among(shrunk, !finding.value("named", "").empty(),
                                   limits_a_size(trigger), coverage.passed);
    const bool is_plain = trigger.value("text", "").empty() && needed_by(shrunk).empty() &&
                          finding.at("outcome") != name_of(Outcome::kDisputed);
    if (causes.empty())
      causes.insert({shrunk.family(), std::string(is_plain ? kPlainRow : kOtherRow)});
    rows.merge(causes);
  }
  // No feature is blamed if the fault needs an earlier case, since it then hits whichever case
  // comes next. Nor is one if the case was not shrunk, since it then has features that do not
  // matter.
  if (rows.empty() || !finding.value("repeats_alone", true) || !finding.value("shrunk", true))
    return {{finding.at("op"), std::string(kOtherRow)}};
  if (card >= column.results.findings.size()) return rows;
  // Also blame other values of a blamed key, if they met the same fault and no case with them
  // passed.
  for (const auto& entry : column.results.findings[card].sighting.features) {
    const Feature& met = entry.first;
    if (coverage.passes.contains(met) || flags_of(met).is_default_entry) continue;
    if (std::ranges::any_of(rows, [&](const Feature& row) {
          return row.family == met.family && row.key == met.key;
        }))
      rows.insert(met);
  }
  return rows;
}

}  // namespace opdiff
