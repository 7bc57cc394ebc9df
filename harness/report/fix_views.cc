#include "harness/report/fix_views.h"

#include "harness/report/cause_line.h"
#include "harness/report/check_views.h"
#include "harness/report/finding_text.h"
#include "harness/report/json.h"

namespace opdiff {
namespace {

constexpr int kFixVersion = 1;

std::string equivalence_of(const FixResult& result) {
  return result.is_bit_identical ? "bit-identical" : "equal within the bound";
}

std::string attempt_text(const FailedRewrite& attempt) {
  if (attempt.names.empty()) return attempt.reason;
  return fmt::format("{}{}: {}", join(attempt.names, ", then "),
                     attempt.applies ? "" : " does not apply", attempt.reason);
}

Json steps_json(const std::vector<FixResult::Step>& steps) {
  Json list = Json::array();
  for (const FixResult::Step& step : steps) {
    Strings tried;
    for (const FailedRewrite& attempt : step.tried) tried.push_back(attempt_text(attempt));
    list.push_back({{"nodes", step.nodes},
                    {"outcome", name_of(step.finding->outcome)},
                    {"cause", cause_line(*step.finding)},
                    {"rewrites", step.rewrites},
                    {"tried", tried}});
  }
  return list;
}

// The first few items, and the number of the others.
std::string first_few(Strings items, int64_t others = 0) {
  constexpr int64_t kMostItems = 3;
  others += std::max<int64_t>(std::ssize(items) - kMostItems, 0);
  items.resize(std::min(std::ssize(items), kMostItems));
  return join(items, "; ") + (others > 0 ? fmt::format("; and {} more", others) : "");
}

// A line for each reason, with the rewrites that it stopped. The JSON has every attempt.
Strings why_not_fixed(const std::vector<FailedRewrite>& tried) {
  constexpr size_t kMostReasons = 4;
  const bool any_applies = std::ranges::any_of(tried, &FailedRewrite::applies);
  Strings reasons;
  for (const FailedRewrite& attempt : tried) {
    if (attempt.applies != any_applies || attempt.names.size() > 1 ||
        contains(reasons, attempt.reason))
      continue;
    // What the user can change comes first.
    const bool is_advice = attempt.names.empty() || attempt.reason == kNeedsFixedLengths;
    reasons.insert(is_advice ? reasons.begin() : reasons.end(), attempt.reason);
  }
  reasons.resize(std::min(reasons.size(), kMostReasons));
  Strings lines;
  if (!any_applies) lines.emplace_back("opdiff has no rewrite that applies to it.");
  for (const std::string& reason : reasons) {
    Strings names;
    int64_t chains = 0;
    for (const FailedRewrite& attempt : tried) {
      if (attempt.reason != reason) continue;
      if (attempt.names.size() == 1) names.push_back(attempt.names[0]);
      if (attempt.names.size() > 1) ++chains;
    }
    lines.push_back(names.empty() ? reason
                                  : fmt::format("{} {}: {}", any_applies ? "tried" : "cannot use",
                                                first_few(names, chains), reason));
  }
  return lines;
}

std::string place_text(const Strings& nodes) {
  if (nodes.size() <= 2) return join(nodes, " with ");
  return fmt::format("the {} nodes from {} to {}", nodes.size(), nodes.front(), nodes.back());
}

// The cause of a refusal or a fallback starts with its outcome already.
std::string outcome_and_cause(const Finding& finding) {
  const std::string cause = cause_line(finding);
  return finding.outcome == Outcome::kFallback || cause.starts_with(name_of(finding.outcome))
             ? cause
             : fmt::format("{}: {}", name_of(finding.outcome), cause);
}

// Places with the same cause and the same result share their lines.
Strings step_lines(const std::vector<FixResult::Step>& steps) {
  std::vector<std::pair<Strings, Strings>> groups;  // the cause with its details, and the places
  for (const FixResult::Step& step : steps) {
    Strings words{outcome_and_cause(*step.finding)};
    append(words, step.rewrites.empty() ? why_not_fixed(step.tried)
                                        : Strings{"by: " + join(step.rewrites, ", then ")});
    auto group = std::ranges::find(groups, words, [](const auto& each) { return each.first; });
    if (group == groups.end()) group = groups.emplace(group, words, Strings{});
    group->second.push_back(place_text(step.nodes));
  }
  Strings lines;
  for (const auto& [words, places] : groups) {
    lines.push_back(fmt::format("{} {}: {}", steps[0].rewrites.empty() ? "NOT FIXED" : "Fixed",
                                first_few(places), words[0]));
    for (const std::string& detail : std::span(words).subspan(1)) lines.push_back("    " + detail);
  }
  return lines;
}

std::string fix_text(const FixResult& result) {
  Strings lines = step_lines(result.done);
  append(lines, step_lines(result.left));
  if (!result.done.empty()) {
    lines.push_back(fmt::format("By the reference, the results are {}.", equivalence_of(result)));
    lines.emplace_back(result.interface_changes.empty() ? "The inputs and outputs are the same."
                                                        : "The inputs and outputs have changed:");
    for (const std::string& change : result.interface_changes) lines.push_back("    " + change);
  }
  if (result.partitions > 0)
    lines.push_back(
        fmt::format("The delegate takes it in {}.", counted(result.partitions, "partition")));
  std::string text;
  for (const Strings& part : {lines, result.notes}) {
    for (const std::string& line : part) text += printable_line(line);
  }
  return text;
}

std::string fix_conclusion(const FixReport& report) {
  const FixResult& result = report.result;
  std::string verdict =
      !result.left.empty()
          ? fmt::format("Failed: {} left.", counted(std::ssize(result.left), "problem"))
      : result.verdict.kind() == ModelVerdict::Kind::kPassed ? "Nothing fails on the target."
                                                             : verdict_text(result.verdict);
  if (!result.left.empty() && !report.cure.empty())
    verdict += fmt::format(" The option {} cures the model.", report.cure);
  if (!report.written) return verdict + " Nothing was written.";
  return fmt::format("{} Wrote {}{}", verdict, result.done.empty() ? "an unchanged copy to " : "",
                     printable(*report.written));
}

}  // namespace

View view_of(const FixReport& report) {
  const FixResult& result = report.result;
  Json json = json_document("opdiff-fix", kFixVersion,
                            {{"path", report.written ? Json(*report.written) : Json()},
                             {"fixed", steps_json(result.done)},
                             {"left", steps_json(result.left)},
                             {"equivalence", equivalence_of(result)},
                             {"interface_changes", result.interface_changes},
                             {"partitions", result.partitions},
                             {"notes", result.notes},
                             {"cure", report.cure.empty() ? Json() : Json(report.cure)},
                             {"basis", name_of(report.target.basis())}});
  json.update(verdict_fields(result.verdict));
  return {basis_note(report.target) + fix_text(result), json_text(json), fix_conclusion(report)};
}

}  // namespace opdiff
