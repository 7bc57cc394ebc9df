#include "harness/report/findings_list.h"

#include "harness/findings/harm.h"
#include "harness/report/cause_line.h"
#include "harness/report/evidence.h"
#include "harness/report/finding_text.h"
#include "harness/report/text.h"

namespace opdiff {
namespace {

// With the counts of cases below them, these fill a screen of 24 lines.
constexpr size_t kLinesOfFindings = 11;
constexpr size_t kLinesOfDetails = 4;
constexpr size_t kMostChangesListed = 6;

using FindingList = std::vector<const Finding*>;

std::string title_line(const Finding& finding, const TargetReport& target) {
  return finding_line(name_of(finding.outcome),
                      (finding.sighting.is_known ? "(known) " : "") + join(finding.families, ", "),
                      cause_text(finding, target.target));
}

std::string detail_lines(const Finding& finding, const TargetReport& target, const RunReport& run) {
  std::string text;
  if (!finding.trial.execution.failure) text += detail_line(evidence_of(finding.trial));
  if (const Strings symptoms = other_symptoms(finding); !symptoms.empty())
    text += detail_line("Also: " + join(symptoms, "; "));
  return text + detail_line(replay_command(finding, target, run)) +
         detail_line(folder_of(finding, target.target, run).string());
}

std::string every_finding(const TargetReport& target, const RunReport& run) {
  Strings texts;
  for (const Finding& finding : target.results.findings)
    texts.push_back(title_line(finding, target) +
                    (finding.sighting.is_known ? "" : detail_lines(finding, target, run)));
  return "\nFindings, one for each cause\n" + join(texts, "\n");
}

// The findings that a summary lists, and the numbers of the others.
struct SortedFindings {
  FindingList realistic;
  FindingList corners;
  std::map<Outcome, int64_t> tolerated;
  int64_t known = 0;
};

SortedFindings sorted_for_summary(const Results& results, const std::set<Outcome>& failing) {
  SortedFindings sorted;
  for (const Finding& finding : results.findings) {
    if (finding.sighting.is_known) {
      ++sorted.known;
    } else if (finding.outcome > Outcome::kImprecise && !failing.contains(finding.outcome)) {
      ++sorted.tolerated[finding.outcome];
    } else {
      (can_hit_real_models(finding) ? sorted.realistic : sorted.corners).push_back(&finding);
    }
  }
  return sorted;
}

std::string counts_of_the_rest(const SortedFindings& sorted, int64_t realistic, int64_t corners) {
  Strings parts;
  const auto add = [&](int64_t count, std::string_view noun, std::string_view rest = "") {
    if (count > 0) parts.push_back(counted(count, noun) + std::string(rest));
  };
  add(realistic, "more fault", " that models can hit");
  add(corners, "fault", " in corners");
  for (const auto& [outcome, count] : sorted.tolerated) {
    add(count, outcome == Outcome::kDisputed   ? "disputed reading"
               : outcome == Outcome::kFallback ? "fallback"
                                               : "refusal");
  }
  add(sorted.known, "known finding");
  return parts.empty() ? "" : fmt::format("\nNot shown: {}. --all lists them.\n", list_text(parts));
}

std::string one_screen(const TargetReport& target, const RunReport& run) {
  const SortedFindings sorted = sorted_for_summary(target.results, run.failing);
  // The worst finding has its details, and then every title comes before any other details. Corners
  // get only the lines that are left.
  size_t room = kLinesOfFindings - kLinesOfDetails;
  const size_t realistic = std::min(sorted.realistic.size(), room);
  const bool has_room_for_corners = realistic + sorted.corners.size() + 2 <= room;
  const size_t corners =
      realistic == 0 || has_room_for_corners ? std::min(sorted.corners.size(), room) : 0;
  room = kLinesOfFindings - realistic - corners - (realistic > 0 && corners > 0 ? 2 : 0);
  const auto section = [&](std::string_view heading, const FindingList& findings, size_t count) {
    std::string text = count == 0 ? "" : fmt::format("\n{}\n", heading);
    for (const Finding* finding : std::span(findings).first(count)) {
      const std::string details = detail_lines(*finding, target, run);
      const auto lines = static_cast<size_t>(std::ranges::count(details, '\n'));
      text += title_line(*finding, target) + (lines <= room ? details : "");
      room = lines <= room ? room - lines : 0;
    }
    return text;
  };
  std::string text = section("Findings that exported models can hit", sorted.realistic, realistic);
  text += section("Findings in corners that exporters do not write", sorted.corners, corners);
  return text + counts_of_the_rest(sorted,
                                   static_cast<int64_t>(sorted.realistic.size() - realistic),
                                   static_cast<int64_t>(sorted.corners.size() - corners));
}

std::string loss_text(const Loss& loss, const TargetReport& target) {
  const Results& results = target.results;
  const std::string change = loss.before == loss.now ? "a known fault gives other values"
                             : loss.before == Outcome::kDisputed
                                 ? fmt::format("was disputed, now {}", name_of(loss.now))
                                 : fmt::format("worked, now {}", name_of(loss.now));
  if (loss.entry < 0) return printable_line(fmt::format("  {}: {}", change, loss.line));
  return title_line(results.findings[results.finding_with(loss.entry)], target) +
         detail_line(fmt::format("{}: {}", change, loss.line));
}

// Under a heading, as many of the texts as a screen has room for.
std::string first_few(std::string_view heading, Strings texts, bool lists_all) {
  const size_t count = texts.size();
  if (!lists_all && count > kMostChangesListed) {
    texts.resize(kMostChangesListed);
    texts.push_back(fmt::format("  and {} more\n", count - kMostChangesListed));
  }
  return count == 0 ? "" : fmt::format("\n{}\n{}", heading, join(texts, ""));
}

}  // namespace

std::string findings_text(const TargetReport& target, const RunReport& run) {
  if (target.results.findings.empty()) return "";
  return run.command == Command::kRun || run.lists_all ? every_finding(target, run)
                                                       : one_screen(target, run);
}

std::string baseline_changes_text(const TargetReport& target, const RunReport& run) {
  Strings lost;
  for (const Loss& loss : target.results.losses) lost.push_back(loss_text(loss, target));
  Strings gone;
  for (const auto& [id, words] : target.results.gone)
    gone.push_back(printable_line(fmt::format("  {} {}", id, words)));
  return first_few("Lost: these cases no longer give what they gave in the baseline", lost,
                   run.lists_all) +
         first_few("Gone: these are in the baseline, and no longer show", gone, run.lists_all);
}

}  // namespace opdiff
