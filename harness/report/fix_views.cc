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

Json steps_json(const std::vector<FixResult::Step>& steps) {
  Json list = Json::array();
  for (const FixResult::Step& step : steps)
    list.push_back({{"nodes", step.nodes},
                    {"outcome", name_of(step.finding->outcome)},
                    {"cause", cause_line(*step.finding)},
                    {"rewrites", step.rewrites},
                    {"tried", step.tried}});
  return list;
}

std::string fix_text(const FixResult& result) {
  Strings lines;
  for (const auto* steps : {&result.done, &result.left}) {
    for (const FixResult::Step& step : *steps) {
      lines.push_back(fmt::format("{} {}: {}: {}", step.rewrites.empty() ? "NOT FIXED" : "Fixed",
                                  join(step.nodes, " with "), name_of(step.finding->outcome),
                                  cause_line(*step.finding)));
      if (!step.rewrites.empty()) {
        lines.push_back("    by: " + join(step.rewrites, ", then "));
        continue;
      }
      for (const std::string& attempt : step.tried) lines.push_back("    " + attempt);
      if (step.tried.empty()) lines.emplace_back("    opdiff has no rewrite for these operators.");
    }
  }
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
  const std::string verdict =
      !result.left.empty()
          ? fmt::format("Failed: {} left.", counted(std::ssize(result.left), "problem"))
      : result.verdict.kind() == ModelVerdict::Kind::kPassed ? "Nothing fails on the target."
                                                             : verdict_text(result.verdict);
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
                             {"basis", name_of(report.target.basis())}});
  json.update(verdict_fields(result.verdict));
  return {basis_note(report.target) + fix_text(result), json_text(json), fix_conclusion(report)};
}

}  // namespace opdiff
