#include "harness/report/check/check_results.h"

#include "harness/report/check/data_set_views.h"
#include "harness/report/embedded.h"
#include "harness/report/finding_text.h"
#include "harness/report/matrix/matrix_files.h"
#include "reference_ops/core/text.h"
#include "targets/platform/posix_shell.h"

namespace opdiff {
namespace {

constexpr std::string_view kChecksFormat = "opdiff-checks";
constexpr int kChecksVersion = 1;
// A fault of precision makes every layer wrong, and the maps of all would fill many megabytes.
constexpr int kMostLayersWithMaps = 100;

// JSON has no infinity, so that becomes null.
double with_three_digits(double value) {
  return std::strtod(fmt::format("{:.3g}", value).c_str(), nullptr);
}

Json layer_error_json(const LayerError& error, bool has_maps) {
  Json json{{"tensor", error.form.describe()},
            {"share", with_three_digits(error.share)},
            {"error", with_three_digits(error.error)},
            {"allowance", with_three_digits(error.allowance)}};
  if (error.wrong_elements == 0) return json;
  json.update({{"index", unflatten(error.position, error.form.shape())},
               {"wrong", error.wrong_elements},
               {"elements", error.form.size()},
               {"largest", with_three_digits(error.largest_wrong_error)}});
  const auto side_json = [&](const ErrorMap::Side& side) {
    return Json{{"axis", side.axis < 0 ? Json() : Json(side.axis)},
                {"length", side.axis < 0 ? 1 : error.form.shape()[side.axis]},
                {"block", side.block}};
  };
  for (const ErrorMap& map : has_maps ? std::span(error.maps) : std::span<const ErrorMap>()) {
    json["maps"].push_back({{"rows", side_json(map.rows)},
                            {"columns", side_json(map.columns)},
                            {"levels", map.levels}});
  }
  return json;
}

// The fields `layers` and `first_wrong`.
Json layer_fields(const CheckReport& report) {
  std::map<std::string, size_t> finding_of;
  std::set<std::string> ends_of_wrong_places;  // these have the error of their place
  for (size_t k = 0; k < report.findings.size(); ++k) {
    const Outcome outcome = report.findings[k].finding.outcome;
    for (const Problem* problem : report.findings[k].places) {
      for (const std::string& title : problem->titles) finding_of.emplace(title, k);
      if (!problem->titles.empty() &&
          (outcome == Outcome::kMismatch || outcome == Outcome::kImprecise))
        ends_of_wrong_places.insert(problem->titles.back());
    }
  }
  Json layers = Json::array();
  Json first_wrong;
  int with_maps = 0;
  for (const NodeVerdict& verdict : report.model_check->verdicts) {
    if (!verdict.ran) continue;
    if (first_wrong.is_null() && ends_of_wrong_places.contains(verdict.title))
      first_wrong = layers.size();
    constexpr std::array<std::string_view, 3> kStates{"unverified", "compared", "verified"};
    Json layer{{"node", verdict.title},
               {"op", verdict.op},
               {"state", kStates.at(static_cast<size_t>(verdict.assurance))}};
    bool is_on_cpu = verdict.is_on_cpu;
    if (const auto found = finding_of.find(verdict.title); found != finding_of.end()) {
      const Outcome outcome = report.findings[found->second].finding.outcome;
      layer.update({{"state", name_of(outcome)}, {"finding", found->second}});
      // Without a delegate's list, a target tells only that some nodes fall back.
      is_on_cpu = is_on_cpu ||
                  (outcome == Outcome::kFallback && report.model_check->placement.nodes.empty());
    } else if (verdict.assurance != Assurance::kVerified) {
      layer["note"] = verdict.note;
    }
    if (is_on_cpu) layer["on_cpu"] = true;
    if (const SharedLayerError& error = verdict.error) {
      with_maps += error->maps.empty() ? 0 : 1;
      layer["error"] = layer_error_json(*error, with_maps <= kMostLayersWithMaps);
    }
    layers.push_back(std::move(layer));
  }
  return {{"first_wrong", std::move(first_wrong)}, {"layers", std::move(layers)}};
}

// The worst verdict stands for all.
Json checks_document(Json checks) {
  std::string verdict = "passed";
  for (const Json& check : checks) {
    if (verdict != "failed" && check.at("verdict") != "passed") verdict = check.at("verdict");
  }
  return json_document(
      kChecksFormat, kChecksVersion,
      {{"opdiff", OPDIFF_VERSION}, {"verdict", verdict}, {"checks", std::move(checks)}});
}

// The page draws what it is given, so a damaged file is refused here, where the error can name it.
void require_drawable(const Json& check) {
  for (const char* key : {"model", "target", "backend_version", "verdict", "conclusion"})
    OPDIFF_REQUIRE(check.at(key).is_string(), "its `{}` is no text", key);
  for (const char* key : {"summary", "findings", "layers"})
    OPDIFF_REQUIRE(check.at(key).is_array(), "its `{}` is no list", key);
  for (const Json& layer : check.at("layers"))
    OPDIFF_REQUIRE(layer.at("node").is_string() && layer.at("state").is_string(),
                   "a layer has no name or state");
}

Json read_checks(const Path& file) {
  try {
    Json stored = Json::parse(read_file(file));
    OPDIFF_REQUIRE(stored.at("format") == kChecksFormat, "it does not hold the results of `check`");
    OPDIFF_REQUIRE(stored.at("version") == kChecksVersion,
                   "it is of version {}, and this opdiff reads version {}",
                   stored.at("version").dump(), kChecksVersion);
    for (const Json& check : stored.at("checks")) {
      OPDIFF_REQUIRE(check.contains("layers"), "it has no layers; give the {} that `check` wrote",
                     kCheckResultsName);
      require_drawable(check);
    }
    return std::move(stored["checks"]);
  } catch (const Json::exception& error) {
    fail("it is damaged: {}", error.what());
  }
}

}  // namespace

View view_of(const CheckReports& checks) {
  const bool has_several = checks.reports.size() > 1;
  View all;
  Json listed = Json::array();
  Strings conclusions;
  for (const CheckReport& report : checks.reports) {
    View view = view_of(report);
    all.text += view.text + (has_several ? "\n" : "");
    if (has_several) listed.push_back(check_json(report));
    all.json = std::move(view.json);
    conclusions.push_back((has_several ? printable(report.target.target.text) + ": " : "") +
                          view.conclusion);
  }
  const auto has_findings = [](const CheckReport& report) { return !report.findings.empty(); };
  if (!checks.results_file.empty() &&
      (has_several || std::ranges::any_of(checks.reports, has_findings))) {
    all.text +=
        printable_line(fmt::format("To plot each layer's error: opdiff report {} -o check.html",
                                   shell_word(checks.results_file.string())));
  }
  if (has_several) {
    all.json = json_text(checks_document(std::move(listed)));
    const auto count_of = [&](ModelVerdict::Kind kind) {
      return std::ranges::count_if(
          checks.reports, [&](const CheckReport& each) { return each.verdict.kind() == kind; });
    };
    const int64_t failed = count_of(ModelVerdict::Kind::kFailed);
    const int64_t incomplete = count_of(ModelVerdict::Kind::kIncomplete);
    const size_t count = checks.reports.size();
    conclusions.push_back(failed > 0 ? fmt::format("Failed on {} of {} targets.", failed, count)
                          : incomplete > 0
                              ? fmt::format("Incomplete on {} of {} targets.", incomplete, count)
                              : "Passed.");
  }
  all.conclusion = join(conclusions, "\n");
  return all;
}

void write_check_results(const CheckReports& checks, const Path& file) {
  Json listed = Json::array();
  for (const CheckReport& report : checks.reports) {
    Json& check = listed.emplace_back(check_json(report));
    Strings summary = split(
        basis_note(report.target.target) + data_sets_text(report) + parties_text(report), '\n');
    std::erase(summary, "");
    check.update({{"model", checks.model},
                  {"conclusion", verdict_text(report.verdict)},
                  {"summary", summary}});
    check.update(layer_fields(report));
  }
  write_file(file, json_text(checks_document(std::move(listed)), -1));
}

bool holds_check_results(const Path& file) {
  constexpr uintmax_t kLengthOfHead = 64;
  return file.filename() == kCheckResultsName ||
         read_file_part(file, 0, std::min(kLengthOfHead, size_of_file(file))).find(kChecksFormat) !=
             std::string::npos;
}

MatrixReport write_check_pages(const std::set<Path>& results, const Strings& files) {
  const auto suffix_of = [](const Path& file) { return lower_case(file.extension().string()); };
  for (const std::string& file : files) {
    OPDIFF_REQUIRE(is_one_of(suffix_of(file), {".html", ".htm", ".json"}),
                   "for the results of `check`, -o must end in .html or .json, but is {}", file);
    OPDIFF_REQUIRE(
        Path(file).filename() != kCheckResultsName && Path(file).filename() != "results.json",
        "-o must not replace a run's {}", Path(file).filename().string());
  }
  Json checks = Json::array();
  int64_t findings = 0;
  for (const Path& file : results) {
    for (Json& check : within(file.string(), [&] { return read_checks(file); })) {
      findings += std::ssize(check.at("findings"));
      checks.push_back(std::move(check));
    }
  }
  const int64_t targets = std::ssize(checks);
  const Json document = checks_document(std::move(checks));
  const std::string json = json_text(document, -1);
  for (const std::string& file : files)
    write_file(file,
               suffix_of(file) == ".json" ? json : filled_page("report/check/page.html", json));
  return {files, json + "\n", targets, findings, {}};
}

}  // namespace opdiff
