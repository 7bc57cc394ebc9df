#include "harness/report/check_views.h"

#include "harness/report/finding_text.h"
#include "harness/report/terminal.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr int kCheckVersion = 1;
constexpr size_t kMostPlacesListed = 8;

std::string sharing_text(const CheckReport& report, const ModelFinding& each) {
  const std::string folder = folder_of(each.finding, report.target.target, report.run).string();
  switch (each.sharing) {
    case ModelFinding::Sharing::kSynthetic:
      return fmt::format("A reproducer with nothing of yours {}: {}",
                         each.finding.repeats_alone ? "fails too" : "failed once", folder);
    case ModelFinding::Sharing::kNeedsRealValues:
      return report.keeps_weights
                 ? "It needs your real values, so this reproducer HOLDS THEM: " + folder
                 : "It needs your real values, so there is no reproducer. --keep-weights writes "
                   "one with them.";
    default:
      return "There is no reproducer: these nodes, written afresh, do not fail in that way.";
  }
}

std::string model_findings_text(const CheckReport& report) {
  std::string text;
  const auto add_line = [&](const std::string& line) {
    text += fmt::format("{:12}{}\n", "", printable(line));
  };
  for (const ModelFinding& each : report.findings) {
    text += "\n" +
            printable(fmt::format("  {:<9} {}: {}", name_of(each.finding.outcome),
                                  each.finding.trial.family(),
                                  cause_text(each.finding, report.target.target))) +
            "\n";
    for (size_t k = 0; k < std::min(each.places.size(), kMostPlacesListed); ++k) {
      const Problem& problem = *each.places[k];
      add_line(fmt::format("in {}{}",
                           problem.titles.size() > kMostPlacesListed
                               ? counted(std::ssize(problem.titles), "node")
                               : join(problem.titles, " with "),
                           problem.needs_neighbours ? "; each is right alone" : ""));
    }
    if (each.places.size() > kMostPlacesListed)
      add_line(fmt::format("and in {} more places", each.places.size() - kMostPlacesListed));
    if (!each.places[0]->trial.deviations.empty())
      add_line(Finding{each.places[0]->trial, ""}.evidence());
    add_line(sharing_text(report, each));
  }
  return text;
}

// A diagnosis may have found a node's wrong values imprecise or disputed.
std::string final_outcome(const CheckReport& report, const NodeVerdict& verdict) {
  for (const ModelFinding& each : report.findings) {
    const auto names_it = [&](const Problem* problem) {
      return contains(problem->titles, verdict.title);
    };
    if (std::ranges::any_of(each.places, names_it))
      return std::string(name_of(each.finding.outcome));
  }
  return verdict.outcome ? std::string(name_of(*verdict.outcome)) : "unjudged";
}

std::map<std::string, int64_t> node_counts(const CheckReport& report) {
  std::map<std::string, int64_t> counts;
  for (const NodeVerdict& verdict : report.survey.verdicts)
    ++counts[final_outcome(report, verdict)];
  return counts;
}

std::string whole_text(const Survey& survey) {
  if (survey.failure) return std::string(name_of(outcome_of(*survey.failure)));
  return survey.whole ? std::string(name_of(*survey.whole)) : "ran";
}

}  // namespace

std::string check_text(const CheckReport& report) {
  const Survey& survey = report.survey;
  std::string text =
      printable(fmt::format("== {} {}", report.target.target.text, report.target.version)) + "\n";
  text += basis_note(report.target.target);
  const auto add_line = [&](const std::string& line) { text += printable(line) + "\n"; };
  if (!report.generated_inputs.empty())
    add_line("Generated inputs: " + join(report.generated_inputs, ", "));
  add_line(fmt::format(
      "The whole model: {}{}.", whole_text(survey),
      survey.failure || survey.whole ? "" : ", but the reference cannot judge it as a whole"));
  text += model_findings_text(report) + "\n";
  Strings parts;
  for (const auto& [outcome, count] : node_counts(report))
    parts.push_back(fmt::format("{} {}", count, outcome));
  add_line(parts.empty()
               ? "It has no LSTM, GRU, RNN, Slice, Transpose or Resize."
               : fmt::format("{} under test, alone and with neighbours, in {}: {}.",
                             counted(std::ssize(survey.verdicts), "node"),
                             counted(survey.distinct_pieces, "distinct piece"), join(parts, ", ")));
  std::map<std::string, Strings> by_reason;
  for (const NodeVerdict& verdict : survey.verdicts) {
    const std::string outcome = final_outcome(report, verdict);
    if (outcome == "unjudged") by_reason[verdict.note].push_back(verdict.title);
    if (outcome == "inconclusive")
      by_reason["its bound is too wide to tell"].push_back(verdict.title);
  }
  for (const auto& [reason, titles] : by_reason)
    add_line(fmt::format("  Not judged: {}{}: {}", titles[0],
                         titles.size() > 1 ? fmt::format(" and {} more", titles.size() - 1) : "",
                         reason));
  parts.clear();
  for (const auto& [op, count] : survey.other_operators)
    parts.push_back(fmt::format("{} {}", count, op));
  if (!parts.empty())
    add_line("The values of these other nodes were not judged: " + join(parts, ", ") + ".");
  for (const std::string& note : survey.notes) add_line(note);
  return text;
}

Json check_json(const CheckReport& report) {
  const Survey& survey = report.survey;
  // A failing place without a node under test is a case too.
  std::map<std::string, int64_t> counts = node_counts(report);
  size_t cases = survey.verdicts.size();
  for (const ModelFinding& each : report.findings) {
    for (const Problem* problem : each.places) {
      const auto is_in_it = [&](const NodeVerdict& verdict) {
        return contains(problem->titles, verdict.title);
      };
      if (std::ranges::any_of(survey.verdicts, is_in_it)) continue;
      ++counts[std::string(name_of(each.finding.outcome))];
      ++cases;
    }
  }
  Json json{{"format", "opdiff-check"},
            {"version", kCheckVersion},
            {"opdiff", OPDIFF_VERSION},
            {"target", report.target.target.text},
            {"backend_version", report.target.version},
            {"basis", report.target.target.basis()},
            {"cases", cases},
            {"seconds", report.elapsed.count()},
            {"counts", counts},
            {"whole_model", whole_text(survey)},
            {"partitions", survey.placement.partitions()},
            {"generated_inputs", report.generated_inputs},
            {"distinct_pieces", survey.distinct_pieces},
            {"findings", Json::array()},
            {"nodes", Json::array()},
            {"other_operators", survey.other_operators},
            {"notes", survey.notes}};
  for (const ModelFinding& each : report.findings) {
    constexpr std::array<std::string_view, 3> kSharing{"synthetic", "needs_real_values", "none"};
    Json& entry =
        json["findings"].emplace_back(finding_json(each.finding, report.target, report.run));
    if (!report.has_folder(each)) entry["path"] = nullptr;
    entry["reproducer"] = kSharing.at(static_cast<size_t>(each.sharing));
    for (const Problem* problem : each.places) entry["places"].push_back(problem->titles);
  }
  for (const NodeVerdict& verdict : survey.verdicts)
    json["nodes"].push_back({{"node", verdict.title},
                             {"outcome", final_outcome(report, verdict)},
                             {"note", verdict.note}});
  return json;
}

}  // namespace opdiff
