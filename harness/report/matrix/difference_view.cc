#include "harness/report/json.h"
#include "harness/report/matrix/column.h"
#include "harness/report/matrix/difference.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

constexpr int kDiffVersion = 1;

std::string changes_text(const std::vector<ChangedFinding>& findings, std::string_view heading,
                         std::string_view other) {
  std::string text;
  for (const ChangedFinding& finding : findings) {
    Strings there;
    for (const auto& [outcome, count] : finding.in_other_run)
      there.push_back(fmt::format("{} {}", count, name_of(outcome)));
    text += finding_line(name_of(finding.outcome), finding.op, finding.cause) +
            detail_line(finding.title);
    text += detail_line(
        there.empty() ? fmt::format("Not confirmed: the {} run lacks its cases.", other)
                      : fmt::format("Its cases in the {} run: {}.", other, join(there, ", ")));
  }
  return text.empty() ? "" : fmt::format("{}\n{}", heading, text);
}

std::string difference_text(const TargetDifference& target) {
  if (target.old_title.empty()) return printable(target.new_title) + " is only in the new run.\n\n";
  std::string text = printable_line(fmt::format("== {} -> {}", target.old_title, target.new_title));
  std::set<int64_t> generators = target.old_generators;
  generators.insert(target.new_generators.begin(), target.new_generators.end());
  if (const std::string note = note_on_generators(generators); !note.empty()) text += note + "\n";
  text += changes_text(target.broken, "Broken", "old") + changes_text(target.fixed, "Fixed", "new");
  return text + fmt::format("{} broken, {} fixed, {} unchanged.\n\n", target.broken.size(),
                            target.fixed.size(), target.unchanged);
}

Json changes_json(const std::vector<ChangedFinding>& findings) {
  Json list = Json::array();
  for (const ChangedFinding& finding : findings)
    list.push_back({{"confirmed", !finding.in_other_run.empty()},
                    {"lost", finding.is_loss},
                    {"in_other_run", counts_json(finding.in_other_run)},
                    {"id", finding.id},
                    {"outcome", name_of(finding.outcome)},
                    {"op", finding.op},
                    {"cause", finding.cause},
                    {"case", finding.title}});
  return list;
}

}  // namespace

View view_of(const DiffReport& report) {
  std::string text;
  Json pairs = Json::array();
  for (const TargetDifference& target : report.targets) {
    text += difference_text(target);
    if (target.old_title.empty()) continue;
    pairs.push_back({{"old", target.old_title},
                     {"new", target.new_title},
                     {"old_generators", target.old_generators},
                     {"new_generators", target.new_generators},
                     {"broken", changes_json(target.broken)},
                     {"fixed", changes_json(target.fixed)},
                     {"unchanged", target.unchanged}});
  }
  return {text, json_text(json_document("opdiff-diff", kDiffVersion, {{"targets", pairs}})),
          report.passed() ? "No new fault."
                          : fmt::format("Failed: {}.", counted(report.new_faults, "new fault"))};
}

}  // namespace opdiff
