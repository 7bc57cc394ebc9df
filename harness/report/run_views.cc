#include "harness/report/run_views.h"

#include <algorithm>

#include "harness/report/feature_table.h"
#include "harness/report/finding_text.h"
#include "harness/report/findings_list.h"
#include "harness/report/json.h"
#include "harness/report/profile_text.h"

namespace opdiff {
namespace {

constexpr size_t kWidth = 100;

// What each Outcome means, in the order of the enum, for a reader who has not seen the manual.
constexpr std::array<std::string_view, kOutcomeNames.size()> kMeanings{
    "within the rounding that a correct backend may have",
    "wrong values, shape or type",
    "the backend's process died",
    "the backend hung",
    "right logic, in a coarser precision than declared",
    "another reading of an unclear part of the specification",
    "ran somewhere other than the device asked for",
    "a clean error for a valid model",
    "too sensitive to rounding to judge, or no outputs came back",
    "taken by a target that computes nothing, so no value was judged"};

std::string wrapped(const std::string& head, const Strings& items) {
  std::string text = head;
  size_t column = head.size();
  for (size_t i = 0; i < items.size(); ++i) {
    const std::string item = items[i] + (i + 1 < items.size() ? "," : "");
    if (i > 0 && column + item.size() >= kWidth) {
      text += "\n" + std::string(head.size(), ' ');
      column = head.size();
    }
    text += " " + item;
    column += item.size() + 1;
  }
  return text + "\n";
}

std::string features_text(const Results& results, const Features& all) {
  std::string text = "\nBy feature: what passed, and what the smallest failing cases need\n";
  std::string before;
  const auto rows = feature_table(results);
  size_t width = 10;
  for (const FeatureRow& row : rows) width = std::max(width, row.family.size() + 1);
  for (const FeatureRow& row : rows) {
    text += wrapped(
        fmt::format("  {:<{}}{:<10}", row.family == before ? "" : row.family, width, row.verdict),
        row.features);
    before = row.family;
  }
  const size_t features = all.size();
  if (features == 0) return text;
  return text + fmt::format(
                    "  {} of {} features changed the result of a judged case, and {} of the {} "
                    "pairs drawn.\n",
                    features - untested_features(results.coverage, all).size(), features,
                    results.coverage.tested_pairs.size(), results.coverage.pair_draws.size());
}

std::string verdicts_text(const Results& results) {
  std::string text = "\n";
  for (const auto& [number, verdict] : results.verdicts) {
    text += fmt::format("  {:<12} {}{}\n", name_of(verdict.outcome), printable(verdict.title),
                        verdict.bit_exact ? "  (bit-exact)" : "");
    if (!verdict.placement.empty()) text += fmt::format("{:15}{}\n", "", verdict.placement);
    if (!verdict.limitation.empty())
      text += fmt::format("{:15}{}\n", "", printable(verdict.limitation));
  }
  return text;
}

std::string limitations_text(const Results& results) {
  std::string text;
  for (const auto& [reason, count] : results.limitations)
    text += fmt::format("  {:>8} {}\n", count, printable(reason));
  return text.empty() ? "" : "\nNot judged, and not held against the backend\n" + text;
}

std::string counts_text(const Results& results) {
  std::string text = fmt::format("\n{} in {:.1f} s\n", counted(results.counts().total(), "case"),
                                 results.elapsed.count());
  for (const auto& [outcome, count] : results.counts()) {
    text += fmt::format(
        "  {:>8} {:<13} {}{}\n", count, name_of(outcome),
        kMeanings.at(static_cast<size_t>(outcome)),
        outcome == Outcome::kPass ? fmt::format("; {} bit-exact", results.bit_exact) : "");
  }
  if (results.undiagnosed.total() > 0)
    text += fmt::format("  {} failed in a way that there was no time to diagnose.\n",
                        counted(results.undiagnosed.total(), "case"));
  if (results.replaced > 0)
    text += fmt::format("  {} ran without the trigger of a known failure.\n",
                        counted(results.replaced, "case"));
  return text;
}

std::string summary_text(const RunReport& run) {
  std::string text;
  for (const TargetReport& target : run.targets) {
    text += printable(trimmed(fmt::format("== {} {}", target.target.text, target.version)));
    text += run.seed ? fmt::format(", seed {}\n", *run.seed) : "\n";
    text += basis_note(target.target);
    if (run.command == Command::kRun) text += verdicts_text(target.results);
    text += findings_text(target, run) + baseline_changes_text(target, run);
    if (run.seed && run.shows_features)
      text += features_text(target.results, all_features(run.families, target.target.format()));
    if (const Strings lines = profile_lines(target.results.profiles); !lines.empty())
      text += fmt::format("\nInteger arithmetic\n  {}\n", join(lines, "\n  "));
    if (run.command != Command::kRun) text += limitations_text(target.results);
    text += counts_text(target.results) + "\n";
  }
  return text;
}

std::string reason_text(const ReasonToFail& reason, const RunReport& run) {
  using enum ReasonToFail::Kind;
  if (reason.kind == kNothingJudged)
    return reason.family.empty() ? "no judged case" : "no judged case of " + reason.family;
  if (reason.kind == kCasesWithoutFinding)
    return fmt::format("undiagnosed {} cases", name_of(reason.outcome));
  if (reason.kind == kLostCases)
    return fmt::format("lost {} of the baseline", counted(reason.count, "case"));
  return counted(reason.count, fmt::format("{}{} finding", run.has_baseline ? "new " : "",
                                           name_of(reason.outcome)));
}

std::string failure_text(const RunReport& run) {
  Strings by_target;
  for (const TargetReport& target : run.targets) {
    Strings reasons;
    for (const ReasonToFail& reason : target.reasons_to_fail)
      reasons.push_back(reason_text(reason, run));
    if (!reasons.empty())
      by_target.push_back(fmt::format("{} has {}", target.target.text, join(reasons, ", ")));
  }
  return "Failed: " + join(by_target, "; ");
}

// "Passed" is only for cases whose values were judged.
std::string verdict_without_faults(const RunReport& run) {
  Counts counts;
  for (const TargetReport& target : run.targets) counts.add(target.results.counts());
  const int64_t inconclusive = counts.of(Outcome::kInconclusive);
  if (counts.judged() == 0) return "Accepted. No value was computed";
  if (inconclusive == 0) return "Passed";
  // A campaign can afford some inconclusive cases, but every case that the user gave matters.
  return run.seed
             ? fmt::format("Passed, apart from {}", counted(inconclusive, "inconclusive case"))
             : fmt::format("Incomplete: {} of {} cases judged", counts.judged(), counts.total());
}

}  // namespace

View view_of(const RunReport& run) {
  const std::string verdict = run.interrupted ? "Interrupted"
                              : run.passed()  ? verdict_without_faults(run)
                                              : failure_text(run);
  return {summary_text(run), json_text(run_json(run)),
          printable(fmt::format("{}. Details are in {}", verdict, run.results_file().string()))};
}

}  // namespace opdiff
