#pragma once

#include "harness/report/bench_views.h"
#include "reference_ops/core/graph.h"

// The words about timings that the text, the Markdown and `bisect` share.
namespace opdiff {

std::string figure_text(Metric metric, double value);  // "1.5 ms"
std::string outcome_text(const Measurement& measurement);

// One of the ratio's two values, which may be a multiple of the control's time.
std::string value_text(Metric metric, const Ratio& ratio, double value);
std::string change_text(const Ratio& ratio);
std::string interval_text(const Ratio& ratio);  // "x1.100 (1.050 to 1.15)"
// All of those on one line.
std::string ratio_text(Metric metric, const Ratio& ratio);

// Says which layers brought a slowdown. Empty if there is none, or the layers were not timed.
Strings layer_sentences(const Measurement& before, const Measurement& after, const Ratio& median);
// The lines that go below a case's ratios.
Strings remarks_on(const Contrast& contrast);

std::string unpaired_reason(const BenchComparison::Unpaired& unpaired);
std::string comparison_conclusion(const BenchComparison& comparison);

}  // namespace opdiff
