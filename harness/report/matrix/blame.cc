#include "harness/report/matrix/blame.h"

#include "fuzz/case/line.h"
#include "fuzz/case/traits.h"
#include "harness/findings/identity.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

// Whether the text has the feature's key or its title as a whole word.
bool mentions(const std::string& text, const Feature& feature, const Spec& spec) {
  Strings names{feature.key};
  for (const auto keys : {spec.stages[0].keys(), spec.stages.back().keys(), common_keys()}) {
    if (const Key* key = find_key(keys, feature.key)) names.emplace_back(key->title());
  }
  if (feature.key == "graphs") names = {"graph pattern"};
  if (feature.value.ends_with("()"))
    names.push_back(feature.value.substr(0, feature.value.size() - 2) + "'s");
  return std::ranges::any_of(names, [&](const std::string& name) {
    return (" " + lower_case(text) + " ").find(" " + lower_case(name) + " ") != std::string::npos;
  });
}

Features causes_among(const Spec& shrunk, const std::string& headline,
                      const std::string& conditions, const Features& passed) {
  Features needed = needed_by(shrunk);
  // Default activations matter only to a backend that fails whenever they are written out.
  if (needed.empty()) {
    needed = features_in(shrunk);
    std::erase_if(needed, [&](const Feature& each) {
      return each.key != "activations" || !mentions(conditions, each, shrunk);
    });
  }
  const auto those = [&](const auto& test) {
    Features chosen;
    std::ranges::copy_if(needed, std::inserter(chosen, chosen.end()), test);
    return chosen;
  };
  Features named = those([&](const Feature& each) { return mentions(headline, each, shrunk); });
  if (!named.empty()) return named;
  // A fault that depends on a size may shrink to a case that keeps some feature by chance.
  const bool needs_nothing_else =
      conditions.empty() ? needed.size() == 1 : conditions.find(" and ") == std::string::npos;
  Features never_right = those([&](const Feature& each) {
    return !passed.contains(each) && (conditions.empty() || mentions(conditions, each, shrunk));
  });
  if (!never_right.empty() && (needs_nothing_else || never_right.size() == 1)) return never_right;
  return those([&](const Feature& each) {
    return needs_nothing_else && mentions(conditions, each, shrunk);
  });
}

}  // namespace

Features blamed_rows(const Column& column, size_t card) {
  const Json& finding = column.cards[card];
  const Features& passed = column.results.coverage.passed;
  Features rows;
  for (const Json& trigger : finding.at("triggers")) {
    const Spec shrunk = parse_line(trigger.at("case").get<std::string>());
    const std::string conditions = trigger.at("text");
    Features causes = causes_among(shrunk, finding.value("named", ""), conditions, passed);
    const bool is_plain = conditions.empty() && needed_by(shrunk).empty() &&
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
  if (card >= column.results.sightings.size()) return rows;
  // Also blame other values of a blamed key that met the same fault and never passed, and the same
  // feature in another operator that has the fault.
  for (const auto& entry : column.results.sightings[card].features) {
    const Feature& met = entry.first;
    // Wrong values are blamed on another choice only if the cause covers that choice. A list of
    // activations may hold correct functions beside the wrong one, so those are never blamed here.
    const bool is_taken_in = !finding.value("named", "").empty() ||
                             finding.value("cause", "").find(met.value) != std::string::npos;
    const bool is_bystander =
        !finding.contains("stage") && (met.key == "activations" || !is_taken_in);
    const auto stands_for_it = [&](const Feature& row) {
      return row.key == met.key &&
             (row.family == met.family
                  ? !passed.contains(met) && !is_bystander && !flags_of(met).is_default_entry
                  : row.value == met.value && contains(finding.at("ops"), met.family));
    };
    if (std::ranges::any_of(rows, stands_for_it)) rows.insert(met);
  }
  return rows;
}

}  // namespace opdiff
