#include "harness/report/bench_views.h"

#include "harness/report/terminal.h"

namespace opdiff {
namespace {

std::string figure_text(Metric metric, double value) {
  if (metric == Metric::kMemory) return fmt::format("{:.1f} MB", value / 1e6);
  if (value >= 0.9995) return fmt::format("{:.2f} s", value);
  if (value >= 0.9995e-3) return fmt::format("{:.3g} ms", value * 1e3);
  return value >= 0.9995e-6 ? fmt::format("{:.3g} us", value * 1e6)
                            : fmt::format("{:.3g} ns", value * 1e9);
}

std::string outcome_text(const Measurement& measurement) {
  return printable(measurement.outcome + (measurement.note.empty() ? "" : ": " + measurement.note));
}

std::string figures_text(const Measurement& measurement) {
  if (measurement.is_flagged()) return "NOT TIMED, " + outcome_text(measurement);
  std::string text;
  for (const Metric metric : kMetrics) {
    const std::vector<double> values = measurement.values(metric);
    if (!values.empty())
      text += fmt::format("{} {:<9} ", name_of(metric), figure_text(metric, median(values)));
  }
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
  }
  return json;
}

Json ratio_json(const Ratio& ratio) {
  return {{"old", ratio.old_value}, {"new", ratio.new_value}, {"ratio", ratio.ratio},
          {"low", ratio.low},       {"high", ratio.high},     {"change", name_of(ratio.change)}};
}

std::string ratio_text(Metric metric, const Ratio& ratio) {
  return fmt::format("{:<7}{:>9} -> {:<9} x{:.3f} ({:.3f} to {:.4g})  {}", name_of(metric),
                     figure_text(metric, ratio.old_value), figure_text(metric, ratio.new_value),
                     ratio.ratio, ratio.low, ratio.high,
                     ratio.change == Change::kWorse ? "WORSE" : name_of(ratio.change));
}

}  // namespace

std::string measurement_text(const Measurement& measurement) {
  return fmt::format("{}\n    {}\n", printable(measurement.name), figures_text(measurement));
}

Json bench_run_json(const BenchRun& run) {
  Json json{{"machine", run.machine}, {"target", run.target}, {"backend_version", run.version},
            {"label", run.label},     {"time", run.time},     {"results", Json::array()}};
  for (const Measurement& measurement : run.measurements)
    json["results"].push_back(measurement_json(measurement));
  return json;
}

std::string contrast_text(const Contrast& contrast) {
  std::string text = printable(contrast.after.name) + "\n";
  for (const auto& [metric, ratio] : contrast.ratios)
    text += "    " + ratio_text(metric, ratio) + "\n";
  if (contrast.before.outcome != "pass") text += "    old: " + outcome_text(contrast.before) + "\n";
  if (contrast.after.outcome != "pass") text += "    new: " + outcome_text(contrast.after) + "\n";
  if (contrast.ratios.empty()) text += "    The times are not compared.\n";
  if (contrast.rerun)
    text += contrast.has(Change::kWorse) ? "    A rerun confirmed it.\n"
                                         : "    A rerun did not confirm it.\n";
  return text;
}

Json contrast_json(const Contrast& contrast) {
  Json json{{"case", contrast.after.name},
            {"regressed", contrast.regressed()},
            {"rerun", contrast.rerun},
            {"old", measurement_json(contrast.before)},
            {"new", measurement_json(contrast.after)},
            {"ratios", Json::object()}};
  for (const auto& [metric, ratio] : contrast.ratios)
    json["ratios"][std::string(name_of(metric))] = ratio_json(ratio);
  return json;
}

std::string series_text(const Series& series) {
  std::string text = printable(fmt::format("{}, on {} ({})", series.points[0].name,
                                           series.runs[0]->target, series.runs[0]->machine)) +
                     "\n";
  for (size_t k = 0; k < series.points.size(); ++k) {
    for (const auto& [metric, steps] : series.steps) {
      if (steps.contains(k)) text += "  changed here: " + ratio_text(metric, steps.at(k)) + "\n";
    }
    text += printable(
                fmt::format("    {:<20} {:<9} ", series.runs[k]->label, series.runs[k]->version)) +
            figures_text(series.points[k]) + "\n";
  }
  return text;
}

Json series_json(const Series& series) {
  Json json{{"machine", series.runs[0]->machine},
            {"target", series.runs[0]->target},
            {"case", series.points[0].name},
            {"points", Json::array()},
            {"changes", Json::array()}};
  for (size_t k = 0; k < series.points.size(); ++k) {
    const BenchRun& run = *series.runs[k];
    Json& point = json["points"].emplace_back(
        Json{{"label", run.label}, {"backend_version", run.version}, {"time", run.time}});
    point.update(measurement_json(series.points[k]));
    for (const auto& [metric, steps] : series.steps) {
      if (steps.contains(k))
        json["changes"]
            .emplace_back(Json{{"label", run.label}, {"metric", name_of(metric)}})
            .update(ratio_json(steps.at(k)));
    }
  }
  return json;
}

}  // namespace opdiff
