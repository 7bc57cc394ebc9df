#include "harness/report/bench_text.h"
#include "harness/report/markdown.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

std::string bench_row(Strings cells) {
  for (std::string& cell : cells) cell = markdown_text(cell);
  return fmt::format("| {} |\n", join(cells, " | "));
}

// The median always has a row. Another figure has one only if it changed.
std::string contrast_rows(const Contrast& contrast) {
  if (contrast.ratios.empty())
    return bench_row(
        {contrast.after.name, "", "", "", "", contrast.regressed() ? "WORSE" : "not compared"});
  std::string rows;
  for (const auto& [metric, ratio] : contrast.ratios) {
    if (metric != Metric::kMedian && ratio.change != Change::kWorse &&
        ratio.change != Change::kBetter)
      continue;
    rows += bench_row({contrast.after.name, std::string(name_of(metric)),
                       value_text(metric, ratio, ratio.old_value),
                       value_text(metric, ratio, ratio.new_value), interval_text(ratio),
                       change_text(ratio)});
  }
  return rows;
}

std::string latest_changes(const Series& series) {
  Strings changes;
  for (size_t k = series.points.size(); changes.empty() && k-- > 0;) {
    for (const auto& [metric, steps] : series.steps) {
      if (steps.contains(k))
        changes.push_back(fmt::format("{} x{:.2f} at {}", name_of(metric), steps.at(k).ratio,
                                      series.runs[k].label));
    }
  }
  return changes.empty() ? "none" : join(changes, ", ");
}

}  // namespace

std::string markdown_of(const BenchComparison& comparison) {
  std::string rows;
  std::map<std::string, Strings> cases_by_remark;
  for (const auto& each : comparison.cases) {
    if (const auto* unpaired = std::get_if<BenchComparison::Unpaired>(&each)) {
      cases_by_remark[unpaired_reason(*unpaired)].push_back(unpaired->name);
      continue;
    }
    const auto& contrast = std::get<Contrast>(each);
    rows += contrast_rows(contrast);
    for (const std::string& remark : remarks_on(contrast))
      cases_by_remark[remark].push_back(contrast.after.name);
  }
  std::string remarks;
  for (const auto& [remark, cases] : cases_by_remark) {
    const bool is_general = cases.size() == comparison.cases.size();
    remarks +=
        fmt::format("- {}\n", markdown_text((is_general ? "" : join(cases, "; ") + ": ") + remark));
  }
  return fmt::format(
      "## From {} to {}\n\n**{}**\n\n| Case | Figure | Old | New | Ratio | Result |\n"
      "|---|---|---|---|---|---|\n{}\n{}\n",
      markdown_text(comparison.old_title), markdown_text(comparison.new_title),
      comparison_conclusion(comparison), rows, remarks);
}

std::string markdown_of(const std::vector<Series>& history) {
  std::string text =
      "## Benchmark history\n\n| Case | Target | Machine | Runs | Latest median | Over the "
      "control's | Outcome | Latest change |\n|---|---|---|---|---|---|---|---|\n";
  for (const Series& series : history) {
    const Measurement& last = series.points.back();
    const std::vector<double> times = last.values(Metric::kMedian);
    const std::vector<double> ratios = last.values(Metric::kMedian, true);
    text += bench_row({last.name, series.runs[0].target, series.runs[0].machine,
                       std::to_string(series.runs.size()),
                       times.empty() ? "" : figure_text(Metric::kMedian, median(times)),
                       ratios.empty() ? "" : fmt::format("x{:.3f}", median(ratios)), last.outcome,
                       latest_changes(series)});
  }
  return text + "\n";
}

}  // namespace opdiff
