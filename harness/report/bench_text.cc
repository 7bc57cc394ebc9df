#include "harness/report/bench_text.h"

#include "bench/layers.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {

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

std::string value_text(Metric metric, const Ratio& ratio, double value) {
  return ratio.is_relative ? fmt::format("{:.3f}", value) : figure_text(metric, value);
}

std::string change_text(const Ratio& ratio) {
  return std::string(ratio.change == Change::kWorse ? "WORSE" : name_of(ratio.change));
}

std::string interval_text(const Ratio& ratio) {
  return fmt::format("x{:.3f} ({:.3f} to {:.4g})", ratio.ratio, ratio.low, ratio.high);
}

std::string ratio_text(Metric metric, const Ratio& ratio) {
  return fmt::format(
      "{:<7}{:>9} -> {:<9} {}  {}", name_of(metric), value_text(metric, ratio, ratio.old_value),
      value_text(metric, ratio, ratio.new_value), interval_text(ratio), change_text(ratio));
}

Strings layer_sentences(const Measurement& before, const Measurement& after, const Ratio& median) {
  if (median.change != Change::kWorse || before.layers.empty() || after.layers.empty()) return {};
  Strings sentences;
  for (const SlowerLayer& layer : slower_layers(before, after, median)) {
    sentences.push_back(printable(
        fmt::format("About {:.0f}% of the slowdown is in {}. Timed alone, it went from {} to {}.",
                    100 * layer.share, layer.name, figure_text(Metric::kMedian, layer.old_seconds),
                    figure_text(Metric::kMedian, layer.new_seconds))));
  }
  if (sentences.empty())
    sentences.emplace_back("Timed alone, no layer accounts for a quarter of the slowdown.");
  return sentences;
}

Strings remarks_on(const Contrast& contrast) {
  const auto& [before, after, ratios, rerun] = contrast;
  Strings remarks;
  if (before.outcome != "pass") remarks.push_back("old: " + outcome_text(before));
  if (after.outcome != "pass") remarks.push_back("new: " + outcome_text(after));
  if (contrast.lost_precision())
    remarks.emplace_back("The new side has lost precision, which counts as a regression.");
  if (ratios.empty()) {
    remarks.emplace_back("The times are not compared.");
  } else if (before.control != after.control) {
    const auto named = [](const std::string& control) {
      return control.empty() ? "none" : control;
    };
    remarks.push_back(printable(
        fmt::format("The controls differ ({}, and then {}), so the plain times are compared.",
                    named(before.control), named(after.control))));
  } else if (!after.control.empty()) {
    remarks.push_back(
        printable(fmt::format("Times are multiples of the control's: {}.", after.control)));
  }
  if (rerun)
    remarks.emplace_back(contrast.has(Change::kWorse) ? "A rerun confirmed it."
                                                      : "A rerun did not confirm it.");
  if (ratios.contains(Metric::kMedian))
    append(remarks, layer_sentences(before, after, ratios.at(Metric::kMedian)));
  return remarks;
}

std::string unpaired_reason(const BenchComparison::Unpaired& unpaired) {
  return fmt::format("Only the {} label has it.", unpaired.is_old ? "old" : "new");
}

std::string comparison_conclusion(const BenchComparison& comparison) {
  const int64_t unverified = comparison.count([](const Contrast& contrast) {
    return contrast.before.is_unverified() || contrast.after.is_unverified();
  });
  const int64_t unclear = comparison.count([](const Contrast& contrast) {
    const auto steady = contrast.ratios.find(Metric::kMedian);
    return steady != contrast.ratios.end() && steady->second.change == Change::kUnclear;
  });
  const int64_t regressions = comparison.regressions();
  std::string text =
      regressions > 0        ? fmt::format("Failed: {} regressed.", counted(regressions, "case"))
      : !comparison.passed() ? "Failed: no case could be compared."
      : unverified > 0
          ? fmt::format(
                "Incomplete: no regression is shown, but the results of {} are not verified.",
                counted(unverified, "case"))
          : "Passed: no regression is shown.";
  if (unclear > 0)
    text += fmt::format(" In {}, noise could hide one of the threshold's size in the median.",
                        counted(unclear, "case"));
  return text;
}

}  // namespace opdiff
