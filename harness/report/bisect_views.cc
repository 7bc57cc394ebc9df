#include "harness/report/bisect_views.h"

#include "harness/report/bench_text.h"
#include "harness/report/json.h"
#include "harness/report/markdown.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

constexpr int kBisectJsonVersion = 1;
constexpr const char* kBisectionFile = "bisect.json";

std::string_view state_name(const ReleaseVerdict& verdict) {
  constexpr std::array<std::string_view, 3> kNames{"good", "bad", "skipped"};
  return kNames.at(static_cast<size_t>(verdict.state));
}

// The places from `first` up to `end`, with the oldest release first.
std::vector<size_t> oldest_first(const Bisection& bisection, size_t first, size_t end) {
  std::vector<size_t> places;
  for (size_t place = first; place < end; ++place) places.push_back(place);
  if (bisection.is_fix) std::ranges::reverse(places);
  return places;
}

Strings skipped_in_range(const Bisection& bisection) {
  Strings versions;
  for (const size_t place :
       oldest_first(bisection, bisection.range.last_good + 1, bisection.range.first_bad))
    versions.push_back(bisection.releases[place]);
  return versions;
}

std::string bisection_summary(const Bisection& bisection) {
  const std::string& good = bisection.releases[bisection.range.last_good];
  const std::string& bad = bisection.releases[bisection.range.first_bad];
  const std::string& older = bisection.is_fix ? bad : good;
  const std::string& newer = bisection.is_fix ? good : bad;
  const std::string name = bisection.metric
                               ? fmt::format("The regression in `{}`", name_of(*bisection.metric))
                               : "The fault";
  if (!bisection.passed())
    return fmt::format(
        "{} passes half of its size between {} and {}, but those two do not clearly differ. It may "
        "be spread over several releases, or the machine may be too noisy.",
        name, older, newer);
  const std::string head = name + (bisection.is_fix ? " was mended" : " began");
  const Strings skipped = skipped_in_range(bisection);
  if (skipped.empty())
    return fmt::format("{} in {} {}. The release before it, {}, {}.", head, bisection.target, newer,
                       older, bisection.is_fix ? "still has it" : "does not have it");
  return fmt::format("{} after {} {}, and no later than {}. Between them, {} had to be skipped.",
                     head, bisection.target, older, newer, list_text(skipped));
}

Json bisection_json(const Bisection& bisection) {
  Json json{{"target", bisection.target},
            {"case", bisection.test_case},
            {"last_good", bisection.releases[bisection.range.last_good]},
            {"first_bad", bisection.releases[bisection.range.first_bad]},
            {"change", bisection.is_fix ? "mended" : "broke"},
            {"skipped_between", skipped_in_range(bisection)},
            {"confirmed", bisection.passed()},
            {"summary", bisection_summary(bisection)},
            {"releases", Json::array()}};
  for (const size_t place : oldest_first(bisection, 0, bisection.releases.size())) {
    Json& release = json["releases"].emplace_back(
        Json{{"version", bisection.releases[place]}, {"state", "untried"}});
    const std::optional<ReleaseVerdict>& verdict = bisection.verdicts[place];
    if (!verdict) continue;
    release.update(
        {{"state", state_name(*verdict)}, {"outcome", verdict->outcome}, {"note", verdict->note}});
    if (verdict->ratio) release["ratio"] = *verdict->ratio;
  }
  if (bisection.step)
    json.update({{"metric", name_of(*bisection.metric)}, {"step", contrast_json(*bisection.step)}});
  return json_document("opdiff-bisect", kBisectJsonVersion, json);
}

std::string step_text(const Bisection& bisection) {
  const Contrast& step = bisection.step.value();
  std::string text =
      fmt::format("From {} to {}:\n    {}\n", bisection.releases[bisection.range.last_good],
                  bisection.releases[bisection.range.first_bad],
                  ratio_text(*bisection.metric, step.ratios.at(*bisection.metric)));
  for (const std::string& remark : remarks_on(step)) text += "    " + remark + "\n";
  return text;
}

// Empty if a damaged or older file lacks it.
std::string text_field(const Json& json, const char* key) {
  return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
}

}  // namespace

View view_of(const Bisection& bisection) {
  std::string text = printable_line(fmt::format("== {}, on {} releases of {}", bisection.test_case,
                                                bisection.releases.size(), bisection.target));
  std::string last_note;
  for (const size_t place : oldest_first(bisection, 0, bisection.releases.size())) {
    const std::optional<ReleaseVerdict>& verdict = bisection.verdicts[place];
    if (!verdict) continue;
    const bool repeats = std::exchange(last_note, verdict->note) == verdict->note;
    text += printable_line(fmt::format(
        "  {:<12} {:<8} {}{}", bisection.releases[place], state_name(*verdict),
        verdict->ratio ? fmt::format("x{:.3f}  ", *verdict->ratio) : "",
        repeats && !last_note.empty() ? verdict->outcome + ", as above" : verdict->text()));
  }
  if (bisection.step) text += step_text(bisection);
  if (!bisection.bug_report.empty())
    text +=
        printable_line(fmt::format("{} now names the releases.", bisection.bug_report.string()));
  return {text, json_text(bisection_json(bisection)), printable(bisection_summary(bisection))};
}

std::optional<BisectedFinding> finding_to_bisect(const Path& folder) {
  std::error_code absent;
  if (!std::filesystem::exists(folder / "finding.json", absent)) return std::nullopt;
  const Json finding = Json::parse(read_file(folder / "finding.json"), nullptr, false);
  return BisectedFinding{text_field(finding, "target"), text_field(finding, "outcome"),
                         text_field(finding, "cause_id")};
}

void write_bisection(const Path& folder, const Bisection& bisection) {
  write_file(folder / kBisectionFile, json_text(bisection_json(bisection)));
  write_file(folder / "report.md", with_known_releases(read_file(folder / "report.md"), folder));
}

std::string with_known_releases(std::string bug_report, const Path& folder) {
  constexpr std::string_view kHeading = "\n## Releases\n";
  std::error_code absent;
  if (!std::filesystem::exists(folder / kBisectionFile, absent)) return bug_report;
  const std::string summary =
      text_field(Json::parse(read_file(folder / kBisectionFile), nullptr, false), "summary");
  if (summary.empty()) return bug_report;
  if (const size_t old = bug_report.find(kHeading); old != std::string::npos)
    bug_report.erase(old, bug_report.find("\n## ", old + 1) - old);
  return bug_report.insert(std::min(bug_report.find("\n## "), bug_report.size()),
                           fmt::format("{}\n{}\n", kHeading, markdown_text(summary)));
}

}  // namespace opdiff
