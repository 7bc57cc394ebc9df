#include "harness/report/bench_views.h"

#include "bench/layers.h"
#include "harness/report/bench_text.h"
#include "harness/report/json.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

constexpr int kBenchJsonVersion = 1;

View bench_view(const Json& fields, const std::string& conclusion, const std::string& text = "") {
  return {text, json_text(json_document("opdiff-bench", kBenchJsonVersion, fields)),
          printable(conclusion)};
}

std::string figures_text(const Measurement& measurement) {
  if (measurement.is_flagged()) return "NOT TIMED, " + outcome_text(measurement);
  std::string text;
  for (const Metric metric : kMetrics) {
    const std::vector<double> values = measurement.values(metric);
    if (!values.empty())
      text += fmt::format("{} {:<9} ", name_of(metric), figure_text(metric, median(values)));
  }
  if (const auto ratios = measurement.values(Metric::kMedian, true); !ratios.empty())
    text += fmt::format("x{:.3f} of control  ", median(ratios));
  return text + outcome_text(measurement);
}

Json measurement_json(const Measurement& measurement) {
  Json json{{"case", measurement.name},
            {"outcome", measurement.outcome},
            {"note", measurement.note},
            {"flagged", measurement.is_flagged()},
            {"processes", measurement.processes.size()}};
  for (const Metric metric : kMetrics) {
    const std::vector<double> values = measurement.values(metric);
    if (!values.empty()) json[std::string(name_of(metric))] = median(values);
    const std::vector<double> ratios = measurement.values(metric, true);
    if (!ratios.empty()) json["to_control"][std::string(name_of(metric))] = median(ratios);
  }
  if (!measurement.control.empty()) json["control"] = measurement.control;
  return json;
}

Json ratio_json(const Ratio& ratio) {
  return {{"old", ratio.old_value},
          {"new", ratio.new_value},
          {"ratio", ratio.ratio},
          {"low", ratio.low},
          {"high", ratio.high},
          {"change", name_of(ratio.change)},
          {"relative_to_control", ratio.is_relative}};
}

Json layers_json(const Measurement& before, const Measurement& after, const Ratio& median) {
  Json list = Json::array();
  for (const SlowerLayer& layer : slower_layers(before, after, median)) {
    list.push_back({{"layer", layer.name},
                    {"old", layer.old_seconds},
                    {"new", layer.new_seconds},
                    {"share", layer.share}});
  }
  return list;
}

Json bench_runs_json(const std::vector<BenchRun>& runs) {
  Json list = Json::array();
  for (const BenchRun& run : runs) {
    Json& json = list.emplace_back(Json{{"machine", run.machine},
                                        {"target", run.target},
                                        {"backend_version", run.version},
                                        {"label", run.label},
                                        {"time", run.time},
                                        {"results", Json::array()}});
    for (const Measurement& measurement : run.measurements)
      json["results"].push_back(measurement_json(measurement));
  }
  return list;
}

std::string contrast_text(const Contrast& contrast) {
  std::string text = printable_line(contrast.after.name);
  for (const auto& [metric, ratio] : contrast.ratios)
    text += "    " + ratio_text(metric, ratio) + "\n";
  for (const std::string& remark : remarks_on(contrast)) text += "    " + remark + "\n";
  return text;
}

std::string series_text(const Series& series) {
  std::string text = printable_line(fmt::format("{}, on {} ({})", series.points[0].name,
                                                series.runs[0].target, series.runs[0].machine));
  std::string control;
  for (size_t k = 0; k < series.points.size(); ++k) {
    for (const auto& [metric, steps] : series.steps) {
      if (!steps.contains(k)) continue;
      text += "  changed here: " + ratio_text(metric, steps.at(k)) + "\n";
      if (metric != Metric::kMedian) continue;
      for (const std::string& sentence :
           layer_sentences(series.timed_before(k), series.points[k], steps.at(k)))
        text += "                " + sentence + "\n";
    }
    if (const std::string& now = series.points[k].control;
        !series.points[k].is_flagged() && now != std::exchange(control, now))
      text += printable_line("  control: " + (now.empty() ? "none" : now));
    text +=
        printable(fmt::format("    {:<20} {:<9} ", series.runs[k].label, series.runs[k].version)) +
        figures_text(series.points[k]) + "\n";
  }
  return text;
}

}  // namespace

Json contrast_json(const Contrast& contrast) {
  Json json{{"case", contrast.after.name},
            {"regressed", contrast.regressed()},
            {"rerun", contrast.rerun},
            {"old", measurement_json(contrast.before)},
            {"new", measurement_json(contrast.after)},
            {"ratios", Json::object()}};
  for (const auto& [metric, ratio] : contrast.ratios)
    json["ratios"][std::string(name_of(metric))] = ratio_json(ratio);
  if (contrast.ratios.contains(Metric::kMedian))
    json["layers"] =
        layers_json(contrast.before, contrast.after, contrast.ratios.at(Metric::kMedian));
  return json;
}

int64_t BenchTimings::count(bool (Measurement::*has)() const) const {
  int64_t found = 0;
  for (const BenchRun& run : runs) found += std::ranges::count_if(run.measurements, has);
  return found;
}

View view_of(const BenchTimings& timings) {
  const int64_t flagged = timings.count(&Measurement::is_flagged);
  const int64_t unverified = timings.count(&Measurement::is_unverified);
  const int64_t imprecise = timings.count(&Measurement::is_timed_imprecise);
  std::string verdict = flagged > 0 ? fmt::format("Failed: {} flagged. ", counted(flagged, "case"))
                        : unverified > 0
                            ? fmt::format("Incomplete: the results of {} are not verified. ",
                                          counted(unverified, "case"))
                            : "";
  if (imprecise > 0)
    verdict += fmt::format("The backend's default precision makes {} imprecise. ",
                           counted(imprecise, "case"));
  return bench_view(
      {{"label", timings.label}, {"runs", bench_runs_json(timings.runs)}},
      fmt::format("{}Stored as '{}' in {}", verdict, timings.label, timings.database));
}

std::string bench_run_text(const BenchRun& run) {
  std::string text =
      printable_line(fmt::format("== {} {}, on {}", run.target, run.version, run.machine));
  const auto has_control = [](const Measurement& each) { return !each.control.empty(); };
  if (const auto first = std::ranges::find_if(run.measurements, has_control);
      first != run.measurements.end())
    text += printable_line("== The control is " + first->control);
  for (const Measurement& measurement : run.measurements)
    text += fmt::format("{}\n    {}\n", printable(measurement.name), figures_text(measurement));
  return text;
}

int64_t BenchComparison::count(bool (*has)(const Contrast&)) const {
  return std::ranges::count_if(cases, [&](const auto& each) {
    const Contrast* contrast = std::get_if<Contrast>(&each);
    return contrast && has(*contrast);
  });
}

int64_t BenchComparison::regressions() const {
  return count([](const Contrast& contrast) { return contrast.regressed(); });
}

bool BenchComparison::passed() const {
  return regressions() == 0 &&
         count([](const Contrast& contrast) { return !contrast.ratios.empty(); }) > 0;
}

View view_of(const BenchComparison& comparison) {
  Json json{{"old", comparison.old_title},       {"new", comparison.new_title},
            {"threshold", comparison.threshold}, {"results", Json::array()},
            {"left_out", Json::array()},         {"regressions", comparison.regressions()}};
  for (const auto& each : comparison.cases) {
    if (const auto* unpaired = std::get_if<BenchComparison::Unpaired>(&each)) {
      json["left_out"].push_back(
          {{"case", unpaired->name}, {"reason", unpaired_reason(*unpaired)}});
    } else {
      json["results"].push_back(contrast_json(std::get<Contrast>(each)));
    }
  }
  return bench_view(json, comparison_conclusion(comparison));
}

std::string latest_text(const BenchComparison& comparison) {
  if (comparison.cases.empty())
    return printable_line(
        fmt::format("== From {} to {}", comparison.old_title, comparison.new_title));
  if (const auto* unpaired = std::get_if<BenchComparison::Unpaired>(&comparison.cases.back()))
    return fmt::format("{}\n    {}\n", printable(unpaired->name), unpaired_reason(*unpaired));
  return contrast_text(std::get<Contrast>(comparison.cases.back()));
}

const Measurement& Series::timed_before(size_t place) const {
  size_t k = place - 1;
  while (k > 0 && points[k].is_flagged()) --k;
  return points[k];
}

View view_of(const std::vector<Series>& history) {
  std::string text;
  Json listed = Json::array();
  int64_t changes = 0;
  for (const Series& series : history) {
    for (const auto& steps : series.steps) changes += std::ssize(steps.second);
    listed.push_back(series_json(series));
    text += series_text(series) + "\n";
  }
  return bench_view({{"series", listed}},
                    fmt::format("{} series, with {}.", history.size(), counted(changes, "change")),
                    text);
}

View view_of(const BenchImport& imported) {
  std::set<std::string> labels;
  for (const BenchRun& run : imported.runs) labels.insert(run.label);
  return bench_view(
      {{"runs", bench_runs_json(imported.runs)}},
      fmt::format("Stored {} as '{}' in {}", counted(std::ssize(imported.runs), "run"),
                  join(labels, "', '"), imported.database));
}

View view_of(const BenchExport& exported) {
  return bench_view({{"path", exported.file}},
                    fmt::format("Wrote {} to {}", counted(exported.runs, "run"), exported.file));
}

Json series_json(const Series& series) {
  Json json{{"machine", series.runs[0].machine},
            {"target", series.runs[0].target},
            {"case", series.points[0].name},
            {"points", Json::array()},
            {"changes", Json::array()}};
  for (size_t k = 0; k < series.points.size(); ++k) {
    const BenchRun& run = series.runs[k];
    Json& point = json["points"].emplace_back(
        Json{{"label", run.label}, {"backend_version", run.version}, {"time", run.time}});
    point.update(measurement_json(series.points[k]));
    for (const auto& [metric, steps] : series.steps) {
      if (!steps.contains(k)) continue;
      Json& change =
          json["changes"].emplace_back(Json{{"label", run.label}, {"metric", name_of(metric)}});
      change.update(ratio_json(steps.at(k)));
      if (metric == Metric::kMedian)
        change["layers"] = layers_json(series.timed_before(k), series.points[k], steps.at(k));
    }
  }
  return json;
}

}  // namespace opdiff
